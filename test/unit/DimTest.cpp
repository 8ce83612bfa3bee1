//===- DimTest.cpp - The canonical form, by example -----------------------===//

#include "test/unit/DimFixture.h"

using namespace ingot;

namespace {
class DimTest : public DimFixture {
protected:
  std::string formula(const std::string &text) { return dim(text).str(); }
  std::string statement(const std::string &text) { return cond(text).str(); }
};
} // namespace

TEST_F(DimTest, EqualPolynomialsAreOnePointer) {
  EXPECT_EQ(dim("(a + b)*(a - b)"), dim("a*a - b*b"));
  EXPECT_EQ(formula("1 + S*2 + S*N"), "N*S + 2*S + 1");
  EXPECT_EQ(formula("4 - S"), "4 - S");
}

TEST_F(DimTest, DividesByConstants) {
  EXPECT_EQ(formula("(H - 3) floordiv 2 + 2"), "(H + 1)//2");
  EXPECT_EQ(formula("(8*a + b) floordiv 4"), "2*a + b//4");
  EXPECT_EQ(formula("(6*a + 3) floordiv 4"), "(3*a + 1)//2");
  EXPECT_EQ(formula("((H + 1) floordiv 2 + 1) floordiv 2"), "(H + 3)//4");
  EXPECT_EQ(formula("H + (4 - H mod 4) mod 4"), "4*((H + 3)//4)");
  EXPECT_EQ(formula("-7 floordiv 2"), "-4");
  EXPECT_EQ(truncDiv(dim("-7"), dim("2")), dim("-3"));
}

TEST_F(DimTest, KeepsADivisorThatMayBeZero) {
  EXPECT_EQ(formula("(a*b*768) floordiv (a*b*64)"), "(12*a*b)//(a*b)");
  EXPECT_EQ(formula("(a*a*b) floordiv a"), "a*b");
  EXPECT_EQ(formula("(a*b) mod a"), "0");
  EXPECT_EQ(formula("a floordiv 0"), "0");
}

TEST_F(DimTest, PrintsRemainders) {
  EXPECT_EQ(formula("x mod 4"), "x % 4");
  EXPECT_EQ(formula("(x mod 12) floordiv 4"), "(x//4) % 3");
  EXPECT_EQ(formula("32*(x mod S) + y"), "y + 32*(x % S)");
}

TEST_F(DimTest, PrintsProductsOfSumsAsSuch) {
  EXPECT_EQ(formula("4*N*(H - 2)*(W + 1)"), "4*(H - 2)*N*(W + 1)");
  EXPECT_EQ(statement("(H - 2)*(W - 2) == 900"), "(H - 2)*(W - 2) == 900");
  EXPECT_EQ(formula("H*W + H + N"), "H*W + H + N");
}

TEST_F(DimTest, ResolvesChoices) {
  EXPECT_EQ(formula("min(S + 1, S, 9223372036854775807)"), "S");
  EXPECT_EQ(formula("select(a le b, a, b)"), "min(a, b)");
  EXPECT_EQ(formula("select(a == 0, 0, a)"), "a");
  EXPECT_EQ(formula("broadcast(a, 1, a)"), "a");
  EXPECT_EQ(formula("broadcast(a, b)"), "(a if a != 1 else b)");
}

TEST_F(DimTest, WordsStatementsPlainly) {
  EXPECT_EQ(statement("P + S == T"), "T == P + S");
  EXPECT_EQ(statement("(44*N*S) mod 100 == 0"), "(N*S) % 25 == 0");
  EXPECT_EQ(statement("2*((H + 1) floordiv 2) == H"), "H % 2 == 0");
  EXPECT_EQ(statement("2*batch == 2"), "batch == 1");
  EXPECT_EQ(statement("2*batch == 3"), "False");
  EXPECT_EQ(statement("(H - 3) floordiv 2 + 1 ge 1"), "H >= 3");
  EXPECT_EQ(statement("S le 63 or S == 64 or S == 1"), "S <= 64");
  EXPECT_EQ(statement("43*N*S == 44*N*S"), "N == 0 or S == 0");
}

TEST_F(DimTest, OverflowSpreadsAndHasNoValue) {
  Dim huge = dim("9223372036854775807*S") * 2;
  EXPECT_TRUE(huge.overflows());
  EXPECT_TRUE(min(huge * 0, 1).overflows());
  EXPECT_EQ(ge(huge, 0).evaluate([](Symbol) { return 1; }), std::nullopt);
  EXPECT_EQ(dim("S*S").evaluate([](Symbol) { return INT64_MAX; }),
            std::nullopt);
}

TEST_F(DimTest, FindsStrides) {
  EXPECT_EQ(dim("i*S*4 + i + j").getStride(symbol("i")), dim("4*S + 1"));
  EXPECT_EQ(dim("j").getStride(symbol("i")), dim("0"));
  EXPECT_FALSE(dim("i*i").getStride(symbol("i")));
  EXPECT_FALSE(dim("i + i floordiv 2").getStride(symbol("i")));
}

TEST_F(DimTest, QuotesSymbolsThatLookLikeKeywords) {
  Dim odd = Dim::get(symbol("mod")) * Dim::get(symbol("i.12")) + INT64_MIN;
  std::string text;
  llvm::raw_string_ostream os(text);
  printDim(os, odd);
  EXPECT_EQ(text, "i.12*\"mod\" - 9223372036854775807 - 1");
  EXPECT_EQ(dim(text), odd);
}
