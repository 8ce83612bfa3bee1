//===- Passes.td - From a graph to a faster graph -------------------------===//

include "mlir/Pass/PassBase.td"

class Optimize_Pass<string name> : Pass<name, "::mlir::ModuleOp"> {
  let dependentDialects = ["::ingot::graph::GraphDialect"];
}

def RemoveDeadCode : Optimize_Pass<"remove-dead-code"> {
  let summary = "Remove the work, symbols and cells that no output depends on";
}

def SimplifySizes : Optimize_Pass<"simplify-sizes"> {
  let summary = "Apply the conditions to all sizes, and drop repeated ones";
}

def PrintValidity : Optimize_Pass<"print-validity"> {
  let summary = "Print for which non-empty inputs the model is valid";
}

def FoldConstants : Optimize_Pass<"fold-constants"> {
  let summary = "Turn work on constants into recipes for new constants";
}
