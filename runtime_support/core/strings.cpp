#include "ingot_runtime/core/strings.h"

#include "ingot_runtime/core/values.h"

namespace ingot_rt {

INGOT_SHARED void WriteStrings(Env &env, int64_t i, const int32_t *numbers,
                               Sizes shape) {
  const Model &model = *env.model;
  const ingot_port &port = model.outputs[i];
  void *data = env.outputs[i];
  if (IsPassedAsValue(port)) {
    ShapeTensor(env, port, OutputValue(env, i), shape);
    data = OutputValue(env, i).data;
  }
  const int64_t count =
      TensorBytes(env, INGOT_STRING, shape) / int64_t(sizeof(ingot_string));
  for (int64_t at = 0; at < count && !Failed(env); ++at) {
    const uint32_t *start = model.string_starts + numbers[at];
    static_cast<ingot_string *>(data)[at] = {model.characters + start[0],
                                             start[1] - start[0] - 1};
  }
}

} // namespace ingot_rt
