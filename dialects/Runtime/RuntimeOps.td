//===- RuntimeOps.td - An operation for each tuned kernel -----------------===//
//
// The operands are the parameters of the kernel's header, in order.
//
//===----------------------------------------------------------------------===//

include "dialects/Runtime/RuntimeBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

// Lowering turns narrow floats into integers, and drops signedness.
class Buffer<list<Type> elements> : MemRefRankOf<elements, [1]>;
class In<list<Type> elements> : Arg<Buffer<elements>, "", [MemRead]>;
def Floats : In<[F32]>;
def Numbers : In<[F16, F32, F64, AnyIntOfWidths<[16, 32, 64]>]>;
def Halves : In<[BF16, I16]>;
def Bytes : In<[AnyIntOfWidths<[1, 2, 4, 8]>]>;
def MoreFloats : Arg<Optional<Buffer<[F32]>>, "", [MemRead]>;
def Scratch : Arg<Buffer<[I8]>, "", [MemRead, MemWrite]>;

class Indices<list<string> names> {
  dag all = !dag(ins, !listsplat(Index, !size(names)), names);
}

multiclass Struct<string short, dag members, list<Trait> traits = []> {
  def "" : TypeDef<Rt_Dialect, NAME> { let mnemonic = short; }
  def Op : Op<Rt_Dialect, short, !listconcat([Rt_Struct], traits)> {
    let arguments = members;
    let results = (outs !cast<Type>(NAME):$result);
    let assemblyFormat = "`(` operands `)` attr-dict `:` type(operands)";
    let extraClassDeclaration = "Members getMembers() { return {" #
        !interleave(!foreach(i, !range(!size(members)),
            "getMember(\"" # !getdagname(members, i) # "\", getODSOperands(" # i # "))"),
            ", ") # "}; }";
  }
}

defm Batch : Struct<"batch", Indices<["outer", "middle", "inner"]>.all, [Pure]>;
defm Matrix : Struct<"matrix", !con((ins Numbers:$data), Indices<[
    "outer_stride", "middle_stride", "inner_stride", "row_stride",
    "column_stride"]>.all)>;
defm ConvShape : Struct<"conv_shape", Indices<[
    "batch", "height", "width", "channels", "out_height", "out_width",
    "out_channels", "kernel_height", "kernel_width", "stride_h", "stride_w",
    "dilation_h", "dilation_w", "pad_top", "pad_left"]>.all, [Pure]>;
defm ConvDepth : Struct<"conv_depth", Indices<[
    "size", "out_size", "taps", "stride", "dilation", "pad"]>.all, [Pure]>;
defm BlockLayout : Struct<"block_layout", Indices<[
    "bits", "block_rows", "k", "mantissa_bits", "centered"]>.all, [Pure]>;
defm Activations : Struct<"activations",
    (ins Bytes:$data, I32:$zero, I1:$is_signed)>;
// out = min(max(sum + bias + addend, low), high)
defm PlainEpilogue : Struct<"plain_epilogue",
    (ins Arg<Buffer<[F32]>, "", [MemWrite]>:$out, Index:$out_stride, F32:$low,
         F32:$high, MoreFloats:$bias, MoreFloats:$addend, Index:$addend_stride),
    [AttrSizedOperandSegments]>;

// A kernel hands each tile of sums to its epilogue, whose arguments are batch,
// row, rows, column, columns, the tile and its stride. One that `takesPlain`
// may have a plain epilogue instead, and an empty region.
class Tuned<string mnemonic, string header, dag inputs, bit takesPlain = 0,
            string products = "Any">
    : Op<Rt_Dialect, mnemonic, [Rt_Tuned, RecursiveMemoryEffects]> {
  let arguments = !con(inputs, (ins Scratch:$scratch),
      !if(takesPlain, (ins Optional<PlainEpilogue>:$plain), (ins)));
  let regions = (region AnyRegion:$epilogue);
  let assemblyFormat = "`(` operands `)` attr-dict `:` type(operands) regions";
  let extraClassDeclaration =
      "static constexpr bool takesPlainEpilogue = " # takesPlain # ";" #
      "static StringRef getCallee() { return StringRef(\"" # NAME # "\").drop_back(2); }" #
      "static StringRef getHeader() { return \"kernels/" # header # "\"; }" #
      "static Products getProducts() { return Products::" # products # "; }";
}

// Products and convolutions with a packed matrix of weights, by its format.
defvar sizes = Indices<["m", "n", "k"]>.all;
class Rows<dag a, dag weights> {
  dag all = !con(sizes, a, (ins Index:$a_row_stride), weights);
}
class Image<dag x, dag weights> { dag all = !con((ins ConvShape:$shape), x, weights); }
defvar floats = (ins Floats:$input);
defvar rounded = (ins Halves:$input);
defvar integers = (ins Activations:$input);
defvar ofFloats = (ins Floats:$weights);
defvar ofHalves = (ins Floats:$weights, I1:$is_bfloat);
defvar ofBlocks = (ins Floats:$weights, BlockLayout:$layout);
defvar ofBytes = (ins Bytes:$weights);
defvar ofColumns = (ins Bytes:$weights, Index:$bits);
defvar ofNarrowColumns = (ins Floats:$weights, Index:$format, Index:$block_rows);

def MatMulPackedOp : Tuned<"matmul_packed", "vector/product/matmul_packed.h", Rows<floats, ofFloats>.all, 1>;
def MatMulHalfOp : Tuned<"matmul_half", "vector/product/half_product.h", Rows<floats, ofHalves>.all, 1>;
def MatMulBlockwiseOp : Tuned<"matmul_blockwise", "vector/product/blockwise_product.h", Rows<floats, ofBlocks>.all>;
def MatMulNibblesOp : Tuned<"matmul_nibbles", "vector/integer/nibble_product.h", Rows<floats, ofBlocks>.all, 0, "Integer">;
def MatMulPairsOp : Tuned<"matmul_pairs", "vector/product/pair_product.h", Rows<floats, ofFloats>.all, 1, "Bfloat">;
def MatMulRoundedOp : Tuned<"matmul_rounded", "vector/product/pair_product.h", Rows<rounded, ofFloats>.all, 1, "Bfloat">;
def IntegerMatMulOp : Tuned<"integer_matmul", "vector/integer/integer_product.h", Rows<integers, ofBytes>.all, 0, "Integer">;
def ScalarMatMulOp : Tuned<"scalar_matmul", "scalar/product.h", Rows<floats, ofFloats>.all>;
def ScalarIntegerMatMulOp : Tuned<"scalar_integer_matmul", "scalar/integer_product.h", Rows<integers, ofColumns>.all>;
def ScalarMatMulNarrowOp : Tuned<"scalar_matmul_narrow", "scalar/narrow_product.h", Rows<floats, ofNarrowColumns>.all>;

def ConvOp : Tuned<"conv", "vector/conv/conv.h", Image<floats, ofFloats>.all, 1>;
def ConvHalfOp : Tuned<"conv_half", "vector/product/half_product.h", Image<floats, ofHalves>.all, 1>;
def ConvBlockwiseOp : Tuned<"conv_blockwise", "vector/product/blockwise_product.h", Image<floats, ofBlocks>.all>;
def ConvPairsOp : Tuned<"conv_pairs", "vector/product/pair_product.h", Image<floats, ofFloats>.all, 1, "Bfloat">;
def ConvRoundedOp : Tuned<"conv_rounded", "vector/product/pair_product.h", Image<rounded, ofFloats>.all, 1, "Bfloat">;
def IntegerConvOp : Tuned<"integer_conv", "vector/integer/integer_conv.h", Image<integers, ofBytes>.all, 0, "Integer">;
def ScalarConvOp : Tuned<"scalar_conv", "scalar/product.h", Image<floats, ofFloats>.all>;
def ScalarIntegerConvOp : Tuned<"scalar_integer_conv", "scalar/integer_product.h", Image<integers, ofColumns>.all>;
def ScalarConvNarrowOp : Tuned<"scalar_conv_narrow", "scalar/narrow_product.h", Image<floats, ofNarrowColumns>.all>;

// Other convolutions.
def ConvDepthwiseOp : Tuned<"conv_depthwise", "vector/conv/conv_depthwise.h",
    (ins ConvShape:$shape, ConvDepth:$depth, Floats:$input, Floats:$weights), 1>;
def IntegerDepthwiseOp : Tuned<"integer_depthwise", "vector/integer/integer_depthwise.h", Image<integers, ofBytes>.all, 0, "Integer">;
def ScalarConvDepthwiseOp : Tuned<"scalar_conv_depthwise", "scalar/depthwise.h", Image<floats, ofFloats>.all>;
def ScalarIntegerDepthwiseOp : Tuned<"scalar_integer_depthwise", "scalar/integer_depthwise.h", Image<integers, ofBytes>.all>;
def ConvPlanarOp : Tuned<"conv_planar", "vector/conv/conv_planar.h",
    (ins ConvShape:$shape, ConvDepth:$depth, Index:$groups, Index:$chunk,
         Matrix:$input, Matrix:$weights)>;
def ConvPairedOp : Tuned<"conv_paired", "vector/conv/conv_paired.h", Image<floats, ofFloats>.all>;
def ConvWinogradOp : Tuned<"conv_winograd", "vector/conv/conv_winograd.h",
    (ins ConvShape:$shape, ConvDepth:$depth, Index:$tile, Floats:$input,
         Floats:$weights)>;

// Products of strided matrices. `scores` rewrites a tile in place.
defvar strided = !con((ins Batch:$batch), sizes, (ins Matrix:$a, Matrix:$b));
def MatMulOp : Tuned<"matmul", "vector/product/matmul.h", strided, 1>;
def MatMulAnyOp : Tuned<"matmul_any", "vector/product/matmul_any.h", strided>;

defvar attention = (ins Batch:$batch, Index:$queries, Index:$keys, Index:$depth,
                        Index:$value_depth, Matrix:$q, Matrix:$k, Matrix:$v,
                        I1:$zero_empty_rows, I1:$zero_nan_rows, Index:$probes);
let regions = (region SizedRegion<1>:$scores, SizedRegion<1>:$epilogue) in {
def AttentionOp : Tuned<"attention", "vector/attention/attention.h", attention>;
def AttentionHalvesOp : Tuned<"attention_halves", "vector/attention/attention.h", attention>;
def AttentionPairsOp : Tuned<"attention_pairs", "vector/attention/pair_attention.h", attention, 0, "Bfloat">;
}
