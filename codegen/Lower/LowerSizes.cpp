//===- LowerSizes.cpp - Symbols as values ---------------------------------===//

#include "codegen/NodeNames.h"
#include "codegen/Passes.h"
#include "dialects/Dim/Symbols.h"
#include "llvm/ADT/ScopedHashTable.h"
#include "llvm/ADT/TypeSwitch.h"

namespace ingot {
#define GEN_PASS_DEF_LOWERSIZES
#include "codegen/Passes.h.inc"
} // namespace ingot

using namespace ingot;

static std::string escapeBraces(StringRef text) {
  std::string escaped;
  for (char c : text)
    escaped.append(c == '{' ? 2 : 1, c);
  return escaped;
}

/// Suggests that the printer call a value what its symbol is called.
static void suggestName(Value value, Symbol symbol) {
  auto name = StringAttr::get(symbol.getContext(),
                              symbol == getThreadsSymbol(symbol.getContext())
                                  ? "threads"
                                  : symbol.getValue().split('.').first);
  auto argument = dyn_cast<BlockArgument>(value);
  if (!argument)
    return value.getDefiningOp()->setAttr(kernel::nameHint, name);
  Operation *owner = argument.getOwner()->getParentOp();
  if (auto function = dyn_cast<func::FuncOp>(owner))
    function.setArgAttr(argument.getArgNumber(), kernel::nameHint, name);
  else
    owner->setAttr(kernel::nameHint, name);
}

namespace {

class SizeLowering {
public:
  explicit SizeLowering(func::FuncOp function)
      : b(function.getLoc(), function.getContext()),
        isKernel(function.isPrivate()) {}

  void lower(Block &block);

private:
  void lower(dim::ParameterOp op);
  void lower(dim::BindOp op);
  void lower(dim::ValueOp op);
  void lower(dim::TestOp op);
  void lower(dim::RequireOp op);
  void lower(dim::ForOp op);
  Operation *lowerConditional(dim::ForOp op, Value begin, Value end);

  Value build(Dim formula);
  Value build(Atom atom);
  Value build(Cond cond);
  Value buildSum(Dim formula);
  Value constant(int64_t value) {
    return b.create<arith::ConstantIndexOp>(value);
  }
  template <class Op>
  Value combine(rt::Function checkedForm, Value x, Value y) {
    if (checked)
      return b.create<kernel::ApplyOp>(b.getIndexType(), checkedForm,
                                       ValueRange{x, y});
    return b.create<Op>(x, y);
  }
  void define(Symbol symbol, Value value) {
    known.insert(Dim::get(symbol), value);
    suggestName(value, symbol);
  }

  ImplicitLocOpBuilder b;
  bool isKernel;
  bool checked = false;

  llvm::ScopedHashTable<Attribute, Value> known;
};

} // namespace

Value SizeLowering::build(Atom atom) {
  if (atom.getKind() == Atom::Kind::Symbol)
    return known.lookup(Dim::get(atom));
  ArrayRef<Dim> operands = atom.getOperands();
  Value result = build(operands.front());
  for (Dim operand : operands.drop_front()) {
    Value other = build(operand);
    switch (atom.getKind()) {
    case Atom::Kind::FloorDiv:
      result = b.create<kernel::ApplyOp>(
          b.getIndexType(), rt::Function::FloorDiv, ValueRange{result, other});
      break;
    case Atom::Kind::Min:
      result = b.create<arith::MinSIOp>(result, other);
      break;
    case Atom::Kind::Max:
      result = b.create<arith::MaxSIOp>(result, other);
      break;
    case Atom::Kind::Broadcast:
      result = b.create<arith::SelectOp>(
          b.create<arith::CmpIOp>(arith::CmpIPredicate::eq, result,
                                  constant(1)),
          other, result);
      break;
    default:
      result =
          b.create<arith::SelectOp>(build(atom.getCondition()), result, other);
    }
  }
  return result;
}

Value SizeLowering::buildSum(Dim formula) {
  Value sum;
  auto add = [&](int64_t coefficient, ArrayRef<Atom> factors) {
    bool subtracts = sum && coefficient < 0 && coefficient != INT64_MIN;
    coefficient = subtracts ? -coefficient : coefficient;
    Value term =
        coefficient == 1 && !factors.empty() ? Value() : constant(coefficient);
    for (Atom factor : factors)
      term = term ? combine<arith::MulIOp>(rt::Function::CheckedMul, term,
                                           build(factor))
                  : build(factor);
    if (!sum)
      sum = term;
    else if (subtracts)
      sum = combine<arith::SubIOp>(rt::Function::CheckedSub, sum, term);
    else
      sum = combine<arith::AddIOp>(rt::Function::CheckedAdd, sum, term);
  };
  for (bool positive : {true, false})
    for (const Term &term : formula.getTerms())
      if ((term.coefficient > 0) == positive)
        add(term.coefficient, term.factors);
  if (!sum || formula.getConstantTerm() != 0)
    add(formula.getConstantTerm(), {});
  return sum;
}

Value SizeLowering::build(Dim formula) {

  if (formula.overflows()) {
    Value zero =
        kernel::Arguments(b).call(rt::Function::FailOverflow).getResult();
    b.create<kernel::ExitOp>();
    return zero;
  }
  return buildSum(formula);
}

Value SizeLowering::build(Cond cond) {
  using enum Cond::Kind;
  using Predicate = arith::CmpIPredicate;
  Cond::Kind kind = cond.getKind();
  if (kind == True || kind == False)
    return b.create<arith::ConstantOp>(b.getBoolAttr(kind == True));
  if (kind == And || kind == Or) {
    Value result = build(cond.getOperands().front());
    for (Cond part : cond.getOperands().drop_front())
      result = kind == And ? Value(b.create<arith::AndIOp>(result, build(part)))
                           : b.create<arith::OrIOp>(result, build(part));
    return result;
  }

  // A term from the model's data stands alone on the left, where no arithmetic
  // can make it overflow.
  Dim formula = cond.getDim();
  if (formula.getTerms().empty())
    return b.create<arith::CmpIOp>(Predicate::ne, build(formula), constant(0));
  const Term *lone = llvm::find_if(formula.getTerms(), [](const Term &term) {
    Symbol symbol = Dim::get(term.factors.front()).getSymbol();
    return symbol && isDataIndex(symbol);
  });
  if (lone == formula.getTerms().end())
    lone = formula.getTerms().begin();
  Dim left = Dim::get(b.getContext(), lone->coefficient);
  for (Atom factor : lone->factors)
    left = left * Dim::get(factor);
  Dim right = left - formula;
  bool flips = lone->coefficient < 0;
  Predicate predicate = kind == Zero      ? Predicate::eq
                        : kind == NonZero ? Predicate::ne
                        : flips           ? Predicate::sle
                                          : Predicate::sge;
  Value x = build(flips ? -left : left);
  return b.create<arith::CmpIOp>(predicate, x, build(flips ? -right : right));
}

void SizeLowering::lower(dim::ParameterOp op) {
  define(op.getSymbol(), kernel::Arguments(b)
                             .add(constant(static_cast<int64_t>(op.getIndex())))
                             .call(rt::Function::Parameter)
                             .getResult());
}

void SizeLowering::lower(dim::BindOp op) {
  Value value = op.getValue();
  if (!value.getType().isIndex())
    value = b.create<arith::IndexCastOp>(b.getIndexType(), value);
  define(op.getSymbol(), value);
}

void SizeLowering::lower(dim::ValueOp op) {
  checked = op.getChecked();
  Value value = build(op.getFormula());
  if (!op.getType().isIndex())
    value = b.create<arith::IndexCastOp>(op.getType(), value);
  op.replaceAllUsesWith(value);
}

void SizeLowering::lower(dim::TestOp op) {
  op.replaceAllUsesWith(build(op.getCondition()));
}

void SizeLowering::lower(dim::RequireOp op) {
  Cond condition = op.getCondition();
  SymbolSet symbols;
  condition.collectSymbols(symbols);
  bool onShapes = condition.usesOnly(followsFromDimensions);
  Shape values = op.getValues();
  std::string text = escapeBraces(describeNodes(op.getLoc()));
  text += (text.empty() ? "the model " : " ") + op.getMessage().str();
  if (condition.usesOnly(isParameter) && !symbols.empty()) {
    text += "; it needs " + condition.str() + ", but ";
    for (Symbol symbol : symbols) {
      text += (symbol == symbols.front() ? "" : ", ") + symbol.str() + " = {}";
      values.push_back(Dim::get(symbol));
    }
  }

  checked = !isKernel;
  auto branch = b.create<scf::IfOp>(build(~condition));
  b.setInsertionPointToStart(branch.thenBlock());
  kernel::Arguments arguments(b);
  for (Dim value : values)
    arguments.add(build(value));
  arguments.call(onShapes ? rt::Function::FailShape : rt::Function::FailValue,
                 b.getStringAttr(text));
  b.create<kernel::ExitOp>();
}

/// The index is carried in front of the other values.
Operation *SizeLowering::lowerConditional(dim::ForOp op, Value begin,
                                          Value end) {
  SmallVector<Value> inits = {begin};
  llvm::append_range(inits, op.getInits());
  auto before = [&](OpBuilder &inside, Location location, ValueRange carried) {
    Value below = inside.create<arith::CmpIOp>(
        location, arith::CmpIPredicate::slt, carried[0], end);
    inside.create<scf::ConditionOp>(
        location, inside.create<arith::AndIOp>(location, below, carried[1]),
        carried);
  };
  return b.create<scf::WhileOp>(ValueRange(inits).getTypes(), inits, before,
                                nullptr);
}

void SizeLowering::lower(dim::ForOp op) {
  bool isConditional = op.getKind() == dim::LoopKind::Conditional;
  Value begin = build(op.getBegin()), end = build(op.getEnd()),
        one = constant(1);
  Operation *loop = isConditional
                        ? lowerConditional(op, begin, end)
                        : b.create<scf::ForOp>(begin, end, one, op.getInits());
  Region &region = loop->getRegions().back();
  region.takeBody(op.getRegion());
  Block &body = region.front();
  Value index = body.insertArgument(0U, b.getIndexType(), op.getLoc());

  Operation *yield = body.getTerminator();
  b.setInsertionPoint(yield);
  SmallVector<Value> next(yield->getOperands());
  if (isConditional)
    next.insert(next.begin(), b.create<arith::AddIOp>(index, one));
  b.create<scf::YieldOp>(next);
  yield->erase();
  op.replaceAllUsesWith(loop->getResults().take_back(op.getNumResults()));

  llvm::ScopedHashTableScope scope(known);
  define(op.getSymbol(), index);
  lower(body);
}

void SizeLowering::lower(Block &block) {
  llvm::ScopedHashTableScope scope(known);
  for (Operation &op : llvm::make_early_inc_range(block)) {
    b.setInsertionPoint(&op);
    b.setLoc(op.getLoc());
    checked = false;
    TypeSwitch<Operation *>(&op)
        .Case<dim::BindOp, dim::ForOp, dim::ParameterOp, dim::RequireOp,
              dim::TestOp, dim::ValueOp>([&](auto typed) {
          lower(typed);
          typed.erase();
        })
        .Default([&](Operation *other) {
          for (Region &region : other->getRegions())
            for (Block &nested : region)
              lower(nested);
        });
  }
}

namespace {

struct LowerSizesPass : ingot::impl::LowerSizesBase<LowerSizesPass> {
  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>())
      SizeLowering(function).lower(function.front());
  }
};

} // namespace
