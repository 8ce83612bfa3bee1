//===- Node.cpp - The inputs and results of a node ------------------------===//

#include "compiler/Import/Node.h"

#include "compiler/Import/Control/Sequence.h"
#include "compiler/Import/Reader/Reader.h"
#include "compiler/Import/Scope.h"

using namespace ingot;

Node::Node(const NodeDef &def, const Schema *schema, Scope &scope)
    : def(def), schema(schema), scope(scope),
      earlierSizes(scope.getBuilder().sizeNames.getCount()),
      results(def.outputs.size()), wasRead(def.attributes.size(), false) {
  for (const std::string &name : def.inputs)
    arguments.push_back(decideRank(scope.lookup(name)));
  if (schema)
    checkInputs();
}

GraphBuilder &Node::getBuilder() const { return scope.getBuilder(); }

Number Node::toElement(StringRef text) const {
  return Number::ofBits(DType::String, scope.getStrings().add(text));
}

void Node::noteNewStrings() const { ++scope.getForeignStrings().sources; }

void Node::fail(const Twine &message) const { getBuilder().fail(message); }

std::string Node::describeInput(size_t index) const {
  if (!schema || schema->inputs.empty())
    return "input " + std::to_string(index);
  return "input '" + schema->getInput(index).name + "'";
}

void Node::checkInputs() const {
  std::string version = " at opset " + std::to_string(def.opset);
  if (arguments.size() < schema->minInputs)
    fail("has " + Twine(arguments.size()) + " inputs, but needs " +
         Twine(schema->minInputs) + version);
  if (def.outputs.size() > schema->maxOutputs)
    fail("has " + Twine(def.outputs.size()) + " outputs, but can give only " +
         Twine(schema->maxOutputs) + version);

  llvm::SmallDenseMap<StringRef, DType> variables;
  for (auto [i, argument] : llvm::enumerate(arguments)) {
    if (argument && i >= schema->maxInputs)
      fail("has " + Twine(arguments.size()) + " inputs, but can take only " +
           Twine(schema->maxInputs) + version);
    if (!argument.tensor)
      continue;
    const Schema::Parameter &parameter = schema->getInput(i);
    DType type = argument.tensor.getType();
    if (!parameter.allows(type))
      fail("does not take a tensor of " + getName(type) + " as its " +
           describeInput(i) + version);
    if (parameter.typeVariable.empty())
      continue;
    DType first =
        variables.try_emplace(parameter.typeVariable, type).first->second;
    // onnxruntime's LayerNormalization, older than ONNX's, may mix float types.
    if (first != type && !(def.op == "LayerNormalization" && def.opset < 17))
      fail("needs inputs of one type, but gets " + getName(first) + " and " +
           getName(type));
  }
}

Datum Node::datum(size_t index) const {
  inputsRead = std::max(inputsRead, index + 1);
  return index < arguments.size() ? arguments[index] : Datum();
}

Expr Node::optionalInput(size_t index) const {
  Datum argument = datum(index);
  if (argument.container)
    fail("needs a tensor as its " + describeInput(index) +
         ", not a sequence or an optional");
  return argument.tensor;
}

Expr Node::input(size_t index) const {
  Expr tensor = optionalInput(index);
  if (!tensor)
    fail("lacks its " + describeInput(index));
  return tensor;
}

Expr Node::input(size_t index, int64_t rank) const {
  Expr tensor = input(index);
  if (tensor.getRank() != rank)
    fail("needs its " + describeInput(index) + " to have rank " + Twine(rank) +
         ", but it has the shape " + toString(tensor.getShape()));
  return tensor;
}

Expr Node::floatInput(size_t index) const {
  Expr tensor = input(index);
  if (!isFloat(tensor.getType()))
    fail("does not take a tensor of " + getName(tensor.getType()) + " as its " +
         describeInput(index));
  return tensor;
}

Expr Node::inputOfMinRank(size_t index, int64_t rank) const {
  Expr tensor = input(index);
  if (tensor.getRank() < rank)
    fail("needs its " + describeInput(index) + " to have rank " + Twine(rank) +
         " or more, but it has the shape " + toString(tensor.getShape()));
  return tensor;
}

SmallVector<Expr> Node::inputs(size_t first) const {
  SmallVector<Expr> tensors;
  for (size_t i = first; i < arguments.size(); ++i)
    tensors.push_back(input(i));
  return tensors;
}

Data Node::importGraph(const GraphDef &graph, ArrayRef<Datum> inputs) {
  for (const ValueDef &output : graph.outputs)
    if (output.name.empty())
      fail("has a subgraph with an output that has no name");
  return Scope(&scope, earlierSizes).importGraph(graph, inputs);
}

bool Node::wantsResult(size_t index) const {
  return index < def.outputs.size() && !def.outputs[index].empty();
}

std::optional<DType> Node::getDeclaredType(size_t result) const {
  for (auto [i, argument] : llvm::enumerate(arguments)) {
    if (!argument.tensor || !isFloat(argument.tensor.getType()))
      continue;
    if (!schema)
      return argument.tensor.getType();
    const std::string &variable = schema->getOutput(result).typeVariable;
    if (!variable.empty() && variable == schema->getInput(i).typeVariable)
      return argument.tensor.getType();
  }
  return std::nullopt;
}

void Node::setResult(size_t index, const Datum &result) {
  if (!wantsResult(index))
    return;
  if (!result.tensor) {
    results[index] = result;
    return;
  }
  DType type = result.tensor.getType();
  if (type == DType::F32)
    type = getDeclaredType(index).value_or(type);
  setResult(index, result.tensor, type);
}

void Node::setResult(size_t index, Expr result, DType type) {
  if (!wantsResult(index))
    return;
  if (result.getRank() > maxRank)
    fail("gives " + Twine(result.getRank()) + " axes, and the limit is " +
         Twine(maxRank));
  if (result.getType() != type) {
    bool narrows = result.getType() == DType::F32 && isNarrowFloat(type);
    result =
        getBuilder().convert(narrows ? Fn::Narrow : Fn::Cast, result, type);
  }
  results[index] = result;
}

Data Node::takeResults() {
  // A hint about buffers that the first opsets had.
  ignore("consumed_inputs");
  // ONNX leaves names with two underscores to tools.
  for (auto [attribute, read] : llvm::zip(def.attributes, wasRead))
    if (!read && !StringRef(attribute.name).starts_with("__"))
      fail("has the attribute '" + attribute.name +
           "', which is not supported for it at opset " + Twine(def.opset));
  // Without a schema, nothing else notices an input that a later version added.
  for (size_t i = inputsRead; !schema && i < arguments.size(); ++i)
    if (arguments[i])
      fail("has an input " + Twine(i) + ", '" + def.inputs[i] +
           "', which is not supported for it");
  for (size_t i = 0; i < results.size(); ++i)
    if (wantsResult(i) && !results[i])
      fail("cannot give its output " + Twine(i) + ", '" + def.outputs[i] + "'");
  return std::move(results);
}
