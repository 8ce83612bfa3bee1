//===- Passes.td - From a graph to a faster graph -------------------------===//

include "mlir/Pass/PassBase.td"

class Optimize_Pass<string name> : Pass<name, "::mlir::ModuleOp"> {
  let dependentDialects = ["::ingot::graph::GraphDialect"];
}

def RemoveDeadCode : Optimize_Pass<"remove-dead-code"> {
  let summary = "Remove the work, symbols and cells that no output depends on";
}
