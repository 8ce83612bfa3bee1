//===- PackedWeights.cpp - Constants in the layouts of the tuned kernels --===//

#include "compiler/Select/PackedWeights.h"

#include "compiler/Optimize/Folding/LazyArray.h"
#include "runtime_support/core/narrow_float.h"
#include "runtime_support/kernels/vector/integer/integer_packing.h"
#include "runtime_support/kernels/vector/product/narrow_layout.h"

#include <cmath>

using namespace ingot;
using namespace ingot_rt;
using graph::ConstantOp;

std::pair<int64_t, int64_t> ingot::getMatrixSizes(ConstantOp weights) {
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

/// Spreads the 256 values evenly over the range of each block and 0.
static void quantizeBlocks(int64_t k, int64_t n, int64_t rows,
                           const float *weights,
                           function_ref<void(const Blocks &)> take) {
  std::vector<uint8_t> values(k * n), zeros;
  std::vector<float> scales;
  for (int64_t top = 0; top < k; top += rows) {
    int64_t end = std::min(top + rows, k) * n;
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
  take({values.data(), scales.data(), zeros.data()});
}

BlobRef
ingot::packBlocks(ConstantOp weights, const WeightFormat &format, int64_t bytes,
                  const std::function<void(const Blocks &, uint8_t *)> &pack) {
  auto [k, n] = getMatrixSizes(weights);
  auto *dialect = weights.getContext()->getLoadedDialect<graph::GraphDialect>();
  BlobRef values = format.values ? dialect->lookupBlob(format.values) : nullptr;
  if (!values)
    return repack<float, uint8_t>(
        weights.getBlob(), bytes, [=](const float *from, uint8_t *to) {
          quantizeBlocks(k, n, format.blockRows, from,
                         [&](const Blocks &blocks) { pack(blocks, to); });
        });

  BlobRef scales = dialect->lookupBlob(format.scales),
          zeros = dialect->lookupBlob(format.zeros);
  return repack<uint8_t, uint8_t>(
      values, bytes, [=](const uint8_t *from, uint8_t *to) {
        pack({from, reinterpret_cast<const float *>(scales->read().data.data()),
              reinterpret_cast<const uint8_t *>(zeros->read().data.data())},
             to);
      });
}

static BlobRef packBlockPanels(ConstantOp weights, const WeightFormat &format) {
  auto [k, n] = getMatrixSizes(weights);
  BlockLayout layout = {format.bits, format.blockRows, k, format.mantissaBits,
                        format.isCentered};
  return packBlocks(weights, format,
                    ingot_rt::ceilDiv(n, kPanelWidth) * BlockPanelBytes(layout),
                    [layout, n](const Blocks &blocks, uint8_t *to) {
                      PackBlocks(layout, n, blocks.values, blocks.scales,
                                 blocks.zeros, to);
                    });
}

BlobRef ingot::packNarrow(ConstantOp weights, const WeightFormat &format) {
  using enum WeightFormat::Kind;
  if (format.kind == Blocks)
    return packBlockPanels(weights, format);
  auto [k, n] = getMatrixSizes(weights);
  int64_t group = format.kind == Pairs ? 2 : 1;
  auto *encode = format.kind == F16 ? EncodeF16 : EncodeBF16;
  return repack<float, int16_t>(
      weights.getBlob(), PackedHalfBytes(k, n, group),
      [k, n, group, encode](const float *from, int16_t *to) {
        PackHalves(from, k, n, group, encode, to);
      });
}
