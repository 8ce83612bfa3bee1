//===- Warnings.cpp - Dynamic dimensions that a constant pins or ties -----===//
//
// Bounds, equalities between dimensions and the divisibility of one dimension
// are how models are meant to be. What is left has the marks of a size that an
// exporter recorded from its example input.
//
//===----------------------------------------------------------------------===//

#include "compiler/Conditions/Diagnose.h"
#include "compiler/Conditions/LoopOver.h"
#include "dialects/Dim/Polynomial.h"
#include "dialects/Graph/GraphOps.h"

using namespace ingot;

namespace {
enum class Tie : uint8_t {
  None,
  /// `H*W == 64`, `(N*S) % 25 == 0`, `S == 1 or S == 128`.
  ToConstant,
  /// `43*a*b == 44*c*d`.
  OddRatio
};
} // namespace

constexpr StringLiteral exportAgain = "the exporter probably recorded the "
                                      "example input's size here; export again";

/// Whether the node is a Reshape that makes up its leading size, as no Reshape
/// does that merely splits an axis into blocks.
static bool inventsLeadingSize(dim::RequireOp origin) {
  for (auto reshape : origin->getBlock()->getOps<graph::ReshapeOp>()) {
    ArrayRef<Dim> from = graph::getShape(reshape.getInput());
    ArrayRef<Dim> to = graph::getShape(reshape);
    if (reshape.getLoc() == origin.getLoc() && !from.empty() && !to.empty())
      return to[0].getConstant().value_or(0) > 1 && to[0] != from[0] &&
             to[0] != from[0] * from[std::min<size_t>(1, from.size() - 1)];
  }
  return false;
}

/// Whether a step only says how many channels or features a layer's weights
/// take. Exporters often declare that axis dynamic too.
static bool countsFeatures(const Condition &step) {
  dim::RequireOp origin = step.origin;
  Dim difference = origin.getCondition().getDim();
  if (!difference || !(difference - difference.getConstantTerm()).getSymbol())
    return false;
  return llvm::any_of(*origin->getBlock(), [&](Operation &op) {
    if (op.getLoc() != origin->getLoc() ||
        !isa<graph::ConvOp, graph::MatMulOp>(op))
      return false;
    Operation *source = op.getOperand(1).getDefiningOp();
    while (source && source->getNumOperands() > 0)
      source = source->getOperand(0).getDefiningOp();
    return isa_and_nonnull<graph::ConstantOp>(source) &&
           (isa<graph::ConvOp>(op) ||
            graph::getShape(op.getOperand(1)).size() == 2);
  });
}

static Tie classify(Cond cond, dim::RequireOp origin) {
  if (cond.getKind() == Cond::Kind::Or) {
    bool allTied = llvm::all_of(cond.getOperands(), [&](Cond option) {
      return classify(option, origin) != Tie::None;
    });
    return allTied ? Tie::ToConstant : Tie::None;
  }
  if (cond.getKind() != Cond::Kind::Zero)
    return Tie::None;
  Dim dim = cond.getDim();
  if (auto remainder = ingot::detail::matchRemainder(dim)) {
    bool mixesDimensions =
        llvm::any_of(remainder->dividend.getTerms(),
                     [](const Term &term) { return term.factors.size() > 1; });
    return remainder->divisor.getConstant() &&
                   (mixesDimensions || inventsLeadingSize(origin))
               ? Tie::ToConstant
               : Tie::None;
  }
  ArrayRef<Term> terms = dim.getTerms();
  if (llvm::all_of(terms, [](const Term &t) { return t.coefficient > 0; }))
    return Tie::ToConstant;
  SymbolSet symbols;
  dim.collectSymbols(symbols);
  // `(H - 2)*(W - 2) == 900`, multiplied out.
  SymbolSet inLead;
  for (Atom factor : terms[0].factors)
    Dim::get(factor).collectSymbols(inLead);
  if (inLead.size() == symbols.size() &&
      terms[0].factors.size() > terms[1].factors.size())
    return Tie::ToConstant;
  bool isOdd = symbols.size() > 1 && terms.size() == 2 &&
               dim.getConstantTerm() == 0 && terms[0].coefficient > 1 &&
               terms[1].coefficient < -1;
  return isOdd ? Tie::OddRatio : Tie::None;
}

static std::string joinWithAnd(ArrayRef<std::string> words) {
  if (words.size() == 1)
    return words.front();
  return llvm::join(words.drop_back(), ", ") + " and " + words.back();
}

static std::string describeDynamic(ArrayRef<Symbol> dimensions) {
  auto names = llvm::map_to_vector(
      dimensions, [](Symbol symbol) { return "'" + symbol.str() + "'"; });
  return joinWithAnd(names) + (names.size() == 1 ? " is" : " are") +
         " declared dynamic, but the model is valid only ";
}

/// Looping is right only for a dimension whose slices are independent, which no
/// shape shows. A batch is, and goes by that name or comes first.
static bool loopWouldHelp(const ImportedModel &model, const Validity &validity,
                          Symbol dimension) {
  size_t field =
      llvm::find(validity.dimensions, dimension) - validity.dimensions.begin();
  std::optional<SliceLoop> loop =
      llvm::expectedToOptional(planSliceLoop(model, validity, field));
  if (!loop)
    return false;
  std::string name = dimension.getValue().lower();
  auto mentions = [&](StringRef word) {
    return StringRef(name).contains(word);
  };
  if (mentions("batch"))
    return true;
  if (llvm::any_of(ArrayRef<StringRef>{"seq", "len", "time", "token", "frame"},
                   mentions))
    return false;
  return (loop->step == 1 || name == "n" || name == "b" || name == "bs") &&
         llvm::all_of(loop->inputAxes,
                      [](auto axis) { return axis.value_or(0) == 0; }) &&
         llvm::all_of(loop->outputAxes, [](int64_t axis) { return axis == 0; });
}

/// `pinned` lost their freedom at the last of `steps`.
static ShapeWarning describePin(const ImportedModel &model,
                                const Validity &validity,
                                ArrayRef<Symbol> pinned,
                                ArrayRef<Condition> steps) {
  std::string sizes = joinWithAnd(llvm::map_to_vector(pinned, [&](Symbol s) {
    return s.str() + " = " + validity.facts.simplify(Dim::get(s)).str();
  }));
  ShapeWarning warning{
      describeDynamic(pinned) + "for " + sizes, {}, exportAgain.str()};
  const Condition &last = steps.back();
  for (const Condition &step : steps.drop_back())
    if (step.origin != last.origin &&
        llvm::any_of(pinned, [&](Symbol s) { return step.cond.uses(s); }) &&
        classify(step.cond, step.origin) != Tie::None)
      warning.causes.push_back(step.getNode() + " " + step.getAction());
  warning.causes.push_back(
      last.getNode() + " " +
      (warning.causes.empty() ? last.getAction() : "then needs " + sizes));
  const Symbol *batch = llvm::find_if(
      pinned, [&](Symbol s) { return loopWouldHelp(model, validity, s); });
  if (batch != pinned.end())
    warning.remedy += ", or use --loop-over " + batch->str();
  return warning;
}

static ShapeWarning describeTie(const Validity &validity,
                                const Condition &condition, Tie tie) {
  SmallVector<Symbol> tied = llvm::filter_to_vector(
      validity.dimensions, [&](Symbol s) { return condition.cond.uses(s); });
  return {describeDynamic(tied) + "when " + condition.cond.str(),
          {condition.getNode() + " " + condition.getAction()},
          tie == Tie::ToConstant
              ? exportAgain.str()
              : "inputs of equal sizes cannot meet this; a constant size in "
                "the graph is probably wrong"};
}

std::vector<ShapeWarning> ingot::findShapeWarnings(const ImportedModel &model,
                                                   const Validity &validity) {
  // Conditions that also cover odd broadcasts look suspicious, and are not.
  if (model.plain && validity.names.getAll().size() > mostSplitBroadcasts)
    return findShapeWarnings(*model.plain, Validity(*model.plain->module));
  std::vector<ShapeWarning> warnings;
  Facts facts = validity.premises;
  auto isFixed = [&](Symbol dimension) {
    return facts.simplify(Dim::get(dimension)).getConstant().has_value();
  };
  SmallVector<Symbol> free = validity.dimensions;
  llvm::erase_if(free, isFixed);
  for (auto [index, step] : llvm::enumerate(validity.steps)) {
    facts.assume(step.cond);
    SmallVector<Symbol> pinned = llvm::filter_to_vector(free, isFixed);
    llvm::erase_if(free, isFixed);
    if (!pinned.empty() && !countsFeatures(step))
      warnings.push_back(
          describePin(model, validity, pinned,
                      ArrayRef(validity.steps).take_front(index + 1)));
  }

  for (const Condition &condition : validity.conditions) {
    Tie tie = classify(condition.cond, condition.origin);
    if (tie != Tie::None &&
        llvm::any_of(free, [&](Symbol s) { return condition.cond.uses(s); }))
      warnings.push_back(describeTie(validity, condition, tie));
  }
  return warnings;
}

void ingot::emitShapeWarning(MLIRContext *context,
                             const ShapeWarning &warning) {
  InFlightDiagnostic diagnostic =
      emitWarning(UnknownLoc::get(context), warning.summary);
  for (const std::string &cause : warning.causes)
    diagnostic << "\n  " << cause;
  diagnostic.attachNote() << warning.remedy;
}
