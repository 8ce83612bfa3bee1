//===- LoopOver.h - Running a model once per slice --------------*- C++ -*-===//

#ifndef INGOT_COMPILER_CONDITIONS_LOOPOVER_H
#define INGOT_COMPILER_CONDITIONS_LOOPOVER_H

#include "compiler/Conditions/Validity.h"
#include "compiler/Import/Import.h"

namespace ingot {

/// How `--loop-over` cuts the inputs and stacks the outputs.
struct SliceLoop {
  /// The dimension's position among the fields.
  size_t field;
  /// The size at which the model works.
  int64_t step;
  /// Empty for an input that every turn sees whole.
  SmallVector<std::optional<int64_t>> inputAxes;
  SmallVector<int64_t> outputAxes;
};

/// The error says why the model cannot be looped over that dimension.
llvm::Expected<SliceLoop> planSliceLoop(const ImportedModel &model,
                                        const Validity &validity, size_t field);

/// Takes a model imported with the dimension pinned to `loop.step`, and makes
/// it one that takes any multiple of that within the bounds of `dimension`.
void wrapInSliceLoop(ImportedModel &model, const SliceLoop &loop,
                     const DimField &dimension);

} // namespace ingot

#endif // INGOT_COMPILER_CONDITIONS_LOOPOVER_H
