//===- Learning.h - What the classical models share -------------*- C++ -*-===//

#ifndef INGOT_COMPILER_IMPORT_OPERATORS_CLASSICAL_LEARNING_H
#define INGOT_COMPILER_IMPORT_OPERATORS_CLASSICAL_LEARNING_H

#include "compiler/Import/Operators/Support.h"

namespace ingot {

/// The elements of a tensor attribute.
SmallVector<Number> getElements(Node &n, StringRef name);
SmallVector<Number> getIntegerElements(Node &n, StringRef name);
/// Fails unless the attribute `name` has `expected` entries.
void checkLength(Node &n, const Twine &name, size_t length, size_t expected);

/// The first input as [samples, features]; a vector is one sample.
Expr getSamples(Node &n, DType type);

/// In the order of TreeEnsemble's numbers.
enum class PostTransform : uint8_t {
  None,
  Softmax,
  Logistic,
  SoftmaxZero,
  Probit
};
PostTransform getPostTransform(Node &n);
/// Takes [samples, targets].
Expr transformScores(Expr scores, PostTransform transform);

/// A classifier's labels, from the attribute `name`. They may be strings.
SmallVector<Number> getClassLabels(Node &n, StringRef name);
/// For each row of [samples, classes], the label of the first highest merit.
Expr pickLabels(Expr merits, ArrayRef<Number> labels);

} // namespace ingot

#endif // INGOT_COMPILER_IMPORT_OPERATORS_CLASSICAL_LEARNING_H
