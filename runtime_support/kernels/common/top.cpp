// Once a row has given k elements, only those that beat the last of them
// matter. Most runs of elements hold none, which vectors find out quickly.

#include "ingot_runtime/kernels/common/top.h"

#include "ingot_runtime/core/parallel.h"
#include "ingot_runtime/kernels/common/sort.h"

namespace ingot_rt::INGOT_ISA {
namespace {

// Up to this many stay in order all the time. More are sorted in batches.
constexpr int64_t kMostInserted = 16;

template <bool kLargest, class T>
struct Row {
  // Lower comes first.
  auto Rank(int64_t index) const {
    return kLargest ? ~RankOf(keys[index]) : RankOf(keys[index]);
  }

  // Calls `take(index)` for each element from `first` on that beats the one at
  // `last`, which `take` may change.
  template <class Take>
  INGOT_INLINE void ForEachContender(int64_t first, const int64_t &last,
                                     const Take &take) const {
    constexpr int64_t kRun = 32;
    T limit = keys[last];
    const auto may_beat = [&](T x) {
      return kLargest ? !(x <= limit) : !(x >= limit);
    };
    for (; first < width; first += kRun) {
      const int64_t count = MinSize(kRun, width - first);
      uint32_t bits = 0;
      if (count == kRun) {
        for (int i = 0; i < kRun; ++i)
          bits |= may_beat(keys[first + i]);
        if (bits == 0)
          continue;
      }
      bits = 0;
      for (int i = 0; i < count; ++i)
        bits |= uint32_t(may_beat(keys[first + i])) << i;
      for (; bits; bits &= bits - 1)
        if (const int64_t index = first + LowestBit(bits);
            Rank(index) < Rank(last))
          take(index);
      limit = keys[last];
    }
  }

  void FindBest(int64_t *indices) const {
    auto best = Rank(0);
    for (int64_t i = 1; i < width; ++i)
      best = Min(best, Rank(i));
    int64_t index = 0;
    while (Rank(index) != best)
      ++index;
    *indices = index;
  }

  void Insert(int64_t k, int64_t *indices) const {
    decltype(Rank(0)) ranks[kMostInserted];
    const auto insert = [&](int64_t index, int64_t place) {
      const auto rank = Rank(index);
      for (; place > 0 && rank < ranks[place - 1]; --place) {
        ranks[place] = ranks[place - 1];
        indices[place] = indices[place - 1];
      }
      ranks[place] = rank;
      indices[place] = index;
    };
    for (int64_t i = 0; i < k; ++i)
      insert(i, i);
    ForEachContender(k, indices[k - 1],
                     [&](int64_t index) { insert(index, k - 1); });
  }

  void SortInBatches(int64_t k, SortEntry *entries, int64_t *indices) const {
    const int64_t room = MinSize(2 * k, width);
    SortEntry *spare = entries + room;
    int64_t count = 0, last = 0;
    const auto keep_best = [&] {
      SortBy(entries, spare, count, [&](int64_t index) { return Rank(index); });
      count = k;
      last = IndexOf(entries[k - 1]);
    };
    for (; count < room; ++count)
      entries[count] = count;
    keep_best();
    ForEachContender(room, last, [&](int64_t index) {
      entries[count++] = index;
      if (count == room)
        keep_best();
    });
    if (count > k)
      keep_best();
    for (int64_t i = 0; i < k; ++i)
      indices[i] = IndexOf(entries[i]);
  }

  const T *keys;
  int64_t width;
};

template <bool kLargest, class T>
void FindTopOfRow(const T *keys, int64_t width, int64_t k, SortEntry *entries,
                  int64_t *indices) {
  const Row<kLargest, T> row = {keys, width};
  if (k == 1 && width <= 128)
    row.FindBest(indices);
  else if (k <= kMostInserted)
    row.Insert(k, indices);
  else
    row.SortInBatches(k, entries, indices);
}

} // namespace

template <class T>
void FindTop(Env &env, const T *keys, int64_t rows, int64_t width, int64_t k,
             int64_t largest, int64_t scratch_bytes, int64_t *indices,
             int8_t *scratch) {
  if (k == 0)
    return;
  const auto find = largest ? FindTopOfRow<true, T> : FindTopOfRow<false, T>;
  ParallelFor(
      env, rows, width / 2 + 50 * k,
      [&](int64_t begin, int64_t end, int64_t slot) {
        SortEntry *entries = At<SortEntry>(scratch, slot * scratch_bytes);
        for (int64_t row = begin; row < end; ++row)
          find(keys + row * width, width, k, entries, indices + row * k);
      });
}

#define INGOT_INSTANTIATE(T)                                                   \
  template void FindTop(Env &, const T *, int64_t, int64_t, int64_t, int64_t,  \
                        int64_t, int64_t *, int8_t *)
INGOT_INSTANTIATE(float);
INGOT_INSTANTIATE(double);
INGOT_INSTANTIATE(int64_t);
#undef INGOT_INSTANTIATE

} // namespace ingot_rt::INGOT_ISA
