// The variant is `dynamic`, or `static` to compile for the inputs' shapes
// alone. After `bf16-`, either computes in bfloat16.

#include "engine.h"

#include <openvino/openvino.hpp>

namespace {

class OpenVino : public Engine {
public:
  explicit OpenVino(const Request &request) {
    const std::shared_ptr<ov::Model> model = core.read_model(request.model);
    if (request.variant.find("static") != std::string::npos) {
      std::map<std::string, ov::PartialShape> shapes;
      for (const Input &input : request.inputs)
        shapes.emplace(input.name, input.shape);
      model->reshape(shapes);
    }
    // Left alone, it computes in bfloat16 where the processor can.
    compiled = core.compile_model(
        model, "CPU",
        ov::hint::inference_precision(request.variant.rfind("bf16-", 0) == 0
                                          ? ov::element::bf16
                                          : ov::element::f32),
        ov::hint::performance_mode(ov::hint::PerformanceMode::LATENCY),
        ov::inference_num_threads(request.threads));
    inference = compiled.create_infer_request();
    for (const Input &input : request.inputs) {
      const ov::Shape shape(input.shape.begin(), input.shape.end());
      inference.set_tensor(
          input.name, ov::Tensor(compiled.input(input.name).get_element_type(),
                                 shape, input.data));
    }
  }

  std::string version() const override {
    const std::string build = ov::get_openvino_version().buildNumber;
    return "OpenVINO " + build.substr(0, build.find('-'));
  }

  void run() override { inference.infer(); }

  std::vector<Output> outputs() override {
    std::vector<Output> result;
    for (size_t i = 0; i < compiled.outputs().size(); ++i) {
      const ov::Tensor tensor = inference.get_output_tensor(i);
      result.push_back({tensor.data(), tensor.get_byte_size()});
    }
    return result;
  }

private:
  ov::Core core;
  ov::CompiledModel compiled;
  ov::InferRequest inference;
};

} // namespace

std::unique_ptr<Engine> loadEngine(const Request &request) {
  return std::make_unique<OpenVino>(request);
}
