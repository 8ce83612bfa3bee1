// Loads and stores of float, int32_t, int16_t and int8_t, at any alignment.
// Narrow loads extend the sign and narrow stores truncate. A lane that is left
// out reads as 0, and its memory need not exist.

#ifndef INGOT_SIMD_VECTOR_MEMORY_H
#define INGOT_SIMD_VECTOR_MEMORY_H

#include "ingot_runtime/simd/vector/simd.h"

namespace ingot_rt::INGOT_ISA {

namespace detail {

template <class T>
using TagOf = hn::Rebind<T, FloatTag>;

template <class T>
using VectorOf = hwy::If<hwy::IsFloat<T>(), VF, VI>;

template <class T>
INGOT_INLINE VectorOf<T> Widen(hn::Vec<TagOf<T>> v) {
  if constexpr (sizeof(T) == 4)
    return {v};
  else
    return {hn::PromoteTo(IntTag(), v)};
}

template <class T>
INGOT_INLINE hn::Vec<TagOf<T>> Narrow(VectorOf<T> v) {
  if constexpr (sizeof(T) == 4) {
    return v.raw;
  } else {
#if defined(__clang__) && HWY_TARGET == HWY_AVX2
    // In this form it cancels against a widening load or comparison before it.
    using Words = int32_t __attribute__((ext_vector_type(kLanes)));
    using Few = T __attribute__((ext_vector_type(kLanes)));
    const Few few =
        __builtin_convertvector(__builtin_bit_cast(Words, v.raw.raw), Few);
    return hn::LoadU(TagOf<T>(), reinterpret_cast<const T *>(&few));
#else
    return hn::BitCast(
        TagOf<T>(), hn::TruncateTo(TagOf<hwy::MakeUnsigned<T>>(), Unsigned(v)));
#endif
  }
}

template <class T>
INGOT_INLINE hn::Mask<TagOf<T>> NarrowMask(Mask m) {
  if constexpr (sizeof(T) == 4)
    return hn::RebindMask(TagOf<T>(), m.raw);
  else
    return hn::DemoteMaskTo(TagOf<T>(), IntTag(), IntMask(m));
}

// Stores n lanes, fewer than all, in pieces of halving size. AVX2's masked
// store takes some 20 cycles on AMD's processors.
template <class D>
INGOT_INLINE void StorePieces(hn::Vec<D> v, D, hn::TFromD<D> *p, int64_t n) {
  if constexpr (constexpr int64_t kHalf = hn::MaxLanes(D()) / 2; kHalf > 0) {
    const hn::Half<D> half;
    if (n < kHalf)
      return StorePieces(hn::LowerHalf(half, v), half, p, n);
    hn::StoreU(hn::LowerHalf(half, v), half, p);
    StorePieces(hn::UpperHalf(half, v), half, p + kHalf, n - kHalf);
  }
}

// The loads to match, which can take their data from those stores at once.
template <class D>
INGOT_INLINE hn::Vec<D> LoadPieces(D d, const hn::TFromD<D> *p, int64_t n) {
  if constexpr (constexpr int64_t kHalf = hn::MaxLanes(D()) / 2; kHalf > 0) {
    const hn::Half<D> half;
    if (n < kHalf)
      return hn::ZeroExtendVector(d, LoadPieces(half, p, n));
    return hn::Combine(d, LoadPieces(half, p + kHalf, n - kHalf),
                       hn::LoadU(half, p));
  } else {
    return hn::Zero(d);
  }
}

// The slow paths stay out of line, to keep generated code small.

template <class T>
INGOT_NOINLINE VectorOf<T> LoadFew(const T *p, int64_t n) {
  return Widen<T>(hn::LoadN(TagOf<T>(), p, static_cast<size_t>(n)));
}

template <class T>
INGOT_NOINLINE void StoreFew(VectorOf<T> v, T *p, int64_t n) {
  StorePieces(Narrow<T>(v), TagOf<T>(), p, n);
}

template <class T>
INGOT_NOINLINE VectorOf<T> LoadEachLane(const T *p, int64_t stride, Mask m) {
  if (ReduceAnd(m)) {
    T all[kLanes];
    INGOT_UNROLL
    for (int64_t lane = 0; lane < kLanes; ++lane)
      all[lane] = p[lane * stride];
    return Widen<T>(hn::LoadU(TagOf<T>(), all));
  }
  T lanes[kLanes] = {};
  for (uint32_t bits = MaskBits(m); bits; bits &= bits - 1) {
    const int lane = LowestBit(bits);
    lanes[lane] = p[lane * stride];
  }
  return Widen<T>(hn::LoadU(TagOf<T>(), lanes));
}

template <class T>
INGOT_NOINLINE void StoreEachLane(VectorOf<T> v, T *p, int64_t stride, Mask m) {
  T lanes[kLanes];
  hn::StoreU(Narrow<T>(v), TagOf<T>(), lanes);
  if (ReduceAnd(m)) {
    INGOT_UNROLL
    for (int64_t lane = 0; lane < kLanes; ++lane)
      p[lane * stride] = lanes[lane];
    return;
  }
  for (uint32_t bits = MaskBits(m); bits; bits &= bits - 1) {
    const int lane = LowestBit(bits);
    p[lane * stride] = lanes[lane];
  }
}

template <class T>
constexpr bool kHasMaskedLoad = HWY_TARGET == HWY_AVX2 && sizeof(T) == 4;

// Some lane of `m` must be set. Not every processor promises that AVX2's masked
// load never faults on the others, so they have to share that lane's page.
template <class T>
INGOT_INLINE VectorOf<T> LoadSomeLanes(const T *p, Mask m) {
  if constexpr (kHasMaskedLoad<T>) {
    constexpr uintptr_t kPage = 4096;
    const uintptr_t offset = reinterpret_cast<uintptr_t>(p) % kPage;
    if (!INGOT_RARELY(offset > kPage - kLanes * sizeof(T)))
      return {hn::MaskedLoad(NarrowMask<T>(m), TagOf<T>(), p)};
  }
  return LoadEachLane(p, 1, m);
}

} // namespace detail

template <class T>
INGOT_INLINE detail::VectorOf<T> Load(const T *p) {
  return detail::Widen<T>(hn::LoadU(detail::TagOf<T>(), p));
}

template <class T>
INGOT_INLINE void Store(detail::VectorOf<T> v, T *p) {
  hn::StoreU(detail::Narrow<T>(v), detail::TagOf<T>(), p);
}

template <class T>
INGOT_INLINE detail::VectorOf<T> LoadMasked(const T *p, Mask m) {
  if constexpr (kIsAvx512)
    return detail::Widen<T>(
        hn::MaskedLoad(detail::NarrowMask<T>(m), detail::TagOf<T>(), p));
  else
    return ReduceAnd(m)  ? Load(p)
           : ReduceOr(m) ? detail::LoadSomeLanes(p, m)
                         : detail::VectorOf<T>{Splat(T())};
}

template <class T>
INGOT_INLINE void StoreMasked(detail::VectorOf<T> v, T *p, Mask m) {
  if constexpr (kIsAvx512)
    hn::BlendedStore(detail::Narrow<T>(v), detail::NarrowMask<T>(m),
                     detail::TagOf<T>(), p);
  else if (ReduceAnd(m))
    Store(v, p);
  else
    detail::StoreEachLane(v, p, 1, m);
}

// The first n lanes, where n is positive and may exceed Lanes().
template <class T>
INGOT_INLINE detail::VectorOf<T> LoadFirst(const T *p, int64_t n) {
  if constexpr (kIsAvx512)
    return LoadMasked(p, FirstN(n));
  else if (INGOT_IS_CONSTANT(n) && n < kLanes)
    return detail::Widen<T>(detail::LoadPieces(detail::TagOf<T>(), p, n));
  else if (!INGOT_RARELY(n < kLanes))
    return Load(p);
  else if constexpr (detail::kHasMaskedLoad<T>)
    return detail::LoadSomeLanes(p, FirstN(n));
  else
    return detail::LoadFew(p, n);
}

template <class T>
INGOT_INLINE void StoreFirst(detail::VectorOf<T> v, T *p, int64_t n) {
  if constexpr (kIsAvx512)
    StoreMasked(v, p, FirstN(n));
  else if (INGOT_IS_CONSTANT(n) && n < kLanes)
    detail::StorePieces(detail::Narrow<T>(v), detail::TagOf<T>(), p, n);
  else if (INGOT_RARELY(n < kLanes))
    detail::StoreFew(v, p, n);
  else
    Store(v, p);
}

namespace detail {

// For AVX-512 and a small stride: loads all from the first lane of the mask to
// its last, and picks among that.
template <class T>
INGOT_INLINE VectorOf<T> LoadAndPick(const T *p, int64_t stride, Mask m) {
  const uint32_t lanes = MaskBits(m);
  const hn::DFromV<decltype(VectorOf<T>::raw)> tag;
  const VI places = Mul(Iota(), Splat(static_cast<int32_t>(stride)));
  const auto sources =
      hn::IndicesFromVec(tag, And(places, Splat(int32_t{kLanes - 1})).raw);
  uint64_t wanted = 0;
  if (lanes != 0)
    wanted = (uint64_t{2} << (31 - hwy::Num0BitsAboveMS1Bit_Nonzero32(lanes)) *
                                 stride) -
             (uint64_t{1} << LowestBit(lanes) * stride);
  VectorOf<T> picked = Splat(T());
  INGOT_UNROLL
  for (int32_t part = 0; part < 4; ++part, wanted >>= kLanes) {
    if (part >= stride)
      break;
    const uint8_t bits[8] = {static_cast<uint8_t>(wanted),
                             static_cast<uint8_t>(wanted >> 8)};
    const VectorOf<T> v =
        LoadMasked(p + part * kLanes, Mask{hn::LoadMaskBits(FloatTag(), bits)});
    picked = Select(Ge(places, Splat(part * int32_t{kLanes})),
                    VectorOf<T>{hn::TableLookupLanes(v.raw, sources)}, picked);
  }
  return Select(m, picked, VectorOf<T>(Splat(T())));
}

INGOT_INLINE VF LoadEveryOther(const float *p, Mask m) {
  if (!ReduceAnd(m)) {
    if constexpr (!kHasMaskedLoad<float>)
      return LoadEachLane(p, 2, m);
    const VF wanted = {hn::VecFromMask(FloatTag(), m.raw)}, none = Splat(0.0f);
    return EvenLanes(
        LoadMasked(p, {hn::MaskFromVec(ZipLower(wanted, none).raw)}),
        LoadMasked(p + kLanes, {hn::MaskFromVec(ZipUpper(wanted, none).raw)}));
  }
  // The second load starts one early, so as to end at the last wanted element.
  return EvenLanes(Load(p), {hn::DupOdd(Load(p + kLanes - 1).raw)});
}

// Spreads the lanes over `stride` vectors, and stores each under a mask.
template <class T>
INGOT_INLINE void StoreSpread(VectorOf<T> v, T *p, int64_t stride) {
  const hn::DFromV<decltype(v.raw)> tag;
  INGOT_UNROLL
  for (int64_t first = 0; first < stride * kLanes; first += kLanes) {
    int32_t sources[kLanes], gaps[kLanes];
    INGOT_UNROLL
    for (int64_t lane = 0; lane < kLanes; ++lane) {
      sources[lane] = static_cast<int32_t>((first + lane) / stride);
      gaps[lane] = static_cast<int32_t>((first + lane) % stride);
    }
    StoreMasked(VectorOf<T>{hn::TableLookupLanes(
                    v.raw, hn::SetTableIndices(tag, sources))},
                p + first, Eq(Load(gaps), Splat(0)));
  }
}

} // namespace detail

// Lane i is p[i * stride].
template <class T>
INGOT_INLINE detail::VectorOf<T> LoadStrided(const T *p, int64_t stride,
                                             Mask m) {
  if (stride == 1)
    return LoadMasked(p, m);
  if (stride == 0)
    return Select(m, Splat(ReduceOr(m) ? *p : T()), Splat(T()));
  if (INGOT_IS_CONSTANT(stride) && stride == -1 && ReduceAnd(m)) {
    const auto v = Load(p - (kLanes - 1)).raw;
    return {hn::Reverse(hn::DFromV<decltype(v)>(), v)};
  }
  if constexpr (kIsAvx512) {
    if (stride == 2 || (INGOT_IS_CONSTANT(stride) && stride > 2 && stride <= 4))
      return detail::LoadAndPick(p, INGOT_IS_CONSTANT(stride) ? stride : 2, m);
  } else if constexpr (hwy::IsFloat<T>()) {
    if (stride == 2)
      return detail::LoadEveryOther(p, m);
  }
  return detail::LoadEachLane(p, stride, m);
}

// With a stride of 0 the last lane of the mask wins.
template <class T>
INGOT_INLINE void StoreStrided(detail::VectorOf<T> v, T *p, int64_t stride,
                               Mask m) {
  if (stride == 1)
    StoreMasked(v, p, m);
  else if (kIsAvx512 && INGOT_IS_CONSTANT(stride) && stride > 1 &&
           stride <= 4 && ReduceAnd(m))
    detail::StoreSpread(v, p, stride);
  else
    detail::StoreEachLane(v, p, stride, m);
}

namespace detail {
template <class D>
INGOT_INLINE void StoreSumOfBlocks(hn::Vec<D> v, D d, float *p) {
  if constexpr (hn::MaxLanes(D()) == 4) {
    hn::StoreU(v, d, p);
  } else {
    const hn::Half<D> half;
    StoreSumOfBlocks(hn::Add(hn::LowerHalf(half, v), hn::UpperHalf(half, v)),
                     half, p);
  }
}
} // namespace detail

// p[i] is the sum of the lanes of v[i].
INGOT_INLINE void StoreSumsOfFour(const VF (&v)[4], float *p) {
  const FloatTag tag;
  const auto fold = [&](auto a, auto b) {
    return hn::Add(hn::InterleaveLower(tag, a, b),
                   hn::InterleaveUpper(tag, a, b));
  };
  detail::StoreSumOfBlocks(
      fold(fold(v[0].raw, v[2].raw), fold(v[1].raw, v[3].raw)), tag, p);
}

} // namespace ingot_rt::INGOT_ISA

#endif // INGOT_SIMD_VECTOR_MEMORY_H
