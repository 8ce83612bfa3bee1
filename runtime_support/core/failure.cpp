// Recording a failure and wording its message.

#include "ingot_runtime/core/env.h"

#include "ingot_runtime/core/atomic.h"

namespace ingot_rt {
namespace {

// Divides by 10, and gives the remainder. A 64-bit division would bring 800
// bytes of library into a 32-bit program.
uint32_t TakeDigit(uint64_t &number) {
  uint32_t rest = 0;
  for (int part = 0; part < 4; ++part) {
    rest = rest << 16 | uint32_t(number >> 48);
    number = number << 16 | rest / 10;
    rest %= 10;
  }
  return rest;
}

// Drops what does not fit.
class MessageWriter {
public:
  MessageWriter(char *buffer, size_t size)
      : next_(buffer), last_(buffer + size - 1) {
    *next_ = '\0';
  }

  void Write(char c) {
    if (next_ == last_)
      return;
    *next_++ = c;
    *next_ = '\0';
  }

  void Write(const char *text) {
    while (*text)
      Write(*text++);
  }

  void Write(int64_t number) {
    if (number < 0)
      Write('-');
    uint64_t rest = number < 0 ? 0 - uint64_t(number) : uint64_t(number);
    char digits[20];
    int count = 0;
    do {
      digits[count++] = char('0' + TakeDigit(rest));
    } while (rest != 0);
    while (count > 0)
      Write(digits[--count]);
  }

private:
  char *next_;
  char *last_;
};

} // namespace

INGOT_SHARED void FailWithMessage(Env &env, ingot_status status,
                                  const char *format, Sizes values,
                                  const char *const *texts) {
  if (!CompareExchange(&env.status, INGOT_OK, status))
    return;
  MessageWriter message(env.context->message, sizeof(env.context->message));
  int64_t used = 0;
  for (const char *c = format; INGOT_MESSAGES && *c; ++c) {
    if (c[0] == '{' && c[1] == '}' && used < values.count) {
      message.Write(values.data[used++]);
      c += 1;
    } else if (c[0] == '{' && c[1] == 's' && c[2] == '}' && texts) {
      message.Write(*texts++);
      c += 2;
    } else {
      message.Write(*c);
      c += c[0] == '{' && c[1] == '{';
    }
  }
}

INGOT_SHARED int64_t FailOverflow(Env &env) {
  Fail(env, INGOT_ERROR_SHAPE,
       "the dimensions are too large: a size overflows");
  return 0;
}

} // namespace ingot_rt
