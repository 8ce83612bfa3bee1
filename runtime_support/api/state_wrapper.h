/* What the C++ classes of all models with a state share. */
#ifndef INGOT_STATE_WRAPPER_1
#define INGOT_STATE_WRAPPER_1

namespace ingot {

inline const ingot_state_functions &state_functions(const ingot_model *model) {
  return *reinterpret_cast<const ingot_model_2 *>(model)->state;
}

/* Owns its memory. One thread at a time may use it. */
class State {
public:
  /* With a `capacity` of 0 it grows as needed. */
  State(const ingot_model *model, int64_t capacity)
      : functions_(state_functions(model)), context_(), state_() {
    state_.capacity = capacity;
    state_.flags = INGOT_STATE_ALLOCATE | (capacity ? 0 : INGOT_STATE_GROW);
  }
  ~State() { functions_.release(&context_, &state_); }
  State(const State &) = delete;
  State &operator=(const State &) = delete;

  int64_t length() const { return state_.length; }
  ingot_status truncate(int64_t length) {
    return functions_.truncate(&context_, &state_, length);
  }
  void reset() { truncate(0); }
  ingot_status copy_from(const State &other) {
    return functions_.copy(&context_, &state_, &other.state_);
  }
  /* Sets `bytes` to the size needed. With null `data` that is all it does. */
  ingot_status save(void *data, size_t *bytes) {
    return functions_.save(&context_, &state_, data, bytes);
  }
  ingot_status load(const void *data, size_t bytes) {
    return functions_.load(&context_, &state_, data, bytes);
  }
  /* Why the last of these calls failed. */
  const char *message() const { return context_.message; }

  /* Its memory is freed with the allocator of the run that last provided it. */
  ingot_state *lend_to(const ingot_context &context) {
    context_.allocate = context.allocate;
    context_.release = context.release;
    context_.allocator_user = context.allocator_user;
    return &state_;
  }

private:
  const ingot_state_functions &functions_;
  ingot_context context_;
  ingot_state state_;
};

/* A model whose generic call goes to the state that its context was given. */
class ModelWithState {
protected:
  explicit ModelWithState(const ingot_model *model)
      : redirected_(*model), functions_(state_functions(model)), state_() {
    redirected_.plan_values = plan;
    redirected_.run_values = run;
  }

  void use(ingot_context &context, State &state) {
    state_ = state.lend_to(context);
    context.reserved[0] = this;
  }

  ingot_model redirected_;

private:
  static ModelWithState &of(ingot_context *context) {
    return *static_cast<ModelWithState *>(context->reserved[0]);
  }
  static ingot_status plan(ingot_context *context, const ingot_value *inputs,
                           size_t input_count, ingot_value *outputs,
                           size_t output_count, size_t *bytes) {
    ModelWithState &self = of(context);
    const ingot_status status =
        self.functions_.plan_values(context, self.state_, inputs, input_count,
                                    outputs, output_count, bytes);
    /* Each step needs a little more than the last. */
    if (*bytes > context->workspace_bytes)
      *bytes += *bytes / 4;
    return status;
  }
  static ingot_status run(ingot_context *context, const ingot_value *inputs,
                          size_t input_count, ingot_value *outputs,
                          size_t output_count) {
    ModelWithState &self = of(context);
    return self.functions_.run_values(context, self.state_, inputs, input_count,
                                      outputs, output_count);
  }

  const ingot_state_functions &functions_;
  ingot_state *state_;
};

/* A Session each of whose runs takes a state. */
template <size_t Inputs, size_t Outputs>
class StatefulSession : private ModelWithState,
                        public Session<Inputs, Outputs> {
  typedef Session<Inputs, Outputs> Base;

public:
  StatefulSession(const ingot_model *model, int threads)
      : ModelWithState(model), Base(&redirected_, threads) {}

  ingot_status run_values(State &state, const ingot_value *inputs) {
    use(this->context(), state);
    return Base::run_values(inputs);
  }

protected:
  ingot_status run_tensors(State &state, const int64_t *dims,
                           const void *const *data) {
    use(this->context(), state);
    return Base::run_tensors(dims, data);
  }
};

} /* namespace ingot */

#endif /* INGOT_STATE_WRAPPER_1 */
