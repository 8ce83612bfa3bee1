//===- Scope.h - Importing the nodes of a graph -----------------*- C++ -*-===//

#ifndef INGOT_COMPILER_IMPORT_SCOPE_H
#define INGOT_COMPILER_IMPORT_SCOPE_H

#include "compiler/Import/Datum.h"
#include "llvm/ADT/StringMap.h"

namespace ingot {

struct Schema;

/// The values of one graph by name, and through its parent those around it.
class Scope {
public:
  explicit Scope(GraphBuilder &builder, const Scope *parent = nullptr)
      : builder(builder), parent(parent),
        isExpansion(parent && parent->isExpansion) {}

  GraphBuilder &getBuilder() const { return builder; }

  void define(StringRef name, const Datum &datum) { values[name] = datum; }
  /// Null for a name that has no value.
  Datum lookup(StringRef name) const;

  /// Builds a sorted graph at the insertion point, and gives its outputs.
  Data importGraph(const GraphDef &graph, ArrayRef<Datum> inputs);
  /// Builds one node, and defines its outputs.
  void importNode(const NodeDef &def);

private:
  /// Builds the function body that `schema` gives for a node.
  Data expand(const NodeDef &def, const Schema &schema);

  GraphBuilder &builder;
  const Scope *parent;
  /// Inside a function body, whose nodes take the location of the call.
  bool isExpansion;
  llvm::StringMap<Datum> values;
};

} // namespace ingot

#endif // INGOT_COMPILER_IMPORT_SCOPE_H
