// Fine-tunes a small BERT: `train FOLDER`, with the files of export.py.
//
// The model is one step of training. It takes a batch and the state (weights
// and Adam's averages), and gives the loss and the next state. With hundreds of
// tensors, the generic call is handier than the one that names each.

#include "step.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <string>
#include <vector>

namespace {

constexpr size_t batchInputs = 3;
constexpr double tolerance = 1e-4;

template <class T>
ingot_value describe(ingot_type type, const std::vector<int64_t> &shape,
                     std::vector<T> &data) {
  ingot_value value = {};
  value.type = type;
  value.rank = static_cast<int32_t>(shape.size());
  std::copy(shape.begin(), shape.end(), value.shape);
  value.data = data.data();
  return value;
}

/// Reads each tensor of the state, and points the model's inputs at them.
bool readState(const std::string &path, std::vector<std::vector<float>> &state,
               std::vector<ingot_value> &inputs) {
  const ingot_model &model = *step_get_model();
  inputs.resize(model.input_count);
  state.resize(inputs.size() - batchInputs);
  std::ifstream file(path, std::ios::binary);
  for (size_t i = 0; i < state.size(); ++i) {
    const ingot_port &port = model.inputs[batchInputs + i];
    std::vector<int64_t> shape;
    int64_t count = 1;
    for (int axis = 0; axis < port.rank; ++axis) {
      shape.push_back(port.axes[axis].size);
      count *= shape.back();
    }
    state[i].resize(count);
    file.read(reinterpret_cast<char *>(state[i].data()),
              static_cast<std::streamsize>(count * sizeof(float)));
    inputs[batchInputs + i] = describe(port.type, shape, state[i]);
  }
  return file.good();
}

bool writeState(const std::string &path,
                const std::vector<std::vector<float>> &state) {
  std::ofstream file(path, std::ios::binary);
  for (const std::vector<float> &tensor : state)
    file.write(reinterpret_cast<const char *>(tensor.data()),
               static_cast<std::streamsize>(tensor.size() * sizeof(float)));
  return file.flush().good();
}

std::vector<int64_t> readIntegers(std::istream &file, int64_t count) {
  std::vector<int64_t> integers(count);
  for (int64_t &integer : integers)
    file >> integer;
  return integers;
}

int fail(const std::string &message) {
  std::fprintf(stderr, "%s\n", message.c_str());
  return 1;
}

} // namespace

int main(int argc, char **argv) {
  if (argc != 2)
    return fail("usage: train FOLDER");
  const std::string folder = argv[1];
  std::vector<std::vector<float>> state;
  std::vector<ingot_value> inputs;
  std::ifstream batches(folder + "/batches.txt");
  if (!batches || !readState(folder + "/state.bin", state, inputs))
    return fail("cannot read the files of export.py in " + folder);

  step_model model(/*threads=*/2);
  int64_t rows = 0, length = 0;
  double expected = 0;
  std::printf("batch   loss      PyTorch's\n");
  while (batches >> rows >> length >> expected) {
    std::vector<int64_t> ids = readIntegers(batches, rows * length);
    std::vector<int64_t> mask = readIntegers(batches, rows * length);
    std::vector<int64_t> labels = readIntegers(batches, rows);
    inputs[0] = describe(INGOT_INT64, {rows, length}, ids);
    inputs[1] = describe(INGOT_INT64, {rows, length}, mask);
    inputs[2] = describe(INGOT_INT64, {rows}, labels);
    if (model.run_values(inputs.data()) != INGOT_OK)
      return fail(model.message());

    for (size_t i = 0; i < state.size(); ++i) {
      const ingot::TensorView<float> next(model.output(1 + i));
      std::copy(next.begin(), next.end(), state[i].begin());
    }
    const double loss = model.out_loss()[0];
    std::printf("%d x %-2d  %.6f  %.6f\n", static_cast<int>(rows),
                static_cast<int>(length), loss, expected);
    if (!(std::abs(loss - expected) <= tolerance))
      return fail("the loss has left PyTorch's");
  }
  if (!writeState(folder + "/tuned.bin", state))
    return fail("cannot write " + folder + "/tuned.bin");
}
