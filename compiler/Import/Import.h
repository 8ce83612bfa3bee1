//===- Import.h - From an ONNX file to the graph dialect --------*- C++ -*-===//

#ifndef INGOT_COMPILER_IMPORT_IMPORT_H
#define INGOT_COMPILER_IMPORT_IMPORT_H

#include "dialects/Graph/QuantizedPort.h"
#include "dialects/Graph/Signature.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace ingot {

struct ImportOptions {
  /// `--dim`: a dimension, by its name or its field, with inclusive bounds.
  struct DimBounds {
    std::string name;
    int64_t lower, upper;
  };
  /// `--shape`: an input with a name or a decimal number for each axis.
  struct InputShape {
    std::string input;
    std::vector<std::string> axes;
  };

  /// `--state`: names, in which `*` stands for the same text on both sides.
  struct StatePattern {
    std::string input, output;
  };

  /// `--train`, `--loss` and `--optimizer`.
  struct Training {
    std::vector<std::string> patterns;
    std::string loss, optimizer;
  };

  std::vector<DimBounds> dims;
  std::vector<InputShape> shapes;
  /// `--outputs`; empty keeps the model's own.
  std::vector<std::string> outputs;
  /// `--override`: inputs that stay inputs, although they have an initializer.
  std::vector<std::string> overrides;
  std::vector<StatePattern> state;
  Training training;
  /// `--weights-from`; empty for none.
  std::string weightsFile;
  /// `--state-type f16`.
  bool halvesCaches = false;
  /// `--padding`: a mask, at whose zeros the outputs are zeros; empty for none.
  std::string padding;
  /// `--loop-over`, which `loadModel` applies; empty for none.
  std::string loopOver;
  /// `--functions`: ONNX files whose functions the model may call.
  std::vector<std::string> functionFiles;
  bool quantizedIo = false;
  /// Takes sizes that broadcast against each other to be equal, if both vary.
  bool assumesAlike = false;
};

struct UnsupportedOperator {
  std::string domain, op;
  int64_t count;
};

/// A tensor of the ONNX graph.
struct NamedTensor {
  std::string name;
  DType type;
  Shape shape;
  /// The node that makes it, as locations name it; empty if there is none.
  std::string node;
};

struct ImportedModel {
  /// Holds `func.func @main`. Null if the import failed; the other members then
  /// hold as much as was learned.
  OwningOpRef<ModuleOp> module;
  Signature signature;
  std::vector<QuantizedPort> quantizedPorts;
  std::vector<UnsupportedOperator> unsupported;
  std::vector<NamedTensor> tensors;
  /// What `--state` could be given, if it was not.
  std::vector<ImportOptions::StatePattern> stateHints;
  /// What `assumesAlike` came to.
  Cond alike;
  /// The same model for inputs whose sizes are alike, if that is much plainer.
  std::unique_ptr<ImportedModel> plain;
  /// The model's file and its external data.
  std::vector<std::string> files;
};

/// Reads a model, binary or in ONNX's text form. Every failure is reported as
/// an error diagnostic on `context`; nothing is thrown.
ImportedModel importModel(StringRef path, const ImportOptions &options,
                          MLIRContext &context);

} // namespace ingot

#endif // INGOT_COMPILER_IMPORT_IMPORT_H
