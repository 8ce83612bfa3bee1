//===- Support.cpp - What operator families share -------------------------===//

#include "compiler/Import/Operators/Support.h"

using namespace ingot;

Expr ingot::makeReals(GraphBuilder &b, DType type, ArrayRef<double> values) {
  return b.constant(type, std::ssize(values),
                    llvm::map_to_vector(values, [&](double value) {
                      return Number::ofReal(type, value);
                    }));
}

Expr ingot::makeIntegers(GraphBuilder &b, DType type,
                         ArrayRef<int64_t> values) {
  return b.constant(type, std::ssize(values),
                    llvm::map_to_vector(values, [&](int64_t value) {
                      return Number::ofInteger(type, value);
                    }));
}

SmallVector<Number> ingot::getStringElements(Node &n, StringRef name) {
  return llvm::map_to_vector(n.getStrings(name),
                             [&](StringRef text) { return n.toElement(text); });
}

Expr ingot::requireShape(Expr x, ArrayRef<Dim> shape, StringRef what) {
  GraphBuilder &b = x.getBuilder();
  Message message;
  message << "needs " << what << " of shape " << shape << ", and gets "
          << x.getShape();
  if (x.getRank() != std::ssize(shape))
    b.fail(message.str());
  for (auto [size, wanted] : llvm::zip(x.getShape(), shape))
    b.require(eq(size, wanted), message);
  return b.reshape(x, shape);
}

Expr ingot::broadcastTo(Expr x, ArrayRef<Dim> shape, StringRef what) {
  GraphBuilder &b = x.getBuilder();
  Message message;
  message << "broadcasts " << what << " of shape " << x.getShape() << " to "
          << shape;
  if (x.getRank() > std::ssize(shape))
    b.fail(message.str() + ", which has fewer axes");
  for (auto [size, wanted] :
       llvm::zip(x.getShape(), shape.take_back(x.getRank())))
    b.require(eq(size, wanted) | eq(size, 1), message);
  return b.broadcast(x, shape);
}

Expr ingot::requireSingle(Expr x, StringRef what) {
  GraphBuilder &b = x.getBuilder();
  for (Dim size : x.getShape())
    b.require(eq(size, 1), Message()
                               << "needs " << what
                               << " of one element, and gets " << x.getShape());
  return b.reshape(x, {});
}

Dim ingot::bindSingle(Expr x, StringRef what) {
  return x.getBuilder().bindAll(requireSingle(x, what)).front();
}

std::optional<SmallVector<int64_t>> ingot::getConstantInts(Expr x) {
  std::optional<SmallVector<Number>> numbers = x.getBuilder().getNumbers(x);
  if (!numbers || isFloat(x.getType()) ||
      !llvm::all_of(*numbers, std::mem_fn(&Number::isConstant)))
    return std::nullopt;
  // Binding keeps the conditions under which formulas became these constants.
  return llvm::map_to_vector(x.getBuilder().bindAll(x),
                             std::mem_fn(&Dim::getConstantTerm));
}

Shape ingot::bindSizes(Expr x) {
  GraphBuilder &b = x.getBuilder();
  Shape sizes = b.bindAll(x);
  for (Dim size : sizes)
    b.require(ge(size, 0), Message() << "takes the sizes " << sizes
                                     << ", of which none may be negative");
  return sizes;
}

void ingot::requireLimit(GraphBuilder &b, Dim size, int64_t limit) {
  Cond condition = b.facts.simplify(le(size, limit));
  if (b.facts.proves(condition))
    return;
  Message message;
  message << "works on an axis of size " << size << ", and its limit is "
          << Twine(limit);
  if (!b.facts.assume(condition))
    b.fail(message.str());
  b.create<dim::RequireOp>(condition, message.format, message.values,
                           /*limit=*/true);
}

Expr ingot::mean(Expr x, ArrayRef<int64_t> axes) {
  GraphBuilder &b = x.getBuilder();
  Dim count = b.dim(1);
  for (int64_t axis : axes)
    count = count * x.getSize(axis);
  return b.reduce(Fn::Add, x, axes) / count;
}

SmallVector<Expr> ingot::buildStandard(Node &n, StringRef op,
                                       ArrayRef<Expr> inputs,
                                       Attributes attributes, size_t results) {
  GraphDef graph;
  NodeDef &node = graph.nodes.emplace_back();
  node.name = n.getDef().name;
  node.op = op;
  node.opset = 21;
  node.attributes = std::move(attributes);
  // Sizes and messages are named for the first output.
  std::string stem = n.getDef().outputs.front();
  for (size_t i : llvm::seq(results)) {
    node.outputs.push_back(
        i > 0 || stem.empty() ? stem + "_" + std::to_string(i) : stem);
    graph.outputs.push_back({node.outputs.back(), {}});
  }
  for (auto [i, input] : llvm::enumerate(inputs)) {
    node.inputs.push_back(input ? stem + "<" + std::to_string(i) : "");
    graph.inputs.push_back({node.inputs.back(), {}});
  }
  return llvm::map_to_vector(
      n.importGraph(graph, llvm::to_vector_of<Datum>(inputs)),
      std::mem_fn(&Datum::tensor));
}

Attributes ingot::takeAttributes(Node &n, ArrayRef<StringRef> names) {
  Attributes taken;
  for (const AttributeDef &attribute : n.getDef().attributes) {
    if (!llvm::is_contained(names, attribute.name))
      continue;
    n.ignore(attribute.name);
    taken.push_back(attribute);
  }
  return taken;
}

Expr ingot::normalizeByRms(Expr x, double epsilon) {
  return x * getInverseRoot(mean(x * x, x.getRank() - 1), epsilon);
}
