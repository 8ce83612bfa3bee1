//===- Satisfiable.cpp - Refusing a model that no input satisfies ---------===//

#include "compiler/Conditions/Diagnose.h"

using namespace ingot;

/// Such as a Reshape that needs `43*N == 44*N`.
static bool needsEmptyInputs(const Signature &signature,
                             const Validity &validity) {
  if (validity.empty.empty())
    return false;
  auto isEmpty = [&](const Port &port) {
    return llvm::any_of(port.shape, [&](Dim size) {
      return validity.facts.simplify(size).is(0);
    });
  };
  return llvm::all_of(signature.inputs, isEmpty) ||
         llvm::all_of(signature.outputs, isEmpty);
}

LogicalResult ingot::checkSatisfiable(const ImportedModel &model,
                                      const Validity &validity) {
  bool onlyEmpty = needsEmptyInputs(model.signature, validity);
  if (!onlyEmpty && !findExample(validity).impossible)
    return success();

  bool isBounded = llvm::any_of(model.signature.dims, [](const DimField &dim) {
    return dim.lower || dim.upper;
  });
  InFlightDiagnostic error =
      emitError(UnknownLoc::get(model.module.get().getContext()));
  error << "no input " << (isBounded ? "within --dim " : "")
        << "satisfies the model"
        << (onlyEmpty ? ", other than empty ones" : "");
  SmallVector<Condition> causes = validity.conditions;
  if (validity.contradiction)
    causes.push_back(*validity.contradiction);
  for (const Condition &cause : causes) {
    SymbolSet symbols;
    cause.cond.collectSymbols(symbols);
    bool empties = llvm::any_of(validity.empty, [&](Symbol symbol) {
      return symbols.contains(symbol);
    });
    if (onlyEmpty && !empties)
      continue;
    error << "\n  " << cause.getNode() << " " << cause.getAction();
    if (dim::RequireOp op = cause.origin;
        !onlyEmpty && !op.getCondition().isFalse())
      error << ", which needs " << op.getCondition().str();
  }
  return error;
}
