//===- MapInputs.cpp - Maps as a tensor of keys and one of values ---------===//

#include "compiler/Import/Rewrites.h"

#include "compiler/Import/Reader/Reader.h"

using namespace ingot;

void ingot::splitMapInputs(GraphDef &graph) {
  std::vector<ValueDef> inputs;
  llvm::StringMap<std::vector<std::string>> parts;
  for (ValueDef &input : graph.inputs) {
    if (!input.type.keyType || !input.type.type) {
      inputs.push_back(std::move(input));
      continue;
    }
    DeclaredType keys, values;
    keys.type = keys.keyType = input.type.keyType;
    values.type = input.type.type;
    keys.shape = values.shape =
        std::vector<DeclaredSize>{{std::nullopt, input.name + "_entries"}};
    inputs.push_back({input.name + ".keys", keys});
    inputs.push_back({input.name + ".values", values});
    parts[input.name] = {input.name + ".keys", input.name + ".values"};
  }
  graph.inputs = std::move(inputs);

  auto isMap = [&](StringRef name) { return parts.contains(name); };
  std::vector<NodeDef> nodes;
  for (NodeDef &node : graph.nodes) {
    if (llvm::any_of(node.inputs, isMap) ||
        llvm::any_of(node.captures, isMap)) {
      bool copies = node.op == "Identity" && node.outputs.size() == 1;
      if (node.inputs.size() != 1 || (!copies && !readsMap(node)))
        throw FileError(node.describe() + " reads a map, which only "
                                          "DictVectorizer and CastMap can");
      node.inputs = parts[node.inputs.front()];
      if (copies) {
        parts[node.outputs.front()] = node.inputs;
        continue;
      }
    }
    nodes.push_back(std::move(node));
  }
  graph.nodes = std::move(nodes);
  for (const ValueDef &output : graph.outputs)
    if (isMap(output.name))
      throw FileError("the output '" + output.name +
                      "' is a map, which is not supported");
}
