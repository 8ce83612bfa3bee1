// Lists of tensors on the heap: sequences whose length varies, and tensors that
// cross a branch or a loop without a bound on their size.
//
// Tensors never change once they are in a list, and lists share them, so
// copying a list and appending to it take constant time. Positions must be in
// range.

#ifndef INGOT_KERNELS_COMMON_LIST_H
#define INGOT_KERNELS_COMMON_LIST_H

#include "ingot_runtime/core/env.h"
#include "ingot_runtime/simd/config.h"

namespace ingot_rt::INGOT_ISA {

void *NewList(Env &env);
void *CopyList(Env &env, void *list);
void AssignList(Env &env, void *target, void *source);
void ReleaseList(Env &env, void *list);

// Borrows the caller's tensors. An optional tensor gives one item or none.
void *InputList(Env &env, int64_t i);
int64_t IsInputPresent(Env &env, int64_t i);
// Makes output `i` a sequence, or else a tensor.
void WriteList(Env &env, int64_t i, void *list);
void WriteOnlyItem(Env &env, int64_t i, void *list);

// `width` is the size of an element in bytes.
void InsertItem(Env &env, void *list, int64_t position, const void *data,
                int64_t width, Sizes shape);
void EraseItem(Env &env, void *list, int64_t position);

int64_t ListLength(Env &env, void *list);
// Gives 0 for an item or an axis that does not exist.
int64_t ItemSize(Env &env, void *list, int64_t position, int64_t axis);
int64_t SumItemSizes(Env &env, void *list, int64_t axis);

// These fail unless the items that they read have the expected shape, which for
// ConcatItems is that of the result, apart from `axis`.
void ReadItem(Env &env, const char *node, void *list, int64_t position,
              Sizes shape, void *result);
void StackItems(Env &env, const char *node, void *list, Sizes shape,
                void *result);
void ConcatItems(Env &env, const char *node, void *list, int64_t axis,
                 Sizes shape, void *result);

template <size_t N>
INGOT_INLINE void InsertItem(Env &env, void *list, int64_t position,
                             const void *data, int64_t width,
                             const int64_t (&shape)[N]) {
  InsertItem(env, list, position, data, width, Sizes(shape, N));
}
template <size_t N>
INGOT_INLINE void ReadItem(Env &env, const char *node, void *list,
                           int64_t position, const int64_t (&shape)[N],
                           void *result) {
  ReadItem(env, node, list, position, Sizes(shape, N), result);
}
template <size_t N>
INGOT_INLINE void StackItems(Env &env, const char *node, void *list,
                             const int64_t (&shape)[N], void *result) {
  StackItems(env, node, list, Sizes(shape, N), result);
}
template <size_t N>
INGOT_INLINE void ConcatItems(Env &env, const char *node, void *list,
                              int64_t axis, const int64_t (&shape)[N],
                              void *result) {
  ConcatItems(env, node, list, axis, Sizes(shape, N), result);
}

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_COMMON_LIST_H
