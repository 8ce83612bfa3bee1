//===- Functions.cpp - The table of the runtime's functions ---------------===//

#include "dialects/Runtime/Functions.h"

using namespace ingot;
using namespace ingot::rt;

static ArrayRef<FunctionInfo> getTable() {
  using enum Kind;
  static const FunctionInfo table[] = {
#define INGOT_FUNCTION(name, header, traits, result, ...)                      \
  {#name, header, traits, result, {__VA_ARGS__}},
#include "dialects/Runtime/Functions.def"
  };
  return table;
}

const FunctionInfo &rt::getInfo(Function function) {
  return getTable()[static_cast<size_t>(function)];
}

std::optional<Function> rt::findFunction(StringRef name) {
  for (auto [number, info] : llvm::enumerate(getTable()))
    if (info.name == name)
      return static_cast<Function>(number);
  return std::nullopt;
}

bool rt::isFunction(Attribute attribute) {
  auto number = dyn_cast<IntegerAttr>(attribute);
  return number && number.getValue().ult(getTable().size());
}

static bool suits(Kind kind, Type type) {
  using enum Kind;
  if (kind == Int || kind == Case || kind == Sizes)
    return type.isIntOrIndex();
  if (kind == In || kind == Out || kind == Tensors)
    return isa<MemRefType>(type);
  bool isNumber = type.isIntOrIndexOrFloat() || isa<VectorType>(type);
  return kind == Number ? isNumber
                        : kind == List && !isNumber && !isa<MemRefType>(type);
}

std::optional<SmallVector<ValueRange>>
FunctionInfo::assign(ValueRange operands) const {
  SmallVector<ValueRange> groups;
  for (Kind kind : parameters) {
    bool isOpen = kind == Kind::Sizes || kind == Kind::Tensors;
    size_t count = 0;
    while (count < operands.size() && (isOpen || count == 0) &&
           suits(kind, operands[count].getType()))
      ++count;
    if (count == 0 && !isOpen && kind < Kind::Message)
      return std::nullopt;
    groups.push_back(operands.take_front(count));
    operands = operands.drop_front(count);
  }
  return operands.empty() ? std::optional(groups) : std::nullopt;
}

void ingot::printCallee(OpAsmPrinter &printer, Operation *,
                        IntegerAttr callee) {
  printer << getTable()[callee.getInt()].name;
}

ParseResult ingot::parseCallee(AsmParser &parser, IntegerAttr &callee) {
  StringRef name;
  if (parser.parseKeyword(&name))
    return failure();
  std::optional<Function> function = findFunction(name);
  if (!function)
    return parser.emitError(parser.getNameLoc(), "the runtime has no function ")
           << name;
  callee =
      parser.getBuilder().getI32IntegerAttr(static_cast<int32_t>(*function));
  return success();
}
