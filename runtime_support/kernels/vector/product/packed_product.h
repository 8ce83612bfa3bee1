// The product with packed weights, whose left operand may have to be gathered.

#ifndef INGOT_KERNELS_VECTOR_PRODUCT_PACKED_PRODUCT_H
#define INGOT_KERNELS_VECTOR_PRODUCT_PACKED_PRODUCT_H

#include "ingot_runtime/kernels/vector/product/block.h"

namespace ingot_rt::INGOT_ISA {

// Takes row, rows and a buffer, into which it writes those rows of the left
// operand.
using Gather = FunctionRef<int64_t, int64_t, float *>;

// A matrix of float32 that PackWeights has packed, unless the other members say
// otherwise.
struct PackedWeights {
  PackedWeights(const float *data) : data(data) {}

  const float *data;
  int64_t row_floats = kPanelWidth;
  // The rows of each panel that the product leaves out.
  int64_t unused_rows = 0;
  const TileTable *tiles = nullptr;
  const Pairing *pairing = nullptr;
  // For weights that no tile can read: takes a block of the whole depth, its
  // first column and kWidenedBytes of scratch, and fills the block's sums.
  const FunctionRef<const Block &, int64_t, float *> *multiply = nullptr;
};

struct PackedProduct {
  int64_t m, n, k;
  Rows a; // With `gather`, only the stride counts.
  const Gather *gather;
  const PackedWeights &b;
  int64_t max_block_rows; // At most kBlockRows.
  int8_t *scratch;        // Per thread, SumFloats(m, n) and then the buffer.
  int64_t scratch_bytes;  // Without kWidenedBytes.
};

// The stride of a left operand that is rounded to pairs without being gathered.
inline int64_t PairStride(int64_t k) { return PadToPanels(ceilDiv(k, 2)); }

// A plain epilogue needs weights that tiles can read.
void Multiply(Env &env, const PackedProduct &product,
              const AnyEpilogue &epilogue);

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_VECTOR_PRODUCT_PACKED_PRODUCT_H
