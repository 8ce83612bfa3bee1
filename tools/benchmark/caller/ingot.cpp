// Calls a compiled library through the generic call, which plans and checks the
// shapes anew on each run. The variant is a cap on the instruction set.

#include "engine.h"
#include "ingot_runtime/core/model.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <stdexcept>

namespace {

void *allocate(size_t bytes) {
  return std::aligned_alloc(64, bytes / 64 * 64 + 64);
}

size_t byteCount(const ingot_value &value) {
  size_t bytes = ingot_rt::BytesPerElement(value.type);
  for (int32_t axis = 0; axis < value.rank; ++axis)
    bytes *= value.shape[axis];
  return bytes;
}

class Ingot : public Engine {
public:
  explicit Ingot(const Request &request) {
    void *library = dlopen(request.model.c_str(), RTLD_NOW);
    void *entry = library ? dlsym(library, "ingot_get_model") : nullptr;
    if (!entry)
      throw std::runtime_error(dlerror());
    model = reinterpret_cast<ingot_get_model_function *>(entry)();
    if (request.threads > 1)
      context.pool = model->pool_create(request.threads);
    if (request.variant == "avx2")
      context.max_isa = INGOT_ISA_AVX2;

    for (const Input &input : request.inputs) {
      ingot_value &value = inputValues.emplace_back();
      value.type = input.type;
      value.rank = static_cast<int32_t>(input.shape.size());
      std::copy(input.shape.begin(), input.shape.end(), value.shape);
      std::vector<ingot_string> &strings = inputStrings.emplace_back();
      for (const char *text : input.strings)
        strings.push_back({text, std::strlen(text)});
      value.data = strings.empty() ? input.data : strings.data();
    }
    outputValues.resize(model->output_count);
    check(model->plan_values(&context, inputValues.data(), inputValues.size(),
                             outputValues.data(), outputValues.size(),
                             &context.workspace_bytes));
    context.workspace = allocate(context.workspace_bytes);
    for (size_t i = 0; i < outputValues.size(); ++i) {
      ingot_value &value = outputValues[i];
      if (model->outputs[i].flags & INGOT_PORT_VALUE) {
        value.flags = INGOT_VALUE_ALLOCATE;
      } else {
        value.capacity = byteCount(value);
        value.data = allocate(value.capacity);
      }
    }
  }

  std::string version() const override { return model->compiler; }

  void run() override {
    check(model->run_values(&context, inputValues.data(), inputValues.size(),
                            outputValues.data(), outputValues.size()));
  }

  std::vector<Output> outputs() override {
    std::vector<Output> result;
    result.reserve(outputValues.size());
    for (const ingot_value &value : outputValues)
      result.push_back({value.data, byteCount(value)});
    return result;
  }

  int64_t flops() override {
    int64_t total = 0;
    context.profile_user = &total;
    context.profile = [](void *user, int32_t, int64_t count) {
      *static_cast<int64_t *>(user) += count;
    };
    run();
    context.profile = nullptr;
    return total;
  }

  size_t workspaceBytes() const override { return context.workspace_bytes; }

private:
  void check(ingot_status status) const {
    if (status != INGOT_OK)
      throw std::runtime_error(context.message);
  }

  const ingot_model *model;
  ingot_context context = {};
  std::vector<std::vector<ingot_string>> inputStrings;
  std::vector<ingot_value> inputValues;
  std::vector<ingot_value> outputValues;
};

} // namespace

std::unique_ptr<Engine> loadEngine(const Request &request) {
  return std::make_unique<Ingot>(request);
}
