//===- Substitute.cpp - Putting formulas or values in place of symbols ----===//

#include "dialects/Dim/Polynomial.h"

using namespace ingot;
using namespace ingot::detail;

Dim ingot::detail::mapAtoms(Dim dim, function_ref<Dim(Atom)> replace) {
  MLIRContext *context = dim.getContext();
  Sum sum(context);
  bool changed = false;
  for (const Term &term : dim.getTerms()) {
    Factors kept;
    Shape replaced;
    for (Atom factor : term.factors) {
      Dim replacement = replace(factor);
      if (!replacement || replacement.getAtom() == factor)
        kept.push_back(factor);
      else
        replaced.push_back(replacement);
    }
    changed |= !replaced.empty();
    if (replaced.empty())
      sum.add(term.coefficient, kept);
    else
      sum.addProduct(makeProduct(context, term.coefficient, kept),
                     product(context, replaced));
  }
  return changed ? sum.add(dim.getConstantTerm()).finish() : dim;
}

Cond ingot::detail::mapDims(Cond cond, function_ref<Dim(Dim)> replace) {
  if (Dim dim = cond.getDim()) {
    Dim replacement = replace(dim);
    return replacement == dim ? cond
                              : makeComparison(cond.getKind(), replacement);
  }
  auto parts = llvm::map_to_vector(
      cond.getOperands(), [&](Cond part) { return mapDims(part, replace); });
  return cond.getOperands() == ArrayRef(parts)
             ? cond
             : makeJunction(cond.getContext(), cond.getKind(), parts);
}

namespace {
/// Visits each atom once: formulas share their parts, and written out as trees
/// they can be exponentially larger.
struct Replacer {
  explicit Replacer(function_ref<Dim(Atom)> replace) : replace(replace) {}

  Dim operator()(Dim dim) { return mapAtoms(dim, *this); }

  Dim operator()(Atom atom) {
    if (Dim known = done.lookup(atom))
      return known;
    Dim result = replace(atom);
    if (result || atom.getSymbol())
      return result;
    Shape operands;
    for (Dim operand : atom.getOperands())
      operands.push_back((*this)(operand));
    Cond condition = atom.getCondition();
    if (condition)
      condition = mapDims(condition, *this);
    bool same = atom.getOperands() == ArrayRef(operands) &&
                condition == atom.getCondition();
    result = same ? Dim::get(atom) : rebuild(atom, operands, condition);
    done[atom] = result;
    return result;
  }

  function_ref<Dim(Atom)> replace;
  DenseMap<Atom, Dim> done;
};

struct Evaluator {
  explicit Evaluator(Valuation values) : values(values) {}

  std::optional<Wide> evaluateWide(Dim dim) {
    if (dim.overflows())
      return std::nullopt;
    Wide sum = dim.getConstantTerm();
    for (const Term &term : dim.getTerms()) {
      int64_t value = term.coefficient;
      for (Atom factor : term.factors) {
        std::optional<int64_t> next = evaluate(factor);
        if (!next || llvm::MulOverflow(value, *next, value))
          return std::nullopt;
      }
      sum += value;
    }
    return sum;
  }

  std::optional<int64_t> evaluate(Dim dim) { return narrow(evaluateWide(dim)); }

  std::optional<bool> evaluate(Cond cond) {
    if (cond.getDim()) {
      std::optional<Wide> value = evaluateWide(cond.getDim());
      if (!value)
        return std::nullopt;
      if (cond.getKind() == Cond::Kind::NonNegative)
        return *value >= 0;
      return (*value == 0) == (cond.getKind() == Cond::Kind::Zero);
    }
    bool neutral = cond.isTrue() || cond.getKind() == Cond::Kind::And;
    std::optional<bool> result = neutral;
    for (Cond part : cond.getOperands()) {
      std::optional<bool> value = evaluate(part);
      if (!value)
        result.reset();
      else if (*value != neutral)
        return value;
    }
    return result;
  }

  std::optional<int64_t> evaluate(Atom atom) {
    if (Symbol symbol = atom.getSymbol())
      return values(symbol);
    if (auto known = done.find(atom); known != done.end())
      return known->second;
    std::optional<int64_t> value = compute(atom);
    done[atom] = value;
    return value;
  }

  std::optional<int64_t> compute(Atom atom) {
    if (atom.getKind() == Atom::Kind::Select) {
      std::optional<bool> holds = evaluate(atom.getCondition());
      return holds ? evaluate(atom.getOperands()[*holds ? 0 : 1])
                   : std::nullopt;
    }
    SmallVector<int64_t, 4> operands;
    for (Dim operand : atom.getOperands()) {
      std::optional<int64_t> value = evaluate(operand);
      if (!value)
        return std::nullopt;
      operands.push_back(*value);
    }
    if (atom.getKind() == Atom::Kind::FloorDiv)
      return narrow(operands[1] ? divideDown(operands[0], operands[1]) : 0);
    if (atom.getKind() == Atom::Kind::Min)
      return *llvm::min_element(operands);
    if (atom.getKind() == Atom::Kind::Max)
      return *llvm::max_element(operands);
    llvm::erase(operands, 1);
    return operands.empty() ? 1 : operands.front();
  }

  static std::optional<int64_t> narrow(std::optional<Wide> value) {
    if (!value || !fitsInt64(*value))
      return std::nullopt;
    return static_cast<int64_t>(*value);
  }

  Valuation values;
  DenseMap<Atom, std::optional<int64_t>> done;
};
} // namespace

Dim ingot::detail::replaceAtoms(Dim dim, function_ref<Dim(Atom)> replace) {
  return Replacer(replace)(dim);
}

Cond ingot::detail::replaceAtoms(Cond cond, function_ref<Dim(Atom)> replace) {
  return mapDims(cond, Replacer(replace));
}

template <typename Formula>
static Formula replaceSymbols(Formula formula, Substitution replacement) {
  return replaceAtoms(formula, [&](Atom atom) {
    return atom.getSymbol() ? replacement(atom.getSymbol()) : Dim();
  });
}

Dim Dim::substitute(Substitution replacement) const {
  return replaceSymbols(*this, replacement);
}

Dim Dim::substitute(Symbol symbol, Dim replacement) const {
  if (!uses(symbol))
    return *this;
  return substitute(
      [&](Symbol s) { return s == symbol ? replacement : Dim(); });
}

Cond Cond::substitute(Substitution replacement) const {
  return replaceSymbols(*this, replacement);
}

Dim Dim::getStride(Symbol symbol) const {
  auto [stride, rest] = divide(*this, Dim::get(symbol).getAtom());
  return stride.uses(symbol) || rest.uses(symbol) ? Dim() : stride;
}

std::optional<int64_t> Dim::evaluate(Valuation values) const {
  return Evaluator(values).evaluate(*this);
}

std::optional<bool> Cond::evaluate(Valuation values) const {
  return Evaluator(values).evaluate(*this);
}
