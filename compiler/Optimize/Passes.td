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

def MergeDuplicates : Optimize_Pass<"merge-duplicates"> {
  let summary = "Merge equal operations, whatever their indices are called";
}

def SkipNarrowing : Optimize_Pass<"skip-narrowing"> {
  let summary = "Keep in float32 the half-precision tensors that cannot show it";
}

def FoldConstants : Optimize_Pass<"fold-constants"> {
  let summary = "Turn work on constants into recipes for new constants";
}

def SimplifyViews : Optimize_Pass<"simplify-views"> {
  let summary = "Merge views, drop those that do nothing, and broadcast last";
}

def RaiseGelu : Optimize_Pass<"raise-gelu"> {
  let summary = "Replace arithmetic that amounts to GELU by the function";
}

def RaiseIntegerProducts : Optimize_Pass<"raise-integer-products"> {
  let summary = "Make products of quantised tensors on their 8-bit values";
}

def KeepWeightsNarrow : Optimize_Pass<"keep-weights-narrow"> {
  let summary = "Note the format of weights that the model stores narrow";
}

def FoldRequantization : Optimize_Pass<"fold-requantization"> {
  let summary = "Merge the float work between two quantised tensors";
}

def ShrinkWeights : Optimize_Pass<"shrink-weights"> {
  let summary = "Store large weights narrow, which changes results";
  let options = [Option<"type", "type", "std::string", "",
                        "f16, int8, or bf16 for products in that precision">];
}

def RaiseSoftmax : Optimize_Pass<"raise-softmax"> {
  let summary = "Replace reductions that amount to softmax by the operation";
}

def SinkTransposes : Optimize_Pass<"sink-transposes"> {
  let summary = "Keep channels last from one convolution to the next";
}

def SimplifyConvs : Optimize_Pass<"simplify-convs"> {
  let summary = "Absorb padding into convolutions, and make pointwise ones products";
}

def GatherScales : Optimize_Pass<"gather-scales"> {
  let summary = "Gather the scalar factors of attention's scores in one place";
}

def FoldScales : Optimize_Pass<"fold-scales"> {
  let summary = "Fold scales and shifts per channel into weights and one bias";
}

def ProjectQueries : Optimize_Pass<"project-queries"> {
  let summary = "For few queries, skip the projection of keys and values";
}

def HoistSlices : Optimize_Pass<"hoist-slices"> {
  let summary = "Move slices up, so that unread rows are never computed";
}

def MergeProducts : Optimize_Pass<"merge-products"> {
  let summary = "Merge products of one tensor with several constant matrices";
}

def SkipPadding : Optimize_Pass<"skip-padding"> {
  let summary = "Leave out the tokens that masks keep from every output";
}

def PackTables : Optimize_Pass<"pack-tables"> {
  let summary = "Store several elements of a 2- or 4-bit table in each byte";
}

def FormChains : Optimize_Pass<"form-chains"> {
  let summary = "Run 8-bit layers row by row on a microcontroller";
}

def SplitIntoBands : Optimize_Pass<"split-into-bands"> {
  let summary = "Compute large images a band at a time, with their edges twice";
  let options = [Option<"elements", "elements", "int64_t", "0",
                        "The most elements of an image that stays whole">];
}
