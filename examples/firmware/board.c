/* Start-up, a console through semihosting, and counters. */
#include "board.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define SYSTICK_CONTROL REGISTER(0xe000e010)
#define SYSTICK_RELOAD REGISTER(0xe000e014)
#define SYSTICK_VALUE REGISTER(0xe000e018)
#define COPROCESSOR_ACCESS REGISTER(0xe000ed88)

enum { WRITE_TEXT = 4, EXIT = 0x18, SUCCESS = 0x20026, FAILURE = 0x20023 };
enum { SYSTICK_PERIOD = 1 << 24, PAINT = 0x5a5a5a5a, WATCHED_WORDS = 100000 };

extern uint32_t data_image[], data_begin[], data_end[], bss_end[], stack_top[];
int main(void);

static volatile uint32_t periods;
static volatile uint32_t *measured_stack;

static void call_host(uint32_t operation, uintptr_t argument) {
  register uint32_t r0 __asm__("r0") = operation;
  register uintptr_t r1 __asm__("r1") = argument;
  __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

void board_print(const char *text) { call_host(WRITE_TEXT, (uintptr_t)text); }

void board_print_number(uint32_t number) {
  char digits[11];
  char *first = digits + 10;
  *first = '\0';
  do
    *--first = (char)('0' + number % 10);
  while (number /= 10);
  board_print(first);
}

void board_start_measuring(void) {
  __asm__ volatile("mov %0, sp" : "=r"(measured_stack));
  for (int i = 1; i <= WATCHED_WORDS; ++i)
    measured_stack[-i] = PAINT;
  periods = 0;
  SYSTICK_RELOAD = SYSTICK_PERIOD - 1;
  SYSTICK_VALUE = 0;
  SYSTICK_CONTROL = 7;
}

void board_stop_measuring(uint32_t *instructions, uint32_t *stack_bytes) {
  const uint32_t rest = SYSTICK_PERIOD - SYSTICK_VALUE;
  SYSTICK_CONTROL = 0;
  /* An instruction takes 64 ns. */
  const uint32_t ticks = periods * SYSTICK_PERIOD + rest;
  *instructions = ticks / BOARD_MHZ * 125 / 8;
  int words = WATCHED_WORDS;
  while (words > 0 && measured_stack[-words] == PAINT)
    --words;
  *stack_bytes = (uint32_t)words * 4;
}

static void count_period(void) { ++periods; }

static void fault(void) {
  board_print("fault\n");
  call_host(EXIT, FAILURE);
}

void reset(void) {
  COPROCESSOR_ACCESS |= 0xf
                        << 20; /* The floating-point unit, if there is one. */
  __asm__ volatile("dsb; isb" ::: "memory");
  const uint32_t *image = data_image;
  for (volatile uint32_t *word = data_begin; word < bss_end; ++word)
    *word = word < data_end ? *image++ : 0;
  call_host(EXIT, main() == 0 ? SUCCESS : FAILURE);
}

__attribute__((section(".vectors"), used)) static const struct {
  uint32_t *stack;
  void (*handlers[15])(void);
} vectors = {stack_top, {reset, fault, fault, [14] = count_period}};
