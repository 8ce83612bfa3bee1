// How a state lies in its memory, and what generated code does with it.
//
// The memory starts with the sizes of the state's dimensions. The tensors
// follow, each dense but for a length, which takes the room of the capacity. So
// a run appends past what the state holds, and only new lengths make that
// count.

#ifndef INGOT_CORE_STATE_H
#define INGOT_CORE_STATE_H

#include "ingot_runtime/core/model.h"

namespace ingot_rt {

// Stands for the capacity of a tensor that has no room to spare.
constexpr int64_t kDense = -1;

// One of the state's tensors, at some dimensions.
class StateTensor {
public:
  StateTensor(const StateLayout &layout, int32_t index, const int64_t *dims);

  // Fails the call if that overflows.
  int64_t Bytes(Env &env, int64_t capacity) const;
  void Copy(const void *from, int64_t from_capacity, void *to,
            int64_t to_capacity, int32_t axis = 0) const;

  const ingot_port &port;
  int64_t shape[INGOT_MAX_RANK];

private:
  int64_t Stride(int32_t axis, int64_t capacity) const;

  // A bit for each axis that is a length.
  uint32_t lengths_ = 0;
};

INGOT_ALWAYS_INLINE int64_t *StateSizes(const ingot_state &state) {
  return static_cast<int64_t *>(state.memory);
}

// Calls `visit(tensor, offset)` for each, and gives the bytes of the whole.
int64_t PlaceTensors(Env &env, const int64_t *dims, int64_t capacity,
                     FunctionRef<const StateTensor &, int64_t> visit = {});

// For generated code.

INGOT_ALWAYS_INLINE int8_t *State(const Env &env, int64_t i) {
  return Output(env, env.model->output_count + i);
}
INGOT_ALWAYS_INLINE int64_t StateCapacity(const Env &env) {
  return env.state->capacity;
}
// Fails the run if `length` is more than the capacity.
void ReserveState(Env &env, int64_t length);

// These change what the state holds, so nothing that may fail comes after them.

void WriteState(Env &env, void *to, int64_t i, const void *data, Sizes shape);
template <size_t N>
INGOT_ALWAYS_INLINE void WriteState(Env &env, void *to, int64_t i,
                                    const void *data,
                                    const int64_t (&shape)[N]) {
  WriteState(env, to, i, data, Sizes(shape, N));
}
INGOT_ALWAYS_INLINE void SetStateLength(Env &env, int64_t dim, int64_t length) {
  if (!Failed(env))
    StateSizes(*env.state)[dim] = length;
}

} // namespace ingot_rt

#endif // INGOT_CORE_STATE_H
