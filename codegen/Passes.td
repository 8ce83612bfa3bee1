//===- Passes.td - From kernels to upstream dialects ----------------------===//

include "mlir/Pass/PassBase.td"

class Codegen_Pass<string name> : Pass<name, "::mlir::ModuleOp"> {
  let dependentDialects = ["::ingot::kernel::KernelDialect"];
}

def LowerScalars : Codegen_Pass<"lower-scalars"> {
  let summary = "Lower the graph's scalars to arith and math on storage types";
}

def SplitLongSums : Codegen_Pass<"split-long-sums"> {
  let summary = "Add a long float32 sum in segments, which keeps its digits";
}

def Vectorize : Codegen_Pass<"vectorize"> {
  let summary = "Run inner loops on scalable vectors, with a masked tail";
}

def LowerSizes : Codegen_Pass<"lower-sizes"> {
  let summary = "Lower symbols, formulas and their loops to arith and scf";
}
