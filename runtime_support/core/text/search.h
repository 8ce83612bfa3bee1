// Finding the matches of a regular expression: the leftmost, and there the
// longest.

#ifndef INGOT_CORE_TEXT_SEARCH_H
#define INGOT_CORE_TEXT_SEARCH_H

#include "ingot_runtime/core/text/automaton.h"
#include "ingot_runtime/core/text/unicode.h"

namespace ingot_rt {

class Search {
public:
  Search(const Automaton &automaton, ingot_string text)
      : automaton_(automaton), text_(text) {}

  // Sets `begin` and `end`. No call may start before an earlier one's `begin`.
  bool FindFrom(size_t from) {
    for (begin = from; begin <= text_.length; ++begin)
      if ((begin == text_.length || !ContinuesCharacter(text_.data[begin])) &&
          Matches())
        return true;
    return false;
  }

  // Whether a match starts at `begin`.
  bool Matches() {
    Point now = {begin == 0 ? automaton_.start
                            : Step({automaton_.start_before, begin - 1}) >> 1,
                 begin};
    Point last = now, followed[kMostFailures];
    const int following = failure_count_ > 0 ? CatchUp(followed) : 0;
    bool found = false;
    while (now.state != 0 && !Meets(now, followed, following)) {
      const uint32_t step = Step(now);
      now = {step >> 1, now.at + 1};
      if (step & 1) {
        found = true;
        last = now;
      }
    }
    end = last.at - found;
    if (now.at - last.at > kLongFailure && failure_count_ < kMostFailures)
      failures_[failure_count_++] = last;
    return found;
  }

  size_t begin = 0, end = 0;

private:
  // A state before the byte at a position.
  struct Point {
    uint32_t state;
    size_t at;
  };

  // An attempt that read far in vain is remembered, and a later one stops where
  // it joins that path. Otherwise `a*b` would take quadratic time on `aaaa`.
  static constexpr size_t kLongFailure = 32;
  static constexpr int kMostFailures = 16;

  uint32_t Step(Point point) const {
    const uint16_t *steps =
        automaton_.Steps() + size_t{point.state} * (automaton_.classes + 1U);
    return point.at < text_.length
               ? steps[automaton_.class_of[uint8_t(text_.data[point.at])]]
               : steps[automaton_.classes] & 1U;
  }

  // Moves the failures on to `begin`, and copies those that go on from there.
  int CatchUp(Point *copies) {
    int kept = 0;
    for (int i = 0; i < failure_count_; ++i) {
      Point point = failures_[i];
      while (point.at < begin && point.state != 0)
        point = {Step(point) >> 1, point.at + 1};
      if (point.state != 0) {
        copies[kept] = point;
        failures_[kept++] = point;
      }
    }
    return failure_count_ = kept;
  }

  bool Meets(Point now, Point *followed, int count) const {
    for (Point *other = followed; other != followed + count; ++other) {
      if (other->at != now.at)
        continue;
      if (other->state == now.state)
        return true;
      *other = {Step(*other) >> 1, now.at + 1};
    }
    return false;
  }

  const Automaton &automaton_;
  ingot_string text_;
  Point failures_[kMostFailures];
  int failure_count_ = 0;
};

} // namespace ingot_rt

#endif // INGOT_CORE_TEXT_SEARCH_H
