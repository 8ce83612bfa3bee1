//===- Flops.cpp - Counting the arithmetic of a scheduled model -----------===//

#include "compiler/Schedule/Loops/Flops.h"

#include "dialects/Dim/Symbols.h"
#include "dialects/Kernel/KernelOps.h"

using namespace ingot;

/// Null if a loop can end early.
static Dim countIn(Region &region, bool &isExact) {
  Dim total = Dim::get(region.getContext(), 0);
  for (Operation &op : region.getOps()) {
    if (auto launch = dyn_cast<kernel::LaunchOp>(op))
      total = total + kernel::getFormula(launch.getFlops());
    Dim inside = Dim::get(region.getContext(), 0);
    for (Region &nested : op.getRegions()) {
      Dim count = countIn(nested, isExact);
      if (!count)
        return {};
      inside =
          inside.is(0) || count.is(0) ? inside + count : max(inside, count);
    }
    if (auto loop = dyn_cast<dim::ForOp>(op); loop && !inside.is(0)) {
      if (loop.getKind() == dim::LoopKind::Conditional)
        return {};
      inside = inside * max(loop.getEnd() - loop.getBegin(), 0);
    }
    isExact &= inside.is(0) || !isa<scf::IfOp>(op);
    total = total + inside;
  }
  return total;
}

Flops ingot::countFlops(ModuleOp module) {
  bool isExact = true;
  Dim total = countIn(*kernel::getEntry(module)->getParent(), isExact);
  if (!total || !total.usesOnly(isParameter) || total.overflows())
    return {};
  return {total, isExact};
}
