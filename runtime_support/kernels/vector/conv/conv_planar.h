#ifndef INGOT_KERNELS_VECTOR_CONV_CONV_PLANAR_H
#define INGOT_KERNELS_VECTOR_CONV_CONV_PLANAR_H

#include "ingot_runtime/kernels/common/operands.h"

namespace ingot_rt::INGOT_ISA {

// Any convolution, with lanes along the image. It takes `chunk` of the `groups`
// at a time, which divides them.
//
// The batch axes of `x` are the image, the plane and the row; its rows are
// pixels and its columns channels. Those of `w` are the three axes of the
// window; its rows are the channels of a group and its columns filters.
//
// For the epilogue a batch is an image, and a row one of its output pixels. A
// tile has the filters of `chunk` groups, and is transposed: its stride is that
// of columns, and its rows are neighbours.
void ConvPlanar(Env &env, ConvShape shape, ConvDepth depth, int64_t groups,
                int64_t chunk, Matrix x, Matrix w, int8_t *scratch,
                Epilogue epilogue);

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_KERNELS_VECTOR_CONV_CONV_PLANAR_H
