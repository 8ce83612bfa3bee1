// Attention for so few queries that its time goes into reading the keys and
// values. They are read in place, and once for all the heads that share them.

#ifndef INGOT_KERNELS_VECTOR_ATTENTION_FEW_QUERIES_H
#define INGOT_KERNELS_VECTOR_ATTENTION_FEW_QUERIES_H

#include "ingot_runtime/kernels/vector/product/tile.h"
#include "ingot_runtime/simd/vector/convert.h"

namespace ingot_rt::INGOT_ISA {

// Up to this many, packing the keys would cost more than it saves.
constexpr int64_t kFewQueries = 8;

// Float32, or the bits of float16.
INGOT_INLINE VF LoadWidened(const float *p, int64_t n) {
  return LoadFirst(p, n);
}
INGOT_INLINE VF LoadWidened(const int16_t *p, int64_t n) {
  return n < kLanes ? DecodeF16(LoadFirst(p, n)) : LoadF16(p);
}

// The keys or the values of a head: a row of `depth` elements for each.
template <class T>
class CachedRows {
public:
  // `next` has the rows that will be read after these.
  CachedRows(const T *data, int64_t stride, int64_t count, int64_t depth,
             const T *next)
      : data_(data), next_(next), stride_(stride), count_(count),
        depth_(depth) {}

  // scores = queries times these, transposed. Writes up to three more.
  void Score(Rows queries, int64_t rows, float *scores, int64_t stride) const {
    for (int64_t first = 0; first < count_; first += kChunk)
      ForEachTile(rows, [&](auto height, int64_t row) {
        ScoreChunk<height.kRows>(queries.data + row * queries.stride,
                                 queries.stride, first, scores + row * stride,
                                 stride);
      });
  }

  // sums = weights times these. Writes whole vectors.
  void Blend(Rows weights, int64_t rows, float *sums, int64_t stride) const {
    // Each chunk is added up from 0, as the segments of a long sum are.
    for (int64_t first = 0; first < count_; first += kChunk)
      ForEachTile(rows, [&](auto height, int64_t row) {
        const Rows own = {weights.data + row * weights.stride, weights.stride};
        int64_t column = 0;
        for (; column + kAcross * kLanes <= depth_; column += kAcross * kLanes)
          BlendChunk<height.kRows, kAcross>(own, first, column, kLanes,
                                            sums + row * stride, stride);
        for (; column < depth_; column += kLanes)
          BlendChunk<height.kRows, 1>(own, first, column, depth_ - column,
                                      sums + row * stride, stride);
      });
  }

private:
  // A tile has this many keys or vectors of values, for a few queries.
  static constexpr int kAcross = 4;
  static constexpr int kMostRows = kVectorRegisters > 16 ? 4 : 3;
  // These rows stay in the first-level cache for all the queries.
  static constexpr int64_t kChunk = 32;
  static constexpr int64_t kLineElements = kBufferAlignment / sizeof(T);

  template <int Count>
  struct Height {
    static constexpr int kRows = Count;
  };

  template <int Count = kMostRows, class Body>
  static INGOT_INLINE void WithHeight(int64_t height, int64_t row,
                                      const Body &body) {
    if constexpr (Count > 1)
      if (height < Count)
        return WithHeight<Count - 1>(height, row, body);
    body(Height<Count>(), row);
  }

  template <class Body>
  static INGOT_INLINE void ForEachTile(int64_t rows, const Body &body) {
    for (int64_t row = 0, height = 0; row < rows; row += height) {
      height = NextTileRows(rows - row, kMostRows);
      WithHeight(height, row, body);
    }
  }

  // The row to fetch while `key` is read. Those of the next span are taken from
  // several pages in turn, as one stream gets only half of memory's speed.
  INGOT_INLINE uintptr_t FindAhead(int64_t key) const {
    constexpr uint64_t kSpan = 128, kStreams = 8;
    const uint64_t within = uint64_t(key) % kSpan, start = key - within + kSpan;
    const uint64_t row =
        within % kStreams * (kSpan / kStreams) + within / kStreams;
    const bool is_last = start >= uint64_t(count_);
    return reinterpret_cast<uintptr_t>(is_last ? next_ : data_) +
           (is_last ? row : start + row) * stride_ * sizeof(T);
  }

  template <int Count>
  INGOT_INLINE void ScoreTile(const float *queries, int64_t query_stride,
                              int64_t first, float *scores,
                              int64_t stride) const {
    const T *keys[kAcross];
    INGOT_UNROLL
    for (int i = 0; i < kAcross; ++i) {
      keys[i] = data_ + min(first + i, count_ - 1) * stride_;
      const uintptr_t ahead = FindAhead(first + i);
      INGOT_NO_UNROLL
      for (int64_t at = 0; at < depth_; at += kLineElements)
        FetchLine<2>(ahead + at * sizeof(T));
    }
    VF sums[Count][kAcross];
    ForEachSum(sums, [](VF &sum, int, int) { sum = Splat(0.0f); });
    const auto add = [&](int64_t at, int64_t lanes) INGOT_INLINE_LAMBDA {
      VF q[Count];
      INGOT_UNROLL
      for (int row = 0; row < Count; ++row)
        q[row] = LoadFirst(queries + row * query_stride + at, lanes);
      INGOT_UNROLL
      for (int i = 0; i < kAcross; ++i) {
        const VF key = LoadWidened(keys[i] + at, lanes);
        INGOT_UNROLL
        for (int row = 0; row < Count; ++row)
          sums[row][i] = MulAdd(q[row], key, sums[row][i]);
      }
    };
    int64_t at = 0;
    INGOT_NO_UNROLL
    for (; at + kLanes <= depth_; at += kLanes)
      add(at, kLanes);
    if (INGOT_RARELY(at < depth_))
      add(at, depth_ - at);
    INGOT_UNROLL
    for (int row = 0; row < Count; ++row)
      StoreSumsOfFour(sums[row], scores + row * stride + first);
  }

  template <int Count>
  INGOT_NOINLINE void ScoreChunk(const float *queries, int64_t query_stride,
                                 int64_t first, float *scores,
                                 int64_t stride) const {
    const CachedRows own = *this; // A copy, which the stores cannot alias.
    const int64_t end = min(first + kChunk, own.count_);
    INGOT_NO_UNROLL
    for (int64_t key = first; key < end; key += kAcross)
      own.ScoreTile<Count>(queries, query_stride, key, scores, stride);
  }

  template <int Count, int Vectors>
  INGOT_NOINLINE void BlendChunk(Rows weights, int64_t first, int64_t column,
                                 int64_t lanes, float *totals,
                                 int64_t stride) const {
    VF sums[Count][Vectors];
    ForEachSum(sums, [](VF &sum, int, int) { sum = Splat(0.0f); });
    const int64_t end = min(first + kChunk, count_);
    INGOT_NO_UNROLL
    for (int64_t key = first; key < end; ++key) {
      const T *value = data_ + key * stride_ + column;
      INGOT_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        if (v * kLanes % kLineElements == 0)
          FetchLine<2>(FindAhead(key) + (column + v * kLanes) * sizeof(T));
        const VF x =
            LoadWidened(value + v * kLanes, Vectors > 1 ? kLanes : lanes);
        INGOT_UNROLL
        for (int row = 0; row < Count; ++row)
          sums[row][v] = MulAdd(Splat(weights.data[row * weights.stride + key]),
                                x, sums[row][v]);
      }
    }
    ForEachSum(sums, [&](VF &sum, int row, int lane) {
      float *total = totals + row * stride + column + lane;
      Store(first == 0 ? sum : Add(Load(total), sum), total);
    });
  }

  const T *data_, *next_;
  int64_t stride_, count_, depth_;
};

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_VECTOR_ATTENTION_FEW_QUERIES_H
