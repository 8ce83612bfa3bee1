//===- PrintExpressions.cpp - Operations as C++ expressions ---------------===//

#include "codegen/Library/CText.h"
#include "codegen/Lower/Lanes.h"
#include "codegen/Print/FunctionPrinter.h"
#include "codegen/Print/Spelling.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace ingot;
using llvm::formatv;

std::string FunctionPrinter::use(Value value, Binding least) {
  const Expression &expression = expressions.at(value);
  return expression.binding < least ? "(" + expression.text + ")"
                                    : expression.text;
}

std::string FunctionPrinter::expressCall(StringRef callee, ValueRange operands,
                                         StringRef first) {
  SmallVector<std::string> arguments;
  if (!first.empty())
    arguments.push_back(first.str());
  for (Value operand : operands)
    arguments.push_back(use(operand));
  return formatv("{0}({1})", callee, llvm::join(arguments, ", "));
}

std::string FunctionPrinter::expressAddress(Value buffer, Value offset) {
  std::string text = use(offset, Binding::Product);
  return text == "0" ? use(buffer) : use(buffer) + " + " + text;
}

/// Lacks the closing parenthesis, which callbacks may come before.
std::string FunctionPrinter::express(kernel::CallOp op) {
  const rt::FunctionInfo &info = rt::getInfo(op.getCallee());
  std::string text = info.name.str() + "(env";
  StringRef name = op.getText().value_or("");
  for (auto [kind, values] :
       llvm::zip(info.parameters, *info.assign(op.getInputs()))) {
    std::string list = llvm::join(
        llvm::map_to_vector(values, [&](Value value) { return use(value); }),
        ", ");
    if (kind == rt::Kind::Message)
      list = toCString(name);
    else if (kind == rt::Kind::Node)
      list = "INGOT_NODES(" + toCString(name) + ")";
    else if (kind == rt::Kind::Operator)
      list = formatv("ingot_op_{0}, \"ingot_op_{0}\"", name);
    else if (kind == rt::Kind::Sizes)
      list = "{" + list + "}";
    else if (kind == rt::Kind::Case)
      text.insert(info.name.size(), "<" + std::exchange(list, "") + ">");
    text += list.empty() ? "" : ", " + list;
  }
  return text;
}

std::string FunctionPrinter::express(rt::StructOp op) {
  constexpr size_t membersPerLine = 4;
  std::string text;
  for (auto [number, member] : llvm::enumerate(op.getMembers())) {
    auto [name, value] = member;
    text += number == 0 ? "{" : number % membersPerLine ? ", " : ",\n     ";
    text += formatv("/*{0}=*/{1}", name, value ? use(value) : "nullptr");
  }
  return text + "}";
}

/// Sizes and scalar truths read best with C++'s own operators, whose rules suit
/// them: sizes do not overflow.
FunctionPrinter::Expression FunctionPrinter::expressOperator(Operation *op) {
  if (op->getNumOperands() < 2)
    return {};
  Type type = op->getOperand(1).getType();
  auto infix = [&](StringRef symbol, Binding binding, Binding left,
                   Binding right) {
    return Expression{formatv("{0} {1} {2}", use(op->getOperand(0), left),
                              symbol, use(op->getOperand(1), right)),
                      binding};
  };
  using enum Binding;
  if (type.isInteger(1) && isa<arith::AndIOp, arith::OrIOp>(op))
    return infix(isa<arith::AndIOp>(op) ? "&&" : "||", Logical, Comparison,
                 Comparison);
  if (!type.isIndex())
    return {};
  if (isa<arith::AddIOp, arith::SubIOp>(op))
    return infix(isa<arith::AddIOp>(op) ? "+" : "-", Sum, Sum, Product);
  if (isa<arith::MulIOp, arith::RemSIOp>(op))
    return infix(isa<arith::MulIOp>(op) ? "*" : "%", Product, Product, Primary);
  if (auto compare = dyn_cast<arith::CmpIOp>(op)) {
    constexpr StringLiteral symbols[] = {"==", "!=", "<", "<=", ">", ">="};
    auto predicate = static_cast<size_t>(compare.getPredicate());
    if (predicate < std::size(symbols))
      return infix(symbols[predicate], Comparison, Sum, Sum);
  }
  if (auto select = dyn_cast<arith::SelectOp>(op))
    return {formatv("int64_t({0} ? {1} : {2})", use(select.getCondition()),
                    use(select.getTrueValue()), use(select.getFalseValue()))};
  return {};
}

/// Narrow integers sit in 32-bit lanes, whose upper bits mean nothing.
static std::string expressVectorCast(Operation *op, const std::string &x) {
  Type from = getElementTypeOrSelf(op->getOperand(0));
  Type to = getElementTypeOrSelf(op->getResult(0));
  unsigned bits = from.getIntOrFloatBitWidth();
  bool isWide = to.getIntOrFloatBitWidth() == 64;
  if (isa<vector::BroadcastOp>(op))
    return bits == 8 || bits == 16 ? "Splat(int32_t{" + x + "})"
                                   : "Splat(" + x + ")";
  if (isa<FloatType>(to))
    return (isWide ? "ToDouble(" : "ToFloat(") + x + ")";
  if (isa<arith::ExtUIOp>(op))
    return formatv("And({0}, Splat({1}{{{2}}))",
                   isWide ? "ToLong(" + x + ")" : x,
                   isWide ? "int64_t" : "int32_t", llvm::maxUIntN(bits));
  std::string lanes = x;
  if (isa<arith::ExtSIOp>(op) && bits < 32)
    lanes = formatv("ShiftRight(ShiftLeft({0}, Splat(int32_t{{{1}})), "
                    "Splat(int32_t{{{1}}))",
                    x, 32 - bits);
  if (isWide)
    return "ToLong(" + lanes + ")";
  return isa<FloatType>(from) || bits == 64 ? "ToInt(" + x + ")" : lanes;
}

std::string FunctionPrinter::expressCast(Operation *op) {
  Value input = op->getOperand(0);
  Type from = getElementTypeOrSelf(input), to = op->getResult(0).getType();
  std::string x = use(input), target = spellType(to);

  if (isa<VectorType>(to))
    return expressVectorCast(op, x);
  if (isa<arith::FPToSIOp>(op))
    return formatv("FloatToInt<{0}>({1})", target, x);
  if (isa<arith::FPToUIOp>(op))
    return formatv("{0}(FloatToInt<u{0}>({1}))", target, x);
  if (isa<arith::ExtUIOp, arith::UIToFPOp>(op))
    return formatv("{0}(u{1}({2}))", target, spellType(from), x);
  return formatv("{0}({1})", target, x);
}

std::string FunctionPrinter::expressAccess(Operation *op) {
  auto element = [&](Value buffer, Value offset) -> std::string {
    return formatv("{0}[{1}]", use(buffer, Binding::Primary), use(offset));
  };
  if (auto load = dyn_cast<memref::LoadOp>(op))
    return element(load.getMemref(), load.getIndices()[0]);
  if (auto store = dyn_cast<memref::StoreOp>(op))
    return element(store.getMemref(), store.getIndices()[0]) + " = " +
           use(store.getValue());

  // Inactive lanes load as 0, which is what the vectoriser passes through.
  auto masked = [&](Value mask) -> std::pair<StringRef, std::string> {
    if (auto first = mask.getDefiningOp<vector::CreateMaskOp>();
        first && first.getOperand(0).getDefiningOp<kernel::LanesOp>())
      return {"First", use(first.getOperand(0))};
    return {"Masked", use(mask)};
  };
  auto unit = [](auto access) {
    return isBundle(access.getVectorType()) ? "Bundle" : "";
  };
  if (auto load = dyn_cast<vector::LoadOp>(op))
    return formatv("Load{0}({1})", unit(load),
                   expressAddress(load.getBase(), load.getIndices()[0]));
  if (auto store = dyn_cast<vector::StoreOp>(op))
    return formatv("Store{0}({1}, {2})", unit(store),
                   use(store.getValueToStore()),
                   expressAddress(store.getBase(), store.getIndices()[0]));
  if (auto load = dyn_cast<vector::MaskedLoadOp>(op)) {
    auto [suffix, lanes] = masked(load.getMask());
    return formatv("Load{0}{1}({2}, {3})", unit(load), suffix,
                   expressAddress(load.getBase(), load.getIndices()[0]), lanes);
  }
  if (auto store = dyn_cast<vector::MaskedStoreOp>(op)) {
    auto [suffix, lanes] = masked(store.getMask());
    if (suffix == "First" && store->hasAttr(paddedAttribute))
      suffix = "Padded";
    return formatv("Store{0}{1}({2}, {3}, {4})", unit(store), suffix,
                   use(store.getValueToStore()),
                   expressAddress(store.getBase(), store.getIndices()[0]),
                   lanes);
  }
  if (auto load = dyn_cast<kernel::LoadStridedOp>(op))
    return expressCall("LoadStrided", {load.getStride(), load.getMask()},
                       expressAddress(load.getBuffer(), load.getOffset()));
  if (auto store = dyn_cast<kernel::StoreStridedOp>(op))
    return expressCall(
        "StoreStrided", {store.getStride(), store.getMask()},
        use(store.getValue()) + ", " +
            expressAddress(store.getBuffer(), store.getOffset()));
  return "";
}

FunctionPrinter::Expression FunctionPrinter::express(Operation *op) {
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return {spellConstant(constant.getValue())};
  if (auto weight = dyn_cast<kernel::WeightOp>(op))
    return {formatv("At<{0}>(Weights(env), Offset::{1})",
                    spellType(weight.getType().getElementType()),
                    weightNames.at(weight.getOffset()))};
  if (auto structure = dyn_cast<rt::StructOp>(op))
    return {express(structure)};
  if (auto view = dyn_cast<kernel::ViewOp>(op)) {
    if (view.getType() == view.getSource().getType())
      return {expressAddress(view.getSource(), view.getOffset()), Binding::Sum};
    return {
        expressCall("At<" + spellType(view.getType().getElementType()) + ">",
                    op->getOperands())};
  }
  if (auto call = dyn_cast<func::CallOp>(op))
    return {expressCall(call.getCallee(), call.getOperands(), "env")};
  if (isChecked(op))
    return {expressCall(getFunctionName(op), op->getOperands(), "env")};
  if (Expression infix = expressOperator(op); !infix.text.empty())
    return infix;
  if (std::string name = getFunctionName(op); !name.empty())
    return {expressCall(name, op->getOperands())};
  if (isa<vector::BroadcastOp>(op) ||
      (isa<CastOpInterface>(op) && isa<arith::ArithDialect>(op->getDialect())))
    return {expressCast(op)};
  return {expressAccess(op)};
}
