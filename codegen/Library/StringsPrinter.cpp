//===- StringsPrinter.cpp - The strings that a model knows ----------------===//

#include "codegen/Library/StringsPrinter.h"

#include "codegen/Library/CText.h"
#include "codegen/Library/Reflection.h"
#include "runtime_support/core/text/string_table.h"

using namespace ingot;

/// At most two in three are taken.
static std::vector<std::string> fillSlots(ArrayRef<std::string> strings) {
  std::vector<uint32_t> slots(llvm::NextPowerOf2(strings.size() * 3 / 2));
  for (auto [number, text] : llvm::enumerate(strings)) {
    size_t slot = ingot_rt::HashText(text.data(), text.size());
    while (slots[slot % slots.size()] != 0)
      ++slot;
    slots[slot % slots.size()] = number + 1;
  }
  std::vector<std::string> entries;
  for (uint32_t slot : slots)
    entries.push_back(std::to_string(slot));
  return entries;
}

std::string ingot::printKnownStrings(const Signature &signature,
                                     raw_ostream &os) {
  if (signature.strings.empty())
    return "nullptr";
  std::vector<std::string> starts = {"0"}, slots;
  size_t end = 0, longest = 0;
  os << "constexpr char kCharacters[] =";
  for (const std::string &text : signature.strings) {
    os << "\n    " << toCString(text + '\0');
    end += text.size() + 1;
    longest = std::max(longest, text.size());
    starts.push_back(std::to_string(end));
  }
  os << ";\n";
  if (signature.meetsStrings)
    slots = fillSlots(signature.strings);
  std::string startsName = printArray(os, "uint32_t", "kStringStarts", starts);
  std::string slotsName = printArray(os, "uint32_t", "kStringSlots", slots);
  os << "constexpr KnownStrings kStrings = "
     << braced("kCharacters", startsName, slotsName,
               std::to_string(std::max<size_t>(slots.size(), 1) - 1),
               std::to_string(longest))
     << ";\n";
  return "&kStrings";
}
