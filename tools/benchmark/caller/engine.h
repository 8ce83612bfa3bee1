// One inference engine, as main.cpp drives it. Each engine is linked into a
// program of its own, so that none pays for loading another.

#ifndef INGOT_TOOLS_BENCHMARK_CALLER_ENGINE_H
#define INGOT_TOOLS_BENCHMARK_CALLER_ENGINE_H

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

struct Input {
  std::string name;
  int32_t type = 0; // ONNX's number.
  std::vector<int64_t> shape;
  void *data = nullptr;
  size_t bytes = 0;
  // If the type is that of strings, each of which ends in a NUL in `data`.
  std::vector<const char *> strings;
};

struct Request {
  std::string model;
  int32_t threads = 1;
  // One of the engine's own settings.
  std::string variant;
  std::vector<Input> inputs;
  // The sizes of the model's named dimensions.
  std::map<std::string, int64_t> dims;
};

struct Output {
  const void *data;
  size_t bytes;
};

// Failures are exceptions.
class Engine {
public:
  virtual ~Engine() = default;
  virtual std::string version() const = 0;
  // Each engine reuses its buffers from run to run, as far as its API allows.
  virtual void run() = 0;
  virtual std::vector<Output> outputs() = 0;
  // The arithmetic of one run, or 0 if the engine does not count it.
  virtual int64_t flops() { return 0; }
  // Likewise, the memory that a run needs.
  virtual size_t workspaceBytes() const { return 0; }
};

// The request outlives the engine.
std::unique_ptr<Engine> loadEngine(const Request &request);

#endif // INGOT_TOOLS_BENCHMARK_CALLER_ENGINE_H
