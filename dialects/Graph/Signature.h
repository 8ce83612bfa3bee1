//===- Signature.h - What a compiled model takes and gives ------*- C++ -*-===//

#ifndef INGOT_DIALECTS_GRAPH_SIGNATURE_H
#define INGOT_DIALECTS_GRAPH_SIGNATURE_H

#include "dialects/Dim/Dim.h"
#include "dialects/Graph/Blob.h"
#include "dialects/Graph/DType.h"

#include <string>
#include <vector>

namespace ingot {

/// One field of the header's `NAME_dims`. Field `i` is `dim.parameter i`.
struct DimField {
  /// As the model spells it; empty if the dimension is anonymous.
  std::string name;
  /// The C identifier, which is also the symbol in every formula.
  std::string field;
  /// Inclusive bounds from `--dim`. Equal bounds pin the dimension.
  std::optional<int64_t> lower, upper;
};

enum class ValueKind : uint8_t {
  Tensor,
  Sequence,
  OptionalTensor,
  OptionalSequence
};

inline bool isOptional(ValueKind kind) {
  return kind == ValueKind::OptionalTensor ||
         kind == ValueKind::OptionalSequence;
}
inline bool holdsSequence(ValueKind kind) {
  return kind == ValueKind::Sequence || kind == ValueKind::OptionalSequence;
}

struct DefaultValue {
  SmallVector<int64_t> shape;
  BlobRef blob;
  /// Its place in the library's weights, once they are laid out.
  int64_t offset = 0;
};

/// An input or an output.
struct Port {
  std::string name;
  ValueKind kind = ValueKind::Tensor;
  DType type = DType::F32;
  /// An input's sizes are as declared: each a constant or a field's symbol.
  /// Empty for a sequence.
  Shape shape;
  /// Passed as an `ingot_value` and not as a pointer. This follows from the
  /// ONNX graph alone, so that a smarter compiler changes no header.
  bool isValue = false;
  /// Of an input that `--override` names.
  std::optional<DefaultValue> defaultValue;
  /// Of an output that is a ZipMap: a key for each column, of one kind.
  std::vector<int64_t> integerKeys;
  std::vector<std::string> stringKeys;
  /// The names that an output's declaration gives its axes; only hints.
  std::vector<std::string> declaredAxes;
};

/// What a model's file says about itself.
struct Metadata {
  std::string producer, graphName, domain, description, graphDescription;
  int64_t version = 0;
  std::vector<std::pair<std::string, std::string>> properties;
};

struct Signature {
  /// Whether the options bound every dimension. Only then does a header have
  /// constants, and never because the compiler happened to prove a bound.
  bool isFullyBounded() const {
    return llvm::all_of(
        dims, [](const DimField &dim) { return dim.upper.has_value(); });
  }

  std::vector<DimField> dims;
  std::vector<Port> inputs, outputs;
  /// The graph's inputs that have an initializer, and were compiled as weights.
  std::vector<std::string> constantInputs;
  /// What the elements of a string output stand for.
  std::vector<std::string> strings;
  Metadata metadata;
};

} // namespace ingot

#endif // INGOT_DIALECTS_GRAPH_SIGNATURE_H
