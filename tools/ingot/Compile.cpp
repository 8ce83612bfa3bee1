//===- Compile.cpp - `ingot compile` --------------------------------------===//

#include "tools/ingot/Options.h"
#include "tools/ingot/Text.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace ingot;

namespace {
struct CompileArguments {
  CompileOptions options;
  std::string emit, weights;
  bool quiet = false;
};
} // namespace

static Expected<OutputKind> getOutputKind(StringRef emit, StringRef output) {
  if (!emit.empty())
    return emit == "shared"   ? OutputKind::Shared
           : emit == "static" ? OutputKind::Static
                              : OutputKind::Source;
  StringRef suffix = llvm::sys::path::extension(output);
  if (llvm::is_contained({".so", ".dll", ".dylib", ".wasm"}, suffix) ||
      llvm::sys::path::filename(output).contains(".so."))
    return OutputKind::Shared;
  if (suffix == ".a" || suffix == ".lib")
    return OutputKind::Static;
  if (suffix.empty() || llvm::sys::fs::is_directory(output))
    return OutputKind::Source;
  return makeUsageError("cannot tell what to write from the name '" + output +
                        "'; end it in .so, .a or .wasm, or pass --emit");
}

static void printSummary(const CompileResult &result, const EmitOptions &emit) {
  auto getSize = [](StringRef path) {
    uint64_t size = 0;
    (void)llvm::sys::fs::file_size(path, size);
    return size;
  };
  raw_ostream &os = llvm::errs();
  os << "wrote ";
  if (emit.kind == OutputKind::Source) {
    uint64_t total = 0;
    for (const std::string &path : result.outputs)
      total += getSize(path);
    os << result.outputs.size() << " files (" << formatBytes(total) << ") in "
       << emit.output;
  } else {
    llvm::interleaveComma(result.outputs, os, [&](StringRef path) {
      os << path << " (" << formatBytes(getSize(path)) << ")";
    });
  }
  os << "; weights " << formatBytes(result.weightBytes);
  if (result.workspaceBytes)
    os << ", workspace RAM " << formatBytes(*result.workspaceBytes);
  os << "\n";
}

/// A terminal sees every step, and a log one in every few seconds.
static std::function<void(StringRef)> showProgress() {
  using Clock = std::chrono::steady_clock;
  if (llvm::errs().is_displayed())
    return [](StringRef step) {
      // The cursor returns, so that whatever comes next replaces the text.
      llvm::errs() << "\x1b[K" << step << (step.empty() ? "" : "...\r");
    };
  return [shown = Clock::now()](StringRef step) mutable {
    if (step.empty() || Clock::now() - shown < std::chrono::seconds(5))
      return;
    shown = Clock::now();
    llvm::errs() << step << "...\n";
  };
}

static Error compile(CompileArguments &arguments) {
  CompileOptions &options = arguments.options;
  if (options.emit.output.empty())
    return makeUsageError("--output is empty");
  if (Error error = getOutputKind(arguments.emit, options.emit.output)
                        .moveInto(options.emit.kind))
    return error;
  options.emit.externalWeights = arguments.weights == "external";
  if (!arguments.quiet)
    options.progress = showProgress();

  Expected<CompileResult> result = compileModel(options);
  options.progress("");
  if (!result)
    return result.takeError();
  if (!arguments.quiet)
    printSummary(*result, options.emit);
  return Error::success();
}

void ingot::addCompileCommand(CLI::App &app, Action &action) {
  CLI::App &command =
      *app.add_subcommand("compile", "Build a library, or a folder of source");
  CompileArguments &arguments = bindCommand(command, action, compile);
  CompileOptions &options = arguments.options;
  command.add_option("MODEL", options.model, "An ONNX file, binary or text")
      ->required();
  command
      .add_option("-o,--output", options.emit.output,
                  "The library, beside which its header goes, or the folder")
      ->option_text("PATH")
      ->required();
  command
      .add_option("--name", options.name,
                  "The prefix of every symbol (default: from the output)")
      ->option_text("NAME");
  command
      .add_option("--emit", arguments.emit,
                  "shared, static or source (default: from the output)")
      ->check(CLI::IsMember({"shared", "static", "source"}))
      ->option_text("KIND");
  command
      .add_option("--weights", arguments.weights,
                  "embedded (the default), or external in NAME.weights")
      ->check(CLI::IsMember({"embedded", "external"}))
      ->option_text("PLACE");
  addCompileOptions(command, options);
  command.add_option("--target", options.triple, "Build for another machine")
      ->option_text("TRIPLE");
  command
      .add_option("--sysroot", options.emit.toolchain.sysroot,
                  "The target's headers and libraries")
      ->option_text("DIR");
  command
      .add_option("--max-ram", options.maxRam,
                  "Fail if the workspace can exceed this, such as 64K")
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/false))
      ->option_text("BYTES");
  command
      .add_option("--depfile", options.emit.depfile,
                  "List the files that were read, for Make or Ninja")
      ->option_text("FILE");
  command.add_flag("-q,--quiet", arguments.quiet,
                   "Print only errors and warnings");
  command.footer(
      "Examples:\n"
      "  ingot compile model.onnx -o out/libbert.so\n"
      "  ingot compile model.onnx -o libbert.a --dim batch=1 --dim seq=1..512\n"
      "  ingot compile model.onnx -o web/bert.wasm\n"
      "  ingot compile model.onnx -o generated --emit source --name bert");
}
