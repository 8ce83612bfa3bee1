// The tables through which one runtime serves every model.

#ifndef INGOT_CORE_MODEL_H
#define INGOT_CORE_MODEL_H

#include "ingot_runtime/core/env.h"

namespace ingot_rt {

struct KnownStrings;

// The model's code for one instruction set.
struct Variant {
  int32_t isa;
  void (*run)(Env &env);
};

enum class StateRole : int32_t {
  // The first run settles it.
  kFixed,
  // Lengths, which start at 0. Runs add to the one, and set the other.
  kGrows,
  kReplaced
};

struct StateDim {
  int32_t field;
  StateRole role;
};

struct StateLayout {
  // Of the model's files and the tensors' names, and of that with this layout.
  uint64_t identity, build;
  int32_t passed_dim_count, dim_count, tensor_count;
  // Whether shorter lengths make an earlier state.
  bool can_go_back;
  const StateDim *dims;
  const ingot_port *tensors;
  // Pointers, so that a model without a state links neither.
  void (*bind)(Env &env, int64_t *dims);
  void (*run)(Env &env, void (*body)(Env &));
  // Null, or for each tensor where the weights have its start, or -1 for zeros.
  const int64_t *starts;
};

struct Model {
  // The dimensions that only the state has come last.
  int32_t dim_count, input_count, output_count, variant_count;
  const ingot_dim *dims;
  const ingot_port *inputs, *outputs;
  void (*plan)(Env &env);
  // The best comes first.
  const Variant *variants;
  const void *weights;
  // For external weights: checks the context's, and sets `env.weights`.
  void (*find_weights)(Env &env);
  const KnownStrings *strings;
  const StateLayout *state = nullptr;
};

INGOT_ALWAYS_INLINE bool IsPassedAsValue(const ingot_port &port) {
  return port.flags & INGOT_PORT_VALUE;
}

INGOT_ALWAYS_INLINE int64_t BytesPerElement(ingot_type type) {
  switch (type) {
  case INGOT_STRING:
    return sizeof(ingot_string);
  case INGOT_INT64:
  case INGOT_UINT64:
  case INGOT_FLOAT64:
    return 8;
  case INGOT_INT32:
  case INGOT_UINT32:
  case INGOT_FLOAT32:
    return 4;
  case INGOT_INT16:
  case INGOT_UINT16:
  case INGOT_FLOAT16:
  case INGOT_BFLOAT16:
    return 2;
  default:
    return 1;
  }
}

// The size of a tensor, or -1 if one of its axes has a negative size. It is a
// failure if that does not fit in memory.
int64_t TensorBytes(Env &env, ingot_type type, Sizes shape);

} // namespace ingot_rt

#endif // INGOT_CORE_MODEL_H
