//===- PackedWeights.h - Constants in the kernels' layouts ------*- C++ -*-===//

#ifndef INGOT_COMPILER_SELECT_PACKEDWEIGHTS_H
#define INGOT_COMPILER_SELECT_PACKEDWEIGHTS_H

#include "compiler/Builder/WeightFormat.h"

namespace ingot {

/// On a float32 matrix that loops, too, read as `packFloats` lays it out.
constexpr StringLiteral inPanelsAttribute = "in_panels";

/// A blob of `bytes` that `pack` fills, from zeros and the elements of
/// `source`.
template <class From, class To, class Pack>
BlobRef repack(BlobRef source, int64_t bytes, Pack pack) {
  return std::make_shared<Blob>(bytes, [=] {
    Bytes input = source->read();
    // External data may lie at any offset of its file.
    if (!llvm::isAddrAligned(llvm::Align::Of<From>(), input.data.data()))
      input = Bytes::create(input.data.size(), [&](MutableArrayRef<char> copy) {
        llvm::copy(input.data, copy.begin());
      });
    return Bytes::create(bytes, [&](MutableArrayRef<char> output) {
      pack(reinterpret_cast<const From *>(input.data.data()),
           reinterpret_cast<To *>(output.data()));
    });
  });
}

/// Each takes a constant as a matrix whose columns are its last axis, and only
/// writes a recipe. The layouts are in `runtime_support`.
BlobRef packFloats(graph::ConstantOp weights);
BlobRef packNarrow(graph::ConstantOp weights, const WeightFormat &format);
BlobRef packIntegers(graph::ConstantOp weights);

/// Its rows and columns.
std::pair<int64_t, int64_t> getMatrixSizes(graph::ConstantOp weights);

/// A byte for each weight, and a scale and a zero for each block of a column.
struct Blocks {
  const uint8_t *values;
  const float *scales;
  const uint8_t *zeros;
};
/// A blob that `pack` fills, from zeros and the model's blocks or else new
/// ones.
BlobRef packBlocks(graph::ConstantOp weights, const WeightFormat &format,
                   int64_t bytes,
                   const std::function<void(const Blocks &, uint8_t *)> &pack);

/// The recipe for a transpose of a constant.
BlobRef reorderAxes(graph::ConstantOp weights, ArrayRef<int64_t> permutation);

} // namespace ingot

#endif // INGOT_COMPILER_SELECT_PACKEDWEIGHTS_H
