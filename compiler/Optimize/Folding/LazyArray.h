//===- LazyArray.h - Recipes for constant tensors ---------------*- C++ -*-===//
//
// Each function here only writes a recipe. Elements are read and computed when
// the resulting blob is read, by loops that are fast enough for whole weights.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_COMPILER_OPTIMIZE_FOLDING_LAZYARRAY_H
#define INGOT_COMPILER_OPTIMIZE_FOLDING_LAZYARRAY_H

#include "compiler/Builder/Number.h"

#include <cstring>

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

  /// Follows the recipe now, and keeps the result.
  LazyArray evaluate() const;

  /// Dense unless it repeats: reading across transposed rows misses the cache.
  LazyArray inRows() const {
    return llvm::is_contained(strides, 0) ? *this : reshape(shape);
  }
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

/// Evenly spaced elements, of any alignment.
struct Row {
  const char *data;
  /// In bytes.
  int64_t step;

  template <class T>
  T get(int64_t i) const {
    T value;
    std::memcpy(&value, data + i * step, sizeof(T));
    return value;
  }
  Number getNumber(DType type, int64_t i) const {
    return Number::ofBits(
        type, graph::loadBits({data + i * step, getByteWidth(type)}, type, 0));
  }
};

/// Computes one row of results from a row of each operand.
using RowFunction = std::function<void(ArrayRef<Row>, MutableArrayRef<char>)>;

/// Applies `fn` to operands of these `types`, for `count` elements in all.
RowFunction getRowFunction(Fn fn, DType type, SmallVector<DType> types,
                           int64_t count);

LazyArray applyToArrays(Fn fn, DType type, ArrayRef<LazyArray> operands);

} // namespace ingot

#endif // INGOT_COMPILER_OPTIMIZE_FOLDING_LAZYARRAY_H
