/* What board.c needs of a processor, and what that calls once it has a stack.
 */
#ifndef PROCESSOR_H
#define PROCESSOR_H

#include <stdint.h>

void call_host(uint32_t operation, uintptr_t argument);
void start_counting(void);
uint32_t count_instructions(void);

void board_run(void);
void board_fault(void);

#endif
