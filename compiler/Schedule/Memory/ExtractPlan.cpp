//===- ExtractPlan.cpp - The function behind NAME_plan --------------------===//
//
// The runtime calls @plan before every run, so @main need not check again what
// @plan has: the conditions on dimensions, and that no size overflows.
//
//===----------------------------------------------------------------------===//

#include "compiler/Schedule/Memory/Planned.h"
#include "compiler/Schedule/Passes.h"
#include "dialects/Dim/Symbols.h"
#include "dialects/Graph/GraphOps.h"
#include "mlir/IR/IRMapping.h"

namespace ingot {
#define GEN_PASS_DEF_EXTRACTPLAN
#include "compiler/Schedule/Passes.h.inc"
} // namespace ingot

using namespace ingot;
using rt::Function;

/// Gives `plan` the shape of an output: exact, or for `BoundOutputShape` as
/// large as it can get.
static LogicalResult planOutput(kernel::CallOp call, ImplicitLocOpBuilder &b,
                                const Planned &planned, const Facts &facts) {
  Shape shape;
  for (Value operand : call.getInputs().drop_front()) {
    Dim size = kernel::getFormula(operand);
    if (!planned.covers(size) && call.getCallee() == Function::SetOutputShape)
      return emitError(call.getLoc())
             << "the shape of an output is computed in a way that cannot be "
                "followed before the model runs";
    Dim bound = planned.getUpperBound(size, facts);
    Dim unknown = Dim::get(b.getContext(), -1);
    // Such a bound can overflow for real inputs, which must not fail the plan.
    if (bound && bound != size &&
        llvm::any_of(bound.getTerms(), [](const Term &term) {
          return term.factors.size() > 2;
        })) {
      bound = saturate(bound, INT32_MAX);
      bound = select(lt(bound, INT32_MAX), bound, unknown);
    }
    shape.push_back(bound ? bound : unknown);
  }
  kernel::Arguments arguments(b);
  arguments.add(kernel::getFormula(call.getInputs().front()));
  arguments.add(shape).call(Function::SetOutputShape);
  return success();
}

/// Of an operand that the importer gave as a size.
static Dim getSize(Value operand) {
  if (auto constant = operand.getDefiningOp<graph::ScalarOp>())
    return Dim::get(operand.getContext(),
                    cast<IntegerAttr>(constant.getValue()).getInt());
  return cast<dim::ValueOp>(operand.getDefiningOp()).getFormula();
}

namespace {

struct ExtractPlanPass : ingot::impl::ExtractPlanBase<ExtractPlanPass> {
  void runOnOperation() override {
    Block *entry = kernel::getEntry(getOperation());
    if (!entry)
      return;
    Operation *main = entry->getParentOp();
    ImplicitLocOpBuilder b(main->getLoc(), main);
    auto plan =
        b.create<func::FuncOp>(kernel::planName, b.getFunctionType({}, {}));
    b.setInsertionPointToStart(plan.addEntryBlock());

    Planned planned(*entry);
    Facts facts;
    IRMapping copies;
    for (Operation &op : llvm::make_early_inc_range(*entry)) {
      learnFrom(&op, facts);
      auto call = dyn_cast<kernel::CallOp>(op);
      if (kernel::isCallOf(&op, Function::SetOutputShape) ||
          kernel::isCallOf(&op, Function::BoundOutputShape)) {
        if (failed(planOutput(call, b, planned, facts)))
          return signalPassFailure();
        op.erase();
      } else if (kernel::isCallOf(&op, Function::SetOutputRank)) {
        auto operands = llvm::map_to_vector(call.getInputs(), getSize);
        if (planned.covers(operands[1]))
          kernel::Arguments(b).add(operands).call(Function::SetOutputRank);
      } else if (kernel::isCallOf(&op, Function::SetWorkspaceBytes)) {
        b.clone(op, copies);
        op.erase();
      } else if (planned.contains(&op)) {
        b.clone(op, copies);
        if (isa<dim::RequireOp>(op))
          op.erase();
      }
    }
    b.create<func::ReturnOp>();

    for (Operation &op :
         llvm::make_early_inc_range(llvm::reverse(plan.front())))
      if (isOpTriviallyDead(&op))
        op.erase();
    plan.walk([](dim::ValueOp value) { value.setChecked(true); });
  }
};

} // namespace
