//===- Array.cpp - Inputs and outputs in memory ---------------------------===//

#include "tools/ingot/Data/Array.h"

#include "tools/ingot/Text.h"
#include "llvm/ADT/APSInt.h"

using namespace ingot;
using llvm::APFloat;
using llvm::APSInt;

static APInt getBits(const Array &array, size_t index, unsigned bits) {
  uint64_t word = 0;
  unsigned width = getByteWidth(array.type);
  std::memcpy(&word, array.bytes.data() + index * width, width);
  return APInt(64, word).trunc(bits);
}

APSInt Array::getInteger(size_t index) const {
  // Wide enough for the difference of any two elements.
  APInt bits = getBits(*this, index, 8 * getByteWidth(type));
  return APSInt(isSigned(type) ? bits.sext(66) : bits.zext(66),
                /*isUnsigned=*/false);
}

double Array::getReal(size_t index) const {
  if (!isFloat(type))
    return getInteger(index).signedRoundToDouble();
  APInt bits = getBits(*this, index, getBitWidth(type));
  if (!isNarrowFloat(type))
    return type == DType::F32 ? bits.bitsToFloat() : bits.bitsToDouble();
  return APFloat(getFloatSemantics(type), bits).convertToDouble();
}

std::string Array::format(size_t index, int digits) const {
  if (type == DType::String)
    return "'" + strings[index] + "'";
  if (!isFloat(type))
    return llvm::toString(getInteger(index), 10);
  return llvm::formatv("{0}", llvm::format("%.*g", digits, getReal(index)));
}

std::string Array::describe() const {
  return getName(type).str() + formatShape(shape);
}

std::string PortData::describe() const {
  if (kind == INGOT_TENSOR)
    return arrays.front().describe();
  if (kind == INGOT_NONE)
    return "no value";
  return "a sequence of " + std::to_string(arrays.size()) + " tensors";
}

std::optional<size_t> ingot::getByteCount(DType type, ArrayRef<int64_t> shape) {
  int64_t bytes = llvm::is_contained(shape, 0) ? 0 : getByteWidth(type);
  for (int64_t size : shape)
    if (size < 0 || llvm::MulOverflow(bytes, size, bytes))
      return std::nullopt;
  return bytes;
}

void ingot::convertLosslessly(Array &array, DType type) {
  unsigned width = getByteWidth(type), bits = getBitWidth(type);
  if (array.untyped) {
    bool lacksInNumpy = (isNarrowFloat(type) && type != DType::F16) ||
                        (isInteger(type) && bits < 8);
    if (!lacksInNumpy || getByteWidth(array.type) != width)
      return;
    array.type = type;
    array.untyped = false;
    // ml_dtypes leaves the bits above a narrow integer zero.
    if (isInteger(type) && isSigned(type) && bits < 8)
      for (char &byte : array.bytes)
        byte = char(llvm::SignExtend32(byte, bits));
    return;
  }
  if (array.type == type || !isInteger(array.type) || !isInteger(type))
    return;

  std::vector<char> converted(array.size() * width);
  for (size_t i = 0; i < array.size(); ++i) {
    APSInt value = array.getInteger(i);
    if (isSigned(type) ? !value.isSignedIntN(bits) : !value.isIntN(bits))
      return;
    std::memcpy(&converted[i * width], value.getRawData(), width);
  }
  array.type = type;
  array.bytes = std::move(converted);
}
