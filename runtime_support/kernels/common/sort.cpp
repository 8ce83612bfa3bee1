#include "ingot_runtime/kernels/common/sort.h"

namespace ingot_rt::INGOT_ISA {
namespace {

// Up to this many entries move less than the counts of a radix take.
constexpr int64_t kFewEntries = 48;

void SortByInsertion(SortEntry *entries, int64_t count) {
  for (int64_t i = 1; i < count; ++i) {
    const SortEntry moving = entries[i];
    int64_t place = i;
    for (; place > 0 && entries[place - 1] > (moving | UINT32_MAX); --place)
      entries[place] = entries[place - 1];
    entries[place] = moving;
  }
}

} // namespace

INGOT_SHARED void SortByHighHalves(SortEntry *&entries, SortEntry *&spare,
                                   int64_t count) {
  if (count <= kFewEntries)
    return SortByInsertion(entries, count);
  uint64_t differing = 0;
  for (int64_t i = 0; i < count; ++i)
    differing |= entries[i] ^ entries[0];
  for (int shift = 32; shift < 64; shift += 8) {
    if (static_cast<uint8_t>(differing >> shift) == 0)
      continue;
    SortEntry *from = entries, *to = spare;
    uint32_t places[256] = {};
    for (int64_t i = 0; i < count; ++i)
      ++places[static_cast<uint8_t>(from[i] >> shift)];
    uint32_t before = 0;
    for (uint32_t &place : places) {
      const uint32_t size = place;
      place = before;
      before += size;
    }
    for (int64_t i = 0; i < count; ++i) {
      const SortEntry entry = from[i];
      to[places[static_cast<uint8_t>(entry >> shift)]++] = entry;
    }
    entries = to;
    spare = from;
  }
}

} // namespace ingot_rt::INGOT_ISA
