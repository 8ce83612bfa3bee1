#undef NDEBUG
#include "shift.h"

#include <cassert>

int main() {
  shift_model model(2);
  model.context().flags = INGOT_FLUSH_DENORMALS;
  const float x[] = {1, 2};
  assert(model.run({2}, x) == INGOT_OK);
  const ingot::TensorView<float> y = model.out_y();
  assert(y.rank() == 1 && y.shape()[0] == 2 && y.size() == 2);
  assert(y[1] == 32 && y.begin() == y.data() && y.end() == y.data() + 2);
  assert(model.output(0).type == INGOT_FLOAT32);
  assert(model.run({9}, x) == INGOT_ERROR_SHAPE && model.message()[0]);
}
