//===- Target.h - The machine that a model is built for ---------*- C++ -*-===//

#ifndef INGOT_CODEGEN_TARGET_H
#define INGOT_CODEGEN_TARGET_H

#include "dialects/Runtime/Runtime.h"
#include "llvm/Support/Error.h"
#include "llvm/TargetParser/Triple.h"

#include <set>

namespace ingot {
using namespace mlir;

/// A row of `runtime_support/api/instruction_sets.def`. The kernels are
/// compiled once for each of a target's.
struct InstructionSet {
  /// The value of `INGOT_ISA`; in upper case it completes `INGOT_ISA_`.
  std::string name;
  int32_t number;
  llvm::Triple::ArchType architecture;
  StringRef fallback;
  rt::Products products;
  StringRef flags;
  std::vector<StringRef> features;

  bool isBaseline() const { return name == fallback; }
  const InstructionSet &getFallback() const;
};

ArrayRef<InstructionSet> getInstructionSets();

struct Target {
  llvm::Triple triple;
  rt::Capability capabilities = rt::Capability::None;
  /// The best comes first.
  std::vector<InstructionSet> instructionSets;
  /// For all code, also what runs before an instruction set is chosen.
  std::vector<std::string> commonFlags;
  /// Whether the processor is known, so that one set is enough.
  bool isExact = false;

  /// Drops the sets that would not pay for their copy of a model's code.
  void keepSetsFor(const std::set<rt::Products> &products);
  std::vector<std::string> getFlags(const InstructionSet &set) const;
  bool has(rt::Capability capability) const {
    return bitEnumContainsAll(capabilities, capability);
  }
  /// Whether this machine's own compiler builds for it.
  bool isHost() const;
  bool hasSystem() const { return triple.getOS() != llvm::Triple::UnknownOS; }
};

/// Takes `--target` and `--cpu`; either may be empty. With `maxIsa`, no set has
/// a higher number.
llvm::Expected<Target> getTarget(StringRef triple, StringRef cpu,
                                 int32_t maxIsa = 0);

} // namespace ingot

#endif // INGOT_CODEGEN_TARGET_H
