//===- Inspect.cpp - `ingot inspect` --------------------------------------===//

#include "compiler/Driver/Diagnostics.h"
#include "compiler/Driver/Pipeline.h"
#include "tools/ingot/Inspect/Report.h"
#include "tools/ingot/Options.h"

using namespace ingot;

namespace {
struct InspectArguments {
  std::string model;
  ImportOptions import;
  bool json = false, tensors = false, warningsAreErrors = false;
};
} // namespace

static Error inspect(InspectArguments &arguments) {
  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.loadAllAvailableDialects();
  DiagnosticPrinter diagnostics(context, arguments.model,
                                arguments.warningsAreErrors);

  // What was learned before an error is the best help in finding its cause.
  Report report = makeReport(arguments.model, arguments.import, context);
  bool isEmpty = !report.isComplete && report.signature.inputs.empty() &&
                 report.unsupported.empty();
  if (!arguments.json)
    printText(llvm::outs(), report, arguments.tensors);
  else if (!isEmpty)
    printJson(llvm::outs(), report);

  llvm::outs().flush();
  for (const ShapeWarning &warning : report.warnings)
    emitShapeWarning(&context, warning);
  return report.isComplete && !diagnostics.sawError() ? Error::success()
                                                      : makeReportedError();
}

void ingot::addInspectCommand(CLI::App &app, Action &action) {
  CLI::App &command = *app.add_subcommand(
      "inspect", "Show a model's shapes, and for which inputs it is valid");
  InspectArguments &arguments = bindCommand(command, action, inspect);
  command.add_option("MODEL", arguments.model, "An ONNX file, binary or text")
      ->required();
  command.add_flag("--tensors", arguments.tensors,
                   "List the shape of every tensor too");
  command.add_flag("--json", arguments.json, "Print everything as JSON");
  addImportOptions(command, arguments.import);
  command.add_flag("--werror", arguments.warningsAreErrors,
                   "Treat warnings about the model as errors");
  command.footer("Examples:\n"
                 "  ingot inspect model.onnx\n"
                 "  ingot inspect model.onnx --dim batch=1 --dim seq=128\n"
                 "  ingot inspect model.onnx --json");
}
