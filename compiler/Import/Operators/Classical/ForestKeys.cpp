//===- ForestKeys.cpp - Tests of features as tests of keys ----------------===//

#include "compiler/Import/Operators/Classical/ForestKeys.h"

#include <cmath>

using namespace ingot;
using ingot_rt::ForestKey;

int64_t ForestKeys::getOrder(double value, bool isBelow) const {
  if (samplesAreDouble)
    return ingot_rt::OrderOf(value) - isBelow;
  auto nearest = static_cast<float>(value);
  return ingot_rt::OrderOf(nearest) -
         (nearest > value || (isBelow && nearest == value));
}

int64_t ForestKeys::getBound(const Forest::Branch &branch) const {
  return getOrder(branch.threshold, !(branch.outcomes & Forest::Equal));
}

ForestKeys::ForestKeys(const Forest &forest, bool samplesAreDouble,
                       unsigned bits)
    : samplesAreDouble(samplesAreDouble), areBytes(bits == 8) {
  keys.resize(areBytes ? 0 : 1);
  for (bool isEquality : {false, true}) {
    std::map<int64_t, std::vector<int64_t>> orders;
    for (const Forest::Branch &branch : forest.branches)
      if (branch.testsEquality() == isEquality &&
          (isEquality || samplesAreDouble || areBytes))
        orders[branch.feature].push_back(getBound(branch));
    for (auto &[feature, list] : orders) {
      llvm::sort(list);
      list.erase(llvm::unique(list), list.end());
      (isEquality ? categories : ranks)[feature] = {bounds.size(), list.size()};
      llvm::append_range(bounds, list);
    }
  }
}

uint32_t ForestKeys::findBound(std::pair<uint32_t, uint32_t> range,
                               int64_t order) const {
  ArrayRef<int64_t> list = ArrayRef(bounds).slice(range.first, range.second);
  return llvm::lower_bound(list, order) - list.begin();
}

uint32_t ForestKeys::addKey(const ForestKey &key) {
  auto [entry, isNew] = numbers.try_emplace(
      {key.kind, key.feature, key.first_bound, key.missing}, keys.size());
  if (isNew)
    keys.push_back(key);
  return entry->second;
}

ForestKeys::Test ForestKeys::getOpposite(const Forest::Branch &branch) {
  auto feature = static_cast<uint32_t>(branch.feature);
  uint32_t largest = areBytes ? UINT8_MAX : UINT32_MAX;
  uint32_t missing = branch.outcomes & Forest::Missing ? 0 : largest;
  if (!samplesAreDouble && !areBytes)
    return {addKey({ForestKey::kOrder, feature, 0, 0, missing}),
            ingot_rt::KeyOfOrder(static_cast<int32_t>(getBound(branch)))};
  // A feature with more bounds than a key can count has several.
  auto range = ranks.at(feature);
  uint32_t rank = findBound(range, getBound(branch));
  uint32_t skipped = rank - rank % largest;
  return {addKey({ForestKey::kRank, feature, range.first + skipped,
                  std::min(largest, range.second - skipped), missing}),
          rank - skipped};
}

SmallVector<ForestKeys::Test, 1>
ForestKeys::getMembership(int64_t feature, const Forest::Set &set) {
  // One bit is for a missing feature, and a byte's top one is taken.
  const uint32_t width = areBytes ? 6 : 31, missing = 1U << width;
  auto range = categories.at(feature);
  std::map<uint32_t, uint32_t> masks;
  for (double member : set.members) {
    uint32_t position = findBound(range, getOrder(member));
    // No float equals a double that lies between two.
    bool isExact = getOrder(member) != getOrder(member, /*isBelow=*/true);
    masks[position / width] |= uint32_t{isExact} << position % width;
  }
  masks.begin()->second |= set.takesMissing ? missing : 0;

  SmallVector<Test, 1> tests;
  for (auto [group, mask] : masks)
    tests.push_back(
        {addKey({ForestKey::kMember, static_cast<uint32_t>(feature),
                 range.first + group * width,
                 std::min(width, range.second - group * width), missing}),
         0, mask});
  return tests;
}
