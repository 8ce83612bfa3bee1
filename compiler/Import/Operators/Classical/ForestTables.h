//===- ForestTables.h - Trees as the runtime reads them ---------*- C++ -*-===//

#ifndef INGOT_COMPILER_IMPORT_OPERATORS_CLASSICAL_FORESTTABLES_H
#define INGOT_COMPILER_IMPORT_OPERATORS_CLASSICAL_FORESTTABLES_H

#include "compiler/Import/Operators/Classical/Forest.h"

namespace ingot {

/// The operands of the runtime's `PredictForest`.
struct ForestTables {
  int form = 0;
  std::vector<uint32_t> header, nodes, votes, sweep;
  std::vector<int64_t> bounds;
  std::vector<double> weights;
  int64_t scratchBytes = 0;
};

template <class T>
void appendWords(std::vector<uint32_t> &words, const T &item) {
  llvm::append_range(words,
                     std::bit_cast<std::array<uint32_t, sizeof(T) / 4>>(item));
}

/// Adds the form that vectors can run, if the trees are small and that is
/// faster than walking them. `getPayload` gives a leaf's threshold.
void addSweep(const Forest &forest, bool samplesAreDouble,
              function_ref<uint32_t(int64_t)> getPayload, ForestTables &tables);

/// The forest is valid, and no branch tests for Greater or against NaN. `order`
/// has each branch before its children. Sums are in `type`.
ForestTables layOut(const Forest &forest, ArrayRef<int64_t> order,
                    bool samplesAreDouble, int64_t targets, Fn fn, DType type);

} // namespace ingot

#endif // INGOT_COMPILER_IMPORT_OPERATORS_CLASSICAL_FORESTTABLES_H
