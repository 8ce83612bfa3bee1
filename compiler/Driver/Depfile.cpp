//===- Depfile.cpp - The list of inputs for Make and Ninja ----------------===//
//
// Make and Ninja share no way to write a few characters in a target. Those get
// Make's spelling when Make runs the compiler, which it tells by MAKELEVEL.
//
//===----------------------------------------------------------------------===//

#include "compiler/Driver/Depfile.h"

using namespace ingot;

namespace {
enum class Place : uint8_t { Prerequisite, Target, TargetForMake };
} // namespace

static std::string escape(StringRef path, Place place) {
  std::string escaped;
  for (char c : path) {
    if (c == '=' && place == Place::TargetForMake) {
      escaped += "$(strip =)";
      continue;
    }
    // Make unescapes a semicolon twice.
    if (c == ';')
      escaped += R"(\\\)";
    else if (StringRef(" \t#:").contains(c) ||
             (c == '|' && place == Place::Prerequisite) ||
             (c == '%' && place == Place::TargetForMake))
      escaped += '\\';
    else if (c == '$')
      escaped += '$';
    escaped += c;
  }
  return escaped;
}

Expected<std::string> ingot::printDepfile(StringRef target,
                                          ArrayRef<std::string> inputs) {
  for (StringRef path :
       llvm::concat<StringRef>(SmallVector<StringRef>{target},
                               llvm::to_vector_of<StringRef>(inputs)))
    if (path.contains('\n') || path.ends_with("\\"))
      return makeError("a depfile cannot hold the path '" + path + "'");

  bool isForMake = std::getenv("MAKELEVEL") != nullptr;
  Place place = isForMake ? Place::TargetForMake : Place::Target;
  std::string text = escape(target, place) + ":";
  // Make takes `target: a=b` for an assignment, unless another word comes
  // first.
  if (StringRef(inputs.front()).contains('='))
    text += " /bin/sh";
  for (StringRef input : inputs)
    text += " " + escape(input, Place::Prerequisite);
  text += "\n";
  for (StringRef input : inputs)
    if (isForMake || input.find_first_of("=;|%") == StringRef::npos)
      text += escape(input, place) + ":\n";
  return text;
}
