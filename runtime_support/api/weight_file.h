// The format of a weight file, for the compiler and the runtime alike.

#ifndef INGOT_API_WEIGHT_FILE_H
#define INGOT_API_WEIGHT_FILE_H

#include <stdint.h>

namespace ingot_rt {

// The start of a weight file, in little-endian order. The weights follow it.
struct WeightsHeader {
  char magic[8];
  uint64_t version;
  uint64_t build_id;
  uint64_t bytes;
  uint64_t checksum;
  uint64_t reserved[3];
};

constexpr char kWeightsMagic[] = "INGOTWTS";
constexpr uint64_t kWeightsVersion = 1;

// Detects damage, not tampering. Each step is a bijection of the state, so a
// change within one word always shows.
class WeightsChecksum {
public:
  // Takes the next eight bytes, as a little-endian number.
  void Add(uint64_t word) {
    state_ = (state_ ^ word) * 0x9E3779B97F4A7C15;
    state_ ^= state_ >> 32;
  }
  uint64_t Value() const { return state_; }

private:
  uint64_t state_ = 1;
};

} // namespace ingot_rt

#endif // INGOT_API_WEIGHT_FILE_H
