//===- PlainEpilogue.cpp - Epilogues that need no generated code ----------===//
//
// Most epilogues add a bias and perhaps a residual, and clamp. Some tuned
// kernels do that themselves, while the sums are still in registers.
//
//===----------------------------------------------------------------------===//

#include "compiler/Builder/Indexing.h"
#include "compiler/Select/CallBuilder.h"
#include "runtime_support/kernels/common/layout.h"

#include <cmath>

using namespace ingot;

namespace {
/// Element (row, column) is at `offset + row * stride + column`.
struct Rows {
  Value buffer;
  Dim offset, stride;
};

/// What a plain epilogue can do, in its order.
enum Step : uint8_t { Bias, Addend, Low, High };
} // namespace

Value CallBuilder::buildPlainEpilogue() {
  int64_t width = result.getSize(-1).getConstant().value_or(0);
  // A block that ends within a panel passes through memory all the same, and
  // there generated code is quicker.
  if (width < ingot_rt::kPanelWidth ||
      (!takesAnyWidth && width % ingot_rt::kPanelWidth != 0 &&
       width < ingot_rt::kBlockColumns))
    return nullptr;
  Facts::Scope scope(b.facts);
  Symbol row = b.declareIndex(getRowCount()),
         column = b.declareIndex(b.dim(width));
  Shape index = delinearize(Dim::get(row),
                            ArrayRef(result.getShape()).drop_back(), b.facts);
  index.push_back(Dim::get(column));
  auto findRows = [&](Value tensor) -> Rows {
    auto place = kernels.locate(tensor, index);
    Dim stride = place ? place->second.getStride(row) : Dim();
    if (!stride || stride.uses(column))
      return {};
    Dim offset = place->second - stride * Dim::get(row) - Dim::get(column);
    return offset.uses(column) ? Rows() : Rows{place->first, offset, stride};
  };

  Rows terms[2];
  double limits[] = {-INFINITY, INFINITY};
  int next = Bias;
  Value sum = call.epilogue.source;
  for (Operation *op : call.epilogue.operations) {
    Value before = std::exchange(sum, op->getResult(0));
    auto function = dyn_cast<graph::ElementwiseOp>(op);
    if (!function) {
      index = moveIndex(b, op, index);
      continue;
    }
    if (op->getNumOperands() != 2 ||
        llvm::count(op->getOperands(), before) != 1)
      return nullptr;
    Value other = op->getOperand(op->getOperand(0) == before ? 1 : 0);
    Fn fn = function.getFn();
    if (Rows term = fn == Fn::Add ? findRows(other) : Rows(); term.buffer) {
      Step step = next == Bias && term.stride.is(0) ? Bias : Addend;
      if (next > step || (step == Addend && !takesAddend))
        return nullptr;
      terms[step] = term;
      next = step + 1;
      continue;
    }
    std::optional<Number> limit = b.getSplat(op->getOperand(1));
    Step step = fn == Fn::Max ? Low : High;
    if ((fn != Fn::Max && fn != Fn::Min) || next > step || !limit ||
        !limit->isConstant() || std::isnan(limit->getReal()))
      return nullptr;
    limits[step - Low] = limit->getReal();
    next = step + 1;
  }
  Rows out = findRows(sum);
  if (!out.buffer)
    return nullptr;

  auto start = [&](const Rows &rows) {
    return rows.buffer ? getStart(rows.buffer, rows.offset) : Value();
  };
  auto stride = [&](const Rows &rows) {
    return kernel::createIndex(b, rows.buffer ? rows.stride : b.dim(0));
  };
  Value members[] = {start(out),
                     stride(out),
                     b.scalar(Number::ofReal(DType::F32, limits[0])),
                     b.scalar(Number::ofReal(DType::F32, limits[1])),
                     start(terms[Bias]),
                     start(terms[Addend]),
                     stride(terms[Addend])};
  auto [to, step, low, high, bias, addend, addendStep] = members;
  return b.create<rt::PlainEpilogueOp>(
      rt::PlainEpilogueType::get(b.getContext()), to, step, low, high, bias,
      addend, addendStep);
}
