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
