//===- DType.cpp - Element types ------------------------------------------===//

#include "dialects/Graph/DType.h"

#include "mlir/IR/BuiltinTypes.h"

using namespace ingot;

namespace {

enum class Class : uint8_t { Bool, Signed, Unsigned, Float, String };

struct Description {
  DType type;
  StringLiteral name;
  Class kind;
  unsigned bits;
  Type (*getFloatType)(MLIRContext *) = nullptr;
};

template <class T>
Type getBuiltin(MLIRContext *context) {
  return T::get(context);
}

constexpr Description descriptions[] = {
    {DType::F32, "float32", Class::Float, 32, getBuiltin<Float32Type>},
    {DType::I64, "int64", Class::Signed, 64},
    {DType::Bool, "bool", Class::Bool, 1},
    {DType::I32, "int32", Class::Signed, 32},
    {DType::I16, "int16", Class::Signed, 16},
    {DType::I8, "int8", Class::Signed, 8},
    {DType::I4, "int4", Class::Signed, 4},
    {DType::I2, "int2", Class::Signed, 2},
    {DType::U64, "uint64", Class::Unsigned, 64},
    {DType::U32, "uint32", Class::Unsigned, 32},
    {DType::U16, "uint16", Class::Unsigned, 16},
    {DType::U8, "uint8", Class::Unsigned, 8},
    {DType::U4, "uint4", Class::Unsigned, 4},
    {DType::U2, "uint2", Class::Unsigned, 2},
    {DType::String, "string", Class::String, 32},
    {DType::F64, "float64", Class::Float, 64, getBuiltin<Float64Type>},
    {DType::F16, "float16", Class::Float, 16, getBuiltin<Float16Type>},
    {DType::BF16, "bfloat16", Class::Float, 16, getBuiltin<BFloat16Type>},
    {DType::F8E4M3FN, "float8_e4m3fn", Class::Float, 8,
     getBuiltin<Float8E4M3FNType>},
    {DType::F8E4M3FNUZ, "float8_e4m3fnuz", Class::Float, 8,
     getBuiltin<Float8E4M3FNUZType>},
    {DType::F8E5M2, "float8_e5m2", Class::Float, 8, getBuiltin<Float8E5M2Type>},
    {DType::F8E5M2FNUZ, "float8_e5m2fnuz", Class::Float, 8,
     getBuiltin<Float8E5M2FNUZType>},
    {DType::F8E8M0, "float8_e8m0fnu", Class::Float, 8,
     getBuiltin<Float8E8M0FNUType>},
    {DType::F4E2M1, "float4_e2m1fn", Class::Float, 4,
     getBuiltin<Float4E2M1FNType>},
};

} // namespace

static const Description &describe(DType type) {
  return *llvm::find_if(descriptions, [&](const Description &description) {
    return description.type == type;
  });
}

std::optional<DType> ingot::getDTypeFromOnnx(int64_t number) {
  for (const Description &description : descriptions)
    if (static_cast<int64_t>(description.type) == number)
      return description.type;
  return std::nullopt;
}

StringRef ingot::getName(DType type) { return describe(type).name; }
unsigned ingot::getBitWidth(DType type) { return describe(type).bits; }
unsigned ingot::getByteWidth(DType type) { return (getBitWidth(type) + 7) / 8; }
bool ingot::isFloat(DType type) { return describe(type).kind == Class::Float; }
bool ingot::isInteger(DType type) {
  return isSigned(type) || describe(type).kind == Class::Unsigned;
}
bool ingot::isSigned(DType type) {
  return describe(type).kind == Class::Signed;
}
bool ingot::isNarrowFloat(DType type) {
  return isFloat(type) && getBitWidth(type) < 32;
}

const llvm::fltSemantics &ingot::getFloatSemantics(DType type) {
  switch (type) {
  case DType::F32:
    return APFloat::IEEEsingle();
  case DType::F64:
    return APFloat::IEEEdouble();
  case DType::F16:
    return APFloat::IEEEhalf();
  case DType::BF16:
    return APFloat::BFloat();
  case DType::F8E4M3FN:
    return APFloat::Float8E4M3FN();
  case DType::F8E4M3FNUZ:
    return APFloat::Float8E4M3FNUZ();
  case DType::F8E5M2:
    return APFloat::Float8E5M2();
  case DType::F8E5M2FNUZ:
    return APFloat::Float8E5M2FNUZ();
  case DType::F8E8M0:
    return APFloat::Float8E8M0FNU();
  case DType::F4E2M1:
    return APFloat::Float4E2M1FN();
  default:
    llvm_unreachable("not a float");
  }
}

Type ingot::getScalarType(MLIRContext *context, DType type) {
  const Description &description = describe(type);
  if (description.kind == Class::Float)
    return description.getFloatType(context);
  return IntegerType::get(
      context, description.bits,
      description.kind == Class::Unsigned ? IntegerType::Unsigned
      : description.kind == Class::String ? IntegerType::Signed
                                          : IntegerType::Signless);
}

std::optional<DType> ingot::getDTypeOfScalar(Type type) {
  if (!type.isIntOrFloat())
    return std::nullopt;
  unsigned bits = type.getIntOrFloatBitWidth();
  for (const Description &description : descriptions)
    if (description.bits == bits &&
        getScalarType(type.getContext(), description.type) == type)
      return description.type;
  return std::nullopt;
}
