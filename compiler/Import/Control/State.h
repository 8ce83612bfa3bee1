//===- State.h - A value that a loop carries --------------------*- C++ -*-===//

#ifndef INGOT_COMPILER_IMPORT_CONTROL_STATE_H
#define INGOT_COMPILER_IMPORT_CONTROL_STATE_H

#include "compiler/Import/Control/Draft.h"
#include "compiler/Import/Control/Slot.h"

namespace ingot {

/// Holds a guess at the form that a carried value has at the start of every
/// turn. The first guess is the form of the initial value. Each trial of the
/// body either proves the guess by induction, or weakens it: a size goes from
/// fixed, to growing by a fixed step, to bounded, to unknown.
class State {
public:
  State(GraphBuilder &b, Datum initial);

  /// Makes the slots, and fills them with the initial value. `mostTurns` may be
  /// null; a size that grows then has no bound.
  void open(Dim mostTurns, bool mayStop);
  Datum take(Dim turns);
  void put(const Datum &value);

  /// Weakens the guess until it covers `next`, which `trial` made from what
  /// `take(turn)` gave. Returns whether it changed.
  bool revise(const Datum &next, Dim turn, Draft &trial);
  bool changesRank() const { return structure.mixesRanks(); }

private:
  bool revise(Extent &extent, Dim next, Dim turn, Draft &trial) const;

  GraphBuilder *b;
  Datum initial, taken;
  /// Whether the body passes it on as it is. That too is a guess, as it may
  /// rest on those about other states.
  bool isInvariant = false;
  bool mayBeInvariant = true;
  Structure structure;
  /// One for each part; empty until the first trial with this structure.
  std::vector<Form> forms;
  std::vector<Slot> slots;
};

} // namespace ingot

#endif // INGOT_COMPILER_IMPORT_CONTROL_STATE_H
