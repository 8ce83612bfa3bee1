// Attention, a few queries at a time. Their scores against all keys stay in
// cache from the first product to the second, so the softmax needs no running
// maximum and the score matrix is never stored.

#include "ingot_runtime/kernels/vector/attention/attention.h"

#include "ingot_runtime/kernels/vector/attention/few_queries.h"
#include "ingot_runtime/kernels/vector/attention/hidden_keys.h"
#include "ingot_runtime/kernels/vector/attention/softmax_rows.h"
#include "ingot_runtime/kernels/vector/product/pack.h"

namespace ingot_rt::INGOT_ISA {
namespace {

// Asks for a matrix a little at a time. The rows of a head are short and far
// apart, so the processor does not see them coming.
class Lookahead {
public:
  Lookahead() = default;
  Lookahead(View view, int64_t rows, int64_t columns, int64_t steps)
      : address_(reinterpret_cast<uintptr_t>(view.data)) {
    const bool by_rows = view.column_stride == 1;
    if (!by_rows && view.row_stride != 1)
      return;
    stride_ = (by_rows ? view.row_stride : view.column_stride) * kFloatBytes;
    bytes_ = (by_rows ? columns : rows) * kFloatBytes;
    left_ = by_rows ? rows : columns;
    per_step_ = ceilDiv(left_, steps);
  }

  INGOT_INLINE void Step(int64_t steps) {
    INGOT_NO_UNROLL
    for (int64_t n = min(steps * per_step_, left_); n > 0;
         --n, --left_, address_ += stride_) {
      INGOT_NO_UNROLL
      for (int64_t at = 0; at < bytes_; at += kBufferAlignment)
        FetchLine<2>(address_ + at);
    }
  }

private:
  uintptr_t address_ = 0;
  int64_t stride_ = 0, bytes_ = 0, left_ = 0, per_step_ = 0;
};

void ZeroNanRows(float *weights, int64_t stride, int64_t rows, int64_t keys,
                 float *factors) {
  for (int64_t row = 0; row < rows; ++row) {
    if (!IsNan(factors[row]))
      continue;
    factors[row] = 0;
    INGOT_NO_UNROLL
    for (int64_t i = 0; i < keys; i += kLanes)
      Store(Splat(0.0f), weights + row * stride + i);
  }
}

void ScaleRows(const Block &block, const float *factors) {
  for (int64_t row = 0; row < block.rows; ++row) {
    float *sums = block.c + row * block.c_stride;
    INGOT_NO_UNROLL
    for (int64_t i = 0; i < block.columns; i += kLanes)
      Store(Mul(Load(sums + i), Splat(factors[row])), sums + i);
  }
}

// Rounds the operands of a product, or leaves them if there is no pairing.
struct Rounder {
  Panels Right(View b, int64_t k, int64_t n, int64_t meeting_rows,
               float *buffer) const {
    const Panels panels =
        AsPanels(b, k, n, pairing ? INT64_MAX : meeting_rows, buffer);
    for (int64_t column = 0; pairing && column < n; column += kPanelWidth)
      pairing->pair_rows(buffer + PackedIndex(k, 0, column), k);
    return panels;
  }

  Rows Left(Rows a, int64_t rows, int64_t k, float *buffer) const {
    if (!pairing)
      return a;
    pairing->pair_columns(a, rows, k, buffer, PadToPanels(k));
    return {buffer, PadToPanels(k)};
  }

  void MultiplyRounded(Block block) const {
    if (pairing) {
      block.depth = ceilDiv(block.depth, 2);
      block.tiles = pairing->tiles;
    }
    if (block.depth > kLongestPlainSum)
      MultiplyInSegments(block);
    else
      Multiply(block);
  }

  Panels FromRow(Panels panels, int64_t row) const {
    panels.data += (pairing ? row / 2 : row) * panels.row_stride;
    return panels;
  }

  const Pairing *pairing;
};

Panels FromColumn(Panels panels, int64_t column) {
  panels.data += column / kPanelWidth * panels.panel_stride;
  return panels;
}

// The arguments of Attention.
template <class T>
struct Operands {
  static constexpr bool kWidens = sizeof(T) < kFloatBytes;

  bool HasFewQueries() const {
    return queries <= kFewQueries && keys > 0 && k.row_stride == 1 &&
           v.column_stride == 1;
  }
  int64_t ScratchBytes() const {
    return AttentionScratch(keys, depth, value_depth) +
           (kWidens ? WidenedCacheScratch(keys, depth, value_depth) : 0);
  }
  void AttendWithFew(Env &env) const;
  void AttendInBlocks(Env &env, const Pairing *pairing) const;

  void Attend(Env &env, const Pairing *pairing) const {
    if (queries == 0 || value_depth == 0)
      return;
    if (HasFewQueries())
      AttendWithFew(env);
    else
      AttendInBlocks(env, pairing);
  }

  Batch batch;
  int64_t queries, keys, depth, value_depth;
  Matrix q;
  MatrixOf<T> k, v;
  bool zero_empty_rows, zero_nan_rows;
  int64_t probes;
  int8_t *scratch;
  Epilogue scores, result;
};

// One head in float32: in place, or else in `buffer`.
View ViewHead(const Matrix &matrix, const Batch &batch, int64_t index, int64_t,
              int64_t, float *) {
  return ViewOf(matrix, batch, index);
}

View ViewHead(const MatrixOf<int16_t> &matrix, const Batch &batch,
              int64_t index, int64_t rows, int64_t columns, float *buffer) {
  const int16_t *data = FindMatrix(matrix, batch, index);
  const bool by_rows = matrix.column_stride == 1;
  const int64_t count = by_rows ? rows : columns,
                length = by_rows ? columns : rows;
  const int64_t stride = by_rows ? matrix.row_stride : matrix.column_stride,
                step = by_rows ? 1 : matrix.row_stride;
  for (int64_t i = 0; i < count; ++i) {
    INGOT_NO_UNROLL
    for (int64_t j = 0; j < length; j += kLanes) {
      const int16_t *from = data + i * stride + j * step;
      StoreFirst(step == 1
                     ? LoadWidened(from, length - j)
                     : DecodeF16(LoadStrided(from, step, FirstN(length - j))),
                 buffer + i * length + j, length - j);
    }
  }
  return by_rows ? View{buffer, length, 1} : View{buffer, 1, length};
}

template <class T>
void Operands<T>::AttendWithFew(Env &env) const {
  const int64_t sharing =
      k.batch_stride[2] == 0 && v.batch_stride[2] == 0 ? batch.size[2] : 1;
  if (Count(batch) == 0)
    return;
  const int64_t caches = Count(batch) / sharing;
  const Split heads(sharing,
                    min(kAttentionRows / queries,
                        ceilDiv(sharing, ceilDiv(env.threads, caches))));
  const Split value_blocks(value_depth, kBlockColumns, kPanelWidth);
  const int64_t query_stride = PadToPanels(depth),
                score_stride = PadToPanels(keys),
                sum_stride = PadToPanels(value_depth);

  const auto run = [&](int64_t begin, int64_t end, int64_t slot) {
    float *q_rows = ThreadScratch(scratch, ScratchBytes(), slot);
    float *weights = q_rows + kAttentionRows * query_stride;
    float *sums = weights + kAttentionRows * score_stride;
    float factors[kAttentionRows];
    for (int64_t task = begin; task < end; ++task) {
      const int64_t first =
          task / heads.count * sharing + heads.Begin(task % heads.count);
      const int64_t count = heads.Size(task % heads.count),
                    rows = count * queries;
      for (int64_t row = 0; row < rows; ++row) {
        const View query =
            ViewOf(q, batch, first + row / queries).From(row % queries, 0);
        for (int64_t i = 0; i < depth; i += kLanes)
          Store(LoadStrided(query.From(0, i).data, query.column_stride,
                            FirstN(depth - i)),
                q_rows + row * query_stride + i);
      }
      const T *values = FindMatrix(v, batch, first);
      CachedRows(FindMatrix(k, batch, first), k.column_stride, keys, depth,
                 values)
          .Score({q_rows, query_stride}, rows, weights, score_stride);
      for (int64_t head = 0; head < count; ++head)
        scores(first + head, 0, queries, 0, keys,
               weights + head * queries * score_stride, score_stride);
      UnscaledSoftmax(weights, score_stride, rows, keys, zero_empty_rows,
                      factors, [](int64_t) {});
      if (zero_nan_rows)
        ZeroNanRows(weights, score_stride, rows, keys, factors);
      CachedRows(values, v.row_stride, keys, value_depth,
                 FindMatrix(k, batch, min(first + count, Count(batch) - 1)))
          .Blend({weights, score_stride}, rows, sums, sum_stride);
      ScaleRows({rows, value_depth, 0, {}, {}, sums, sum_stride}, factors);
      for (int64_t head = 0; head < count; ++head)
        for (int64_t part = 0; part < value_blocks.count; ++part)
          result(first + head, 0, queries, value_blocks.Begin(part),
                 value_blocks.Size(part),
                 sums + head * queries * sum_stride + value_blocks.Begin(part),
                 sum_stride);
    }
  };
  ParallelFor(env, caches * heads.count,
              ProductCost(heads.size * queries, keys, depth + value_depth),
              run);
}

template <class T>
void Operands<T>::AttendInBlocks(Env &env, const Pairing *pairing) const {
  // Long rows of scores leave room for fewer in the first-level cache.
  const Split groups(queries, keys > 128 ? kAttentionRows / 2 : kAttentionRows,
                     kRowGroup);
  const Split value_blocks(value_depth, kBlockColumns, kPanelWidth);
  const int64_t score_stride = PadToPanels(keys);
  const int64_t heads = Count(batch);
  const Rounder rounder = {pairing};
  // Otherwise looking for hidden keys would cost about as much as they do.
  const bool skips =
      probes > 0 && keys >= 2 * kBlockColumns && queries > kRowsWithoutPacking;

  const auto run = [&](int64_t begin, int64_t end, int64_t slot) {
    float *k_buffer = ThreadScratch(scratch, ScratchBytes(), slot);
    float *v_buffer = k_buffer + PackedWeightCount(depth, keys);
    float *q_buffer = v_buffer + PackedWeightCount(keys, value_depth);
    float *weights = q_buffer + groups.size * PadToPanels(depth);
    float *sums = weights + groups.size * score_stride;
    float *widened =
        k_buffer + AttentionScratch(keys, depth, value_depth) / kFloatBytes;
    float factors[kAttentionRows];

    for (int64_t index = begin / groups.count; begin < end; ++index) {
      const View q_view = ViewOf(q, batch, index);
      const View k_view = ViewHead(k, batch, index, depth, keys, widened);
      const View v_view = ViewHead(v, batch, index, keys, value_depth,
                                   widened + (kWidens ? depth * keys : 0));
      const Panels k_panels =
          rounder.Right(k_view, depth, keys, queries, k_buffer);
      const Panels v_panels =
          rounder.Right(v_view, keys, value_depth, queries, v_buffer);
      Lookahead next[3];
      if (queries > kRowsWithoutPacking && index + 1 < heads) {
        next[0] = {ViewOf(q, batch, index + 1), queries, depth, queries};
        if constexpr (!kWidens) {
          next[1] = {ViewOf(k, batch, index + 1), depth, keys, queries};
          next[2] = {ViewOf(v, batch, index + 1), keys, value_depth, queries};
        }
      }
      float bound = -1;
      const auto get_bound = [&] {
        // A weight of 0 does not hide a value that is not finite.
        if (bound < 0)
          bound = FindLargestMagnitude(v_view, keys, value_depth) < kInfinity
                      ? FindLargestMagnitude(q_view, queries, depth) *
                            FindLargestMagnitude(k_view, depth, keys) * 1.02f *
                            float(depth)
                      : kInfinity;
        return bound;
      };
      const int64_t first = index * groups.count;
      for (; begin < min(end, first + groups.count); ++begin) {
        const int64_t row = groups.Begin(begin - first);
        const int64_t rows = groups.Size(begin - first);
        const Rows q_rows =
            rounder.Left(AsRows(q_view.From(row, 0), rows, depth, q_buffer,
                                PadToPanels(depth)),
                         rows, depth, q_buffer);
        VisibleKeys visible = {0, keys};
        if (skips)
          visible =
              MaskProbe{scores, probes, index, row, rows, weights, score_stride}
                  .FindVisible(keys, get_bound);
        for (;; visible = {0, keys}) {
          const Split key_blocks(visible.Count(), kBlockColumns, kPanelWidth);
          for (int64_t part = 0; part < key_blocks.count; ++part) {
            const int64_t key = key_blocks.Begin(part);
            rounder.MultiplyRounded({rows, key_blocks.Size(part), depth, q_rows,
                                     FromColumn(k_panels, visible.begin + key),
                                     weights + key, score_stride});
          }
          if (keys > 0)
            scores(index, row, rows, visible.begin, visible.Count(), weights,
                   score_stride);
          if (visible.StandFor(UnscaledSoftmax(weights, score_stride, rows,
                                               visible.Count(), zero_empty_rows,
                                               factors, [&](int64_t done) {
                                                 for (Lookahead &operand : next)
                                                   operand.Step(done);
                                               })))
            break;
        }
        if (zero_nan_rows)
          ZeroNanRows(weights, score_stride, rows, visible.Count(), factors);
        const Rows weight_rows = rounder.Left({weights, score_stride}, rows,
                                              visible.Count(), weights);
        for (int64_t part = 0; part < value_blocks.count; ++part) {
          const int64_t column = value_blocks.Begin(part);
          const Block block = {
              rows,
              value_blocks.Size(part),
              visible.Count(),
              weight_rows,
              rounder.FromRow(FromColumn(v_panels, column), visible.begin),
              sums,
              BlockWidth(value_depth)};
          rounder.MultiplyRounded(block);
          ScaleRows(block, factors);
          result(index, row, rows, column, block.columns, sums, block.c_stride);
        }
      }
    }
  };

  // A thread packs the keys and values of every head that it touches, so it
  // takes whole heads if there are enough of them.
  const int64_t grain =
      heads >= 4 * env.threads || heads % env.threads == 0 ? groups.count : 1;
  const int64_t cost =
      ProductCost(groups.size, score_stride, depth + value_depth + 32);
  ParallelFor(env, heads * groups.count / grain, cost * grain,
              [&](int64_t begin, int64_t end, int64_t slot) {
                run(begin * grain, end * grain, slot);
              });
}

} // namespace

INGOT_SHARED void Attention(Env &env, Batch batch, int64_t queries,
                            int64_t keys, int64_t depth, int64_t value_depth,
                            Matrix q, Matrix k, Matrix v, bool zero_empty_rows,
                            bool zero_nan_rows, int64_t probes, int8_t *scratch,
                            Epilogue scores, Epilogue result,
                            const Pairing *pairing) {
  Operands<float>{batch,  queries, keys,   depth,           value_depth,
                  q,      k,       v,      zero_empty_rows, zero_nan_rows,
                  probes, scratch, scores, result}
      .Attend(env, pairing);
}

INGOT_SHARED void AttentionHalves(Env &env, Batch batch, int64_t queries,
                                  int64_t keys, int64_t depth,
                                  int64_t value_depth, Matrix q,
                                  MatrixOf<int16_t> k, MatrixOf<int16_t> v,
                                  bool zero_empty_rows, bool zero_nan_rows,
                                  int64_t probes, int8_t *scratch,
                                  Epilogue scores, Epilogue result) {
  Operands<int16_t>{batch,  queries, keys,   depth,           value_depth,
                    q,      k,       v,      zero_empty_rows, zero_nan_rows,
                    probes, scratch, scores, result}
      .Attend(env, nullptr);
}

} // namespace ingot_rt::INGOT_ISA
