//===- Attention.cpp - Two products around a softmax ----------------------===//

#include "compiler/Select/CallBuilder.h"
#include "compiler/Select/Strides.h"
#include "runtime_support/kernels/common/layout.h"

using namespace ingot;

static bool holdsHalves(const StridedMatrices &operand) {
  return graph::getDType(operand.base) == DType::F16;
}

static void findOperands(GraphBuilder &b, TunedCall &call, Value,
                         IsStored isStored) {
  Operation *first = call.operations.front();
  Value operands[] = {first->getOperand(0), first->getOperand(1),
                      call.anchor->getOperand(1)};
  findBatchedStrides(b, call, operands, isStored, /*takesHalves=*/true);
  if (holdsHalves(call.operands[1]) == holdsHalves(call.operands[2]))
    return;
  call.operands.clear();
  findBatchedStrides(b, call, operands, isStored);
}

static void build(CallBuilder &c) {
  GraphBuilder &b = c.b;
  Dim queries = c.result.getSize(-2), keys = c.lhs.getSize(-1);
  Dim depth = b.wrap(c.call.operations.front()->getOperand(0)).getSize(-1);
  Dim valueDepth = c.result.getSize(-1);
  Dim scratch = ingot_rt::AttentionScratch(keys, depth, valueDepth);
  KernelOp op = allowsBfloatProducts(c.call.anchor)
                    ? KernelOp::of<rt::AttentionPairsOp>()
                    : KernelOp::of<rt::AttentionOp>();
  if (holdsHalves(c.call.operands[1])) {
    op = KernelOp::of<rt::AttentionHalvesOp>();
    scratch = scratch + ingot_rt::WidenedCacheScratch(keys, depth, valueDepth);
  }
  c.build(op, c.lhs.getCount() * (depth + valueDepth), scratch,
          [&](kernel::Arguments &operands) {
            operands.add(c.getBatch()).add({queries, keys, depth, valueDepth});
            c.addMatrices(operands);
            graph::SoftmaxOp softmax = c.call.softmax;
            for (bool flag : {softmax.getZeroEmptyRows(), c.call.zeroNanRows})
              operands.add(b.scalar(DType::Bool, flag).getValue());
            operands.add(c.call.probes);
          });
}

constexpr TunedKernel attention = {"Attention", nullptr, build, findOperands};

static bool keepsMatrices(GraphBuilder &b, Operation *view) {
  Expr from = b.wrap(view->getOperand(0)), to = b.wrap(view->getResult(0));
  return isa<graph::ReshapeOp>(view) && from.getRank() >= 2 &&
         to.getRank() >= 2 && from.getSize(-1) == to.getSize(-1) &&
         from.getSize(-2) == to.getSize(-2);
}

static bool isFloatProduct(Operation *op) {
  return isa_and_present<graph::MatMulOp>(op) &&
         graph::getDType(op->getResult(0)) == DType::F32;
}

/// The products that `value` is computed from, element for element.
static void findProducts(Value value, unsigned depth,
                         llvm::SmallSetVector<Operation *, 8> &seen) {
  Operation *op = value.getDefiningOp();
  if (op && depth > 0 && seen.insert(op) &&
      isa<graph::ElementwiseOp, graph::ReshapeOp>(op))
    for (Value operand : op->getOperands())
      findProducts(operand, depth - 1, seen);
}

/// The test and the choice that replace each NaN in `value` by 0, if they are
/// its only readers. PyTorch exports its guard against empty rows so.
static SmallVector<Operation *> matchZeroForNan(GraphBuilder &b, Value value) {
  for (Operation *user : value.getUsers()) {
    auto choice = dyn_cast<graph::ElementwiseOp>(user);
    if (!choice || choice.getFn() != Fn::Select || !value.hasNUses(3))
      continue;
    auto test = choice.getOperand(0).getDefiningOp<graph::ElementwiseOp>();
    if (!test || !test->hasOneUse() ||
        (test.getFn() != Fn::Ne && test.getFn() != Fn::Eq) ||
        llvm::count(test.getInputs(), value) != 2)
      continue;
    unsigned ifNan = test.getFn() == Fn::Ne ? 1 : 2;
    std::optional<Number> fill = b.getSplat(choice.getOperand(ifNan));
    if (fill && fill->getBits() == 0 && choice.getOperand(3 - ifNan) == value)
      return {test, choice};
  }
  return {};
}

/// How many ends of their range must go through `scores` to bound what it makes
/// of them: 1 if it rises, and 2 if it may fall. 0 if it may do both, or has no
/// mask.
static int64_t countProbes(GraphBuilder &b, const Epilogue &scores) {
  bool rises = true, hasMask = false;
  Value score = scores.source;
  for (Operation *op : scores.operations) {
    Value before = std::exchange(score, op->getResult(0));
    auto function = dyn_cast<graph::ElementwiseOp>(op);
    if (!function)
      continue;
    if (!before.hasOneUse() || *before.user_begin() != op ||
        !isFloat(graph::getDType(score)))
      return 0;
    bool isFirst = op->getOperand(0) == before;
    Value other = op->getOperand(isFirst ? op->getNumOperands() - 1 : 0);
    std::optional<Number> number = b.getSplat(other);
    hasMask |= other != before && !number;
    switch (function.getFn()) {
    case Fn::Div:
      if (!isFirst)
        return 0;
      [[fallthrough]];
    case Fn::Mul:
      rises &= number && number->isConstant() && number->getReal() > 0;
      break;
    case Fn::Sub:
      rises &= isFirst;
      break;
    case Fn::Add:
    case Fn::Cast:
    case Fn::Max:
    case Fn::Min:
    case Fn::Narrow:
    case Fn::Select:
    case Fn::Tanh:
      break;
    default:
      return 0;
    }
  }
  return !hasMask ? 0 : rises ? 1 : 2;
}

static std::optional<TunedCall>
matchAttention(GraphBuilder &b, graph::SoftmaxOp softmax,
               const DenseSet<Operation *> &taken) {
  SmallVector<Operation *> after = {softmax};
  after.append(matchZeroForNan(b, softmax));
  bool zeroNanRows = after.size() > 1;
  do {
    if (!after.back()->hasOneUse())
      return std::nullopt;
    after.push_back(*after.back()->user_begin());
  } while (isa<graph::ReshapeOp>(after.back()) &&
           keepsMatrices(b, after.back()));
  Operation *second = after.back();
  if (!isFloatProduct(second) || taken.contains(second) ||
      second->getBlock() != softmax->getBlock() ||
      second->getOperand(0) != after[after.size() - 2]->getResult(0))
    return std::nullopt;

  llvm::SmallSetVector<Operation *, 8> before;
  findProducts(softmax.getInput(), /*depth=*/16, before);
  for (Operation *first : llvm::make_filter_range(before, isFloatProduct)) {
    if (taken.contains(first) || first->getBlock() != second->getBlock())
      continue;
    Epilogue scores = growEpilogue(b, first->getResult(0), taken);
    if (scores.result != softmax.getInput() || !scores.result.hasOneUse() ||
        !llvm::all_of(scores.views,
                      [&](Operation *view) { return keepsMatrices(b, view); }))
      continue;
    TunedCall call;
    call.kernel = &attention;
    call.anchor = second;
    call.softmax = softmax;
    call.zeroNanRows = zeroNanRows;
    call.operations = {first};
    call.operations.append(scores.operations);
    call.operations.append(after);
    call.probes = countProbes(b, scores);
    call.scores = std::move(scores);
    return call;
  }
  return std::nullopt;
}

std::vector<TunedCall> ingot::findAttention(GraphBuilder &b, Block &entry,
                                            DenseSet<Operation *> &taken) {
  std::vector<TunedCall> calls;
  if (!rt::targetHas(entry.getParentOp(), rt::Capability::Vectors))
    return calls;
  entry.walk([&](graph::SoftmaxOp softmax) {
    if (std::optional<TunedCall> call = matchAttention(b, softmax, taken)) {
      taken.insert_range(call->operations);
      calls.push_back(std::move(*call));
    }
  });
  return calls;
}
