// ONNX's NonMaxSuppression.

#ifndef INGOT_KERNELS_COMMON_SUPPRESSION_H
#define INGOT_KERNELS_COMMON_SUPPRESSION_H

#include "ingot_runtime/core/env.h"
#include "ingot_runtime/simd/config.h"

namespace ingot_rt::INGOT_ISA {

// Keeps at most `most` boxes for each image and class. Writes image, class and
// box for each, and gives their number. `scratch` has an entry for each box,
// and three for each of `most`.
int64_t SuppressOverlaps(Env &env, const char *node, const float *boxes,
                         const float *scores, int64_t images, int64_t classes,
                         int64_t box_count, int64_t most,
                         const float *overlap_threshold,
                         const float *score_threshold,
                         int64_t has_score_threshold, int64_t is_centered,
                         int64_t *selected, int64_t *scratch);

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_COMMON_SUPPRESSION_H
