#include "ingot_runtime/core/text/strings.h"

#include "ingot_runtime/core/text/string_table.h"
#include "ingot_runtime/core/values.h"

namespace ingot_rt {
namespace {

// The complement of an input's number has the input in this many low bits, and
// the element's position above them.
int InputBits(const Env &env) {
  int bits = 0;
  while ((env.model->input_count - 1) >> bits)
    ++bits;
  return bits;
}

ingot_string GetConstant(const Env &env, int32_t number) {
  const KnownStrings &known = *env.model->strings;
  const uint32_t *start = known.starts + number;
  return {known.characters + start[0], start[1] - start[0] - 1};
}

bool HaveSameText(ingot_string a, ingot_string b) {
  return a.length == b.length &&
         (a.length == 0 || INGOT_C(memcmp)(a.data, b.data, a.length) == 0);
}

// Those that are not constants get their characters after the last element.
void CopyStrings(Env &env, const ingot_port &port, ingot_value &value,
                 const int32_t *numbers, int64_t count) {
  const int64_t elements = count * int64_t(sizeof(ingot_string));
  int64_t bytes = elements;
  for (int64_t i = 0; i < count; ++i)
    if (!IsConstantString(numbers[i]))
      bytes = CheckedAdd(env, bytes,
                         int64_t(GetString(env, numbers[i]).length) + 1);
  value.length = size_t(bytes);
  ReserveBytes(env, port, value, bytes);
  if (Failed(env) || count == 0)
    return;
  char *next = static_cast<char *>(value.data) + elements;
  for (int64_t i = 0; i < count; ++i) {
    ingot_string text = GetString(env, numbers[i]);
    if (!IsConstantString(numbers[i])) {
      INGOT_C(memcpy)(next, text.data, text.length);
      text.data = next;
      next += text.length;
      *next++ = '\0';
    }
    static_cast<ingot_string *>(value.data)[i] = text;
  }
}

} // namespace

INGOT_SHARED ingot_string GetString(const Env &env, int32_t number) {
  if (IsConstantString(number))
    return GetConstant(env, number);
  if (number > 0)
    return env.made_strings->strings.items[number - kFirstMadeString];
  const int bits = InputBits(env);
  return static_cast<const ingot_string *>(
      env.inputs[~number & ((1 << bits) - 1)])[~number >> bits];
}

INGOT_SHARED int32_t FindConstant(const Env &env, ingot_string text) {
  const KnownStrings &known = *env.model->strings;
  if (text.length > known.longest)
    return -1;
  for (uint32_t slot = HashText(text.data, text.length);; ++slot) {
    const int32_t number = int32_t(known.slots[slot & known.slot_mask]) - 1;
    if (number < 0 || HaveSameText(GetConstant(env, number), text))
      return number;
  }
}

INGOT_SHARED void FailOnString(Env &env, const char *node, ingot_string text,
                               const char *cause) {
  constexpr size_t kMostShown = 60;
  char shown[kMostShown + 1] = {};
  for (size_t i = 0; i < text.length && i < kMostShown; ++i)
    shown[i] = uint8_t(text.data[i]) < ' ' ? '?' : text.data[i];
  const char *texts[] = {node, shown, text.length > kMostShown ? "..." : "",
                         cause};
  Fail(env, INGOT_ERROR_VALUE, "{s} cannot read '{s}{s}': {s}", {}, texts);
}

INGOT_SHARED void ReadStrings(Env &env, int64_t input, int64_t count,
                              int32_t *numbers) {
  const ingot_port &port = env.model->inputs[input];
  const int bits = InputBits(env);
  if (count > INT32_MAX >> bits)
    return Fail(env, INGOT_ERROR_SHAPE,
                "input '{s}' has {} strings, and the limit is {}",
                {count, INT32_MAX >> bits}, &port.name);
  const auto *texts = static_cast<const ingot_string *>(env.inputs[input]);
  for (int32_t i = 0; i < count; ++i) {
    if (!texts[i].data && texts[i].length > 0)
      return Fail(env, INGOT_ERROR_ARGUMENT,
                  "string {} of input '{s}' has a length, but no data", {i},
                  &port.name);
    const int32_t constant = FindConstant(env, texts[i]);
    numbers[i] = constant >= 0 ? constant : ~(i << bits | int32_t(input));
  }
}

INGOT_SHARED void WriteStrings(Env &env, int64_t i, const int32_t *numbers,
                               Sizes shape) {
  const ingot_port &port = env.model->outputs[i];
  const int64_t count =
      TensorBytes(env, INGOT_STRING, shape) / int64_t(sizeof(ingot_string));
  if (IsPassedAsValue(port)) {
    SetShape(port, OutputValue(env, i), shape);
    return CopyStrings(env, port, OutputValue(env, i), numbers, count);
  }
  for (int64_t at = 0; at < count; ++at)
    static_cast<ingot_string *>(env.outputs[i])[at] =
        GetConstant(env, numbers[at]);
}

INGOT_SHARED void CompareStrings(Env &env, const int32_t *a, const int32_t *b,
                                 int64_t count, int8_t *same) {
  for (int64_t i = 0; i < count; ++i)
    same[i] =
        int8_t(a[i] == b[i] ||
               (!IsConstantString(a[i]) && !IsConstantString(b[i]) &&
                HaveSameText(GetString(env, a[i]), GetString(env, b[i]))));
}

INGOT_SHARED void RequireCategories(Env &env, const char *node,
                                    const int32_t *numbers,
                                    const int32_t *positions, int64_t count) {
  for (int64_t i = 0; i < count; ++i)
    if (positions[i] < 0)
      return FailOnString(env, node, GetString(env, numbers[i]),
                          "it is not one of the categories");
}

} // namespace ingot_rt
