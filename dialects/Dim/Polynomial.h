//===- Polynomial.h - A formula as a polynomial in its atoms ----*- C++ -*-===//

#ifndef INGOT_DIALECTS_DIM_POLYNOMIAL_H
#define INGOT_DIALECTS_DIM_POLYNOMIAL_H

#include "dialects/Dim/Storage.h"

namespace ingot::detail {

/// Holds any product of two coefficients.
using Wide = __int128;

inline bool fitsInt64(Wide value) {
  return value >= INT64_MIN && value <= INT64_MAX;
}

inline Wide divideDown(Wide a, Wide b) {
  Wide quotient = a / b;
  return quotient - (quotient * b != a && (a < 0) != (b < 0));
}

using Factors = SmallVector<Atom, 4>;

/// Collects terms in any order, and brings them into canonical form.
class Sum {
public:
  explicit Sum(MLIRContext *context) : context(context) {}

  Sum &add(Wide value);
  /// `factors` are sorted, and may be empty.
  Sum &add(Wide coefficient, ArrayRef<Atom> factors);
  Sum &add(Dim dim, int64_t scale = 1);
  Sum &addProduct(Dim a, Dim b);

  Dim finish();

private:
  struct Entry {
    Wide coefficient;
    Factors factors;
  };

  MLIRContext *context;
  SmallVector<Entry, 8> entries;
  Wide constant = 0;
  bool overflows = false;
};

/// `coefficient` times the sorted `factors`.
Dim makeProduct(MLIRContext *context, int64_t coefficient,
                ArrayRef<Atom> factors);

/// The greatest common divisor of the coefficients, without or with the
/// constant term. It is 0 if there is none.
int64_t getTermContent(Dim dim);
int64_t getContent(Dim dim);

/// The atoms that divide all of `dim`, with their multiplicity.
Factors getCommonFactors(Dim dim);
Factors intersectFactors(ArrayRef<Atom> a, ArrayRef<Atom> b);

/// The atoms of the terms, without repeats.
Factors getAtoms(Dim dim);

bool hasNegativeLead(Dim dim);

/// `dividend == quotient * divisor + remainder`.
struct Division {
  Dim quotient, remainder;
};

/// Long division by a non-zero polynomial. A term is taken whole or not at all,
/// except that a constant divisor also reduces the constant term.
Division divide(Dim dividend, Dim divisor);
/// Here the quotient still holds `atom` where `dividend` holds a power of it.
Division divide(Dim dividend, Atom atom);
/// The quotient if nothing remains, otherwise null.
Dim divideExactly(Dim dividend, Dim divisor);

/// A formula seen as `scale * mod(dividend, divisor) + rest`.
struct Remainder {
  Dim scale, dividend, divisor, rest;
};

/// Finds a `mod` whose removal leaves fewer terms.
std::optional<Remainder> matchRemainder(Dim dim);

/// Replaces each atom of the terms, without looking into it.
Dim mapAtoms(Dim dim, function_ref<Dim(Atom)> replace);
/// Replaces each formula that `cond` compares with zero.
Cond mapDims(Cond cond, function_ref<Dim(Dim)> replace);
/// Applies the operation of `atom`, which is no symbol, to other operands.
Dim rebuild(Atom atom, ArrayRef<Dim> operands, Cond condition = {});
/// Replaces atoms at any depth, from the outside in. Null keeps an atom and
/// looks into it.
Dim replaceAtoms(Dim dim, function_ref<Dim(Atom)> replace);
Cond replaceAtoms(Cond cond, function_ref<Dim(Atom)> replace);

/// Compares `dim` with zero, as `kind` says.
Cond makeComparison(Cond::Kind kind, Dim dim);
/// The And or the Or of any number of parts.
Cond makeJunction(MLIRContext *context, Cond::Kind kind, ArrayRef<Cond> parts);

} // namespace ingot::detail

#endif // INGOT_DIALECTS_DIM_POLYNOMIAL_H
