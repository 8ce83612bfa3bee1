//===- Target.cpp - The machine that a model is built for -----------------===//

#include "codegen/Target.h"

#include "llvm/TargetParser/AArch64TargetParser.h"
#include "llvm/TargetParser/ARMTargetParser.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/RISCVISAInfo.h"
#include "llvm/TargetParser/RISCVTargetParser.h"
#include "llvm/TargetParser/X86TargetParser.h"

using namespace ingot;
using llvm::Triple;

ArrayRef<InstructionSet> ingot::getInstructionSets() {
#define INGOT_NEEDS(feature, word, bit) feature,
#define INGOT_SET(name, number, arch, fallback, products, flags, needs)        \
  {#name, number, Triple::arch, #fallback, rt::Products::products,             \
   flags, {needs}},
  static const InstructionSet sets[] = {
#include "runtime_support/api/instruction_sets.def"
  };
  return sets;
}

const InstructionSet &InstructionSet::getFallback() const {
  return *llvm::find_if(getInstructionSets(), [&](const InstructionSet &set) {
    return set.name == fallback;
  });
}

static llvm::Error unknownCpu(StringRef cpu, const Triple &triple,
                              StringRef examples) {
  return llvm::createStringError("unknown CPU '" + cpu + "' for " +
                                 triple.str() + "; pass --cpu with a name " +
                                 "that clang knows, such as " + examples);
}

static llvm::StringMap<bool> getX86Features(StringRef cpu) {
  if (cpu == "native")
    return llvm::sys::getHostCPUFeatures();
  SmallVector<StringRef> names;
  llvm::X86::getFeaturesForCPU(cpu, names);
  llvm::StringMap<bool> features;
  for (StringRef name : names) {
    features[name] = true;
    llvm::X86::updateImpliedFeatures(name, /*Enabled=*/true, features);
  }
  return features;
}

static bool supports(const llvm::StringMap<bool> &features,
                     const InstructionSet &set) {
  return set.isBaseline() || (supports(features, set.getFallback()) &&
                              llvm::all_of(set.features, [&](StringRef name) {
                                return features.lookup(name);
                              }));
}

/// A named processor gets the best set that it supports, and no flags of its
/// own: the library can then check at run time for all that it needs.
static llvm::Error addX86(Target &target, StringRef cpu) {
  target.commonFlags = {"-march=x86-64"};
  if (cpu.empty())
    return llvm::Error::success();
  if (cpu != "native" &&
      llvm::X86::parseArchX86(cpu, /*Only64Bit=*/true) == llvm::X86::CK_None)
    return unknownCpu(cpu, target.triple, "native, x86-64-v3 or znver4");
  llvm::StringMap<bool> features = getX86Features(cpu);
  llvm::erase_if(target.instructionSets, [&](const InstructionSet &set) {
    return !supports(features, set);
  });
  target.isExact = true;
  return llvm::Error::success();
}

static llvm::Error addAArch64(Target &target, StringRef cpu) {
  if (!cpu.empty() && cpu != "native" && !llvm::AArch64::parseCpu(cpu))
    return unknownCpu(cpu, target.triple, "cortex-a76 or neoverse-n1");
  // Tuning alone, as -mcpu could turn on SVE, whose vectors have no fixed size.
  if (!cpu.empty())
    target.commonFlags = {("-mtune=" + cpu).str()};
  // Only Linux tells the runtime what the processor has.
  if (!target.triple.isOSLinux())
    target.instructionSets = {getInstructionSets().front()};
  return llvm::Error::success();
}

static llvm::Error addArm(Target &target, StringRef cpu) {
  if (!cpu.empty()) {
    if (llvm::ARM::parseCPUArch(cpu) == llvm::ARM::ArchKind::INVALID)
      return unknownCpu(cpu, target.triple, "cortex-m4 or cortex-m55");
    target.commonFlags = {("-mcpu=" + cpu).str()};
  } else if (target.hasSystem() &&
             llvm::is_contained({Triple::NoSubArch, Triple::ARMSubArch_v7},
                                target.triple.getSubArch())) {
    // The least that Highway has vectors for: Cortex-A7 and later.
    target.commonFlags = {"-march=armv7-a", "-mfpu=neon-vfpv4"};
  }
  if (target.triple.isThumb())
    target.commonFlags.push_back("-mthumb");
  if (target.triple.isHardFloatABI())
    target.commonFlags.push_back("-mfloat-abi=hard");
  return llvm::Error::success();
}

/// `cpu` is a core, or a list of extensions such as `rv64gcv` or `rv32imc`.
static llvm::Error addRiscV(Target &target, StringRef cpu) {
  bool isWide = target.triple.isArch64Bit();
  if (llvm::RISCV::parseCPU(cpu, isWide)) {
    target.commonFlags = {("-mcpu=" + cpu).str()};
    return llvm::Error::success();
  }
  StringRef extensions = !cpu.empty() ? cpu : isWide ? "rv64gc" : "rv32imc";
  auto parsed = llvm::expectedToOptional(llvm::RISCVISAInfo::parseArchString(
      extensions, /*EnableExperimentalExtension=*/false));
  if (!parsed || (*parsed)->getXLen() != (isWide ? 64 : 32))
    return unknownCpu(cpu, target.triple,
                      isWide ? "rv64gcv or spacemit-x60"
                             : "rv32imc or rv32imafc");
  target.commonFlags = {("-march=" + extensions).str()};
  if (!isWide)
    target.commonFlags.push_back(
        ("-mabi=" + (*parsed)->computeDefaultABI()).str());
  return llvm::Error::success();
}

/// Any other processor runs the kernels in plain C++.
static llvm::Error addPortable(Target &target, StringRef cpu) {
  const Triple &triple = target.triple;
  StringRef obstacle =
      triple.getArch() == Triple::UnknownArch
          ? "clang knows no such architecture"
      : target.hasSystem() ? "with a system, the architecture must be x86-64, "
                             "AArch64, Arm, riscv64 or wasm32"
      : !triple.isLittleEndian()
          ? "it is big-endian, and weights are little-endian"
      : triple.isArch16Bit() ? "its int has 16 bits, and the kernels need 32"
                             : "";
  if (!obstacle.empty())
    return llvm::createStringError(
        "unsupported target '" + triple.str() + "': " + obstacle +
        "; pass --target with a triple such as aarch64-linux-gnu or "
        "thumbv7em-none-eabihf");
  if (triple.isRISCV32())
    return addRiscV(target, cpu);
  if (!cpu.empty())
    target.commonFlags = {("-mcpu=" + cpu).str()};
  return llvm::Error::success();
}

static llvm::Error addWasm(Target &target, StringRef cpu) {
  if (!cpu.empty())
    return llvm::createStringError("WebAssembly takes no --cpu");
  target.commonFlags = {"-msimd128"};
  return llvm::Error::success();
}

static llvm::Error addProcessor(Target &target, StringRef cpu) {
  switch (target.triple.getArch()) {
  case Triple::x86_64:
    return addX86(target, cpu);
  case Triple::aarch64:
    return addAArch64(target, cpu);
  case Triple::arm:
  case Triple::thumb:
    return addArm(target, cpu);
  case Triple::riscv64:
    return addRiscV(target, cpu);
  case Triple::wasm32:
    return addWasm(target, cpu);
  default:
    return addPortable(target, cpu);
  }
}

void Target::keepSetsFor(const std::set<rt::Products> &products) {
  llvm::erase_if(instructionSets, [&](const InstructionSet &set) {
    return set.products != rt::Products::Any &&
           !products.contains(set.products);
  });
  if (isExact)
    instructionSets.resize(1);
}

std::vector<std::string> Target::getFlags(const InstructionSet &set) const {
  std::vector<std::string> flags = commonFlags;
  if (!set.flags.empty())
    llvm::append_range(flags, llvm::map_range(llvm::split(set.flags, ' '),
                                              std::mem_fn(&StringRef::str)));
  return flags;
}

static rt::Capability findCapabilities(const Target &target) {
  using enum rt::Capability;
  if (target.triple.isWasm())
    return Vectors | Fpu | Heap | Room;
  if (target.hasSystem())
    return Vectors | Fpu | Threads | Heap | Room;
  // Vectors and floating point are part of these architectures.
  return llvm::is_contained({Triple::x86_64, Triple::aarch64, Triple::riscv64},
                            target.triple.getArch())
             ? Vectors | Fpu
             : None;
}

bool Target::isHost() const {
  Triple host(llvm::sys::getProcessTriple());
  return triple.getArch() == host.getArch() && triple.getOS() == host.getOS() &&
         triple.getEnvironment() == host.getEnvironment();
}

/// Fills in what short names such as `wasm32` and `aarch64-macos` leave out.
static Triple completeTriple(StringRef name) {
  Triple triple(Triple::normalize(name));
  if (triple.isWasm() && (triple.isOSUnknown() || triple.isOSWASI()))
    return Triple(triple.getArchName(), "unknown", "wasip1");
  if (triple.isMacOSX()) {
    llvm::VersionTuple oldest(11, 0), named;
    triple.getMacOSXVersion(named);
    return Triple(triple.getArchName(), "apple",
                  "macosx" + std::max(oldest, named).getAsString());
  }
  if (triple.isOSLinux() && !triple.hasEnvironment())
    triple.setEnvironment(triple.isArch32Bit() ? Triple::GNUEABIHF
                                               : Triple::GNU);
  return triple;
}

llvm::Expected<Target> ingot::getTarget(StringRef triple, StringRef cpu,
                                        int32_t maxIsa) {
  // Makers of microcontrollers name RISC-V by its extensions, in either place.
  std::string spelled, extensions;
  auto [arch, rest] = triple.split('-');
  if ((arch.consume_front("rv32") || arch.consume_front("riscv32")) &&
      !arch.empty()) {
    extensions = ("rv32" + arch).str();
    spelled = ("riscv32-" + (rest.empty() ? "none-elf" : rest)).str();
    triple = spelled;
    cpu = cpu.empty() ? extensions : cpu;
  }
  Target target;
  target.triple = completeTriple(triple.empty() ? llvm::sys::getProcessTriple()
                                                : triple.str());
  // LLVM takes any system that it does not know for none.
  bool hasNoSystem = !target.hasSystem() &&
                     (llvm::is_contained(llvm::split(triple, '-'), "none") ||
                      triple.ends_with("-elf"));
  if (!hasNoSystem && !target.triple.isOSLinux() &&
      !target.triple.isOSWindows() && !target.triple.isMacOSX() &&
      !target.triple.isOSWASI())
    return llvm::createStringError(
        "unsupported target '" + triple +
        "'; its system must be linux, windows, macos, wasi or none, as in "
        "aarch64-linux-gnu "
        "or thumbv7em-none-eabihf");
  if (cpu == "native" && !target.isHost())
    return llvm::createStringError("--cpu native means this machine, but "
                                   "--target names another; name its CPU");
  target.capabilities = findCapabilities(target);
  for (const InstructionSet &set : llvm::reverse(getInstructionSets()))
    if (set.isBaseline() || (set.architecture == target.triple.getArch() &&
                             (maxIsa == 0 || set.number <= maxIsa)))
      target.instructionSets.push_back(set);
  if (llvm::Error error = addProcessor(target, cpu))
    return error;
  return target;
}
