#include "sums.h"

#include <stdio.h>

int main(void) {
  ingot_context context = {0};
  printf("isa %d\n", sums_isa(&context));
  return 0;
}
