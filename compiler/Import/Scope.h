//===- Scope.h - Importing the nodes of a graph -----------------*- C++ -*-===//

#ifndef INGOT_COMPILER_IMPORT_SCOPE_H
#define INGOT_COMPILER_IMPORT_SCOPE_H

#include "compiler/Import/Datum.h"
#include "compiler/Import/ForeignStrings.h"
#include "llvm/ADT/StringMap.h"

namespace ingot {

/// The values of one graph by name, and through its parent those around it.
class Scope {
public:
  Scope(GraphBuilder &builder, StringTable &strings)
      : builder(builder), strings(strings) {}
  /// For a subgraph.
  Scope(const Scope *parent, std::optional<size_t> outerSizes)
      : builder(parent->builder), strings(parent->strings),
        foreign(parent->foreign), parent(parent), outerSizes(outerSizes),
        splitDepth(parent->splitDepth) {}

  StringTable &getStrings() const { return strings; }
  ForeignStrings &getForeignStrings() const { return *foreign; }
  GraphBuilder &getBuilder() const { return builder; }

  void define(StringRef name, const Datum &datum) { values[name] = datum; }
  /// Null for a name that has no value.
  Datum lookup(StringRef name) const;

  /// Builds a sorted graph at the insertion point, and gives its outputs.
  Data importGraph(const GraphDef &graph, ArrayRef<Datum> inputs);

private:
  class Splitter;

  /// Builds the node at `position`, and as many more as it takes for every rank
  /// to be static again. Gives the position of the next node to build.
  size_t advance(const GraphDef &graph, size_t position);
  /// Builds one node, and defines its outputs.
  void importNode(const NodeDef &def);

  GraphBuilder &builder;
  StringTable &strings;
  std::shared_ptr<ForeignStrings> foreign = std::make_shared<ForeignStrings>();
  const Scope *parent = nullptr;
  /// How many sizes were named before the node that holds this subgraph. Empty
  /// for the model's own graph.
  std::optional<size_t> outerSizes;
  /// How many splits on a rank are open around it.
  unsigned splitDepth = 0;
  llvm::StringMap<Datum> values;
};

} // namespace ingot

#endif // INGOT_COMPILER_IMPORT_SCOPE_H
