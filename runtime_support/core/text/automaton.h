// A regular expression as the compiler lays it out.

#ifndef INGOT_CORE_TEXT_AUTOMATON_H
#define INGOT_CORE_TEXT_AUTOMATON_H

#include "ingot_runtime/core/platform.h"

namespace ingot_rt {

// For each state, a step for each class of bytes follows, and one for the end
// of the text. A step is twice the next state, plus 1 if a match ends before
// that byte. No match follows state 0.
struct Automaton {
  static constexpr int kMostStates = 1 << 15;

  uint16_t states, classes;
  // For a match at the text's start, and for the byte before any other.
  uint16_t start, start_before;
  uint8_t class_of[256];

  INGOT_ALWAYS_INLINE const uint16_t *Steps() const {
    return reinterpret_cast<const uint16_t *>(this + 1);
  }
  // Tables may lie one after another.
  INGOT_ALWAYS_INLINE const Automaton *Next() const {
    return reinterpret_cast<const Automaton *>(Steps() +
                                               size_t{states} * (classes + 1));
  }
};

} // namespace ingot_rt

#endif // INGOT_CORE_TEXT_AUTOMATON_H
