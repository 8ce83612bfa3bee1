//===- Datum.h - What an ONNX name stands for -------------------*- C++ -*-===//

#ifndef INGOT_COMPILER_IMPORT_DATUM_H
#define INGOT_COMPILER_IMPORT_DATUM_H

#include "compiler/Builder/Expr.h"
#include "compiler/Import/Model.h"

namespace ingot {

/// A sequence or an optional.
struct Container;

/// A tensor, a container, or null for an omitted value.
struct Datum {
  Datum() = default;
  Datum(Expr tensor) : tensor(tensor) {}
  Datum(std::shared_ptr<const Container> container)
      : container(std::move(container)) {}

  explicit operator bool() const { return tensor || container; }

  Expr tensor;
  std::shared_ptr<const Container> container;
};

using Data = SmallVector<Datum>;

/// Binds the dimensions, and gives the inputs of the model.
Data buildInputs(GraphBuilder &b, const GraphDef &graph,
                 const Signature &signature);

/// Input `index` of the model, which is declared as a sequence or an optional.
Datum importContainerInput(GraphBuilder &b, int64_t index,
                           const ValueDef &input);

/// Makes `container` output `index` of the model, and sets the kind and the
/// type of `port`.
void exportContainer(GraphBuilder &b, int64_t index, const Container &container,
                     Port &port);

} // namespace ingot

#endif // INGOT_COMPILER_IMPORT_DATUM_H
