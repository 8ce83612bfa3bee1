//===- DimDialect.h - The dialect of sizes and indices ----------*- C++ -*-===//

#ifndef INGOT_DIALECTS_DIM_DIMDIALECT_H
#define INGOT_DIALECTS_DIM_DIMDIALECT_H

#include "dialects/Dim/Dim.h"

#include "mlir/IR/Dialect.h"

namespace ingot {

/// Must be loaded before any Dim or Cond is made. As attributes they read
/// `#dim.expr<2*N + 1>` and `#dim.cond<S le 64>`.
class DimDialect : public mlir::Dialect {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(DimDialect)

  explicit DimDialect(MLIRContext *context);
  static constexpr StringLiteral getDialectNamespace() { return "dim"; }

  Attribute parseAttribute(DialectAsmParser &parser, Type type) const override;
  void printAttribute(Attribute attribute,
                      DialectAsmPrinter &printer) const override;

private:
  void registerOps();
};

} // namespace ingot

#endif // INGOT_DIALECTS_DIM_DIMDIALECT_H
