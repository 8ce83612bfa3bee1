//===- Parameters.cpp - The parameters of a model's C functions -----------===//

#include "codegen/Library/Parameters.h"

#include "codegen/Library/CText.h"
#include "llvm/ADT/StringSet.h"

using namespace ingot;

static std::vector<CParameter>
getParameters(ArrayRef<Port> ports, StringRef prefix, StringRef qualifier) {
  std::vector<CParameter> parameters;
  llvm::StringSet<> taken;
  for (auto [index, port] : llvm::enumerate(ports)) {
    std::string word = toCWord(port.name);
    std::string name =
        prefix.str() + (word.empty() ? std::to_string(index) : word);
    while (!taken.insert(name).second)
      name += "_" + std::to_string(index);
    StringRef type = port.isValue ? "ingot_value" : getCStorageType(port.type);
    parameters.push_back({(qualifier + type + " *").str(), name});
  }
  return parameters;
}

std::vector<CParameter> ingot::getInputParameters(const Signature &signature) {
  return getParameters(signature.inputs, "in_", "const ");
}

std::vector<CParameter> ingot::getOutputParameters(const Signature &signature) {
  return getParameters(signature.outputs, "out_", "");
}

std::string ingot::getRunPrototype(StringRef name, const Signature &signature) {
  std::string text =
      ("ingot_status " + name + "_run(\n    ingot_context " + "*context, " +
       (signature.state ? "ingot_state *state, " : "") + "const " + name +
       "_dims *dims")
          .str();
  for (const CParameter &input : getInputParameters(signature))
    text += ",\n    " + input.str();
  for (const CParameter &output : getOutputParameters(signature))
    text += ",\n    " + output.str();
  return text + ")";
}
