// The product of one block, on which all the tuned products are built.

#ifndef INGOT_KERNELS_VECTOR_PRODUCT_BLOCK_H
#define INGOT_KERNELS_VECTOR_PRODUCT_BLOCK_H

#include "ingot_runtime/core/parallel.h"
#include "ingot_runtime/kernels/common/layout.h"
#include "ingot_runtime/kernels/vector/product/plain_epilogue.h"

namespace ingot_rt::INGOT_ISA {

// A multiple of every instruction set's register tile.
constexpr int64_t kRowGroup = 6;

// A block of weights this deep and the next one share the first-level cache.
constexpr int64_t kShallowDepth = 64;

// The deepest block of packed weights. Each cut costs a trip of the sums
// through memory.
constexpr int64_t kPackedDepth = 768;

// The depth of the blocks in which `rows` rows should meet weights that come
// from memory. Few rows use a block up about as fast as it can be read, which
// leaves no time for a stop in the second-level cache.
constexpr int64_t StreamingDepth(int64_t rows) {
  if (rows <= (kIsAvx512 ? 4 * kRowGroup : 4))
    return kShallowDepth;
  return rows <= 4 * kRowGroup ? kPackedDepth / 2 : kPackedDepth;
}

// A single row reads its panels as plain streams, which x86 processors follow
// faster by themselves than when asked to. That takes a whole cache line per
// step: with less, too few lines are under way at once.
constexpr bool GainsFromPrefetching(int64_t rows, int64_t row_floats) {
  return rows > 1 || row_floats < kPanelWidth || !kIsX86;
}

// The last two tiles share their rows evenly, as a low tile is a slow one.
constexpr int64_t NextTileRows(int64_t remaining, int64_t most) {
  if (remaining <= most)
    return remaining;
  return remaining < 2 * most ? (remaining + 1) / 2 : most;
}

// The parts that PartSize describes. There is always one.
struct Split {
  Split(int64_t total, int64_t limit, int64_t unit = 1)
      : total(total), size(PartSize(total, limit, unit)),
        count(total <= limit ? 1 : ceilDiv(total, size)) {}

  int64_t Begin(int64_t part) const { return part * size; }
  int64_t Size(int64_t part) const { return min(size, total - part * size); }

  int64_t total;
  int64_t size;
  int64_t count;
};

// The right operand: panels of kPanelWidth columns, which need not be packed.
struct Panels {
  const float *data;
  int64_t row_stride;
  int64_t panel_stride;
};

// A row of a panel takes the room of `row_floats` floats.
inline Panels PackedPanels(const float *packed, int64_t k, int64_t column,
                           int64_t row_floats = kPanelWidth) {
  return {packed + column / kPanelWidth * k * row_floats, row_floats,
          k * row_floats};
}

struct TileTable;

// What a product needs whose steps each take two rows of the right operand.
struct Pairing {
  const TileTable *tiles;
  // Rounds `rows` rows of `k` elements to pairs, which may replace them.
  void (*pair_columns)(Rows a, int64_t rows, int64_t k, float *out,
                       int64_t stride);
  // The same for the `k` rows of one packed panel, in place.
  void (*pair_rows)(float *panel, int64_t k);
};

// c = a times b, in whole panels. Each sum adds its terms in order, so neither
// blocking nor threads change it.
struct Block {
  int64_t rows;
  int64_t columns; // At most kBlockColumns.
  int64_t depth;
  Rows a;
  Panels b;
  float *c;
  int64_t c_stride;
  // Whether to go on from the sums in c.
  bool accumulate = false;
  // The packed weights that come after b, or null. They are fetched at an even
  // pace during this block, so that reading memory overlaps all the arithmetic.
  const float *next_b = nullptr;
  // For weights that are not float32.
  const TileTable *tiles = nullptr;
  // Takes the sums in place of c, if it is set.
  const PlainEpilogue *epilogue = nullptr;
};

void Multiply(const Block &block);

// Multiplies all but the last part of `depths`, and leaves `block` at that
// part. The weights must be packed. They are fetched ahead if `next_b` is set.
void MultiplyLeadingParts(Block &block, const Split &depths);

// A long sum adds segments of this many products from 0, then groups of this
// many segments from 0, and then the groups.
constexpr int64_t kSegmentDepth = 128;
constexpr int64_t kGroupSegments = 64;

// Multiplies a block whose sums are long, and leaves it with no depth to do.
// `prepare(segment, first)` gives a block the operands from step `first` on.
void MultiplyInSegments(Block &block, FunctionRef<Block &, int64_t> prepare);
// The same for a block that has its operands.
void MultiplyInSegments(Block &block);

// Multiplies a block of one row and of packed float32 weights, which it reads
// in the order of their addresses. Leaves `block` with no depth to do.
void MultiplyAsOneStream(Block &block);

// Calls `finished(row, rows, sums)` on a few rows at a time, while their sums
// are in the first-level cache. Afterwards c holds nothing of use.
using RowsFunction = FunctionRef<int64_t, int64_t, float *>;
void Multiply(const Block &block, RowsFunction finished);

// Where a block starts in a batch of results, each of `height` rows.
struct Place {
  int64_t row, column, batch = 0, height = 0;
};

// Multiplies what depth the block has left, and gives its sums to `epilogue`.
INGOT_INLINE void MultiplyAndFinish(Block &block, const Place &place,
                                    const AnyEpilogue &epilogue) {
  const int64_t top = place.batch * place.height + place.row;
  if (epilogue.IsPlain() && block.columns % kPanelWidth == 0) {
    const PlainEpilogue plain = epilogue.plain.From(top, place.column);
    block.epilogue = &plain;
    Multiply(block);
    block.epilogue = nullptr;
    return;
  }
  Multiply(block, [&](int64_t first, int64_t count, float *tile) {
    if (epilogue.IsPlain())
      return epilogue.plain.From(top + first, place.column)
          .Finish(count, block.columns, {tile, block.c_stride});
    epilogue.generated(place.batch, place.row + first, count, place.column,
                       block.columns, tile, block.c_stride);
  });
}

inline float *ThreadScratch(int8_t *scratch, int64_t bytes, int64_t slot) {
  return static_cast<float *>(static_cast<void *>(scratch + slot * bytes));
}

// Which part of an operand each thread has prepared in its scratch, so that it
// need not do so again for its next range of work.
class PreparedParts {
public:
  explicit PreparedParts(int64_t threads) {
    INGOT_NO_UNROLL
    for (int64_t slot = 0; slot < min(threads, kSlots); ++slot)
      parts_[slot] = -1;
  }

  // Whether the thread must prepare `part`, which it then counts as having.
  bool Claim(int64_t slot, int64_t part) {
    if (slot >= kSlots)
      return true;
    const bool is_new = parts_[slot] != part;
    parts_[slot] = part;
    return is_new;
  }

private:
  static constexpr int64_t kSlots = 64;
  int64_t parts_[kSlots];
};

// Rough cycles, for ParallelFor.
inline int64_t ProductCost(int64_t m, int64_t n, int64_t k) {
  // With few rows, the time goes into reading the right operand.
  return max(m, 8) * n * (k + 8) / 32;
}

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_VECTOR_PRODUCT_BLOCK_H
