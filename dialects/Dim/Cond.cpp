//===- Cond.cpp - The canonical form of statements ------------------------===//

#include "dialects/Dim/Polynomial.h"

#include "llvm/ADT/MapVector.h"

#include <numeric>
#include <set>

using namespace ingot;
using namespace ingot::detail;
using Kind = Cond::Kind;

//===----------------------------------------------------------------------===//
// Comparisons
//===----------------------------------------------------------------------===//

static Cond isNonNegative(Dim dim) {
  MLIRContext *context = dim.getContext();
  if (dim.overflows())
    return makeCond(Kind::NonNegative, dim);
  if (std::optional<int64_t> constant = dim.getConstant())
    return Cond::get(context, *constant >= 0);
  if (int64_t content = getTermContent(dim); content > 1)
    dim = divide(dim, Dim::get(context, content)).quotient;

  // A bound on `x floordiv 4` is a bound on `x`.
  const Term &term = dim.getTerms().front();
  Atom atom = term.factors.front();
  if (dim.getTerms().size() == 1 && term.factors.size() == 1 &&
      atom.getKind() == Atom::Kind::FloorDiv &&
      atom.getOperands()[1].getConstant()) {
    Dim x = atom.getOperands()[0], divisor = atom.getOperands()[1];
    Dim shift = divisor * dim.getConstantTerm();
    Dim direct = term.coefficient > 0 ? x + shift : shift + (divisor - 1) - x;
    if (!direct.overflows())
      return isNonNegative(direct);
  }
  return makeCond(Kind::NonNegative, dim);
}

/// A plainer formula that is 0 in the same places as `dim`: `x mod 25` for
/// `(11*x) mod 25`, and `x mod 2` for `(x + 1) mod 2 - 1`.
static Dim reduceCongruence(Dim dim) {
  std::optional<Remainder> match = matchRemainder(dim);
  if (!match || !match->rest.getConstant() || !match->divisor.getConstant() ||
      !(match->scale.is(1) || match->scale.is(-1)))
    return dim;
  int64_t divisor = *match->divisor.getConstant();
  Wide residue =
      -Wide(*match->rest.getConstant()) * *match->scale.getConstant();
  if (residue < 0 || residue >= divisor)
    return Dim::get(dim.getContext(), 1);
  Dim multiple = match->dividend - static_cast<int64_t>(residue);
  int64_t content = getContent(multiple);
  if (content > 1 && std::gcd(content, divisor) == 1)
    multiple = floorDiv(multiple, content);
  return multiple == match->dividend ? dim : mod(multiple, divisor);
}

static Cond isZero(Dim dim) {
  MLIRContext *context = dim.getContext();
  if (dim.overflows())
    return makeCond(Kind::Zero, dim);
  if (dim.getConstant())
    return Cond::get(context, dim.is(0));
  int64_t content = getTermContent(dim);
  if (dim.getConstantTerm() % content != 0)
    return Cond::get(context, false);
  if (content != 1 || hasNegativeLead(dim))
    return isZero(divide(dim, Dim::get(context, hasNegativeLead(dim) ? -content
                                                                     : content))
                      .quotient);
  if (Factors common = getCommonFactors(dim); !common.empty() && !dim.getAtom())
    return isZero(Dim::get(common.front())) |
           isZero(divide(dim, common.front()).quotient);
  if (Dim reduced = reduceCongruence(dim); reduced != dim)
    return isZero(reduced);
  return makeCond(Kind::Zero, dim);
}

Cond ingot::detail::makeComparison(Kind kind, Dim dim) {
  if (kind == Kind::NonNegative)
    return isNonNegative(dim);
  return kind == Kind::Zero ? isZero(dim) : ~isZero(dim);
}

Cond ingot::eq(Dim a, Dim b) {
  if (a.getConstant() && b.getConstant())
    return Cond::get(a.getContext(), a == b);
  return isZero(a - b);
}

/// `a >= b + gap`.
static Cond exceeds(Dim a, Dim b, int64_t gap) {
  if (a.getConstant() && b.getConstant())
    return Cond::get(a.getContext(),
                     *a.getConstant() >= Wide(*b.getConstant()) + gap);
  return isNonNegative(
      Sum(a.getContext()).add(a).add(b, -1).add(-gap).finish());
}

Cond ingot::ne(Dim a, Dim b) { return ~eq(a, b); }
Cond ingot::ge(Dim a, Dim b) { return exceeds(a, b, 0); }
Cond ingot::gt(Dim a, Dim b) { return exceeds(a, b, 1); }
Cond ingot::le(Dim a, Dim b) { return exceeds(b, a, 0); }
Cond ingot::lt(Dim a, Dim b) { return exceeds(b, a, 1); }

//===----------------------------------------------------------------------===//
// Connectives
//===----------------------------------------------------------------------===//

Cond ingot::operator~(Cond a) {
  switch (a.getKind()) {
  case Kind::True:
  case Kind::False:
    return Cond::get(a.getContext(), a.isFalse());
  case Kind::Zero:
    return makeCond(Kind::NonZero, a.getDim());
  case Kind::NonZero:
    return makeCond(Kind::Zero, a.getDim());
  case Kind::NonNegative:
    return makeCond(Kind::NonNegative, -1 - a.getDim());
  case Kind::And:
  case Kind::Or:
    break;
  }
  auto parts = llvm::map_to_vector(a.getOperands(), [](Cond c) { return ~c; });
  llvm::sort(parts, comesFirst);
  return makeCond(a.getKind() == Kind::And ? Kind::Or : Kind::And, parts);
}

namespace {
/// The values that comparisons with constants leave to one sum of terms.
class ValueSet {
public:
  void restrict(Cond comparison) {
    Wide constant = comparison.getDim().getConstantTerm();
    if (comparison.getKind() == Kind::NonZero)
      holes.insert(-constant);
    else if (comparison.getKind() == Kind::Zero)
      raise(-constant), lower(-constant);
    else if (hasNegativeLead(comparison.getDim()))
      lower(constant);
    else
      raise(-constant);
  }

  /// Appends the fewest comparisons that put `sum` in the set. Returns false if
  /// the set is empty.
  bool describe(Dim sum, SmallVectorImpl<Cond> &parts) {
    while (least && holes.erase(*least))
      ++*least;
    while (most && holes.erase(*most))
      --*most;
    if (least && most && *least > *most)
      return false;
    auto offset = [&](int64_t sign, Wide value) {
      return Sum(sum.getContext()).add(sum, sign).add(-sign * value).finish();
    };
    if (least && least == most) {
      parts.push_back(isZero(offset(1, *least)));
      return true;
    }
    if (least)
      parts.push_back(isNonNegative(offset(1, *least)));
    if (most)
      parts.push_back(isNonNegative(offset(-1, *most)));
    for (Wide hole : holes)
      if (hole > least.value_or(hole - 1) && hole < most.value_or(hole + 1))
        parts.push_back(makeCond(Kind::NonZero, offset(1, hole)));
    return true;
  }

private:
  void raise(Wide value) { least = std::max(least.value_or(value), value); }
  void lower(Wide value) { most = std::min(most.value_or(value), value); }

  std::optional<Wide> least, most;
  std::set<Wide> holes;
};
} // namespace

static Cond conjoin(MLIRContext *context, ArrayRef<Cond> conds) {
  SmallVector<Cond> parts;
  llvm::SmallMapVector<Dim, ValueSet, 4> sets;
  for (const Cond &cond : conds) {
    for (Cond part :
         cond.getKind() == Kind::And ? cond.getOperands() : ArrayRef(cond)) {
      if (part.isFalse())
        return part;
      if (Dim dim = part.getDim(); dim && !dim.overflows()) {
        Dim sum = makeDim(context, dim.getTerms(), 0);
        sets[hasNegativeLead(sum) ? -sum : sum].restrict(part);
      } else if (!part.isTrue()) {
        parts.push_back(part);
      }
    }
  }
  for (auto &[sum, set] : sets)
    if (!set.describe(sum, parts))
      return Cond::get(context, false);
  llvm::sort(parts, comesFirst);
  parts.erase(llvm::unique(parts), parts.end());

  // `a and (a or b)` is `a`.
  SmallVector<Cond> kept = llvm::filter_to_vector(parts, [&](Cond part) {
    return llvm::none_of(part.getOperands(), [&](Cond option) {
      return llvm::is_contained(parts, option);
    });
  });
  if (kept.size() < 2)
    return kept.empty() ? Cond::get(context, true) : kept.front();
  return makeCond(Kind::And, kept);
}

Cond ingot::detail::makeJunction(MLIRContext *context, Kind kind,
                                 ArrayRef<Cond> parts) {
  if (kind == Kind::And)
    return conjoin(context, parts);
  return ~conjoin(context,
                  llvm::map_to_vector(parts, [](Cond c) { return ~c; }));
}

Cond ingot::operator&(Cond a, Cond b) {
  if (a.isTrue() || b.isTrue())
    return a.isTrue() ? b : a;
  return makeJunction(a.getContext(), Kind::And, {a, b});
}

Cond ingot::operator|(Cond a, Cond b) {
  if (a.isFalse() || b.isFalse())
    return a.isFalse() ? b : a;
  return makeJunction(a.getContext(), Kind::Or, {a, b});
}
