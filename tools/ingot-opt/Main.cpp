//===- Main.cpp - Every pass on its own -----------------------------------===//

#include "codegen/Print/Program.h"
#include "compiler/Driver/Pipeline.h"
#include "compiler/Import/Import.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/CommandLine.h"

using namespace ingot;

namespace {

struct ImportPass : PassWrapper<ImportPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ImportPass)

  ImportPass() = default;
  ImportPass(const ImportPass &other) : PassWrapper(other) {}

  StringRef getArgument() const override { return "import"; }
  StringRef getDescription() const override {
    return "Replace the module with an ONNX model";
  }
  void getDependentDialects(DialectRegistry &registry) const override {
    registerDialects(registry);
  }

  void runOnOperation() override {
    ImportedModel model = importModel(path, {}, getContext());
    if (!model.module)
      return signalPassFailure();
    getOperation().getBodyRegion().takeBody(model.module->getBodyRegion());
  }

  Option<std::string> path{*this, "model", llvm::cl::desc("The model's file")};
};

struct PrintCppPass : PassWrapper<PrintCppPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(PrintCppPass)

  StringRef getArgument() const override { return "print-cpp"; }
  StringRef getDescription() const override {
    return "Print a lowered module as C++";
  }

  void runOnOperation() override {
    std::optional<Program> program = printProgram(getOperation());
    if (!program)
      return signalPassFailure();
    llvm::outs() << program->plan << '\n' << program->run;
  }
};

} // namespace

int main(int argc, char **argv) {
  DialectRegistry registry;
  registerDialects(registry);
  registerPasses();
  PassRegistration<ImportPass>();
  PassRegistration<PrintCppPass>();
  return asMainReturnCode(
      MlirOptMain(argc, argv, "Runs Ingot's passes on MLIR text\n", registry));
}
