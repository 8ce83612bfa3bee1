//===- SizeNames.cpp - Names for sizes that depend on values --------------===//

#include "compiler/Builder/SizeNames.h"

using namespace ingot;

std::string SizeNames::getName(StringRef role) const {
  unsigned earlier = owner.counts.lookup(role);
  return owner.name + "." + role.str() +
         (earlier > 0 ? std::to_string(earlier) : "");
}

Symbol SizeNames::next(MLIRContext *context, StringRef role) {
  std::string name = getName(role);
  ++owner.counts[role];
  Symbol symbol = Symbol::get(context, name);
  for (int suffix = 2; sizes.contains(symbol); ++suffix)
    symbol = Symbol::get(context, name + "_" + Twine(suffix));
  sizes[symbol] = {name, count++};
  return symbol;
}

bool SizeNames::isAmongFirst(Symbol symbol, size_t first) const {
  const auto *size = sizes.find(symbol);
  return size != sizes.end() && size->second.number < first;
}

std::vector<std::string> SizeNames::getNames() const {
  std::vector<std::string> names;
  for (const auto &[symbol, size] : sizes)
    if (!llvm::is_contained(names, size.name))
      names.push_back(size.name);
  return names;
}
