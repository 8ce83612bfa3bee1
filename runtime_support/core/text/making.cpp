#include "ingot_runtime/core/text/making.h"

namespace ingot_rt {
namespace {

MadeStrings *GetStore(Env &env) {
  if (!env.made_strings) {
    env.made_strings = At<MadeStrings>(Allocate(env, sizeof(MadeStrings)), 0);
    if (env.made_strings)
      *env.made_strings = {};
  }
  return env.made_strings;
}

template <class T>
bool Append(Env &env, MadeStrings::List<T> &list, T item) {
  if (list.count == list.capacity) {
    const int64_t capacity = MaxSize(2 * list.capacity, 32);
    T *items = At<T>(Allocate(env, capacity * int64_t(sizeof(T))), 0);
    if (!items)
      return false;
    if (list.items)
      INGOT_C(memcpy)(items, list.items, size_t(list.count) * sizeof(T));
    Release(env, list.items);
    list = {items, list.count, capacity};
  }
  list.items[list.count++] = item;
  return true;
}

} // namespace

INGOT_SHARED int32_t AddString(Env &env, ingot_string text) {
  if (const int32_t constant = FindConstant(env, text); constant >= 0)
    return constant;
  MadeStrings *store = GetStore(env);
  if (store && store->strings.count == INT32_MAX - kFirstMadeString)
    Fail(env, INGOT_ERROR_MEMORY, "a run can make at most {} strings",
         {store->strings.count});
  if (Failed(env) || !Append(env, store->strings, text))
    return 0;
  return kFirstMadeString + int32_t(store->strings.count - 1);
}

INGOT_SHARED char *AllocateCharacters(Env &env, size_t length) {
  constexpr size_t kBlockBytes = 2048;
  if (length > kBlockBytes / 4)
    return At<char>(Allocate(env, int64_t(length)), 0);
  MadeStrings *store = GetStore(env);
  if (store && store->room <= length) {
    store->free_characters = At<char>(Allocate(env, kBlockBytes), 0);
    store->room = kBlockBytes;
  }
  if (Failed(env))
    return nullptr;
  store->room -= length;
  return store->free_characters + store->room;
}

INGOT_SHARED void AddPiece(Env &env, ingot_string text) {
  const int32_t number = AddString(env, text);
  if (MadeStrings *store = GetStore(env))
    Append(env, store->pieces, number);
}

INGOT_SHARED void JoinStrings(Env &env, const int32_t *a, const int32_t *b,
                              int64_t count, int32_t *joined) {
  for (int64_t i = 0; i < count; ++i) {
    const ingot_string first = GetString(env, a[i]);
    const ingot_string second = GetString(env, b[i]);
    char *text = AllocateCharacters(env, first.length + second.length);
    if (!text)
      return;
    INGOT_C(memcpy)(text, first.data, first.length);
    INGOT_C(memcpy)(text + first.length, second.data, second.length);
    joined[i] = AddString(env, {text, first.length + second.length});
  }
}

} // namespace ingot_rt
