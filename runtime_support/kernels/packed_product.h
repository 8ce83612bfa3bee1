// The product with packed weights, for any source of the left operand's rows.

#ifndef INGOT_KERNELS_PACKED_PRODUCT_H
#define INGOT_KERNELS_PACKED_PRODUCT_H

#include "kernels/block.h"

namespace ingot_rt::INGOT_ISA {

struct PackedProduct {
  int64_t m, n, k;
  const float *packed_b;
  int64_t max_block_rows; // At most kBlockRows.
  int8_t *scratch;        // Each thread's starts with SumFloats(m, n).
  int64_t scratch_bytes;
};

// Takes row, rows, the rest of the thread's scratch, and where to say where
// those rows of the left operand are.
using RowSource = FunctionRef<int64_t, int64_t, float *, Rows &>;

void Multiply(Env &env, const PackedProduct &product, RowSource source,
              Epilogue epilogue);

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_PACKED_PRODUCT_H
