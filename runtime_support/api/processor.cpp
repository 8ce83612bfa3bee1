#include "api/processor.h"

#include "core/atomic.h"

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

namespace ingot_rt {
namespace {

#if defined(__x86_64__) || defined(_M_X64)

struct CpuidLeaf {
  uint32_t eax, ebx, ecx, edx;
};

CpuidLeaf Cpuid(uint32_t leaf, uint32_t part = 0) {
  CpuidLeaf result;
#if defined(__GNUC__)
  __cpuid_count(leaf, part, result.eax, result.ebx, result.ecx, result.edx);
#else
  __cpuidex(reinterpret_cast<int *>(&result), int(leaf), int(part));
#endif
  return result;
}

// The registers that the operating system saves.
uint32_t SavedState() {
#if defined(__GNUC__)
  uint32_t low, high;
  __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
  return low;
#else
  return uint32_t(_xgetbv(0));
#endif
}

template <class... Bits>
bool Has(uint32_t word, Bits... bits) {
  return (((word >> bits) & 1) && ...);
}

// The levels are those of the x86-64 psABI.
int32_t DetectIsa() {
  if (Cpuid(0).eax < 7)
    return INGOT_ISA_BASELINE;
  // SSE3, SSSE3, FMA, CX16, SSE4.1, SSE4.2, MOVBE, POPCNT, OSXSAVE, AVX, F16C.
  if (!Has(Cpuid(1).ecx, 0, 9, 12, 13, 19, 20, 22, 23, 27, 28, 29))
    return INGOT_ISA_BASELINE;
  const uint32_t state = SavedState();
  const uint32_t extended = Cpuid(7).ebx;
  // XMM and YMM; BMI1, AVX2, BMI2; LAHF, LZCNT.
  if (!Has(state, 1, 2) || !Has(extended, 3, 5, 8) ||
      !Has(Cpuid(0x80000001).ecx, 0, 5))
    return INGOT_ISA_BASELINE;
  // Masks and ZMM; AVX-512 F, DQ, CD, BW, VL.
  if (!Has(state, 5, 6, 7) || !Has(extended, 16, 17, 28, 30, 31))
    return INGOT_ISA_AVX2;
  if (!Has(Cpuid(7).ecx, 11))
    return INGOT_ISA_AVX512;
  return Cpuid(7).eax >= 1 && Has(Cpuid(7, 1).eax, 5) ? INGOT_ISA_AVX512_BF16
                                                      : INGOT_ISA_AVX512_VNNI;
}

// The first four letters of the maker's name.
int32_t DetectVendor() { return int32_t(Cpuid(0).ebx); }

// cpuid takes microseconds in a virtual machine.
template <int32_t (*Detect)()>
int32_t DetectOnce() {
  static int32_t cached = 0;
  int32_t value = LoadRelaxed(&cached);
  if (INGOT_RARELY(value == 0)) {
    value = Detect();
    CompareExchange(&cached, 0, value);
  }
  return value;
}

int32_t ProcessorIsa() { return DetectOnce<DetectIsa>(); }

bool IsZenWithAvx512() {
  constexpr int32_t kAmd = 0x68747541; // "Auth", of "AuthenticAMD".
  return ProcessorIsa() >= INGOT_ISA_AVX512 &&
         DetectOnce<DetectVendor>() == kAmd;
}

#elif defined(__aarch64__) && defined(__linux__)

int32_t ProcessorIsa() {
  constexpr unsigned long kDotProducts = 1 << 20;
  return getauxval(AT_HWCAP) & kDotProducts ? INGOT_ISA_NEON_DOT
                                            : INGOT_ISA_BASELINE;
}

#else

int32_t ProcessorIsa() { return INGOT_ISA_BASELINE; }

#endif

const Variant *ChooseVariant(const Model &model, int32_t max_isa) {
  int32_t limit = ProcessorIsa();
  if (max_isa != INGOT_ISA_BEST && max_isa < limit)
    limit = max_isa;
  for (int32_t i = 0; i < model.variant_count; ++i)
    if (model.variants[i].isa <= limit)
      return &model.variants[i];
  return nullptr;
}

} // namespace

const Variant *RequireVariant(Env &env, int32_t max_isa) {
  const Variant *variant = ChooseVariant(*env.model, max_isa);
  if (!variant)
    Fail(env, INGOT_ERROR_PROCESSOR,
         "the model was compiled for a newer processor, or for more than the "
         "context's max_isa; compile it without --cpu");
  return variant;
}

int32_t ChosenIsa(const Model &model, const ingot_context *context) {
  const Variant *variant = ChooseVariant(
      model, context ? context->max_isa : int32_t(INGOT_ISA_BEST));
  return variant ? variant->isa : 0;
}

// It takes a core that can wait for many lines of its first-level cache at
// once.
bool PrefersOneStream() {
#if defined(__x86_64__) || defined(_M_X64)
  return IsZenWithAvx512();
#else
  return false;
#endif
}

} // namespace ingot_rt
