// With 32-bit pointers, a size that does not fit is a status.
//
// REQUIRES: qemu-arm
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: ingot compile %demo_model -o libdemo.a --target arm-linux-gnueabihf
// RUN: python-zig cc -target arm-linux-gnueabihf -O1 -s %s -I . libdemo.a -o main
// RUN: qemu-arm -L /usr/arm-linux-gnueabihf main

#include "Inputs/check.h"
#include "demo.h"

#include <string.h>

int main(void) {
  ingot_context context = {0};
  demo_sizes sizes;
  demo_dims dims = {1, 5};
  REQUIRE(sizeof(void *) == 4);
  REQUIRE(demo_plan(&context, &dims, &sizes) == INGOT_OK);
  for (int shift = 29; shift < 40; ++shift) {
    dims.batch = (int64_t)1 << shift;
    REQUIRE(demo_plan(&context, &dims, &sizes) == INGOT_ERROR_SHAPE);
    REQUIRE(strlen(context.message) > 0);
  }
  return 0;
}
