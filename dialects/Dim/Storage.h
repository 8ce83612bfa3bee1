//===- Storage.h - How formulas are kept in the context ---------*- C++ -*-===//
//
// Private to the algebra.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_DIALECTS_DIM_STORAGE_H
#define INGOT_DIALECTS_DIM_STORAGE_H

#include "dialects/Dim/Dim.h"

namespace ingot::detail {

/// What is asked of a formula too often to walk it each time.
struct FormulaStorage : AttributeStorage {
  /// Without repeats, in order of appearance.
  ArrayRef<Symbol> symbols;
  /// The number of nodes when written out; saturates.
  unsigned size = 1;
};

struct AtomStorage : FormulaStorage {
  using KeyTy = std::tuple<Atom::Kind, Symbol, ArrayRef<Dim>, Cond>;
  bool operator==(const KeyTy &key) const {
    return key == KeyTy(kind, symbol, operands, condition);
  }
  static llvm::hash_code hashKey(const KeyTy &key);
  static AtomStorage *construct(AttributeStorageAllocator &allocator,
                                const KeyTy &key);

  Atom::Kind kind = Atom::Kind::Symbol;
  Symbol symbol;
  ArrayRef<Dim> operands;
  Cond condition;
};

struct DimStorage : FormulaStorage {
  using KeyTy = std::tuple<ArrayRef<Term>, int64_t, bool>;
  bool operator==(const KeyTy &key) const;
  static llvm::hash_code hashKey(const KeyTy &key);
  static DimStorage *construct(AttributeStorageAllocator &allocator,
                               const KeyTy &key);

  ArrayRef<Term> terms;
  int64_t constant = 0;
  bool overflows = false;
};

struct CondStorage : FormulaStorage {
  using KeyTy = std::tuple<Cond::Kind, Dim, ArrayRef<Cond>>;
  bool operator==(const KeyTy &key) const {
    return key == KeyTy(kind, dim, operands);
  }
  static llvm::hash_code hashKey(const KeyTy &key);
  static CondStorage *construct(AttributeStorageAllocator &allocator,
                                const KeyTy &key);

  Cond::Kind kind = Cond::Kind::True;
  Dim dim;
  ArrayRef<Cond> operands;
};

/// `formula` is an Atom, a Dim or a Cond.
inline ArrayRef<Symbol> getSymbols(Attribute formula) {
  return static_cast<FormulaStorage *>(formula.getImpl())->symbols;
}
inline unsigned getSize(Attribute formula) {
  return static_cast<FormulaStorage *>(formula.getImpl())->size;
}
inline bool shareSymbol(Attribute a, Attribute b) {
  return llvm::any_of(getSymbols(a), [&](Symbol symbol) {
    return llvm::is_contained(getSymbols(b), symbol);
  });
}

/// These take their arguments as they are, which must be canonical.
Atom makeAtom(Atom::Kind kind, ArrayRef<Dim> operands, Cond condition = {});
Dim makeDim(MLIRContext *context, ArrayRef<Term> terms, int64_t constant);
Dim makeOverflow(MLIRContext *context);
Cond makeCond(Cond::Kind kind, Dim dim);
Cond makeCond(Cond::Kind kind, ArrayRef<Cond> operands);

/// Total orders by structure: negative if `a` comes first. Products are in
/// graded lexicographic order, which multiplication preserves.
int compare(Atom a, Atom b);
int compare(ArrayRef<Atom> a, ArrayRef<Atom> b);
int compare(Dim a, Dim b);
int compare(Cond a, Cond b);

inline constexpr auto comesFirst = [](auto a, auto b) {
  return compare(a, b) < 0;
};

} // namespace ingot::detail

#endif // INGOT_DIALECTS_DIM_STORAGE_H
