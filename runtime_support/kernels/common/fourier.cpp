// A power of two is halved again and again. Any other length becomes a
// convolution with a chirp (Bluestein), which two such transforms do.

#include "ingot_runtime/kernels/common/fourier.h"

#include "ingot_runtime/core/parallel.h"
#include "ingot_runtime/simd/scalar.h"

namespace ingot_rt::INGOT_ISA {
namespace {

constexpr double kPi = 3.14159265358979323846;

struct Complex {
  Complex operator+(Complex z) const { return {re + z.re, im + z.im}; }
  Complex operator-(Complex z) const { return {re - z.re, im - z.im}; }
  Complex operator*(Complex z) const {
    return {re * z.re - im * z.im, re * z.im + im * z.re};
  }
  Complex Conjugate() const { return {re, -im}; }

  double re, im;
};

// The two parts lie apart, so that loops over them become vectors.
struct Array {
  Complex operator[](int64_t i) const { return {re[i], im[i]}; }
  void Set(int64_t i, Complex z) const {
    re[i] = z.re;
    im[i] = z.im;
  }
  Array From(int64_t i) const { return {re + i, im + i}; }

  double *re, *im;
};

Array Take(double *&memory, int64_t count) {
  memory += 2 * count;
  return {memory - 2 * count, memory - count};
}

// exp(-i pi fraction)
Complex Turn(double fraction) {
  return {Cos(kPi * fraction), -Sin(kPi * fraction)};
}

// Entry half + j is Turn(j / half), for each power of two `half` below `size`.
void FindRoots(Array roots, int64_t size) {
  const int64_t half = size / 2;
  for (int64_t j = 0; j < half; ++j) {
    // The second quarter turn is exactly the first, rotated.
    const bool is_first = 2 * j < half;
    const Complex root =
        is_first ? Turn(double(j) / double(half)) : roots[half + j - half / 2];
    roots.Set(half + j, is_first ? root : Complex{root.im, -root.re});
  }
  for (int64_t i = half - 1; i > 0; --i)
    roots.Set(i, roots[2 * i]);
}

template <bool kTurnsFirst>
INGOT_INLINE void
JoinHalves(double *__restrict low_re, double *__restrict low_im,
           double *__restrict high_re, double *__restrict high_im, Array roots,
           int64_t half) {
  for (int64_t j = 0; j < half; ++j) {
    const Complex low = {low_re[j], low_im[j]},
                  given = {high_re[j], high_im[j]};
    const Complex high = kTurnsFirst ? given * roots[j] : given;
    const Complex sum = low + high;
    const Complex difference =
        kTurnsFirst ? low - high : (low - high) * roots[j];
    low_re[j] = sum.re;
    low_im[j] = sum.im;
    high_re[j] = difference.re;
    high_im[j] = difference.im;
  }
}

// Transforms in place. Either the input or the result has the bits of its
// indices reversed.
template <bool kTakesReversed>
void Transform(Array x, int64_t size, Array roots) {
  if (size == 4) {
    constexpr int kOne = kTakesReversed ? 2 : 1, kTwo = 3 - kOne;
    const Complex even = x[0] + x[kTwo], odd = x[kOne] + x[3];
    const Complex first = x[0] - x[kTwo], rest = x[kOne] - x[3];
    const Complex turned = {rest.im, -rest.re};
    x.Set(0, even + odd);
    x.Set(kTwo, first + turned);
    x.Set(kOne, even - odd);
    x.Set(3, first - turned);
  }
  if (size == 1 || size == 4)
    return;
  const int64_t half = size / 2;
  if (!kTakesReversed)
    JoinHalves<false>(x.re, x.im, x.re + half, x.im + half, roots.From(half),
                      half);
  Transform<kTakesReversed>(x, half, roots);
  Transform<kTakesReversed>(x.From(half), half, roots);
  if (kTakesReversed)
    JoinHalves<true>(x.re, x.im, x.re + half, x.im + half, roots.From(half),
                     half);
}

class Plan {
public:
  Plan(int64_t length, double *tables) : length_(length) {
    while (size_ < length)
      size_ *= 2;
    while (HasChirp() && size_ < 2 * length - 1)
      size_ *= 2;
    roots_ = Take(tables, size_);
    FindRoots(roots_, size_);
    if (!HasChirp())
      return;
    chirp_ = Take(tables, length);
    filter_ = Take(tables, size_);
    for (int64_t i = 0; i < size_; ++i)
      filter_.Set(i, {0, 0});
    const Complex scale = {1 / double(size_), 0};
    for (int64_t i = 0, square = 0; i < length;
         square = (square + 2 * i++ + 1) % (2 * length)) {
      chirp_.Set(i, Turn(double(square) / double(length)));
      filter_.Set(i, chirp_[i].Conjugate() * scale);
      filter_.Set((size_ - i) & (size_ - 1), filter_[i]);
    }
    Transform<false>(filter_, size_, roots_);
  }

  // `read(i)` gives an element, and `write(i, z)` takes one of the result.
  template <class Read, class Write>
  void Run(double *scratch, const Read &read, const Write &write) const {
    const Array x = Take(scratch, size_);
    if (!HasChirp()) {
      for (int64_t i = 0, reversed = 0; i < size_; ++i) {
        x.Set(reversed, read(i));
        reversed ^= size_ - (size_ >> (LowestBit(uint32_t(i + 1)) + 1));
      }
      Transform<true>(x, size_, roots_);
      for (int64_t i = 0; i < size_; ++i)
        write(i, x[i]);
      return;
    }
    for (int64_t i = 0; i < size_; ++i)
      x.Set(i, i < length_ ? read(i) * chirp_[i] : Complex{0, 0});
    Transform<false>(x, size_, roots_);
    // Conjugating before and after reverses the transform.
    for (int64_t i = 0; i < size_; ++i)
      x.Set(i, (x[i] * filter_[i]).Conjugate());
    Transform<true>(x, size_, roots_);
    for (int64_t i = 0; i < length_; ++i)
      write(i, x[i].Conjugate() * chirp_[i]);
  }

private:
  bool HasChirp() const { return size_ != length_; }

  int64_t length_, size_ = 1;
  Array roots_ = {}, chirp_ = {}, filter_ = {};
};

} // namespace

template <class T>
void TransformRows(Env &env, const T *re, const T *im, int64_t is_complex,
                   int64_t rows, int64_t length, int64_t scratch_bytes,
                   T *out_re, T *out_im, double *tables, int8_t *scratch) {
  if (rows == 0)
    return;
  const Plan plan(length, tables);
  ParallelFor(
      env, rows, 50 * length, [&](int64_t begin, int64_t end, int64_t slot) {
        for (int64_t first = begin * length; first < end * length;
             first += length)
          plan.Run(
              At<double>(scratch, slot * scratch_bytes),
              [&](int64_t i) {
                return Complex{re[first + i], is_complex ? im[first + i] : T()};
              },
              [&](int64_t i, Complex z) {
                out_re[first + i] = static_cast<T>(z.re);
                out_im[first + i] = static_cast<T>(z.im);
              });
      });
}

template void TransformRows(Env &, const float *, const float *, int64_t,
                            int64_t, int64_t, int64_t, float *, float *,
                            double *, int8_t *);
template void TransformRows(Env &, const double *, const double *, int64_t,
                            int64_t, int64_t, int64_t, double *, double *,
                            double *, int8_t *);

} // namespace ingot_rt::INGOT_ISA
