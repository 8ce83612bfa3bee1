/* What the C++ classes of all models share. */
#ifndef INGOT_WRAPPER_1
#define INGOT_WRAPPER_1

#include <stdlib.h>

namespace ingot {

/* An output. It is valid until the model runs again or is destroyed. */
template <class T>
class TensorView {
public:
  explicit TensorView(const ingot_value &value) : value_(&value) {}

  int rank() const { return value_->rank; }
  const int64_t *shape() const { return value_->shape; }
  size_t size() const {
    size_t count = value_->data ? 1 : 0;
    for (int axis = 0; axis < rank(); ++axis)
      count *= static_cast<size_t>(shape()[axis]);
    return count;
  }
  const T *data() const { return static_cast<const T *>(value_->data); }
  const T *begin() const { return data(); }
  const T *end() const { return data() + size(); }
  const T &operator[](size_t index) const { return data()[index]; }

private:
  const ingot_value *value_;
};

/* Owns a context, a pool, the workspace and the outputs. Buffers only grow, so
   runs soon stop allocating. One thread at a time may use it. */
template <size_t Inputs, size_t Outputs>
class Session {
public:
  Session(const ingot_model *model, int threads)
      : model_(model),
        pool_(threads > 1 ? model->pool_create(threads) : nullptr), context_(),
        inputs_(), outputs_(), workspace_(), capacity_() {
    context_.threads = threads;
    context_.pool = pool_;
    for (size_t i = 0; i != Outputs; ++i)
      outputs_[i].flags = INGOT_VALUE_ALLOCATE;
  }
  ~Session() {
    for (size_t i = 0; i != Outputs; ++i)
      model_->release(&context_, &outputs_[i]);
    free(workspace_);
    if (pool_)
      pool_->destroy(pool_);
  }
  Session(const Session &) = delete;
  Session &operator=(const Session &) = delete;

  /* For settings such as `flags` and `weights`. */
  ingot_context &context() { return context_; }
  /* Why the last run failed. */
  const char *message() const { return context_.message; }
  const ingot_value &output(size_t index) const { return outputs_[index]; }

  /* `inputs` has a value for each input, in the model's order. */
  ingot_status run_values(const ingot_value *inputs) {
    size_t bytes = 0;
    ingot_status status = model_->plan_values(&context_, inputs, Inputs,
                                              outputs_, Outputs, &bytes);
    if (status == INGOT_OK) {
      reserve(bytes);
      status = model_->run_values(&context_, inputs, Inputs, outputs_, Outputs);
    }
    /* A failed run leaves the outputs empty. */
    for (size_t i = 0; status != INGOT_OK && i != Outputs; ++i)
      model_->release(&context_, &outputs_[i]);
    return status;
  }

protected:
  ingot_status run_tensors(const int64_t *dims, const void *const *data) {
    for (size_t i = 0; i != Inputs; ++i) {
      const ingot_port &port = model_->inputs[i];
      inputs_[i].type = port.type;
      inputs_[i].rank = port.rank;
      inputs_[i].data = const_cast<void *>(data[i]);
      for (int axis = 0; axis < port.rank; ++axis)
        inputs_[i].shape[axis] = size_of(port.axes[axis], dims);
    }
    return run_values(inputs_);
  }

private:
  int64_t size_of(const ingot_axis &axis, const int64_t *dims) const {
    if (axis.dim < 0)
      return axis.size;
    const ingot_dim &dim = model_->dims[axis.dim];
    return dims[axis.dim] == 0 && dim.lower == dim.upper ? dim.lower
                                                         : dims[axis.dim];
  }

  /* If this fails, the run reports the missing workspace. */
  void reserve(size_t bytes) {
    if (bytes > capacity_) {
      free(workspace_);
      workspace_ = malloc(bytes);
      capacity_ = workspace_ ? bytes : 0;
    }
    context_.workspace = workspace_;
    context_.workspace_bytes = capacity_;
  }

  const ingot_model *model_;
  ingot_pool *pool_;
  ingot_context context_;
  ingot_value inputs_[Inputs + 1], outputs_[Outputs + 1];
  void *workspace_;
  size_t capacity_;
};

} /* namespace ingot */

#endif /* INGOT_WRAPPER_1 */
