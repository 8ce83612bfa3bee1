#include "ingot_runtime/api/weights.h"

#include "ingot_runtime/api/call.h"
#include "ingot_runtime/api/weight_file.h"

namespace ingot_rt {

INGOT_SHARED void FindExternalWeights(Env &env, uint64_t build_id,
                                      uint64_t bytes) {
  const ingot_context &context = *env.context;
  const auto *header = static_cast<const WeightsHeader *>(context.weights);
  const uint64_t length = sizeof(WeightsHeader) + bytes;
  if (!header) {
    Fail(env, INGOT_ERROR_WEIGHTS,
         "the model has external weights, but the context's are null");
  } else if (reinterpret_cast<uintptr_t>(header) % kBufferAlignment != 0) {
    Fail(env, INGOT_ERROR_WEIGHTS, "the weights must be aligned to {} bytes",
         {kBufferAlignment});
  } else if (context.weights_bytes < sizeof(WeightsHeader) ||
             INGOT_C(memcmp)(header->magic, kWeightsMagic,
                             sizeof(header->magic)) != 0) {
    Fail(env, INGOT_ERROR_WEIGHTS, "the weights are not an Ingot weight file");
  } else if (header->version != kWeightsVersion ||
             header->build_id != build_id) {
    Fail(env, INGOT_ERROR_WEIGHTS,
         "the weight file was written for another library");
  } else if (context.weights_bytes < length || header->bytes != bytes) {
    Fail(env, INGOT_ERROR_WEIGHTS,
         "the weight file is cut short: it has {} of {} bytes",
         {int64_t(context.weights_bytes), int64_t(length)});
  } else {
    env.weights = reinterpret_cast<const int8_t *>(header + 1);
  }
}

INGOT_SHARED ingot_status CheckWeights(const Model &model,
                                       ingot_context *context) {
  if (!context)
    return INGOT_ERROR_ARGUMENT;
  Env env = BeginCall(model, *context);
  model.find_weights(env);
  if (Failed(env))
    return env.status;

  const auto *header = static_cast<const WeightsHeader *>(context->weights);
  WeightsChecksum checksum;
  for (uint64_t offset = 0; offset < header->bytes; offset += 8) {
    uint64_t word;
    INGOT_C(memcpy)(&word, env.weights + offset, sizeof(word));
    checksum.Add(word);
  }
  if (checksum.Value() != header->checksum)
    Fail(env, INGOT_ERROR_WEIGHTS,
         "the weight file is damaged: its checksum differs");
  return env.status;
}

} // namespace ingot_rt
