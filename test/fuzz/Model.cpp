//===- Model.cpp - Any file is refused with an error, or compiles ---------===//

#include "codegen/Print/Program.h"
#include "compiler/Driver/Load.h"
#include "compiler/Driver/Pipeline.h"
#include "mlir/IR/Verifier.h"
#include "test/fuzz/Fuzz.h"

#include <sys/syscall.h>
#include <unistd.h>

using namespace ingot;

static std::string saveInMemory(StringRef contents) {
  static const int file =
      static_cast<int>(syscall(SYS_memfd_create, "model", 0));
  require(ftruncate(file, 0) == 0 &&
          pwrite(file, contents.data(), contents.size(), 0) >= 0);
  return "/proc/self/fd/" + std::to_string(file);
}

void fuzz(StringRef input) {
  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.loadAllAvailableDialects();
  std::string errors;
  context.getDiagEngine().registerHandler([&](Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() == DiagnosticSeverity::Error)
      errors += diagnostic.str() + "\n";
  });

  ImportedModel model = loadModel(saveInMemory(input), {}, context);
  if (!model.module)
    return require(!errors.empty());
  bool isValid = succeeded(verify(*model.module));
  llvm::errs() << (isValid ? "" : errors);
  require(isValid);
  for (Stage stage : {Stage::Optimize, Stage::Schedule, Stage::Lower})
    if (failed(runStage(*model.module, stage, {})))
      return require(!errors.empty());
  require(succeeded(printProgram(*model.module)) || !errors.empty());
}
