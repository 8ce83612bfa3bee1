// The runtime functions that kernels may call on bare metal, where the files of
// this folder take the place of those with the same path in its parent.

#ifndef INGOT_FIRMWARE_KERNELS_KERNELS_H
#define INGOT_FIRMWARE_KERNELS_KERNELS_H

#include "kernels/list.h"
#include "kernels/nonzero.h"
#include "kernels/random.h"
#include "kernels/scalar_depthwise.h"
#include "kernels/scalar_integer_depthwise.h"
#include "kernels/scalar_integer_product.h"
#include "kernels/scalar_product.h"
#include "kernels/suppression.h"
#include "kernels/top.h"
#include "kernels/unique.h"

#endif // INGOT_FIRMWARE_KERNELS_KERNELS_H
