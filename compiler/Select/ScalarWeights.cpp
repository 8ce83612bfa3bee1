//===- ScalarWeights.cpp - Weights as a microcontroller reads them --------===//

#include "compiler/Select/ScalarWeights.h"

#include "compiler/Select/PackedWeights.h"
#include "runtime_support/core/narrow_float.h"
#include "runtime_support/kernels/scalar/layout.h"

using namespace ingot;
using namespace ingot_rt::scalar;
using graph::ConstantOp;
using Kind = WeightFormat::Kind;

template <class T, class Encode>
static BlobRef packColumns(ConstantOp weights, Encode encode) {
  auto [k, n] = getMatrixSizes(weights);
  return repack<float, T>(weights.getBlob(), k * n * sizeof(T),
                          [k, n, encode](const float *from, T *to) {
                            for (int64_t i : llvm::seq(k * n))
                              to[i] = encode(from[i % k * n + i / k]);
                          });
}

BlobRef ingot::packFloatColumns(ConstantOp weights) {
  return packColumns<float>(weights, std::identity());
}

int ingot::getScalarFormat(const WeightFormat &format) {
  if (format.kind != Kind::Blocks)
    return format.kind == Kind::F16 ? kHalves : kBfloats;
  return (format.bits == 4 ? kNibbles : kBytes) |
         (format.isCentered ? kCentered : 0);
}

BlobRef ingot::packNarrowColumns(ConstantOp weights,
                                 const WeightFormat &format) {
  if (format.kind != Kind::Blocks)
    return packColumns<int16_t>(weights, format.kind == Kind::F16
                                             ? ingot_rt::EncodeF16
                                             : ingot_rt::EncodeBF16);
  auto [k, n] = getMatrixSizes(weights);
  int64_t rows = format.blockRows, bytes = 0;
  int form = getScalarFormat(format);
  for (int64_t top = 0; top < k; top += rows)
    bytes += n * BlockBytes(form, std::min(rows, k - top));
  return packBlocks(
      weights, format, bytes, [=](const Blocks &blocks, uint8_t *to) {
        for (int64_t column : llvm::seq(n))
          for (int64_t top = 0; top < k; top += rows) {
            int64_t block = top / rows * n + column,
                    count = std::min(rows, k - top);
            std::memcpy(to, &blocks.scales[block], sizeof(float));
            uint8_t *values = to + sizeof(float);
            if (!format.isCentered)
              *values++ = blocks.zeros[block];
            for (int64_t i : llvm::seq(count))
              values[i * format.bits / 8] |=
                  blocks.values[(top + i) * n + column] << i * format.bits % 8;
            to += BlockBytes(form, count);
          }
      });
}

int ingot::findIntegerBits(ConstantOp weights) {
  auto isNibble = [](int8_t weight) { return llvm::isInt<4>(weight); };
  return weights.hasData() && getMatrixSizes(weights).first >= 8 &&
                 llvm::all_of(weights.getBlob()->read().data, isNibble)
             ? 4
             : 8;
}

std::vector<int32_t> ingot::sumColumns(ConstantOp weights) {
  std::vector<int32_t> totals(getMatrixSizes(weights).second);
  Bytes bytes = weights.getBlob()->read();
  for (auto [i, weight] : llvm::enumerate(bytes.data))
    totals[i % totals.size()] += static_cast<int8_t>(weight);
  return totals;
}

std::vector<char> ingot::packIntegerColumns(ConstantOp weights, int bits) {
  auto [k, n] = getMatrixSizes(weights);
  int64_t stride = IntegerColumnBytes(k, bits);
  std::vector<char> columns(n * stride);
  Bytes bytes = weights.getBlob()->read();
  for (int64_t row : llvm::seq(k))
    for (int64_t column : llvm::seq(n)) {
      char weight = bytes.data[row * n + column];
      char &to =
          columns[column * stride + (bits == 8 ? row : row / 8 * 4 + row % 4)];
      to = bits == 8 ? weight
                     : static_cast<char>(to | (weight & 15) << (row & 4));
    }
  return columns;
}

BlobRef ingot::packIntegerMatrix(ConstantOp weights, int bits) {
  std::vector<char> columns;
  std::vector<int32_t> totals;
  auto [k, n] = getMatrixSizes(weights);
  if (weights.hasData()) {
    columns = packIntegerColumns(weights, bits);
    totals = sumColumns(weights);
  }
  Bytes bytes = Bytes::create(
      n * (4 + IntegerColumnBytes(k, bits)) + kIntegerSlack,
      [&](MutableArrayRef<char> to) {
        llvm::copy(totals, reinterpret_cast<int32_t *>(to.data()));
        llvm::copy(columns, &to[4 * n]);
      });
  return std::make_shared<Blob>(bytes.data.size(), [=] { return bytes; });
}
