//===- Spelling.cpp - How C++ writes types, constants and text ------------===//

#include "codegen/Print/Spelling.h"

#include "dialects/Graph/GraphOps.h"
#include "dialects/Kernel/KernelOps.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FormatVariadic.h"

#include <charconv>

using namespace ingot;

bool ingot::isBundle(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  return vector && vector.getDimSize(0) == bundleSize;
}

std::string ingot::spellType(Type type) {
  if (auto buffer = dyn_cast<MemRefType>(type))
    return spellType(buffer.getElementType()) + " *";
  if (isa<graph::HandleType>(type))
    return "void *";
  if (auto vector = dyn_cast<VectorType>(type)) {
    Type lane = vector.getElementType();
    if (lane.getIntOrFloatBitWidth() == 64)
      return lane.isF64() ? "VD" : "VL";
    std::string name = lane.isF32() ? "VF" : lane.isInteger(1) ? "Mask" : "VI";
    return isBundle(type) ? "Bundle<" + name + ">" : name;
  }
  if (type.isIndex())
    return "int64_t";
  if (type.isInteger(1))
    return "bool";
  if (type.isSignlessInteger())
    return "int" + std::to_string(type.getIntOrFloatBitWidth()) + "_t";
  return type.isF32() ? "float" : type.isF64() ? "double" : "";
}

static std::string spellFloat(FloatAttr attribute) {
  APFloat value = attribute.getValue();
  bool isSingle = attribute.getType().isF32();
  if (!value.isFinite()) {
    APInt bits = value.bitcastToAPInt();
    return llvm::formatv(
        "FloatOfBits({0}) /* {1} */",
        spellConstant(IntegerAttr::get(
            IntegerType::get(attribute.getContext(), bits.getBitWidth()),
            bits)),
        value.isNaN()        ? "NaN"
        : value.isNegative() ? "-inf"
                             : "inf");
  }
  // The shortest digits that read back to the same bits.
  std::array<char, 32> digits{};
  std::string text(
      digits.data(),
      isSingle
          ? std::to_chars(digits.begin(), digits.end(), value.convertToFloat())
                .ptr
          : std::to_chars(digits.begin(), digits.end(), value.convertToDouble())
                .ptr);
  if (text.find_first_of(".e") == std::string::npos)
    text += ".0";
  return isSingle ? text + "f" : text;
}

std::string ingot::spellConstant(TypedAttr value) {
  if (auto real = dyn_cast<FloatAttr>(value))
    return spellFloat(real);
  int64_t number = cast<IntegerAttr>(value).getValue().getSExtValue();
  if (value.getType().isInteger(1))
    return number ? "true" : "false";
  std::string digits =
      number == INT64_MIN ? "INT64_MIN" : std::to_string(number);
  return value.getType().isIndex()
             ? digits
             : spellType(value.getType()) + "{" + digits + "}";
}

static std::string getComparisonName(StringRef predicate, bool isFloat) {
  bool isUnsigned = !isFloat && predicate.starts_with("u");
  std::string name = predicate.take_back(2).str();
  name[0] = llvm::toUpper(name[0]);
  return isUnsigned ? name + "Unsigned" : name;
}

bool ingot::isChecked(Operation *op) {
  auto apply = dyn_cast<kernel::ApplyOp>(op);
  return apply && rt::getInfo(apply.getCallee()).has(rt::Checked);
}

std::string ingot::getFunctionName(Operation *op) {
  if (auto apply = dyn_cast<kernel::ApplyOp>(op))
    return rt::getInfo(apply.getCallee()).name.str();
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    return getComparisonName(stringifyEnum(compare.getPredicate()), false);
  if (auto compare = dyn_cast<arith::CmpFOp>(op))
    return getComparisonName(stringifyEnum(compare.getPredicate()), true);
  if (isa<arith::BitcastOp>(op))
    return getElementTypeOrSelf(op->getResult(0)).isInteger() ? "BitsOf"
                                                              : "FloatOfBits";
  if (auto mask = dyn_cast<vector::CreateMaskOp>(op))
    return isBundle(mask.getType()) ? "BundleFirstN" : "FirstN";
  if (auto reduction = dyn_cast<vector::ReductionOp>(op)) {
    std::string kind = stringifyEnum(reduction.getKind()).take_front(3).str();
    kind[0] = llvm::toUpper(kind[0]);
    return "Reduce" + kind;
  }

  bool onSizes =
      op->getNumResults() == 1 && op->getResult(0).getType().isIndex();
  std::string name =
      llvm::StringSwitch<const char *>(op->getName().getStringRef())
          .Cases("arith.addf", "arith.addi", "Add")
          .Cases("arith.subf", "arith.subi", "Sub")
          .Cases("arith.mulf", "arith.muli", "Mul")
          .Case("arith.divf", "Div")
          .Case("arith.remf", "Fmod")
          .Case("arith.negf", "Neg")
          .Cases("arith.minimumf", "arith.minsi", onSizes ? "MinSize" : "Min")
          .Cases("arith.maximumf", "arith.maxsi", onSizes ? "MaxSize" : "Max")
          .Case("arith.minui", "MinUnsigned")
          .Case("arith.maxui", "MaxUnsigned")
          .Case("arith.andi", "And")
          .Case("arith.ori", "Or")
          .Case("arith.xori", "Xor")
          .Case("arith.select", "Select")
          .Cases("math.absf", "math.absi", "Abs")
          .Case("math.powf", "Pow")
          .Case("math.fma", "MulAdd")
          .Case("math.roundeven", "Round")
          .Case("math.expm1", "ExpM1")
          .Case("kernel.transpose", "TransposeTile")
          .Case("vector.vscale", "Lanes")
          .Default("");
  // The rest of the maths has the names of C, with a capital.
  if (name.empty() && isa<math::MathDialect>(op->getDialect())) {
    name = op->getName().stripDialect().str();
    name[0] = llvm::toUpper(name[0]);
  }
  return name;
}
