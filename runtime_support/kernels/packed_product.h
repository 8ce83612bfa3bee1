// The product with packed weights, whose left operand may have to be gathered.

#ifndef INGOT_KERNELS_PACKED_PRODUCT_H
#define INGOT_KERNELS_PACKED_PRODUCT_H

#include "kernels/block.h"

namespace ingot_rt::INGOT_ISA {

// Takes row, rows and a buffer, into which it writes those rows of the left
// operand.
using Gather = FunctionRef<int64_t, int64_t, float *>;

struct PackedProduct {
  int64_t m, n, k;
  Rows a; // With `gather`, only the stride counts.
  const Gather *gather;
  const float *packed_b;
  int64_t max_block_rows; // At most kBlockRows.
  int8_t *scratch;        // Per thread, SumFloats(m, n) and then the buffer.
  int64_t scratch_bytes;
};

void Multiply(Env &env, const PackedProduct &product, Epilogue epilogue);

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_PACKED_PRODUCT_H
