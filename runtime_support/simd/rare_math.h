// The elementary functions that vector_math.h leaves out of line.

#ifndef INGOT_SIMD_RARE_MATH_H
#define INGOT_SIMD_RARE_MATH_H

#include "ingot_runtime/simd/vector_math.h"

namespace ingot_rt::INGOT_ISA {

VF ExpM1(VF x);
VF Log(VF x);
VF Log1p(VF x);
VF Sin(VF x);
VF Cos(VF x);
VF Tan(VF x);
VF Asin(VF x);
VF Acos(VF x);
VF Atan(VF x);
VF Sinh(VF x);
VF Cosh(VF x);
VF Asinh(VF x);
VF Acosh(VF x);
VF Atanh(VF x);
VF Pow(VF x, VF y);
VF Fmod(VF x, VF y);

inline float ExpM1(float x) { return FirstLane(ExpM1(Splat(x))); }
inline float Log(float x) { return FirstLane(Log(Splat(x))); }
inline float Log1p(float x) { return FirstLane(Log1p(Splat(x))); }
inline float Sin(float x) { return FirstLane(Sin(Splat(x))); }
inline float Cos(float x) { return FirstLane(Cos(Splat(x))); }
inline float Sinh(float x) { return FirstLane(Sinh(Splat(x))); }
inline float Cosh(float x) { return FirstLane(Cosh(Splat(x))); }
inline float Asinh(float x) { return FirstLane(Asinh(Splat(x))); }
inline float Acosh(float x) { return FirstLane(Acosh(Splat(x))); }
inline float Atanh(float x) { return FirstLane(Atanh(Splat(x))); }
inline float Tan(float x) { return INGOT_C(tanf)(x); }
inline float Asin(float x) { return INGOT_C(asinf)(x); }
inline float Acos(float x) { return INGOT_C(acosf)(x); }
inline float Atan(float x) { return INGOT_C(atanf)(x); }
inline float Pow(float x, float y) { return INGOT_C(powf)(x, y); }
inline float Fmod(float x, float y) { return INGOT_C(fmodf)(x, y); }

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_SIMD_RARE_MATH_H
