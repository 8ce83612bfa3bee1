//===- DimPropertyTest.cpp - The algebra against integer arithmetic -------===//
//
// Each random formula is built twice: in the algebra, and as a table of its
// values at every point of a small grid.
//
//===----------------------------------------------------------------------===//

#include "test/unit/DimFixture.h"

#include <random>

using namespace ingot;

namespace {
constexpr std::array<StringLiteral, 3> names = {"a", "b", "c.0"};
constexpr int64_t least = -2, width = 12, points = width * width * width;

int64_t coordinate(int64_t point, size_t axis) {
  for (; axis > 0; --axis)
    point /= width;
  return least + point % width;
}

int64_t divideDown(int64_t x, int64_t y) {
  return y == 0 ? 0 : x / y - (x % y != 0 && (x < 0) != (y < 0));
}

/// A value is missing where it rests on sizes that do not broadcast.
using Table = std::vector<std::optional<int64_t>>;

template <typename Formula>
struct Sample {
  Formula formula;
  Table values;
};

template <typename Operation>
Table combine(const Table &a, const Table &b, Operation operation) {
  Table result(points);
  for (int64_t point = 0; point < points; ++point)
    if (auto x = a[point], y = b[point]; x && y)
      result[point] = operation(*x, *y);
  return result;
}

class DimPropertyTest : public DimFixture {
protected:
  /// INGOT_TEST_SEEDS asks for a longer search than the default.
  template <typename Body>
  void forEachSeed(Body body) {
    unsigned count = 300;
    if (const char *text = std::getenv("INGOT_TEST_SEEDS"))
      ASSERT_FALSE(StringRef(text).getAsInteger(10, count));
    for (unsigned seed = 0; seed < count && !HasFailure(); ++seed) {
      SCOPED_TRACE("seed " + std::to_string(seed));
      random.seed(seed);
      body();
    }
  }

  int64_t pick(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(random() % (high - low + 1));
  }

  Sample<Dim> constant(int64_t value) {
    return {Dim::get(&context, value), Table(points, value)};
  }

  Sample<Dim> variable(size_t axis) {
    Table values(points);
    for (int64_t point = 0; point < points; ++point)
      values[point] = coordinate(point, axis);
    return {Dim::get(symbol(names[axis])), values};
  }

  /// Uses the first `axes` symbols.
  Sample<Dim> randomDim(int depth, int64_t axes = names.size()) {
    if (depth == 0 || pick(0, 5) == 0)
      return axes == 0 || pick(0, 3) == 0 ? constant(pick(-2, 8))
                                          : variable(pick(0, axes - 1));
    Sample<Dim> a = randomDim(depth - 1, axes);
    Sample<Dim> b =
        pick(0, 2) == 0 ? constant(pick(1, 6)) : randomDim(depth - 1, axes);
    auto make = [&](Dim formula, auto operation) {
      return Sample<Dim>{formula, combine(a.values, b.values, operation)};
    };
    Dim x = a.formula, y = b.formula;
    switch (pick(0, 14)) {
    case 0:
    case 1:
      return make(x + y, std::plus());
    case 2:
      return make(x - y, std::minus());
    case 3:
    case 4:
    case 5:
      return make(x * y, std::multiplies());
    case 6:
    case 7:
      return make(floorDiv(x, y), divideDown);
    case 8:
      return make(mod(x, y),
                  [](auto p, auto q) { return p - q * divideDown(p, q); });
    case 9:
      return make(ceilDiv(x, y),
                  [](auto p, auto q) { return -divideDown(-p, q); });
    case 10:
      return make(truncDiv(x, y), [](auto p, auto q) { return q ? p / q : 0; });
    case 11:
      return make(min(x, y), [](auto p, auto q) { return std::min(p, q); });
    case 12:
      return make(max(x, y), [](auto p, auto q) { return std::max(p, q); });
    case 13:
      return make(broadcast(x, y), [](auto p, auto q) {
        return p == 1 || q == 1 || p == q ? std::optional(p == 1 ? q : p)
                                          : std::nullopt;
      });
    default:
      Sample<Cond> test = randomCond(depth - 1, axes);
      for (int64_t point = 0; point < points; ++point)
        if (test.values[point] != 1)
          a.values[point] = test.values[point] ? b.values[point] : std::nullopt;
      return {select(test.formula, x, y), a.values};
    }
  }

  Sample<Cond> randomCond(int depth, int64_t axes = names.size()) {
    if (depth > 0 && pick(0, 3) == 0) {
      Sample<Cond> a = randomCond(depth - 1, axes);
      Sample<Cond> b = randomCond(depth, axes);
      if (pick(0, 2) == 0)
        return {a.formula & b.formula,
                combine(a.values, b.values, std::bit_and())};
      return {a.formula | b.formula,
              combine(a.values, b.values, std::bit_or())};
    }
    Sample<Dim> a = randomDim(depth, axes);
    Sample<Dim> b = randomDim(std::max(depth - 1, 0), axes);
    auto make = [&](Cond formula, auto operation) {
      return Sample<Cond>{formula, combine(a.values, b.values, operation)};
    };
    Dim x = a.formula, y = b.formula;
    switch (pick(0, 4)) {
    case 0:
      return make(eq(x, y), std::equal_to());
    case 1:
      return make(ne(x, y), std::not_equal_to());
    case 2:
      return make(lt(x, y), std::less());
    case 3:
      return make(ge(x, y), std::greater_equal());
    default:
      int64_t k = pick(2, 4);
      return make(eq(mod(x, k), 0), [&](auto p, auto) { return p % k == 0; });
    }
  }

  template <typename Formula>
  std::optional<int64_t> evaluate(Formula formula, int64_t point) {
    return formula.evaluate([&](Symbol s) {
      return coordinate(point, llvm::find(names, s.getValue()) - names.begin());
    });
  }

  /// Calls `check` with each admitted point at which `values` has one.
  template <typename Check>
  void forEachValue(const Table &values, Check check) {
    for (int64_t point = 0; point < points && !HasFailure(); ++point)
      if (auto value = values[point]; value && admitted[point])
        check(point, *value);
  }

  template <typename Formula>
  void expectValues(Formula formula, const Sample<Formula> &sample) {
    forEachValue(sample.values, [&](int64_t point, int64_t value) {
      EXPECT_EQ(evaluate(formula, point), value)
          << sample.formula.str() << " as " << formula.str() << at(point);
    });
  }

  std::string at(int64_t point) const {
    std::string text = " at";
    for (auto [axis, name] : llvm::enumerate(names))
      text += " " + name.str() + "=" + std::to_string(coordinate(point, axis));
    return text + history;
  }

  void admitOnly(const Table &holds) {
    for (int64_t point = 0; point < points; ++point)
      admitted[point] = admitted[point] && holds[point] == 1;
  }

  void declareSymbols(Facts &facts) {
    for (int64_t axis = 0; axis < std::ssize(names); ++axis) {
      Sample<Dim> self = variable(axis), lower = constant(pick(0, 3) == 0);
      Sample<Dim> upper =
          axis == 0 || pick(0, 1) ? constant(INT64_MAX) : randomDim(1, axis);
      if (pick(0, 7) == 0)
        lower = {Dim(), Table(points, least)};
      facts.declare(self.formula.getSymbol(), lower.formula, upper.formula);
      admitOnly(combine(self.values, lower.values, std::greater_equal()));
      admitOnly(combine(self.values, upper.values, std::less_equal()));
      history += "; " + self.formula.str() + " in " +
                 toString({lower.formula, upper.formula});
    }
  }

  void assumeSomething(Facts &facts) {
    Sample<Cond> fact = randomCond(static_cast<int>(pick(1, 2)));
    admitOnly(fact.values);
    history += "; " + fact.formula.str();
    if (!facts.assume(fact.formula))
      EXPECT_EQ(llvm::count(admitted, true), 0) << "refuted" << history;
  }

  void checkAnswers(const Facts &facts) {
    Sample<Dim> sample = randomDim(3);
    expectValues(facts.simplify(sample.formula), sample);
    Interval range = facts.getRange(sample.formula);
    Symbol last = symbol(names.back());
    Dim bound = facts.getUpperBound(sample.formula,
                                    [&](Symbol s) { return s == last; });
    EXPECT_FALSE(bound && bound.uses(last));
    forEachValue(sample.values, [&](int64_t point, int64_t value) {
      EXPECT_TRUE(range.lower.value_or(value) <= value &&
                  value <= range.upper.value_or(value))
          << "range of " << sample.formula.str() << at(point);
      if (bound)
        EXPECT_GE(evaluate(bound, point).value_or(value), value)
            << sample.formula.str() << " below " << bound.str() << at(point);
    });

    Sample<Cond> claim = randomCond(2);
    expectValues(facts.simplify(claim.formula), claim);
    if (facts.proves(claim.formula)) {
      proofs += !claim.formula.isTrue();
      expectValues(Cond::get(&context, true), claim);
    }
  }

  std::mt19937_64 random;
  /// The points at which all facts hold, and those facts as text.
  std::vector<bool> admitted = std::vector<bool>(points, true);
  std::string history;
  unsigned proofs = 0;
};
} // namespace

TEST_F(DimPropertyTest, CanonicalFormKeepsValues) {
  forEachSeed([&] {
    Sample<Dim> sample = randomDim(4);
    expectValues(sample.formula, sample);
    Sample<Cond> claim = randomCond(2);
    expectValues(claim.formula, claim);
  });
}

TEST_F(DimPropertyTest, PrintedFormulasParseBack) {
  forEachSeed([&] {
    for (Attribute formula :
         {Attribute(randomDim(3).formula), Attribute(randomCond(2).formula)}) {
      std::string text;
      llvm::raw_string_ostream(text) << formula;
      EXPECT_TRUE(parseAttribute(text, &context) == formula) << text;
    }
  });
}

// Slice bounds are often the ends of int64. An overflow may lose a value, but
// must never change one.
TEST_F(DimPropertyTest, HugeConstantsKeepValues) {
  Facts facts;
  for (StringRef name : names)
    facts.declare(symbol(name), dim("0"), Dim::get(&context, INT64_MAX));
  unsigned compared = 0;
  forEachSeed([&] {
    constexpr std::array<int64_t, 5> ends = {
        INT64_MAX, INT64_MAX - 1, INT64_MIN, INT64_MIN + 1, int64_t(1) << 62};
    int64_t huge = ends[pick(0, ends.size() - 1)];
    int64_t a = pick(0, 9), b = pick(0, 9);
    auto values = [&](Symbol s) { return s == "a" ? a : s == "b" ? b : huge; };
    auto fix = [&](Symbol s) {
      return s == names.back() ? Dim::get(&context, huge) : Dim();
    };
    auto check = [&](auto formula) {
      // The table cannot tell whether such sizes broadcast.
      if (StringRef(formula.str()).contains(" != 1 else "))
        return;
      auto plain = facts.simplify(formula.substitute(fix));
      auto want = formula.evaluate(values), got = plain.evaluate(values);
      compared += want && got;
      EXPECT_TRUE(!want || !got || want == got)
          << formula.str() << " as " << plain.str() << " at " << a << ", " << b
          << ", " << huge;
    };
    check(randomDim(3).formula);
    check(randomCond(2).formula);
  });
  EXPECT_GT(compared, 100u);
}

TEST_F(DimPropertyTest, AnswersHoldWhereverTheFactsDo) {
  forEachSeed([&] {
    admitted.assign(points, true);
    history.clear();
    Facts facts;
    declareSymbols(facts);
    if (pick(0, 1))
      assumeSomething(facts);
    checkAnswers(facts);
    auto outside = std::pair(admitted, history);
    {
      Facts::Scope scope(facts);
      for (int64_t count = pick(1, 3); count > 0; --count) {
        assumeSomething(facts);
        checkAnswers(facts);
      }
    }
    std::tie(admitted, history) = outside;
    checkAnswers(facts);
  });
  EXPECT_GT(proofs, 50u);
}
