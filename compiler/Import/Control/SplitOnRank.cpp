//===- SplitOnRank.cpp - Building nodes once for each rank ----------------===//
//
// Ranks are static. Where one depends on a condition, the nodes from there on
// are built in both sides of a branch, until every value that is still needed
// has the same rank in the two.
//
//===----------------------------------------------------------------------===//

#include "compiler/Builder/Axes.h"
#include "compiler/Import/Control/Fork.h"
#include "compiler/Import/Scope.h"

using namespace ingot;

/// Each level doubles the code.
constexpr unsigned deepestSplit = 8;

namespace {

/// Knows which results of the nodes from `begin` on are needed where.
class Liveness {
public:
  Liveness(const GraphDef &graph, size_t begin) : graph(graph), begin(begin) {
    for (size_t i = begin; i < graph.nodes.size(); ++i)
      for (const std::string &name : llvm::concat<const std::string>(
               graph.nodes[i].inputs, graph.nodes[i].captures))
        lastUse[name] = i;
    for (const ValueDef &output : graph.outputs)
      lastUse[output.name] = graph.nodes.size();
  }

  SmallVector<StringRef> getLiveBefore(size_t position) const {
    SmallVector<StringRef> names;
    for (size_t i = begin; i < position; ++i)
      for (const std::string &name : graph.nodes[i].outputs)
        if (!name.empty() && lastUse.lookup(name) >= position)
          names.push_back(name);
    return names;
  }

private:
  const GraphDef &graph;
  size_t begin;
  llvm::StringMap<size_t> lastUse;
};

} // namespace

class Scope::Splitter {
public:
  Splitter(Scope &scope, const GraphDef &graph, size_t begin, RankSplit split)
      : scope(scope), b(scope.builder), graph(graph), begin(begin),
        split(std::move(split)), fork(b, this->split.condition),
        sides{{makeSideScope(), begin}, {makeSideScope(), begin}} {}

  /// Gives the position of the next node to build.
  size_t run();

private:
  struct Side {
    Scope scope;
    size_t position;
  };

  Scope makeSideScope() const;
  void defineFlag(Scope &target, bool value) const;
  Data lookupAll(bool side, ArrayRef<StringRef> names) const;
  size_t join(ArrayRef<StringRef> names);
  size_t joinOutputs(ArrayRef<StringRef> live, ArrayRef<StringRef> mixed);
  size_t keepOnly(bool side, const ModelError &cause);
  size_t endWith(ArrayRef<StringRef> live, ArrayRef<StringRef> mixed);

  Scope &scope;
  GraphBuilder &b;
  const GraphDef &graph;
  size_t begin;
  RankSplit split;
  Fork fork;
  /// Indexed by the condition's value.
  Side sides[2];
};

Scope Scope::Splitter::makeSideScope() const {
  Scope side(&scope);
  side.outerSizes = scope.outerSizes;
  side.splitDepth = scope.splitDepth + 1;
  return side;
}

void Scope::Splitter::defineFlag(Scope &target, bool value) const {
  if (!split.flag.empty())
    target.define(split.flag,
                  b.splat(DType::Bool, value,
                          scope.lookup(split.flag).tensor.getShape()));
}

Data Scope::Splitter::lookupAll(bool side, ArrayRef<StringRef> names) const {
  Data values;
  for (StringRef name : names)
    values.push_back(sides[side].scope.lookup(name));
  return values;
}

size_t Scope::Splitter::join(ArrayRef<StringRef> names) {
  for (auto [name, value] : llvm::zip(
           names, fork.join(lookupAll(true, names), lookupAll(false, names))))
    scope.define(name, value);
  return sides[0].position;
}

/// Makes the condition's value a condition of the model, and starts again.
size_t Scope::Splitter::keepOnly(bool side, const ModelError &cause) {
  fork.ruleOut(!side, "gives a rank at which", cause);
  if (split.flag.empty() &&
      !b.facts.proves(side ? split.condition : ~split.condition))
    throw cause;
  defineFlag(scope, side);
  return begin;
}

/// The graph has ended, and the outputs `mixed` still differ in rank.
size_t Scope::Splitter::endWith(ArrayRef<StringRef> live,
                                ArrayRef<StringRef> mixed) {
  if (!scope.outerSizes)
    return joinOutputs(live, mixed);
  if (split.condition.usesOnly([&, outer = *scope.outerSizes](Symbol symbol) {
        return isParameter(symbol) || b.sizeNames.isAmongFirst(symbol, outer);
      }))
    throw RankSplit(split.condition);

  const ValueDef &output =
      *llvm::find_if(graph.outputs, [&](const ValueDef &candidate) {
        return candidate.name == mixed.front();
      });
  int64_t rank = sides[1].scope.lookup(output.name).tensor.getRank();
  return keepOnly(
      output.type.shape && std::ssize(*output.type.shape) == rank,
      ModelError(
          NameLoc::get(b.getStringAttr("output '" + output.name + "'")),
          "would leave its subgraph with another rank than in other runs"));
}

/// The model's outputs alone may differ in rank. They cross the branch with
/// leading ones, and with their true ranks beside them.
size_t Scope::Splitter::joinOutputs(ArrayRef<StringRef> live,
                                    ArrayRef<StringRef> mixed) {
  auto getTensor = [&](bool side, StringRef name) {
    return Container::of(sides[side].scope.lookup(name)).sequence.at(b.dim(0));
  };
  Data values[2];
  for (bool side : {false, true}) {
    fork.getSide(side).build([&] {
      for (StringRef name : live) {
        Datum value = sides[side].scope.lookup(name);
        if (!llvm::is_contained(mixed, name)) {
          values[side].push_back(value);
          continue;
        }
        Expr tensor = getTensor(side, name);
        Expr rank = value.container ? value.container->rank
                                    : b.sizes({b.dim(tensor.getRank())});
        while (tensor.getRank() < getTensor(!side, name).getRank())
          tensor = unsqueeze(tensor, 0);
        values[side].append({tensor, rank});
      }
    });
  }
  Data joined = fork.join(values[1], values[0]);
  ArrayRef<Datum> rest = joined;
  for (StringRef name : live) {
    Datum value = rest.consume_front();
    if (llvm::is_contained(mixed, name)) {
      Container output = Container::of(value);
      output.rank = rest.consume_front().tensor;
      value = output.toDatum();
    }
    scope.define(name, value);
  }
  return graph.nodes.size();
}

size_t Scope::Splitter::run() {
  if (scope.splitDepth == deepestSplit)
    b.fail("gives a rank that depends on too many conditions at once; give "
           "Squeeze its axes, or pin dimensions with --dim");
  for (bool side : {false, true})
    fork.getSide(side).build([&] { defineFlag(sides[side].scope, side); });

  Liveness liveness(graph, begin);
  while (true) {
    do {
      bool side = sides[1].position <= sides[0].position;
      Side &behind = sides[side];
      try {
        fork.getSide(side).build([&] {
          behind.position = behind.scope.advance(graph, behind.position);
        });
      } catch (const ModelError &error) {
        return keepOnly(!side, error);
      }
    } while (sides[0].position != sides[1].position ||
             sides[0].position == begin);

    SmallVector<StringRef> live = liveness.getLiveBefore(sides[0].position);
    auto mixed = llvm::filter_to_vector(live, [&](StringRef name) {
      return fork.differInRank(sides[1].scope.lookup(name),
                               sides[0].scope.lookup(name));
    });
    if (mixed.empty())
      return join(live);
    if (sides[0].position == graph.nodes.size())
      return endWith(live, mixed);
  }
}

size_t Scope::advance(const GraphDef &graph, size_t position) {
  try {
    importNode(graph.nodes[position]);
    return position + 1;
  } catch (const RankSplit &split) {
    builder.setLoc(
        NameLoc::get(builder.getStringAttr(graph.nodes[position].describe())));
    return Splitter(*this, graph, position, split).run();
  }
}
