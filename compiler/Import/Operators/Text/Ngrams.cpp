//===- Ngrams.cpp - Counting sequences of tokens --------------------------===//

#include "compiler/Import/Operators/Classical/Learning.h"
#include "compiler/Import/Operators/Classical/Lookup.h"

using namespace ingot;
using Index = GraphBuilder::Index;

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
  SmallVector<int64_t> pool = n.getInts("pool_int64s");
  SmallVector<Number> words = getStringElements(n, "pool_strings");
  bool isText = n.input(0).getType() == DType::String;
  if (isText ? !pool.empty() : !words.empty())
    n.fail("looks " + getName(n.input(0).getType()) + " up in a pool of " +
           (isText ? "integers" : "strings"));
  for (const Number &word : words)
    pool.push_back(word.getInteger());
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
  Expr tokens = lookUp(getSamples(n, n.input(0).getType()), trie.tokens, 0);
  Dim rows = tokens.getSize(0), length = tokens.getSize(1);
  Expr columns = makeIntegers(b, DType::I32, trie.columns);
  StringRef mode = n.getChoice("mode", {"TF", "IDF", "TFIDF"});
  Expr weights = mode == "TF" ? b.splat(DType::F32, 1, columns.getShape())
                              : makeReals(b, DType::F32, trie.weights);
  Expr counts = b.splat(DType::F32, 0, {rows, b.dim(trie.width)});

  // [row, skip, start]: the prefix that the n-gram there has reached.
  Expr prefixes =
      lookUp(unsqueeze(tokens, 1),
             {trie.edges.begin(), trie.edges.lower_bound(trie.getRadix())}, 0);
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
void addNgramsOperators(OperatorTable &table) {
  table.add("TfIdfVectorizer", importTfIdfVectorizer).looksUpStrings().scalar();
}
} // namespace ingot
