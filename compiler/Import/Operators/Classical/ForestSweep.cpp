//===- ForestSweep.cpp - Small trees as steps for vectors -----------------===//

#include "compiler/Import/Operators/Classical/ForestKeys.h"
#include "compiler/Import/Operators/Classical/ForestTables.h"

#include <numeric>

using namespace ingot;
using namespace ingot_rt;

namespace {

/// One tree. A branch's lower child keeps its state, and the other gets a new
/// one.
struct Program {
  struct Step {
    ForestKeys::Test test;
    size_t at, next;
  };

  /// Gives false if the tree is too large.
  bool add(const Forest &forest, ForestKeys &keys, int64_t link, size_t state,
           int depth);

  std::vector<Step> steps;
  /// For each state.
  std::vector<int64_t> leaves = {0};
  int64_t sumOfDepths = 0;
};

} // namespace

bool Program::add(const Forest &forest, ForestKeys &keys, int64_t link,
                  size_t state, int depth) {
  if (link < 0) {
    leaves[state] = ~link;
    sumOfDepths += depth;
    return true;
  }
  size_t next = leaves.size();
  if (next > UINT8_MAX || steps.size() > 4 * size_t{UINT8_MAX})
    return false;
  leaves.push_back(0);
  const Forest::Branch &branch = forest.branches[link];
  int64_t low = branch.ifTrue, high = branch.ifFalse;
  if (branch.testsEquality()) {
    Forest::Set set = forest.readSet(branch);
    for (ForestKeys::Test test : keys.getMembership(branch.feature, set))
      steps.push_back({test, state, next});
    high = std::exchange(low, set.otherwise);
  } else {
    steps.push_back({keys.getOpposite(branch), state, next});
  }
  return steps.size() <= UINT16_MAX &&
         add(forest, keys, low, state, depth + 1) &&
         add(forest, keys, high, next, depth + 1);
}

static size_t countLongest(ArrayRef<Program> group) {
  size_t longest = 0;
  for (const Program &program : group.take_front(kSweepTrees))
    longest = std::max(longest, program.steps.size());
  return longest;
}

/// Compares rough cycles for a row with those of walking, at 32 bytes a vector.
static int chooseForm(ArrayRef<Program> programs, size_t keyCount) {
  constexpr size_t mostChunksOfRow = 12;
  size_t chunks = llvm::divideCeil(keyCount, kSweepChunk);
  auto keys = static_cast<double>(keyCount);
  double walking = 3 * keys, inBlocks = 10 * keys, alone = 20 * keys;
  for (auto [i, program] : llvm::enumerate(programs)) {
    walking += 2 + 3 * static_cast<double>(program.sumOfDepths) /
                       static_cast<double>(program.leaves.size());
    inBlocks += static_cast<double>(program.steps.size()) / 20;
    if (i % kSweepTrees == 0)
      alone += static_cast<double>(countLongest(programs.drop_front(i)) *
                                   (2 + chunks));
  }
  if (chunks == 0 || chunks > UINT8_MAX || inBlocks > walking)
    return 0;
  return kForestSweeps | (alone < walking && chunks <= mostChunksOfRow
                              ? kForestSweepsRows * static_cast<int>(chunks)
                              : 0);
}

/// Brings together the keys that differ only where a feature is missing. Gives
/// the new number of each.
static std::vector<uint32_t> sortKeys(std::vector<ForestKey> &keys) {
  std::vector<uint32_t> order(keys.size()), numbers(keys.size());
  std::iota(order.begin(), order.end(), 0);
  llvm::stable_sort(order, [&](uint32_t a, uint32_t b) {
    return keys[a].first_bound < keys[b].first_bound;
  });
  std::vector<ForestKey> sorted;
  for (uint32_t old : order) {
    numbers[old] = sorted.size();
    sorted.push_back(keys[old]);
  }
  keys = std::move(sorted);
  return numbers;
}

void ingot::addSweep(const Forest &forest, bool samplesAreDouble,
                     function_ref<uint32_t(int64_t)> getPayload,
                     ForestTables &tables) {
  // The nodes are kept too, and a library should stay smaller than its model.
  constexpr size_t mostBranches = 500'000;
  if (forest.branches.size() > mostBranches)
    return;
  ForestKeys keys(forest, samplesAreDouble, /*bits=*/8);
  std::vector<Program> programs;
  size_t states = 0;
  for (int64_t root : forest.roots)
    if (!programs.emplace_back().add(forest, keys, root, 0, 0) ||
        (states += programs.back().leaves.size()) > 2 * mostBranches)
      return;
  int form = chooseForm(programs, keys.keys.size());
  if (form == 0)
    return;

  std::vector<uint32_t> numbers = sortKeys(keys.keys), leaves;
  std::vector<SweepTree> trees;
  std::vector<SweepStep> steps;
  size_t first = 0;
  for (auto [i, program] : llvm::enumerate(programs)) {
    size_t lane = i % kSweepTrees;
    if (lane == 0) {
      first = steps.size();
      steps.resize(first + countLongest(ArrayRef(programs).drop_front(i)));
    }
    trees.push_back({static_cast<uint32_t>(first),
                     static_cast<uint16_t>(program.steps.size()),
                     static_cast<uint16_t>(steps.size() - first),
                     static_cast<uint32_t>(leaves.size())});
    llvm::transform(program.leaves, std::back_inserter(leaves), getPayload);
    for (auto [from, to] :
         llvm::zip(program.steps, MutableArrayRef(steps).drop_front(first))) {
      to.key_chunk[lane] = numbers[from.test.key] / kSweepChunk;
      to.key_in_chunk[lane] = numbers[from.test.key] % kSweepChunk;
      to.mask[lane] = from.test.mask | 0x80;
      to.threshold[lane] = from.test.threshold ^ 0x80;
      to.at[lane] = from.at;
      to.next[lane] = from.next;
      form |= from.test.mask == UINT32_MAX ? 0 : kForestSweepsMasks;
    }
  }

  std::vector<uint32_t> &words = tables.sweep;
  auto append = [&](const auto &items, size_t alignment) {
    words.resize(llvm::alignTo(words.size(), alignment / 4));
    auto offset = static_cast<uint32_t>(4 * words.size());
    for (const auto &item : items)
      appendWords(words, item);
    return offset;
  };
  words.resize(sizeof(SweepHeader) / 4);
  append(keys.keys, 4);
  SweepHeader header = {
      static_cast<uint32_t>(keys.keys.size()), append(trees, 4),
      append(leaves, 4),
      samplesAreDouble ? append(keys.bounds, 8)
                       : append(llvm::to_vector_of<int32_t>(keys.bounds), 4),
      append(steps, kBufferAlignment)};
  std::memcpy(words.data(), &header, sizeof(header));
  tables.form |= form;
  tables.scratchBytes =
      std::max(tables.scratchBytes, SweepScratchBytes(header.key_count));
}
