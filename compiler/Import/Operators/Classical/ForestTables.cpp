//===- ForestTables.cpp - Trees as the runtime reads them -----------------===//

#include "compiler/Import/Operators/Classical/ForestTables.h"

#include "compiler/Import/Operators/Classical/ForestKeys.h"

#include <cmath>

using namespace ingot;
using namespace ingot_rt;

namespace {

/// What a leaf's threshold holds: its value, or the first of its votes.
class Leaves {
public:
  Leaves(const Forest &forest, ArrayRef<int64_t> order, Fn fn, DType type,
         ForestTables &tables);

  uint32_t getPayload(int64_t leaf);
  uint32_t getTarget(int64_t root) const {
    return std::max<int64_t>(findTarget(root), 0);
  }

private:
  static constexpr int64_t noTarget = -1, manyTargets = -2;

  /// Those that count, and at least one.
  SmallVector<Forest::Vote, 1> getVotes(int64_t leaf) const;
  int64_t findTarget(int64_t link) const;

  const Forest &forest;
  ForestTables &tables;
  Fn fn;
  Forest::Vote blank;
  /// Of all the leaves below each branch.
  std::vector<int64_t> targets;
  /// The votes that each leaf is filled up to, so that the loop over them is
  /// predictable.
  size_t width = 1;
  std::map<std::vector<std::pair<int64_t, uint64_t>>, uint32_t> starts;
};

/// Places nodes depth first, each pair of children once.
class Nodes {
public:
  Nodes(const Forest &forest, ForestKeys &keys, Leaves &leaves)
      : forest(forest), keys(keys), leaves(leaves),
        placed(forest.branches.size()) {}

  /// Gives the root's position.
  uint32_t addTree(int64_t root);

  std::vector<LongNode> list = {{0, UINT32_MAX, 0, 0}};

private:
  void place(uint32_t position, int64_t link);
  /// Gives the position of its children.
  uint32_t setBranch(uint32_t position, ForestKeys::Test test);
  void placeMembership(uint32_t position, const Forest::Branch &head);

  const Forest &forest;
  ForestKeys &keys;
  Leaves &leaves;
  /// Where each branch first stood, or 0.
  std::vector<uint32_t> placed;
  std::vector<std::pair<uint32_t, int64_t>> pending;
};

} // namespace

SmallVector<Forest::Vote, 1> Leaves::getVotes(int64_t leaf) const {
  SmallVector<Forest::Vote, 1> votes;
  for (const Forest::Vote &vote : forest.leaves[leaf])
    if (fn != Fn::Add || vote.weight != 0)
      votes.push_back(vote);
  if (votes.empty())
    votes.push_back(blank);
  return votes;
}

int64_t Leaves::findTarget(int64_t link) const {
  if (link >= 0)
    return targets[link];
  SmallVector<Forest::Vote, 1> votes = getVotes(~link);
  return votes.size() > 1       ? manyTargets
         : votes[0].weight == 0 ? noTarget
                                : votes[0].target;
}

Leaves::Leaves(const Forest &forest, ArrayRef<int64_t> order, Fn fn, DType type,
               ForestTables &tables)
    : forest(forest), tables(tables), fn(fn),
      blank{0, fn == Fn::Add ? 0 : Number::getIdentity(fn, type).getReal()},
      targets(forest.branches.size()) {
  for (int64_t i : llvm::reverse(order)) {
    int64_t one = findTarget(forest.branches[i].ifTrue);
    int64_t other = findTarget(forest.branches[i].ifFalse);
    targets[i] = one == noTarget                     ? other
                 : other == noTarget || other == one ? one
                                                     : manyTargets;
  }
  if (fn == Fn::Add && type == DType::F32 &&
      llvm::none_of(forest.roots, [&](int64_t root) {
        return findTarget(root) == manyTargets;
      }))
    return;

  tables.form |= kForestVotes | (fn == Fn::Min ? kForestMin : 0) |
                 (fn == Fn::Max ? kForestMax : 0);
  size_t total = 0, most = 0;
  for (int64_t leaf : llvm::seq(std::ssize(forest.leaves))) {
    total += getVotes(leaf).size();
    most = std::max(most, getVotes(leaf).size());
  }
  if (2 * most * forest.leaves.size() <= 3 * total ||
      (most <= 4 && 4 * total > 5 * forest.leaves.size()))
    width = most;
}

uint32_t Leaves::getPayload(int64_t leaf) {
  SmallVector<Forest::Vote, 1> votes = getVotes(leaf);
  if (!(tables.form & kForestVotes))
    return std::bit_cast<uint32_t>(static_cast<float>(votes[0].weight));
  votes.resize(std::max(votes.size(), width), blank);
  std::vector<std::pair<int64_t, uint64_t>> key;
  for (const Forest::Vote &vote : votes)
    key.emplace_back(vote.target, std::bit_cast<uint64_t>(vote.weight));
  auto [entry, isNew] = starts.try_emplace(std::move(key), tables.votes.size());
  for (const Forest::Vote &vote :
       ArrayRef(votes).take_front(isNew ? votes.size() : 0)) {
    tables.votes.push_back(2 * vote.target + (&vote == &votes.back()));
    tables.weights.push_back(vote.weight);
  }
  return entry->second;
}

uint32_t Nodes::setBranch(uint32_t position, ForestKeys::Test test) {
  auto children = static_cast<uint32_t>(list.size());
  list.resize(children + 2);
  list[position] = {test.threshold, test.mask, test.key,
                    static_cast<int32_t>(children - position)};
  return children;
}

void Nodes::placeMembership(uint32_t position, const Forest::Branch &head) {
  Forest::Set set = forest.readSet(head);
  for (ForestKeys::Test test : keys.getMembership(head.feature, set)) {
    position = setBranch(position, test);
    pending.emplace_back(position + 1, head.ifTrue);
  }
  pending.emplace_back(position, set.otherwise);
}

void Nodes::place(uint32_t position, int64_t link) {
  if (link < 0) {
    list[position] = {leaves.getPayload(~link), UINT32_MAX, 0, 0};
    return;
  }
  if (uint32_t first = placed[link]) {
    list[position] = list[first];
    list[position].jump += static_cast<int32_t>(first - position);
    return;
  }
  placed[link] = position;
  const Forest::Branch &branch = forest.branches[link];
  if (branch.testsEquality())
    return placeMembership(position, branch);
  uint32_t children = setBranch(position, keys.getOpposite(branch));
  pending.emplace_back(children + 1, branch.ifFalse);
  pending.emplace_back(children, branch.ifTrue);
}

uint32_t Nodes::addTree(int64_t root) {
  auto position = static_cast<uint32_t>(list.size());
  list.emplace_back();
  pending.emplace_back(position, root);
  while (!pending.empty()) {
    auto [next, link] = pending.back();
    pending.pop_back();
    place(next, link);
  }
  return position;
}

/// A shallow tree is walked to its full depth, and any other until half of all
/// paths would have ended if every branch were a toss.
static void chooseSteps(ArrayRef<LongNode> nodes, ForestTree &tree) {
  constexpr int shallow = 7, most = 10, least = 4;
  SmallVector<const LongNode *> level = {&nodes[tree.root]};
  int likely = least;
  for (int depth = 0; depth <= most; ++depth) {
    SmallVector<const LongNode *> next;
    for (const LongNode *node : level)
      if (node->jump != 0)
        next.append({node + node->jump, node + node->jump + 1});
    if (next.empty() && depth <= std::max(shallow, likely + 1)) {
      tree.steps = depth;
      return;
    }
    if (next.size() >= size_t{1} << depth)
      likely = std::max(likely, depth + 1);
    level = std::move(next);
  }
  tree.steps = std::min(likely, most);
  tree.is_deeper = true;
}

ForestTables ingot::layOut(const Forest &forest, ArrayRef<int64_t> order,
                           bool samplesAreDouble, int64_t targets, Fn fn,
                           DType type) {
  ForestTables tables;
  ForestKeys keys(forest, samplesAreDouble, /*bits=*/32);
  Leaves leaves(forest, order, fn, type, tables);
  Nodes nodes(forest, keys, leaves);
  std::vector<ForestTree> trees;
  for (int64_t root : forest.roots) {
    trees.push_back({nodes.addTree(root), 0, 0, leaves.getTarget(root)});
    chooseSteps(nodes.list, trees.back());
  }

  // A block's keys stay in the first cache, beside a tree.
  constexpr size_t keyBytes = 20 << 10;
  auto keyCount = static_cast<uint32_t>(keys.keys.size());
  auto rows = static_cast<uint32_t>(std::clamp<size_t>(
      llvm::bit_floor(keyBytes / 4 / keyCount), kForestLanes, kSweepRows));
  tables.scratchBytes = WalkScratchBytes(keyCount, rows);
  addSweep(
      forest, samplesAreDouble,
      [&](int64_t leaf) { return leaves.getPayload(leaf); }, tables);
  tables.bounds = std::move(keys.bounds);
  appendWords(tables.header,
              ForestHeader{keyCount, static_cast<uint32_t>(trees.size()),
                           static_cast<uint32_t>(targets), rows});
  for (const ForestKey &key : keys.keys)
    appendWords(tables.header, key);
  trees.resize(llvm::alignTo(trees.size(), kForestLanes));
  for (const ForestTree &tree : trees)
    appendWords(tables.header, tree);
  llvm::append_range(tables.header, tables.votes);

  for (LongNode &node : nodes.list) {
    node.key *= rows;
    if (node.mask != UINT32_MAX || node.key > UINT16_MAX || node.jump < 0 ||
        node.jump > UINT16_MAX)
      tables.form |= kForestLongNodes;
  }
  for (const LongNode &node : nodes.list) {
    if (tables.form & kForestLongNodes)
      appendWords(tables.nodes, node);
    else
      appendWords(tables.nodes,
                  ShortNode{node.threshold, static_cast<uint16_t>(node.key),
                            static_cast<uint16_t>(node.jump)});
  }
  return tables;
}
