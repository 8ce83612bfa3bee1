//===- Forest.cpp - Decision trees as tables ------------------------------===//

#include "compiler/Import/Operators/Classical/Forest.h"

#include "compiler/Import/Operators/Classical/Learning.h"

using namespace ingot;
using Exprs = GraphBuilder::Exprs;
using Index = GraphBuilder::Index;

/// Generated code follows the links unchecked.
static void checkLinks(GraphBuilder &b, const Forest &forest) {
  std::vector<int64_t> parents(forest.branches.size());
  auto check = [&](int64_t link) {
    if (link >= std::ssize(forest.branches) ||
        ~link >= std::ssize(forest.leaves))
      b.fail("has a tree that leads to a node that does not exist");
  };
  llvm::for_each(forest.roots, check);
  for (const Forest::Branch &branch : forest.branches)
    for (int64_t link : {branch.ifTrue, branch.ifFalse}) {
      check(link);
      if (link >= 0)
        ++parents[link];
    }

  // Only a cycle keeps a branch from losing all its parents.
  std::vector<int64_t> orphans;
  for (int64_t i : llvm::seq(std::ssize(parents)))
    if (parents[i] == 0)
      orphans.push_back(i);
  for (size_t next = 0; next < orphans.size(); ++next) {
    const Forest::Branch &branch = forest.branches[orphans[next]];
    for (int64_t link : {branch.ifTrue, branch.ifFalse})
      if (link >= 0 && --parents[link] == 0)
        orphans.push_back(link);
  }
  if (orphans.size() != parents.size())
    b.fail("has a tree with a cycle");
}

/// Whether the comparison has one of `outcomes`, an int32.
static Expr test(Expr x, Expr threshold, Expr outcomes) {
  GraphBuilder &b = x.getBuilder();
  Expr outcome = b.scalar(DType::I32, Forest::Missing);
  outcome = select(lt(x, threshold), double{Forest::Less}, outcome);
  outcome = select(eq(x, threshold), double{Forest::Equal}, outcome);
  outcome = select(gt(x, threshold), double{Forest::Greater}, outcome);
  return ne(outcome & outcomes, 0.0);
}

/// The leaf that each sample reaches in each tree.
static Expr findLeaves(const Forest &forest, Expr samples) {
  GraphBuilder &b = samples.getBuilder();
  Expr roots = makeIntegers(b, DType::I32, forest.roots);
  Shape shape = {samples.getSize(0), roots.getSize(0)};
  if (forest.branches.empty())
    return b.broadcast(~roots, shape);

  SmallVector<int64_t> featureList, outcomeList, linkList;
  SmallVector<double> thresholdList;
  for (const Forest::Branch &branch : forest.branches) {
    featureList.push_back(branch.feature);
    thresholdList.push_back(branch.threshold);
    outcomeList.push_back(branch.outcomes);
    linkList.append({branch.ifFalse, branch.ifTrue});
  }
  auto [lowest, highest] = std::ranges::minmax(featureList);
  if (lowest < 0 || highest > INT32_MAX)
    b.fail("has a tree that tests a feature that cannot exist");
  b.require(lt(highest, samples.getSize(1)),
            Message() << "tests feature " << Twine(highest) << " of "
                      << samples.getSize(1));
  if (llvm::all_equal(outcomeList))
    outcomeList.truncate(1);
  Dim count = b.dim(std::ssize(forest.branches));
  Expr features = makeIntegers(b, DType::I32, featureList);
  Expr thresholds = makeReals(b, samples.getType(), thresholdList);
  Expr outcomes = b.broadcast(makeIntegers(b, DType::U8, outcomeList), count);
  Expr links = makeIntegers(b, DType::I32, linkList);

  return b.generate(shape, [&](Index index) {
    auto descend = [&](Dim, ArrayRef<Expr> carried) {
      Dim branch = b.bind(carried[1], b.dim(0), count - 1);
      Expr x = samples[{index[0],
                        b.bind(features[branch], b.dim(0), b.dim(highest))}];
      Expr threshold = thresholds[branch];
      Expr holds = test(x, threshold, b.cast(outcomes[branch], DType::I32));
      Expr link = links[2 * branch + b.bind(holds, b.dim(0), b.dim(1))];
      return Exprs{ge(link, 0.0), link};
    };
    Expr root = roots[index[1]];
    return ~b.loop(b.dim(0), count, {ge(root, 0.0), root}, descend,
                   dim::LoopKind::Conditional)[1];
  });
}

Expr Forest::evaluate(Expr samples, int64_t targets, Fn fn) const {
  GraphBuilder &b = samples.getBuilder();
  checkLinks(b, *this);
  SmallVector<int64_t> startList = {0}, targetList;
  SmallVector<double> weightList;
  for (ArrayRef<Vote> votes : leaves) {
    for (const Vote &vote : votes) {
      if (vote.target < 0 || vote.target >= targets)
        b.fail("has a leaf for target " + Twine(vote.target) + " of " +
               Twine(targets));
      targetList.push_back(vote.target);
      weightList.push_back(vote.weight);
    }
    startList.push_back(std::ssize(targetList));
  }
  if (roots.empty() || targetList.empty())
    b.fail("has no tree that votes");

  DType type = samples.getType();
  Expr reached = findLeaves(*this, samples);
  Expr starts = makeIntegers(b, DType::I32, startList);
  Expr voted = makeIntegers(b, DType::I32, targetList);
  Expr weights = makeReals(b, type, weightList);
  Expr none = b.splat(fn == Fn::Add ? Number::ofReal(type, 0)
                                    : Number::getIdentity(fn, type),
                      {samples.getSize(0), b.dim(targets)});
  Expr scores = b.update(none, [&](ArrayRef<Expr> cells) {
    b.forEach(reached.getShape(), [&](Index index) {
      Dim leaf =
          b.bind(reached[index], b.dim(0), b.dim(std::ssize(leaves) - 1));
      Dim begin = b.bind(starts[leaf], b.dim(0), voted.getSize(0));
      Dim end = b.bind(starts[leaf + 1], b.dim(0), voted.getSize(0));
      b.loop(begin, end, {}, [&](Dim vote, ArrayRef<Expr>) {
        Shape at = {index[0],
                    b.bind(voted[vote], b.dim(0), b.dim(targets - 1))};
        Expr score = cells[0][at];
        b.write(cells[0], at, apply(fn, score, weights[vote]));
        return Exprs();
      });
    });
  })[0];
  return fn == Fn::Add ? scores : select(eq(scores, none), 0.0, scores);
}
