//===- StatePairs.h - The inputs and outputs of a state ---------*- C++ -*-===//

#ifndef INGOT_COMPILER_TRANSFORM_STATEPAIRS_H
#define INGOT_COMPILER_TRANSFORM_STATEPAIRS_H

#include "compiler/Import/Import.h"
#include "compiler/Import/Model.h"

namespace ingot {

/// The pairs of names that the patterns match, in the order of the inputs.
/// Throws `FileError` for a pattern that matches none, or a pair that is amiss.
std::vector<ImportOptions::StatePattern>
matchStatePairs(const GraphDef &graph,
                ArrayRef<ImportOptions::StatePattern> patterns);

/// The usual patterns that match pairs of one type and rank.
std::vector<ImportOptions::StatePattern> suggestState(const GraphDef &graph);

/// Moves the pairs' inputs and outputs behind the others. An output is also
/// left in its place if `keepsOutputs`.
void moveStateLast(GraphDef &graph, ArrayRef<ImportOptions::StatePattern> pairs,
                   bool keepsOutputs);

/// Takes the last inputs out of `signature`, and makes them its state. Each of
/// their dimensions that no other input has starts out as a length.
void declareState(ArrayRef<ImportOptions::StatePattern> pairs,
                  ArrayRef<std::string> files, Signature &signature);

/// What saved states know the model by.
uint64_t identifyState(ArrayRef<ImportOptions::StatePattern> pairs,
                       ArrayRef<std::string> files);

} // namespace ingot

#endif // INGOT_COMPILER_TRANSFORM_STATEPAIRS_H
