//===- PrintFusion.cpp - The fusion plan, for tests -----------------------===//

#include "compiler/Schedule/Fuse/FusionPlan.h"
#include "compiler/Schedule/Passes.h"
#include "mlir/IR/AsmState.h"

namespace ingot {
#define GEN_PASS_DEF_PRINTFUSION
#include "compiler/Schedule/Passes.h.inc"
} // namespace ingot

using namespace ingot;

namespace {

struct PrintFusionPass : ingot::impl::PrintFusionBase<PrintFusionPass> {
  void runOnOperation() override {
    markAllAnalysesPreserved();
    Block *entry = kernel::getEntry(getOperation());
    if (!entry)
      return;
    GraphBuilder b(*entry);
    FusionPlan plan(b, *entry, /*tuned=*/true);
    AsmState state(getOperation());
    raw_ostream &os = llvm::outs();
    auto print = [&](Value tensor) {
      os << ' ';
      tensor.printAsOperand(os, state);
      if (plan.isRowLocal(tensor))
        os << "(row)";
      if (plan.getHome(tensor))
        os << "(output)";
    };

    for (Operation *op : plan.getOperations()) {
      if (const TunedCall *call = plan.getTunedCall(op)) {
        os << call->kernel->name << " of";
        for (const StridedMatrices &operand : call->operands)
          print(operand.base);
        os << " stores";
        print(call->epilogue.result);
        os << '\n';
      } else if (const RowGroup *group = plan.getRowGroup(op)) {
        os << "loops with " << group->rowRank << " shared store";
        llvm::for_each(group->tensors, print);
        os << '\n';
      }
    }
  }
};

} // namespace
