// Ordering indices in place, with no memory of its own. `before(a, b)` must be
// a strict total order.

#ifndef INGOT_KERNELS_COMMON_HEAP_H
#define INGOT_KERNELS_COMMON_HEAP_H

#include "ingot_runtime/core/env.h"
#include "ingot_runtime/simd/config.h"

namespace ingot_rt::INGOT_ISA {

// The root of a heap comes last in the order.
template <class Before>
void SiftDown(int64_t *heap, int64_t count, int64_t at, Before before) {
  const int64_t moving = heap[at];
  for (int64_t child = 2 * at + 1; child < count; child = 2 * at + 1) {
    child += child + 1 < count && before(heap[child], heap[child + 1]);
    if (!before(moving, heap[child]))
      break;
    heap[at] = heap[child];
    at = child;
  }
  heap[at] = moving;
}

template <class Before>
void MakeHeap(int64_t *heap, int64_t count, Before before) {
  for (int64_t at = count / 2 - 1; at >= 0; --at)
    SiftDown(heap, count, at, before);
}

// Moves the root to the end, and leaves a heap of one less before it.
template <class Before>
int64_t PopHeap(int64_t *heap, int64_t count, Before before) {
  const int64_t root = heap[0];
  heap[0] = heap[count - 1];
  SiftDown(heap, count - 1, 0, before);
  return heap[count - 1] = root;
}

// NaN equals itself and is the largest, which makes the order total.
template <class T>
INGOT_INLINE bool IsLess(T a, T b) {
  return !(a >= b) && !IsNan(a);
}

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_COMMON_HEAP_H
