// usage: CALLER MODEL FOLDER THREADS VARIANT
//
// Runs the model once on the inputs that FOLDER/request.txt lists, and prints
// the engine's version. Then answers each line of standard input with one line:
//   time SECONDS   the median seconds per run, over about that long
//   flops          the operations of one run
//   workspace      the bytes that a run needs besides its inputs and outputs
//   save           writes FOLDER/output_I.bin, and prints how many there are

#include "engine.h"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iostream>
#include <stdexcept>

namespace {

std::string readRestOfLine(std::istream &in) {
  std::string rest;
  std::getline(in >> std::ws, rest);
  return rest;
}

Input readInput(std::istream &in, const std::string &path) {
  Input input;
  size_t rank = 0;
  in >> input.type >> input.bytes >> rank;
  input.shape.resize(rank);
  for (int64_t &size : input.shape)
    in >> size;
  input.name = readRestOfLine(in);
  input.data = std::aligned_alloc(64, input.bytes / 64 * 64 + 64);
  std::ifstream file(path, std::ios::binary);
  if (!file.read(static_cast<char *>(input.data),
                 static_cast<std::streamsize>(input.bytes)))
    throw std::runtime_error("cannot read " + path);
  constexpr int32_t stringType = 8;
  const char *start = static_cast<char *>(input.data);
  for (const char *text = start;
       input.type == stringType && text < start + input.bytes;
       text += std::strlen(text) + 1)
    input.strings.push_back(text);
  return input;
}

// Each line is `dim SIZE NAME` or `input TYPE BYTES RANK SIZES... NAME`.
void readRequest(const std::string &folder, Request &request) {
  std::ifstream in(folder + "/request.txt");
  for (std::string kind; in >> kind;) {
    if (kind == "dim") {
      int64_t size = 0;
      in >> size;
      request.dims[readRestOfLine(in)] = size;
    } else {
      const std::string index = std::to_string(request.inputs.size());
      request.inputs.push_back(
          readInput(in, folder + "/input_" + index + ".bin"));
    }
  }
}

double timeRuns(Engine &engine, int64_t runs) {
  using Clock = std::chrono::steady_clock;
  const auto start = Clock::now();
  for (int64_t i = 0; i < runs; ++i)
    engine.run();
  return std::chrono::duration<double>(Clock::now() - start).count();
}

double medianSeconds(Engine &engine, double duration) {
  // Another engine has had the caches since the last round.
  engine.run();
  int64_t runs = 1;
  std::vector<double> samples;
  for (double spent = 0; spent < duration || samples.empty();) {
    const double seconds = timeRuns(engine, runs);
    spent += seconds;
    // A sample must be long beside the cost of reading the clock.
    if (seconds < 1e-4)
      runs *= 2;
    else
      samples.push_back(seconds / static_cast<double>(runs));
  }
  std::sort(samples.begin(), samples.end());
  return (samples[samples.size() / 2] + samples[(samples.size() - 1) / 2]) / 2;
}

size_t saveOutputs(Engine &engine, const std::string &folder) {
  size_t count = 0;
  for (const Output &output : engine.outputs())
    std::ofstream(folder + "/output_" + std::to_string(count++) + ".bin",
                  std::ios::binary)
        .write(static_cast<const char *>(output.data),
               static_cast<std::streamsize>(output.bytes));
  return count;
}

} // namespace

int main(int argc, char **argv) try {
  if (argc != 5)
    throw std::runtime_error("usage: CALLER MODEL FOLDER THREADS VARIANT");
  const std::string folder = argv[2];
  Request request = {argv[1], std::stoi(argv[3]), argv[4], {}, {}};
  readRequest(folder, request);
  const std::unique_ptr<Engine> engine = loadEngine(request);
  engine->run();
  std::cout << std::unitbuf << engine->version() << '\n';
  for (std::string command; std::cin >> command;) {
    if (command == "time")
      std::cout << medianSeconds(*engine, std::stod(readRestOfLine(std::cin)))
                << '\n';
    else if (command == "flops")
      std::cout << engine->flops() << '\n';
    else if (command == "workspace")
      std::cout << engine->workspaceBytes() << '\n';
    else
      std::cout << saveOutputs(*engine, folder) << '\n';
  }
  return 0;
} catch (const std::exception &error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
