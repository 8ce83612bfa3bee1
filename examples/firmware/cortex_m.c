#include "processor.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define SYSTICK_CONTROL REGISTER(0xe000e010)
#define SYSTICK_RELOAD REGISTER(0xe000e014)
#define SYSTICK_VALUE REGISTER(0xe000e018)
#define COPROCESSOR_ACCESS REGISTER(0xe000ed88)

enum { SYSTICK_PERIOD = 1 << 24, FLOATING_POINT_UNIT = 0xf << 20 };

extern uint32_t stack_top[];
static volatile uint32_t periods;

void call_host(uint32_t operation, uintptr_t argument) {
  register uint32_t r0 __asm__("r0") = operation;
  register uintptr_t r1 __asm__("r1") = argument;
  __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

void start_counting(void) {
  periods = 0;
  SYSTICK_RELOAD = SYSTICK_PERIOD - 1;
  SYSTICK_VALUE = 0;
  SYSTICK_CONTROL = 7;
}

uint32_t count_instructions(void) {
  const uint32_t rest = SYSTICK_PERIOD - SYSTICK_VALUE;
  SYSTICK_CONTROL = 0;
  /* An instruction takes 64 ns. */
  return (periods * SYSTICK_PERIOD + rest) / BOARD_MHZ * 125 / 8;
}

static void count_period(void) { ++periods; }

void reset(void) {
  COPROCESSOR_ACCESS |= FLOATING_POINT_UNIT;
  __asm__ volatile("dsb; isb" ::: "memory");
  board_run();
}

__attribute__((section(".vectors"), used)) static const struct {
  uint32_t *stack;
  void (*handlers[15])(void);
} vectors = {stack_top, {reset, board_fault, board_fault, [14] = count_period}};
