//===- Parameters.h - The parameters of a model's C functions ---*- C++ -*-===//

#ifndef INGOT_CODEGEN_LIBRARY_PARAMETERS_H
#define INGOT_CODEGEN_LIBRARY_PARAMETERS_H

#include "dialects/Graph/Signature.h"

namespace ingot {

struct CParameter {
  /// Ends in `*`.
  std::string type;
  /// Starts with `in_` or `out_`, and so is no keyword and no usual macro.
  std::string name;

  std::string str() const { return type + name; }
};

std::vector<CParameter> getInputParameters(const Signature &signature);
std::vector<CParameter> getOutputParameters(const Signature &signature);

/// `ingot_status NAME_run(...)`.
std::string getRunPrototype(StringRef name, const Signature &signature);

} // namespace ingot

#endif // INGOT_CODEGEN_LIBRARY_PARAMETERS_H
