//===- KernelOps.td - Buffers, launches and the runtime -------------------===//
//
// A kernel is a private `func.func` of sizes and flat buffers (`memref<?xT>`).
// This dialect adds what upstream lacks to place buffers, launch kernels and
// call the runtime.
//
//===----------------------------------------------------------------------===//

include "dialects/Dim/DimBase.td"
include "dialects/Runtime/Functions.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Kernel_Dialect : Dialect {
  let name = "kernel";
  let cppNamespace = "::ingot::kernel";
  let dependentDialects = [
    "::ingot::DimDialect", "::ingot::rt::RtDialect",
    "::mlir::arith::ArithDialect",
    "::mlir::func::FuncDialect", "::mlir::math::MathDialect",
    "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect",
    "::mlir::vector::VectorDialect"];
}

class Kernel_Op<string mnemonic, list<Trait> traits = []>
    : Op<Kernel_Dialect, mnemonic, traits>;

def Kernel_Buffer : MemRefRankOf<[AnyType], [1]>;

def Kernel_AllocOp : Kernel_Op<"alloc"> {
  let summary = "A buffer of `bytes` bytes that has no place yet";
  let arguments = (ins DimAttr:$bytes);
  let results = (outs Res<Kernel_Buffer, "", [MemAlloc]>:$result);
  let assemblyFormat = "custom<Formula>($bytes) attr-dict `:` type($result)";
}

def Kernel_WeightOp : Kernel_Op<"weight", [Pure]> {
  let summary = "A blob of `bytes` bytes, at `offset` in the model's weights";
  let arguments = (ins StrAttr:$blob, I64Attr:$offset, I64Attr:$bytes);
  let results = (outs Kernel_Buffer:$result);
  let assemblyFormat =
      "$blob `at` $offset `bytes` $bytes attr-dict `:` type($result)";
}

def Kernel_ViewOp : Kernel_Op<"view", [Pure]> {
  let summary = "The rest of a buffer from an element on, as any type";
  let arguments = (ins Kernel_Buffer:$source, Index:$offset);
  let results = (outs Kernel_Buffer:$result);
  let assemblyFormat =
      "$source `[` $offset `]` attr-dict `:` type($source) `to` type($result)";
}

def Kernel_LoadStridedOp : Kernel_Op<"load_strided"> {
  let summary = "Loads the active lanes from elements a stride apart";
  let arguments = (ins Arg<Kernel_Buffer, "", [MemRead]>:$buffer, Index:$offset,
                       Index:$stride, AnyVectorOfNonZeroRank:$mask);
  let results = (outs AnyVectorOfNonZeroRank:$result);
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results)";
}

def Kernel_StoreStridedOp : Kernel_Op<"store_strided"> {
  let summary = "Stores the active lanes to elements a stride apart";
  let arguments = (ins AnyVectorOfNonZeroRank:$value,
                       Arg<Kernel_Buffer, "", [MemWrite]>:$buffer, Index:$offset,
                       Index:$stride, AnyVectorOfNonZeroRank:$mask);
  let assemblyFormat = "operands attr-dict `:` type(operands)";
}

def Kernel_LocalOp : Kernel_Op<"local"> {
  let summary = "A buffer of `count` elements on the stack";
  let arguments = (ins I64Attr:$count);
  let results = (outs Res<Kernel_Buffer, "", [MemAlloc]>:$result);
  let assemblyFormat = "$count attr-dict `:` type($result)";
}

def Kernel_TransposeOp : Kernel_Op<"transpose"> {
  let summary = "Copies each row of a tile to a column of another";
  let arguments = (ins Arg<Kernel_Buffer, "", [MemRead]>:$source,
                       Index:$source_stride, Index:$rows, Index:$columns,
                       Arg<Kernel_Buffer, "", [MemWrite]>:$target,
                       Index:$target_stride);
  let assemblyFormat = "operands attr-dict `:` type($source) `to` type($target)";
}

def Kernel_InlineOp : Kernel_Op<"inline", [SingleBlock, NoTerminator]> {
  let summary = "A kernel that still stands where it will be launched";
  let arguments = (ins DimAttr:$flops);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "`flops` custom<Formula>($flops) $region attr-dict";
}

def Kernel_LaunchOp : Kernel_Op<"launch",
    [DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Runs a kernel; the location holds its ONNX nodes";
  let arguments = (ins FlatSymbolRefAttr:$kernel, Index:$flops,
                       Variadic<AnyType>:$arguments);
  let assemblyFormat = [{
    $kernel `(` $arguments `)` `flops` $flops attr-dict (`:` type($arguments)^)?
  }];
}

def Kernel_CallOp : Kernel_Op<"call",
    [DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Calls a function of the runtime, as its row describes it";
  let arguments = (ins FunctionAttr:$callee, OptionalAttr<StrAttr>:$text,
                       Variadic<AnyType>:$inputs);
  let results = (outs Optional<AnyType>:$result);
  let regions = (region VariadicRegion<SizedRegion<1>>:$callbacks);
  let assemblyFormat = [{
    custom<Callee>($callee) (`text` $text^)? `(` $inputs `)` attr-dict `:`
    functional-type(operands, results) $callbacks
  }];
  let hasVerifier = 1;
}

def Kernel_ApplyOp : Kernel_Op<"apply", [Pure]> {
  let summary = "Arithmetic of the runtime that upstream has no name for";
  let arguments = (ins FunctionAttr:$callee, Variadic<AnyType>:$inputs);
  let results = (outs AnyType:$result);
  let assemblyFormat = [{
    custom<Callee>($callee) `(` $inputs `)` attr-dict `:`
    functional-type(operands, results)
  }];
  let hasVerifier = 1;
}

def Kernel_LanesOp : Kernel_Op<"lanes", [Pure]> {
  let summary = "How many lanes a turn of a loop over vectors has";
  let description = [{
    `first` is the index of an `scf.for`, whose last turn may be short.
  }];
  let arguments = (ins Index:$first);
  let results = (outs Index:$result);
  let assemblyFormat = "$first attr-dict";
}

def Kernel_ExitOp : Kernel_Op<"exit"> {
  let summary = "Leaves the enclosing callback or function, after a failure";
  let assemblyFormat = "attr-dict";
}
