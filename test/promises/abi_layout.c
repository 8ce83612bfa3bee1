// Stored libraries and old programs rely on these numbers, which must never
// change.
// REQUIRES: x86_64
// RUN: clang -std=c99 -Wall -Werror -pedantic -I %root/runtime_support -fsyntax-only %s

#include "api/abi.h"

#define FIXED(name, condition) typedef char name[(condition) ? 1 : -1]
#define AT(type, field, offset)                                                \
  FIXED(type##_##field, offsetof(ingot_##type, field) == (offset))

FIXED(value_size, sizeof(ingot_value) == 192);
AT(value, type, 4);
AT(value, rank, 8);
AT(value, flags, 12);
AT(value, shape, 16);
AT(value, data, 144);
AT(value, capacity, 152);
AT(value, items, 160);
AT(value, length, 168);

FIXED(context_size, sizeof(ingot_context) == 760);
AT(context, workspace_bytes, 8);
AT(context, threads, 16);
AT(context, max_isa, 20);
AT(context, flags, 24);
AT(context, pool, 32);
AT(context, parallel_for, 40);
AT(context, allocate, 56);
AT(context, release, 64);
AT(context, weights, 80);
AT(context, profile, 96);
AT(context, random_state, 112);
AT(context, message, 248);

AT(pool, parallel_for, 8);
AT(pool, destroy, 16);
FIXED(dim_size, sizeof(ingot_dim) == 32);
FIXED(axis_size, sizeof(ingot_axis) == 24);
FIXED(port_size, sizeof(ingot_port) == 32);

AT(model, name, 24);
AT(model, dims, 40);
AT(model, inputs, 48);
AT(model, outputs, 56);
AT(model, launches, 64);
AT(model, weights_file, 72);
AT(model, plan_values, 80);
AT(model, run_values, 88);
AT(model, release, 96);
AT(model, pool_create, 104);
AT(model, isa, 112);
AT(model, check_weights, 120);

FIXED(statuses, INGOT_ERROR_ARGUMENT == 1 && INGOT_ERROR_SHAPE == 2 &&
                    INGOT_ERROR_VALUE == 3 && INGOT_ERROR_WORKSPACE == 4 &&
                    INGOT_ERROR_CAPACITY == 5 && INGOT_ERROR_MEMORY == 6 &&
                    INGOT_ERROR_WEIGHTS == 7 && INGOT_ERROR_PROCESSOR == 8);
