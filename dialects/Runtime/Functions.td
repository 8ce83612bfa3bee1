//===- Functions.td - A row of Functions.def as an attribute --------------===//

#ifndef INGOT_RUNTIME_FUNCTIONS
#define INGOT_RUNTIME_FUNCTIONS

include "mlir/IR/OpBase.td"

def FunctionAttr : Attr<CPred<"::ingot::rt::isFunction($_self)">, "function"> {
  let storageType = "::mlir::IntegerAttr";
  let returnType = "::ingot::rt::Function";
  let convertFromStorage = "static_cast<" # returnType # ">($_self.getInt())";
  let constBuilderCall = "$_builder.getI32IntegerAttr(static_cast<int>($0))";
}

#endif // INGOT_RUNTIME_FUNCTIONS
