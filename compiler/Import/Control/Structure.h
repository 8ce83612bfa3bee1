//===- Structure.h - Values taken apart for a region's boundary -*- C++ -*-===//

#ifndef INGOT_COMPILER_IMPORT_CONTROL_STRUCTURE_H
#define INGOT_COMPILER_IMPORT_CONTROL_STRUCTURE_H

#include "compiler/Import/Control/Sequence.h"

namespace ingot {

/// What crosses a boundary in one piece: a tensor, or else a sequence.
struct Part {
  /// A tensor's shape, or a sequence's length alone.
  Shape getSizes() const {
    return sequence ? Shape{sequence->getLength()} : tensor.getShape();
  }

  Expr tensor;
  std::optional<Sequence> sequence;
};

/// All about a value but its sizes and elements. Values that meet where control
/// flow joins are taken apart by a structure that covers them all.
class Structure {
public:
  explicit Structure(const Datum &datum);

  /// Widens this to cover `other` too, or fails. Returns whether it changed.
  bool include(const Structure &other, GraphBuilder &b);
  /// Whether it covers tensors of different ranks. They cross with leading
  /// ones, and with their true rank beside them.
  bool mixesRanks() const {
    return kind == ValueKind::Tensor && lowestRank != ranks->front();
  }

  SmallVector<Part> split(GraphBuilder &b, const Datum &datum) const;
  Datum assemble(GraphBuilder &b, ArrayRef<Part> parts) const;

private:
  std::string describe() const;

  ValueKind kind;
  DType type;
  /// Of each tensor; empty if the tensors cross together, as a sequence.
  std::optional<SmallVector<int64_t>> ranks;
  /// For the kind `Tensor`, whose one entry of `ranks` is the highest.
  int64_t lowestRank = 0;
};

} // namespace ingot

#endif // INGOT_COMPILER_IMPORT_CONTROL_STRUCTURE_H
