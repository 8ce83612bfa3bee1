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
  /// Only the state has it, so no caller passes it. Such fields come last.
  bool isHeld = false;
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
  /// An output whose strings may be others than the model's own.
  bool hasCharacters = false;
  /// An input that has the keys of a map, whose values the next one has.
  bool holdsKeys = false;
  /// Of an input that `--override` names.
  std::optional<DefaultValue> defaultValue = {};
  /// Of an output that is a ZipMap: a key for each column, of one kind.
  std::vector<int64_t> integerKeys = {};
  std::vector<std::string> stringKeys = {};
  /// The names that an output's declaration gives its axes; only hints.
  std::vector<std::string> declaredAxes = {};
};

/// What a model's file says about itself.
struct Metadata {
  std::string producer, graphName, domain, description, graphDescription;
  int64_t version = 0;
  std::vector<std::pair<std::string, std::string>> properties;
};

/// A pair of `--state`.
struct StateTensor {
  std::string input, output;
  /// The model's type, and that in the state.
  DType type = DType::F32, storedType = DType::F32;
  /// Each size is a constant or a field's symbol.
  Shape shape;
  /// Whether it has a length, and whether runs extend it where it lies.
  bool hasLength = false, isInPlace = false;
  /// What a new state starts with, if not zeros.
  std::optional<DefaultValue> start = {};
};

struct StateDim {
  /// As the runtime's StateRole.
  enum class Role : uint8_t { Fixed, Grows, Replaced };

  std::string field;
  Role role = Role::Fixed;

  bool operator==(const StateDim &) const = default;
};

struct StateSignature {
  explicit operator bool() const { return !tensors.empty(); }
  bool isLength(Dim size) const {
    return llvm::any_of(dims, [&](const StateDim &dim) {
      return dim.role != StateDim::Role::Fixed && size.str() == dim.field;
    });
  }

  std::vector<StateTensor> tensors;
  std::vector<StateDim> dims;
  /// Saved states hold this, so it must be the same in every release.
  uint64_t identity = 0;
  /// Whether it holds what `--train` learns, and so is saved as safetensors.
  bool isLearned = false;
};

struct Signature {
  ArrayRef<DimField> getPassedDims() const {
    return ArrayRef(dims).take_until(
        [](const DimField &dim) { return dim.isHeld; });
  }
  /// The number of a field, or -1 if there is no such.
  int64_t findField(StringRef field) const {
    auto found = llvm::find_if(
        dims, [&](const DimField &dim) { return dim.field == field; });
    return found == dims.end() ? -1 : found - dims.begin();
  }
  /// Whether the options bound every dimension. Only then does a header have
  /// constants, and never because the compiler happened to prove a bound.
  bool isFullyBounded() const {
    return llvm::all_of(
        dims, [](const DimField &dim) { return dim.upper.has_value(); });
  }

  std::vector<DimField> dims;
  std::vector<Port> inputs, outputs;
  StateSignature state;
  /// The graph's inputs that have an initializer, and were compiled as weights.
  std::vector<std::string> constantInputs;
  /// What the model's own strings stand for; empty if no tensor has any.
  std::vector<std::string> strings;
  /// Whether runs meet others too, which they look up among those.
  bool meetsStrings = false;
  Metadata metadata;
};

} // namespace ingot

#endif // INGOT_DIALECTS_GRAPH_SIGNATURE_H
