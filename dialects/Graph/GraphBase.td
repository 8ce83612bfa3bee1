//===- GraphBase.td - The graph dialect and its types ---------------------===//

#ifndef INGOT_GRAPH_BASE
#define INGOT_GRAPH_BASE

include "dialects/Dim/DimBase.td"
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"

def Graph_Dialect : Dialect {
  let name = "graph";
  let cppNamespace = "::ingot::graph";
  let summary = "Whole-tensor operations with symbolic shapes";
  let dependentDialects = ["::ingot::DimDialect", "::mlir::scf::SCFDialect"];
  let useDefaultTypePrinterParser = 1;
  let extraClassDeclaration = [{
    /// Keeps a blob under a name that is made unique, and returns that name.
    StringAttr addBlob(StringRef name, BlobRef blob);
    /// Null for a name in IR that was parsed from text.
    BlobRef lookupBlob(StringAttr name) const { return blobs.lookup(name); }
    /// Elements that stand in the IR have no name there, so that equal ones
    /// merge. This holds the first that their bytes had.
    llvm::StringMap<std::string> smallNames;

  private:
    DenseMap<StringAttr, BlobRef> blobs;
  }];
}

def Graph_Tensor : TypeDef<Graph_Dialect, "Tensor"> {
  let mnemonic = "tensor";
  let summary = "tensor";
  let parameters = (ins ArrayRefParameter<"::ingot::Dim">:$shape,
                        "::mlir::Type":$elementType);
  let hasCustomAssemblyFormat = 1;
  let extraClassDeclaration = [{
    static TensorType get(MLIRContext *context, ArrayRef<Dim> shape, DType type);
    int64_t getRank() const { return static_cast<int64_t>(getShape().size()); }
    DType getDType() const;
    Dim getCount() const { return product(getContext(), getShape()); }
    /// Empty unless every size is a constant.
    std::optional<SmallVector<int64_t>> getStaticShape() const;
  }];
}

def Graph_Cell : TypeDef<Graph_Dialect, "Cell"> {
  let mnemonic = "cell";
  let summary = "mutable tensor";
  let parameters = (ins "TensorType":$contents);
  let assemblyFormat = "`` $contents";
}

def Graph_Handle : TypeDef<Graph_Dialect, "Handle"> {
  let mnemonic = "handle";
  let summary = "object of the runtime";
}

def Graph_Scalar
    : Type<CPred<"::ingot::getDTypeOfScalar($_self).has_value()">, "scalar">;

defvar functions = [
  "Add", "Sub", "Mul", "Div", "Rem", "Mod", "Pow", "Min", "Max", "And", "Or",
  "Xor", "ShiftLeft", "ShiftRight",
  "Eq", "Ne", "Lt", "Le",
  "Select",
  "Cast", "Narrow", "Bitcast",
  "Neg", "Abs", "Not", "Sqrt", "Floor", "Ceil", "Round", "Trunc", "Exp",
  "ExpM1", "Log", "Log1p", "Tanh", "Erf", "Sigmoid", "Gelu", "GeluTanh", "Sin",
  "Cos", "Tan", "Asin", "Acos", "Atan", "Sinh", "Cosh", "Asinh", "Acosh",
  "Atanh"];

// The meanings that are not plain:
//   Div, Rem    round toward zero; an integer divisor of 0 gives 0
//   Mod         takes the sign of the divisor
//   Min, Max    pass on a NaN from either side
//   Round       sends halves to the even neighbour
//   Cast        floats to integers truncate and saturate at 32 or 64 bits, and
//               NaN gives 0; integers wrap; narrow floats do not saturate
//   Narrow      a Cast to a narrow float that may be skipped, for all of its
//               readers or for none: it is there only because the model stores
//               its intermediates narrow
// Narrow floats take part in Cast, Narrow, Bitcast and Select alone.
def Graph_Fn : I32EnumAttr<"Fn", "function of elements",
    !foreach(i, !range(functions),
             I32EnumAttrCase<functions[i], i, !tolower(functions[i])>)> {
  let cppNamespace = "::ingot";
}

#endif // INGOT_GRAPH_BASE
