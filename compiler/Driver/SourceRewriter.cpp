//===- SourceRewriter.cpp - Fitting source for another build --------------===//

#include "compiler/Driver/SourceRewriter.h"

#include "codegen/Library/Template.h"

using namespace ingot;

static auto getLines(StringRef text) {
  return llvm::split(text.rtrim('\n'), '\n');
}

std::string ingot::printBuildConfig(const Target &target) {
  const char *settings = target.isBareMetal() ? "#define INGOT_HOSTED 0\n"
                                              : R"(#ifndef HWY_NO_LIBCXX
#define HWY_NO_LIBCXX
#endif
#ifndef HWY_DISABLE_PCLMUL_AES
#define HWY_DISABLE_PCLMUL_AES
#endif
)";
  return fillTemplate(
      R"(// Settings for all source files of this folder.

#ifndef INGOT_BUILD_CONFIG_H
#define INGOT_BUILD_CONFIG_H

// Models of one release and target share the runtime's code, and others can
// still be linked into the same program.
#define ingot_rt @namespace@
#if defined(__GNUC__) && !defined(_WIN32)
#define INGOT_SHARED __attribute__((weak))
#else
#define INGOT_SHARED
#endif

// Code for one instruction set, Highway's too, has a namespace of its own.
#ifndef INGOT_ISA
#define INGOT_ISA @isa@
#endif
#define INGOT_PASTE_EXPANDED(a, b) a##b
#define INGOT_PASTE(a, b) INGOT_PASTE_EXPANDED(a, b)
#define hwy INGOT_PASTE(ingot_hwy_, INGOT_ISA)

@settings@
// The workspace holds tensors of different types in turn, and results should
// not depend on where the compiler fuses a multiplication with an addition.
#if defined(__clang__)
#pragma clang fp contract(off)
#elif defined(__GNUC__)
#pragma GCC optimize("fp-contract=off", "no-strict-aliasing")
#endif

// Generated calls write a structure's fields as one flat list.
#if defined(__GNUC__)
#pragma GCC diagnostic ignored "-Wmissing-braces"
#endif

#endif // INGOT_BUILD_CONFIG_H
)",
      {{"namespace", getRuntimeNamespace(target.triple.getArchName())},
       {"settings", settings},
       {"isa", target.instructionSets.back().name}});
}

std::string ingot::relocateIncludes(StringRef text,
                                    const Runtime::FileSet &headers) {
  std::string result;
  for (StringRef line : getLines(text)) {
    std::vector<std::string> included = findIncludes(line);
    if (!included.empty() && headers.contains(included.front()))
      result +=
          ("#include \"" + runtimeFolder + "/" + included.front() + "\"").str();
    else
      result += line;
    result += '\n';
  }
  return result;
}

std::string ingot::includeBuildConfig(StringRef text) {
  StringRef code = text;
  while (code.starts_with("//") || code.starts_with("\n"))
    code = code.split('\n').second;
  return (text.drop_back(code.size()) + "#include \"" + runtimeFolder + "/" +
          buildConfigHeader + "\"\n\n" + code)
      .str();
}

static bool startsExternalDefinition(StringRef line) {
  static constexpr StringLiteral others[] = {
      "class",         "const",
      "constexpr",     "enum",
      "extern",        "inline",
      "namespace",     "static",
      "static_assert", "struct",
      "template",      "using",
      "INGOT_INLINE",  "INGOT_ALWAYS_INLINE"};
  StringRef word =
      line.take_while([](char c) { return llvm::isAlnum(c) || c == '_'; });
  bool returnsConst =
      word == "const" && line.contains('(') && !line.contains('=');
  return !word.empty() && (returnsConst || !llvm::is_contained(others, word));
}

std::string ingot::makeDefinitionsWeak(StringRef text) {
  std::string result;
  bool anonymous = false, afterBreak = true;
  for (StringRef line : getLines(text)) {
    if (line == "namespace {")
      anonymous = true;
    else if (line == "} // namespace")
      anonymous = false;
    else if (!anonymous && afterBreak && startsExternalDefinition(line))
      result += "INGOT_SHARED\n";
    afterBreak = line.empty() || line.starts_with("//") ||
                 line.starts_with("#") || line.ends_with("}");
    result += line;
    result += '\n';
  }
  return result;
}
