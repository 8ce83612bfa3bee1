//===- Analysis.cpp - Questions about the ONNX graph alone ----------------===//

#include "compiler/Import/Analysis.h"

#include "compiler/Import/OperatorTable.h"
#include "llvm/ADT/MapVector.h"

using namespace ingot;

using OperatorCounts =
    llvm::MapVector<std::pair<StringRef, StringRef>, int64_t>;

static void countUnsupported(const GraphDef &graph, OperatorCounts &counts) {
  for (const NodeDef &node : graph.nodes) {
    if (!OperatorTable::get().lookup(node.domain, node.op))
      ++counts[{node.domain, node.op}];
    for (const GraphDef *subgraph : node.getSubgraphs())
      countUnsupported(*subgraph, counts);
  }
}

std::vector<UnsupportedOperator>
ingot::findUnsupportedOperators(const GraphDef &graph) {
  OperatorCounts counts;
  countUnsupported(graph, counts);
  std::vector<UnsupportedOperator> operators;
  for (auto [name, count] : counts)
    operators.push_back({name.first.str(), name.second.str(), count});
  return operators;
}

namespace {
/// What about a value can differ between two runs with the same dimensions.
struct Variation {
  bool shape = false, elements = false;
  /// Of its shape, the first axis does not.
  bool keepsRows = false;
};
} // namespace

static const AttributeDef *findAttribute(const NodeDef &node, StringRef name) {
  auto found = llvm::find_if(node.attributes, [&](const AttributeDef &given) {
    return given.name == name;
  });
  return name.empty() || found == node.attributes.end() ? nullptr : &*found;
}

static bool keepsRows(const NodeDef &node) {
  const AttributeDef *attribute = findAttribute(node, "axis");
  const int64_t *axis =
      attribute ? std::get_if<int64_t>(&attribute->value) : nullptr;
  return node.op == "Identity" ||
         (node.op == "Flatten" && (!axis || *axis == 1));
}

static Variation getVariation(const NodeDef &node,
                              const llvm::StringMap<Variation> &values) {
  static const Operator plain;
  const Operator *listed = OperatorTable::get().lookup(node.domain, node.op);
  const Operator &entry = listed ? *listed : plain;

  Variation result{entry.hasValueSizes ||
                       findAttribute(node, entry.sizingAttribute),
                   entry.isRandom};
  for (auto [i, name] : llvm::enumerate(node.inputs)) {
    Variation input = values.lookup(name);
    // So that the labels of texts have a plain shape, whatever their tokens.
    if (input.keepsRows && node.op == "TfIdfVectorizer")
      input.shape = false;
    result.keepsRows = node.op == "Tokenizer"
                           ? !input.shape
                           : input.keepsRows && keepsRows(node);
    if (llvm::is_contained(entry.shapeOperands, i))
      input.elements = input.shape;
    result.elements |= input.elements;
    result.shape |= llvm::is_contained(entry.sizeOperands, i) ? input.elements
                                                              : input.shape;
  }
  for (const std::string &name : node.captures)
    result.elements |= values.lookup(name).elements;
  result.elements |= result.shape;
  // These turn a shape into elements, and have a fixed shape themselves.
  if (node.domain.empty() && (node.op == "Shape" || node.op == "Size"))
    result.shape = false;
  return result;
}

SmallVector<bool> ingot::findValueOutputs(const GraphDef &graph) {
  llvm::StringMap<Variation> values;
  for (const ValueDef &input : graph.inputs)
    values[input.name] = {input.type.kind != ValueKind::Tensor, true};
  for (const NodeDef &node : graph.nodes) {
    Variation variation = getVariation(node, values);
    for (const std::string &output : node.outputs)
      if (!output.empty())
        values[output] = variation;
  }
  return llvm::map_to_vector(graph.outputs, [&](const ValueDef &output) {
    return values.lookup(output.name).shape;
  });
}

void ingot::findMapKeys(const GraphDef &graph, Port &output) {
  StringRef name = output.name;
  for (const NodeDef &node : llvm::reverse(graph.nodes)) {
    if (!llvm::is_contained(node.outputs, name))
      continue;
    if (node.op == "Identity") {
      name = node.inputs.front();
      continue;
    }
    if (node.op != "ZipMap")
      return;
    for (const AttributeDef &attribute : node.attributes) {
      if (const auto *keys =
              std::get_if<SmallVector<int64_t>>(&attribute.value))
        llvm::append_range(output.integerKeys, *keys);
      else if (const auto *texts =
                   std::get_if<std::vector<std::string>>(&attribute.value))
        output.stringKeys = *texts;
    }
    return;
  }
}
