//===- CText.cpp - A model's text inside C source -------------------------===//

#include "codegen/Library/CText.h"

#include "llvm/ADT/StringExtras.h"

using namespace ingot;

std::string ingot::toCString(StringRef text) {
  std::string result = "\"";
  for (unsigned char c : text) {
    // An escaped question mark cannot start a trigraph.
    if (c == '"' || c == '\\' || c == '?')
      result += {'\\', char(c)};
    else if (llvm::isPrint(c))
      result += char(c);
    else
      result +=
          {'\\', char('0' + c / 64), char('0' + c / 8 % 8), char('0' + c % 8)};
  }
  return result + '"';
}

std::string ingot::toSizedCString(StringRef text) {
  return braced(toCString(text), std::to_string(text.size()));
}

std::string ingot::toCInteger(int64_t value) {
  return value == INT64_MIN ? "INT64_MIN" : std::to_string(value);
}

std::vector<std::string> ingot::spellKeys(const Port &output) {
  std::vector<std::string> keys;
  llvm::transform(output.integerKeys, std::back_inserter(keys), toCInteger);
  llvm::transform(output.stringKeys, std::back_inserter(keys), toSizedCString);
  return keys;
}

std::string ingot::toCComment(StringRef text) {
  std::string result;
  char last = ' ';
  for (char c : text) {
    if ((last == '*' && c == '/') || (last == '/' && c == '*') ||
        (last == '?' && c == '?'))
      result += ' ';
    if (llvm::isPrint(c) && c != '\\')
      result += c;
    else
      result += "\\x" + llvm::toHex(StringRef(&c, 1));
    last = c;
  }
  return result;
}

std::string ingot::toCWord(StringRef text) {
  std::string result;
  for (char c : text) {
    if (llvm::isAlnum(c))
      result += c;
    else if (!result.empty() && result.back() != '_')
      result += '_';
  }
  return StringRef(result).rtrim('_').str();
}

StringRef ingot::getCStorageType(DType type) {
  if (type == DType::String)
    return "ingot_string";
  bool withSign = isInteger(type) && isSigned(type);
  switch (getByteWidth(type)) {
  case 8:
    return type == DType::F64 ? "double" : withSign ? "int64_t" : "uint64_t";
  case 4:
    return type == DType::F32 ? "float" : withSign ? "int32_t" : "uint32_t";
  case 2:
    return withSign ? "int16_t" : "uint16_t";
  default:
    return withSign ? "int8_t" : "uint8_t";
  }
}

std::string ingot::getCTypeConstant(DType type) {
  if (type == DType::F4E2M1)
    return "INGOT_FLOAT4_E2M1";
  if (type == DType::F8E8M0)
    return "INGOT_FLOAT8_E8M0";
  return "INGOT_" + getName(type).upper();
}
