//===- Placement.cpp - The order of buffers in the workspace --------------===//

#include "compiler/Schedule/Memory/Placement.h"

#include "dialects/Dim/Symbols.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

using namespace ingot;

int64_t ingot::getTypicalBytes(Dim size, const Facts &facts) {
  constexpr int64_t typicalSize = 128, huge = int64_t{1} << 44;
  auto getTypical = [&](Symbol symbol) -> std::optional<int64_t> {
    if (symbol == getThreadsSymbol(size.getContext()))
      return 1;
    Interval range = facts.getRange(Dim::get(symbol));
    return std::max(std::min(typicalSize, range.upper.value_or(typicalSize)),
                    range.lower.value_or(0));
  };
  return std::clamp<int64_t>(size.evaluate(getTypical).value_or(huge), 1, huge);
}

using Neighbours = std::vector<SmallVector<size_t>>;

/// For each buffer, the others that are alive at some time when it is.
static Neighbours findConflicts(ArrayRef<Lifetime> lifetimes) {
  Neighbours conflicts(lifetimes.size());
  SmallVector<size_t> alive;
  for (auto [i, lifetime] : llvm::enumerate(lifetimes)) {
    llvm::erase_if(
        alive, [&](size_t j) { return lifetimes[j].last < lifetime.first; });
    for (size_t j : alive)
      conflicts[j].push_back(i);
    conflicts[i] = alive;
    alive.push_back(i);
  }
  return conflicts;
}

/// Puts each buffer, largest first, in the lowest gap that holds it.
static std::vector<int64_t> packLargestFirst(ArrayRef<Lifetime> lifetimes,
                                             const Neighbours &conflicts) {
  auto bySize = llvm::to_vector(llvm::seq(lifetimes.size()));
  llvm::stable_sort(bySize, [&](size_t a, size_t b) {
    return lifetimes[a].bytes > lifetimes[b].bytes;
  });
  std::vector<int64_t> offsets(lifetimes.size(), -1);
  for (size_t i : bySize) {
    SmallVector<std::pair<int64_t, int64_t>> taken;
    for (size_t j : conflicts[i])
      if (offsets[j] >= 0)
        taken.emplace_back(offsets[j], offsets[j] + lifetimes[j].bytes);
    llvm::sort(taken);
    offsets[i] = 0;
    for (auto [begin, end] : taken)
      if (offsets[i] + lifetimes[i].bytes > begin)
        offsets[i] = std::max(offsets[i], end);
  }
  return offsets;
}

Placement ingot::placeBuffers(ArrayRef<Lifetime> lifetimes) {
  Neighbours conflicts = findConflicts(lifetimes);
  std::vector<int64_t> offsets = packLargestFirst(lifetimes, conflicts);
  auto isBelow = [&](size_t a, size_t b) {
    return std::pair(offsets[a], a) < std::pair(offsets[b], b);
  };
  auto overlap = [&](size_t a, size_t b) {
    return lifetimes[a].first <= lifetimes[b].last &&
           lifetimes[b].first <= lifetimes[a].last;
  };

  Placement placement;
  llvm::append_range(placement.order, llvm::seq(lifetimes.size()));
  llvm::sort(placement.order, isBelow);
  placement.below.resize(lifetimes.size());
  for (size_t i : placement.order) {
    llvm::sort(conflicts[i], isBelow);
    SmallVector<size_t, 4> &below = placement.below[i];
    for (size_t j : llvm::reverse(conflicts[i]))
      if (isBelow(j, i) && llvm::none_of(below, [&](size_t between) {
            return overlap(j, between);
          }))
        below.push_back(j);
  }
  return placement;
}
