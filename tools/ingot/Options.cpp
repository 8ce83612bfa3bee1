//===- Options.cpp - Options that several commands share ------------------===//

#include "tools/ingot/Options.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/StringSaver.h"

using namespace ingot;

CLI::Option *
ingot::addRepeatedOption(CLI::App &command, const std::string &name,
                         const std::string &form, const std::string &help,
                         const std::function<void(StringRef)> &take) {
  CLI::callback_t takeAll = [take](const CLI::results_t &values) {
    llvm::for_each(values, take);
    return true;
  };
  return command.add_option(name, takeAll, help)->take_all()->option_text(form);
}

/// Splits at the last `=`, as names may hold one.
static std::pair<std::string, StringRef>
splitAssignment(const std::string &option, StringRef text, StringRef example) {
  auto [name, value] = text.rsplit('=');
  if (name.empty() || !text.contains('='))
    throw CLI::ValidationError(
        option, ("'" + text + "' is not of the form " + example).str());
  return {name.str(), value};
}

static ImportOptions::DimBounds parseBounds(StringRef text) {
  auto [name, value] = splitAssignment("--dim", text, "batch=1 or seq=1..512");
  auto [first, last] =
      value.contains("..") ? value.split("..") : std::pair(value, value);
  ImportOptions::DimBounds bounds = {name, 0, 0};
  if (first.getAsInteger(10, bounds.lower) ||
      last.getAsInteger(10, bounds.upper) || bounds.lower < 0)
    throw CLI::ValidationError(
        "--dim",
        ("'" + value + "' is neither a size nor a range such as 1..512").str());
  if (bounds.lower > bounds.upper)
    throw CLI::ValidationError("--dim",
                               ("the range " + value + " is empty").str());
  return bounds;
}

static std::vector<std::string> parseList(const std::string &option,
                                          StringRef text) {
  std::vector<std::string> entries;
  for (StringRef entry : llvm::split(text, ',')) {
    if (entry.empty())
      throw CLI::ValidationError(option,
                                 ("'" + text + "' has an empty entry").str());
    entries.push_back(entry.str());
  }
  return entries;
}

/// A comma within a subscript parts no entries.
static std::vector<std::string> parseOutputs(StringRef text) {
  std::vector<std::string> entries;
  bool isOpen = false;
  for (const std::string &part : parseList("--outputs", text)) {
    if (isOpen)
      entries.back() += "," + part;
    else
      entries.push_back(part);
    StringRef entry = entries.back();
    isOpen = entry.count('[') > entry.count(']') &&
             text.count('[') == text.count(']');
  }
  return entries;
}

static ImportOptions::StatePattern parseState(StringRef text) {
  auto [input, output] = splitAssignment("--state", text, "'past.*=present.*'");
  size_t stars = StringRef(input).count('*');
  if (stars > 1 || stars != output.count('*'))
    throw CLI::ValidationError(
        "--state", ("'" + text + "' needs one * on each side, or none").str());
  return {input, output.str()};
}

static void addTrainingOptions(CLI::App &command, ImportOptions &options) {
  CLI::Option *train = addRepeatedOption(
      command, "--train", "PATTERN,...",
      "Make a step of training, in which these initializers learn",
      [&](StringRef text) {
        llvm::append_range(options.training.patterns,
                           parseList("--train", text));
      });
  CLI::Option *loss =
      command
          .add_option("--loss", options.training.loss,
                      "cross-entropy, mse, or a scalar of the graph")
          ->option_text("LOSS")
          ->needs(train);
  CLI::Option *optimizer =
      command
          .add_option("--optimizer", options.training.optimizer,
                      "sgd, adam, adamw, or none for the gradients")
          ->option_text("NAME")
          ->check(CLI::IsMember({"sgd", "adam", "adamw", "none"}))
          ->needs(train);
  train->needs(loss, optimizer)
      ->excludes("--state", "--padding", "--loop-over");
  command
      .add_option("--weights-from", options.weightsFile,
                  "Replace initializers with those of a safetensors file")
      ->option_text("FILE");
}

void ingot::addImportOptions(CLI::App &command, ImportOptions &options) {
  addRepeatedOption(
      command, "--dim", "NAME=N|LOW..HIGH", "Pin or bound a dimension",
      [&](StringRef text) { options.dims.push_back(parseBounds(text)); });
  addRepeatedOption(
      command, "--shape", "INPUT=DIM,...",
      "Name or override an input's dimensions", [&](StringRef text) {
        auto [input, axes] = splitAssignment("--shape", text, "ids=batch,seq");
        options.shapes.push_back({input, {}});
        if (!axes.empty())
          options.shapes.back().axes = parseList("--shape", axes);
      });
  addRepeatedOption(command, "--outputs", "TENSOR,...",
                    "Compute only these tensors, or parts such as logits[:,-1]",
                    [&](StringRef text) {
                      llvm::append_range(options.outputs, parseOutputs(text));
                    });
  addRepeatedOption(
      command, "--state", "INPUT=OUTPUT",
      "Keep this pair between runs; * matches any text",
      [&](StringRef text) { options.state.push_back(parseState(text)); });
  addRepeatedOption(
      command, "--state-type", "TYPE", "Of caches: f32 (the default) or f16",
      [&](StringRef type) { options.halvesCaches = type == "f16"; })
      ->check(CLI::IsMember({"f32", "f16"}))
      ->needs("--state");
  command
      .add_option("--padding", options.padding,
                  "Write zeros where this mask has them, and skip the work")
      ->option_text("INPUT");
  addRepeatedOption(command, "--override", "NAME,...",
                    "Keep these inputs, although they have an initializer",
                    [&](StringRef text) {
                      llvm::append_range(options.overrides,
                                         parseList("--override", text));
                    });
  command
      .add_option("--loop-over", options.loopOver,
                  "Run once per slice of a dimension that the model fixes")
      ->option_text("NAME");
  command.add_flag("--quantized-io", options.quantizedIo,
                   "Pass the integers at a quantised model's edges");
  addRepeatedOption(
      command, "--functions", "FILE",
      "Take operators from this ONNX file's functions",
      [&](StringRef path) { options.functionFiles.push_back(path.str()); });
  addTrainingOptions(command, options);
}

static void appendWords(std::vector<std::string> &words, StringRef text) {
  llvm::BumpPtrAllocator allocator;
  llvm::StringSaver saver(allocator);
  SmallVector<const char *> split;
  llvm::cl::TokenizeGNUCommandLine(text, saver, split);
  llvm::append_range(words, split);
}

void ingot::addCompileOptions(CLI::App &command, CompileOptions &options) {
  addImportOptions(command, options.import);
  command
      .add_option("--cpu", options.cpu,
                  "Build for this processor alone: native, x86-64-v3, ...")
      ->option_text("NAME");
  command
      .add_option("--precision", options.precision,
                  "Of products: f32 (the default) or bf16")
      ->check(CLI::IsMember({"f32", "bf16"}))
      ->option_text("TYPE");
  command
      .add_option("--weights-type", options.weightsType,
                  "Shrink large float weights to f16 or int8")
      ->check(CLI::IsMember({"f16", "int8"}))
      ->option_text("TYPE");
  command.add_flag("--werror", options.warningsAreErrors,
                   "Treat warnings about the model as errors");
  // For tests, and so left out of the help.
  command.add_flag("--unoptimized", options.unoptimized)->group("");

  ToolchainOptions &toolchain = options.emit.toolchain;
  command
      .add_option("--cxx", toolchain.compiler, "Use this clang++, g++ or zig")
      ->option_text("PROGRAM");
  addRepeatedOption(
      command, "--cxxflags", "FLAGS", "Add flags for compiling and linking",
      [&](StringRef text) { appendWords(toolchain.flags, text); });
  addRepeatedOption(
      command, "--link", "FILE", "Add a C, C++ or object file with operators",
      [&](StringRef path) { options.emit.linkedFiles.push_back(path.str()); });
  command
      .add_option("--keep-source", options.emit.keepDirectory,
                  "Leave a library's generated C++ in this folder")
      ->option_text("DIR");
  addRepeatedOption(
      command, "--print-ir-after", "STAGE",
      "Print the IR after one of: " + llvm::join(ArrayRef(stageNames), ", "),
      [&](StringRef stage) { options.printAfter.push_back(stage.str()); })
      ->check(CLI::IsMember(std::vector<std::string>(std::begin(stageNames),
                                                     std::end(stageNames))));
}
