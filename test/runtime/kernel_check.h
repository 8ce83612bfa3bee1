// Runs a tuned kernel and checks its contract with the epilogue.

#ifndef INGOT_TEST_RUNTIME_KERNEL_CHECK_H
#define INGOT_TEST_RUNTIME_KERNEL_CHECK_H

#include "check.h"
#include "ingot_runtime/kernels/vector/product/block.h"

#include <initializer_list>

using namespace ingot_rt;
using namespace ingot_rt::INGOT_ISA;

// Stands in for the pool with an awkward but repeatable schedule: ranges of one
// to three items, last first, in changing slots. Each test program has one
// file. NOLINTNEXTLINE(misc-definitions-in-headers)
void ingot_rt::ParallelForOnThreads(Env &env, int64_t count, int64_t,
                                    RangeFunction body) {
  for (int64_t turn = 0; count > 0; ++turn) {
    const int64_t begin = max(count - 1 - turn % 3, 0);
    body(begin, count, (turn / 2 + 2) % env.threads);
    count = begin;
  }
}

// Values between -1 and 1.
struct RandomFloats : Guarded<float> {
  explicit RandomFloats(int64_t count) : Guarded(count) {
    static uint32_t state = 1;
    for (float &value : *this) {
      state = state * 1664525 + 1013904223;
      value = float(int32_t(state)) * 0x1p-31f;
    }
  }
};

struct Expectation {
  char description[128];
  int64_t batches, rows, columns;
  int64_t scratch_bytes;
  double tolerance;
};

// Fills `results` through `run(env, scratch, epilogue)`, each exactly once.
template <class Run>
void Collect(const Expectation &expected, int64_t threads, Run run,
             const Guarded<float> &results) {
  const char *name = expected.description;
  CHECK(expected.scratch_bytes % 64 == 0, "%s", name);
  const Guarded<int8_t> scratch(threads * expected.scratch_bytes);
  for (int8_t &byte : scratch)
    byte = -1; // NaN
  const Guarded<int> visits(results.end() - results.begin());
  Env env;
  env.threads = threads;
  run(env, scratch.begin(),
      [&](int64_t batch, int64_t row, int64_t rows, int64_t column,
          int64_t columns, float *tile, int64_t stride) {
        CHECK(rows > 0 && columns > 0 && column % 16 == 0, "%s", name);
        CHECK(columns % 16 == 0 || column + columns == expected.columns, "%s",
              name);
        for (int64_t i = 0; i < rows; ++i)
          for (int64_t j = 0; j < PadToPanels(columns); ++j) {
            const int64_t at =
                (batch * expected.rows + row + i) * expected.columns + column +
                j;
            if (j < columns) {
              results[at] = tile[i * stride + j];
              ++visits[at];
            }
            tile[i * stride + j] = NAN;
          }
      });
  for (const int count : visits)
    CHECK(count == 1, "%s", name);
}

// Compares with `exact(batch, row, column)`, and one thread with three.
template <class Run, class Exact>
void CheckKernel(const Expectation &expected, Run run, Exact exact) {
  const int64_t count = expected.batches * expected.rows * expected.columns;
  const Guarded<float> alone(count);
  const Guarded<float> together(count);
  Collect(expected, 1, run, alone);
  Collect(expected, 3, run, together);
  for (int64_t i = 0; i < count; ++i) {
    const int64_t row = i / expected.columns;
    const double value =
        exact(row / expected.rows, row % expected.rows, i % expected.columns);
    CHECK(Same(alone[i], value) || fabs(alone[i] - value) <= expected.tolerance,
          "%s: element %ld is %g, not %g", expected.description, i, alone[i],
          value);
    CHECK(Same(alone[i], together[i]), "%s", expected.description);
  }
}

// A plain epilogue must give what the same arithmetic gives on the sums that a
// callback gets. The rows of the result have gaps, which must stay as they are.
// A depthwise convolution takes no addend, and adds its taps in another order.
template <class Run>
void CheckPlainEpilogues(const Expectation &expected, bool is_product,
                         Run run) {
  enum Term : uint8_t { kBias = 1, kClamp = 2, kAddend = 4, kInPlace = 8 };
  const int64_t n = expected.columns, stride = n + 3;
  const int64_t rows = expected.batches * expected.rows;
  const int64_t count = max(rows * stride - 3, 0);
  const Guarded<float> sums(rows * n);
  Collect(expected, 1, run, sums);
  const RandomFloats bias(n), addend(count), out(count);
  const Guarded<int8_t> scratch(3 * expected.scratch_bytes);
  const double slack = is_product ? 0 : expected.tolerance;
  if (n > 1)
    bias[1] = NAN;

  for (const int terms : {0, 1, 2, 3, 4, 7, 13}) {
    if ((terms & kAddend) && !is_product)
      continue;
    const float low = terms & kClamp ? -0.25f : -INFINITY;
    const float high = terms & kClamp ? 0.5f : INFINITY;
    for (int64_t i = 0; i < count; ++i)
      out[i] = terms & kInPlace ? addend[i] : -addend[i];
    const float *term = terms & kInPlace ? out.begin() : addend.begin();
    Env env;
    env.threads = terms % 2 ? 3 : 1;
    run(env, scratch.begin(),
        AnyEpilogue(out.begin(), stride, low, high,
                    terms & kBias ? bias.begin() : nullptr,
                    terms & kAddend ? term : nullptr, stride));

    for (int64_t i = 0; i < count; ++i) {
      float value = terms & kInPlace ? addend[i] : -addend[i];
      if (const int64_t column = i % stride; column < n) {
        value = sums[i / stride * n + column];
        value += terms & kBias ? bias[column] : 0;
        value += terms & kAddend ? addend[i] : 0;
        value = value < low ? low : value > high ? high : value;
      }
      CHECK(isnan(value) ? isnan(out[i]) : fabs(out[i] - value) <= slack,
            "%s, terms %d: element %ld is %g, not %g", expected.description,
            terms, i, out[i], value);
    }
  }
}

// For a sum of k products of RandomFloats.
inline double SumTolerance(int64_t k) { return 2e-7 * double(k); }

#endif // INGOT_TEST_RUNTIME_KERNEL_CHECK_H
