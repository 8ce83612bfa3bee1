#include "ingot_runtime/api/learned_state.h"

#include "ingot_runtime/api/call.h"
#include "ingot_runtime/api/learned_file.h"
#include "ingot_runtime/api/weight_file.h"

namespace ingot_rt {
namespace {

constexpr int64_t kLengthBytes = sizeof(int64_t);
// Where each part of the header ends.
constexpr int64_t kFormatEnd = sizeof kLearnedFormat - 1;
constexpr int64_t kVersionEnd = kFormatEnd + kLearnedDigits;
constexpr int64_t kModelEnd =
    kVersionEnd + sizeof kLearnedModel - 1 + kLearnedDigits;
constexpr int64_t kChecksumStart = kModelEnd + sizeof kLearnedChecksum - 1;
constexpr int64_t kChecksumEnd = kChecksumStart + kLearnedDigits;

// Each tensor has a multiple of four bytes.
void SpellChecksum(const char *data, int64_t bytes, char *digits) {
  WeightsChecksum checksum;
  for (int64_t i = 0; i < bytes; i += 4) {
    uint32_t word;
    INGOT_C(memcpy)(&word, data + i, sizeof word);
    checksum.Add(word);
  }
  for (int i = 0; i < kLearnedDigits; ++i)
    digits[i] = "0123456789abcdef"[checksum.Value() >> (60 - 4 * i) & 15];
}

int64_t FileBytes(const LearnedFile &file) {
  return kLengthBytes + file.header_bytes + file.data_bytes;
}

int64_t OffsetOf(const Env &env, const LearnedFile &file,
                 const StateTensor &tensor) {
  return file.offsets[&tensor.port - env.model->state->tensors];
}

void CheckLearnedFile(Env &env, const LearnedFile &file, const char *data,
                      int64_t bytes) {
  if (!data || bytes <= kLengthBytes || data[kLengthBytes] != '{')
    return Fail(env, INGOT_ERROR_STATE, "this is not a safetensors file");
  const char *header = data + kLengthBytes;
  // As far as the file goes.
  const auto differs = [&](int64_t begin, int64_t end) {
    end = end < bytes - kLengthBytes ? end : bytes - kLengthBytes;
    return begin < end && INGOT_C(memcmp)(header + begin, file.header + begin,
                                          size_t(end - begin)) != 0;
  };
  if (differs(0, kFormatEnd))
    return Fail(env, INGOT_ERROR_STATE,
                "the file is not a saved state of training; --weights-from "
                "takes any safetensors file");
  if (differs(kFormatEnd, kVersionEnd))
    return Fail(env, INGOT_ERROR_STATE,
                "the saved state has a later format than this library reads");
  if (differs(kVersionEnd, kChecksumStart))
    return Fail(env, INGOT_ERROR_STATE,
                "the saved state belongs to another model");
  if (differs(kChecksumEnd, file.header_bytes))
    return Fail(env, INGOT_ERROR_STATE,
                "the saved state has other tensors: it was made with another "
                "--train or --optimizer");
  if (bytes < FileBytes(file))
    return Fail(env, INGOT_ERROR_STATE,
                "the saved state is cut short: it has {} of its {} bytes",
                {bytes, FileBytes(file)});
  char digits[kLearnedDigits];
  SpellChecksum(header + file.header_bytes, file.data_bytes, digits);
  if (bytes > FileBytes(file) ||
      INGOT_C(memcmp)(digits, header + kChecksumStart, sizeof digits) != 0)
    Fail(env, INGOT_ERROR_STATE, "the saved state is damaged");
}

} // namespace

INGOT_SHARED ingot_status SaveLearned(const LearnedFile &file,
                                      const Model &model,
                                      ingot_context *context,
                                      const ingot_state *state, void *data,
                                      size_t *bytes, int64_t *dims) {
  if (!context)
    return INGOT_ERROR_ARGUMENT;
  Env env = BeginCall(model, *context);
  if (!bytes)
    Fail(env, INGOT_ERROR_ARGUMENT, "the size is null");
  if (!bytes || !CheckState(env, state))
    return env.status;
  const size_t given = *bytes;
  *bytes = size_t(FileBytes(file));
  if (data && given < *bytes)
    Fail(env, INGOT_ERROR_CAPACITY,
         "the state takes {} bytes, and {} are given",
         {FileBytes(file), int64_t(given)});
  env.weights = static_cast<const int8_t *>(model.weights);
  if (data && state->model == 0 && model.find_weights)
    model.find_weights(env);
  if (!data || Failed(env))
    return env.status;

  char *const header = static_cast<char *>(data) + kLengthBytes;
  char *const tensors = header + file.header_bytes;
  INGOT_C(memcpy)(data, &file.header_bytes, kLengthBytes);
  INGOT_C(memcpy)(header, file.header, size_t(file.header_bytes));
  PlaceTensors(
      env, dims, kDense, [&](const StateTensor &tensor, int64_t offset) {
        char *to = tensors + OffsetOf(env, file, tensor);
        if (state->model == 0)
          StartTensor(env, tensor, to);
        else
          tensor.Copy(static_cast<const int8_t *>(state->memory) + offset,
                      kDense, to, kDense);
      });
  SpellChecksum(tensors, file.data_bytes, header + kChecksumStart);
  return env.status;
}

INGOT_SHARED ingot_status LoadLearned(const LearnedFile &file,
                                      const Model &model,
                                      ingot_context *context,
                                      ingot_state *state, const void *data,
                                      size_t bytes, int64_t *dims) {
  if (!context)
    return INGOT_ERROR_ARGUMENT;
  Env env = BeginCall(model, *context);
  const auto *start = static_cast<const char *>(data);
  if (CheckState(env, state))
    CheckLearnedFile(env, file, start, int64_t(bytes));
  if (!Failed(env))
    FillState(env, *state, dims,
              [&](const StateTensor &tensor, int8_t *to, int64_t) {
                tensor.Copy(start + kLengthBytes + file.header_bytes +
                                OffsetOf(env, file, tensor),
                            kDense, to, kDense);
              });
  return env.status;
}

} // namespace ingot_rt
