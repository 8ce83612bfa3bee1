/* The little that a program needs of QEMU's MPS2 and MPS3 boards. */
#ifndef BOARD_H
#define BOARD_H

#include <stdint.h>

void board_print(const char *text);
void board_print_number(uint32_t number);

/* Around a piece of work. QEMU must run with -icount shift=6. */
void board_start_measuring(void);
void board_stop_measuring(uint32_t *instructions, uint32_t *stack_bytes);

#endif
