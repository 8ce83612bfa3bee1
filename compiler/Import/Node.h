//===- Node.h - An ONNX node, as an operator's builder sees it --*- C++ -*-===//
//
// For an operator that libonnx has a schema for, the number and the element
// types of the inputs are checked before its builder runs. Ranks and sizes are
// the builder's to check. Whatever is wrong throws `ModelError`.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_COMPILER_IMPORT_NODE_H
#define INGOT_COMPILER_IMPORT_NODE_H

#include "compiler/Import/Datum.h"

namespace ingot {

class Scope;
struct Schema;

class Node {
public:
  Node(const NodeDef &def, const Schema *schema, Scope &scope);

  const NodeDef &getDef() const { return def; }
  /// The version of the operator's domain that the model imports.
  int getOpset() const { return def.opset; }
  GraphBuilder &getBuilder() const;
  [[noreturn]] void fail(const Twine &message) const;

  //===--------------------------------------------------------------------===//
  // Inputs
  //===--------------------------------------------------------------------===//

  /// Counts omitted inputs too.
  size_t getNumInputs() const { return arguments.size(); }
  /// Fails if the input is omitted or is not a tensor.
  Expr input(size_t index) const;
  /// Also fails unless it has this rank.
  Expr input(size_t index, int64_t rank) const;
  /// Also fails if it has a lower rank.
  Expr inputOfMinRank(size_t index, int64_t rank) const;
  /// Also fails unless it holds floats. For an operator that has no schema.
  Expr floatInput(size_t index) const;
  /// Null if the input is omitted.
  Expr optionalInput(size_t index) const;
  /// All from `first` on.
  SmallVector<Expr> inputs(size_t first = 0) const;
  /// An input of any kind; null if it is omitted.
  Datum datum(size_t index) const;

  //===--------------------------------------------------------------------===//
  // Attributes. One that is absent has the schema's default, or else
  // `fallback`. A number, string, tensor or graph with neither is an error, and
  // a list is empty. An attribute that the builder never reads is refused.
  //===--------------------------------------------------------------------===//

  /// Whether the node itself gives the attribute. This does not read it.
  bool has(StringRef name) const;
  /// Accepts an attribute that has no bearing on the results.
  void ignore(StringRef name);

  int64_t getInt(StringRef name, std::optional<int64_t> fallback = {});
  bool getFlag(StringRef name, bool fallback = false);
  double getFloat(StringRef name, std::optional<double> fallback = {});
  StringRef getString(StringRef name, std::optional<StringRef> fallback = {});
  /// A string that must be one of `choices`, of which the first is the
  /// fallback.
  StringRef getChoice(StringRef name, ArrayRef<StringRef> choices);
  /// An integer that names an element type.
  DType getDType(StringRef name, std::optional<DType> fallback = {});
  SmallVector<int64_t> getInts(StringRef name);
  /// A list that must have `count` entries; `fill` repeated if it is absent.
  SmallVector<int64_t> getInts(StringRef name, size_t count, int64_t fill);
  SmallVector<double> getFloats(StringRef name);
  std::vector<std::string> getStrings(StringRef name);
  /// The element of a string tensor that stands for `text`.
  Number toElement(StringRef text) const;
  /// Says that the node makes strings while the model runs.
  void noteNewStrings() const;
  const TensorDef &getTensorDef(StringRef name);
  Expr getTensor(StringRef name);
  const DeclaredType &getType(StringRef name);
  const GraphDef &getGraph(StringRef name);

  /// Counts a negative axis from the end, and fails if it is out of range.
  int64_t normalizeAxis(int64_t axis, int64_t rank) const;
  /// Keeps the order, and also fails if an axis repeats.
  SmallVector<int64_t> normalizeAxes(ArrayRef<int64_t> axes,
                                     int64_t rank) const;
  /// The attribute `axis`, normalised.
  int64_t getAxis(int64_t rank, std::optional<int64_t> fallback = {});

  /// Builds a subgraph at the insertion point, and gives its outputs. It sees
  /// the values around this node, and may be built any number of times.
  Data importGraph(const GraphDef &graph, ArrayRef<Datum> inputs);

  //===--------------------------------------------------------------------===//
  // Results
  //===--------------------------------------------------------------------===//

  /// Counts omitted outputs too.
  size_t getNumResults() const { return def.outputs.size(); }
  bool wantsResult(size_t index) const;
  /// Does nothing for a result that is not wanted. A float32 tensor is narrowed
  /// to the float type of the input that the schema ties it to; without a
  /// schema, to that of the first float input.
  void setResult(size_t index, const Datum &result);
  /// Gives the result this element type instead.
  void setResult(size_t index, Expr result, DType type);

  /// Checks that every attribute and input was read, and every wanted result
  /// set.
  Data takeResults();

private:
  const AttributeDef *find(StringRef name);
  template <class T>
  const T *lookup(StringRef name, StringRef kind, bool required);
  std::string describeInput(size_t index) const;
  void checkInputs() const;
  std::optional<DType> getDeclaredType(size_t result) const;

  const NodeDef &def;
  const Schema *schema;
  Scope &scope;
  /// How many sizes were named before this node.
  size_t earlierSizes;
  Data arguments, results;
  SmallVector<bool> wasRead;
  /// One more than the index of the last input that was asked for.
  mutable size_t inputsRead = 0;
};

} // namespace ingot

#endif // INGOT_COMPILER_IMPORT_NODE_H
