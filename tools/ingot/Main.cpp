//===- Main.cpp - The `ingot` command -------------------------------------===//

#include "compiler/Driver/Config.h"
#include "compiler/Driver/Diagnostics.h"
#include "compiler/Import/Names.h"
#include "tools/ingot/Commands.h"
#include "tools/ingot/Text.h"
#include "llvm/Support/Signals.h"

#include <csignal>

using namespace ingot;

namespace {
enum ExitStatus : uint8_t { Success, Failure, WrongUsage };

/// Prints a footer's examples as they are written.
struct HelpFormatter : CLI::Formatter {
  HelpFormatter() {
    enable_footer_formatting(false);
    column_width(34);
    right_column_width(46);
  }
};
} // namespace

/// Finds the first word that the parser did not know, and a known one like it.
static std::optional<std::string> explainUnknownWord(const CLI::App &app,
                                                     ArrayRef<char *> words) {
  std::vector<std::string> known;
  if (app.get_subcommands().empty()) {
    if (words.empty() || words.front()[0] == '-')
      return std::nullopt;
    for (const CLI::App *command : app.get_subcommands(nullptr))
      known.push_back(command->get_name());
    return "unknown command '" + std::string(words.front()) + "'" +
           suggest(words.front(), known);
  }

  const CLI::App &command = *app.get_subcommands().front();
  for (const CLI::Option *option : command.get_options())
    for (const std::string &name : option->get_lnames())
      known.push_back("--" + name);
  for (StringRef word : command.remaining()) {
    StringRef name = word.split('=').first;
    if (name.starts_with("-") && name != "--")
      return "unknown option '" + name.str() + "'" + suggest(name, known);
  }
  return std::nullopt;
}

static ExitStatus reportUsage(const CLI::App &app, const Twine &message) {
  printMessage(DiagnosticSeverity::Error, "ingot", message);
  std::vector<CLI::App *> chosen = app.get_subcommands();
  llvm::errs() << "See 'ingot "
               << (chosen.empty() ? "" : chosen.front()->get_name() + " ")
               << "--help'.\n";
  return WrongUsage;
}

static ExitStatus report(const CLI::App &app, Error error) {
  ExitStatus status = error ? Failure : Success;
  llvm::handleAllErrors(
      std::move(error), [](const ReportedError &) {},
      [&](const UsageError &usage) {
        status = reportUsage(app, usage.getMessage());
      },
      [](const llvm::ErrorInfoBase &other) {
        printMessage(DiagnosticSeverity::Error, "ingot", other.message());
      });

  llvm::outs().flush();
  if (std::error_code code = llvm::outs().error()) {
    llvm::outs().clear_error();
    if (code != std::errc::broken_pipe)
      printMessage(DiagnosticSeverity::Error, "ingot",
                   "cannot write to standard output: " + code.message());
    return Failure;
  }
  return status;
}

static int run(int argc, char **argv) {
  CLI::App app("Compiles an ONNX model into a library that stands alone.",
               "ingot");
  app.formatter(std::make_shared<HelpFormatter>());
  app.set_version_flag("--version",
                       "ingot " INGOT_VERSION " (LLVM " INGOT_LLVM_VERSION
                       ", ONNX " INGOT_ONNX_VERSION
                       ", Highway " INGOT_HIGHWAY_VERSION ")");
  app.require_subcommand(1);
  app.option_defaults()->take_last();
  Action action;
  addCompileCommand(app, action);
  addInspectCommand(app, action);
  addRunCommand(app, action);
  addVerifyCommand(app, action);
  addBenchCommand(app, action);
  addCompletionCommand(app, action);
  app.footer("Examples:\n"
             "  ingot inspect model.onnx\n"
             "  ingot compile model.onnx -o out/libbert.so");

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success &request) {
    return app.exit(request);
  } catch (const CLI::ParseError &error) {
    return reportUsage(app, explainUnknownWord(app, {argv + 1, argv + argc})
                                .value_or(error.what()));
  }
  return report(app, action());
}

int main(int argc, char **argv) {
  llvm::sys::PrintStackTraceOnErrorSignal(argv[0]);
  // A closed pipe or a limit on file size then fails the write instead.
  signal(SIGPIPE, SIG_IGN);
  signal(SIGXFSZ, SIG_IGN);
  try {
    return run(argc, argv);
  } catch (const std::bad_alloc &) {
    printMessage(DiagnosticSeverity::Error, "ingot", "out of memory");
  } catch (const std::exception &error) {
    printMessage(DiagnosticSeverity::Error, "ingot", error.what());
  }
  return Failure;
}
