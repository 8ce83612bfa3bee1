//===- Scope.cpp - Importing the nodes of a graph -------------------------===//

#include "compiler/Import/Scope.h"

#include "compiler/Import/Control/Sequence.h"
#include "compiler/Import/DimFields.h"
#include "compiler/Import/OperatorTable.h"
#include "compiler/Import/Reader/Reader.h"
#include "llvm/Support/SaveAndRestore.h"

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

static bool holdsStrings(const Datum &datum) {
  return (datum.container ? datum.container->sequence.getType()
                          : datum.tensor.getType()) == DType::String;
}

void Scope::importNode(const NodeDef &def) {
  builder.setLoc(NameLoc::get(builder.getStringAttr(def.describe())));
  auto first = llvm::find_if_not(def.outputs, std::mem_fn(&std::string::empty));
  llvm::SaveAndRestore owner(
      builder.sizeNames.owner,
      {toIdentifier(first == def.outputs.end() ? def.op : *first), {}});
  const Operator *entry = OperatorTable::get().lookup(def.domain, def.op);
  if (!entry)
    builder.fail("needs the operator " + def.op + ", which is not supported");
  for (const std::string &name : def.inputs)
    if (Expr input = lookup(name).tensor;
        input && input.getType() == DType::String && !entry->takesStrings)
      builder.fail("takes strings, which is not supported for it");
  Node node(def, lookupSchema(def), *this);
  size_t sources = foreign->sources;
  entry->build(node, builder);
  bool passesForeign = !entry->givesOwnStrings &&
                       (foreign->sources > sources || foreign->reach(def));
  for (auto [name, result] : llvm::zip(def.outputs, node.takeResults())) {
    if (name.empty())
      continue;
    define(name, result);
    if (passesForeign && holdsStrings(result))
      foreign->holders.insert(name);
  }
}
