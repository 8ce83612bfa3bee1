//===- Fourier.cpp - Discrete Fourier transforms --------------------------===//

#include "compiler/Import/Operators/Support.h"

#include <cmath>
#include <numbers>

using namespace ingot;
using Index = GraphBuilder::Index;

namespace {

/// Tensors or scalars. A null imaginary part is 0.
struct Complex {
  Complex map(function_ref<Expr(Expr)> function) const {
    return {function(re), im ? function(im) : Expr()};
  }

  Expr re, im;
};

} // namespace

/// The longest transform that is one matrix product.
constexpr int64_t largestRadix = 32;

/// `y` must have both parts.
static Complex multiply(const Complex &x, const Complex &y,
                        function_ref<Expr(Expr, Expr)> times) {
  Complex result{times(x.re, y.re), times(x.re, y.im)};
  if (!x.im)
    return result;
  return {result.re - times(x.im, y.im), result.im + times(x.im, y.re)};
}

static Complex multiply(const Complex &x, const Complex &y) {
  return multiply(x, y, [](Expr p, Expr q) { return p * q; });
}

/// Element [i, j] is `exp(-2 pi I * i * j / length)`.
static Complex getRoots(Expr model, int64_t rows, int64_t columns,
                        int64_t length) {
  SmallVector<Number> re, im;
  // A quarter turn must give an exact 0.
  auto add = [&](SmallVector<Number> &part, double value) {
    part.push_back(
        Number::ofReal(model.getType(), std::abs(value) < 1e-15 ? 0 : value));
  };
  for (int64_t i : llvm::seq(rows))
    for (int64_t j : llvm::seq(columns)) {
      double angle = -2 * std::numbers::pi *
                     static_cast<double>(i * j % length) /
                     static_cast<double>(length);
      add(re, std::cos(angle));
      add(im, std::sin(angle));
    }
  GraphBuilder &b = model.getBuilder();
  return {b.constant(model.getType(), {rows, columns}, re),
          b.constant(model.getType(), {rows, columns}, im)};
}

static int64_t getRadix(int64_t length) {
  int64_t radix = std::min(length, largestRadix);
  while (length % radix != 0)
    --radix;
  return radix;
}

static bool hasSmallFactors(int64_t length) {
  return length == 1 ||
         (getRadix(length) > 1 && hasSmallFactors(length / getRadix(length)));
}

/// Cooley and Tukey's split, with a matrix product for each factor of the
/// length. Transforms each row of a matrix.
static Complex transformByProducts(Complex x, int64_t length) {
  GraphBuilder &b = x.re.getBuilder();
  int64_t radix = getRadix(length), rest = length / radix;
  Dim rows = x.re.getSize(0);
  auto swapFactors = [&](int64_t outer, int64_t inner, ArrayRef<Dim> shape) {
    x = x.map([&](Expr part) {
      part = b.reshape(part, {rows, b.dim(outer), b.dim(inner)});
      return b.reshape(b.transpose(part, {0, 2, 1}), shape);
    });
  };
  auto matmul = [&](Expr p, Expr q) { return b.matmul(p, q); };
  if (rest == 1)
    return multiply(x, getRoots(x.re, radix, radix, radix), matmul);

  swapFactors(radix, rest, {rows, b.dim(rest), b.dim(radix)});
  x = multiply(x, getRoots(x.re, radix, radix, radix), matmul);
  x = multiply(x, getRoots(x.re, rest, radix, length));
  swapFactors(rest, radix, {rows * radix, b.dim(rest)});
  x = transformByProducts(x, rest);
  swapFactors(radix, rest, {rows, b.dim(length)});
  return x;
}

/// For any length.
static Complex transformByRuntime(const Complex &x, Dim length) {
  GraphBuilder &b = x.re.getBuilder();
  requireLimit(b, length, INT32_MAX / 2);
  Type part = b.getTensorType(x.re.getType(), x.re.getShape());
  GraphBuilder::Exprs results =
      b.call(rt::Function::TransformRows,
             {x.re, x.im ? x.im : x.re, b.dim(static_cast<bool>(x.im)),
              x.re.getSize(0), length, length * 64},
             {part, part, b.getTensorType(DType::F64, length * 18)});
  return {results[0], results[1]};
}

/// The forward transform of each row of a matrix.
static Complex transform(const Complex &x) {
  Dim length = x.re.getSize(1);
  std::optional<int64_t> known = length.getConstant();
  return known && hasSmallFactors(*known) ? transformByProducts(x, *known)
                                          : transformByRuntime(x, length);
}

/// Exporters spell atan2 so that exact zeros go wrong, and rely on a runtime's
/// rounding errors to hide that. So a real signal's spectrum leans off zero, by
/// far less than such an error, and to where PyTorch has the phase: pi for a
/// real bin that is negative, and 0 for a bin that cancels.
static Complex leanOffZero(const Complex &spectrum, Dim length) {
  constexpr double lean = 0x1p-60;
  auto [re, im] = spectrum;
  GraphBuilder &b = re.getBuilder();
  requireLimit(b, length, INT32_MAX / 2);
  Expr bins = b.iota(DType::I32, re.getSize(1), 0);
  im = select(eq(bins, 0.0) | eq(bins * 2.0, length),
              select(lt(re, 0.0), re * -lean, 0.0), im);
  auto getSize = [&](Dim bin) {
    return apply(Fn::Abs, b.slice(spectrum.re, 1, bin, b.dim(1)));
  };
  Expr level = getSize(b.dim(0)) + getSize(min(re.getSize(1) - 1, 1));
  return {select(eq(re, 0.0) & eq(im, 0.0), level * lean, re), im};
}

/// Splits [rows, length, 1 or 2].
static Complex splitParts(Expr x) {
  GraphBuilder &b = x.getBuilder();
  Dim parts = x.getSize(2), zero = b.dim(0);
  b.require(ge(parts, 1) & le(parts, 2),
            Message() << "takes numbers of one or two parts, not " << parts);
  if (parts.is(1))
    return {takeAt(x, 2, zero), {}};
  x = b.pad(x, b.like(x, 0.0), {zero, zero, zero}, {zero, zero, 2 - parts});
  return {takeAt(x, 2, zero), takeAt(x, 2, b.dim(1))};
}

static Expr joinParts(const Complex &x) {
  Expr re = unsqueeze(x.re, 2);
  return x.im ? re.getBuilder().concat({re, unsqueeze(x.im, 2)}, 2) : re;
}

/// Cuts each row, or pads it with zeros.
static Complex resize(const Complex &x, Dim length) {
  GraphBuilder &b = x.re.getBuilder();
  Dim zero = b.dim(0);
  return x.map([&](Expr part) {
    return b.pad(part, b.like(part, 0.0), {zero, zero},
                 {zero, length - part.getSize(1)});
  });
}

/// The whole spectrum of a real signal, from its first half.
static Complex mirror(const Complex &half, Dim length) {
  GraphBuilder &b = half.re.getBuilder();
  Dim kept = floorDiv(length, 2) + 1, rows = half.re.getSize(0);
  Complex x = resize(half, kept);
  Complex back = x.map([&](Expr part) {
    return b.slice(part, {b.dim(0), length - kept}, {rows, length - kept},
                   {b.dim(1), b.dim(-1)});
  });
  return {b.concat({x.re, back.re}, 1),
          x.im ? b.concat({x.im, -back.im}, 1) : Expr()};
}

static Dim getTransformAxis(Node &n, GraphBuilder &b, int64_t rank) {
  Dim axis = b.dim(n.getOpset() < 20 ? n.getInt("axis") : -2);
  if (Expr given = n.optionalInput(2))
    axis = bindSingle(given, "an axis");
  b.require(ge(axis, -rank) & lt(axis, rank - 1) & ne(axis, -1),
            Message() << "transforms along axis " << axis << " of a tensor of "
                      << Twine(rank) << " axes, the last of which is complex");
  return select(lt(axis, 0), axis + rank, axis);
}

static Expr importDFT(Node &n, GraphBuilder &b) {
  Expr input = widen(n.inputOfMinRank(0, 2));
  bool isInverse = n.getFlag("inverse"), isOneSided = n.getFlag("onesided");

  // The axis may be known only at run time, so these are formulas in it.
  Dim axis = getTransformAxis(n, b, input.getRank()), one = b.dim(1);
  Shape shape = input.getShape();
  Dim parts = shape.pop_back_val(), outer = one, given = one, inner = one;
  for (int64_t i : llvm::seq(std::ssize(shape))) {
    outer = select(gt(axis, i), outer * shape[i], outer);
    given = select(eq(axis, i), shape[i], given);
    inner = select(lt(axis, i), inner * shape[i], inner);
  }
  Dim length = isInverse && isOneSided ? 2 * (given - 1) : given;
  if (Expr wanted = n.optionalInput(1))
    length = bindSingle(wanted, "a length");
  b.require(ge(length, 1), Message() << "transforms " << length << " points");

  input = b.moveAxis(b.reshape(input, {outer, given, inner, parts}), 1, 2);
  Complex x = splitParts(b.reshape(input, {outer * inner, given, parts}));
  x = isInverse && isOneSided ? mirror(x, length) : resize(x, length);
  bool isReal = !x.im && !(isInverse && isOneSided);
  if (isInverse) {
    // Conjugating before and after reverses the transform.
    x = transform({x.re, x.im ? -x.im : Expr()});
    x = {x.re / length, isOneSided ? Expr() : -x.im / length};
  } else {
    x = resize(transform(x), isOneSided ? floorDiv(length, 2) + 1 : length);
  }

  Expr y = joinParts(isReal ? leanOffZero(x, length) : x);
  Dim points = y.getSize(1);
  for (int64_t i : llvm::seq(std::ssize(shape)))
    shape[i] = select(eq(axis, i), points, shape[i]);
  shape.push_back(y.getSize(2));
  y = b.reshape(y, {outer, inner, points, shape.back()});
  return b.reshape(b.moveAxis(y, 2, 1), shape);
}

static Expr importSTFT(Node &n, GraphBuilder &b) {
  // PyTorch's exporter leaves out the last axis of a real signal.
  Expr signal =
      n.input(0).getRank() == 2 ? unsqueeze(n.input(0), 2) : n.input(0, 3);
  Dim batch = signal.getSize(0), samples = signal.getSize(1);
  Dim step = bindSingle(n.input(1), "a frame step");
  Expr window = n.optionalInput(2);
  Dim length = window ? n.input(2, 1).getSize(0) : samples;
  if (Expr given = n.optionalInput(3)) {
    Dim wanted = bindSingle(given, "a frame length");
    if (window)
      window = requireShape(window, wanted, "a window");
    else
      length = wanted;
  }
  b.require(ge(step, 1) & ge(length, 1) & le(length, samples),
            Message() << "cuts " << samples << " samples into frames of "
                      << length << " every " << step);

  Dim frames = floorDiv(samples - length, step) + 1;
  Complex x = splitParts(widen(signal)).map([&](Expr part) {
    Expr cut = b.generate({batch, frames, length}, [&](Index i) {
      return part[{i[0], i[1] * step + i[2]}];
    });
    return b.reshape(window ? cut * window : cut, {batch * frames, length});
  });
  Dim bins = n.getFlag("onesided") ? floorDiv(length, 2) + 1 : length;
  Complex spectrum = resize(transform(x), bins);
  return b.reshape(joinParts(x.im ? spectrum : leanOffZero(spectrum, length)),
                   {batch, frames, bins, b.dim(2)});
}

namespace ingot {
void addFourierOperators(OperatorTable &table) {
  StringRef note = "A length unknown at compile time, or with a prime factor "
                   "above 31, is transformed in double, and more slowly.";
  table.add("DFT", importDFT).sizedBy({1, 2}).note(note);
  table.add("STFT", importSTFT).sizedBy({1, 3}).note(note);
}
} // namespace ingot
