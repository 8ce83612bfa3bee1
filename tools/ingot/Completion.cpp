//===- Completion.cpp - `ingot completion` --------------------------------===//

#include "tools/ingot/Commands.h"

using namespace ingot;

static std::string listOptions(const CLI::App &command) {
  std::vector<std::string> names;
  for (const CLI::Option *option : command.get_options())
    for (const std::string &name : option->get_lnames())
      names.push_back("--" + name);
  return llvm::join(names, " ");
}

static void printScript(const CLI::App &app, StringRef shell, raw_ostream &os) {
  if (shell == "zsh")
    os << "autoload -U +X bashcompinit && bashcompinit\n";
  os << "_ingot() {\n  local word=${COMP_WORDS[COMP_CWORD]} words=\n"
     << "  case $COMP_CWORD,${COMP_WORDS[1]},$word in\n    1,*) words='";
  for (const CLI::App *command : app.get_subcommands(nullptr))
    os << command->get_name() << " ";
  os << listOptions(app) << "' ;;\n";
  for (const CLI::App *command : app.get_subcommands(nullptr))
    os << "    *," << command->get_name() << ",-*) words='"
       << listOptions(*command) << "' ;;\n";
  os << "  esac\n  COMPREPLY=($(compgen -W \"$words\" -- \"$word\"))\n}\n"
     << "complete -o default -F _ingot ingot\n";
}

void ingot::addCompletionCommand(CLI::App &app, Action &action) {
  CLI::App &command =
      *app.add_subcommand("completion", "Print a shell's completion script");
  auto shell = std::make_shared<std::string>("bash");
  command.add_option("SHELL", *shell, "bash (the default) or zsh")
      ->check(CLI::IsMember({"bash", "zsh"}));
  command.footer("Example:\n  source <(ingot completion bash)");
  command.callback([&app, &action, shell] {
    action = [&app, shell] {
      printScript(app, *shell, llvm::outs());
      return Error::success();
    };
  });
}
