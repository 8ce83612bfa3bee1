//===- Gradient.cpp - ONNX's Gradient operator ----------------------------===//
//
// The node may give other values for its variables than the graph has, so it
// builds the way from them to `y` anew, as a subgraph.
//
//===----------------------------------------------------------------------===//

#include "compiler/Import/Operators/Support.h"
#include "compiler/Import/Rewrites.h"
#include "compiler/Transform/Gradients/Differentiate.h"
#include "compiler/Transform/Gradients/Rules.h"
#include "llvm/ADT/StringSet.h"

using namespace ingot;

constexpr StringLiteral functionAttribute = "function";

void ingot::outlineGradients(GraphDef &graph) {
  auto isGradient = [](const NodeDef &node) {
    return node.op == "Gradient" && node.domain == "ai.onnx.preview.training";
  };
  for (NodeDef &node : graph.nodes) {
    for (GraphDef *subgraph : node.getSubgraphs())
      outlineGradients(*subgraph);
    if (!isGradient(node))
      continue;
    auto function = std::make_shared<GraphDef>();
    llvm::StringSet<> given;
    for (StringRef list : {"xs", "zs"})
      for (const AttributeDef &attribute : node.attributes)
        if (const auto *names =
                std::get_if<std::vector<std::string>>(&attribute.value);
            names && attribute.name == list)
          for (const std::string &name : *names) {
            function->inputs.push_back({name, {}});
            given.insert(name);
          }
    for (const AttributeDef &attribute : node.attributes)
      if (const auto *name = std::get_if<std::string>(&attribute.value);
          name && attribute.name == "y")
        function->outputs.push_back({*name, {}});
    for (NodeDef other : graph.nodes) {
      if (isGradient(other) && other.getSubgraphs().empty())
        continue;
      for (std::string &name : other.outputs)
        name = given.contains(name) ? "" : name;
      function->nodes.push_back(other);
    }
    node.attributes.push_back({functionAttribute.str(), function});
  }
}

static void importGradient(Node &n, GraphBuilder &b) {
  size_t count = n.getStrings("xs").size();
  n.ignore("zs");
  n.getString("y");
  auto variables = llvm::map_to_vector(n.inputs(), copyOpaquely);
  Expr y = n.importGraph(n.getGraph(functionAttribute),
                         Data(variables.begin(), variables.end()))[0]
               .tensor;
  variables.truncate(count);
  auto holdsFloats = [](Expr x) { return x && isFloat(x.getType()); };
  if (!holdsFloats(y) || !llvm::all_of(variables, holdsFloats))
    n.fail("can differentiate only tensors of floats");
  differentiate(y, b.splat(getGradientType(y), 1, y.getShape()), variables,
                [&](size_t i, Expr g) {
                  n.setResult(i, g ? g : getZeroGradient(b, variables[i]),
                              variables[i].getType());
                });
}

namespace ingot {
void addGradientOperators(OperatorTable &table) {
  table.add("ai.onnx.preview.training.Gradient", importGradient);
}
} // namespace ingot
