//===- QuantizedIo.cpp - Integers at the edges of a model -----------------===//

#include "compiler/Builder/Number.h"
#include "compiler/Import/Reader/Reader.h"
#include "compiler/Import/Rewrites.h"

#include <cmath>

using namespace ingot;

namespace {

struct Parameters {
  float scale;
  int64_t zero;
  DType type;

  bool operator==(const Parameters &) const = default;
};

} // namespace

static NodeDef *findProducer(GraphDef &graph, StringRef name) {
  auto found = llvm::find_if(graph.nodes, [&](const NodeDef &node) {
    return llvm::is_contained(node.outputs, name);
  });
  return found == graph.nodes.end() ? nullptr : &*found;
}

static std::optional<Number> findSingleConstant(GraphDef &graph,
                                                StringRef name) {
  const TensorDef *tensor = nullptr;
  for (const InitializerDef &initializer : graph.initializers)
    if (initializer.name == name)
      tensor = std::get_if<TensorDef>(&initializer.value);
  if (NodeDef *node = findProducer(graph, name);
      node && node->op == "Constant" && node->attributes.size() == 1)
    tensor = std::get_if<TensorDef>(&node->attributes[0].value);
  if (!tensor || tensor->blob->getSize() != getByteWidth(tensor->type))
    return std::nullopt;
  return Number::ofBits(tensor->type, graph::loadBits(tensor->blob->read().data,
                                                      tensor->type, 0));
}

/// Empty unless they are constants for the whole tensor.
static std::optional<Parameters>
getParameters(GraphDef &graph, const NodeDef &node, size_t scaleAt = 1) {
  if (node.inputs.size() <= scaleAt)
    return std::nullopt;
  std::optional<Number> scale = findSingleConstant(graph, node.inputs[scaleAt]);
  std::optional<Number> zero = Number::ofInteger(DType::U8, 0);
  if (node.inputs.size() > scaleAt + 1 && !node.inputs[scaleAt + 1].empty())
    zero = findSingleConstant(graph, node.inputs[scaleAt + 1]);
  else if (llvm::any_of(node.attributes, [](const AttributeDef &entry) {
             return entry.name == "output_dtype";
           }))
    return std::nullopt;
  if (!scale || !zero || !isInteger(zero->getType()) ||
      !std::isfinite(scale->getReal()))
    return std::nullopt;
  return Parameters{static_cast<float>(scale->getReal()), zero->getInteger(),
                    zero->getType()};
}

static bool onlyMoves(const NodeDef &node) {
  return node.domain.empty() && !node.inputs.empty() &&
         node.outputs.size() == 1 &&
         llvm::is_contained({"Flatten", "Identity", "Reshape", "Squeeze",
                             "Transpose", "Unsqueeze"},
                            node.op);
}

static bool isOutput(const GraphDef &graph, StringRef name) {
  return llvm::any_of(graph.outputs, [&](const ValueDef &output) {
    return output.name == name;
  });
}

static size_t countReads(const NodeDef &node, StringRef name) {
  return llvm::count(node.inputs, name) + llvm::count(node.captures, name);
}

/// The nodes of the kinds `ops` that read `input`; empty if anything else sees
/// its elements.
static SmallVector<NodeDef *> findReaders(GraphDef &graph, StringRef input,
                                          ArrayRef<StringRef> ops) {
  SmallVector<NodeDef *> found;
  for (SmallVector<StringRef> pending = {input}; !pending.empty();) {
    StringRef name = pending.pop_back_val();
    if (isOutput(graph, name))
      return {};
    for (NodeDef &node : graph.nodes) {
      size_t reads = countReads(node, name);
      if (reads == 0 || node.op == "Shape")
        continue;
      if (reads > 1 || node.inputs.empty() || node.inputs[0] != name)
        return {};
      if (llvm::is_contained(ops, node.op))
        found.push_back(&node);
      else if (onlyMoves(node))
        pending.push_back(node.outputs[0]);
      else
        return {};
    }
  }
  return found;
}

/// Null if anything else sees its floats.
static NodeDef *findDequantizer(GraphDef &graph, StringRef name) {
  for (size_t readers = 0;; readers = 1) {
    NodeDef *node = findProducer(graph, name);
    size_t reads = readers > 0 && isOutput(graph, name);
    for (const NodeDef &reader : graph.nodes)
      reads += countReads(reader, name);
    if (!node || reads != readers)
      return nullptr;
    if (!onlyMoves(*node))
      return node->op == "DequantizeLinear" ? node : nullptr;
    name = node->inputs[0];
  }
}

static void makeIdentity(NodeDef &node) {
  node.domain.clear();
  node.op = "Identity";
  node.inputs.resize(1);
  node.attributes.clear();
}

static std::optional<Parameters>
getCommonParameters(GraphDef &graph, ArrayRef<NodeDef *> nodes) {
  auto parameters = llvm::map_to_vector(
      nodes, [&](NodeDef *node) { return getParameters(graph, *node); });
  return !nodes.empty() && llvm::all_equal(parameters) ? parameters[0]
                                                       : std::nullopt;
}

std::vector<QuantizedPort> ingot::findQuantizedPorts(GraphDef &graph,
                                                     size_t stateCount) {
  std::vector<QuantizedPort> ports;
  for (auto [index, input] :
       llvm::enumerate(llvm::drop_end(graph.inputs, stateCount)))
    if (input.type.type && isInteger(*input.type.type))
      if (std::optional<Parameters> found = getCommonParameters(
              graph, findReaders(
                         graph, input.name,
                         {"DequantizeLinear", "QLinearConv", "QLinearMatMul"})))
        ports.push_back({true, index, found->scale, found->zero});
  for (auto [index, output] :
       llvm::enumerate(llvm::drop_end(graph.outputs, stateCount))) {
    if (output.type.type && !isInteger(*output.type.type))
      continue;
    NodeDef *node = findProducer(graph, output.name);
    while (node && onlyMoves(*node))
      node = findProducer(graph, node->inputs[0]);
    if (!node ||
        !llvm::is_contained({"QuantizeLinear", "QLinearConv", "QLinearMatMul"},
                            node->op))
      continue;
    if (std::optional<Parameters> found =
            getParameters(graph, *node, node->op == "QuantizeLinear" ? 1 : 6))
      ports.push_back({false, index, found->scale, found->zero});
  }
  return ports;
}

/// A state starts as zeros, so it holds the integers less their zero point.
static void quantizeState(GraphDef &graph, ValueDef &input, ValueDef &output) {
  // From this version on, Add and Sub take narrow integers.
  constexpr int opset = 21;
  SmallVector<NodeDef *> readers =
      findReaders(graph, input.name, {"QuantizeLinear"});
  std::optional<Parameters> parameters = getCommonParameters(graph, readers);
  if (!parameters || readers[0]->inputs.size() < 3 ||
      readers[0]->inputs[2].empty())
    return;
  input.type.type = parameters->type;
  NodeDef quantize = *readers[0];
  std::string zero = quantize.inputs[2];
  for (NodeDef *node : readers)
    *node = {node->name,   "", "Add", opset, {node->inputs[0], zero},
             node->outputs};
  quantize.inputs[0] = output.name;
  quantize.outputs = {output.name + " (quantised)"};
  output.name += " (held)";
  graph.nodes.push_back(quantize);
  graph.nodes.push_back({quantize.name,
                         "",
                         "Sub",
                         opset,
                         {quantize.outputs[0], zero},
                         {output.name}});
}

std::vector<QuantizedPort> ingot::removeEdgeQuantization(GraphDef &graph,
                                                         size_t stateCount) {
  std::vector<QuantizedPort> ports = findQuantizedPorts(graph, stateCount);
  for (auto [input, output] :
       llvm::zip(MutableArrayRef(graph.inputs).take_back(stateCount),
                 MutableArrayRef(graph.outputs).take_back(stateCount)))
    quantizeState(graph, input, output);
  for (auto [index, input] :
       llvm::enumerate(llvm::drop_end(graph.inputs, stateCount))) {
    SmallVector<NodeDef *> nodes =
        findReaders(graph, input.name, {"QuantizeLinear"});
    std::optional<Parameters> common = getCommonParameters(graph, nodes);
    if (!common)
      continue;
    input.type.type = common->type;
    ports.push_back({true, index, common->scale, common->zero});
    for (NodeDef *node : nodes)
      makeIdentity(*node);
  }
  for (auto [index, output] :
       llvm::enumerate(llvm::drop_end(graph.outputs, stateCount))) {
    NodeDef *node = findDequantizer(graph, output.name);
    std::optional<Parameters> found =
        node ? getParameters(graph, *node) : std::nullopt;
    if (found) {
      output.type.type.reset();
      ports.push_back({false, index, found->scale, found->zero});
      makeIdentity(*node);
    }
  }
  if (ports.empty())
    throw FileError(
        "--quantized-io found no QuantizeLinear after an input, and no "
        "DequantizeLinear before an output, with one constant scale");
  return ports;
}
