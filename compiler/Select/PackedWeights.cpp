//===- PackedWeights.cpp - Constants in the layouts of the tuned kernels --===//

#include "compiler/Select/PackedWeights.h"

#include "compiler/Optimize/Folding/LazyArray.h"
#include "runtime_support/core/narrow_float.h"
#include "runtime_support/kernels/scalar/layout.h"
#include "runtime_support/kernels/vector/integer/integer_packing.h"
#include "runtime_support/kernels/vector/product/narrow_layout.h"

#include <cmath>

using namespace ingot;
using namespace ingot_rt;
using graph::ConstantOp;

static std::pair<int64_t, int64_t> getMatrixSizes(ConstantOp weights) {
  ArrayRef<Dim> shape = graph::getShape(weights);
  return {product(weights.getContext(), shape.drop_back()).getConstantTerm(),
          shape.back().getConstantTerm()};
}

BlobRef ingot::packFloats(ConstantOp weights) {
  auto [k, n] = getMatrixSizes(weights);
  return repack<float, float>(weights.getBlob(),
                              PackedWeightCount(k, n) * kFloatBytes,
                              [k, n](const float *from, float *to) {
                                PackWeights(from, n, 1, k, n, to);
                              });
}

BlobRef ingot::reorderAxes(ConstantOp weights, ArrayRef<int64_t> permutation) {
  auto shape = llvm::map_to_vector(graph::getShape(weights), [](Dim size) {
    return size.getConstantTerm();
  });
  return LazyArray::ofDense(graph::getDType(weights), shape, weights.getBlob())
      .transpose(permutation)
      .getDense();
}

BlobRef ingot::packIntegers(ConstantOp weights) {
  auto [k, n] = getMatrixSizes(weights);
  return repack<int8_t, int8_t>(weights.getBlob(), PackedIntegerBytes(k, n),
                                [k, n](const int8_t *from, int8_t *to) {
                                  PackIntegerWeights(from, k, n, to);
                                });
}

BlobRef ingot::packColumns(ConstantOp weights) {
  auto [k, n] = getMatrixSizes(weights);
  DType type = graph::getDType(weights);
  BlobRef columns = LazyArray::ofDense(type, {k, n}, weights.getBlob())
                        .transpose({1, 0})
                        .getDense();
  int64_t bytes = columns->getSize();
  return repack<char, char>(
      columns, bytes + (type == DType::I8 ? scalar::kIntegerSlack : 0),
      [=](const char *from, char *to) { std::copy_n(from, bytes, to); });
}

/// Spreads the 256 values evenly over the range of each block and 0.
static void quantizeBlocks(const BlockLayout &layout, int64_t n,
                           const float *weights, uint8_t *out) {
  std::vector<uint8_t> values(layout.k * n), zeros;
  std::vector<float> scales;
  for (int64_t top = 0; top < layout.k; top += layout.block_rows) {
    int64_t end = std::min(top + layout.block_rows, layout.k) * n;
    std::vector<float> lowest(n), highest(n);
    for (int64_t row = top * n; row < end; row += n)
      for (int64_t column = 0; column < n; ++column) {
        lowest[column] = std::min(lowest[column], weights[row + column]);
        highest[column] = std::max(highest[column], weights[row + column]);
      }
    for (auto [low, high] : llvm::zip(lowest, highest)) {
      scales.push_back(std::max((high - low) / 255, 1e-30F));
      zeros.push_back(static_cast<uint8_t>(std::lround(-low / scales.back())));
    }
    size_t first = scales.size() - n;
    for (int64_t row = top * n; row < end; row += n)
      for (int64_t column = 0; column < n; ++column) {
        float value = weights[row + column] / scales[first + column] +
                      static_cast<float>(zeros[first + column]);
        values[row + column] =
            static_cast<uint8_t>(std::lround(std::clamp(value, 0.0F, 255.0F)));
      }
  }
  PackBlocks(layout, n, values.data(), scales.data(), zeros.data(), out);
}

static BlobRef packBlocks(ConstantOp weights, const WeightFormat &format) {
  auto [k, n] = getMatrixSizes(weights);
  BlockLayout layout = {format.bits, format.blockRows, k, format.mantissaBits,
                        format.isCentered};
  int64_t bytes = ingot_rt::ceilDiv(n, kPanelWidth) * BlockPanelBytes(layout);
  auto *dialect = weights.getContext()->getLoadedDialect<graph::GraphDialect>();
  BlobRef values = format.values ? dialect->lookupBlob(format.values) : nullptr;
  if (!values)
    return repack<float, uint8_t>(weights.getBlob(), bytes,
                                  [layout, n](const float *from, uint8_t *to) {
                                    quantizeBlocks(layout, n, from, to);
                                  });

  BlobRef scales = dialect->lookupBlob(format.scales),
          zeros = dialect->lookupBlob(format.zeros);
  return repack<uint8_t, uint8_t>(
      values, bytes,
      [layout, n, scales, zeros](const uint8_t *from, uint8_t *to) {
        PackBlocks(layout, n, from,
                   reinterpret_cast<const float *>(scales->read().data.data()),
                   reinterpret_cast<const uint8_t *>(zeros->read().data.data()),
                   to);
      });
}

BlobRef ingot::packNarrow(ConstantOp weights, const WeightFormat &format) {
  using enum WeightFormat::Kind;
  if (format.kind == Blocks)
    return packBlocks(weights, format);
  auto [k, n] = getMatrixSizes(weights);
  int64_t group = format.kind == Pairs ? 2 : 1;
  auto *encode = format.kind == F16 ? EncodeF16 : EncodeBF16;
  return repack<float, int16_t>(
      weights.getBlob(), PackedHalfBytes(k, n, group),
      [k, n, group, encode](const float *from, int16_t *to) {
        PackHalves(from, k, n, group, encode, to);
      });
}
