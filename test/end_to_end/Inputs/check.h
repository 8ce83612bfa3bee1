#ifndef INGOT_TEST_CHECK_H
#define INGOT_TEST_CHECK_H

#include <stdio.h>
#include <stdlib.h>

#define REQUIRE(condition)                                                     \
  ((condition) ? (void)0                                                       \
               : (fprintf(stderr, "%s:%d: %s is false\n", __FILE__, __LINE__,  \
                          #condition),                                         \
                  exit(1)))

#endif /* INGOT_TEST_CHECK_H */
