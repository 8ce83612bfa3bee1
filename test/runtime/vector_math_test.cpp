// Holds the float functions to the errors that vector_math.h states, against
// the C library in double precision. An argument gives the step between the bit
// patterns that are tried; 1 tries them all.

#include "check.h"
#include "ingot_runtime/simd/rare_math.h"

#include <float.h>
#include <initializer_list>

using namespace ingot_rt::INGOT_ISA;

namespace {

struct Function {
  const char *name;
  VF (*vector)(VF);
  float (*scalar)(float);
  double (*exact)(double);
  double ulps;
  bool in_ulps_of_argument = false;
};

#define FUNCTION(F, ...) {#F, F, F, F, __VA_ARGS__}
const Function kFunctions[] = {
    FUNCTION(Exp, 2),        FUNCTION(Log, 2),
    FUNCTION(Tan, 2),        FUNCTION(Asin, 2),
    FUNCTION(Acos, 2),       FUNCTION(Atan, 2),
    FUNCTION(ExpM1, 4),      FUNCTION(Log1p, 4),
    FUNCTION(Sigmoid, 4),    FUNCTION(Tanh, 4),
    FUNCTION(Erf, 4),        FUNCTION(Sin, 4),
    FUNCTION(Cos, 4),        FUNCTION(Sinh, 4),
    FUNCTION(Cosh, 4),       FUNCTION(Asinh, 4),
    FUNCTION(Acosh, 4),      FUNCTION(Atanh, 4),
    FUNCTION(Gelu, 2, true), FUNCTION(GeluTanh, 2, true),
};

constexpr float kSpecial[] = {
    0,          1,           kFlushesDenormals ? 1e-9f : FLT_TRUE_MIN,
    FLT_MIN,    FLT_MAX,     INFINITY,
    NAN,        0.99999994f, 1.0000001f,
    1.5707964f, 3.1415927f,  252.89821f,
    88.72283f,  88.72284f,   89.41598f,
    103.9f};

// The error of `actual`, in units of the last place of `scale`.
double Error(float actual, double exact, double scale) {
  if (!isfinite(actual) || !isfinite(float(exact)))
    return Same(actual, float(exact)) ? 0 : INFINITY;
  int exponent = 0;
  frexp(fmin(fmax(fabs(scale), FLT_MIN), FLT_MAX), &exponent);
  return fabs(actual - exact) / ldexp(1, exponent - 24);
}

double TestAt(const Function &function, float x) {
  // The other lanes hold a value that takes other paths.
  const float actual =
      FirstLane(function.vector(Select(FirstN(1), Splat(x), Splat(1e9f))));
  const double exact = function.exact(x);
  if (kFlushesDenormals && x != 0 && fmin(fabs(x), fabs(exact)) < 4 * FLT_MIN)
    return 0;
  const double error =
      Error(actual, exact, function.in_ulps_of_argument ? x : exact);
  CHECK(error <= function.ulps, "%s(%a) is %g ulp off", function.name, x,
        error);
  CHECK(Same(actual, function.scalar(x)), "%s(%a)", function.name, x);
  if (x == 0 && !function.in_ulps_of_argument)
    CHECK(Same(actual, exact) || exact != 0, "%s(%g)", function.name, x);
  return error;
}

// Each lane of a bundle gives what a single value does.
template <class Apply>
void TestBundles(const char *name, Apply apply) {
  for (int64_t count = 1; count <= BundleLanes(); ++count) {
    const Guarded<float> x(count), y(count);
    for (int64_t i = 0; i < count; ++i)
      x[i] = i % 2 ? kSpecial[(i + count) % 16] : float(i - count) * 0.3f;
    StoreBundleFirst(apply(LoadBundleFirst(x.begin(), count)), y.begin(),
                     count);
    for (int64_t i = 0; i < count; ++i)
      CHECK(Same(y[i], apply(x[i])), "%s(%a) in a bundle", name, x[i]);
  }
}

void TestBinaryFunctions() {
  for (const float x : kSpecial)
    for (const float y : {-3.0f, 0.0f, 0.5f, 2.0f, INFINITY, NAN}) {
      const double power = pow(double(-x), double(y));
      const double rest = fmod(double(-x), double(y));
      CHECK(Error(FirstLane(Pow(Splat(-x), Splat(y))), power, power) <= 2,
            "%g, %g", -x, y);
      CHECK(Same(FirstLane(Fmod(Splat(-x), Splat(y))), rest), "%g, %g", -x, y);
    }
}

} // namespace

int main(int argc, char **argv) {
  const int64_t step = argc > 1 ? strtol(argv[1], nullptr, 10) : 65521;
  for (const Function &function : kFunctions) {
    double worst = 0;
    for (const float x : kSpecial)
      worst = fmax(worst, fmax(TestAt(function, x), TestAt(function, -x)));
    for (int64_t bits = INT32_MIN; bits <= INT32_MAX; bits += step)
      worst = fmax(worst, TestAt(function, FloatOfBits(int32_t(bits))));
    for (int i = -10000; i < 10000; ++i)
      worst = fmax(worst, TestAt(function, float(i) * 0.00107f));
    printf("%-8s %.2f ulp\n", function.name, worst);
  }
  TestBundles("Exp", [](auto x) { return Exp(x); });
  TestBundles("Sigmoid", [](auto x) { return Sigmoid(x); });
  TestBundles("Tanh", [](auto x) { return Tanh(x); });
  TestBundles("Erf", [](auto x) { return Erf(x); });
  TestBundles("Gelu", [](auto x) { return Gelu(x); });
  TestBundles("GeluTanh", [](auto x) { return GeluTanh(x); });
  TestBinaryFunctions();
  return ExitStatus();
}
