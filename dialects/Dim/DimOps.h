//===- DimOps.h - Operations on symbols -------------------------*- C++ -*-===//

#ifndef INGOT_DIALECTS_DIM_DIMOPS_H
#define INGOT_DIALECTS_DIM_DIMOPS_H

#include "dialects/Dim/Dim.h"
#include "dialects/Dim/DimDialect.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace ingot {

Shape getDims(ArrayAttr array);
ArrayAttr getDimArray(MLIRContext *context, ArrayRef<Dim> dims);

/// Custom directives for the assembly formats of all dialects.
void printSymbol(OpAsmPrinter &printer, Operation *, Symbol symbol);
ParseResult parseSymbol(AsmParser &parser, Symbol &symbol);
void printFormula(OpAsmPrinter &printer, Operation *, Dim dim);
ParseResult parseFormula(AsmParser &parser, Dim &dim);
void printFormulas(OpAsmPrinter &printer, Operation *, ArrayAttr dims);
ParseResult parseFormulas(AsmParser &parser, ArrayAttr &dims);
void printCondition(OpAsmPrinter &printer, Operation *, Cond cond);
ParseResult parseCondition(AsmParser &parser, Cond &cond);

} // namespace ingot

#include "dialects/Dim/DimEnums.h.inc"

#define GET_OP_CLASSES
#include "dialects/Dim/DimOps.h.inc"

#endif // INGOT_DIALECTS_DIM_DIMOPS_H
