#include "ingot_runtime/kernels/common/list.h"

#include "ingot_runtime/core/model.h"

namespace ingot_rt::INGOT_ISA {
namespace {

// The elements follow it, unless they are the caller's.
struct Item {
  int64_t users;
  const int8_t *data;
  int64_t bytes, rank;
  int64_t shape[INGOT_MAX_RANK];

  Sizes Shape() const { return Sizes(shape, rank); }
};

// Each list that uses a store sees a prefix of its items. The longest may
// append in place, since that changes nothing for the others.
struct Store {
  int64_t users, count, capacity;
  Item **items;
};

struct List {
  Store *store;
  int64_t length;

  const Item &operator[](int64_t i) const { return *store->items[i]; }
};

List &AsList(void *list) { return *static_cast<List *>(list); }

template <class T>
T *AllocateWithTail(Env &env, int64_t tail_bytes) {
  return reinterpret_cast<T *>(
      Allocate(env, CheckedAdd(env, sizeof(T), tail_bytes)));
}

Item *NewItem(Env &env, int64_t width, Sizes shape, const void *data,
              bool copies) {
  // The tensor exists, so only an empty one can wrap around, and it ends at 0.
  auto product = uint64_t(width);
  for (int64_t axis = 0; axis < shape.count; ++axis)
    product *= uint64_t(shape.data[axis]);
  const auto bytes = int64_t(product);
  Item *item = AllocateWithTail<Item>(env, copies ? bytes : 0);
  if (!item)
    return nullptr;
  if (copies && bytes > 0)
    data = INGOT_C(memcpy)(item + 1, data, size_t(bytes));
  *item = {1, static_cast<const int8_t *>(data), bytes, shape.count, {}};
  for (int64_t axis = 0; axis < shape.count; ++axis)
    item->shape[axis] = shape.data[axis];
  return item;
}

void Drop(Env &env, Item *item) {
  if (--item->users == 0)
    Release(env, item);
}

void Drop(Env &env, Store *store) {
  if (!store || --store->users > 0)
    return;
  for (int64_t i = 0; i < store->count; ++i)
    Drop(env, store->items[i]);
  Release(env, store);
}

// Gives the list a store of its own, with room to grow.
bool Detach(Env &env, List &list) {
  const int64_t capacity = 2 * list.length + 1;
  Store *store =
      AllocateWithTail<Store>(env, CheckedMul(env, capacity, sizeof(Item *)));
  if (!store)
    return false;
  *store = {1, list.length, capacity, reinterpret_cast<Item **>(store + 1)};
  for (int64_t i = 0; i < list.length; ++i) {
    store->items[i] = list.store->items[i];
    ++store->items[i]->users;
  }
  Drop(env, list.store);
  list.store = store;
  return true;
}

void Insert(Env &env, List &list, int64_t position, Item *item) {
  const bool in_place = list.store && position == list.store->count &&
                        position < list.store->capacity;
  if (!item || (!in_place && !Detach(env, list)))
    return;
  Item **items = list.store->items;
  for (int64_t i = list.length; i > position; --i)
    items[i] = items[i - 1];
  items[position] = item;
  list.store->count = ++list.length;
}

// Any size will do along `free_axis`.
bool CheckShape(Env &env, const char *node, const List &list, int64_t position,
                Sizes shape, int64_t free_axis = -1) {
  const Item &item = list[position];
  if (item.rank != shape.count) {
    Fail(env, INGOT_ERROR_SHAPE,
         "{s} needs items of {} axes, but item {} has {}",
         {shape.count, position, item.rank}, &node);
    return false;
  }
  for (int64_t axis = 0; axis < shape.count; ++axis) {
    if (axis == free_axis || item.shape[axis] == shape.data[axis])
      continue;
    Fail(env, INGOT_ERROR_SHAPE,
         "{s} needs items of size {} on axis {}, but item {} has {}",
         {shape.data[axis], axis, position, item.shape[axis]}, &node);
    return false;
  }
  return true;
}

// Copies one of the item's `parts` equal parts, and gives the end of the copy.
int8_t *CopyPart(const Item &item, int64_t part, int64_t parts, void *target) {
  const int64_t bytes = item.bytes / parts;
  if (bytes > 0)
    INGOT_C(memcpy)(target, item.data + part * bytes, size_t(bytes));
  return static_cast<int8_t *>(target) + bytes;
}

} // namespace

INGOT_SHARED void *NewList(Env &env) {
  List *list = AllocateWithTail<List>(env, 0);
  if (list)
    *list = {nullptr, 0};
  return list;
}

INGOT_SHARED void *CopyList(Env &env, void *list) {
  void *copy = NewList(env);
  if (copy)
    AssignList(env, copy, list);
  return copy;
}

INGOT_SHARED void AssignList(Env &env, void *target, void *source) {
  const List value = AsList(source);
  if (value.store)
    ++value.store->users;
  Drop(env, AsList(target).store);
  AsList(target) = value;
}

INGOT_SHARED void ReleaseList(Env &env, void *list) {
  Drop(env, AsList(list).store);
  Release(env, list);
}

INGOT_SHARED void *InputList(Env &env, int64_t i) {
  const ingot_value &value = InputValue(env, i);
  const bool is_sequence = value.kind == INGOT_SEQUENCE;
  const ingot_value *tensors = is_sequence ? value.items : &value;
  const int64_t count =
      is_sequence ? int64_t(value.length) : IsInputPresent(env, i);
  void *list = NewList(env);
  for (int64_t k = 0; k < count && !Failed(env); ++k)
    Insert(env, AsList(list), k,
           NewItem(env, BytesPerElement(tensors[k].type),
                   Sizes(tensors[k].shape, tensors[k].rank), tensors[k].data,
                   /*copies=*/false));
  return list;
}

INGOT_SHARED int64_t IsInputPresent(Env &env, int64_t i) {
  return InputValue(env, i).kind != INGOT_NONE;
}

INGOT_SHARED void WriteList(Env &env, int64_t i, void *list) {
  const List &items = AsList(list);
  SetOutputLength(env, i, items.length);
  // After a failure this goes on, so that the caller learns every shape.
  for (int64_t k = 0; k < items.length; ++k)
    WriteOutputItem(env, i, k, items[k].data, items[k].Shape());
}

INGOT_SHARED void WriteOnlyItem(Env &env, int64_t i, void *list) {
  const Item &item = AsList(list)[0];
  WriteOutput(env, i, item.data, item.Shape());
}

INGOT_SHARED void InsertItem(Env &env, void *list, int64_t position,
                             const void *data, int64_t width, Sizes shape) {
  Insert(env, AsList(list), position,
         NewItem(env, width, shape, data, /*copies=*/true));
}

INGOT_SHARED void EraseItem(Env &env, void *list, int64_t position) {
  List &self = AsList(list);
  if (position == self.length - 1) {
    --self.length;
    return;
  }
  if (!Detach(env, self))
    return;
  Item **items = self.store->items;
  Drop(env, items[position]);
  self.store->count = --self.length;
  for (int64_t i = position; i < self.length; ++i)
    items[i] = items[i + 1];
}

INGOT_SHARED int64_t ListLength(Env &, void *list) {
  return AsList(list).length;
}

INGOT_SHARED int64_t ItemSize(Env &, void *list, int64_t position,
                              int64_t axis) {
  const List &items = AsList(list);
  return position < items.length && axis < items[position].rank
             ? items[position].shape[axis]
             : 0;
}

INGOT_SHARED int64_t SumItemSizes(Env &env, void *list, int64_t axis) {
  int64_t sum = 0;
  for (int64_t i = 0; i < AsList(list).length; ++i)
    sum = CheckedAdd(env, sum, ItemSize(env, list, i, axis));
  return sum;
}

INGOT_SHARED void ReadItem(Env &env, const char *node, void *list,
                           int64_t position, Sizes shape, void *result) {
  if (CheckShape(env, node, AsList(list), position, shape))
    CopyPart(AsList(list)[position], 0, 1, result);
}

INGOT_SHARED void StackItems(Env &env, const char *node, void *list,
                             Sizes shape, void *result) {
  const List &items = AsList(list);
  for (int64_t i = 0;
       i < items.length && CheckShape(env, node, items, i, shape); ++i)
    result = CopyPart(items[i], 0, 1, result);
}

INGOT_SHARED void ConcatItems(Env &env, const char *node, void *list,
                              int64_t axis, Sizes shape, void *result) {
  const List &items = AsList(list);
  bool is_empty = true;
  for (int64_t i = 0; i < items.length; ++i) {
    if (!CheckShape(env, node, items, i, shape, axis))
      return;
    is_empty &= items[i].bytes == 0;
  }
  if (is_empty)
    return;
  int64_t rows = 1;
  for (int64_t outer = 0; outer < axis; ++outer)
    rows *= shape.data[outer];
  for (int64_t row = 0; row < rows; ++row)
    for (int64_t i = 0; i < items.length; ++i)
      result = CopyPart(items[i], row, rows, result);
}

} // namespace ingot_rt::INGOT_ISA
