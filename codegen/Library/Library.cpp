//===- Library.cpp - The files around a model's program -------------------===//

#include "codegen/Library/Library.h"

#include "runtime_support/core/platform.h"

using namespace ingot;

std::optional<int64_t> SizeLimits::getWorkspaceBytes(int64_t threads) const {
  if (!workspace)
    return std::nullopt;
  return *workspace + threads * workspacePerThread +
         ingot_rt::kBufferAlignment - 1;
}

bool Library::hasTypedCall() const {
  auto isTensor = [](const Port &port) {
    return port.kind == ValueKind::Tensor;
  };
  return llvm::all_of(signature.inputs, isTensor) &&
         llvm::all_of(signature.outputs, isTensor);
}

std::string ingot::printIncludes(ArrayRef<std::string> headers,
                                 const ApiOptions &options) {
  auto include = [](StringRef header) {
    return ("#include \"" + runtimeFolder + "/" + header + "\"\n").str();
  };
  std::string text = options.sourceFolder ? include(settingsHeader) + "\n" : "";
  for (const std::string &header : headers)
    text += include(header);
  return text;
}
