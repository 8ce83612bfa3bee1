// With one lane, simd.h holds the conversions, loads and stores too.

#ifndef INGOT_FIRMWARE_SIMD_CONVERT_H
#define INGOT_FIRMWARE_SIMD_CONVERT_H

#include "simd/simd.h"

#endif // INGOT_FIRMWARE_SIMD_CONVERT_H
