//===- LazyArray.h - Recipes for constant tensors ---------------*- C++ -*-===//
//
// Each function here only writes a recipe. Elements are read and computed when
// the resulting blob is read, by loops that are fast enough for whole weights.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_COMPILER_OPTIMIZE_LAZYARRAY_H
#define INGOT_COMPILER_OPTIMIZE_LAZYARRAY_H

#include "dialects/Graph/GraphOps.h"

namespace ingot {

using Sizes = SmallVector<int64_t, 4>;

/// A strided view of a blob. The offset and strides count elements.
struct LazyArray {
  DType type = DType::F32;
  BlobRef blob;
  Sizes shape, strides;
  int64_t offset = 0;

  static LazyArray ofDense(DType type, ArrayRef<int64_t> shape, BlobRef blob);
  /// `fill` gets zeroed memory for the dense elements.
  static LazyArray ofRecipe(DType type, ArrayRef<int64_t> shape,
                            std::function<void(MutableArrayRef<char>)> fill);

  int64_t getCount() const;
  bool isContiguous() const;
  /// The elements in row-major order.
  BlobRef getDense() const;
  Bytes readDense() const { return getDense()->read(); }

  LazyArray broadcast(ArrayRef<int64_t> to) const;
  LazyArray reshape(ArrayRef<int64_t> to) const;
  LazyArray transpose(ArrayRef<int64_t> permutation) const;
  LazyArray slice(ArrayRef<int64_t> starts, ArrayRef<int64_t> sizes,
                  ArrayRef<int64_t> steps) const;
};

/// Joins neighbouring axes that are contiguous in all of `arrays`, which have
/// one shape, and drops those of size 1. At least one axis is left.
void mergeAxes(MutableArrayRef<LazyArray> arrays);

/// Calls `visit` with each array's offset for each index along the leading
/// `rank` axes, in row-major order.
void forEachOffset(ArrayRef<LazyArray> arrays, size_t rank,
                   function_ref<void(ArrayRef<int64_t>)> visit);

LazyArray concatArrays(ArrayRef<LazyArray> parts, size_t axis);
/// `before` is not negative, and `input` fits in the result.
LazyArray padArray(const LazyArray &input, const LazyArray &fill,
                   ArrayRef<int64_t> before, ArrayRef<int64_t> shape);
/// The positions are in range.
LazyArray gatherArray(const LazyArray &input, std::vector<int64_t> positions,
                      size_t axis, ArrayRef<int64_t> shape);

LazyArray applyToArrays(Fn fn, DType type, ArrayRef<LazyArray> operands);
LazyArray reduceArray(Fn fn, const LazyArray &input, ArrayRef<int64_t> axes);
/// `[..., K]` times `[K, N]`, in float32.
LazyArray multiplyArrays(const LazyArray &lhs, const LazyArray &rhs);

} // namespace ingot

#endif // INGOT_COMPILER_OPTIMIZE_LAZYARRAY_H
