//===- Session.h - A compiled model in this process -------------*- C++ -*-===//

#ifndef INGOT_TOOLS_INGOT_SESSION_H
#define INGOT_TOOLS_INGOT_SESSION_H

#include "tools/ingot/Data/DataSet.h"
#include "tools/ingot/Options.h"
#include "llvm/Support/FileSystem.h"

namespace ingot {

struct SessionOptions {
  /// `compile.model` may also be a compiled library.
  CompileOptions compile;
  int threads = 1;
  std::string isa;
  bool flushDenormals = false;
  /// A saved state to start from.
  std::string stateFile;
  /// The options that only a model can take.
  std::vector<const CLI::Option *> forCompiling;
};

/// MODEL, and the options for compiling and for running it.
void addSessionOptions(CLI::App &command, SessionOptions &options);

/// Tells a shared library from a model by its first bytes.
bool isCompiledLibrary(StringRef path);

class Session {
public:
  /// Loads a library. An ONNX model is first compiled for this processor.
  static Expected<std::unique_ptr<Session>> open(const SessionOptions &options);
  ~Session();

  const ingot_model &getModel() const { return *model; }
  ingot_context &getContext() { return context; }
  std::string getIsaName() const;

  /// Adds the defaults. It is an error if an input that needs data has none.
  Expected<std::vector<PortData>> complete(PortValues inputs);
  /// Plans for these inputs, which must outlive the runs that follow.
  ingot_status prepare(ArrayRef<PortData> inputs);
  ingot_status run();
  std::vector<PortData> getResults() const;

  bool hasState() const { return stateFunctions; }
  /// A run goes on from the state that the last one left. This makes every run
  /// from now on start from the present one, if that can be gone back to.
  void repeatStep() { stepStart = state.length; }
  Error saveState(raw_ostream &os);

  /// Why the last call failed, after the model's file.
  Error getFailure() const;
  /// Compares the checksum of external weights, if there are any.
  Error checkWeights();

private:
  Error load(StringRef library);
  Error mapWeights(StringRef library);
  Error loadState(StringRef file);
  void rewind();

  std::string path;
  const ingot_model *model = nullptr;
  const ingot_state_functions *stateFunctions = nullptr;
  ingot_context context = {};
  ingot_state state = {nullptr, 0, 0, INGOT_STATE_ALLOCATE | INGOT_STATE_GROW,
                       0,       0, 0, {}};
  std::optional<int64_t> stepStart;
  llvm::sys::fs::mapped_file_region weights;
  std::unique_ptr<char[]> workspace;
  std::vector<ingot_value> inputs, outputs;
  std::vector<std::vector<ingot_value>> inputItems;
  std::vector<std::vector<ingot_string>> inputStrings;
};

} // namespace ingot

#endif // INGOT_TOOLS_INGOT_SESSION_H
