//===- Scope.h - Importing the nodes of a graph -----------------*- C++ -*-===//

#ifndef INGOT_COMPILER_IMPORT_SCOPE_H
#define INGOT_COMPILER_IMPORT_SCOPE_H

#include "compiler/Import/Datum.h"
#include "llvm/ADT/StringMap.h"

namespace ingot {

/// The values of one graph by name, and through its parent those around it.
class Scope {
public:
  explicit Scope(GraphBuilder &builder, const Scope *parent = nullptr)
      : builder(builder), parent(parent) {}

  GraphBuilder &getBuilder() const { return builder; }

  void define(StringRef name, const Datum &datum) { values[name] = datum; }
  /// Null for a name that has no value.
  Datum lookup(StringRef name) const;

  /// Builds a sorted graph at the insertion point, and gives its outputs.
  Data importGraph(const GraphDef &graph, ArrayRef<Datum> inputs);
  /// Builds one node, and defines its outputs.
  void importNode(const NodeDef &def);

private:
  GraphBuilder &builder;
  const Scope *parent;
  llvm::StringMap<Datum> values;
};

} // namespace ingot

#endif // INGOT_COMPILER_IMPORT_SCOPE_H
