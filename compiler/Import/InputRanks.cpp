//===- InputRanks.cpp - Ranks for inputs that declare no shape ------------===//
//
// As after cutting a graph. Each rank is tried on the nodes that read the
// input, so no operator needs a rule of its own.
//
//===----------------------------------------------------------------------===//

#include "compiler/Import/Control/Sequence.h"
#include "compiler/Import/DimFields.h"
#include "compiler/Import/Reader/Reader.h"
#include "compiler/Import/Rewrites.h"
#include "compiler/Import/Scope.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "runtime_support/api/abi.h"
#include "llvm/ADT/StringSet.h"

using namespace ingot;

static bool lacksShape(const ValueDef &input) {
  return input.type.kind == ValueKind::Tensor && input.type.type &&
         !input.type.shape;
}

/// Leaves out all that follows from an input without a shape.
static GraphDef getKnownPart(GraphDef graph) {
  llvm::StringSet<> unknown;
  for (const ValueDef &input : graph.inputs)
    if (lacksShape(input))
      unknown.insert(input.name);
  auto isUnknown = [&](StringRef name) { return unknown.contains(name); };
  for (const NodeDef &node : graph.nodes)
    if (llvm::any_of(node.inputs, isUnknown) ||
        llvm::any_of(node.captures, isUnknown))
      unknown.insert_range(llvm::make_filter_range(
          node.outputs, [](StringRef name) { return !name.empty(); }));
  llvm::erase_if(graph.nodes, [&](const NodeDef &node) {
    return llvm::any_of(node.outputs, isUnknown);
  });
  for (std::vector<ValueDef> *values : {&graph.inputs, &graph.outputs})
    llvm::erase_if(
        *values, [&](const ValueDef &value) { return isUnknown(value.name); });
  return graph;
}

/// Whether it can be built, and gives the ranks that its outputs declare.
static bool isConsistent(const GraphDef &graph, StringTable strings,
                         MLIRContext &context) {
  Signature signature;
  declareInputs(graph, {}, context, signature);
  OwningOpRef<func::FuncOp> trial = func::FuncOp::create(
      UnknownLoc::get(&context), "trial", FunctionType::get(&context, {}, {}));
  GraphBuilder b(*trial->addEntryBlock());
  try {
    Data results =
        Scope(b, strings).importGraph(graph, buildInputs(b, graph, signature));
    return llvm::all_of(llvm::zip(graph.outputs, results), [](auto pair) {
      auto [output, result] = pair;
      return !output.type.shape || !result.tensor ||
             std::ssize(*output.type.shape) == result.tensor.getRank();
    });
  } catch (const ModelError &) {
    return false;
  }
}

void ingot::inferInputRanks(GraphDef &graph, const StringTable &strings,
                            MLIRContext &context) {
  auto findRanks = [&](ArrayRef<ValueDef *> inputs) {
    SmallVector<size_t> ranks;
    for (size_t rank = 0; rank <= INGOT_MAX_RANK; ++rank) {
      for (ValueDef *input : inputs)
        input->type.shape.emplace(rank);
      if (isConsistent(getKnownPart(graph), strings, context))
        ranks.push_back(rank);
    }
    for (ValueDef *input : inputs)
      input->type.shape.reset();
    return ranks;
  };
  auto settle = [&](ArrayRef<ValueDef *> inputs) {
    SmallVector<size_t> ranks = findRanks(inputs);
    if (ranks.size() != 1)
      return false;
    for (ValueDef *input : inputs)
      input->type.shape.emplace(ranks.front());
    return true;
  };

  SmallVector<ValueDef *> open;
  for (ValueDef &input : graph.inputs)
    if (lacksShape(input))
      open.push_back(&input);
  // Each rank that is found lets more of the readers be built.
  for (size_t before = 0; before != open.size();) {
    before = open.size();
    llvm::erase_if(open, [&](ValueDef *input) { return settle(input); });
  }
  // Inputs that are first combined, as two frames are, usually have one rank.
  if (open.size() > 1)
    settle(open);
}
