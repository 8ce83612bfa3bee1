//===- SkipPadding.cpp - Compute only the tokens that count ---------------===//
//
// Work on single tokens is done on those that are kept, all side by side, and
// attention on each row's own. The masks still apply to the kept tokens, so
// keeping one too many only costs time.
//
//===----------------------------------------------------------------------===//

#include "compiler/Optimize/Padding/SkipPadding.h"

#include "compiler/Builder/Axes.h"
#include "compiler/Optimize/Padding/KeptTokens.h"
#include "compiler/Optimize/Passes.h"
#include "compiler/Optimize/Rewriter.h"
#include "dialects/Kernel/KernelOps.h"
#include "dialects/Runtime/Runtime.h"

namespace ingot {
#define GEN_PASS_DEF_SKIPPADDING
#include "compiler/Optimize/Passes.h.inc"
} // namespace ingot

using namespace ingot;
using namespace ingot::graph;

namespace {

class Packer {
public:
  Packer(Rewriter &b, const PaddingPlan &plan)
      : b(b), plan(plan), axes(plan.axes), kept(b, plan) {}

  /// Builds the packed form of `op`, and gives it to the readers that stay.
  void replace(Operation *op);

private:
  using GetOperand = function_ref<Expr(Value, const TokenLayout &)>;

  std::optional<TokenLayout> getOperandLayout(Operation *op, unsigned index);
  Expr rebuild(Operation *op, Dim tokens, GetOperand getOperand);
  Expr pack(Value tensor, const TokenLayout &layout);
  Expr attend(MatMulOp blend);

  Rewriter &b;
  const PaddingPlan &plan;
  const TokenAxes &axes;
  KeptTokens kept;
  DenseMap<Value, Expr> packed;
};

} // namespace

/// How a local operation sees an operand. Empty if that has no tokens.
std::optional<TokenLayout> Packer::getOperandLayout(Operation *op,
                                                    unsigned index) {
  Value operand = op->getOperand(index);
  TokenLayout layout = *axes.lookup(op->getResult(0));
  auto takeOwn = [&](size_t axis) {
    layout.axes[axis] =
        TokenLayout::plainAxis(b.wrap(operand).getSize(int64_t(axis)));
  };
  if (auto concat = dyn_cast<ConcatOp>(op)) {
    takeOwn(concat.getAxis());
  } else if (auto product = dyn_cast<MatMulOp>(op)) {
    const TokenLayout *lhs = axes.lookup(product.getLhs());
    if (layout.hasPairs() || (lhs && lhs->hasPairs()))
      return *axes.lookup(operand);
    if (index == 1 && getShape(operand).size() == 2)
      return std::nullopt;
    takeOwn(layout.axes.size() - 1 - index);
  } else if (isa<GatherOp>(op) && index == 0) {
    return std::nullopt;
  } else if (!isa<ElementwiseOp>(op)) {
    return *axes.lookup(operand);
  }
  return layout;
}

Expr Packer::rebuild(Operation *op, Dim tokens, GetOperand getOperand) {
  LocationScope location(b, op->getLoc());
  SmallVector<Expr> operands;
  for (auto [index, operand] : llvm::enumerate(op->getOperands())) {
    std::optional<TokenLayout> layout = getOperandLayout(op, index);
    operands.push_back(layout ? getOperand(operand, *layout) : b.wrap(operand));
  }
  Shape shape = kept.getShape(*axes.lookup(op->getResult(0)), tokens);
  return TypeSwitch<Operation *, Expr>(op)
      .Case([&](BroadcastOp) { return b.broadcast(operands[0], shape); })
      .Case([&](ReshapeOp) { return b.reshape(operands[0], shape); })
      .Case([&](MatMulOp) { return b.matmul(operands[0], operands[1]); })
      .Case([&](SliceOp slice) {
        return b.slice(operands[0], slice.getStarts(), shape, slice.getSteps());
      })
      .Case([&](GatherOp gather) {
        return b.gather(operands[0], operands[1], int64_t(gather.getAxis()));
      })
      .Default([&](Operation *) { return b.rebuild(op, operands); });
}

Expr Packer::pack(Value tensor, const TokenLayout &layout) {
  Operation *op = tensor.getDefiningOp();
  if (!axes.lookup(tensor) || *axes.lookup(tensor) != layout)
    return kept.pick(tensor, layout);
  if (Expr known = packed.lookup(tensor))
    return known;
  Expr result =
      plan.isPacked(op) || (axes.isEarly(tensor) && plan.canPack(op))
          ? rebuild(op, kept.getCount(),
                    [&](Value x, const TokenLayout &y) { return pack(x, y); })
          : kept.pick(tensor, layout);
  return packed[tensor] = result;
}

/// The product of attention's weights and values, one row at a time.
Expr Packer::attend(MatMulOp blend) {
  llvm::SetVector<Operation *> steps;
  steps.insert(blend);
  for (size_t i = 0; i < steps.size(); ++i)
    for (auto [index, operand] : llvm::enumerate(steps[i]->getOperands())) {
      std::optional<TokenLayout> layout = getOperandLayout(steps[i], index);
      if (plan.isByRow(operand.getDefiningOp()))
        steps.insert(operand.getDefiningOp());
      else if (layout && !layout->hasPairs())
        pack(operand, *layout);
    }
  auto ordered = steps.takeVector();
  llvm::sort(ordered,
             [](Operation *x, Operation *y) { return x->isBeforeInBlock(y); });

  // Tokens come first in the result, as the next product wants them.
  const TokenLayout &layout = *axes.lookup(blend);
  int64_t axis = findTokenFactor(layout);
  Shape shape = kept.getFactorShape(layout, kept.getCount());
  std::rotate(shape.begin(), shape.begin() + axis, shape.begin() + axis + 1);
  auto buildRow = [&](const KeptTokens::Row &row) {
    DenseMap<Value, Expr> built;
    for (Operation *op : ordered) {
      Expr result =
          rebuild(op, row.count, [&](Value operand, const TokenLayout &own) {
            if (Expr known = built.lookup(operand))
              return known;
            return own.hasPairs() ? kept.pick(operand, own, &row)
                                  : kept.takeRow(pack(operand, own), own, row);
          });
      built[op->getResult(0)] = result;
    }
    return built.lookup(blend);
  };
  if (axes.batch.is(1))
    return buildRow(kept.bindRow(b.dim(0)));

  Expr cell = b.cell(getDType(blend), shape);
  b.loop(b.dim(0), axes.batch, {}, [&](Dim index, ArrayRef<Expr>) {
    KeptTokens::Row row = kept.bindRow(index);
    Expr part =
        b.reshape(buildRow(row), kept.getFactorShape(layout, row.count));
    b.assign(cell, b.moveAxis(part, axis, 0),
             withEntry(Shape(shape.size(), b.dim(0)), 0, row.start));
    return GraphBuilder::Exprs();
  });
  return b.reshape(b.moveAxis(b.snapshot(cell), 0, axis),
                   kept.getShape(layout, kept.getCount()));
}

void Packer::replace(Operation *op) {
  b.setInsertionPoint(op);
  b.setLoc(op->getLoc());
  Value result = op->getResult(0);
  const TokenLayout &layout = *axes.lookup(result);
  auto product = dyn_cast<MatMulOp>(op);
  if (const TokenLayout *lhs =
          product ? axes.lookup(product.getLhs()) : nullptr;
      lhs && lhs->hasPairs()) {
    Expr blended = attend(product);
    packed[result] = blended;
  }
  Expr tokens = pack(result, layout);
  auto stays = [&](OpOperand &use) {
    return !plan.isPacked(use.getOwner()) && !plan.isByRow(use.getOwner());
  };
  if (llvm::any_of(result.getUses(), stays))
    result.replaceUsesWithIf(kept.spread(tokens, layout), stays);
}

/// Moves what `tensor` is computed from before `first`.
static void hoist(Value tensor, Operation *first) {
  Operation *op = tensor.getDefiningOp();
  if (op->isBeforeInBlock(first))
    return;
  op->walk([&](Operation *nested) {
    for (Value operand : nested->getOperands())
      if (operand.getParentBlock() == first->getBlock())
        hoist(operand, first);
  });
  op->moveBefore(first);
}

static void packTokens(Rewriter &b, const PaddingPlan &plan, Block &entry) {
  auto work =
      llvm::filter_to_vector(llvm::make_pointer_range(entry),
                             [&](Operation *op) { return plan.isPacked(op); });
  for (Value mask : plan.masks)
    hoist(mask, work.front());
  b.setInsertionPoint(work.front());
  b.setLoc(NameLoc::get(b.getStringAttr("padding")));
  Packer packer(b, plan);
  for (Operation *op : work)
    packer.replace(op);
}

namespace {

struct SkipPaddingPass : ingot::impl::SkipPaddingBase<SkipPaddingPass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    Block *entry = kernel::getEntry(module);
    if (!entry || !rt::targetHas(module, rt::Capability::Room))
      return;
    Rewriter b(*entry);
    b.refusesImpossible = false;
    llvm::SetVector<std::pair<Dim, Dim>> shapes;
    for (auto input : entry->getOps<InputOp>())
      if (Shape shape = b.wrap(input).getShape();
          shape.size() == 2 && !shape[1].is(1))
        shapes.insert({shape[0], shape[1]});

    for (auto [batch, length] : shapes) {
      TokenAxes axes(b, *entry, batch, length);
      PaddingPlan plan(axes, *entry);
      if (plan.hasMask)
        module->setAttr(skipsPaddingAttribute,
                        b.getBoolAttr(plan.skipsPadding()));
      if (plan.hasMask && plan.obstacle)
        module->setAttr(paddingObstacleAttribute, plan.obstacle->getLoc());
      if (!plan.skipsPadding())
        continue;
      packTokens(b, plan, *entry);
      OpPassManager tidying(ModuleOp::getOperationName());
      tidying.addPass(createRemoveDeadCode());
      tidying.addPass(createSimplifyViews());
      tidying.addPass(createMergeDuplicates());
      tidying.addPass(createFoldConstants());
      if (failed(runPipeline(tidying, module)))
        signalPassFailure();
      return;
    }
  }
};

} // namespace
