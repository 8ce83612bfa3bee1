//===- DimBase.td - Sizes as ODS attributes -------------------------------===//

#ifndef INGOT_DIM_BASE
#define INGOT_DIM_BASE

include "mlir/IR/OpBase.td"

class Dim_Attr<string name, string summary>
    : Attr<CPred<"::llvm::isa<::ingot::" # name # ">($_self)">, summary> {
  let storageType = "::ingot::" # name;
  let returnType = storageType;
  let convertFromStorage = "$_self";
}

def DimAttr : Dim_Attr<"Dim", "size formula">;
def CondAttr : Dim_Attr<"Cond", "condition on sizes">;

def SymbolAttr : Attr<StrAttr.predicate, "symbol"> {
  let storageType = "::mlir::StringAttr";
  let returnType = storageType;
  let convertFromStorage = "$_self";
}

def DimArrayAttr : TypedArrayAttrBase<DimAttr, "list of size formulas"> {
  let returnType = "::ingot::Shape";
  let convertFromStorage = "::ingot::getDims($_self)";
  let constBuilderCall = "::ingot::getDimArray($_builder.getContext(), $0)";
}

#endif // INGOT_DIM_BASE
