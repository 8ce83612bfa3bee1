#include "ingot_runtime/api/processor.h"

#include "ingot_runtime/core/atomic.h"

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

namespace ingot_rt {
namespace {

// The words that instruction_sets.def names. Those of other processors stay 0.
struct Features {
  uint64_t leaf1_c, leaf7_b, leaf7_c, leaf7_1_a, extended_c, saved_state;
  uint64_t hwcap, hwcap2;
};

#if defined(__x86_64__) || defined(_M_X64)
#define INGOT_READS_FEATURES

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

Features ReadFeatures() {
  constexpr uint32_t kSavesState = 1 << 27;
  Features has = {};
  if (Cpuid(0).eax < 7)
    return has;
  const CpuidLeaf leaf7 = Cpuid(7);
  has.leaf1_c = Cpuid(1).ecx;
  has.leaf7_b = leaf7.ebx;
  has.leaf7_c = leaf7.ecx;
  has.leaf7_1_a = leaf7.eax >= 1 ? Cpuid(7, 1).eax : 0;
  has.extended_c = Cpuid(0x80000001).ecx;
  has.saved_state = has.leaf1_c & kSavesState ? SavedState() : 0;
  return has;
}

// The size of the data cache at a level, or 0. A processor describes its caches
// in one of two leaves, and leaves the other empty.
int64_t CacheBytes(uint32_t level) {
  constexpr uint32_t kLeaves[] = {4, 0x8000001d};
  constexpr uint32_t kMostCaches = 8, kInstructions = 2;
  for (const uint32_t leaf : kLeaves) {
    if (Cpuid(leaf & 0x80000000).eax < leaf)
      continue;
    for (uint32_t i = 0; i < kMostCaches; ++i) {
      const CpuidLeaf cache = Cpuid(leaf, i);
      const uint32_t type = cache.eax & 31;
      if (type == 0)
        break;
      // Ways, partitions, the bytes of a line, and sets.
      if (type != kInstructions && (cache.eax >> 5 & 7) == level)
        return int64_t((cache.ebx >> 22) + 1) * ((cache.ebx >> 12 & 1023) + 1) *
               ((cache.ebx & 4095) + 1) * (int64_t(cache.ecx) + 1);
    }
  }
  return 0;
}

#elif defined(__aarch64__) && defined(__linux__)
#define INGOT_READS_FEATURES

Features ReadFeatures() {
  constexpr unsigned long kSecondWord =
      26; // AT_HWCAP2, which old headers lack.
  Features has = {};
  has.hwcap = getauxval(AT_HWCAP);
  has.hwcap2 = getauxval(kSecondWord);
  return has;
}

int64_t CacheBytes(uint32_t) { return 0; }

#endif

#ifdef INGOT_READS_FEATURES

// Asking the processor takes microseconds in a virtual machine. No answer is 0.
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

enum class Row : uint8_t {
#define INGOT_SET(name, ...) name,
#include "ingot_runtime/api/instruction_sets.def"
};

constexpr int32_t Bit(Row row) { return 1 << int(row); }

int32_t DetectSets() {
  const Features has = ReadFeatures();
  int32_t sets = Bit(Row::baseline);
#define INGOT_NEEDS(feature, word, bit) &&(has.word >> (bit) & 1)
#define INGOT_SET(name, number, arch, fallback, products, flags, needs)        \
  if ((sets & Bit(Row::fallback)) needs)                                       \
    sets |= Bit(Row::name);
#include "ingot_runtime/api/instruction_sets.def"
  return sets;
}

bool Supports(int32_t isa) {
  switch (isa) {
#define INGOT_SET(name, number, ...)                                           \
  case number:                                                                 \
    return DetectOnce<DetectSets>() & Bit(Row::name);
#include "ingot_runtime/api/instruction_sets.def"
  default:
    return false;
  }
}

// One stream takes a core that can wait for many lines of its first-level cache
// at once. No feature says so, but it has paid on the cores that have bfloat16
// products and at most 1 MB in their second level. It starts beyond the third.
int32_t DetectOneStreamKilobytes() {
  const bool pays = Supports(INGOT_ISA_AVX512_BF16) && CacheBytes(2) <= 1 << 20;
  const int64_t kilobytes = pays ? CacheBytes(3) >> 10 : 0;
  return kilobytes > 0 ? int32_t(kilobytes) : -1;
}

#else

bool Supports(int32_t isa) { return isa == INGOT_ISA_BASELINE; }

#endif

const Variant *ChooseVariant(const Model &model, int32_t max_isa) {
  for (int32_t i = 0; i < model.variant_count; ++i)
    if (const int32_t isa = model.variants[i].isa;
        (max_isa == INGOT_ISA_BEST || isa <= max_isa) && Supports(isa))
      return &model.variants[i];
  return nullptr;
}

} // namespace

INGOT_SHARED const Variant *RequireVariant(Env &env, int32_t max_isa) {
  const Variant *variant = ChooseVariant(*env.model, max_isa);
  if (!variant)
    Fail(env, INGOT_ERROR_PROCESSOR,
         "the model was compiled for a newer processor, or for more than the "
         "context's max_isa; compile it without --cpu");
  return variant;
}

INGOT_SHARED int32_t ChosenIsa(const Model &model,
                               const ingot_context *context) {
  const Variant *variant = ChooseVariant(
      model, context ? context->max_isa : int32_t(INGOT_ISA_BEST));
  return variant ? variant->isa : 0;
}

INGOT_SHARED int64_t GetOneStreamBytes() {
#ifdef INGOT_READS_FEATURES
  if (const int32_t kilobytes = DetectOnce<DetectOneStreamKilobytes>();
      kilobytes > 0)
    return int64_t(kilobytes) << 10;
#endif
  return INT64_MAX;
}

} // namespace ingot_rt
