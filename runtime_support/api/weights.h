// Weights in a file of their own, which the caller maps.

#ifndef INGOT_API_WEIGHTS_H
#define INGOT_API_WEIGHTS_H

#include "core/model.h"

namespace ingot_rt {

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

// Sets `env.weights` if the context holds the file that the library was built
// with, as far as its header and its length tell.
void FindExternalWeights(Env &env, uint64_t build_id, uint64_t bytes);

// Also reads the whole file, and compares its checksum.
ingot_status CheckWeights(const Model &model, ingot_context *context);

} // namespace ingot_rt

#endif // INGOT_API_WEIGHTS_H
