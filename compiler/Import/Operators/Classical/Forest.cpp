//===- Forest.cpp - Ensembles of decision trees ---------------------------===//

#include "compiler/Import/Operators/Classical/Forest.h"

#include "compiler/Import/Operators/Classical/ForestTables.h"
#include "compiler/Import/Operators/Support.h"

#include <cmath>

using namespace ingot;

/// The branches, each before its children. The runtime follows links unchecked.
static std::vector<int64_t> sortBranches(GraphBuilder &b,
                                         const Forest &forest) {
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
  return orphans;
}

static void checkVotes(GraphBuilder &b, const Forest &forest, int64_t targets) {
  bool hasVote = false;
  for (ArrayRef<Forest::Vote> votes : forest.leaves)
    for (const Forest::Vote &vote : votes) {
      hasVote = true;
      if (vote.target < 0 || vote.target >= targets)
        b.fail("has a leaf for target " + Twine(vote.target) + " of " +
               Twine(targets));
    }
  if (forest.roots.empty() || !hasVote)
    b.fail("has no tree that votes");
  if (targets > INT32_MAX / 2)
    b.fail("has " + Twine(targets) + " targets, which is too many");
}

static void requireFeatures(GraphBuilder &b, const Forest &forest, Dim count) {
  int64_t highest = -1;
  for (const Forest::Branch &branch : forest.branches) {
    if (branch.feature < 0 || branch.feature > INT32_MAX)
      b.fail("has a tree that tests a feature that cannot exist");
    highest = std::max(highest, branch.feature);
  }
  b.require(lt(highest, count),
            Message() << "tests feature " << Twine(highest) << " of " << count);
}

/// Leaves only the outcomes Less, Less or Equal, and Equal, each with or
/// without Missing.
static void normalize(Forest::Branch &branch) {
  if (branch.outcomes & Forest::Greater) {
    branch.outcomes ^=
        Forest::Less | Forest::Equal | Forest::Greater | Forest::Missing;
    std::swap(branch.ifTrue, branch.ifFalse);
  }
}

/// Converters write a test for a set as a chain of tests for equality, each
/// with a copy of the same subtree. This makes the copies one.
static void mergeEqualSubtrees(Forest &forest, ArrayRef<int64_t> order) {
  using Votes = std::vector<std::pair<int64_t, uint64_t>>;
  std::map<Votes, int64_t> leaves;
  DenseMap<std::tuple<int64_t, uint64_t, unsigned, int64_t, int64_t>, int64_t>
      branches;
  std::vector<int64_t> standIns(forest.branches.size());
  auto replace = [&](int64_t &link) {
    if (link >= 0) {
      link = standIns[link];
      return;
    }
    Votes votes;
    for (const Forest::Vote &vote : forest.leaves[~link])
      votes.emplace_back(vote.target, std::bit_cast<uint64_t>(vote.weight));
    link = leaves.try_emplace(std::move(votes), link).first->second;
  };
  for (int64_t i : llvm::reverse(order)) {
    auto &[feature, threshold, outcomes, ifTrue, ifFalse] = forest.branches[i];
    replace(ifTrue);
    replace(ifFalse);
    standIns[i] = branches
                      .try_emplace({feature, std::bit_cast<uint64_t>(threshold),
                                    outcomes, ifTrue, ifFalse},
                                   i)
                      .first->second;
  }
}

Forest::Set Forest::readSet(const Branch &head) const {
  Set set;
  for (const Branch *branch = &head;
       branch && branch->testsEquality() && branch->feature == head.feature &&
       branch->ifTrue == head.ifTrue;
       branch = set.otherwise < 0 ? nullptr : &branches[set.otherwise]) {
    set.members.push_back(branch->threshold);
    set.takesMissing |= (branch->outcomes & Missing) != 0;
    set.otherwise = branch->ifFalse;
  }
  return set;
}

template <class To, class From>
static std::vector<To> convert(const std::vector<From> &items) {
  return {items.begin(), items.end()};
}

Expr Forest::evaluate(Expr samples, int64_t targets, Fn fn, DType type) && {
  GraphBuilder &b = samples.getBuilder();
  std::vector<int64_t> order = sortBranches(b, *this);
  checkVotes(b, *this, targets);
  requireFeatures(b, *this, samples.getSize(1));
  for (Branch &branch : branches) {
    // Against NaN every feature compares as a missing one does.
    if (std::isnan(branch.threshold)) {
      int64_t next = branch.outcomes & Missing ? branch.ifTrue : branch.ifFalse;
      branch = {branch.feature, 0, Less, next, next};
    }
    normalize(branch);
  }
  if (llvm::any_of(branches, std::mem_fn(&Branch::testsEquality)))
    mergeEqualSubtrees(*this, order);

  bool isDouble = samples.getType() == DType::F64;
  ForestTables tables = layOut(*this, order, isDouble, targets, fn, type);
  Shape shape = {samples.getSize(0), b.dim(targets)};
  Expr bounds = isDouble ? makeTable(b, DType::I64, tables.bounds, "bounds")
                         : makeTable(b, DType::I32,
                                     convert<int32_t>(tables.bounds), "bounds");
  Expr weights =
      type == DType::F64
          ? makeTable(b, type, tables.weights, "votes")
          : makeTable(b, type, convert<float>(tables.weights), "votes");
  Expr scores =
      b.call(rt::Function::PredictForest,
             {b.dim(tables.form), samples, samples.getShape(),
              makeTable(b, DType::I32, tables.header, "trees"),
              makeTable(b, DType::I32, tables.nodes, "nodes"), bounds, weights,
              makeTable(b, DType::I32, tables.sweep, "steps"),
              b.dim(tables.scratchBytes)},
             Type(b.getTensorType(type, shape)))[0];
  if (fn == Fn::Add)
    return scores;
  return select(eq(scores, b.splat(Number::getIdentity(fn, type))), 0.0,
                scores);
}
