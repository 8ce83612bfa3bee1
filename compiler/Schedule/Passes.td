//===- Passes.td - From the graph to kernels ------------------------------===//

include "mlir/Pass/PassBase.td"

class Schedule_Pass<string name> : Pass<name, "::mlir::ModuleOp"> {
  let dependentDialects = ["::ingot::kernel::KernelDialect"];
}

def tunedOption : Option<"tuned", "tuned", "bool", "true",
                         "Call the runtime's tuned kernels">;

def ExpandSoftmax : Schedule_Pass<"expand-softmax"> {
  let summary = "Spell out each softmax that no attention kernel will take";
  let options = [tunedOption];
}

def SplitReductions : Schedule_Pass<"split-reductions"> {
  let summary = "Combine the rows of a tall tensor a band at a time";
}

def ShareWeights : Schedule_Pass<"share-weights"> {
  let summary = "Store once what two branches, or a lookup and a product, read";
}

def PrintFusion : Schedule_Pass<"print-fusion"> {
  let summary = "Print which tensors are stored, and by which kernels";
}

def FormKernels : Schedule_Pass<"form-kernels"> {
  let summary = "Replace tensor operations by buffers and fused kernels";
  let options = [tunedOption];
}

def CleanKernels : Schedule_Pass<"clean-kernels"> {
  let summary = "Erase what nothing uses, and move no value between kernels";
}

def OrderKernels : Schedule_Pass<"order-kernels"> {
  let summary = "Run independent kernels in the order that needs least memory";
}

def ShapeLoops : Schedule_Pass<"shape-loops"> {
  let summary = "Split, reorder and merge loops for long, contiguous inner ones";
}

def StageTransposes : Schedule_Pass<"stage-transposes"> {
  let summary = "Pass what a loop reads or writes across rows through a tile";
}

def Parallelize : Schedule_Pass<"parallelize"> {
  let summary = "Spread outer loops over threads, each with its own scratch";
}

def CutLoops : Schedule_Pass<"cut-loops"> {
  let summary = "Cut an inner loop where a test of its index changes";
}

def HoistChoices : Schedule_Pass<"hoist-choices"> {
  let summary = "Look up or test before an inner loop what all its turns share";
}

def OutlineKernels : Schedule_Pass<"outline-kernels"> {
  let summary = "Move kernels into functions, and keep one of each";
}

def PlanMemory : Schedule_Pass<"plan-memory"> {
  let summary = "Place buffers in the workspace, and constants in the weights";
}

def ExtractPlan : Schedule_Pass<"extract-plan"> {
  let summary = "Move what follows from the dimensions alone into @plan";
}

def HoistStateWrites : Schedule_Pass<"hoist-state-writes"> {
  let summary = "Write each tensor of the state as soon as no failure can follow";
}
