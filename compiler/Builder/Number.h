//===- Number.h - Elements known at compile time ----------------*- C++ -*-===//

#ifndef INGOT_COMPILER_BUILDER_NUMBER_H
#define INGOT_COMPILER_BUILDER_NUMBER_H

#include "dialects/Dim/Facts.h"
#include "dialects/Graph/GraphOps.h"

namespace ingot {

/// A scalar that is a constant, or a formula in the sizes.
class Number {
public:
  /// Wraps to an integer type, and rounds to a float type.
  static Number ofInteger(DType type, int64_t value);
  /// Converts as `Fn::Cast` does.
  static Number ofReal(DType type, double value);
  static Number ofBits(DType type, uint64_t bits);
  /// For a Bool the formula must be 0 or 1.
  static Number ofSize(DType type, Dim value);
  /// The float nearest to a quotient of sizes.
  static Number ofRatio(DType type, Dim numerator, Dim denominator);
  /// The value of a `graph.scalar`.
  static Number ofAttribute(TypedAttr value);

  /// What `fn` starts from when it combines many elements.
  static Number getIdentity(Fn fn, DType type);

  DType getType() const { return type; }
  bool isConstant() const { return !numerator; }

  /// These four are for constants; the first for those that are not floats.
  int64_t getInteger() const;
  double getReal() const;
  uint64_t getBits() const { return bits; }
  TypedAttr getAttribute(MLIRContext *context) const;

  /// The formula of an integer or a Bool; null for a float.
  Dim getSize(MLIRContext *context) const;
  /// Of a number that is not constant. An integer's denominator is 1.
  Dim getNumerator() const { return numerator; }
  Dim getDenominator() const { return denominator; }
  /// What must hold for the formula to be the value: every number format that
  /// it has passed through kept it exactly. Null if nothing is needed.
  Cond getExactness() const { return exactness; }
  void addExactness(Cond cond);

private:
  DType type = DType::I64;
  uint64_t bits = 0;
  Dim numerator, denominator;
  Cond exactness;
};

/// The elements of dense data.
SmallVector<Number> decodeNumbers(const Bytes &bytes, DType type);

/// Applies `fn` to constants, as generated code without fused multiply-adds
/// does.
Number foldConstants(Fn fn, DType result, ArrayRef<Number> operands);

/// Applies `fn` to any numbers. Empty unless the result is exactly a formula.
std::optional<Number>
foldNumbers(Fn fn, DType result, ArrayRef<Number> operands, const Facts &facts);

} // namespace ingot

#endif // INGOT_COMPILER_BUILDER_NUMBER_H
