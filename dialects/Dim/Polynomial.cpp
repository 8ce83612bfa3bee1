//===- Polynomial.cpp - Sums, products and long division ------------------===//

#include "dialects/Dim/Polynomial.h"

#include <numeric>

using namespace ingot;
using namespace ingot::detail;

Sum &Sum::add(Wide value) {
  overflows |= __builtin_add_overflow(constant, value, &constant);
  return *this;
}

Sum &Sum::add(Wide coefficient, ArrayRef<Atom> factors) {
  if (factors.empty())
    return add(coefficient);
  if (coefficient != 0)
    entries.push_back({coefficient, Factors(factors)});
  return *this;
}

Sum &Sum::add(Dim dim, int64_t scale) {
  overflows |= dim.overflows();
  for (const Term &term : dim.getTerms())
    add(Wide(term.coefficient) * scale, term.factors);
  return add(Wide(dim.getConstantTerm()) * scale);
}

Sum &Sum::addProduct(Dim a, Dim b) {
  overflows |= a.overflows();
  add(b, a.getConstantTerm());
  for (const Term &x : a.getTerms()) {
    add(Wide(x.coefficient) * b.getConstantTerm(), x.factors);
    for (const Term &y : b.getTerms()) {
      Factors factors;
      std::ranges::merge(x.factors, y.factors, std::back_inserter(factors),
                         comesFirst);
      add(Wide(x.coefficient) * y.coefficient, factors);
    }
  }
  return *this;
}

Dim Sum::finish() {
  SmallVector<const Entry *, 8> sorted(llvm::make_pointer_range(entries));
  llvm::sort(sorted, [](const Entry *a, const Entry *b) {
    return compare(a->factors, b->factors) < 0;
  });
  SmallVector<Term, 8> terms;
  for (size_t i = 0; i < sorted.size();) {
    const Factors &factors = sorted[i]->factors;
    Wide total = 0;
    for (; i < sorted.size() && sorted[i]->factors == factors; ++i)
      overflows |=
          __builtin_add_overflow(total, sorted[i]->coefficient, &total);
    // Without INT64_MIN, every coefficient can be negated.
    overflows |= !fitsInt64(total) || total == INT64_MIN;
    if (total != 0)
      terms.push_back({static_cast<int64_t>(total), factors});
  }
  if (overflows || !fitsInt64(constant))
    return makeOverflow(context);
  return makeDim(context, terms, static_cast<int64_t>(constant));
}

Dim ingot::detail::makeProduct(MLIRContext *context, int64_t coefficient,
                               ArrayRef<Atom> factors) {
  return Sum(context).add(coefficient, factors).finish();
}

int64_t ingot::detail::getTermContent(Dim dim) {
  int64_t content = 0;
  for (const Term &term : dim.getTerms())
    content = std::gcd(content, term.coefficient);
  return content;
}

int64_t ingot::detail::getContent(Dim dim) {
  int64_t content = getTermContent(dim), constant = dim.getConstantTerm();
  if (content != 0)
    return std::gcd(content, constant % content);
  return std::abs(constant == INT64_MIN ? constant / 2 : constant);
}

Factors ingot::detail::intersectFactors(ArrayRef<Atom> a, ArrayRef<Atom> b) {
  Factors common;
  std::ranges::set_intersection(a, b, std::back_inserter(common), comesFirst);
  return common;
}

Factors ingot::detail::getCommonFactors(Dim dim) {
  if (dim.getConstantTerm() != 0 || dim.getTerms().empty())
    return {};
  Factors common(dim.getTerms().front().factors);
  for (const Term &term : dim.getTerms().drop_front())
    common = intersectFactors(common, term.factors);
  return common;
}

Factors ingot::detail::getAtoms(Dim dim) {
  Factors atoms;
  for (const Term &term : dim.getTerms())
    for (Atom factor : term.factors)
      if (!llvm::is_contained(atoms, factor))
        atoms.push_back(factor);
  return atoms;
}

bool ingot::detail::hasNegativeLead(Dim dim) {
  return (dim.getTerms().empty() ? dim.getConstantTerm()
                                 : dim.getTerms().front().coefficient) < 0;
}

/// Takes the terms of `dividend` that are multiples of `divisor`.
static Division divideTerms(Dim dividend, const Term &divisor) {
  if (dividend.overflows())
    return {dividend, dividend};
  Sum quotient(dividend.getContext()), remainder(dividend.getContext());
  for (const Term &term : dividend.getTerms()) {
    Factors others(term.factors);
    for (Atom factor : divisor.factors)
      if (auto *found = llvm::find(others, factor); found != others.end())
        others.erase(found);
    if (term.coefficient % divisor.coefficient == 0 &&
        others.size() + divisor.factors.size() == term.factors.size())
      quotient.add(term.coefficient / divisor.coefficient, others);
    else
      remainder.add(term.coefficient, term.factors);
  }
  Wide constant = dividend.getConstantTerm();
  Wide taken =
      divisor.factors.empty() ? divideDown(constant, divisor.coefficient) : 0;
  return {quotient.add(taken).finish(),
          remainder.add(constant - taken * divisor.coefficient).finish()};
}

Division ingot::detail::divide(Dim dividend, Atom atom) {
  return divideTerms(dividend, {1, atom});
}

Division ingot::detail::divide(Dim dividend, Dim divisor) {
  assert(!divisor.is(0) && "division by the zero polynomial");
  if (divisor.overflows())
    return {divisor, divisor};
  if (std::optional<int64_t> constant = divisor.getConstant())
    return divideTerms(dividend, {*constant, {}});
  const Term &lead = divisor.getTerms().front();
  if (divisor.getTerms().size() == 1 && divisor.getConstantTerm() == 0)
    return divideTerms(dividend, lead);

  // Each round trades terms for later ones in the order of products.
  Division result{Dim::get(dividend.getContext(), 0), dividend};
  while (!result.remainder.overflows()) {
    Dim step = divideTerms(result.remainder, lead).quotient;
    if (step.is(0))
      break;
    result = {result.quotient + step, result.remainder - step * divisor};
  }
  return result;
}

Dim ingot::detail::divideExactly(Dim dividend, Dim divisor) {
  if (divisor.is(0))
    return {};
  auto [quotient, remainder] = divide(dividend, divisor);
  return remainder.is(0) && !quotient.overflows() ? quotient : Dim();
}

/// Tries `mod(dividend, divisor)` for the part of `dim` that holds `quotient`.
static std::optional<Remainder> tryRemainder(Dim dim, Atom quotient,
                                             Dim dividend, Dim divisor) {
  Dim scale = divideExactly(-divide(dim, quotient).quotient, divisor);
  if (!scale)
    return std::nullopt;
  Dim rest = dim - scale * mod(dividend, divisor);
  if (rest.overflows() || rest.getTerms().size() + 2 > dim.getTerms().size())
    return std::nullopt;
  return Remainder{scale, dividend, divisor, rest};
}

std::optional<Remainder> ingot::detail::matchRemainder(Dim dim) {
  if (dim.getTerms().size() < 2)
    return std::nullopt;
  Factors atoms = getAtoms(dim);
  Factors quotients = llvm::filter_to_vector<4>(
      atoms, [](Atom atom) { return atom.getKind() == Atom::Kind::FloorDiv; });
  // This is asked of every formula, so what cannot match is ruled out cheaply.
  auto isAmong = [](Dim part, ArrayRef<Atom> whole) {
    return part.getTerms().empty() ||
           llvm::any_of(part.getTerms(), [&](const Term &term) {
             return llvm::all_of(term.factors, [&](Atom factor) {
               return llvm::is_contained(whole, factor);
             });
           });
  };
  for (Atom outer : llvm::reverse(quotients)) {
    Dim dividend = outer.getOperands()[0], divisor = outer.getOperands()[1];
    if (isAmong(dividend, atoms))
      if (auto match = tryRemainder(dim, outer, dividend, divisor))
        return match;
    Factors inDividend = getAtoms(dividend);
    // In `(x floordiv 4) mod 3`, the two divisions have become one by 12.
    for (Atom inner : quotients) {
      if (inner == outer || !isAmong(inner.getOperands()[0], inDividend))
        continue;
      Dim step = inner.getOperands()[1];
      Dim ratio = divideExactly(divisor, step);
      Dim offset = ratio
                       ? divideExactly(dividend - inner.getOperands()[0], step)
                       : Dim();
      if (!offset)
        continue;
      Dim shifted = Dim::get(inner) + offset;
      if (floorDiv(shifted, ratio).getAtom() != outer)
        continue;
      if (auto match = tryRemainder(dim, outer, shifted, ratio))
        return match;
    }
  }
  return std::nullopt;
}
