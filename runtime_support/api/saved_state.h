// A state as bytes that any build of its model can load.
//
// All is in little-endian words of 8 bytes. After the header, each tensor has
// its ONNX type, its rank, its shape and then its dense elements, which zeros
// fill up to a whole word. A state that has not run has no tensors.

#ifndef INGOT_API_SAVED_STATE_H
#define INGOT_API_SAVED_STATE_H

#include "ingot_runtime/api/state.h"

namespace ingot_rt {

struct SavedStateHeader {
  char magic[8];
  uint64_t version;
  uint64_t identity;
  // Of all that follows the header.
  uint64_t bytes, checksum;
};

constexpr char kStateMagic[] = "INGOTSTA";
constexpr uint64_t kStateVersion = 1;

ingot_status SaveState(const Model &model, ingot_context *context,
                       const ingot_state *state, void *data, size_t *bytes,
                       int64_t *dims);
ingot_status LoadState(const Model &model, ingot_context *context,
                       ingot_state *state, const void *data, size_t bytes,
                       int64_t *dims);

} // namespace ingot_rt

#endif // INGOT_API_SAVED_STATE_H
