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

/// Scalar code for the value of `x` at `point` on its last axes, and at the
/// indices `plane` on the others.
Expr sample(Expr x, ArrayRef<Dim> plane, ArrayRef<Expr> point,
            Interpolation kind, Outside outside);

} // namespace ingot

#endif // INGOT_COMPILER_IMPORT_OPERATORS_LAYERS_SAMPLING_H
