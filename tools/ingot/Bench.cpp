//===- Bench.cpp - `ingot bench` ------------------------------------------===//

#include "compiler/Driver/Diagnostics.h"
#include "compiler/Driver/Files.h"
#include "tools/ingot/Profile.h"
#include "tools/ingot/Sample.h"
#include "tools/ingot/Text.h"

using namespace ingot;

namespace {
struct BenchArguments {
  SessionOptions session;
  std::vector<std::string> inputs;
  double seconds = 1;
  bool profile = false;
  std::string trace;
};
} // namespace

static Expected<DimSizes>
chooseSizes(const ingot_model &model, const PortValues &given,
            ArrayRef<ImportOptions::DimBounds> bounds) {
  Expected<RequestedSizes> requested = getRequestedSizes(model, given, bounds);
  if (!requested)
    return requested.takeError();
  DimSizes sizes = getSmallestSizes(model, *requested);
  if (!isValid(model, sizes))
    for (const DimSizes &valid : findValidSizes(model, *requested, 1))
      sizes = valid;
  for (auto [index, size] : llvm::enumerate(sizes)) {
    const ingot_dim &dim = model.dims[index];
    if (!(*requested)[index] && dim.lower != dim.upper)
      printMessage(DiagnosticSeverity::Note, "ingot",
                   llvm::formatv("taking {0} = {1}; set it with --dim {0}=SIZE",
                                 dim.field, size));
  }
  return sizes;
}

static Error measure(Session &session, double seconds, raw_ostream &os) {
  // Quick runs are timed in batches, so that reading the clock does not count.
  constexpr double shortestBatch = 50e-6;
  constexpr size_t fewestBatches = 3;
  std::vector<double> times;
  int64_t batch = 1;
  double deadline = getSeconds() + seconds;
  while (times.size() < fewestBatches || getSeconds() < deadline) {
    double start = getSeconds();
    for (int64_t i = 0; i < batch; ++i)
      if (session.run() != INGOT_OK)
        return session.getFailure();
    double elapsed = getSeconds() - start;
    if (elapsed < shortestBatch) {
      batch *= 2;
      times.clear();
    } else {
      times.push_back(elapsed / double(batch));
    }
  }

  llvm::sort(times);
  os << "median " << formatSeconds(times[times.size() / 2]) << ", minimum "
     << formatSeconds(times.front()) << ", 90th percentile "
     << formatSeconds(times[times.size() * 9 / 10]) << " over "
     << times.size() * batch << " runs\n";
  return Error::success();
}

static Error profile(Session &session, const BenchArguments &arguments) {
  Expected<Profile> profile = Profile::record(session, arguments.seconds);
  if (!profile)
    return profile.takeError();
  if (arguments.profile)
    profile->printTable(llvm::outs() << "\n");
  if (arguments.trace.empty())
    return Error::success();
  StagedFiles files({arguments.session.compile.model});
  if (Error error = files.write(
          arguments.trace, [&](raw_ostream &os) { profile->printTrace(os); }))
    return error;
  return files.commit();
}

static Error bench(BenchArguments &arguments) {
  // Here `--dim` only picks sizes: the library keeps its dynamic shapes.
  auto bounds = std::exchange(arguments.session.compile.import.dims, {});
  std::unique_ptr<Session> session;
  if (Error error = Session::open(arguments.session).moveInto(session))
    return error;
  session->repeatStep();
  const ingot_model &model = session->getModel();
  Expected<PortValues> given = readInputs(arguments.inputs, model);
  if (!given)
    return given.takeError();
  Expected<DimSizes> sizes = chooseSizes(model, *given, bounds);
  if (!sizes)
    return sizes.takeError();
  Expected<std::vector<PortData>> inputs =
      runOnSample(*session, *given, *sizes);
  if (!inputs)
    return inputs.takeError();

  raw_ostream &os = llvm::outs();
  for (auto [index, size] : llvm::enumerate(*sizes))
    os << model.dims[index].field << " = " << size << ", ";
  int threads = arguments.session.threads;
  os << threads << (threads == 1 ? " thread, " : " threads, ")
     << session->getIsaName() << ", workspace "
     << formatBytes(session->getContext().workspace_bytes) << "\n";
  if (Error error = measure(*session, arguments.seconds, os))
    return error;
  if (arguments.profile || !arguments.trace.empty())
    return profile(*session, arguments);
  return Error::success();
}

void ingot::addBenchCommand(CLI::App &app, Action &action) {
  CLI::App &command = *app.add_subcommand("bench", "Time a model");
  BenchArguments &arguments = bindCommand(command, action, bench);
  addRepeatedOption(
      command, "-i,--input", "NAME=FILE",
      "Use this input and not a made-up one",
      [&](StringRef text) { arguments.inputs.push_back(text.str()); });
  command
      .add_option("--seconds", arguments.seconds,
                  "Measure for this long (default: 1)")
      ->check(CLI::NonNegativeNumber)
      ->option_text("X");
  command.add_flag("--profile", arguments.profile,
                   "Show each launch's time, share and GFLOP/s");
  command
      .add_option("--trace", arguments.trace,
                  "Write one run as a trace that Perfetto opens")
      ->option_text("FILE");
  addSessionOptions(command, arguments.session);
  llvm::erase(arguments.session.forCompiling, command.get_option("--dim"));
  command.get_option("--dim")
      ->description("The size at which to time a dimension")
      ->option_text("NAME=N");
  command.footer("Examples:\n"
                 "  ingot bench model.onnx --dim batch=1 --dim seq=128\n"
                 "  ingot bench out/libbert.so --threads 2 --profile");
}
