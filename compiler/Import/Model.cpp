//===- Model.cpp - An ONNX model as plain data ----------------------------===//

#include "compiler/Import/Model.h"

using namespace ingot;

std::string NodeDef::describe() const {
  auto output = llvm::find_if(
      outputs, [](const std::string &output) { return !output.empty(); });
  return op + " '" +
         (name.empty() && output != outputs.end() ? *output : name) + "'";
}

SmallVector<GraphDef *, 2> NodeDef::getSubgraphs() const {
  SmallVector<GraphDef *, 2> graphs;
  for (const AttributeDef &attribute : attributes)
    if (const auto *graph =
            std::get_if<std::shared_ptr<GraphDef>>(&attribute.value))
      graphs.push_back(graph->get());
  return graphs;
}
