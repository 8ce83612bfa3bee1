//===- FactsTest.cpp - Reasoning about sizes and indices, by example ------===//

#include "test/unit/DimFixture.h"

using namespace ingot;

namespace {
class FactsTest : public DimFixture {
protected:
  FactsTest() {
    for (StringRef name : {"N", "S", "T", "P", "H", "W"})
      facts.declare(symbol(name), dim("0"), Dim::get(&context, INT64_MAX));
  }

  void loop(StringRef index, const std::string &extent) {
    facts.declare(symbol(index), dim("0"), dim(extent) - 1);
  }
  void assume(const std::string &text) {
    ASSERT_TRUE(facts.assume(cond(text)));
  }
  bool proves(const std::string &text) { return facts.proves(cond(text)); }
  std::string formula(const std::string &text) {
    return facts.simplify(dim(text)).str();
  }
  std::string statement(const std::string &text) {
    return facts.simplify(cond(text)).str();
  }

  /// Flattens one index per extent, and expects to get each back.
  void expectRoundTrip(ArrayRef<std::string> extents) {
    Facts::Scope scope(facts);
    Shape indices;
    Dim flat = dim("0");
    for (auto [axis, extent] : llvm::enumerate(extents)) {
      std::string name = "i." + std::to_string(axis);
      loop(name, extent);
      indices.push_back(dim(name));
      flat = flat * dim(extent) + indices.back();
    }
    flat = facts.simplify(flat);
    Dim stride = dim("1"), peeled = flat;
    for (size_t axis = extents.size(); axis-- > 0;) {
      Dim extent = dim(extents[axis]);
      for (Dim index :
           {mod(floorDiv(flat, stride), extent), mod(peeled, extent),
            floorDiv(mod(flat, stride * extent), stride)})
        EXPECT_EQ(facts.simplify(index), indices[axis]) << flat.str();
      stride = stride * extent;
      peeled = floorDiv(peeled, extent);
    }
  }

  Facts facts;
};
} // namespace

TEST_F(FactsTest, CancelsFactorsThatAreNotZero) {
  EXPECT_NE(formula("(N*S*768) floordiv (N*S*64)"), "12");
  EXPECT_EQ(formula("N*((N*S) floordiv N)"), "N*S");
  assume("N*S ne 0");
  EXPECT_EQ(formula("(N*S*768) floordiv (N*S*64)"), "12");
}

TEST_F(FactsTest, UndoesLinearisation) {
  expectRoundTrip({"N", "S", "12", "32"});
  expectRoundTrip({"N", "12", "P + S", "32"});
  expectRoundTrip({"N", "(H + 3) floordiv 4", "(W + 3) floordiv 4", "96"});
  expectRoundTrip({"N", "3", "H - 2", "W - 2"});
  expectRoundTrip({"N", "H floordiv 7", "7", "W floordiv 7", "7", "S"});
  expectRoundTrip({"N*S", "min(T, 64)", "2", "P + 1"});
  assume("H mod 8 == 0 and W mod 8 == 0");
  expectRoundTrip({"N", "H floordiv 4", "2", "W floordiv 8", "16"});
}

TEST_F(FactsTest, SplitsAFlatIndex) {
  loop("i.0", "N*(P + S)");
  EXPECT_TRUE(proves("i.0 floordiv (P + S) le N - 1"));
  EXPECT_TRUE(proves("i.0 mod N le N - 1"));
  EXPECT_EQ(formula("(i.0 floordiv (P + S)) mod N"), "i.0//(P + S)");
}

TEST_F(FactsTest, ProvesPolynomialBounds) {
  loop("n", "N");
  loop("s", "S");
  EXPECT_TRUE(proves("n*S + s + 1 le N*S"));
  EXPECT_FALSE(proves("n*S + s + 2 le N*S"));
  EXPECT_TRUE(proves("N*S ge 1"));
}

TEST_F(FactsTest, ScopesForget) {
  {
    Facts::Scope scope(facts);
    loop("s", "S");
    assume("T == S");
    EXPECT_EQ(formula("max(T, 1)"), "S");
  }
  EXPECT_EQ(formula("max(T, 1)"), "max(T, 1)");
  EXPECT_FALSE(proves("S ge 1"));
}

TEST_F(FactsTest, ResolvesChoices) {
  EXPECT_EQ(formula("broadcast(S, min(S, 64))"), "S");
  EXPECT_EQ(formula("max(S - 9223372036854775807, 0)"), "0");
  EXPECT_EQ(formula("select(S le -1, S + T, S)"), "S");
  EXPECT_EQ(formula("select(S == 1, min(S, 64), S)"), "S");
  EXPECT_EQ(formula("min(P + S, P)"), "P");
  EXPECT_EQ(formula("S - max(S - 3, 0)"), "min(S, 3)");
  EXPECT_EQ(formula("max(max(S - 1, 0) - min(S, 1), 0)"), "max(S - 2, 0)");
  EXPECT_EQ(statement("min(S, 64) == S or S == 1 or min(S, 64) == 1"),
            "S <= 64");
  assume("min(S, 64) == S");
  EXPECT_EQ(facts.getRange(dim("S")).upper, 64);
}

TEST_F(FactsTest, LearnsDivisibility) {
  assume("H mod 32 == 0");
  EXPECT_EQ(formula("4*(H floordiv 4)"), "H");
  EXPECT_EQ(formula("(H + 1) floordiv 2"), "H//2");
  EXPECT_EQ(formula("2*((H + 7) floordiv 8)"), "H//4");
  EXPECT_TRUE(proves("H ne 48"));
  EXPECT_FALSE(proves("H mod 64 == 0"));
  assume("(N*S) mod 25 == 0");
  EXPECT_EQ(formula("100*((44*N*S) floordiv 100)"), "44*N*S");
}

TEST_F(FactsTest, SeesThroughRounding) {
  EXPECT_EQ(formula("(H + 3) floordiv 4 - (H + 3) floordiv 8"), "(H + 7)//8");
  EXPECT_TRUE(
      proves("H floordiv 3 + (H + 1) floordiv 3 + (H + 2) floordiv 3 == H"));
  EXPECT_EQ(formula("max(H, 1) floordiv 2"), "H//2");
  EXPECT_EQ(statement("H floordiv 4 == (H + 3) floordiv 4"), "H % 4 == 0");
}

TEST_F(FactsTest, SplitsAPartitionIntoWindows) {
  std::string partition = "H*W == 32*(H floordiv 8)*(W floordiv 4)";
  EXPECT_EQ(statement(partition), "H*W == 32*(H//8)*(W//4)");
  assume("H*W ge 1");
  EXPECT_EQ(statement(partition), "H % 8 == 0 and W % 4 == 0");
}

TEST_F(FactsTest, SolvesEqualities) {
  assume("T le 128");
  assume("P + S == T");
  EXPECT_EQ(formula("T"), "P + S");
  EXPECT_TRUE(proves("S le 128"));
  assume("N*(H floordiv 4) == 64");
  assume("2*N == 2");
  EXPECT_EQ(formula("N + H floordiv 4"), "65");
  EXPECT_FALSE(facts.assume(cond("H le 100")));
}

TEST_F(FactsTest, NeverReplacesAnInputByALaterSymbol) {
  facts.declare(symbol("count.0"), dim("0"), Dim());
  assume("T == 2*count.0");
  EXPECT_EQ(formula("T"), "T");
  assume("count.0 + S == P");
  EXPECT_EQ(formula("count.0"), "P - S");
}

TEST_F(FactsTest, UsesProductEqualities) {
  assume("N*S == H*W");
  EXPECT_TRUE(proves("3*N*S*T == 3*H*W*T"));
  loop("i.0", "N*S");
  EXPECT_TRUE(proves("i.0 floordiv W le H - 1"));
}

TEST_F(FactsTest, KeepsTheLastCaseOfADisjunction) {
  assume("S == T or S == 1 or T == 1");
  EXPECT_TRUE(proves("S == T or S == 1 or T == 1"));
  assume("S ge 2");
  EXPECT_TRUE(proves("T le S"));
  assume("T ge 2");
  EXPECT_EQ(formula("T"), "S");
}

TEST_F(FactsTest, BoundsWhatDependsOnValues) {
  facts.declare(symbol("k.0"), dim("0"), dim("N*S"));
  facts.declare(symbol("k.1"), dim("0"), Dim());
  auto bound = [&](const std::string &text) {
    return facts.getUpperBound(
        dim(text), [](Symbol s) { return s.getValue().contains('.'); });
  };
  EXPECT_EQ(bound("4*k.0*T + 1"), dim("4*N*S*T + 1"));
  EXPECT_EQ(bound("(k.0 + 1) floordiv 2 - k.1"), dim("(N*S + 1) floordiv 2"));
  EXPECT_EQ(bound("min(k.1, S) + k.1 mod 8"), dim("S + 7"));
  EXPECT_FALSE(bound("k.1"));
}
