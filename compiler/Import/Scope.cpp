//===- Scope.cpp - Importing the nodes of a graph -------------------------===//

#include "compiler/Import/Scope.h"

#include "compiler/Import/Analysis.h"
#include "compiler/Import/DimFields.h"
#include "compiler/Import/OperatorTable.h"
#include "compiler/Import/Reader/Reader.h"
#include "llvm/Support/SaveAndRestore.h"

#include <set>

using namespace ingot;

Datum Scope::lookup(StringRef name) const {
  auto value = values.find(name);
  if (value != values.end())
    return value->second;
  return parent ? parent->lookup(name) : Datum();
}

static Expr importInitializer(GraphBuilder &b,
                              const InitializerDef &initializer) {
  if (const auto *problem = std::get_if<Unreadable>(&initializer.value))
    throw FileError("the weight '" + initializer.name +
                    "' cannot be used: " + problem->reason);
  const auto &tensor = std::get<TensorDef>(initializer.value);
  return b.constant(tensor.type, tensor.shape, tensor.blob, initializer.name);
}

Data Scope::importGraph(const GraphDef &graph, ArrayRef<Datum> inputs) {
  if (inputs.size() != graph.inputs.size())
    builder.fail("passes " + Twine(inputs.size()) +
                 " values to a subgraph that takes " +
                 Twine(graph.inputs.size()));
  for (auto [input, datum] : llvm::zip(graph.inputs, inputs))
    if (!input.name.empty())
      define(input.name, datum);

  Location outer = builder.getLoc();
  builder.setLoc(builder.getUnknownLoc());
  for (const InitializerDef &initializer : graph.initializers)
    if (!initializer.name.empty())
      define(initializer.name, importInitializer(builder, initializer));
  builder.setLoc(outer);

  for (size_t position = 0; position < graph.nodes.size();)
    position = advance(graph, position);
  builder.setLoc(outer);

  Data outputs;
  for (const ValueDef &output : graph.outputs)
    outputs.push_back(lookup(output.name));
  return outputs;
}

void Scope::importNode(const NodeDef &def) {
  if (!isExpansion)
    builder.setLoc(NameLoc::get(builder.getStringAttr(def.describe())));
  auto first = llvm::find_if_not(def.outputs, std::mem_fn(&std::string::empty));
  llvm::SaveAndRestore owner(
      builder.sizeNames.owner,
      {toIdentifier(first == def.outputs.end() ? def.op : *first), {}});
  const Operator *entry = OperatorTable::get().lookup(def.domain, def.op);
  const Schema *schema = lookupSchema(def);
  Node node(def, schema, *this);
  if (entry && entry->build) {
    entry->build(node, builder);
  } else if (schema && schema->hasFunction) {
    for (const std::string &attribute : schema->attributes)
      node.ignore(attribute);
    for (auto [i, result] : llvm::enumerate(expand(def, *schema)))
      node.setResult(i, result);
  } else {
    builder.fail("needs the operator " + def.op + ", which is not supported");
  }
  for (auto [name, result] : llvm::zip(def.outputs, node.takeResults()))
    if (!name.empty())
      define(name, result);
}

static DeclaredType describeType(const Datum &datum) {
  DeclaredType type;
  if (!datum.tensor)
    return type;
  type.type = datum.tensor.getType();
  std::vector<DeclaredSize> &shape = type.shape.emplace();
  for (Dim size : datum.tensor.getShape())
    shape.push_back({size.getConstant(), ""});
  return type;
}

Data Scope::expand(const NodeDef &def, const Schema &schema) {
  Data inputs;
  for (const std::string &name : def.inputs)
    inputs.push_back(lookup(name));
  GraphDef body;
  try {
    body =
        getFunctionBody(def, schema, llvm::map_to_vector(inputs, describeType));
    // The node's own subgraphs become part of the body, with what they capture.
    for (const std::string &name :
         std::set(def.captures.begin(), def.captures.end())) {
      body.inputs.push_back({name, {}});
      inputs.push_back(lookup(name));
    }
    sortAndPrune(body);
  } catch (const std::exception &error) {
    builder.fail(Twine("cannot be expanded: ") + error.what());
  }
  Scope inner(builder, this);
  inner.isExpansion = true;
  return inner.importGraph(body, inputs);
}
