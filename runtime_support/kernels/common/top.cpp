#include "ingot_runtime/kernels/common/top.h"

#include "ingot_runtime/core/parallel.h"
#include "ingot_runtime/kernels/common/heap.h"

namespace ingot_rt::INGOT_ISA {
namespace {

template <bool kLargest, class T>
void FindTopOfRow(const T *keys, int64_t width, int64_t k, int64_t *heap) {
  const auto beats = [](T a, T b) {
    return kLargest ? IsLess(b, a) : IsLess(a, b);
  };
  const auto before = [&](int64_t a, int64_t b) {
    return a < b ? !beats(keys[b], keys[a]) : beats(keys[a], keys[b]);
  };
  for (int64_t i = 0; i < k; ++i)
    heap[i] = i;
  MakeHeap(heap, k, before);
  T worst = keys[heap[0]];
  for (int64_t i = k; i < width; ++i) {
    if (!beats(keys[i], worst))
      continue;
    heap[0] = i;
    SiftDown(heap, k, 0, before);
    worst = keys[heap[0]];
  }
  SortHeap(heap, k, before);
}

} // namespace

template <class T>
void FindTop(Env &env, const T *keys, int64_t rows, int64_t width, int64_t k,
             int64_t largest, int64_t *indices) {
  if (k == 0)
    return;
  const auto find = largest ? FindTopOfRow<true, T> : FindTopOfRow<false, T>;
  ParallelFor(env, rows, 2 * width + 100 * k,
              [&](int64_t begin, int64_t end, int64_t) {
                for (int64_t row = begin; row < end; ++row)
                  find(keys + row * width, width, k, indices + row * k);
              });
}

template void FindTop(Env &, const float *, int64_t, int64_t, int64_t, int64_t,
                      int64_t *);
template void FindTop(Env &, const double *, int64_t, int64_t, int64_t, int64_t,
                      int64_t *);
template void FindTop(Env &, const int64_t *, int64_t, int64_t, int64_t,
                      int64_t, int64_t *);

} // namespace ingot_rt::INGOT_ISA
