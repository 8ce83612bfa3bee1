//===- Graphs.cpp - From ONNX's graphs to plain data ----------------------===//
//
// Local functions are inlined on the way, so that pruning, the list of
// unsupported operators and the generated API all see through them.
//
//===----------------------------------------------------------------------===//

#include "compiler/Import/Reader/Source.h"

#include "llvm/ADT/StringSet.h"

#include <map>

using namespace ingot;

namespace {

constexpr int maxNesting = 64;
/// Counts calls and the nodes that they expand to.
constexpr int64_t maxNodes = 1'000'000;

using Opsets = llvm::StringMap<int>;

struct Frame;

/// An attribute of a call, with the frame in which a graph in it is to be read.
struct Argument {
  const onnx::AttributeProto *attribute;
  const Frame *frame;
};

/// The main graph, or one call of a function.
struct Frame {
  std::string rename(const std::string &name) const {
    if (name.empty())
      return name;
    auto input = inputs.find(name);
    return input == inputs.end() ? valuePrefix + name : input->second;
  }

  Opsets opsets;
  std::string valuePrefix, nodePrefix;
  llvm::StringMap<std::string> inputs;
  llvm::StringMap<Argument> arguments;
};

class Converter {
public:
  explicit Converter(std::shared_ptr<Source> source)
      : source(std::move(source)) {}

  void addFunction(const onnx::FunctionProto &function);
  GraphDef convertGraph(const onnx::GraphProto &graph, const Frame &frame,
                        int depth);

private:
  void addNode(const onnx::NodeProto &node, const Frame &frame, int depth,
               GraphDef &graph);
  template <class Proto>
  InitializerDef convertInitializer(const Proto &tensor, std::string name);
  void convertAttributes(const onnx::NodeProto &node, const Frame &frame,
                         int depth, NodeDef &def);
  void inlineCall(const onnx::NodeProto &node, const NodeDef &call,
                  const onnx::FunctionProto &function, const Frame &caller,
                  int depth, GraphDef &graph);

  std::shared_ptr<Source> source;
  /// By domain, name and overload.
  std::map<std::array<std::string, 3>, const onnx::FunctionProto *> functions;
  int64_t numNodes = 0;
};

} // namespace

static std::string normalizeDomain(const std::string &domain) {
  return domain == "ai.onnx" ? "" : domain;
}

template <class Imports>
static void addOpsets(const Imports &imports, Opsets &opsets) {
  for (const onnx::OperatorSetIdProto &entry : imports)
    opsets[normalizeDomain(entry.domain())] =
        static_cast<int>(std::clamp<int64_t>(entry.version(), 0, INT_MAX));
}

/// Checked per node, since files import domains that they do not use.
static int getOpset(const NodeDef &node, const Opsets &opsets) {
  int opset = opsets.lookup(node.domain);
  std::optional<int> newest = getNewestOpset(node.domain);
  if (!newest)
    return std::max(opset, 1);
  StringRef domain = node.domain.empty() ? StringRef("ai.onnx") : node.domain;
  if (opset == 0)
    throw FileError("the model imports no opset of " + domain + ", which " +
                    node.describe() + " needs; the file may be truncated");
  if (opset > *newest)
    throw FileError("the model uses opset " + Twine(opset) + " of " + domain +
                    ", but the newest that Ingot knows is " + Twine(*newest) +
                    "; export it with an older opset");
  return opset;
}

/// Follows a reference to an attribute of the call. Empty if the call omits it.
static std::optional<Argument> resolve(const onnx::AttributeProto &attribute,
                                       const Frame &frame) {
  if (attribute.ref_attr_name().empty())
    return Argument{&attribute, &frame};
  auto argument = frame.arguments.find(attribute.ref_attr_name());
  if (argument == frame.arguments.end())
    return std::nullopt;
  return argument->second;
}

void Converter::addFunction(const onnx::FunctionProto &function) {
  functions[{normalizeDomain(function.domain()), function.name(),
             function.overload()}] = &function;
}

template <class Proto>
InitializerDef Converter::convertInitializer(const Proto &tensor,
                                             std::string name) {
  try {
    return {name, readTensor(tensor, source)};
  } catch (const FileError &error) {
    return {std::move(name), Unreadable{error.what()}};
  }
}

GraphDef Converter::convertGraph(const onnx::GraphProto &graph,
                                 const Frame &frame, int depth) {
  GraphDef result;
  for (const onnx::TensorProto &tensor : graph.initializer())
    result.initializers.push_back(
        convertInitializer(tensor, frame.rename(tensor.name())));
  for (const onnx::SparseTensorProto &tensor : graph.sparse_initializer())
    result.initializers.push_back(
        convertInitializer(tensor, frame.rename(tensor.values().name())));

  // A subgraph's input that has an initializer is a weight.
  llvm::StringSet<> weights;
  for (const InitializerDef &initializer : result.initializers)
    if (depth > 0)
      weights.insert(initializer.name);
  for (const onnx::ValueInfoProto &input : graph.input())
    if (std::string name = frame.rename(input.name()); !weights.contains(name))
      result.inputs.push_back({name, convertType(input.type())});
  for (const onnx::ValueInfoProto &output : graph.output())
    result.outputs.push_back(
        {frame.rename(output.name()), convertType(output.type())});

  for (const onnx::NodeProto &node : graph.node())
    addNode(node, frame, depth, result);
  return result;
}

void Converter::convertAttributes(const onnx::NodeProto &node,
                                  const Frame &frame, int depth, NodeDef &def) {
  for (const onnx::AttributeProto &written : node.attribute()) {
    std::optional<Argument> argument = resolve(written, frame);
    if (!argument)
      continue;
    const onnx::AttributeProto &attribute = *argument->attribute;
    AttributeDef &result = def.attributes.emplace_back();
    if (attribute.has_g())
      result.value = std::make_shared<GraphDef>(
          convertGraph(attribute.g(), *argument->frame, depth + 1));
    else
      result = convertAttribute(attribute, source);
    result.name = written.name();
  }
}

void Converter::addNode(const onnx::NodeProto &node, const Frame &frame,
                        int depth, GraphDef &graph) {
  if (depth > maxNesting)
    throw FileError("functions and subgraphs nest more than " +
                    Twine(maxNesting) + " deep at " + node.op_type() +
                    "; a function may be calling itself");
  if (++numNodes > maxNodes)
    throw FileError("the model has more than " + Twine(maxNodes) +
                    " nodes, counting those of each function call");

  NodeDef def;
  def.domain = normalizeDomain(node.domain());
  def.op = node.op_type();
  def.name = frame.nodePrefix + (node.name().empty() && node.output_size() > 0
                                     ? node.output(0)
                                     : node.name());
  for (const std::string &input : node.input())
    def.inputs.push_back(frame.rename(input));
  for (const std::string &output : node.output())
    def.outputs.push_back(frame.rename(output));

  auto function = functions.find({def.domain, def.op, node.overload()});
  if (function != functions.end()) {
    inlineCall(node, def, *function->second, frame, depth, graph);
    return;
  }
  def.opset = getOpset(def, frame.opsets);
  convertAttributes(node, frame, depth, def);
  graph.nodes.push_back(std::move(def));
}

void Converter::inlineCall(const onnx::NodeProto &node, const NodeDef &call,
                           const onnx::FunctionProto &function,
                           const Frame &caller, int depth, GraphDef &graph) {
  if (node.input_size() > function.input_size() ||
      node.output_size() > function.output_size())
    throw FileError(
        call.describe() +
        " has more inputs or outputs than the function that it calls");

  Frame frame;
  frame.opsets = caller.opsets;
  addOpsets(function.opset_import(), frame.opsets);
  frame.valuePrefix = call.op + "#" + std::to_string(numNodes) + "/";
  frame.nodePrefix = call.name + "/";
  for (auto [i, name] : llvm::enumerate(function.input()))
    frame.inputs[name] = i < call.inputs.size() ? call.inputs[i] : "";
  for (const onnx::AttributeProto &fallback : function.attribute_proto())
    frame.arguments[fallback.name()] = {&fallback, &frame};
  for (const onnx::AttributeProto &attribute : node.attribute())
    if (std::optional<Argument> argument = resolve(attribute, caller))
      frame.arguments[attribute.name()] = *argument;

  for (const onnx::NodeProto &inner : function.node())
    addNode(inner, frame, depth + 1, graph);

  for (auto [actual, formal] : llvm::zip(call.outputs, function.output())) {
    if (actual.empty())
      continue;
    NodeDef &copy = graph.nodes.emplace_back();
    copy.name = call.name;
    copy.op = "Identity";
    copy.opset = getNewestOpset("").value_or(0);
    copy.inputs = {frame.rename(formal)};
    copy.outputs = {actual};
  }
}

GraphDef ingot::convertModel(const onnx::ModelProto &model,
                             const std::shared_ptr<Source> &source) {
  Frame frame;
  // Opsets came with the third version of the format.
  if (model.ir_version() < 3)
    frame.opsets[""] = 1;
  addOpsets(model.opset_import(), frame.opsets);
  Converter converter(source);
  for (const onnx::FunctionProto &function : model.functions())
    converter.addFunction(function);
  for (const onnx::FunctionProto *function : source->addedFunctions)
    converter.addFunction(*function);
  return converter.convertGraph(model.graph(), frame, 0);
}
