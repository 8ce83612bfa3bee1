//===- Array.h - Inputs and outputs in memory -------------------*- C++ -*-===//

#ifndef INGOT_TOOLS_INGOT_DATA_ARRAY_H
#define INGOT_TOOLS_INGOT_DATA_ARRAY_H

#include "compiler/Driver/Errors.h"
#include "dialects/Graph/DType.h"
#include "runtime_support/api/abi.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/APSInt.h"

#include <string>
#include <vector>

namespace ingot {

/// A dense, row-major tensor, laid out as the C API takes it.
struct Array {
  DType type = DType::F32;
  std::vector<int64_t> shape;
  std::vector<char> bytes;
  /// The file gave only the width of the elements, and `type` is the unsigned
  /// integer of that width.
  bool untyped = false;
  /// The elements of a string tensor, which has no bytes.
  std::vector<std::string> strings = {};

  size_t size() const {
    return strings.size() + bytes.size() / getByteWidth(type);
  }
  /// For an integer or a bool.
  llvm::APSInt getInteger(size_t index) const;
  double getReal(size_t index) const;
  /// An element for people to read; a float has this many digits.
  std::string format(size_t index, int digits) const;
  /// `float32[2, 12]`.
  std::string describe() const;
};

/// A tensor, a sequence or an absent optional.
struct PortData {
  /// As its file names it; may be empty.
  std::string name;
  int32_t kind = INGOT_TENSOR;
  /// Exactly one for a tensor.
  std::vector<Array> arrays;

  std::string describe() const;
};

/// Empty if a size is negative or the result overflows.
std::optional<size_t> getByteCount(DType type, ArrayRef<int64_t> shape);

/// Gives an untyped array its type, and converts between integer types if every
/// element fits. Leaves any other array as it is.
void convertLosslessly(Array &array, DType type);

} // namespace ingot

#endif // INGOT_TOOLS_INGOT_DATA_ARRAY_H
