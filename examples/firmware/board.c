/* Start-up, a console through semihosting, and counters. */
#include "board.h"
#include "processor.h"

enum { WRITE_TEXT = 4, EXIT = 0x18, SUCCESS = 0x20026, FAILURE = 0x20023 };
/* The frames of the measuring functions are left unpainted. */
enum { PAINT = 0x5a5a5a5a, SPARED_WORDS = 16 };

extern uint32_t data_image[], data_begin[], data_end[], bss_end[];
int main(void);

static volatile uint32_t *measured_stack;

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
  measured_stack = __builtin_frame_address(0);
  for (volatile uint32_t *word = bss_end; word < measured_stack - SPARED_WORDS;
       ++word)
    *word = PAINT;
  start_counting();
}

void board_stop_measuring(uint32_t *instructions, uint32_t *stack_bytes) {
  *instructions = count_instructions();
  volatile uint32_t *word = bss_end;
  while (*word == PAINT)
    ++word;
  *stack_bytes = (uint32_t)(measured_stack - word) * 4;
}

void board_fault(void) {
  board_print("fault\n");
  call_host(EXIT, FAILURE);
}

void board_run(void) {
  const uint32_t *image = data_image;
  for (volatile uint32_t *word = data_begin; word < bss_end; ++word)
    *word = word < data_end ? *image++ : 0;
  call_host(EXIT, main() == 0 ? SUCCESS : FAILURE);
}
