//===- Quantization.h - Arithmetic on quantised tensors ---------*- C++ -*-===//
//
// Every quantised operator is written with these, so the optimiser meets one
// form of each step. Scales and zero points broadcast against the data, and a
// null zero point means 0.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_COMPILER_IMPORT_OPERATORS_LAYERS_QUANTIZATION_H
#define INGOT_COMPILER_IMPORT_OPERATORS_LAYERS_QUANTIZATION_H

#include "compiler/Import/Operators/Support.h"

namespace ingot {

/// Stands for `(values - zero) * scale`.
struct Quantized {
  Expr values, scale, zero;

  /// `values - zero` in int32, whose products are exact.
  Expr getCentered() const;
  /// In float32.
  Expr dequantize() const;
};

/// Rounds halves to even, adds `zero`, and saturates to the integer `type`.
Expr roundToInteger(Expr scaled, Expr zero, DType type);
/// To uint8, with the range of `x` widened to include 0.
Quantized quantizeDynamically(Expr x);
/// The exact product times both scales, in float32.
Expr multiplyQuantized(const Quantized &lhs, const Quantized &rhs);

/// Shapes a scale or a zero point to broadcast against `data`. It has one
/// element, or one for each position along `axis`. Null stays null.
Expr perAxis(Expr parameter, Expr data, int64_t axis);
/// The same, for one element alone.
Expr perTensor(Expr parameter);
/// The same, with one element for each run of `blockSize` along `axis`.
Expr perBlock(Expr parameter, Expr data, int64_t axis, int64_t blockSize);

/// The inputs from `first` on: values, their one scale and their zero point.
Quantized getPerTensor(Node &n, size_t first);
/// A factor of a matrix product, whose parameters may vary along the axis that
/// is not summed over: -2 on the left, and -1 on the right.
Quantized getFactor(Expr values, Expr scale, Expr zero, int64_t freeAxis);
/// QLinearConv of `x`, channels first, with the node's other inputs.
Expr buildQLinearConv(Node &n, Expr x);

} // namespace ingot

#endif // INGOT_COMPILER_IMPORT_OPERATORS_LAYERS_QUANTIZATION_H
