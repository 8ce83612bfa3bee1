//===- PrintStatements.cpp - Operations as C++ statements -----------------===//

#include "codegen/Library/CText.h"
#include "codegen/NodeNames.h"
#include "codegen/Print/FunctionPrinter.h"
#include "codegen/Print/Spelling.h"
#include "dialects/ContainsOp.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/ADT/TypeSwitch.h"

#include <map>

using namespace ingot;

/// A longer expression gets a name instead of growing further.
constexpr size_t mostInlineCharacters = 56;

static StringRef getHint(Operation *op) {
  auto hint = op ? op->getAttrOfType<StringAttr>(kernel::nameHint) : nullptr;
  return hint ? hint.getValue() : "";
}

static StringRef getHint(func::FuncOp function, unsigned argument) {
  auto hint = function.getArgAttrOfType<StringAttr>(argument, kernel::nameHint);
  return hint ? hint.getValue() : "";
}

/// A callback's parameter is named as the function that it is passed to names
/// it.
static StringRef getParameterHint(Value parameter) {
  OpOperand &use = *parameter.use_begin();
  auto call = dyn_cast<func::CallOp>(use.getOwner());
  if (!call)
    return "";
  return getHint(SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(
                     call, call.getCalleeAttr()),
                 use.getOperandNumber());
}

/// Whether code under `op` needs the environment.
static bool usesEnvironment(Operation *op) {
  return containsOp(*op, [](Operation *nested) {
    return isChecked(nested) ||
           isa<func::CallOp, kernel::CallOp, kernel::LaunchOp, kernel::WeightOp,
               rt::TunedOp>(nested);
  });
}

static bool isReadOnly(Value buffer) {
  while (auto view = buffer.getDefiningOp<kernel::ViewOp>())
    buffer = view.getSource();
  if (auto call = buffer.getDefiningOp<kernel::CallOp>())
    return rt::getInfo(call.getCallee()).result == rt::Kind::In;
  auto argument = dyn_cast<BlockArgument>(buffer);
  auto function =
      argument ? dyn_cast<func::FuncOp>(argument.getOwner()->getParentOp())
               : nullptr;
  return function ? function.getArgAttr(argument.getArgNumber(),
                                        kernel::readOnly) != nullptr
                  : buffer.getDefiningOp<kernel::WeightOp>() != nullptr;
}

std::string FunctionPrinter::declare(Value value, StringRef hint,
                                     StringRef qualifier) {
  Type type = value.getType();
  std::string stem = hint.str();
  if (stem.empty())
    stem = isa<MemRefType>(type) ? "buffer" : type.isIndex() ? "n" : "v";
  // The runtime's names start with a capital, and those of kernels end in a
  // number after an underscore.
  if (stem.size() > 1 &&
      (llvm::isUpper(stem[0]) || stem == "env" ||
       StringRef(stem).ends_with("_t") ||
       (llvm::isDigit(stem.back()) && StringRef(stem).contains('_'))))
    stem += '_';
  std::string name = stem;
  for (unsigned &count = names[stem]; count++ > 0;) {
    name = stem + std::to_string(count);
    if (names.try_emplace(name, 1).second)
      break;
  }
  expressions[value] = {name};

  std::string spelled = spellType(type);
  if (spelled.empty()) {
    emitError(value.getLoc()) << "cannot print the type " << type;
    complete = false;
  }
  if (isReadOnly(value))
    spelled.insert(0, "const ");
  std::string gap = qualifier.empty() ? "" : qualifier.str() + " ";
  return StringRef(spelled).ends_with("*") ? spelled + gap + name
                                           : gap + spelled + " " + name;
}

void FunctionPrinter::printValue(Value value, const Expression &expression) {
  Operation *op = value.getDefiningOp();
  bool isLiteral = isa<arith::ConstantOp, kernel::WeightOp, rt::StructOp>(op) ||
                   (isa<vector::BroadcastOp>(op) &&
                    op->getOperand(0).getDefiningOp<arith::ConstantOp>()) ||
                   isa<vector::CreateMaskOp, vector::VectorScaleOp>(op) ||
                   getFunctionName(op) == "BundleLanes";
  if (isLiteral || (isPure(op) && value.hasOneUse() && getHint(op).empty() &&
                    value.user_begin()->getBlock() == op->getBlock() &&
                    expression.text.size() <= mostInlineCharacters)) {
    expressions[value] = expression;
    return;
  }
  if (value.use_empty())
    os << "[[maybe_unused]] ";
  os << declare(value, getHint(op), "const") << " = " << expression.text
     << ";\n";
}

void FunctionPrinter::declareVariables(ValueRange variables, ValueRange inits) {
  for (auto [i, variable] : llvm::enumerate(variables)) {
    os << (variable.use_empty() ? "[[maybe_unused]] " : "")
       << declare(variable);
    os << (inits.empty() ? "" : " = " + use(inits[i])) << ";\n";
  }
}

void FunctionPrinter::alias(ValueRange values, ValueRange originals) {
  for (auto [value, original] : llvm::zip_equal(values, originals)) {
    Expression expression = expressions.at(original);
    expressions[value] = expression;
  }
}

void FunctionPrinter::printAssignments(ValueRange targets, ValueRange values) {
  if (targets.size() == 1) {
    os << use(targets[0]) << " = " << use(values[0]) << ";\n";
    return;
  }
  // One new value may be computed from another's old one.
  for (auto [i, value] : llvm::enumerate(values))
    os << "const auto Next" << i << " = " << use(value) << ";\n";
  for (auto [i, target] : llvm::enumerate(targets))
    os << use(target) << " = Next" << i << ";\n";
}

void FunctionPrinter::printBody(Block &block, ValueRange targets) {
  auto braces = os.scope("{\n", "}");
  print(block);
  printAssignments(targets, block.back().getOperands());
}

void FunctionPrinter::printVectorLoop(scf::ForOp op, kernel::LanesOp lanes) {
  os << "ForEachVector(" << use(op.getLowerBound()) << ", "
     << use(op.getUpperBound()) << ", " << use(op.getStep()) << ", [&]("
     << declare(op.getInductionVar(), getHint(op));
  declare(lanes, "lanes");
  os << ", auto " << use(lanes) << ") INGOT_INLINE_LAMBDA ";
  printBody(*op.getBody(), op.getResults());
  os << ");\n";
}

void FunctionPrinter::print(scf::ForOp op) {
  declareVariables(op.getResults(), op.getInitArgs());
  alias(op.getRegionIterArgs(), op.getResults());
  Value index = op.getInductionVar();
  for (Operation *user : index.getUsers())
    if (auto lanes = dyn_cast<kernel::LanesOp>(user))
      return printVectorLoop(op, lanes);
  os << "for (" << declare(index, getHint(op)) << " = "
     << use(op.getLowerBound());
  os << "; " << use(index) << " < " << use(op.getUpperBound(), Binding::Sum)
     << "; ";
  std::string step = use(op.getStep());
  os << (step == "1" ? "++" + use(index) : use(index) + " += " + step) << ") ";
  printBody(*op.getBody(), op.getResults());
  os << "\n";
}

// The condition passes on the loop's own variables, as lower-sizes builds it.
void FunctionPrinter::print(scf::WhileOp op) {
  declareVariables(op.getResults(), op.getInits());
  alias(op.getBeforeArguments(), op.getResults());
  alias(op.getAfterArguments(), op.getResults());
  auto braces = os.scope("while (true) {\n", "}\n");
  print(*op.getBeforeBody());
  os << "if (!" << use(op.getConditionOp().getCondition(), Binding::Primary)
     << ") break;\n";
  print(*op.getAfterBody());
  printAssignments(op.getResults(), op.getYieldOp().getOperands());
}

void FunctionPrinter::print(scf::IfOp op) {
  declareVariables(op.getResults(), {});
  os << "if (" << use(op.getCondition()) << ") ";
  printBody(*op.thenBlock(), op.getResults());
  if (op.elseBlock() &&
      (op.getNumResults() > 0 || !llvm::hasSingleElement(*op.elseBlock()))) {
    os << " else ";
    printBody(*op.elseBlock(), op.getResults());
  }
  os << "\n";
}

void FunctionPrinter::print(kernel::CallOp op) {
  if (rt::getInfo(op.getCallee()).has(rt::Timed))
    printMark(op.getLoc(), "0");
  std::string call = express(op);
  if (Value result = op.getResult()) {
    // What the very next operation alone uses keeps its place in the order.
    if (result.hasOneUse() && *result.user_begin() == op->getNextNode() &&
        isa<scf::IfOp, kernel::ViewOp>(op->getNextNode()) &&
        getHint(op).empty())
      expressions[result] = {call + ")"};
    else
      printValue(result, {call + ")"});
    return;
  }
  os << call;
  printCallbacks(op);
}

void FunctionPrinter::print(rt::TunedOp op) {
  os << op.getCallee() << "(env";
  bool wasStruct = false;
  for (Value operand : op->getOperands()) {
    bool isStruct = operand.getDefiningOp<rt::StructOp>();
    os << (isStruct || wasStruct ? ",\n    " : ", ") << use(operand);
    wasStruct = isStruct;
  }
  printCallbacks(op);
}

void FunctionPrinter::printCallbacks(Operation *call) {
  for (Region &callback : call->getRegions()) {
    if (callback.empty())
      continue;
    os << ",\n  [&](";
    llvm::interleaveComma(callback.getArguments(), os, [&](Value parameter) {
      os << (parameter.use_empty()
                 ? spellType(parameter.getType())
                 : declare(parameter, getParameterHint(parameter)));
    });
    os << ") ";
    os.indent();
    printBody(callback.front());
    os.unindent();
  }
  os << ");\n";
}

void FunctionPrinter::printMark(Location location, StringRef flops) {
  constexpr size_t commentWidth = 96;
  std::string nodes = describeNodes(location);
  std::string comment = toCComment(nodes);
  os << "\n";
  for (StringRef rest = comment; !rest.empty();) {
    size_t end = rest.size() <= commentWidth
                     ? StringRef::npos
                     : rest.take_front(commentWidth).rfind("', ");
    if (end == StringRef::npos && rest.size() > commentWidth)
      end = rest.find("', ");
    size_t length = end == StringRef::npos ? rest.size() : end + 2;
    os << "// " << rest.take_front(length) << "\n";
    rest = rest.drop_front(length).ltrim();
  }
  os << "Mark(env, " << program.launches.size() << ", " << flops << ");\n";
  program.launches.push_back(std::move(nodes));
}

void FunctionPrinter::print(kernel::LaunchOp op) {
  printMark(op.getLoc(), use(op.getFlops()));
  os << expressCall(op.getKernel(), op.getArguments(), "env") << ";\n";
}

void FunctionPrinter::print(Operation *op) {
  TypeSwitch<Operation *>(op)
      .Case<scf::ForOp, scf::IfOp, scf::WhileOp, kernel::CallOp,
            kernel::LaunchOp, rt::TunedOp>([&](auto typed) { print(typed); })
      .Case([](kernel::LanesOp) {})
      .Case([&](kernel::LocalOp local) {
        declare(local, "staged");
        os << "alignas(kBufferAlignment) "
           << spellType(local.getType().getElementType()) << " " << use(local)
           << "[" << local.getCount() << "];\n";
      })
      .Case([&](kernel::ExitOp) { os << "return;\n"; })
      .Default([&](Operation *) {
        Expression expression = express(op);
        if (expression.text.empty()) {
          op->emitOpError("cannot be printed as C++");
          complete = false;
        } else if (op->getNumResults() == 1) {
          printValue(op->getResult(0), expression);
        } else {
          os << expression.text << ";\n";
        }
      });
}

void FunctionPrinter::print(Block &block) {
  for (Operation &op : block.without_terminator())
    if (complete)
      print(&op);
  // What a failure left undefined is never compiled.
  for (Value operand : block.back().getOperands())
    expressions.try_emplace(operand);
}

/// A weight is named for its initializer and its layout.
void FunctionPrinter::printWeightOffsets(func::FuncOp function) {
  std::map<uint64_t, StringRef> blobs;
  function.walk([&](kernel::WeightOp weight) {
    blobs.emplace(weight.getOffset(), weight.getBlob());
  });
  if (blobs.empty())
    return;
  auto braces = os.scope("struct Offset { enum : int64_t {\n", "}; };\n");
  llvm::StringSet<> taken;
  for (auto [offset, blob] : blobs) {
    std::string name = toCWord(
        "of " + blob.rsplit(" (").first.split('#').first.take_back(80).str());
    while (!taken.insert(name).second)
      name += "_at_" + std::to_string(offset);
    os << name << " = " << offset << ", // " << toCComment(blob) << "\n";
    weightNames[offset] = name;
  }
}

LogicalResult FunctionPrinter::print(func::FuncOp function, const Twine &head) {
  os << head << (usesEnvironment(function) ? "(Env &env" : "(Env &");
  for (BlockArgument argument : function.getArguments()) {

    os << (argument.getArgNumber() % 4 == 3 ? ",\n    " : ", ")
       << (argument.use_empty() ? "[[maybe_unused]] " : "")
       << declare(argument, getHint(function, argument.getArgNumber()),
                  isa<MemRefType>(argument.getType()) ? "__restrict" : "");
  }
  auto braces = os.scope(") {\n", "}\n");
  printWeightOffsets(function);
  print(function.front());
  return success(complete);
}
