#include "ingot_runtime/kernels/scalar/product.h"

#include "ingot_runtime/kernels/scalar/float_sums.h"

namespace ingot_rt::INGOT_ISA {

INGOT_SHARED void ScalarMatMul(Env &, int64_t m, int64_t n, int64_t k,
                               const float *a, int64_t a_row_stride,
                               const float *b, int8_t *scratch,
                               Epilogue epilogue) {
  MultiplyFloats(int(m), int(n), int(k), a, int(a_row_stride),
                 FloatColumns<PlainWeights>{b}, scratch, epilogue);
}

INGOT_SHARED void ScalarConv(Env &, ConvShape shape, const float *x,
                             const float *w, int8_t *scratch,
                             Epilogue epilogue) {
  ConvolveFloats(shape, x, FloatColumns<PlainWeights>{w}, scratch, epilogue);
}

} // namespace ingot_rt::INGOT_ISA
