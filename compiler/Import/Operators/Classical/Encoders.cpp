//===- Encoders.cpp - Looking values up in a vocabulary -------------------===//

#include "compiler/Import/Operators/Classical/Learning.h"

#include <cmath>

using namespace ingot;
using Index = GraphBuilder::Index;

/// The number that `entries` holds for each element of `x`, or else `absent`,
/// by binary search. `Key` is int64_t or double.
template <class Key>
static Expr lookUp(Expr x, const std::map<Key, int64_t> &entries,
                   int64_t absent) {
  GraphBuilder &b = x.getBuilder();
  if (entries.empty())
    return b.splat(Number::ofInteger(DType::I64, absent), x.getShape());
  auto keyList = llvm::to_vector_of<Key>(llvm::make_first_range(entries));
  Expr keys;
  if constexpr (std::is_integral_v<Key>)
    keys = makeIntegers(b, DType::I64, keyList);
  else
    keys = makeReals(b, DType::F64, keyList);
  Expr numbers = makeIntegers(
      b, DType::I64, llvm::to_vector(llvm::make_second_range(entries)));
  x = b.cast(x, keys.getType());

  return b.generate(x.getShape(), [&](Index index) {
    auto bind = [&](Expr position) {
      return b.bind(position, b.dim(0), keys.getSize(0) - 1);
    };
    Expr wanted = x[index], low = b.scalar(b.dim(0));
    for (int64_t left = std::ssize(entries); left > 1; left -= left / 2) {
      Expr middle = low + b.dim(left / 2);
      low = select(le(keys[bind(middle)], wanted), middle, low);
    }
    Dim found = bind(low);
    Expr isThere = eq(keys[found], wanted), number = numbers[found];
    return select(isThere, number, b.scalar(b.dim(absent)));
  });
}

static void refuseStrings(Node &n, StringRef name) {
  if (!n.getStrings(name).empty())
    n.fail("has strings in '" + name + "', and only numbers are supported");
}

/// The keys or the values of a LabelEncoder, from whichever attribute has them.
static SmallVector<Number> getEntries(Node &n, const std::string &prefix) {
  SmallVector<Number> entries = getStringElements(n, prefix + "_strings");
  if (n.has(prefix + "_tensor"))
    entries.append(getElements(n, prefix + "_tensor"));
  entries.append(getIntegerElements(n, prefix + "_int64s"));
  for (double entry : n.getFloats(prefix + "_floats"))
    entries.push_back(Number::ofReal(DType::F32, entry));
  if (entries.empty() || entries.front().getType() != entries.back().getType())
    n.fail("needs exactly one list of " + prefix);
  return entries;
}

static Number getDefault(Node &n, DType type) {
  double real = n.getFloat("default_float", -0.0);
  int64_t integer = n.getInt("default_int64", -1);
  StringRef text = n.getString("default_string", "_Unused");
  if (n.has("default_tensor")) {
    SmallVector<Number> given = getElements(n, "default_tensor");
    if (given.size() != 1 || given[0].getType() != type)
      n.fail("needs one default of the type of its values");
    return given[0];
  }
  if (type == DType::String)
    return n.toElement(text);
  return isFloat(type) ? Number::ofReal(type, real)
                       : Number::ofInteger(type, integer);
}

/// Replaces each key in the node's input by its value.
static Expr translate(Node &n, ArrayRef<Number> keys,
                      SmallVector<Number> values) {
  GraphBuilder &b = n.getBuilder();
  if (keys.empty())
    n.fail("has no keys");
  checkLength(n, "values", values.size(), keys.size());
  DType type = values[0].getType(), keyType = keys[0].getType();
  values.push_back(getDefault(n, type));

  Expr x = n.input(0);
  if (isFloat(x.getType()) != isFloat(keyType) ||
      isInteger(x.getType()) != isInteger(keyType))
    n.fail("looks " + getName(x.getType()) + " up among keys of " +
           getName(keyType));
  if (keyType == DType::String)
    x = b.convert(Fn::Bitcast, x, DType::U32);
  // Of keys that repeat, the last counts.
  std::map<int64_t, int64_t> integers;
  std::map<double, int64_t> reals;
  int64_t absent = std::ssize(keys), ofNaN = absent;
  for (int64_t i : llvm::seq(absent)) {
    if (!isFloat(x.getType()))
      integers[keys[i].getInteger()] = i;
    else if (std::isnan(keys[i].getReal()))
      ofNaN = i;
    else
      reals[keys[i].getReal()] = i;
  }
  Expr positions = isFloat(x.getType()) ? lookUp(x, reals, absent)
                                        : lookUp(x, integers, absent);
  if (ofNaN != absent)
    positions = select(ne(x, x), static_cast<double>(ofNaN), positions);
  return b.gather(b.constant(type, std::ssize(values), values), positions, 0);
}

/// From strings to integers or back, whichever the input asks for.
static Expr translateEitherWay(Node &n, const SmallVector<Number> &strings,
                               const SmallVector<Number> &integers) {
  return n.input(0).getType() == DType::String
             ? translate(n, strings, integers)
             : translate(n, integers, strings);
}

static Expr importLabelEncoder(Node &n, GraphBuilder &) {
  if (!n.has("classes_strings")) {
    SmallVector<Number> keys = getEntries(n, "keys");
    return translate(n, keys, getEntries(n, "values"));
  }
  SmallVector<Number> classes = getStringElements(n, "classes_strings");
  return translateEitherWay(
      n, classes,
      llvm::map_to_vector(llvm::seq(std::ssize(classes)), [](int64_t i) {
        return Number::ofInteger(DType::I64, i);
      }));
}

static Expr importCategoryMapper(Node &n, GraphBuilder &) {
  return translateEitherWay(n, getStringElements(n, "cats_strings"),
                            getIntegerElements(n, "cats_int64s"));
}

static Expr importOneHotEncoder(Node &n, GraphBuilder &b) {
  refuseStrings(n, "cats_strings");
  SmallVector<int64_t> categories = n.getInts("cats_int64s");
  Expr x = b.cast(n.input(0), DType::I64);
  int64_t rank = x.getRank();
  Expr known = makeIntegers(b, DType::I64, categories);
  Expr y = b.cast(eq(unsqueeze(x, rank), known), DType::F32);
  if (n.getFlag("zeros"))
    return y;
  Expr hits = squeeze(b.reduce(Fn::Add, y, rank), rank);
  return b.generate(y.getShape(), [&](Index index) {
    Dim value = b.bind(x[index.drop_back()]);
    b.require(gt(b.bind(hits[index.drop_back()]), 0),
              Message() << "meets " << value << ", which is not a category");
    return y[index];
  });
}

namespace {

/// The n-grams of a TfIdfVectorizer as a trie. Tokens and prefixes are
/// numbered from 1, so that 0 stands for one that is not there.
struct Trie {
  explicit Trie(Node &n);
  int64_t getRadix() const { return std::ssize(tokens) + 1; }

  std::map<int64_t, int64_t> tokens;
  /// From `prefix * radix + token` to the longer prefix.
  std::map<int64_t, int64_t> edges;
  /// For each prefix, its column of the result, or -1, and its weight.
  SmallVector<int64_t> columns = {-1};
  SmallVector<double> weights = {0};
  int64_t depth = 0, width = 0;
};

} // namespace

Trie::Trie(Node &n) {
  refuseStrings(n, "pool_strings");
  SmallVector<int64_t> pool = n.getInts("pool_int64s");
  SmallVector<int64_t> starts = n.getInts("ngram_counts");
  SmallVector<int64_t> targets = n.getInts("ngram_indexes");
  SmallVector<double> given = n.getFloats("weights");
  if (!given.empty())
    checkLength(n, "weights", given.size(), targets.size());
  depth = std::ssize(starts);
  starts.push_back(std::ssize(pool));
  if (starts[0] < 0 || !llvm::is_sorted(starts))
    n.fail("has 'ngram_counts' that do not divide its pool");
  for (int64_t token : pool)
    tokens.try_emplace(token, getRadix());

  size_t count = 0;
  for (int64_t size = 1; size <= depth; ++size)
    for (int64_t at = starts[size - 1]; at + size <= starts[size]; at += size) {
      int64_t prefix = 0;
      for (int64_t token : ArrayRef(pool).slice(at, size)) {
        auto [edge, isNew] = edges.try_emplace(
            prefix * getRadix() + tokens[token], std::ssize(columns));
        if (isNew) {
          columns.push_back(-1);
          weights.push_back(0);
        }
        prefix = edge->second;
      }
      if (count >= targets.size() || targets[count] < 0 ||
          targets[count] >= INT32_MAX)
        n.fail("lacks a valid entry of 'ngram_indexes' for an n-gram");
      weights[prefix] = given.empty() ? 1 : given[count];
      columns[prefix] = targets[count++];
      width = std::max(width, columns[prefix] + 1);
    }
  checkLength(n, "ngram_indexes", targets.size(), count);
}

/// Puts a weight into `counts` for each entry of [rows, ...] that names a
/// column.
static Expr tally(Expr counts, Expr columns, Expr weights, bool adds) {
  GraphBuilder &b = counts.getBuilder();
  return b.update(counts, [&](ArrayRef<Expr> cells) {
    b.forEach(columns.getShape(), [&](Index index) {
      Dim column = b.bind(columns[index], b.dim(-1), counts.getSize(1) - 1);
      b.when(b.scalar(ge(column, 0)), [&] {
        Shape at = {index[0], column};
        b.write(cells[0], at,
                adds ? cells[0][at] + weights[index] : weights[index]);
      });
    });
  })[0];
}

static Expr importTfIdfVectorizer(Node &n, GraphBuilder &b) {
  Trie trie(n);
  int64_t shortest = n.getInt("min_gram_length");
  int64_t longest = n.getInt("max_gram_length");
  int64_t skips = n.getInt("max_skip_count");
  if (shortest < 1 || longest < shortest || skips < 0 || skips > INT32_MAX)
    n.fail("has lengths or a skip count out of range");
  Expr tokens = lookUp(getSamples(n, DType::I64), trie.tokens, 0);
  Dim rows = tokens.getSize(0), length = tokens.getSize(1);
  Expr columns = makeIntegers(b, DType::I32, trie.columns);
  StringRef mode = n.getChoice("mode", {"TF", "IDF", "TFIDF"});
  Expr weights = mode == "TF" ? b.splat(DType::F32, 1, columns.getShape())
                              : makeReals(b, DType::F32, trie.weights);
  Expr counts = b.splat(DType::F32, 0, {rows, b.dim(trie.width)});

  // [row, skip, start]: the prefix that the n-gram there has reached.
  Expr prefixes = lookUp(unsqueeze(tokens, 1), trie.edges, 0);
  for (int64_t size = 1; size <= std::min(longest, trie.depth); ++size) {
    if (size > 1) {
      Expr next = b.generate({rows, b.dim(skips + 1), length}, [&](Index i) {
        Dim at = i[2] + (i[1] + 1) * (size - 1);
        return b.choose(
            lt(at, length), [&] { return tokens[{i[0], at}]; },
            [&] { return b.scalar(b.dim(0)); });
      });
      Expr edges = prefixes * b.dim(trie.getRadix()) + next;
      prefixes = lookUp(select(eq(prefixes, 0.0), 0.0, edges), trie.edges, 0);
    }
    if (size >= shortest)
      counts = tally(counts, b.gather(columns, prefixes, 0),
                     b.gather(weights, prefixes, 0), mode != "IDF");
  }
  return n.input(0).getRank() == 1 ? squeeze(counts, 0) : counts;
}

namespace ingot {
void addEncodersOperators(OperatorTable &table) {
  StringRef note = "For numbers, not strings.";
  table.add("ai.onnx.ml.LabelEncoder", importLabelEncoder).scalar();
  table.add("ai.onnx.ml.CategoryMapper", importCategoryMapper).scalar();
  table.add("ai.onnx.ml.OneHotEncoder", importOneHotEncoder)
      .scalar()
      .note(note);
  table.add("TfIdfVectorizer", importTfIdfVectorizer).scalar().note(note);
}
} // namespace ingot
