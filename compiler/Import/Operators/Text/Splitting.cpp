//===- Splitting.cpp - Cutting strings into pieces ------------------------===//

#include "compiler/Import/Operators/Text/Text.h"

using namespace ingot;
using rt::Function;

namespace {

/// What a function of the runtime has cut each of some strings into.
struct Pieces {
  Pieces(Expr strings, Function function, ArrayRef<CallArgument> arguments)
      : shape(strings.getShape()), count(strings.getCount()) {
    GraphBuilder &b = strings.getBuilder();
    Type types[] = {b.getTensorType(DType::I64, count + 1), b.getI64Type()};
    GraphBuilder::Exprs results = b.call(function, arguments, types);
    bounds = results[0];
    most = b.bind(results[1], b.dim(0), {}, "count");
  }

  /// With a new last axis. `marks` has an opening and a closing one, or none.
  Expr pad(Node &n, StringRef padding, StringRef marks = "") const {
    GraphBuilder &b = n.getBuilder();
    auto getNumber = [&](StringRef text) {
      return b.dim(n.toElement(text).getInteger());
    };
    Dim width = most + min(most, 1) * static_cast<int64_t>(marks.size());
    Dim none = b.dim(-1);
    return makeStrings(n, Function::PadPieces,
                       {bounds, count, width,
                        marks.empty() ? none : getNumber(marks.take_front()),
                        marks.empty() ? none : getNumber(marks.take_back()),
                        getNumber(padding)},
                       join(shape, width));
  }

  Shape shape;
  Dim count, most;
  Expr bounds;
};

} // namespace

static Expr makePatterns(Node &n, ArrayRef<std::string> patterns,
                         bool searches) {
  std::vector<uint16_t> table;
  for (const std::string &pattern : patterns)
    appendAutomaton(n, pattern, searches, table);
  return makeTable(n.getBuilder(), DType::I16, table, "pattern");
}

static Expr importRegexFullMatch(Node &n, GraphBuilder &b) {
  Expr x = n.input(0);
  Expr pattern = makePatterns(n, n.getString("pattern").str(), false);
  Type result = b.getTensorType(DType::Bool, x.getShape());
  return b.call(Function::MatchStrings, {x, x.getCount(), pattern}, result)[0];
}

static void importStringSplit(Node &n, GraphBuilder &b) {
  Expr x = n.input(0);
  int64_t delimiter = n.toElement(n.getString("delimiter", "")).getInteger();
  int64_t splits = std::max<int64_t>(n.getInt("maxsplit", -1), -1);
  Pieces pieces(x, Function::SplitStrings,
                {x, x.getCount(), b.dim(delimiter), b.dim(splits)});
  n.setResult(0, pieces.pad(n, ""));
  auto getBounds = [&](int64_t first) {
    return b.slice(pieces.bounds, 0, b.dim(first), pieces.count);
  };
  n.setResult(1, b.reshape(getBounds(1) - getBounds(0), pieces.shape));
}

static Expr importTokenizer(Node &n, GraphBuilder &b) {
  // The runtime recurses once for each.
  constexpr size_t mostSeparators = 256;
  Expr x = getStringInput(n, 0);
  if (x.getRank() != 1)
    x = n.input(0, 2);
  int64_t shortest = n.getInt("mincharnum");
  std::vector<std::string> separators = n.getStrings("separators");
  std::string token = n.getString("tokenexp", "").str();
  if (shortest < 1 || (separators.empty() && token.empty()))
    n.fail("needs a positive 'mincharnum', and 'separators' or 'tokenexp'");
  if (separators.size() > mostSeparators)
    n.fail("has " + Twine(separators.size()) +
           " separators, and the limit is " + Twine(mostSeparators));
  if (separators.empty() ? token == "."
                         : separators == std::vector<std::string>{""}) {
    separators.clear();
    token = "(?s).";
  }

  Dim count = x.getCount(), least = b.dim(shortest);
  Pieces pieces = separators.empty()
                      ? Pieces(x, Function::FindTokens,
                               {x, count, makePatterns(n, token, true), least})
                      : Pieces(x, Function::SeparateTokens,
                               {x, count, makePatterns(n, separators, true),
                                b.dim(std::ssize(separators)), least});
  return pieces.pad(n, n.getString("pad_value"),
                    n.getInt("mark") != 0 ? "\2\3" : "");
}

namespace ingot {
void addSplittingOperators(OperatorTable &table) {
  table.add("RegexFullMatch", importRegexFullMatch).onStrings();
  table.add("StringSplit", importStringSplit)
      .onStrings()
      .sizedByValues()
      .note("Without a delimiter it splits at spaces, as onnxruntime does, and "
            "not at tabs or line ends.");
  table.add("com.microsoft.Tokenizer", importTokenizer)
      .onStrings()
      .sizedByValues();
}
} // namespace ingot
