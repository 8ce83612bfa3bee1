//===- Sequence.h - Lists of tensors ----------------------------*- C++ -*-===//
//
// A sequence stays in the importer for as long as it can: as a plain list if
// its length is a constant, or as a rule that gives the item at an index. Only
// otherwise is it a list of the runtime, on the heap.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_COMPILER_IMPORT_CONTROL_SEQUENCE_H
#define INGOT_COMPILER_IMPORT_CONTROL_SEQUENCE_H

#include "compiler/Import/Datum.h"

namespace ingot {

/// What the shapes of a sequence's items have in common.
struct ItemShape {
  static ItemShape of(Shape sizes) { return {true, std::move(sizes)}; }
  static ItemShape ofAnyRank() { return {true, std::nullopt}; }

  /// Widens this to cover `other` too. Returns whether it changed.
  bool include(const ItemShape &other, const GraphBuilder &b);
  void forgetSizes(function_ref<bool(Dim)> isUnknown);

  /// False if the sequence is always empty.
  bool hasItems = false;
  /// Empty if the rank is not known. A size that is not known is null.
  std::optional<Shape> sizes;
};

/// A value: no operation changes one that exists.
class Sequence {
public:
  using Rule = std::function<Expr(Dim)>;

  static Sequence ofItems(GraphBuilder &b, DType type, ArrayRef<Expr> items);
  static Sequence ofRule(GraphBuilder &b, DType type, Dim length,
                         ItemShape shape, Rule rule);
  /// `list` must not change any more. A null `length` is read from it.
  static Sequence ofList(DType type, Expr list, Dim length, ItemShape shape);

  DType getType() const { return type; }
  Dim getLength() const { return b->facts.simplify(length); }
  const ItemShape &getItemShape() const { return shape; }
  /// Empty unless it is a plain list.
  const std::optional<SmallVector<Expr>> &getItems() const { return items; }
  /// The runtime's list, which is made now if need be.
  Expr getList() const;

  /// These take positions that are in range.
  Expr at(Dim position) const;
  Sequence insert(Dim position, Expr item) const;
  Sequence erase(Dim position) const;

  /// Joins the items along an axis of theirs, or along a new one. An empty
  /// sequence gives 0 for each size that is not known.
  Expr concat(int64_t axis) const;
  Expr stack(int64_t axis) const;

  /// Of every item; fails if there is none that is known.
  int64_t getRank() const;

private:
  Sequence(GraphBuilder &b, DType type, Dim length)
      : b(&b), type(type), length(length) {}
  Shape getSizes(Expr list, Dim position) const;

  GraphBuilder *b;
  DType type;
  Dim length;
  ItemShape shape;
  std::optional<SmallVector<Expr>> items;
  Rule rule;
  Expr list;
};

/// An optional tensor has one item or none.
struct Container {
  /// Views a tensor as a container too.
  static Container of(const Datum &datum);
  Datum toDatum() const;

  ValueKind kind;
  Sequence sequence;
  /// For an optional: a Bool tensor of rank 0.
  Expr isPresent;
  /// The kind `Tensor` is for a tensor whose rank differs between runs. This is
  /// that rank; the item has leading ones besides.
  Dim rank = {};
  int64_t lowestRank = 0;
};

/// The role of the size that is such a rank.
constexpr StringLiteral rankRole = "rank";

/// Gives a tensor of varying rank the one that it has here, and any other value
/// as it is. Throws `RankSplit` if that is not known.
Datum decideRank(const Datum &datum);
/// Instead requires the rank that is declared, or else the highest.
Datum requireRank(const Datum &datum, const DeclaredType &declared);

/// Wraps a value in an optional or takes it out of one, as `declared` says.
Datum matchOptional(GraphBuilder &b, const Datum &datum,
                    const DeclaredType &declared);
/// Requires that an optional is present. Gives any other value as it is.
Datum unwrapOptional(const Datum &datum);
Datum makeOptional(GraphBuilder &b, ValueKind kind, const Sequence &contents,
                   bool isPresent);

} // namespace ingot

#endif // INGOT_COMPILER_IMPORT_CONTROL_SEQUENCE_H
