// What every file of generated kernels needs. It is precompiled once per
// instruction set.

#ifndef INGOT_GENERATED_H
#define INGOT_GENERATED_H

#include "ingot_runtime/core/env.h"
#include "ingot_runtime/simd/scalar.h"
#include "ingot_runtime/simd/vector_math.h"

#if INGOT_VECTORS
namespace ingot_rt::INGOT_ISA::detail {

// Never called. It has the precompiled header hold the templates that most
// models would otherwise instantiate for themselves.
inline void InstantiateCommonTemplates(float *p, int64_t n) {
  const Mask mask = FirstN(n);
  StoreMasked(LoadMasked(p, mask), p, mask);
  StoreStrided(LoadStrided(p, n, mask), p, n, mask);
  const Bundle<VF> bundle = Exp(Sigmoid(Tanh(Gelu(LoadBundleFirst(p, n)))));
  StoreBundleFirst(bundle, p, n);
  StoreBundleFirst(LoadBundleFirst(p, AllLanes()), p, AllLanes());
}

} // namespace ingot_rt::INGOT_ISA::detail
#endif

#endif // INGOT_GENERATED_H
