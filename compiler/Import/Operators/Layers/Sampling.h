//===- Sampling.h - Reading between the elements of a tensor ----*- C++ -*-===//

#ifndef INGOT_COMPILER_IMPORT_OPERATORS_LAYERS_SAMPLING_H
#define INGOT_COMPILER_IMPORT_OPERATORS_LAYERS_SAMPLING_H

#include "compiler/Builder/Expr.h"

namespace ingot {

enum class Interpolation : uint8_t { Nearest, Linear, Cubic };

/// What lies beyond the ends of an axis.
enum class Outside : uint8_t {
  Zeros,
  Border,
  /// Mirrored about the centres of the end elements.
  ReflectCenters,
  /// Mirrored about their outer edges.
  ReflectEdges
};

/// The weight of an element at `distance`, which may be negative, under linear
/// interpolation or Keys's cubic with the coefficient `a`.
Expr getWeight(Interpolation kind, Expr distance, double a = -0.75);

/// Requires that no axis from 2 on is empty, as `sample` needs.
void requireSamples(Expr x);

/// The elements along one axis that a value between them is made of. An index
/// is an int32, and -1 for an element that counts as 0.
struct Tap {
  Expr index, weight;
};
using Taps = SmallVector<Tap, 4>;

/// For a scalar coordinate, or for a tensor of them.
Taps findTaps(Expr coordinate, Dim extent, Interpolation kind, Outside outside);

/// The elements at `index` of taps that are tensors.
SmallVector<Taps> readTaps(ArrayRef<Taps> axes, ArrayRef<Dim> index);

/// Scalar code for a value of `x`, with `axes` from its second axis on, at
/// `image` on the first and `channel` on the last. Each element's product with
/// its weights is combined by `fn`.
Expr sample(Expr x, Dim image, ArrayRef<Taps> axes, Dim channel,
            Fn fn = Fn::Add);

} // namespace ingot

#endif // INGOT_COMPILER_IMPORT_OPERATORS_LAYERS_SAMPLING_H
