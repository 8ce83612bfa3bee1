//===- Source.h - What the parts of the reader share ------------*- C++ -*-===//

#ifndef INGOT_COMPILER_IMPORT_READER_SOURCE_H
#define INGOT_COMPILER_IMPORT_READER_SOURCE_H

#include "compiler/Import/Reader/Reader.h"
#include "onnx/onnx_pb.h"
#include "llvm/ADT/StringMap.h"

namespace ingot {

/// A model's file, and all that its messages refer to.
struct Source {
  std::string path;
  Bytes bytes;
  google::protobuf::Arena arena;
  /// From other files, on the arena.
  std::vector<const onnx::FunctionProto *> addedFunctions;
  /// The external data that is open, by its location as the model spells it.
  llvm::StringMap<Bytes> externalData;
  std::vector<std::string> externalPaths;
  std::shared_ptr<StringTable> strings = std::make_shared<StringTable>();
};

/// Maps a regular file. `what` names it in errors.
Bytes mapFile(StringRef path, const Twine &what);
/// Maps the file that a tensor's `location` names.
Bytes mapExternalData(Source &source, StringRef location);

/// Parses `source.bytes`, in the binary or the text form, onto its arena.
const onnx::ModelProto &parseModel(Source &source);
/// Adds the functions of another model's file to `source.addedFunctions`.
void parseFunctions(StringRef file, Source &source);

/// A copy of a binary model in which the large data of each tensor is replaced
/// by its place in `file`, so that protobuf copies no weights. Empty if a field
/// runs past the end of its message.
std::optional<std::string> detachWeights(StringRef file);
/// The data that `detachWeights` took from a tensor, if any.
std::optional<StringRef> getDetachedData(const onnx::TensorProto &tensor,
                                         StringRef file);

/// These check sizes now, and touch the elements only when the blob is read.
TensorDef readTensor(const onnx::TensorProto &tensor,
                     const std::shared_ptr<Source> &source);
TensorDef readTensor(const onnx::SparseTensorProto &tensor,
                     const std::shared_ptr<Source> &source);

GraphDef convertModel(const onnx::ModelProto &model,
                      const std::shared_ptr<Source> &source);
/// For an attribute that holds no graph. `source` may be null if it holds no
/// tensor either.
AttributeDef convertAttribute(const onnx::AttributeProto &attribute,
                              const std::shared_ptr<Source> &source);
DeclaredType convertType(const onnx::TypeProto &type);

/// The newest version of a domain that libonnx defines, if it defines any.
std::optional<int> getNewestOpset(const std::string &domain);

} // namespace ingot

#endif // INGOT_COMPILER_IMPORT_READER_SOURCE_H
