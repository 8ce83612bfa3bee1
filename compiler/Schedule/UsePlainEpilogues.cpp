//===- UsePlainEpilogues.cpp - Epilogues that need no generated code ------===//
//
// Most epilogues add a bias and perhaps a residual, and clamp. Some tuned
// kernels do that themselves, while the sums are still in registers. This pass
// replaces such a callback by the members of the runtime's PlainEpilogue.
//
//===----------------------------------------------------------------------===//

#include "codegen/BareMetal.h"
#include "compiler/Schedule/Passes.h"
#include "dialects/Dim/Symbols.h"
#include "dialects/Graph/GraphOps.h"
#include "runtime_support/kernels/layout.h"

#include <cmath>

namespace ingot {
#define GEN_PASS_DEF_USEPLAINEPILOGUES
#include "compiler/Schedule/Passes.h.inc"
} // namespace ingot

using namespace ingot;
using dim::ForOp;

namespace {

/// Element (row, column) is at `offset + row * stride + column`.
struct Matrix {
  Value buffer;
  Dim offset, stride;
};

struct PlainEpilogue {
  Matrix out;
  double low = -INFINITY, high = INFINITY;
  std::optional<Matrix> bias, addend;
};

/// Reads the loop nest over one tile.
class Matcher {
public:
  Matcher(kernel::CallOp call, ForOp rows, ForOp columns)
      : callback(call.getCallbacks().front()), outer(getFreeSymbols(call)),
        rows(rows), columns(columns) {}

  std::optional<PlainEpilogue> match() const;

private:
  std::optional<Matrix> matchMatrix(Value buffer, Value offset) const;
  std::optional<Matrix> matchTerm(Value value) const;
  bool isSum(Value value) const {
    auto load = value.getDefiningOp<memref::LoadOp>();
    return load && load.getMemref().getParentRegion() == &callback &&
           isa<BlockArgument>(load.getMemref());
  }

  Region &callback;
  SymbolSet outer;
  mutable ForOp rows, columns;
};

} // namespace

std::optional<Matrix> Matcher::matchMatrix(Value buffer, Value offset) const {
  Dim formula = kernel::getFormula(offset);
  if (!formula || callback.isAncestor(buffer.getParentRegion()) ||
      !getElementTypeOrSelf(buffer).isF32())
    return std::nullopt;
  Dim stride = formula.getStride(rows.getSymbol());
  if (!stride)
    return std::nullopt;
  Dim start = formula - stride * Dim::get(rows.getSymbol()) -
              Dim::get(columns.getSymbol());
  auto isOuter = [&](Symbol symbol) { return outer.contains(symbol); };
  if (!start.usesOnly(isOuter) || !stride.usesOnly(isOuter))
    return std::nullopt;
  return Matrix{buffer, start, stride};
}

std::optional<Matrix> Matcher::matchTerm(Value value) const {
  auto load = value.getDefiningOp<memref::LoadOp>();
  return load ? matchMatrix(load.getMemref(), load.getIndices().front())
              : std::nullopt;
}

/// If `value` is `fn` of something and a number, moves that to `limit` and
/// gives the other operand.
static Value peelLimit(Value value, Fn fn, double &limit) {
  auto op = value.getDefiningOp<graph::ElementwiseOp>();
  if (!op || op.getFn() != fn)
    return value;
  auto scalar = op.getOperand(1).getDefiningOp<graph::ScalarOp>();
  auto number = scalar ? dyn_cast<FloatAttr>(scalar.getValue()) : FloatAttr();
  if (!number || number.getValue().isNaN())
    return value;
  limit = number.getValueAsDouble();
  return op.getOperand(0);
}

std::optional<PlainEpilogue> Matcher::match() const {
  auto body = columns.getBody()->without_terminator();
  auto store = dyn_cast<memref::StoreOp>(*std::prev(body.end()));
  if (!store || !llvm::all_of(body, [&](Operation &op) {
        return &op == store || isa<memref::LoadOp>(op) || isPure(&op);
      }))
    return std::nullopt;
  std::optional<Matrix> out =
      matchMatrix(store.getMemref(), store.getIndices().front());
  if (!out)
    return std::nullopt;

  PlainEpilogue plain;
  plain.out = *out;
  Value value = peelLimit(store.getValue(), Fn::Min, plain.high);
  value = peelLimit(value, Fn::Max, plain.low);
  while (!isSum(value)) {
    auto add = value.getDefiningOp<graph::ElementwiseOp>();
    if (!add || add.getFn() != Fn::Add || plain.bias)
      return std::nullopt;
    unsigned side = matchTerm(add.getOperand(1)) ? 1 : 0;
    std::optional<Matrix> term = matchTerm(add.getOperand(side));
    if (!term || (plain.addend && !term->stride.is(0)))
      return std::nullopt;
    (term->stride.is(0) ? plain.bias : plain.addend) = term;
    value = add.getOperand(1 - side);
  }
  return plain;
}

/// The binder of the callback's first column says how many there are.
static int64_t getWidth(Block &callback) {
  constexpr unsigned columnArgument = 3;
  auto bind =
      cast<dim::BindOp>(*callback.getArgument(columnArgument).user_begin());
  return (bind.getUpperAttr() + 1).getConstant().value_or(0);
}

static bool kernelCanApply(kernel::CallOp call, const PlainEpilogue &plain) {
  int64_t width = getWidth(call.getCallbacks().front().front());
  if (width < ingot_rt::kPanelWidth)
    return false;
  if (call.getCallee() == "ConvDepthwise")
    return !plain.addend;
  return width % ingot_rt::kPanelWidth == 0;
}

static void replaceCallback(kernel::CallOp call, const PlainEpilogue &plain) {
  ImplicitLocOpBuilder b(call.getLoc(), call);
  SmallVector<Value> inputs(call.getInputs());
  SmallVector<int32_t> groups(call.getGroups());
  size_t grouped = 0;
  for (int32_t count : groups)
    grouped += count < 0 ? 1 : count;
  groups.append(inputs.size() - grouped, -1);

  size_t first = inputs.size();
  auto addStart = [&](const Matrix &matrix) {
    inputs.push_back(
        matrix.offset.is(0)
            ? matrix.buffer
            : b.create<kernel::ViewOp>(matrix.buffer.getType(), matrix.buffer,
                                       kernel::createIndex(b, matrix.offset)));
  };
  auto addMatrix = [&](const Matrix &matrix) {
    addStart(matrix);
    inputs.push_back(kernel::createIndex(b, matrix.stride));
  };
  addMatrix(plain.out);
  for (double limit : {plain.low, plain.high})
    inputs.push_back(b.create<graph::ScalarOp>(
        b.getF32Type(), b.getF32FloatAttr(static_cast<float>(limit))));
  if (plain.bias)
    addStart(*plain.bias);
  if (plain.addend)
    addMatrix(*plain.addend);
  groups.push_back(static_cast<int32_t>(inputs.size() - first));

  b.create<kernel::CallOp>(
      Type(), call.getCallee(), StringAttr(), inputs, groups,
      b.getI32IntegerAttr(static_cast<int32_t>(first)), /*callbacks=*/0);
  call.erase();
}

static void usePlainEpilogue(kernel::CallOp call) {
  if (!llvm::is_contained({"MatMulPacked", "MatMulHalf", "MatMulPairs",
                           "MatMulRounded", "Conv", "ConvHalf", "ConvPairs",
                           "ConvRounded", "ConvDepthwise"},
                          call.getCallee()))
    return;
  // A second loop only fetches ahead.
  auto outerLoops = call.getCallbacks().front().getOps<ForOp>();
  if (outerLoops.empty())
    return;
  ForOp rows = *outerLoops.begin();
  auto columns = dyn_cast<ForOp>(rows.getBody()->front());
  if (!columns || columns->getNextNode() != rows.getBody()->getTerminator())
    return;
  std::optional<PlainEpilogue> plain = Matcher(call, rows, columns).match();
  if (plain && kernelCanApply(call, *plain))
    replaceCallback(call, *plain);
}

namespace {

struct UsePlainEpiloguesPass
    : ingot::impl::UsePlainEpiloguesBase<UsePlainEpiloguesPass> {
  void runOnOperation() override {
    Block *entry = kernel::getEntry(getOperation());
    if (entry && !isForBareMetal(entry->getParentOp()))
      entry->walk(usePlainEpilogue);
  }
};

} // namespace
