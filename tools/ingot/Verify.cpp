//===- Verify.cpp - `ingot verify` ----------------------------------------===//

#include "compiler/Driver/Diagnostics.h"
#include "compiler/Driver/Files.h"
#include "tools/ingot/Data/Compare.h"
#include "tools/ingot/Session.h"
#include "llvm/Support/Path.h"

using namespace ingot;
namespace fs = llvm::sys::fs;
using llvm::sys::path::filename;
using llvm::sys::path::parent_path;

namespace {
struct VerifyArguments {
  SessionOptions session;
  std::vector<std::string> data;
  /// Negative unless given.
  Tolerance tolerance = {-1, -1};
  bool quiet = false;
};
} // namespace

/// An absolute path that ends in the data set's own name.
static std::string getFullName(StringRef path) {
  return StringRef(getAbsolutePath(path)).rtrim('/').str();
}

static bool mustBeRefused(StringRef path) {
  return filename(getFullName(path)).starts_with("rejected_");
}

/// A case's folder stands for all the data sets in it.
static std::vector<std::string> findDataSets(ArrayRef<std::string> paths) {
  std::vector<std::string> all;
  for (const std::string &path : paths) {
    std::vector<std::string> found;
    std::error_code code;
    for (fs::directory_iterator it(path, code), end; !code && it != end;
         it.increment(code))
      if (filename(it->path()).starts_with("test_data_set_") ||
          mustBeRefused(it->path()))
        found.push_back(it->path());
    llvm::sort(found, [](StringRef a, StringRef b) {
      return a.compare_numeric(b) < 0;
    });
    if (found.empty())
      found.push_back(path);
    llvm::append_range(all, found);
  }
  return all;
}

static Expected<Tolerance> getTolerance(StringRef dataSet, Tolerance given) {
  Tolerance tolerance;
  std::string path = joinPath(parent_path(getFullName(dataSet)), "data.json");
  if (fs::exists(path)) {
    Expected<std::string> text = readFile(path);
    if (!text)
      return text.takeError();
    Expected<llvm::json::Value> json = llvm::json::parse(*text);
    if (!json)
      return makeError("cannot read '" + path +
                       "': " + llvm::toString(json.takeError()));
    if (const llvm::json::Object *object = json->getAsObject()) {
      tolerance.relative =
          object->getNumber("rtol").value_or(tolerance.relative);
      tolerance.absolute =
          object->getNumber("atol").value_or(tolerance.absolute);
    }
  }
  if (given.relative >= 0)
    tolerance.relative = given.relative;
  if (given.absolute >= 0)
    tolerance.absolute = given.absolute;
  return tolerance;
}

static Expected<std::string> compareAll(ArrayRef<PortData> results,
                                        const PortValues &expected,
                                        Tolerance tolerance) {
  std::vector<std::string> differences;
  double largestError = 0;
  size_t compared = 0;
  for (auto [got, want] : llvm::zip(results, expected)) {
    if (!want)
      continue;
    ++compared;
    Comparison comparison = compare(got, *want, tolerance);
    largestError = std::max(largestError, comparison.largestError);
    if (!comparison.difference.empty())
      differences.push_back("output '" + got.name +
                            "': " + comparison.difference);
  }
  if (compared == 0)
    return makeError("it has no expected outputs");
  if (!differences.empty())
    return makeError(llvm::join(differences, "\n  "));
  std::string verdict = llvm::formatv("ok, largest error {0}",
                                      llvm::format("%.2g", largestError));
  if (compared < results.size())
    verdict += llvm::formatv(", but it has only {0} of the {1} outputs",
                             compared, results.size());
  return verdict;
}

/// Gives the words for a data set that passes.
static Expected<std::string> verifyOne(Session &session, StringRef path,
                                       Tolerance given) {
  Expected<DataSet> set = readDataSet(path, session.getModel());
  if (!set)
    return set.takeError();
  auto inputs = requireAllInputs(std::move(set->inputs), session.getModel());
  if (!inputs)
    return inputs.takeError();
  ingot_status status = session.prepare(*inputs);
  if (status == INGOT_OK)
    status = session.run();

  std::string message = session.getContext().message;
  if (mustBeRefused(path) && status == INGOT_OK)
    return makeError("the model ran, but should have refused these inputs");
  bool blamesInputs = status == INGOT_ERROR_ARGUMENT ||
                      status == INGOT_ERROR_SHAPE ||
                      status == INGOT_ERROR_VALUE;
  if (mustBeRefused(path) && blamesInputs)
    return "ok, refused: " + message;
  if (status != INGOT_OK)
    return makeError(message);

  Expected<Tolerance> tolerance = getTolerance(path, given);
  if (!tolerance)
    return tolerance.takeError();
  return compareAll(session.getResults(), set->outputs, *tolerance);
}

static Error verify(VerifyArguments &arguments) {
  for (const std::string &path : arguments.data)
    if (std::error_code code = fs::access(path, fs::AccessMode::Exist))
      return makeFileError("read", path, code);
  std::unique_ptr<Session> session;
  if (Error error = Session::open(arguments.session).moveInto(session))
    return error;
  if (Error error = session->checkWeights())
    return error;

  size_t passed = 0, failed = 0;
  for (const std::string &path : findDataSets(arguments.data)) {
    Expected<std::string> verdict =
        verifyOne(*session, path, arguments.tolerance);
    ++(verdict ? passed : failed);
    if (!verdict)
      printMessage(DiagnosticSeverity::Error, path,
                   llvm::toString(verdict.takeError()));
    else if (!arguments.quiet)
      (llvm::outs() << path << ": " << *verdict << "\n").flush();
  }
  if (!arguments.quiet)
    llvm::outs() << passed << " passed, " << failed << " failed\n";
  return failed > 0 ? makeReportedError() : Error::success();
}

void ingot::addVerifyCommand(CLI::App &app, Action &action) {
  CLI::App &command =
      *app.add_subcommand("verify", "Compare results with expected ones");
  VerifyArguments &arguments = bindCommand(command, action, verify);
  addSessionOptions(command, arguments.session);
  command
      .add_option("DATA", arguments.data,
                  "test_data_set folders, a folder of those, or .npz files; a "
                  "rejected_* one must be refused")
      ->required();
  command
      .add_option("--rtol", arguments.tolerance.relative,
                  "Relative tolerance (default: data.json's, or 1e-3)")
      ->check(CLI::NonNegativeNumber)
      ->option_text("X");
  command
      .add_option("--atol", arguments.tolerance.absolute,
                  "Absolute tolerance (default: data.json's, or 1e-5)")
      ->check(CLI::NonNegativeNumber)
      ->option_text("X");
  command.add_flag("-q,--quiet", arguments.quiet, "Print only failures");
  command.footer("Examples:\n"
                 "  ingot verify case/model.onnx case/test_data_set_0\n"
                 "  ingot verify out/libbert.so expected.npz --atol 1e-4");
}
