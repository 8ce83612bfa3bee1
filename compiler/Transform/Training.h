//===- Training.h - A step of training around a model -----------*- C++ -*-===//

#ifndef INGOT_COMPILER_TRANSFORM_TRAINING_H
#define INGOT_COMPILER_TRANSFORM_TRAINING_H

#include "compiler/Builder/GraphBuilder.h"
#include "compiler/Import/Import.h"

namespace ingot {

/// What the names of an optimiser's tensors start with, in a state and its
/// file.
constexpr StringLiteral optimizerPrefix = "optimizer.";

inline bool isBuiltInLoss(StringRef loss) {
  return loss == "cross-entropy" || loss == "mse";
}

/// Completes a state that has the weights that learn with the optimiser's
/// tensors.
void declareOptimizer(StringRef optimizer, StateSignature &state);

/// Adds `target` and `learning_rate` to the inputs, as far as they are needed.
/// `subject` is the model's first output, or else the loss. False if neither
/// is.
bool declareTrainingInputs(const ImportOptions &options, Expr subject,
                           Signature &signature);

struct TrainingStep {
  Expr loss;
  /// Of the optimiser `none`: one for each weight.
  SmallVector<Expr> gradients;
  SmallVector<Expr> nextState;
};

/// `inputs` are those that `declareTrainingInputs` has added.
TrainingStep buildTrainingStep(const ImportOptions::Training &options,
                               Expr subject, ArrayRef<Expr> inputs,
                               ArrayRef<Expr> state);

} // namespace ingot

#endif // INGOT_COMPILER_TRANSFORM_TRAINING_H
