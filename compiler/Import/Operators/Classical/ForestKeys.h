//===- ForestKeys.h - Tests of features as tests of keys --------*- C++ -*-===//

#ifndef INGOT_COMPILER_IMPORT_OPERATORS_CLASSICAL_FORESTKEYS_H
#define INGOT_COMPILER_IMPORT_OPERATORS_CLASSICAL_FORESTKEYS_H

#include "compiler/Import/Operators/Classical/Forest.h"
#include "runtime_support/kernels/common/forest_layout.h"

#include <map>

namespace ingot {

/// Chooses the keys that the runtime makes of a row, so that each branch is a
/// comparison of one with a constant.
class ForestKeys {
public:
  /// Holds if the key, after the mask, is above the threshold.
  struct Test {
    uint32_t key, threshold, mask = UINT32_MAX;
  };

  /// Keys have 8 or 32 `bits`. Of the latter, the first is always 0.
  ForestKeys(const Forest &forest, bool samplesAreDouble, unsigned bits);

  /// Holds where the branch, which tests an order, is false.
  Test getOpposite(const Forest::Branch &branch);
  /// One of them holds if the feature is in the set. There is at least one.
  SmallVector<Test, 1> getMembership(int64_t feature, const Forest::Set &set);

  std::vector<ingot_rt::ForestKey> keys;
  std::vector<int64_t> bounds;

private:
  using Orders = std::map<int64_t, std::pair<uint32_t, uint32_t>>;

  /// The order of the largest sample that is at most `value`, or is below it.
  int64_t getOrder(double value, bool isBelow = false) const;
  int64_t getBound(const Forest::Branch &branch) const;
  uint32_t findBound(std::pair<uint32_t, uint32_t> range, int64_t order) const;
  uint32_t addKey(const ingot_rt::ForestKey &key);

  bool samplesAreDouble, areBytes;
  /// For each feature, where its bounds begin and how many there are.
  Orders ranks, categories;
  DenseMap<std::tuple<int32_t, uint32_t, uint32_t, uint32_t>, uint32_t> numbers;
};

} // namespace ingot

#endif // INGOT_COMPILER_IMPORT_OPERATORS_CLASSICAL_FORESTKEYS_H
