//===- Reader.h - From an ONNX file to plain data ---------------*- C++ -*-===//
//
// Only the files of this folder include protobuf and libonnx.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_COMPILER_IMPORT_READER_READER_H
#define INGOT_COMPILER_IMPORT_READER_READER_H

#include "compiler/Import/Model.h"
#include "llvm/ADT/Twine.h"

#include <stdexcept>

namespace ingot {

/// A fault of the file or of the options that no single node is to blame for.
class FileError : public std::runtime_error {
public:
  explicit FileError(const Twine &message)
      : std::runtime_error(message.str()) {}
};

/// Reads a model, and adds each file that it opens to `files`. The nodes are in
/// the order of the file.
ModelDef readModel(StringRef path, ArrayRef<std::string> functionFiles,
                   std::vector<std::string> &files);

/// ONNX's name for an element type, in lower case.
std::string getOnnxTypeName(int64_t number);

/// One version of a standard operator.
struct Schema {
  struct Parameter {
    bool allows(DType type) const {
      return (tensorTypes >> static_cast<unsigned>(type) & 1) != 0;
    }

    std::string name;
    /// Parameters with the same variable have the same type. Empty for a list
    /// whose members may differ.
    std::string typeVariable;
    /// Bit `i` stands for the `DType` numbered `i`.
    uint64_t tensorTypes = 0;
  };

  /// The last parameter stands for all that follow it.
  const Parameter &getInput(size_t index) const {
    return inputs[std::min(index, inputs.size() - 1)];
  }
  const Parameter &getOutput(size_t index) const {
    return outputs[std::min(index, outputs.size() - 1)];
  }

  std::vector<Parameter> inputs, outputs;
  size_t minInputs = 0, maxInputs = 0, maxOutputs = 0;
  std::vector<AttributeDef> defaults;
};

/// Null unless libonnx knows the operator. An operator that is newer than the
/// node's opset gets its first version, since onnxruntime's optimisers write
/// such nodes.
const Schema *lookupSchema(const NodeDef &node);

} // namespace ingot

#endif // INGOT_COMPILER_IMPORT_READER_READER_H
