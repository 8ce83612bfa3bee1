//===- DType.h - Element types ----------------------------------*- C++ -*-===//

#ifndef INGOT_DIALECTS_GRAPH_DTYPE_H
#define INGOT_DIALECTS_GRAPH_DTYPE_H

#include "mlir/IR/Types.h"
#include "llvm/ADT/APFloat.h"

#include <optional>

namespace ingot {
using namespace mlir;

/// The numbers are those of ONNX's `TensorProto.DataType`, and of `ingot_type`
/// in the C API.
enum class DType : uint8_t {
  F32 = 1,
  U8 = 2,
  I8 = 3,
  U16 = 4,
  I16 = 5,
  I32 = 6,
  I64 = 7,
  /// The number of a string in the model's `StringTable`.
  String = 8,
  Bool = 9,
  F16 = 10,
  F64 = 11,
  U32 = 12,
  U64 = 13,
  BF16 = 16,
  F8E4M3FN = 17,
  F8E4M3FNUZ = 18,
  F8E5M2 = 19,
  F8E5M2FNUZ = 20,
  U4 = 21,
  I4 = 22,
  F4E2M1 = 23,
  F8E8M0 = 24,
  U2 = 25,
  I2 = 26,
};

/// Empty for complex numbers and numbers that ONNX does not define.
std::optional<DType> getDTypeFromOnnx(int64_t number);

/// NumPy's name for it, or that of ml_dtypes: `float32`, `int64`, `bfloat16`.
StringRef getName(DType type);
unsigned getBitWidth(DType type);
/// Bytes per element in memory. A type narrower than a byte takes a whole one,
/// with its value in the low bits; signed integers are sign-extended.
unsigned getByteWidth(DType type);

bool isFloat(DType type);
/// Bool and String are neither integers nor floats.
bool isInteger(DType type);
bool isSigned(DType type);
/// A float type that is stored and converted but not computed in: all but F32
/// and F64.
bool isNarrowFloat(DType type);
const llvm::fltSemantics &getFloatSemantics(DType type);

/// The builtin type that stands for it in the graph dialect: `f32`, `i1`, `i64`
/// for signed integers, `ui8` for unsigned ones, and `si32` for strings.
Type getScalarType(MLIRContext *context, DType type);
std::optional<DType> getDTypeOfScalar(Type type);

} // namespace ingot

#endif // INGOT_DIALECTS_GRAPH_DTYPE_H
