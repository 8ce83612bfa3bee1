// What every file of generated kernels needs. It is precompiled once per
// instruction set.

#ifndef INGOT_GENERATED_H
#define INGOT_GENERATED_H

#include "ingot_runtime/core/env.h"
#include "ingot_runtime/simd/scalar.h"
#include "ingot_runtime/simd/vector_math.h"

#endif // INGOT_GENERATED_H
