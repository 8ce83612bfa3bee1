//===- GraphDialect.cpp - The graph dialect and its types -----------------===//

#include "dialects/Graph/GraphOps.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace ingot;

#include "dialects/Graph/GraphDialect.cpp.inc"
#include "dialects/Graph/GraphEnums.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "dialects/Graph/GraphTypes.cpp.inc"

namespace ingot::graph {

void GraphDialect::initialize() {
  addTypes<
#define GET_TYPEDEF_LIST
#include "dialects/Graph/GraphTypes.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "dialects/Graph/GraphOps.cpp.inc"
      >();
}

StringAttr GraphDialect::addBlob(StringRef name, BlobRef blob) {
  auto unique = StringAttr::get(getContext(), name);
  while (blobs.contains(unique))
    unique = StringAttr::get(getContext(),
                             unique.getValue() + "#" + Twine(blobs.size()));
  blobs[unique] = std::move(blob);
  return unique;
}

TensorType TensorType::get(MLIRContext *context, ArrayRef<Dim> shape,
                           DType type) {
  return get(context, shape, getScalarType(context, type));
}

static DType getCheckedDType(Type scalar) {
  if (std::optional<DType> type = getDTypeOfScalar(scalar))
    return *type;
  llvm_unreachable("not a scalar of the graph dialect");
}

DType TensorType::getDType() const { return getCheckedDType(getElementType()); }

std::optional<SmallVector<int64_t>> TensorType::getStaticShape() const {
  SmallVector<int64_t> sizes;
  for (Dim dim : getShape()) {
    std::optional<int64_t> size = dim.getConstant();
    if (!size)
      return std::nullopt;
    sizes.push_back(*size);
  }
  return sizes;
}

void TensorType::print(AsmPrinter &printer) const {
  printer << "<[";
  llvm::interleaveComma(getShape(), printer,
                        [&](Dim dim) { printDim(printer.getStream(), dim); });
  printer << "], " << getElementType() << '>';
}

Type TensorType::parse(AsmParser &parser) {
  ArrayAttr shape;
  Type element;
  if (parser.parseLess() || parseFormulas(parser, shape) ||
      parser.parseComma() || parser.parseType(element) || parser.parseGreater())
    return {};
  if (!getDTypeOfScalar(element)) {
    parser.emitError(parser.getNameLoc(), "not an element type: ") << element;
    return {};
  }
  return get(parser.getContext(), getDims(shape), element);
}

TensorType getTensorType(Value value) {
  if (auto cell = dyn_cast<CellType>(value.getType()))
    return cell.getContents();
  return cast<TensorType>(value.getType());
}

DType getDType(Value value) {
  if (isa<TensorType, CellType>(value.getType()))
    return getTensorType(value).getDType();
  return getCheckedDType(value.getType());
}

unsigned getArity(Fn fn) {
  if (fn == Fn::Select)
    return 3;
  return fn < Fn::Select ? 2 : 1;
}

bool isComparison(Fn fn) { return fn >= Fn::Eq && fn <= Fn::Le; }

} // namespace ingot::graph
