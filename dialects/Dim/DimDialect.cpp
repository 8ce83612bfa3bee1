//===- DimDialect.cpp - The dialect of sizes and indices ------------------===//

#include "dialects/Dim/DimDialect.h"

#include "dialects/Dim/Storage.h"

#include "mlir/IR/DialectImplementation.h"

using namespace ingot;

DimDialect::DimDialect(MLIRContext *context)
    : Dialect(getDialectNamespace(), context, TypeID::get<DimDialect>()) {
  addAttributes<Atom, Dim, Cond>();
  registerOps();
}

Attribute DimDialect::parseAttribute(DialectAsmParser &parser, Type) const {
  if (succeeded(parser.parseOptionalKeyword("expr"))) {
    Dim dim;
    if (parser.parseLess() || parseDim(parser, dim) || parser.parseGreater())
      return {};
    return dim;
  }
  Cond cond;
  if (parser.parseKeyword("cond", " or 'expr'") || parser.parseLess() ||
      parseCond(parser, cond) || parser.parseGreater())
    return {};
  return cond;
}

void DimDialect::printAttribute(Attribute attribute,
                                DialectAsmPrinter &printer) const {
  raw_ostream &os = printer.getStream();
  if (auto cond = dyn_cast<Cond>(attribute)) {
    printNestedCond(os << "cond<", cond);
  } else {
    auto atom = dyn_cast<Atom>(attribute);
    printDim(os << "expr<", atom ? Dim::get(atom) : cast<Dim>(attribute));
  }
  os << '>';
}
