//===- Target.h - The machine that a model is built for ---------*- C++ -*-===//

#ifndef INGOT_CODEGEN_TARGET_H
#define INGOT_CODEGEN_TARGET_H

#include "mlir/Support/LLVM.h"
#include "llvm/Support/Error.h"
#include "llvm/TargetParser/Triple.h"

#include <optional>
#include <string>
#include <vector>

namespace ingot {
using namespace mlir;

/// The kernels are compiled once for each of a target's instruction sets.
struct InstructionSet {
  /// The value of `INGOT_ISA`; in upper case it completes `INGOT_ISA_`.
  std::string name;
  /// For clang and g++ alike.
  std::vector<std::string> flags;
};

struct Target {
  llvm::Triple triple;
  /// The best comes first.
  std::vector<InstructionSet> instructionSets;
  /// For the code that runs before an instruction set is chosen.
  std::vector<std::string> commonFlags;

  /// Better sets for the products of some models. Others gain nothing from them
  /// that would pay for a further copy of their code.
  std::optional<InstructionSet> forIntegers, forBfloat;
  /// Whether the processor was named, so that one set is enough.
  bool isExact = false;

  void addExtensions(bool hasIntegerProducts, bool hasBfloatProducts);
  /// Whether this machine's own compiler builds for it.
  bool isHost() const;
  bool isBareMetal() const;
};

/// Takes `--target` and `--cpu`; either may be empty.
llvm::Expected<Target> getTarget(StringRef triple, StringRef cpu);

} // namespace ingot

#endif // INGOT_CODEGEN_TARGET_H
