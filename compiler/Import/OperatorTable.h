//===- OperatorTable.h - The operators that Ingot knows ---------*- C++ -*-===//

#ifndef INGOT_COMPILER_IMPORT_OPERATORTABLE_H
#define INGOT_COMPILER_IMPORT_OPERATORTABLE_H

#include "compiler/Import/Node.h"

#include <map>

namespace ingot {

/// How to build an operator, and what decides the shapes of its results. The
/// latter says which outputs are passed as an `ingot_value`, so it is part of
/// the generated API and must never change.
struct Operator {
  /// The inputs whose elements, and not only shapes, decide a result's shape.
  Operator &sizedBy(ArrayRef<unsigned> inputs) {
    sizeOperands.assign(inputs.begin(), inputs.end());
    return *this;
  }
  /// For control flow, and operators such as NonZero.
  Operator &sizedByValues() {
    hasValueSizes = true;
    return *this;
  }
  /// The same, but only for a node that has this attribute.
  Operator &sizedByValuesWith(StringRef attribute) {
    sizingAttribute = attribute;
    return *this;
  }
  /// Right on the numbers that stand for strings, which have no order.
  Operator &onStrings() {
    takesStrings = true;
    return *this;
  }
  /// The same, and any string that it gives is one of the model's own.
  Operator &looksUpStrings() {
    givesOwnStrings = true;
    return onStrings();
  }
  /// The inputs of which only the shape or the type is read.
  Operator &readsShapeOf(ArrayRef<unsigned> inputs) {
    shapeOperands.assign(inputs.begin(), inputs.end());
    return *this;
  }
  /// The elements differ from run to run, whatever the inputs.
  Operator &random() {
    isRandom = true;
    return *this;
  }
  /// For the documentation: float32 work runs as loops without SIMD.
  Operator &scalar() {
    isScalar = true;
    return *this;
  }
  /// For the documentation: a limit, or a choice that ONNX leaves open.
  Operator &note(StringRef text) {
    remark = text;
    return *this;
  }

  std::function<void(Node &, GraphBuilder &)> build;
  SmallVector<unsigned, 2> sizeOperands, shapeOperands;
  bool hasValueSizes = false, isRandom = false, isScalar = false;
  bool takesStrings = false, givesOwnStrings = false;
  StringRef remark, sizingAttribute;
};

class OperatorTable {
public:
  static const OperatorTable &get();

  /// `name` is `Relu`, or `com.microsoft.Gelu` outside the standard domain.
  /// `build` takes the node and the builder, and either returns the first
  /// result or sets the results itself.
  template <class Build>
  Operator &add(StringRef name, Build build) {
    Operator &entry = insert(name);
    if constexpr (std::is_void_v<
                      std::invoke_result_t<Build, Node &, GraphBuilder &>>)
      entry.build = build;
    else
      entry.build = [build](Node &n, GraphBuilder &b) {
        n.setResult(0, build(n, b));
      };
    return entry;
  }

  /// An operator that has been added.
  Operator &at(StringRef name) { return operators.at(name.str()); }
  const Operator *lookup(StringRef domain, StringRef op) const;
  const std::map<std::string, Operator> &getAll() const { return operators; }

private:
  Operator &insert(StringRef name);

  std::map<std::string, Operator> operators;
};

} // namespace ingot

#endif // INGOT_COMPILER_IMPORT_OPERATORTABLE_H
