//===- SimplifyDim.cpp - Plainer formulas, given the facts ----------------===//

#include "dialects/Dim/Reasoner.h"

#include "llvm/ADT/SetOperations.h"

#include <numeric>

using namespace ingot;
using namespace ingot::detail;

/// Writes `x - x floordiv 2` as `(x + 1) floordiv 2`, and the other way round.
static Dim joinHalves(Dim dim) {
  Factors atoms = getAtoms(dim);
  for (Atom half : atoms) {
    if (atoms.size() < 2 || half.getKind() != Atom::Kind::FloorDiv)
      continue;
    int64_t divisor = half.getOperands()[1].getConstant().value_or(1);
    if (divisor % 2 != 0)
      continue;
    Dim x = floorDiv(half.getOperands()[0], divisor / 2);
    if (!llvm::all_of(getAtoms(x), [&](Atom atom) {
          return llvm::is_contained(atoms, atom);
        }))
      continue;
    auto [scale, rest] = divide(dim, half);
    Dim joined = rest + scale * (x - floorDiv(x + 1, 2));
    if (!joined.overflows() && joined.getTerms().size() < dim.getTerms().size())
      dim = joined;
  }
  return dim;
}

Dim Reasoner::simplify(Dim dim) {
  if (dim.getTerms().empty())
    return dim;
  if (Attribute done = cache.simplified.lookup(dim))
    return cast<Dim>(done);
  Dim result = cancelExactQuotients(
      joinHalves(mapAtoms(dim, [&](Atom atom) { return simplify(atom); })));
  // Should two forms lead to each other, this entry stops at the second.
  cache.simplified[dim] = result.overflows() ? dim : result;
  result = moveIntoExtreme(result);
  if (Dim wide = expand(result); wide != result) {
    wide = cancelExactQuotients(wide);
    if (!wide.overflows() && getSize(wide) < getSize(result))
      result = wide;
  }
  if (result.overflows())
    result = dim;
  cache.simplified[dim] = result;
  return result;
}

Dim Reasoner::simplify(Atom atom) {
  if (Attribute done = cache.simplified.lookup(atom))
    return cast<Dim>(done);
  Dim result = Dim::get(atom);
  // Replacements can form a cycle, which this entry ends.
  cache.simplified[atom] = result;
  if (!atom.getSymbol())
    result = simplifyOperation(atom);
  result = mapAtoms(result, [&](Atom part) {
    if (Dim replacement = lookup(part).replacement)
      return simplify(replacement);
    Bounds range = getRange(part);
    if (range.lower == range.upper && fitsInt64(range.lower))
      return Dim::get(atom.getContext(), static_cast<int64_t>(range.lower));
    return Dim();
  });
  cache.simplified[atom] = result;
  return result;
}

//===----------------------------------------------------------------------===//
// Choices
//===----------------------------------------------------------------------===//

/// Moves the rest of a sum into each min and max that it adds or subtracts.
static Dim distribute(Dim dim) {
  for (Atom atom : getAtoms(dim)) {
    bool isMin = atom.getKind() == Atom::Kind::Min;
    auto [scale, rest] = divide(dim, atom);
    // A symbol that was outside all choices may be a loop's index, whose stride
    // must stay visible.
    if ((!isMin && atom.getKind() != Atom::Kind::Max) ||
        (!scale.is(1) && !scale.is(-1)) ||
        !llvm::set_is_subset(getSymbols(rest),
                             SymbolSet(llvm::from_range, getSymbols(atom))))
      continue;
    Dim result;
    for (Dim operand : atom.getOperands()) {
      Dim part = distribute(rest + scale * operand);
      if (result)
        part = isMin == scale.is(1) ? min(result, part) : max(result, part);
      result = part;
    }
    return result;
  }
  return dim;
}

/// Writes `n - max(n - 3, 0)` as `min(n, 3)`, where that is shorter.
Dim Reasoner::moveIntoExtreme(Dim dim) {
  constexpr unsigned maxSize = 16;
  if (dim.getTerms().size() < 2 || getSize(dim) > maxSize)
    return dim;
  Dim moved = distribute(dim);
  if (moved == dim || moved.overflows())
    return dim;
  moved = simplify(moved);
  return getSize(moved) < getSize(dim) ? moved : dim;
}

bool Reasoner::implies(Cond premise, Cond conclusion) {
  bool follows = false;
  return suppose(premise, [&] { follows = simplify(conclusion).isTrue(); }) ==
             Trial::Impossible ||
         follows;
}

Dim Reasoner::simplifyOperation(Atom atom) {
  Atom::Kind kind = atom.getKind();
  if (kind == Atom::Kind::Select)
    return simplifySelect(atom);
  Shape operands;
  for (Dim operand : atom.getOperands())
    operands.push_back(simplify(operand));
  if (kind == Atom::Kind::FloorDiv)
    return simplifyQuotient(operands[0], operands[1]);

  Dim rebuilt = rebuild(atom, operands);
  if (Atom flat = rebuilt.getAtom(); flat && flat.getKind() == kind)
    operands = Shape(flat.getOperands());
  else
    return rebuilt;
  auto makesNeedless = [&](Dim kept, Dim other) {
    if (kind == Atom::Kind::Broadcast)
      return absorbs(kept, other) || isNonZero(kept - 1) ||
             implies(eq(kept, 1), eq(other, 1));
    return isNonNegative(kind == Atom::Kind::Min ? other - kept : kept - other);
  };
  // Of two that would do, the plainer stays.
  llvm::stable_sort(operands,
                    [](Dim a, Dim b) { return getSize(a) < getSize(b); });
  for (size_t i = operands.size(); i-- > 0;) {
    Dim candidate = operands[i];
    operands.erase(operands.begin() + i);
    if (llvm::none_of(operands,
                      [&](Dim kept) { return makesNeedless(kept, candidate); }))
      operands.insert(operands.begin() + i, candidate);
  }
  return rebuild(atom, operands);
}

Dim Reasoner::simplifySelect(Atom atom) {
  Cond condition = simplify(atom.getCondition());
  if (condition.isTrue() || condition.isFalse())
    return simplify(atom.getOperands()[condition.isTrue() ? 0 : 1]);
  Dim plain[] = {simplify(atom.getOperands()[0]),
                 simplify(atom.getOperands()[1])};
  Dim sharp[] = {plain[0], plain[1]};
  for (int side : {0, 1}) {
    bool otherWillDo = false;
    Trial trial = suppose(side == 0 ? condition : ~condition, [&] {
      sharp[side] = simplify(plain[side]);
      otherWillDo = isZero(sharp[side] - simplify(plain[1 - side]));
    });
    if (trial == Trial::Impossible || otherWillDo)
      return plain[1 - side];
  }
  Dim a = select(condition, plain[0], plain[1]);
  Dim b = select(condition, sharp[0], sharp[1]);
  return getSize(b) < getSize(a) ? b : a;
}

//===----------------------------------------------------------------------===//
// Division
//===----------------------------------------------------------------------===//

Dim Reasoner::simplifyQuotient(Dim dividend, Dim divisor) {
  if (divisor.is(0) || dividend.overflows() || divisor.overflows() ||
      (dividend.getConstant() && divisor.getConstant()))
    return floorDiv(dividend, divisor);
  for (Atom factor :
       intersectFactors(getCommonFactors(dividend), getCommonFactors(divisor)))
    if (isNonZero(Dim::get(factor)))
      return simplifyQuotient(divide(dividend, factor).quotient,
                              divide(divisor, factor).quotient);
  if (!isPositive(divisor)) {
    if (isPositive(-divisor))
      return divideByPositive(-dividend, -divisor);
    if (Dim exact = divideExactly(dividend, divisor);
        exact && isNonZero(divisor))
      return exact;
    return floorDiv(dividend, divisor);
  }

  Dim result = divideByPositive(dividend, divisor);
  // `max(n, 1) floordiv 2` is `n floordiv 2`: the division hides the clamp.
  if (Atom clamp = dividend.getAtom(); clamp && divisor.getConstant() &&
                                       (clamp.getKind() == Atom::Kind::Min ||
                                        clamp.getKind() == Atom::Kind::Max)) {
    Shape parts;
    for (Dim operand : clamp.getOperands())
      parts.push_back(floorDiv(operand, divisor));
    if (Dim moved = simplify(rebuild(clamp, parts));
        !moved.overflows() && getSize(moved) < getSize(result))
      return moved;
  }
  Dim wideDividend = expand(dividend), wideDivisor = expand(divisor);
  if ((wideDividend == dividend && wideDivisor == divisor) ||
      wideDividend.overflows() || wideDivisor.overflows() || wideDivisor.is(0))
    return result;
  // `(H + 1) floordiv 2` is `H floordiv 2` for an even H.
  if (Dim residue = divide(wideDividend, wideDivisor).remainder;
      divisor.getConstant() && residue.getConstant())
    return divideByPositive(dividend - residue, divisor);
  Dim wide = divideByPositive(wideDividend, wideDivisor);
  Factors given = getAtoms(wideDividend);
  bool isResolved = llvm::all_of(getAtoms(wide), [&](Atom atom) {
    return llvm::is_contained(given, atom);
  });
  return isResolved && !wide.overflows() ? cancelExactQuotients(wide) : result;
}

/// The quotient if it is provably -1, 0, 1 or some other constant, or null.
Dim Reasoner::findSmallQuotient(Dim dividend, Dim divisor) {
  MLIRContext *context = dividend.getContext();
  if (std::optional<int64_t> constant = divisor.getConstant()) {
    Bounds range = getRange(dividend);
    if (fitsInt64(range.lower) && fitsInt64(range.upper) &&
        divideDown(range.lower, *constant) ==
            divideDown(range.upper, *constant))
      return floorDiv(Dim::get(context, static_cast<int64_t>(range.lower)),
                      divisor);
  }
  auto reaches = [&](int64_t quotient) {
    return isNonNegative(dividend - divisor * quotient);
  };
  auto staysBelow = [&](int64_t quotient) {
    return isPositive(divisor * quotient - dividend);
  };
  if (!reaches(0))
    return staysBelow(0) && reaches(-1) ? Dim::get(context, -1) : Dim();
  if (staysBelow(1))
    return Dim::get(context, 0);
  return reaches(1) && staysBelow(2) ? Dim::get(context, 1) : Dim();
}

/// The proper factors of `divisor` that are strides in `dividend`, those that
/// are likely to be larger first.
static Shape findSharedFactors(Dim dividend, Dim divisor) {
  MLIRContext *context = divisor.getContext();
  Shape factors;
  auto consider = [&](Dim factor) {
    if (!factor.is(1) && factor != divisor &&
        !llvm::is_contained(factors, factor) && divideExactly(divisor, factor))
      factors.push_back(factor);
  };
  int64_t content = getContent(divisor);
  Factors common = getCommonFactors(divisor);
  for (const Term &term : dividend.getTerms())
    consider(makeProduct(context, std::gcd(content, term.coefficient),
                         intersectFactors(common, term.factors)));
  if (divisor.getTerms().size() + (divisor.getConstantTerm() != 0) > 1) {
    for (Atom atom : getAtoms(dividend)) {
      Dim stride = divide(dividend, atom).quotient;
      consider(hasNegativeLead(stride) ? -stride : stride);
    }
  }
  llvm::stable_sort(factors, [](Dim a, Dim b) {
    return std::pair(getSize(a), getContent(a)) >
           std::pair(getSize(b), getContent(b));
  });
  return factors;
}

Dim Reasoner::divideByPositive(Dim dividend, Dim divisor) {
  auto [whole, rest] = divide(dividend, divisor);
  if (rest.is(0) || rest.overflows())
    return rest.is(0) ? whole : floorDiv(dividend, divisor);
  if (Dim small = findSmallQuotient(rest, divisor))
    return whole + small;
  if (!divisor.getConstant() && !whole.is(0) &&
      rest.getTerms().size() >= dividend.getTerms().size()) {
    whole = Dim::get(dividend.getContext(), 0);
    rest = dividend;
    if (Dim small = findSmallQuotient(rest, divisor))
      return small;
  }

  // `(g*u + v) floordiv (g*b)` is `u floordiv b` for `0 <= v < g`.
  for (Dim factor : findSharedFactors(rest, divisor)) {
    auto [high, low] = divide(rest, factor);
    if (high.is(0) || !isPositive(factor))
      continue;
    if (Dim carry = low.is(0) ? low : findSmallQuotient(low, factor))
      return whole +
             divideByPositive(high + carry, divideExactly(divisor, factor));
  }

  if (Atom inner = rest.getAtom();
      inner && inner.getKind() == Atom::Kind::FloorDiv)
    return whole +
           floorDiv(inner.getOperands()[0], inner.getOperands()[1] * divisor);
  return whole + floorDiv(rest, divisor);
}

/// Turns `4*(x floordiv 4)` into `x` where nothing remains of the division.
Dim Reasoner::cancelExactQuotients(Dim dim) {
  for (Atom atom : getAtoms(dim)) {
    if (atom.getKind() != Atom::Kind::FloorDiv)
      continue;
    Dim dividend = atom.getOperands()[0], divisor = atom.getOperands()[1];
    if ((expansions.empty() && divisor.getConstant()) ||
        !divideExactly(expand(dividend), expand(divisor)))
      continue;
    auto [scale, rest] = divide(dim, atom);
    auto [times, left] = divide(scale, divisor);
    if (scale.getConstant() && divisor.getConstant()) {
      int64_t common = std::gcd(*scale.getConstant(), *divisor.getConstant());
      dim = rest + floorDiv(scale, common) *
                       floorDiv(dividend, floorDiv(divisor, common));
    } else if (left.getTerms().size() < scale.getTerms().size()) {
      dim = rest + times * dividend + left * Dim::get(atom);
    }
  }
  return dim;
}
