//===- SizeNames.h - Names for sizes that depend on values ------*- C++ -*-===//
//
// Such a size is named for the first output of the node that binds it, and for
// its role there: `kept.count`, `y.n`, `y.n1`. So the name outlives changes to
// the rest of the model, and `--dim` can bound it.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_COMPILER_BUILDER_SIZENAMES_H
#define INGOT_COMPILER_BUILDER_SIZENAMES_H

#include "dialects/Dim/Facts.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringMap.h"

namespace ingot {

class SizeNames {
public:
  /// The node that is being built.
  struct Owner {
    /// An identifier. Empty outside the importer, where sizes are numbered.
    std::string name;
    /// How many sizes it has bound in each role.
    llvm::StringMap<unsigned> counts;
  } owner;

  /// What the user asks of each size, by name.
  llvm::StringMap<Interval> limits;

  /// The limits of the owner's next size in a role.
  Interval getLimits(StringRef role) const {
    return limits.lookup(getName(role));
  }
  /// A node that is built twice gets a suffix the second time, and has the same
  /// limits.
  Symbol next(MLIRContext *context, StringRef role);
  /// Frees the name of a size whose code was discarded.
  void forget(Symbol symbol) { sizes.erase(symbol); }

  /// How many sizes have been named.
  size_t getCount() const { return count; }
  bool isAmongFirst(Symbol symbol, size_t first) const;
  /// Without suffixes or repeats.
  std::vector<std::string> getNames() const;

private:
  std::string getName(StringRef role) const;

  struct Size {
    std::string name;
    size_t number = 0;
  };
  llvm::MapVector<Symbol, Size> sizes;
  size_t count = 0;
};

} // namespace ingot

#endif // INGOT_COMPILER_BUILDER_SIZENAMES_H
