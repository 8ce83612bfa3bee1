// All that a file of generated kernels needs. It is precompiled once per
// instruction set.

#ifndef INGOT_GENERATED_H
#define INGOT_GENERATED_H

// With quotes, the files beside this one would hide those of firmware/.
#include <core/custom.h>
#include <core/env.h>
#include <core/strings.h>
#include <kernels/kernels.h>
#include <simd/bundle.h>
#include <simd/convert.h>
#include <simd/scalar.h>
#include <simd/vector_math.h>

#endif // INGOT_GENERATED_H
