// The state of a step of training, saved as a safetensors file.
//
// All shapes are fixed, so the compiler writes the header, but for its
// checksum. The header starts with its metadata, laid out as learned_file.h
// says.

#ifndef INGOT_API_LEARNED_STATE_H
#define INGOT_API_LEARNED_STATE_H

#include "ingot_runtime/api/state.h"

namespace ingot_rt {

struct LearnedFile {
  // The JSON, filled up to a multiple of 8 bytes.
  const char *header;
  int64_t header_bytes, data_bytes;
  // Of each of the state's tensors, within the data.
  const int64_t *offsets;
};

ingot_status SaveLearned(const LearnedFile &file, const Model &model,
                         ingot_context *context, const ingot_state *state,
                         void *data, size_t *bytes, int64_t *dims);
ingot_status LoadLearned(const LearnedFile &file, const Model &model,
                         ingot_context *context, ingot_state *state,
                         const void *data, size_t bytes, int64_t *dims);

} // namespace ingot_rt

#endif // INGOT_API_LEARNED_STATE_H
