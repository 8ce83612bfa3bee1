//===- GraphOps.td - Operations of the graph dialect ----------------------===//
//
// A result's type gives the sizes that an operation works at. Sizes that must
// agree may be written differently in its operands, where an earlier
// `dim.require` makes them equal, so verifiers compare only ranks and constants.
//
//===----------------------------------------------------------------------===//

include "dialects/Graph/GraphBase.td"
include "dialects/Runtime/Functions.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class Graph_Op<string mnemonic, list<Trait> traits = []>
    : Op<Graph_Dialect, mnemonic, traits>;

// A pure function of tensors, written as its operands and then `format`.
class Graph_TensorOp<string mnemonic, string format, list<Trait> traits = []>
    : Graph_Op<mnemonic, !listconcat([Pure], traits)> {
  let results = (outs Graph_Tensor:$result);
  let assemblyFormat =
      "operands " # format # " attr-dict `:` functional-type(operands, results)";
  let hasVerifier = 1;
}

def Graph_Readable : AnyTypeOf<[Graph_Tensor, Graph_Cell]>;

//===----------------------------------------------------------------------===//
// Sources and sinks
//===----------------------------------------------------------------------===//

def Graph_InputOp : Graph_Op<"input", [Pure]> {
  let summary = "An input of the model";
  let arguments = (ins I64Attr:$index, StrAttr:$name);
  let results = (outs Graph_Tensor:$result);
  let assemblyFormat = "$index $name attr-dict `:` qualified(type($result))";
}

def Graph_OutputOp : Graph_Op<"output"> {
  let summary = "An output of the model";
  let description = "With `as_value` the caller passes an `ingot_value`.";
  let arguments = (ins I64Attr:$index, StrAttr:$name, Graph_Tensor:$value,
                       UnitAttr:$as_value);
  let assemblyFormat =
      "$index $name `=` $value attr-dict `:` qualified(type($value))";
  let extraClassDeclaration = [{
    bool holdsStrings() { return getValue().getType().getDType() == DType::String; }
    /// Whether the runtime writes it, from a buffer of the model's.
    bool isWrittenByRuntime() { return getAsValue() || holdsStrings(); }
  }];
}

def Graph_ConstantOp : Graph_Op<"constant", [Pure]> {
  let summary = "A small constant's elements, or the name of a blob";
  let arguments = (ins AnyAttrOf<[ElementsAttr, StrAttr]>:$value);
  let results = (outs Graph_Tensor:$result);
  let assemblyFormat = "attr-dict qualified(type($result)) `=` $value";
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// False for a blob's name in IR that was parsed from text.
    bool hasData();
    /// Reading the blob throws if there is no data.
    BlobRef getBlob();
    /// Null unless the elements stand in the IR.
    DenseElementsAttr getElements() {
      return dyn_cast<DenseElementsAttr>(getValue());
    }
  }];
}

def Graph_SizesOp : Graph_Op<"sizes", [Pure]> {
  let summary = "A small integer tensor whose elements are formulas";
  let arguments = (ins DimArrayAttr:$values);
  let results = (outs Graph_Tensor:$result);
  let assemblyFormat =
      "custom<Formulas>($values) attr-dict `:` qualified(type($result))";
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Structured operations
//===----------------------------------------------------------------------===//

def Graph_ElementwiseOp : Graph_Op<"elementwise", [Pure]> {
  let summary = "Applies a function to tensors of one shape, or to scalars";
  let arguments = (ins Graph_Fn:$fn,
      Variadic<AnyTypeOf<[Graph_Tensor, Graph_Scalar]>>:$inputs);
  let results = (outs AnyTypeOf<[Graph_Tensor, Graph_Scalar]>:$result);
  let assemblyFormat =
      "$fn $inputs attr-dict `:` functional-type(operands, results)";
  let hasVerifier = 1;
}

def Graph_BroadcastOp : Graph_TensorOp<"broadcast", ""> {
  let summary = "Repeats the axes whose size is 1 at run time; keeps the rank";
  let arguments = (ins Graph_Tensor:$input);
}

def Graph_ReshapeOp : Graph_TensorOp<"reshape", ""> {
  let summary = "The same elements in the same order";
  let arguments = (ins Graph_Tensor:$input);
}

def Graph_TransposeOp : Graph_TensorOp<"transpose", "$permutation"> {
  let summary = "Axis i of the result is axis `permutation[i]` of the input";
  let arguments = (ins Graph_Tensor:$input, DenseI64ArrayAttr:$permutation);
}

def Graph_SliceOp : Graph_TensorOp<"slice",
    "`from` custom<Formulas>($starts) `by` custom<Formulas>($steps)"> {
  let summary = "Element i is the input's `start + i * step`, which must exist";
  let arguments = (ins Graph_Tensor:$input, DimArrayAttr:$starts,
                       DimArrayAttr:$steps);
}

def Graph_ConcatOp : Graph_TensorOp<"concat", "`along` $axis"> {
  let summary = "Joins tensors";
  let arguments = (ins Variadic<Graph_Tensor>:$inputs, I64Attr:$axis);
}

def Graph_PadOp : Graph_TensorOp<"pad", "`before` custom<Formulas>($before)"> {
  let summary = "Element i is the input's `i - before`, or else `fill`";
  let arguments = (ins Graph_Tensor:$input, Graph_Tensor:$fill,
                       DimArrayAttr:$before);
}

def Graph_GatherOp : Graph_TensorOp<"gather", "`along` $axis"> {
  let summary = "ONNX's Gather; an index out of range fails the run";
  let arguments = (ins Graph_Tensor:$input, Graph_Tensor:$indices,
                       I64Attr:$axis);
}

def Graph_ReduceOp : Graph_TensorOp<"reduce", "$fn $axes"> {
  let summary = "Combines along axes, which stay with a size of 1";
  let arguments = (ins Graph_Tensor:$input, Graph_Fn:$fn,
                       DenseI64ArrayAttr:$axes);
}

defvar windowFormat = [{
  `strides` $strides `dilations` $dilations `before` custom<Formulas>($before)
}];

def Graph_WindowOp : Graph_TensorOp<"window", !strconcat("$fn $extents", windowFormat)> {
  let summary = "Combines over a sliding window, skipping what lies outside";
  let description = "Each list has an entry for every axis.";
  let arguments = (ins Graph_Tensor:$input, Graph_Fn:$fn,
                       DenseI64ArrayAttr:$extents, DenseI64ArrayAttr:$strides,
                       DenseI64ArrayAttr:$dilations, DimArrayAttr:$before);
}

def Graph_MatMulOp : Graph_TensorOp<"matmul", ""> {
  let summary = "[B..., M, K] times [B..., K, N] or [K, N]";
  let arguments = (ins Graph_Tensor:$lhs, Graph_Tensor:$rhs);
}

def Graph_ConvOp : Graph_TensorOp<"conv", !strconcat("`groups` $groups", windowFormat)> {
  let summary = "Convolution with channels last, and zeros outside the input";
  let description = [{
    Takes [N, spatial..., C] and [window..., C / groups, M], and gives
    [N, spatial..., M]. Each list has an entry for every spatial axis.
  }];
  let arguments = (ins Graph_Tensor:$input, Graph_Tensor:$weights,
                       I64Attr:$groups, DenseI64ArrayAttr:$strides,
                       DenseI64ArrayAttr:$dilations, DimArrayAttr:$before);
}

def Graph_SoftmaxOp : Graph_TensorOp<"softmax", ""> {
  let summary = "Softmax along the last axis";
  let description = [{
    A row that would be NaN because all of it is minus infinity gives zeros with
    `zero_empty_rows`.
  }];
  let arguments = (ins Graph_Tensor:$input, UnitAttr:$zero_empty_rows);
}

//===----------------------------------------------------------------------===//
// Escapes. A region holds scalar code: the operations below, `elementwise`,
// the dim dialect and `scf.if`.
//===----------------------------------------------------------------------===//

def Graph_GenerateOp : Graph_Op<"generate", [Pure, SingleBlock]> {
  let summary = "Computes each element from its index";
  let arguments = (ins StrArrayAttr:$symbols);
  let results = (outs Graph_Tensor:$result);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$symbols attr-dict `:` qualified(type($result)) $region";
  let hasRegionVerifier = 1;
}

def Graph_UpdateOp : Graph_Op<"update", [Pure, SingleBlock]> {
  let summary = "Runs sequential code on copies of tensors";
  let description = [{
    The block has a cell for each operand and result. If it `overwrites` all
    elements before it reads them, the operands need not be copied.
  }];
  let arguments = (ins Variadic<Graph_Tensor>:$inits, UnitAttr:$overwrites);
  let results = (outs Variadic<Graph_Tensor>:$results);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat =
      "$inits attr-dict `:` functional-type(operands, results) $region";
  let hasRegionVerifier = 1;
}

def Graph_ScalarOp : Graph_Op<"scalar",
    [Pure, AllTypesMatch<["value", "result"]>]> {
  let summary = "A constant scalar";
  let arguments = (ins TypedAttrInterface:$value);
  let results = (outs Graph_Scalar:$result);
  let assemblyFormat = "attr-dict $value";
}

def Graph_ReadOp : Graph_Op<"read",
    [DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "One element, which must exist";
  let arguments = (ins Graph_Readable:$source, DimArrayAttr:$indices);
  let results = (outs Graph_Scalar:$result);
  let assemblyFormat = [{
    $source `` custom<Formulas>($indices) attr-dict `:` type($source) `->`
    type($result)
  }];
  let hasVerifier = 1;
}

def Graph_WriteOp : Graph_Op<"write"> {
  let summary = "Replaces one element, which must exist";
  let arguments = (ins Arg<Graph_Cell, "", [MemWrite]>:$cell,
                       DimArrayAttr:$indices, Graph_Scalar:$value);
  let assemblyFormat = [{
    $cell `` custom<Formulas>($indices) `=` $value attr-dict `:`
    qualified(type($cell)) `,` type($value)
  }];
  let hasVerifier = 1;
}

def Graph_CallOp : Graph_Op<"call",
    [DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Calls a function of the runtime";
  let description = [{
    The function takes the environment, the operands, and a buffer for each
    tensor result. It returns the one result that is not a tensor, if any.
    Tensors are dense. Unless the function is pure it may change the runtime's
    objects, and may fail the run.
  }];
  let arguments = (ins FunctionAttr:$callee, OptionalAttr<StrAttr>:$text,
                       Variadic<AnyType>:$inputs);
  let results = (outs Variadic<AnyType>:$results);
  let assemblyFormat = [{
    custom<Callee>($callee) (`text` $text^)? `(` $inputs `)` attr-dict `:`
    functional-type(operands, results)
  }];
}

//===----------------------------------------------------------------------===//
// State. Branches (`scf.if`) and loops (`dim.for`) over whole tensors pass on
// only scalars; tensors cross their boundaries in cells.
//===----------------------------------------------------------------------===//

def Graph_CellOp : Graph_Op<"cell"> {
  let summary = "A mutable tensor of a fixed shape, not yet written";
  let results = (outs Res<Graph_Cell, "", [MemAlloc]>:$result);
  let assemblyFormat = "attr-dict `:` qualified(type($result))";
}

def Graph_StateOp : Graph_Op<"state"> {
  let summary = "A cell that the caller keeps from one run to the next";
  let description = "It stands for the ONNX graph's `input` and `output`.";
  let arguments = (ins I64Attr:$index, StrAttr:$input, StrAttr:$output);
  let results = (outs Graph_Cell:$result);
  let assemblyFormat =
      "$index $input `=` $output attr-dict `:` qualified(type($result))";
}

def Graph_AssignOp : Graph_Op<"assign"> {
  let summary = "Replaces a block of a cell with a tensor of the same rank";
  let description = [{
    With the attribute `appends`, no earlier snapshot is read within the block.
  }];
  let arguments = (ins Arg<Graph_Cell, "", [MemWrite]>:$cell,
                       DimArrayAttr:$starts, Graph_Tensor:$value);
  let assemblyFormat = [{
    $cell `` custom<Formulas>($starts) `=` $value attr-dict `:`
    qualified(type($cell)) `,` qualified(type($value))
  }];
  let hasVerifier = 1;
}

def Graph_SnapshotOp : Graph_Op<"snapshot"> {
  let summary = "The present contents of a cell";
  let arguments = (ins Arg<Graph_Cell, "", [MemRead]>:$cell);
  let results = (outs Graph_Tensor:$result);
  let assemblyFormat = "$cell attr-dict `:` functional-type(operands, results)";
}
