//===- MergeVersions.cpp - Two schedules of one model in one module -------===//

#include "compiler/Schedule/Memory/MergeVersions.h"

#include "compiler/Schedule/Memory/Digest.h"
#include "compiler/Schedule/Memory/Workspace.h"
#include "dialects/Graph/GraphOps.h"
#include "dialects/Kernel/KernelOps.h"

#include <map>

using namespace ingot;

static void moveKernels(ModuleOp from, ModuleOp to) {
  auto rename = [](StringAttr name) {
    return StringAttr::get(name.getContext(), "plain_" + name.getValue());
  };
  from.walk([&](Operation *op) {
    if (auto launch = dyn_cast<kernel::LaunchOp>(op))
      launch.setKernel(rename(launch.getKernelAttr().getAttr()));
    else if (auto call = dyn_cast<func::CallOp>(op))
      call.setCallee(rename(call.getCalleeAttr().getAttr()));
  });
  Operation *first = &to.getBody()->front();
  for (auto kernel : llvm::make_early_inc_range(from.getOps<func::FuncOp>())) {
    if (!kernel.isPrivate())
      continue;
    kernel.setName(rename(kernel.getNameAttr()));
    kernel->moveBefore(first);
  }
}

/// The special weights keep their places, as theirs is the usual run.
static void placeWeightsAfter(Block &general, Block &special, uint64_t end) {
  auto *dialect = general.getParentOp()
                      ->getContext()
                      ->getLoadedDialect<graph::GraphDialect>();
  auto identify = [&](kernel::WeightOp weight) {
    return getDigest(*dialect->lookupBlob(weight.getBlobAttr()));
  };
  std::map<Digest, uint64_t> offsets;
  for (auto weight : special.getOps<kernel::WeightOp>())
    offsets.emplace(identify(weight), weight.getOffset());
  for (auto weight : general.getOps<kernel::WeightOp>()) {
    auto [entry, isNew] = offsets.emplace(
        identify(weight), llvm::alignTo(end, kernel::alignment));
    weight.setOffset(entry->second);
    if (isNew)
      end = entry->second + weight.getBytes();
  }
}

static void mergeBodies(Block &general, Block &special, Cond condition) {
  ImplicitLocOpBuilder b(general.getParentOp()->getLoc(),
                         general.getTerminator());
  auto test = b.create<dim::TestOp>(b.getI1Type(), condition);
  auto branch = b.create<scf::IfOp>(test, /*withElseRegion=*/true);
  for (Operation &op : llvm::make_early_inc_range(
           llvm::make_range(general.begin(), test->getIterator())))
    if (!isa<dim::ParameterOp, kernel::WeightOp>(op))
      op.moveBefore(branch.elseYield());
  // Either version may have dropped a dimension that it does not read.
  DenseSet<Symbol> bound;
  for (auto parameter : general.getOps<dim::ParameterOp>())
    bound.insert(parameter.getSymbol());
  for (Operation &op :
       llvm::make_early_inc_range(special.without_terminator())) {
    auto parameter = dyn_cast<dim::ParameterOp>(op);
    if (parameter ? !bound.contains(parameter.getSymbol())
                  : isa<kernel::WeightOp>(op))
      op.moveBefore(test);
    else if (!parameter)
      op.moveBefore(branch.thenYield());
  }
}

static Workspace join(const Workspace &x, const Workspace &y) {
  Workspace joined;
  joined.isExact = false;
  joined.allocates = x.allocates || y.allocates;
  if (!x.bound || !y.bound)
    return joined;
  // The larger at one thread, and the larger share of each further one.
  Symbol threads = getThreadsSymbol(x.bound.getContext());
  Dim one = Dim::get(x.bound.getContext(), 1);
  joined.bound =
      max(x.bound.substitute(threads, one), y.bound.substitute(threads, one)) +
      max(x.bound.getStride(threads), y.bound.getStride(threads)) *
          (Dim::get(threads) - 1);
  return joined;
}

void ingot::mergeVersions(ModuleOp general, ModuleOp special, Cond condition) {
  placeWeightsAfter(*kernel::getEntry(general), *kernel::getEntry(special),
                    kernel::getWeightBytes(special));
  moveKernels(special, general);
  // The plan reads weights through copies of these operations.
  DenseMap<StringAttr, uint64_t> offsets;
  for (auto weight : kernel::getEntry(general)->getOps<kernel::WeightOp>())
    offsets[weight.getBlobAttr()] = weight.getOffset();
  general.lookupSymbol(kernel::planName)->walk([&](kernel::WeightOp weight) {
    weight.setOffset(offsets.lookup(weight.getBlobAttr()));
  });
  for (StringRef name : {kernel::runName, kernel::planName})
    mergeBodies(general.lookupSymbol<func::FuncOp>(name).front(),
                special.lookupSymbol<func::FuncOp>(name).front(), condition);
  setWorkspace(general, join(getWorkspace(general), getWorkspace(special)));
}
