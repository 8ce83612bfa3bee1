//===- PackTables.cpp - Tables of elements below a byte -------------------===//
//
// Tensors give such an element a whole byte. In a table, each row is cut into
// parts that share bytes instead, so that a part unpacks as whole vectors.
//
//===----------------------------------------------------------------------===//

#include "compiler/Builder/Axes.h"
#include "compiler/Optimize/Folding/LazyArray.h"
#include "compiler/Optimize/Passes.h"
#include "compiler/Optimize/Rewriter.h"
#include "dialects/ContainsOp.h"

namespace ingot {
#define GEN_PASS_DEF_PACKTABLES
#include "compiler/Optimize/Passes.h.inc"
} // namespace ingot

using namespace ingot;
using namespace ingot::graph;

/// A smaller table saves less than the code that unpacks it.
constexpr int64_t fewestElements = 4096;

static Expr pack(Rewriter &b, ConstantOp table) {
  int64_t bits = getBitWidth(getDType(table));
  auto shape = llvm::map_to_vector(
      getShape(table), [](Dim size) { return size.getConstantTerm(); });
  int64_t width = shape.back(), part = llvm::divideCeilSigned(width, 8 / bits);
  shape.back() = part;
  auto fill = [=, source = table.getBlob()](MutableArrayRef<char> packed) {
    Bytes bytes = source->read();
    for (int64_t row : llvm::seq(std::ssize(packed) / part))
      for (int64_t first = 0, shift = 0; first < width;
           first += part, shift += bits)
        for (int64_t i : llvm::seq(std::min(part, width - first))) {
          int element = bytes.data[row * width + first + i] & ((1 << bits) - 1);
          char &byte = packed[row * part + i];
          byte = static_cast<char>(byte | element << shift);
        }
  };
  return b.constant(DType::U8, shape,
                    LazyArray::ofRecipe(DType::U8, shape, fill).getDense(),
                    cast<StringAttr>(table.getValue()));
}

static Expr unpack(Rewriter &b, Expr packed, DType type, Dim width) {
  unsigned bits = getBitWidth(type);
  int64_t last = packed.getRank() - 1;
  Dim parts = b.dim(8 / bits);
  Expr shifts = b.iota(DType::I32, {parts, b.dim(1)}, 0) * bits;
  Expr codes = apply(Fn::ShiftRight,
                     b.cast(unsqueeze(packed, last), DType::I32), shifts) &
               ((1U << bits) - 1);
  codes = b.reshape(
      codes, withEntry(packed.getShape(), last, packed.getSize(last) * parts));
  codes = b.slice(codes, last, b.dim(0), width);
  return isFloat(type) ? b.convert(Fn::Bitcast, b.cast(codes, DType::U4), type)
                       : b.cast(codes, type);
}

/// Whether `op` takes whole rows.
static bool gathersRows(Operation *op) {
  auto gather = dyn_cast<GatherOp>(op);
  return gather && gather.getAxis() + 1 < getShape(gather.getInput()).size();
}

static bool isWorthPacking(ConstantOp table) {
  DType type = getDType(table);
  return type != DType::Bool && getBitWidth(type) < 8 && table.hasData() &&
         table.getType().getCount().getConstantTerm() >= fewestElements &&
         llvm::all_of(table->getUsers(), gathersRows);
}

namespace {

struct PackTablesPass : ingot::impl::PackTablesBase<PackTablesPass> {
  void runOnOperation() override {
    if (!containsOp<ConstantOp>(*getOperation(), isWorthPacking))
      return;
    DenseMap<Value, Value> packedOf;
    rewriteGraph(
        getOperation(), Order::Forward,
        [&](Rewriter &b, Operation *op) -> Value {
          auto gather = dyn_cast<GatherOp>(op);
          auto table =
              gather ? gather.getInput().getDefiningOp<ConstantOp>() : nullptr;
          if (!table || !isWorthPacking(table))
            return nullptr;
          Value &packed = packedOf[table];
          if (!packed) {
            OpBuilder::InsertionGuard guard(b);
            b.setInsertionPoint(table);
            packed = pack(b, table);
          }
          Expr rows = b.gather(b.wrap(packed), b.wrap(gather.getIndices()),
                               static_cast<int64_t>(gather.getAxis()));
          return unpack(b, rows, getDType(table), getShape(table).back());
        });
  }
};

} // namespace
