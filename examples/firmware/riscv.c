#include "processor.h"

#define WITH_CONTROL_REGISTERS(code)                                           \
  ".option push\n.option arch, +zicsr\n" code "\n.option pop\n"

static uint32_t first_instruction;

/* The debugger knows a call by these three, uncompressed and on one page. */
void call_host(uint32_t operation, uintptr_t argument) {
  register uint32_t a0 __asm__("a0") = operation;
  register uintptr_t a1 __asm__("a1") = argument;
  __asm__ volatile(
      ".balign 16\n.option push\n.option norvc\n"
      "slli zero, zero, 0x1f\nebreak\nsrai zero, zero, 7\n.option pop"
      : "+r"(a0)
      : "r"(a1)
      : "memory");
}

static uint32_t read_counter(void) {
  uint32_t count;
  __asm__ volatile(WITH_CONTROL_REGISTERS("csrr %0, minstret") : "=r"(count));
  return count;
}

void start_counting(void) { first_instruction = read_counter(); }
uint32_t count_instructions(void) { return read_counter() - first_instruction; }

/* Sets the stack and the handler of faults, and turns any floating point on. */
__asm__(".pushsection .vectors, \"ax\"\n.globl "
        "reset\nreset:\n" WITH_CONTROL_REGISTERS(
            "la sp, stack_top\nla t0, 1f\ncsrw mtvec, t0\n"
            "li t0, 0x2000\ncsrs mstatus, t0") "call board_run\n.balign 4\n1: "
                                               "call board_fault\n.popsection");
