//===- Commands.h - The commands of `ingot` ---------------------*- C++ -*-===//

#ifndef INGOT_TOOLS_INGOT_COMMANDS_H
#define INGOT_TOOLS_INGOT_COMMANDS_H

#include "compiler/Driver/Errors.h"

#include <CLI/CLI.hpp>

namespace ingot {

/// What the chosen command does. A `UsageError` gives exit status 2, and any
/// other error 1.
using Action = std::function<Error()>;

/// Each adds a subcommand, which sets `action` if it is chosen.
void addCompileCommand(CLI::App &app, Action &action);
void addInspectCommand(CLI::App &app, Action &action);
void addRunCommand(CLI::App &app, Action &action);
void addVerifyCommand(CLI::App &app, Action &action);
void addBenchCommand(CLI::App &app, Action &action);
void addCompletionCommand(CLI::App &app, Action &action);

/// Makes `command` choose `run`, and gives the arguments for its options to
/// fill.
template <class Arguments>
Arguments &bindCommand(CLI::App &command, Action &action,
                       Error (*run)(Arguments &)) {
  auto arguments = std::make_shared<Arguments>();
  command.callback([&action, arguments, run] {
    action = [arguments, run] { return run(*arguments); };
  });
  return *arguments;
}

} // namespace ingot

#endif // INGOT_TOOLS_INGOT_COMMANDS_H
