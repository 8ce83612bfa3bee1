//===- Model.h - An ONNX model as plain data --------------------*- C++ -*-===//
//
// What the reader makes of a file. Local functions are already inlined, and
// nothing here needs protobuf's headers.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_COMPILER_IMPORT_MODEL_H
#define INGOT_COMPILER_IMPORT_MODEL_H

#include "dialects/Graph/Blob.h"
#include "dialects/Graph/Signature.h"
#include "dialects/Graph/StringTable.h"

#include <variant>

namespace ingot {

struct GraphDef;

/// The most axes that a tensor of the ONNX graph may have.
constexpr int64_t maxRank = 16;

/// A constant, with sparse and packed forms unpacked when it is read.
struct TensorDef {
  std::string name;
  DType type = DType::F32;
  SmallVector<int64_t> shape;
  BlobRef blob;
};

/// A size as declared: a number, a name, or neither.
struct DeclaredSize {
  std::optional<int64_t> value;
  std::string name;
};

/// For a sequence or an optional, `type` and `shape` are those of its tensors.
struct DeclaredType {
  ValueKind kind = ValueKind::Tensor;
  std::optional<DType> type;
  std::optional<std::vector<DeclaredSize>> shape;
  /// Of a map, whose values have `type`.
  std::optional<DType> keyType;
  /// Names what Ingot cannot represent, such as "map". Otherwise empty.
  std::string unsupported;
};

struct ValueDef {
  std::string name;
  DeclaredType type;
};

/// Stands for data that is an error only if the model turns out to need it.
struct Unreadable {
  std::string reason;
};

struct AttributeDef {
  std::string name;
  std::variant<Unreadable, int64_t, double, std::string, SmallVector<int64_t>,
               SmallVector<double>, std::vector<std::string>, TensorDef,
               DeclaredType, std::shared_ptr<GraphDef>>
      value;
};

struct NodeDef {
  /// `Reshape '/m/Reshape_1'`; an unnamed node goes by its first output.
  std::string describe() const;
  SmallVector<GraphDef *, 2> getSubgraphs() const;

  /// The standard operators have an empty domain.
  std::string name, domain, op;
  /// The version of `domain` that the model imports.
  int opset = 0;
  /// An empty name is an omitted input or output.
  std::vector<std::string> inputs = {}, outputs = {};
  std::vector<AttributeDef> attributes = {};
  /// The outer values that its subgraphs read. Set by `sortAndPrune`.
  std::vector<std::string> captures = {};
};

/// Such a node gets a map as two inputs, and so has no schema.
inline bool readsMap(const NodeDef &node) {
  return node.domain == "ai.onnx.ml" &&
         (node.op == "DictVectorizer" || node.op == "CastMap");
}

struct InitializerDef {
  std::string name;
  std::variant<Unreadable, TensorDef> value;
};

struct GraphDef {
  std::vector<ValueDef> inputs, outputs;
  std::vector<InitializerDef> initializers;
  std::vector<NodeDef> nodes;
};

struct ModelDef {
  /// Its inputs include those that have an initializer.
  GraphDef graph;
  Metadata metadata;
  /// Holds those of the tensors. Operators add those of their attributes.
  std::shared_ptr<StringTable> strings;
};

} // namespace ingot

#endif // INGOT_COMPILER_IMPORT_MODEL_H
