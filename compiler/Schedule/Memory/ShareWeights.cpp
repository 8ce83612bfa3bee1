//===- ShareWeights.cpp - Each weight stored once -------------------------===//

#include "compiler/Builder/WeightFormat.h"
#include "compiler/Optimize/Folding/LazyArray.h"
#include "compiler/Optimize/Rewriter.h"
#include "compiler/Schedule/Memory/Digest.h"
#include "compiler/Schedule/Passes.h"
#include "compiler/Select/PackedWeights.h"

#include <map>

namespace ingot {
#define GEN_PASS_DEF_SHAREWEIGHTS
#include "compiler/Schedule/Passes.h.inc"
} // namespace ingot

using namespace ingot;
using namespace ingot::graph;

using Constants = SmallVector<ConstantOp>;

/// Each branch folds its own copy of what it makes of a weight.
static void mergeAcrossBlocks(ArrayRef<ConstantOp> alike) {
  if (llvm::all_equal(llvm::map_range(
          alike, [](ConstantOp constant) { return constant->getBlock(); })))
    return;
  std::map<Digest, ConstantOp> firsts;
  for (ConstantOp constant : alike) {
    ConstantOp first =
        firsts.emplace(getDigest(*constant.getBlob()), constant).first->second;
    constant.setValueAttr(first.getValue());
  }
}

static bool isPackedInPanels(ConstantOp matrix) {
  return !getWeightFormat(matrix) &&
         llvm::all_of(matrix->getUses(), [](OpOperand &use) {
           return isa<MatMulOp>(use.getOwner()) && use.getOperandNumber() == 1;
         });
}

static bool isOnlyLookedUp(ConstantOp table) {
  return getDType(table) == DType::F32 && getShape(table).size() == 2 &&
         llvm::all_of(table->getUsers(), [](Operation *user) {
           auto gather = dyn_cast<GatherOp>(user);
           return gather && gather.getAxis() == 0;
         });
}

/// A language model's last product takes its table of tokens, transposed. Gives
/// that matrix, which can serve both, or null.
static ConstantOp findTransposed(ConstantOp table, Constants &candidates) {
  ArrayRef<Dim> shape = getShape(table);
  Sizes sizes = {shape[0].getConstantTerm(), shape[1].getConstantTerm()};
  std::optional<Digest> digest;
  for (ConstantOp matrix :
       llvm::make_filter_range(candidates, isPackedInPanels)) {
    if (!digest)
      digest = getDigest(*LazyArray::ofDense(DType::F32, sizes, table.getBlob())
                              .transpose({1, 0})
                              .getDense());
    if (getDigest(*matrix.getBlob()) != digest)
      continue;
    for (ConstantOp other : candidates)
      if (other.getValue() == matrix.getValue() && isPackedInPanels(other))
        other->setAttr(inPanelsAttribute, UnitAttr::get(table.getContext()));
    return matrix;
  }
  return nullptr;
}

static void lookUpInProducts(ModuleOp module,
                             llvm::MapVector<Type, Constants> &byType) {
  // A row is then a cache line for each element, which pays only beside a
  // product that reads far more.
  constexpr int64_t fewestRows = 1024;
  DenseMap<Value, std::pair<Type, DictionaryAttr>> matrices;
  for (const auto &[type, constants] : byType) {
    for (ConstantOp table :
         llvm::make_filter_range(constants, isOnlyLookedUp)) {
      ArrayRef<Dim> shape = getShape(table);
      auto *candidates = byType.find(graph::TensorType::get(
          module.getContext(), {shape[1], shape[0]}, DType::F32));
      if (shape[0].getConstantTerm() < fewestRows || candidates == byType.end())
        continue;
      if (ConstantOp matrix = findTransposed(table, candidates->second))
        matrices[table] = {matrix.getType(), matrix->getAttrDictionary()};
    }
  }
  if (matrices.empty())
    return;
  rewriteGraph(
      module, Order::Forward, [&](Rewriter &b, Operation *op) -> Value {
        if (!isa<GatherOp>(op) || !matrices.contains(op->getOperand(0)))
          return nullptr;
        auto [type, attributes] = matrices.at(op->getOperand(0));
        Expr matrix = b.wrap(
            b.create<ConstantOp>(type, ValueRange(), attributes.getValue()));
        Expr indices = b.wrap(op->getOperand(1));
        return b.generate(
            b.wrap(op->getResult(0)).getShape(), [&](ArrayRef<Dim> i) {
              Dim row = b.bindIndex(indices[i.drop_back()], matrix.getSize(1));
              return matrix[{i.back(), row}];
            });
      });
}

namespace {

struct ShareWeightsPass : ingot::impl::ShareWeightsBase<ShareWeightsPass> {
  void runOnOperation() override {
    llvm::MapVector<Type, Constants> byType;
    getOperation().walk([&](ConstantOp constant) {
      if (!constant.getElements() && constant.hasData() &&
          !constant.use_empty())
        byType[constant.getType()].push_back(constant);
    });
    for (const auto &[type, constants] : byType)
      mergeAcrossBlocks(constants);
    if (rt::targetHas(getOperation(), rt::Capability::Vectors))
      lookUpInProducts(getOperation(), byType);
  }
};

} // namespace
