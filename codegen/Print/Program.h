//===- Program.h - A model as C++ text and weights --------------*- C++ -*-===//

#ifndef INGOT_CODEGEN_PRINT_PROGRAM_H
#define INGOT_CODEGEN_PRINT_PROGRAM_H

#include "dialects/Graph/Blob.h"
#include "dialects/Runtime/Runtime.h"

#include <set>
#include <string>
#include <vector>

namespace ingot {

/// A constant's place in the model's one block of weights.
struct Weight {
  int64_t offset;
  std::shared_ptr<const Blob> blob;
};

/// The printed form of a fully lowered module. The texts have no includes and
/// no namespace, and use the runtime's names unqualified.
struct Program {
  /// Defines `void Plan(Env &env)`, which uses no vectors.
  std::string plan;
  /// Whether `plan` computes on elements, such as a float scale times a size,
  /// and so needs the runtime's scalar functions.
  bool planUsesMath = false;
  /// Whether `plan` can fail, or `run` has a say in the shapes of outputs.
  bool needsPlan = false;
  /// Defines the kernels, all static, and then `void Run(Env &env)`.
  std::string run;
  /// The runtime's headers that both need, beyond `generated.h`.
  std::set<std::string> headers;
  /// What the tuned kernels in `run` multiply.
  std::set<rt::Products> products;
  /// The NAME of each `ingot_op_NAME` that `run` calls.
  std::set<std::string> customOperators;

  /// In order of offset; each offset is a multiple of 8.
  std::vector<Weight> weights;
  int64_t weightBytes = 0;
  /// Entry `i` names the ONNX nodes of launch `i`.
  std::vector<std::string> launches;
};

FailureOr<Program> printProgram(ModuleOp module);

} // namespace ingot

#endif // INGOT_CODEGEN_PRINT_PROGRAM_H
