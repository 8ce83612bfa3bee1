//===- Repeat.h - Loops over whole tensors ----------------------*- C++ -*-===//

#ifndef INGOT_COMPILER_IMPORT_CONTROL_REPEAT_H
#define INGOT_COMPILER_IMPORT_CONTROL_REPEAT_H

#include "compiler/Import/Datum.h"

namespace ingot {

/// What one turn of a loop gives.
struct Turn {
  /// A Bool scalar, or null to go on in any case.
  Expr goesOn;
  Data states;
  /// Each is collected over all turns, and must keep its shape.
  SmallVector<Expr> items;
};

struct Repeated {
  Data states;
  /// The items, stacked along a new first axis.
  SmallVector<Expr> stacks;
};

/// Takes the number of the turn, and the states.
using LoopBody = function_ref<Turn(Dim, ArrayRef<Datum>)>;

/// Runs `body` `count` times, or until it stops. `count` is not negative; null
/// means no limit. The body is built several times: on trial, and for each turn
/// that needs code of its own.
Repeated repeat(GraphBuilder &b, Dim count, ArrayRef<Datum> states,
                LoopBody body);

} // namespace ingot

#endif // INGOT_COMPILER_IMPORT_CONTROL_REPEAT_H
