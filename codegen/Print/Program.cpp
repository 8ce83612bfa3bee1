//===- Program.cpp - A model as C++ text and weights ----------------------===//

#include "codegen/Print/Program.h"

#include "codegen/Print/FunctionPrinter.h"
#include "codegen/Print/Spelling.h"
#include "dialects/ContainsOp.h"
#include "dialects/Graph/GraphOps.h"

using namespace ingot;

static void collectWeights(ModuleOp module, Program &program) {
  auto *dialect = module.getContext()->getOrLoadDialect<graph::GraphDialect>();
  for (kernel::WeightOp op :
       kernel::getEntry(module)->getOps<kernel::WeightOp>())
    if (op.getBytes() > 0)
      program.weights.push_back({static_cast<int64_t>(op.getOffset()),
                                 dialect->lookupBlob(op.getBlobAttr())});
  program.weightBytes = kernel::getWeightBytes(module);
  llvm::stable_sort(program.weights, [](const Weight &a, const Weight &b) {
    return a.offset < b.offset;
  });
  // Two versions of the model may share a weight.
  auto isSame = [](const Weight &a, const Weight &b) {
    return a.offset == b.offset;
  };
  program.weights.erase(llvm::unique(program.weights, isSame),
                        program.weights.end());
}

static bool usesMath(func::FuncOp function) {
  return containsOp(*function, [](Operation *op) {
    bool onSizes = llvm::all_of(op->getOperandTypes(),
                                [](Type type) { return type.isIndex(); });
    bool isLogic =
        (isa<arith::SelectOp>(op) && op->getResult(0).getType().isIndex()) ||
        (isa<arith::AndIOp, arith::OrIOp>(op) &&
         op->getResult(0).getType().isInteger(1));
    return isa<arith::ConstantOp>(op)
               ? isa<FloatType>(op->getResult(0).getType())
               : !onSizes && !isLogic && !getFunctionName(op).empty();
  });
}

static void noteNeeds(Operation *op, Program &program) {
  if (auto tuned = dyn_cast<rt::TunedOp>(op)) {
    program.headers.insert(tuned.getHeader().str());
    program.products.insert(tuned.getProducts());
  }
  if (isa<kernel::TransposeOp>(op))
    program.headers.insert("simd/vector/transpose.h");
  auto call = dyn_cast<kernel::CallOp>(op);
  std::optional<rt::Function> function =
      call ? call.getCallee() : rt::findFunction(getFunctionName(op));
  if (!function)
    return;
  const rt::FunctionInfo &info = rt::getInfo(*function);
  if (!info.header.empty())
    program.headers.insert(info.header.str());
  if (info.takes(rt::Kind::Operator))
    program.customOperators.insert(call.getText().value_or("").str());
  bool isInPlan =
      op->getParentOfType<func::FuncOp>().getName() == kernel::planName;
  program.needsPlan |= info.has(isInPlan ? rt::Fails : rt::ShapesOutput);
}

FailureOr<Program> ingot::printProgram(ModuleOp module) {
  if (!kernel::getEntry(module))
    return module.emitError("there is no function @main");
  Program program;
  // Inlined, a kernel would be compiled again for each of its launches.
  llvm::StringMap<int64_t> launches;
  module.walk([&](kernel::LaunchOp op) { ++launches[op.getKernel()]; });
  for (auto function : module.getOps<func::FuncOp>()) {
    StringRef name = function.getName();
    llvm::raw_string_ostream os(name == kernel::planName ? program.plan
                                                         : program.run);
    std::string head = name == kernel::planName  ? "void Plan"
                       : name == kernel::runName ? "void Run"
                       : launches.lookup(name) > 1
                           ? "INGOT_NOINLINE static void " + name.str()
                           : "static void " + name.str();
    if (failed(FunctionPrinter(os, program).print(function, head)))
      return failure();
    program.planUsesMath |= name == kernel::planName && usesMath(function);
    if (function.isPrivate())
      os << "\n";
  }
  module.walk([&](Operation *op) { noteNeeds(op, program); });
  collectWeights(module, program);
  return program;
}
