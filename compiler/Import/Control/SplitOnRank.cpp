//===- SplitOnRank.cpp - Building nodes once for each rank ----------------===//
//
// Ranks are static. Where one depends on a condition, the nodes from there on
// are built in both sides of a branch, until every value that is still needed
// has the same rank in the two. Only a graph's outputs may vary in rank, and a
// node that reads one splits on it again.
//
//===----------------------------------------------------------------------===//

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
  size_t keepOnly(bool side, const ModelError &cause);
  bool isKnownOutside() const;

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
  Scope side(&scope, scope.outerSizes);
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

/// Whether the graph around this one can make the same split, and so keep its
/// ranks static.
bool Scope::Splitter::isKnownOutside() const {
  return scope.outerSizes && split.condition.usesOnly([&](Symbol symbol) {
    return followsFromDimensions(symbol) ||
           b.sizeNames.isAmongFirst(symbol, *scope.outerSizes);
  });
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
    bool isMixed = llvm::any_of(live, [&](StringRef name) {
      return differInRank(sides[1].scope.lookup(name),
                          sides[0].scope.lookup(name));
    });
    if (isMixed && sides[0].position < graph.nodes.size())
      continue;
    if (isMixed && isKnownOutside())
      throw RankSplit(split.condition);
    return join(live);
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
