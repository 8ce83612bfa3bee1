// The variants:
//
// - dynamic: every graph optimisation, on the model as it is.
// - static: the same, with the named dimensions fixed.
// - exact-dynamic, exact-static: those, with products that never saturate.
// - save: as dynamic, and writes optimized.onnx in the current folder.
// - saved: the quickest start; that file, with no optimising or prepacking.

#include "engine.h"

#include <onnxruntime_cxx_api.h>

namespace {

class OnnxRuntime : public Engine {
public:
  explicit OnnxRuntime(const Request &request) {
    Ort::SessionOptions options;
    options.SetIntraOpNumThreads(request.threads);
    options.SetInterOpNumThreads(1);
    options.SetGraphOptimizationLevel(ORT_ENABLE_ALL);
    const char *path = request.model.c_str();
    if (request.variant.rfind("exact-", 0) == 0)
      options.AddConfigEntry("session.x64quantprecision", "1");
    if (request.variant.find("static") != std::string::npos) {
      for (const auto &[name, size] : request.dims)
        Ort::ThrowOnError(Ort::GetApi().AddFreeDimensionOverrideByName(
            options, name.c_str(), size));
    } else if (request.variant == "save") {
      options.SetOptimizedModelFilePath("optimized.onnx");
      options.AddConfigEntry(
          "session.optimized_model_external_initializers_file_name",
          "optimized.data");
    } else if (request.variant == "saved") {
      path = "optimized.onnx";
      options.SetGraphOptimizationLevel(ORT_DISABLE_ALL);
      options.AddConfigEntry("session.disable_prepacking", "1");
    }
    session = Ort::Session(env, path, options);

    const auto memory =
        Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault);
    for (const Input &input : request.inputs) {
      inputNames.push_back(input.name.c_str());
      if (!input.strings.empty()) {
        inputValues.push_back(Ort::Value::CreateTensor(
            Ort::AllocatorWithDefaultOptions(), input.shape.data(),
            input.shape.size(), ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING));
        inputValues.back().FillStringTensor(input.strings.data(),
                                            input.strings.size());
        continue;
      }
      inputValues.push_back(Ort::Value::CreateTensor(
          memory, input.data, input.bytes, input.shape.data(),
          input.shape.size(),
          static_cast<ONNXTensorElementDataType>(input.type)));
    }
    outputStrings = session.GetOutputNames();
    for (const std::string &name : outputStrings) {
      outputNames.push_back(name.c_str());
      outputValues.emplace_back(nullptr);
    }
  }

  std::string version() const override {
    return "onnxruntime " + Ort::GetVersionString();
  }

  // The first run allocates the outputs, and the others write into them.
  void run() override {
    session.Run(Ort::RunOptions(nullptr), inputNames.data(), inputValues.data(),
                inputValues.size(), outputNames.data(), outputValues.data(),
                outputValues.size());
  }

  std::vector<Output> outputs() override {
    std::vector<Output> result;
    result.reserve(outputValues.size());
    for (const Ort::Value &value : outputValues)
      result.push_back(
          {value.GetTensorRawData(), value.GetTensorSizeInBytes()});
    return result;
  }

private:
  Ort::Env env{ORT_LOGGING_LEVEL_ERROR};
  Ort::Session session{nullptr};
  std::vector<std::string> outputStrings;
  std::vector<const char *> inputNames, outputNames;
  std::vector<Ort::Value> inputValues, outputValues;
};

} // namespace

std::unique_ptr<Engine> loadEngine(const Request &request) {
  return std::make_unique<OnnxRuntime>(request);
}
