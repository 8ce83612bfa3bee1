//===- Diagnostics.h - Messages for people ----------------------*- C++ -*-===//

#ifndef INGOT_COMPILER_DRIVER_DIAGNOSTICS_H
#define INGOT_COMPILER_DRIVER_DIAGNOSTICS_H

#include "compiler/Driver/Errors.h"
#include "mlir/IR/Diagnostics.h"

namespace ingot {

/// Escapes control characters: a model's names could otherwise hold commands
/// for the terminal.
void printHarmless(raw_ostream &os, StringRef text);

/// Prints `FILE: error: MESSAGE` to standard error, in colour on a terminal.
void printMessage(DiagnosticSeverity severity, StringRef file,
                  const Twine &message);

/// While it lives, prints a context's diagnostics with their ONNX nodes.
class DiagnosticPrinter : public ScopedDiagnosticHandler {
public:
  DiagnosticPrinter(MLIRContext &context, StringRef file,
                    bool warningsAreErrors = false);

  bool sawError() const { return errors > 0; }

private:
  void print(const Diagnostic &diagnostic);

  std::string file;
  bool warningsAreErrors;
  unsigned errors = 0;
};

} // namespace ingot

#endif // INGOT_COMPILER_DRIVER_DIAGNOSTICS_H
