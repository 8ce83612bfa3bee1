//===- RuntimeOps.cpp - The runtime dialect -------------------------------===//

#include "dialects/Runtime/RuntimeOps.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace ingot;
using namespace mlir;

#include "dialects/Runtime/RuntimeDialect.cpp.inc"
#include "dialects/Runtime/RuntimeEnums.cpp.inc"
#include "dialects/Runtime/RuntimeInterfaces.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "dialects/Runtime/RuntimeAttributes.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "dialects/Runtime/RuntimeTypes.cpp.inc"
#define GET_OP_CLASSES
#include "dialects/Runtime/RuntimeOps.cpp.inc"

void rt::RtDialect::initialize() {
  addAttributes<CapabilityAttr>();
  addTypes<
#define GET_TYPEDEF_LIST
#include "dialects/Runtime/RuntimeTypes.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "dialects/Runtime/RuntimeOps.cpp.inc"
      >();
}

constexpr StringLiteral targetName = "rt.target";

bool rt::targetHas(Operation *op, Capability capability) {
  while (op->getParentOp() && !op->hasAttr(targetName))
    op = op->getParentOp();
  auto target = op->getAttrOfType<CapabilityAttr>(targetName);
  return !target || bitEnumContainsAll(target.getValue(), capability);
}

void rt::setTarget(ModuleOp module, Capability capabilities) {
  module->setAttr(targetName,
                  CapabilityAttr::get(module.getContext(), capabilities));
}

LogicalResult rt::verifyEpilogues(Operation *op) {
  constexpr unsigned tileArgument = 5, argumentCount = 7;
  bool isPlain =
      llvm::any_of(op->getOperandTypes(), llvm::IsaPred<PlainEpilogueType>);
  if (isPlain != op->getRegions().back().empty())
    return op->emitOpError("needs either a plain epilogue or a region");
  auto suits = [](BlockArgument argument) {
    return argument.getArgNumber() == tileArgument
               ? isa<MemRefType>(argument.getType())
               : argument.getType().isIndex();
  };
  for (Region &region : op->getRegions())
    if (!region.empty() && (region.getNumArguments() != argumentCount ||
                            !llvm::all_of(region.getArguments(), suits)))
      return op->emitOpError(
          "needs an epilogue of five indices, a tile and its stride");
  return success();
}
