//===- Random.cpp - Random draws ------------------------------------------===//
//
// A draw is a hash of a key and of the element's index, so it fuses like any
// elementwise work and does not depend on threads. Each time that a node runs,
// it takes a new key from its seed and the context's `random_state`.
//
//===----------------------------------------------------------------------===//

#include "compiler/Import/Operators/Math/Random.h"

#include "compiler/Import/Operators/Support.h"
#include "llvm/Support/xxhash.h"

#include <numbers>

using namespace ingot;

namespace {

class Draws {
public:
  /// The draws are float32, or float64 for a `result` of that type.
  Draws(Node &n, ArrayRef<Dim> shape, DType result)
      : b(n.getBuilder()), shape(shape),
        type(result == DType::F64 ? result : DType::F32) {
    uint64_t seed = llvm::xxh3_64bits(n.getDef().describe());
    if (n.has("seed"))
      seed = n.getDef().op == "Dropout"
                 ? static_cast<uint64_t>(n.getInt("seed"))
                 : llvm::bit_cast<uint64_t>(n.getFloat("seed"));
    Type keyType = b.getTensorType(DType::U64, {});
    key = b.call(rt::Function::NextRandomKey,
                 {b.scalar(Number::ofBits(DType::I64, seed))}, keyType)[0];
  }

  /// In [0, 1). Each call gives independent numbers.
  Expr uniform() {
    Dim count = product(b.getContext(), shape);
    Expr index = b.iota(DType::U64, {count}, 0) + count * streams++;
    // The generator SplitMix64, at any position of its sequence.
    Expr bits = key + index * word(0x9e3779b97f4a7c15);
    bits = scramble(bits, 30) * word(0xbf58476d1ce4e5b9);
    bits = scramble(bits, 27) * word(0x94d049bb133111eb);
    bits = scramble(bits, 31);

    int precision = type == DType::F64 ? 53 : 24;
    Expr top = b.cast(apply(Fn::ShiftRight, bits, word(64 - precision)),
                      type == DType::F64 ? DType::I64 : DType::I32);
    return b.reshape(b.cast(top, type) * std::ldexp(1.0, -precision), shape);
  }

  /// By the Box-Muller transform.
  Expr normal() {
    Expr radius = apply(Fn::Sqrt, apply(Fn::Log, 1.0 - uniform()) * -2.0);
    return radius * apply(Fn::Cos, uniform() * (2 * std::numbers::pi));
  }

private:
  Expr word(uint64_t bits) { return b.splat(Number::ofBits(DType::U64, bits)); }
  Expr scramble(Expr bits, uint64_t shift) {
    return apply(Fn::Xor, bits, apply(Fn::ShiftRight, bits, word(shift)));
  }

  GraphBuilder &b;
  Shape shape;
  DType type;
  Expr key;
  int64_t streams = 0;
};

} // namespace

static void buildRandom(Node &n, bool isNormal, ArrayRef<Dim> shape,
                        DType type) {
  if (!isFloat(type))
    n.fail("draws floats, not " + getName(type));
  Draws draws(n, shape, type);
  if (isNormal)
    return n.setResult(
        0, draws.normal() * n.getFloat("scale") + n.getFloat("mean"), type);
  double low = n.getFloat("low"), high = n.getFloat("high");
  n.setResult(0, draws.uniform() * (high - low) + low, type);
}

static void importBernoulli(Node &n, GraphBuilder &b) {
  Expr chance = n.input(0);
  Expr draw = Draws(n, chance.getShape(), chance.getType()).uniform();
  n.setResult(0, lt(draw, chance), n.getDType("dtype", chance.getType()));
}

static void importMultinomial(Node &n, GraphBuilder &b) {
  Expr logits = n.input(0, 2);
  Dim classes = logits.getSize(1);
  b.require(ge(classes, 1), Message()
                                << "draws from " << classes << " classes");
  DType type = n.getDType("dtype");
  if (type != DType::I32 && type != DType::I64)
    n.fail("gives int32 or int64, not " + getName(type));
  Shape shape = {logits.getSize(0), b.dim(n.getInt("sample_size"))};
  Expr chances = b.softmax(logits, 1);
  Expr draws = Draws(n, shape, logits.getType()).uniform();

  // The last possible class that starts at or below the draw, so that rounding
  // never picks an impossible one.
  auto pick = [&](ArrayRef<Dim> index) {
    Expr draw = b.cast(draws[index], DType::F64);
    auto step = [&](Dim i, ArrayRef<Expr> carried) -> GraphBuilder::Exprs {
      Expr start = carried[0];
      Expr chance = b.cast(chances[{index[0], i}], DType::F64);
      return {start + chance, select(le(start, draw) & gt(chance, 0.0),
                                     b.scalar(i), carried[1])};
    };
    return b.loop(b.dim(0), classes,
                  {b.scalar(DType::F64, 0), b.scalar(b.dim(0))}, step)[1];
  };
  n.setResult(0, b.generate(shape, pick), type);
}

void ingot::buildTrainingDropout(Node &n, Expr isTraining) {
  GraphBuilder &b = n.getBuilder();
  Expr x = widen(n.input(0)), given = n.optionalInput(1);
  Expr ratio = given ? b.cast(requireSingle(given, "a ratio"), x.getType())
                     : b.like(x, 0.5);
  ratio = select(isTraining, ratio, 0.0);
  Expr isValid = ge(ratio, 0.0) & lt(ratio, 1.0);
  b.require(ne(b.bind(b.read(isValid, {}), b.dim(0), b.dim(1), "valid"), 0),
            Message() << "has a ratio outside [0, 1)");

  Expr keeps = ge(Draws(n, x.getShape(), x.getType()).uniform(), ratio);
  n.setResult(0, select(keeps, x * (1.0 / (1.0 - ratio)), 0.0));
  n.setResult(1, keeps);
}

namespace ingot {
void addRandomOperators(OperatorTable &table) {
  for (bool isNormal : {false, true}) {
    std::string name = isNormal ? "RandomNormal" : "RandomUniform";
    auto fromShape = [=](Node &n, GraphBuilder &b) {
      buildRandom(n, isNormal, b.dims(n.getInts("shape")), n.getDType("dtype"));
    };
    auto fromInput = [=](Node &n, GraphBuilder &) {
      Expr x = n.input(0);
      buildRandom(n, isNormal, x.getShape(), n.getDType("dtype", x.getType()));
    };
    table.add(name, fromShape).random();
    table.add(name + "Like", fromInput).random().readsShapeOf({0});
  }
  table.add("Bernoulli", importBernoulli).random();
  table.add("Multinomial", importMultinomial).random().scalar();
}
} // namespace ingot
