//===- ConstantTable.h - The tensors known at compile time ------*- C++ -*-===//

#ifndef INGOT_COMPILER_OPTIMIZE_FOLDING_CONSTANTTABLE_H
#define INGOT_COMPILER_OPTIMIZE_FOLDING_CONSTANTTABLE_H

#include "compiler/Builder/GraphBuilder.h"
#include "compiler/Optimize/Folding/LazyArray.h"

namespace ingot {

/// A tensor that follows from constants alone.
struct KnownTensor {
  LazyArray array;
  /// That of the largest constant that it comes from.
  StringRef name;
  /// How many elements the constants that it comes from hold.
  int64_t sourceCount = 0;
  /// How many recipes run to read it, counting a shared one each time.
  int64_t recipes = 0;
  /// Whether it is a view that shows elements more than once.
  bool repeats = false;
};

class ConstantTable {
public:
  /// Notes the result of `op` if it is known and no larger than a constant may
  /// grow. The tensors that `op` reads must have been added.
  void add(GraphBuilder &b, Operation *op);
  const KnownTensor *lookup(Value tensor) const;

private:
  DenseMap<Value, KnownTensor> known;
  /// What is left for interpreting scalar code, in the whole model.
  int64_t stepsLeft = 32'000'000;
};

} // namespace ingot

#endif // INGOT_COMPILER_OPTIMIZE_FOLDING_CONSTANTTABLE_H
