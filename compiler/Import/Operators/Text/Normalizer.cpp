//===- Normalizer.cpp - Changing case, and dropping stop words ------------===//

#include "compiler/Import/Operators/Classical/Lookup.h"
#include "compiler/Import/Operators/Text/Text.h"
#include "llvm/Support/ConvertUTF.h"

#include <utf8proc.h>

using namespace ingot;

namespace {

/// Maps each character to one other, as the C library does in a locale.
struct CaseMap {
  CaseMap(Node &n, bool toUpper) : toUpper(toUpper) {
    StringRef locale = n.getString("locale", "");
    isAscii = locale == "C" || locale == "POSIX";
    isTurkic = llvm::is_contained({"tr", "az"}, locale.take_until([](char c) {
      return !llvm::isAlpha(c);
    }));
  }

  int32_t operator()(int32_t c) const {
    constexpr int32_t sharpS = 0xdf, dottedI = 0x130, dotlessI = 0x131;
    // Unicode has no single capital for ß, but utf8proc gives one.
    if ((isAscii && c >= 0x80) || c == sharpS)
      return c;
    if (isTurkic && c == (toUpper ? 'i' : 'I'))
      return toUpper ? dottedI : dotlessI;
    return toUpper ? utf8proc_toupper(c) : utf8proc_tolower(c);
  }

  std::string apply(Node &n, StringRef word) const {
    std::wstring characters;
    if (!llvm::ConvertUTF8toWide(word, characters))
      n.fail("has a stop word that is not UTF-8");
    llvm::transform(characters, characters.begin(), *this);
    std::string result;
    llvm::convertWideToUTF8(characters, result);
    return result;
  }

  Expr apply(Node &n, Expr x) const {
    constexpr int32_t ascii = 0x80, characters = 0x110000;
    std::vector<int32_t> table;
    for (int32_t c : llvm::seq(isAscii ? ascii : characters)) {
      if (c < ascii)
        table.push_back((*this)(c));
      else if ((*this)(c) != c)
        table.insert(table.end(), {c, (*this)(c)});
    }
    GraphBuilder &b = n.getBuilder();
    return makeStrings(n, rt::Function::MapCharacters,
                       {x, x.getCount(),
                        makeTable(b, DType::I32, table, "cases"),
                        b.dim((std::ssize(table) - ascii) / 2)},
                       x.getShape());
  }

  bool toUpper, isAscii, isTurkic;
};

} // namespace

static Expr dropStopWords(Node &n, Expr x, ArrayRef<std::string> words,
                          bool ignoresCase) {
  GraphBuilder &b = n.getBuilder();
  CaseMap lower(n, /*toUpper=*/false);
  auto stops = llvm::map_to_vector(words, [&](const std::string &word) {
    return n.toElement(ignoresCase ? lower.apply(n, word) : word);
  });
  Expr positions =
      findPositions(ignoresCase ? lower.apply(n, x) : x, stops, -1);
  Expr kept = buildStandard(n, "Compress", {x, lt(positions, 0.0)})[0];
  // If none is left, there is one empty string.
  return b.pad(kept, b.splat(n.toElement("")), b.dim(0),
               max(1 - kept.getSize(0), 0));
}

static Expr importStringNormalizer(Node &n, GraphBuilder &b) {
  Expr x = n.input(0);
  bool isRow = x.getRank() != 1;
  if (isRow)
    x = squeeze(
        requireShape(x, {b.dim(1), n.input(0, 2).getSize(1)}, "strings"), 0);
  n.ignore("locale");
  bool ignoresCase = !n.getFlag("is_case_sensitive");
  if (std::vector<std::string> words = n.getStrings("stopwords");
      !words.empty())
    x = dropStopWords(n, x, words, ignoresCase);
  StringRef action =
      n.getChoice("case_change_action", {"NONE", "LOWER", "UPPER"});
  if (action != "NONE")
    x = CaseMap(n, action == "UPPER").apply(n, x);
  return isRow ? unsqueeze(x, 0) : x;
}

namespace ingot {
void addNormalizerOperators(OperatorTable &table) {
  table.add("StringNormalizer", importStringNormalizer)
      .onStrings()
      .sizedByValuesWith("stopwords")
      .note("The locale `C` changes only ASCII letters, and any other all of "
            "Unicode's. None needs to be installed.");
}
} // namespace ingot
