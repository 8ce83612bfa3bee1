//===- Verify.cpp - `ingot verify` ----------------------------------------===//

#include "compiler/Driver/Diagnostics.h"
#include "compiler/Driver/Files.h"
#include "tools/ingot/Data/Compare.h"
#include "tools/ingot/Reference.h"
#include "tools/ingot/Sample.h"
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
  bool perNode = false, quiet = false;
};

class Tally {
public:
  explicit Tally(bool quiet) : quiet(quiet) {}

  void add(StringRef label, Expected<std::string> verdict) {
    ++(verdict ? passed : failed);
    if (!verdict)
      printMessage(DiagnosticSeverity::Error, label,
                   llvm::toString(verdict.takeError()));
    else if (!quiet)
      (llvm::outs() << label << ": " << *verdict << "\n").flush();
  }

  Error finish() const {
    if (!quiet)
      llvm::outs() << passed << " passed, " << failed << " failed\n";
    return failed > 0 ? makeReportedError() : Error::success();
  }

private:
  bool quiet;
  size_t passed = 0, failed = 0;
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
  if (!dataSet.empty() && fs::exists(path)) {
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

/// Compares the results that the session holds with onnxruntime's.
static Expected<std::string>
compareWithReference(const Session &session, ArrayRef<PortData> inputs,
                     Tolerance tolerance, const VerifyArguments &arguments) {
  Expected<PortValues> expected = computeReference(
      arguments.session.compile.model, session.getModel(), inputs);
  if (!expected)
    return expected.takeError();
  auto verdict = compareAll(session.getResults(), *expected, tolerance);
  if (!arguments.perNode)
    return verdict;

  Error departure = findFirstDeparture(arguments.session, session.getModel(),
                                       inputs, tolerance);
  if (verdict)
    return departure ? Expected<std::string>(std::move(departure))
                     : *verdict + ", and every tensor agrees";
  return makeError(llvm::toString(verdict.takeError()) + "\n  " +
                   (departure
                        ? llvm::toString(std::move(departure))
                        : "every tensor agrees when all are kept, so the "
                          "difference arises where Ingot fuses operators"));
}

/// Gives the words for a data set that passes.
static Expected<std::string> verifyDataSet(Session &session, StringRef path,
                                           const VerifyArguments &arguments) {
  Expected<DataSet> set = readDataSet(path, session.getModel());
  if (!set)
    return set.takeError();
  auto inputs = session.complete(std::move(set->inputs));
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

  Expected<Tolerance> tolerance = getTolerance(path, arguments.tolerance);
  if (!tolerance)
    return tolerance.takeError();
  if (!arguments.perNode)
    return compareAll(session.getResults(), set->outputs, *tolerance);
  auto verdict = compareWithReference(session, *inputs, *tolerance, arguments);
  if (verdict &&
      llvm::any_of(set->outputs, [](auto &o) { return o.has_value(); }))
    if (Error error = compareAll(session.getResults(), set->outputs, *tolerance)
                          .takeError())
      return makeError(llvm::toString(std::move(error)) +
                       "\n  yet every tensor agrees with onnxruntime");
  return verdict;
}

static Error verifySamples(Session &session, const VerifyArguments &arguments,
                           Tally &tally) {
  const ingot_model &model = session.getModel();
  RequestedSizes none(model.dim_count);
  std::vector<DimSizes> choices = findValidSizes(model, none, /*count=*/3);
  if (choices.empty())
    return makeError("found no dimensions that '" +
                     arguments.session.compile.model +
                     "' accepts; give some with --dim, or give DATA");
  Tolerance tolerance = llvm::cantFail(getTolerance("", arguments.tolerance));
  for (const DimSizes &sizes : choices) {
    auto inputs = runOnSample(session, PortValues(model.input_count), sizes);
    if (!inputs)
      return inputs.takeError();
    std::string label = "made-up inputs";
    for (auto [index, size] : llvm::enumerate(sizes))
      label += llvm::formatv(", {0} = {1}", model.dims[index].field, size);
    tally.add(label,
              compareWithReference(session, *inputs, tolerance, arguments));
  }
  return Error::success();
}

static Error verify(VerifyArguments &arguments) {
  if ((arguments.data.empty() || arguments.perNode) &&
      isCompiledLibrary(arguments.session.compile.model))
    return makeUsageError(
        "comparing with onnxruntime needs the ONNX file; for a "
        "compiled library, give DATA and no --per-node");
  const ImportOptions &import = arguments.session.compile.import;
  if ((arguments.data.empty() || arguments.perNode) &&
      (!import.state.empty() || !import.padding.empty() ||
       !import.training.patterns.empty() || !import.weightsFile.empty()))
    return makeUsageError(
        "onnxruntime knows neither --state nor --padding, --train or "
        "--weights-from; give "
        "DATA and no --per-node");
  for (const std::string &path : arguments.data)
    if (std::error_code code = fs::access(path, fs::AccessMode::Exist))
      return makeFileError("read", path, code);
  std::unique_ptr<Session> session;
  if (Error error = Session::open(arguments.session).moveInto(session))
    return error;
  if (Error error = session->checkWeights())
    return error;

  Tally tally(arguments.quiet);
  for (const std::string &path : findDataSets(arguments.data))
    tally.add(path, verifyDataSet(*session, path, arguments));
  if (arguments.data.empty())
    if (Error error = verifySamples(*session, arguments, tally))
      return error;
  return tally.finish();
}

void ingot::addVerifyCommand(CLI::App &app, Action &action) {
  CLI::App &command =
      *app.add_subcommand("verify", "Compare results with expected ones");
  VerifyArguments &arguments = bindCommand(command, action, verify);
  addSessionOptions(command, arguments.session);
  command.add_option(
      "DATA", arguments.data,
      "test_data_set folders, a folder of those, or .npz files; a "
      "rejected_* one must be refused. With none, made-up inputs are compared "
      "with onnxruntime");
  command.add_flag("--per-node", arguments.perNode,
                   "Find the first tensor that departs from onnxruntime's");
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
                 "  ingot verify out/libbert.so expected.npz --atol 1e-4\n"
                 "  ingot verify model.onnx --per-node");
}
