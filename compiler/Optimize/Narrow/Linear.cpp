//===- Linear.cpp - Floats that follow from integers by scaling -----------===//

#include "compiler/Optimize/Narrow/Linear.h"

#include "compiler/Optimize/Match.h"
#include "compiler/Select/Suits.h"

using namespace ingot;
using namespace ingot::graph;

constexpr double anyInteger = 0x1p31;
constexpr unsigned mostDepth = 14;

Expr Linear::Term::getCentered() const {
  return values.getBuilder().cast(values, DType::I32) -
         static_cast<double>(zero);
}

std::optional<Columns> ingot::matchColumns(Value tensor) {
  if (auto view = skipBroadcast(tensor).getDefiningOp<ReshapeOp>())
    if (ArrayRef<Dim> from = getShape(view.getInput()), to = getShape(view);
        !from.empty() && !to.empty() && from.back() == to.back() &&
        !isUniform(tensor))
      return matchColumns(view.getInput());
  ConstantOp constant = isUniform(tensor)
                            ? skipViews(tensor).getDefiningOp<ConstantOp>()
                            : matchColumnConstant(tensor);
  if (!constant || !constant.hasData())
    return std::nullopt;
  Columns columns;
  for (const Number &number :
       decodeNumbers(constant.getBlob()->read(), getDType(constant)))
    columns.push_back(number.getReal());
  if (columns.empty() ||
      !llvm::all_of(columns, [](double x) { return std::isfinite(x); }))
    return std::nullopt;
  if (llvm::all_equal(columns))
    columns.truncate(1);
  return columns;
}

static Columns combine(const Columns &a, Fn fn, const Columns &b) {
  Columns result;
  for (size_t i : llvm::seq(std::max(a.size(), b.size()))) {
    double x = a[i % a.size()], y = b[i % b.size()];
    result.push_back(fn == Fn::Add ? x + y : fn == Fn::Mul ? x * y : x / y);
  }
  return result;
}

double ingot::getLargest(const Columns &columns) {
  return std::max(-*llvm::min_element(columns), *llvm::max_element(columns));
}

/// The greatest magnitude in an int32 tensor, as far as its form shows.
static double findBound(Value tensor, bool &isProduct,
                        unsigned depth = mostDepth) {
  if (std::optional<Centered> centered = matchCentered(tensor, /*mostBits=*/16))
    return getBitWidth(getDType(centered->values)) > 8 ? 65535 : 255;
  if (std::optional<Columns> columns = matchColumns(tensor))
    return getLargest(*columns);
  Operation *op = skipViews(tensor).getDefiningOp();
  if (!op || depth == 0)
    return anyInteger;
  auto of = [&](unsigned i) {
    return findBound(op->getOperand(i), isProduct, depth - 1);
  };
  if (isIntegerProduct(op)) {
    isProduct = true;
    Dim k = product(op->getContext(), getShape(op->getOperand(1)).drop_back());
    return std::min(255.0 * 128 * static_cast<double>(k.getConstantTerm()),
                    anyInteger);
  }
  Value result = op->getResult(0);
  if (matchFunction(result, Fn::Add) || matchFunction(result, Fn::Sub))
    return std::min(of(0) + of(1), anyInteger);
  return anyInteger;
}

namespace {

struct Matcher {
  Rewriter &b;

  std::optional<Linear> match(Value tensor, unsigned depth);
  std::optional<Linear> matchIntegers(Value tensor);
  std::optional<Linear> matchElementwise(ElementwiseOp op, unsigned depth);
  /// Does a view or a pool to the one term of `x`.
  bool passThrough(Operation *op, Linear &x);
};

} // namespace

static bool isClamped(const Linear &x) {
  return std::isfinite(x.lower) || std::isfinite(x.upper);
}

static bool scale(Linear &x, Fn fn, const Columns &by) {
  if ((isClamped(x) && (by.size() > 1 || by[0] <= 0)) ||
      (fn == Fn::Div && llvm::is_contained(by, 0.0)))
    return false;
  for (Linear::Term &term : x.terms)
    term.factor = combine(term.factor, fn, by);
  x.offset = combine(x.offset, fn, by);
  if (isClamped(x)) {
    x.lower = combine({x.lower}, fn, by)[0];
    x.upper = combine({x.upper}, fn, by)[0];
  }
  return true;
}

std::optional<Linear> Matcher::matchIntegers(Value tensor) {
  if (getDType(tensor) != DType::I32)
    return std::nullopt;
  Linear::Term term{b.wrap(tensor)};
  term.bound = findBound(tensor, term.isProduct);
  if (std::optional<Centered> centered =
          matchCentered(tensor, /*mostBits=*/16)) {
    std::optional<Columns> zero =
        centered->zero ? matchColumns(centered->zero) : Columns{0};
    if (zero && zero->size() == 1) {
      term.values = b.wrap(centered->values);
      term.zero = static_cast<int64_t>(zero->front());
    }
  }
  return Linear{{term}};
}

std::optional<Linear> Matcher::matchElementwise(ElementwiseOp op,
                                                unsigned depth) {
  Fn fn = op.getFn();
  if (fn == Fn::Cast)
    return matchIntegers(op.getInputs()[0]);
  if (!llvm::is_contained(
          {Fn::Add, Fn::Sub, Fn::Mul, Fn::Div, Fn::Min, Fn::Max}, fn))
    return std::nullopt;
  std::optional<Linear> x = match(op.getInputs()[0], depth);
  std::optional<Linear> y = x ? match(op.getInputs()[1], depth) : std::nullopt;
  if (!x || !y)
    return std::nullopt;
  if (fn == Fn::Add || fn == Fn::Sub) {
    if (isClamped(*x) || isClamped(*y) ||
        !scale(*y, Fn::Mul, {fn == Fn::Add ? 1.0 : -1.0}))
      return std::nullopt;
    x->terms.append(y->terms);
    x->offset = combine(x->offset, Fn::Add, y->offset);
    return x;
  }

  if (x->terms.empty() && fn != Fn::Div)
    std::swap(x, y);
  if (!y->terms.empty() || isClamped(*y))
    return std::nullopt;
  if (fn == Fn::Mul || fn == Fn::Div)
    return scale(*x, fn, y->offset) ? x : std::nullopt;
  if (y->offset.size() > 1)
    return std::nullopt;
  for (double *limit : {&x->lower, &x->upper})
    *limit = fn == Fn::Max ? std::max(*limit, y->offset[0])
                           : std::min(*limit, y->offset[0]);
  return x;
}

bool Matcher::passThrough(Operation *op, Linear &x) {
  if (x.terms.size() != 1 || x.terms[0].factor.size() > 1 ||
      x.offset.size() > 1)
    return false;
  Linear::Term &term = x.terms[0];
  if (isView(op)) {
    term.values = applyViews(b, term.values, op);
    return true;
  }

  auto window = dyn_cast<WindowOp>(op);
  auto reduction = dyn_cast<ReduceOp>(op);
  Fn fn = window ? window.getFn() : reduction.getFn();
  double count = 1;
  for (int64_t entry : window ? window.getExtents() : reduction.getAxes())
    count *= static_cast<double>(
        window ? entry
               : term.values.getSize(entry).getConstant().value_or(INT32_MAX));
  if (fn == Fn::Add && x.offset[0] == 0 && !isClamped(x) &&
      term.bound * count < anyInteger)
    term = {term.getCentered(), 0, term.factor, term.bound * count};
  else if (fn != Fn::Max || !window || term.factor[0] <= 0)
    return false;
  term.values = reduction ? b.reduce(fn, term.values, reduction.getAxes())
                          : b.window(fn, term.values, window.getExtents(),
                                     {llvm::to_vector(window.getStrides()),
                                      llvm::to_vector(window.getDilations()),
                                      b.simplify(window.getBefore()),
                                      b.wrap(window).getShape()});
  return true;
}

std::optional<Linear> Matcher::match(Value tensor, unsigned depth) {
  Operation *op = tensor.getDefiningOp();
  if (!op || depth == 0 || getDType(tensor) != DType::F32)
    return std::nullopt;
  if (std::optional<Columns> columns = matchColumns(tensor))
    return Linear{{}, *columns};
  if (auto function = dyn_cast<ElementwiseOp>(op))
    return matchElementwise(function, depth - 1);
  if (!isView(op) && !isa<ReduceOp, WindowOp>(op))
    return std::nullopt;
  b.absorb(op);
  std::optional<Linear> x = match(op->getOperand(0), depth - 1);
  return x && passThrough(op, *x) ? x : std::nullopt;
}

std::optional<Linear> ingot::matchLinear(Rewriter &b, Value tensor) {
  std::optional<Linear> x = Matcher{b}.match(tensor, mostDepth);
  return x && !x->terms.empty() ? x : std::nullopt;
}
