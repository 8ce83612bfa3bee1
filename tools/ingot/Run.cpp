//===- Run.cpp - `ingot run` ----------------------------------------------===//

#include "compiler/Driver/Diagnostics.h"
#include "compiler/Driver/Files.h"
#include "tools/ingot/Data/Npy.h"
#include "tools/ingot/Session.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

using namespace ingot;

namespace {
struct RunArguments {
  SessionOptions session;
  std::vector<std::string> inputs;
  std::string folder, stateFile;
  bool quiet = false;
};
} // namespace

static void printPreview(const PortData &result, raw_ostream &os) {
  constexpr size_t shown = 8;
  printHarmless(os, result.name);
  os << ": " << result.describe();
  if (result.kind == INGOT_TENSOR) {
    const Array &array = result.arrays.front();
    for (size_t i = 0; i < std::min(array.size(), shown); ++i) {
      os << (i == 0 ? " = " : " ");
      printHarmless(os, array.format(i, /*digits=*/6));
    }
    if (array.size() > shown)
      os << " ...";
  }
  os << "\n";
}

/// An earlier run may have left a longer sequence, or an optional that is
/// absent now.
static Error removeEarlierResults(StringRef folder, size_t outputs,
                                  StagedFiles &files) {
  const llvm::Regex pattern(R"(^output_([0-9]+)(_[0-9]+)?\.npy$)");
  llvm::StringSet<> written;
  for (const std::string &path : files.getPaths())
    written.insert(llvm::sys::path::filename(path));
  std::error_code code;
  for (llvm::sys::fs::directory_iterator it(folder, code), end;
       !code && it != end; it.increment(code)) {
    StringRef name = llvm::sys::path::filename(it->path());
    SmallVector<StringRef> groups;
    size_t index = 0;
    if (pattern.match(name, &groups) && !groups[1].getAsInteger(10, index) &&
        index < outputs && !written.contains(name))
      if (Error error = files.remove(it->path()))
        return error;
  }
  return Error::success();
}

static Error writeResults(ArrayRef<PortData> results,
                          const RunArguments &arguments) {
  std::vector<std::string> protectedFiles = {arguments.session.compile.model};
  for (StringRef input : arguments.inputs)
    llvm::append_values(protectedFiles, input.str(),
                        input.rsplit('=').second.str());
  StagedFiles files(protectedFiles);
  for (auto [index, result] : llvm::enumerate(results)) {
    for (auto [item, array] : llvm::enumerate(result.arrays)) {
      std::string name = "output_" + std::to_string(index);
      if (result.kind == INGOT_SEQUENCE)
        name += "_" + std::to_string(item);
      if (Error error =
              files.write(joinPath(arguments.folder, name + ".npy"),
                          [&](raw_ostream &os) { writeNpy(array, os); }))
        return error;
    }
  }
  if (Error error =
          removeEarlierResults(arguments.folder, results.size(), files))
    return error;
  return files.commit();
}

static Error saveState(Session &session, const RunArguments &arguments) {
  std::string saved;
  llvm::raw_string_ostream stream(saved);
  if (Error error = session.saveState(stream))
    return error;
  StagedFiles files({arguments.session.compile.model});
  if (Error error = files.write(arguments.stateFile,
                                [&](raw_ostream &os) { os << saved; }))
    return error;
  return files.commit();
}

static Error run(RunArguments &arguments) {
  std::unique_ptr<Session> session;
  if (Error error = Session::open(arguments.session).moveInto(session))
    return error;
  if (!arguments.stateFile.empty() && !session->hasState())
    return makeUsageError("--save-state needs a model with --state");
  Expected<PortValues> given =
      readInputs(arguments.inputs, session->getModel());
  if (!given)
    return given.takeError();
  auto inputs = session->complete(std::move(*given));
  if (!inputs)
    return makeError(arguments.session.compile.model + ": " +
                     llvm::toString(inputs.takeError()) +
                     "; pass --input NAME=FILE");
  if (session->prepare(*inputs) != INGOT_OK || session->run() != INGOT_OK)
    return session->getFailure();

  std::vector<PortData> results = session->getResults();
  if (!arguments.folder.empty())
    if (Error error = writeResults(results, arguments))
      return error;
  if (!arguments.stateFile.empty())
    if (Error error = saveState(*session, arguments))
      return error;
  if (!arguments.quiet)
    for (const PortData &result : results)
      printPreview(result, llvm::outs());
  return Error::success();
}

void ingot::addRunCommand(CLI::App &app, Action &action) {
  CLI::App &command = *app.add_subcommand("run", "Run a model once");
  RunArguments &arguments = bindCommand(command, action, run);
  addRepeatedOption(
      command, "-i,--input", "NAME=FILE",
      "An input as .npy or .pb; or, with no name, an .npz, a .csv or a folder "
      "of all",
      [&](StringRef text) { arguments.inputs.push_back(text.str()); });
  command
      .add_option("-o,--output", arguments.folder,
                  "Write output_0.npy and so on in this folder")
      ->option_text("DIR");
  command
      .add_option("--save-state", arguments.stateFile,
                  "Write the state after the run to this file")
      ->option_text("FILE");
  command.add_flag("-q,--quiet", arguments.quiet, "Do not print the results");
  addSessionOptions(command, arguments.session);
  command.footer("Examples:\n"
                 "  ingot run model.onnx --input ids=ids.npy -o results\n"
                 "  ingot run out/libbert.so --input inputs.npz --threads 2");
}
