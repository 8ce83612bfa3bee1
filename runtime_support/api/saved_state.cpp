#include "ingot_runtime/api/saved_state.h"

#include "ingot_runtime/api/call.h"
#include "ingot_runtime/api/weight_file.h"

namespace ingot_rt {
namespace {

constexpr int64_t kWord = sizeof(int64_t);
constexpr int64_t kHeaderBytes = sizeof(SavedStateHeader);

int64_t ReadWord(const int8_t *at) {
  int64_t word;
  INGOT_C(memcpy)(&word, at, kWord);
  return word;
}

uint64_t FindChecksum(const int8_t *data, int64_t bytes) {
  WeightsChecksum checksum;
  for (int64_t i = 0; i < bytes; i += kWord)
    checksum.Add(uint64_t(ReadWord(data + i)));
  return checksum.Value();
}

int64_t ShapeBytes(const ingot_port &port) { return (2 + port.rank) * kWord; }

int64_t RecordBytes(Env &env, const StateTensor &tensor) {
  const int64_t bytes = tensor.Bytes(env, kDense);
  return CheckedAdd(env, bytes,
                    (-bytes & (kWord - 1)) + ShapeBytes(tensor.port));
}

void CheckHeader(Env &env, const int8_t *data, size_t bytes) {
  SavedStateHeader header = {};
  if (data && bytes >= sizeof(header))
    INGOT_C(memcpy)(&header, data, sizeof(header));
  if (INGOT_C(memcmp)(header.magic, kStateMagic, sizeof(header.magic)) != 0)
    Fail(env, INGOT_ERROR_STATE, "this is not a saved state");
  else if (header.version != kStateVersion)
    Fail(env, INGOT_ERROR_STATE,
         "the saved state has format {}, and this library reads format {}",
         {int64_t(header.version), int64_t(kStateVersion)});
  else if (header.identity != env.model->state->identity)
    Fail(env, INGOT_ERROR_STATE, "the saved state belongs to another model");
  else if (header.bytes != bytes - sizeof(header) || bytes % kWord != 0)
    Fail(env, INGOT_ERROR_STATE, "the saved state has {} of its {} bytes",
         {int64_t(bytes), int64_t(header.bytes + sizeof(header))});
  else if (header.checksum !=
           FindChecksum(data + kHeaderBytes, int64_t(header.bytes)))
    Fail(env, INGOT_ERROR_STATE, "the saved state is damaged");
}

// Sets the dimensions of the state from the shapes of the records.
void BindRecords(Env &env, const int8_t *at, int64_t bytes, int64_t *dims) {
  const StateLayout &layout = *env.model->state;
  for (int32_t i = 0; i < layout.dim_count; ++i)
    dims[layout.dims[i].field] = -1;
  for (int32_t i = 0; i < layout.tensor_count && !Failed(env); ++i) {
    const ingot_port &port = layout.tensors[i];
    bool fits = bytes >= ShapeBytes(port) && ReadWord(at) == port.type &&
                ReadWord(at + kWord) == port.rank;
    for (int32_t axis = 0; fits && axis < port.rank; ++axis) {
      const int64_t size = ReadWord(at + (2 + axis) * kWord);
      const int32_t field = port.axes[axis].dim;
      if (field >= 0 && dims[field] < 0)
        dims[field] = size;
      fits =
          size >= 0 && size == (field < 0 ? port.axes[axis].size : dims[field]);
    }
    const int64_t taken = fits ? RecordBytes(env, {layout, i, dims}) : 0;
    if (!fits || taken > bytes)
      return Fail(env, INGOT_ERROR_STATE,
                  "the saved state has another type or shape for '{s}'", {},
                  &port.name);
    at += taken;
    bytes -= taken;
  }
}

} // namespace

INGOT_SHARED ingot_status SaveState(const Model &model, ingot_context *context,
                                    const ingot_state *state, void *data,
                                    size_t *bytes, int64_t *dims) {
  if (!context)
    return INGOT_ERROR_ARGUMENT;
  Env env = BeginCall(model, *context);
  if (!bytes)
    Fail(env, INGOT_ERROR_ARGUMENT, "the size is null");
  if (!bytes || !CheckState(env, state))
    return env.status;
  const auto for_each = [&](FunctionRef<const StateTensor &, int64_t> visit) {
    if (state->model == 0)
      return;
    ReadStateDims(*model.state, *state, dims);
    PlaceTensors(env, dims, state->capacity, visit);
  };
  int64_t needed = kHeaderBytes;
  for_each([&](const StateTensor &tensor, int64_t) {
    needed += RecordBytes(env, tensor);
  });
  const size_t given = *bytes;
  *bytes = size_t(needed);
  if (data && given < *bytes)
    Fail(env, INGOT_ERROR_CAPACITY,
         "the state takes {} bytes, and {} are given",
         {needed, int64_t(given)});
  if (!data || Failed(env))
    return env.status;

  int8_t *const records = static_cast<int8_t *>(data) + kHeaderBytes;
  int8_t *at = records;
  for_each([&](const StateTensor &tensor, int64_t offset) {
    const int64_t kind[] = {tensor.port.type, tensor.port.rank};
    const int64_t taken = RecordBytes(env, tensor);
    INGOT_C(memset)(at + taken - kWord, 0, kWord);
    INGOT_C(memcpy)(at, kind, sizeof(kind));
    INGOT_C(memcpy)(at + sizeof(kind), tensor.shape, size_t(kind[1] * kWord));
    tensor.Copy(static_cast<const int8_t *>(state->memory) + offset,
                state->capacity, at + ShapeBytes(tensor.port), kDense);
    at += taken;
  });
  SavedStateHeader header = {{},
                             kStateVersion,
                             model.state->identity,
                             uint64_t(at - records),
                             FindChecksum(records, at - records)};
  INGOT_C(memcpy)(header.magic, kStateMagic, sizeof(header.magic));
  INGOT_C(memcpy)(data, &header, sizeof(header));
  return INGOT_OK;
}

INGOT_SHARED ingot_status LoadState(const Model &model, ingot_context *context,
                                    ingot_state *state, const void *data,
                                    size_t bytes, int64_t *dims) {
  if (!context)
    return INGOT_ERROR_ARGUMENT;
  Env env = BeginCall(model, *context);
  const auto *at = static_cast<const int8_t *>(data);
  if (CheckState(env, state))
    CheckHeader(env, at, bytes);
  if (Failed(env))
    return env.status;
  if (bytes == kHeaderBytes)
    return TruncateState(model, context, state, 0);
  at += kHeaderBytes;
  BindRecords(env, at, int64_t(bytes) - kHeaderBytes, dims);
  if (!Failed(env))
    FillState(env, *state, dims,
              [&](const StateTensor &tensor, int8_t *to, int64_t capacity) {
                tensor.Copy(at + ShapeBytes(tensor.port), kDense, to, capacity);
                at += RecordBytes(env, tensor);
              });
  return env.status;
}

} // namespace ingot_rt
