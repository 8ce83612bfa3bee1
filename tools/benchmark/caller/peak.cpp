// Prints the float32 operations per second that one core can do at most. Build
// it with -march=native.

#include <algorithm>
#include <chrono>
#include <cstdio>

#if defined(__AVX512F__)
constexpr int lanes = 16;
#elif defined(__AVX__)
constexpr int lanes = 8;
#else
constexpr int lanes = 4;
#endif
using Vector = float __attribute__((vector_size(lanes * sizeof(float))));

int main() {
  using Clock = std::chrono::steady_clock;
  // More independent sums than the latency of a multiply-add hides.
  constexpr int chains = 14;
  constexpr int steps = 100000;
  volatile float opaque = 0.5f;
  double best = 0;
  for (int round = 0; round < 1000; ++round) {
    const Vector factor = Vector{} + opaque;
    Vector sums[chains];
    for (Vector &sum : sums)
      sum = Vector{} + opaque;
    const auto start = Clock::now();
    for (int step = 0; step < steps; ++step) {
#pragma GCC unroll 14
      for (Vector &sum : sums)
        sum = sum * factor + factor;
    }
    Vector total = {};
    for (const Vector &sum : sums)
      total += sum;
    for (int lane = 0; lane < lanes; ++lane)
      opaque = total[lane] / (2 * chains);
    const std::chrono::duration<double> seconds = Clock::now() - start;
    best = std::max(best, 2.0 * lanes * chains * steps / seconds.count());
  }
  std::printf("%g\n", best);
}
