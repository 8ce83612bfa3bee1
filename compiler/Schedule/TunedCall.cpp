//===- TunedCall.cpp - What a tuned kernel takes on -----------------------===//

#include "compiler/Schedule/TunedCall.h"

#include "codegen/BareMetal.h"
#include "compiler/Builder/Quantized.h"
#include "compiler/Builder/WeightFormat.h"
#include "compiler/Schedule/Strides.h"
#include "runtime_support/kernels/layout.h"

using namespace ingot;
using Kind = TunedCall::Kind;

/// Up to this many multiplications, a loop with constant bounds is done before
/// a tuned kernel has set up.
constexpr int64_t smallProduct = 2048;

/// On bare metal a loop over this many weights is worth the code that it saves.
constexpr int64_t fewWeights = 256;

StringRef ingot::getName(Kind kind) {
  constexpr StringLiteral names[] = {
      "MatMulPacked",  "MatMul",        "Attention",
      "Conv",          "ConvDepthwise", "ConvGrouped",
      "IntegerMatMul", "IntegerConv",   "IntegerDepthwise"};
  return names[static_cast<int>(kind)];
}

static bool isConstant(Value value) {
  return value.getDefiningOp<graph::ConstantOp>();
}

/// Whether each sum over these constant weights is long. Only the dense kernels
/// for vectors then keep its digits, as a generated loop does.
static bool hasLongSums(Value weights) {
  return product(weights.getContext(), graph::getShape(weights).drop_back())
             .getConstantTerm() > ingot_rt::kLongestPlainSum;
}

static std::optional<Kind> chooseKernel(graph::MatMulOp op) {
  if (isIntegerProduct(op))
    return Kind::IntegerMatMul;
  graph::TensorType rhs = op.getRhs().getType();
  Dim work = op.getType().getCount() * graph::getShape(op.getLhs()).back();
  if (op.getType().getDType() != DType::F32 ||
      work.getConstant().value_or(smallProduct + 1) <= smallProduct ||
      op.getType().getShape().back().is(1))
    return std::nullopt;
  bool hasWeights = isConstant(op.getRhs()) && rhs.getRank() == 2;
  if (isForBareMetal(op) &&
      (!hasWeights || rhs.getCount().getConstantTerm() <= fewWeights ||
       hasLongSums(op.getRhs())))
    return std::nullopt;
  return hasWeights ? Kind::MatMulPacked : Kind::MatMul;
}

static std::optional<Kind> chooseKernel(graph::ConvOp op) {
  if (isIntegerProduct(op))
    return isDepthwise(op) ? Kind::IntegerDepthwise : Kind::IntegerConv;
  if (op.getType().getDType() != DType::F32 || op.getStrides().size() > 2 ||
      !isConstant(op.getWeights()))
    return std::nullopt;
  if ((op.getGroups() != 1 || isForBareMetal(op)) &&
      hasLongSums(op.getWeights()))
    return std::nullopt;
  if (op.getGroups() == 1)
    return Kind::Conv;
  if (isDepthwise(op))
    return Kind::ConvDepthwise;
  // A lone filter does better with its channels across the lanes.
  if (!isForBareMetal(op) &&
      !op.getType().getShape().back().is(static_cast<int64_t>(op.getGroups())))
    return Kind::ConvGrouped;
  return std::nullopt;
}

bool ingot::hasTunedKernel(graph::ConvOp op) {
  return chooseKernel(op).has_value();
}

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
    call.kind = Kind::Attention;
    call.anchor = second;
    call.softmax = softmax;
    call.zeroNanRows = zeroNanRows;
    call.operations = {first};
    call.operations.append(scores.operations);
    call.operations.append(after);
    call.scores = std::move(scores);
    return call;
  }
  return std::nullopt;
}

static std::vector<TunedCall> findAttention(GraphBuilder &b, Block &entry,
                                            DenseSet<Operation *> &taken) {
  std::vector<TunedCall> calls;
  if (isForBareMetal(entry.getParentOp()))
    return calls;
  entry.walk([&](graph::SoftmaxOp softmax) {
    if (std::optional<TunedCall> call = matchAttention(b, softmax, taken)) {
      taken.insert_range(call->operations);
      calls.push_back(std::move(*call));
    }
  });
  return calls;
}

DenseSet<Operation *> ingot::findAttentionOperations(GraphBuilder &b,
                                                     Block &entry) {
  DenseSet<Operation *> taken;
  findAttention(b, entry, taken);
  return taken;
}

static void findOperands(GraphBuilder &b, TunedCall &call, IsStored isStored) {
  Value lhs = call.anchor->getOperand(0), rhs = call.anchor->getOperand(1);
  if (std::optional<Centered> input = matchCentered(lhs)) {
    lhs = input->values;
    call.zero = input->zero;
  } else if (Value rounded = matchRoundedInput(call.anchor)) {
    lhs = rounded;
  }
  switch (call.kind) {
  case Kind::IntegerMatMul:
  case Kind::MatMulPacked:
    call.operands.push_back(findRowStride(b, lhs, isStored));
    return;
  case Kind::MatMul:
    return findBatchedStrides(b, call, {lhs, rhs}, isStored);
  case Kind::Attention: {
    Operation *first = call.operations.front();
    return findBatchedStrides(
        b, call, {first->getOperand(0), first->getOperand(1), rhs}, isStored);
  }
  case Kind::Conv:
  case Kind::ConvDepthwise:
  case Kind::ConvGrouped:
  case Kind::IntegerConv:
  case Kind::IntegerDepthwise:
    call.operands.push_back({lhs, b.dim(0), {}, {}, {}});
    return;
  }
}

std::vector<TunedCall> ingot::findTunedCalls(GraphBuilder &b, Block &entry) {
  DenseSet<Operation *> taken;
  std::vector<TunedCall> calls = findAttention(b, entry, taken);
  entry.walk([&](Operation *op) {
    std::optional<Kind> kind;
    if (auto product = dyn_cast<graph::MatMulOp>(op))
      kind = chooseKernel(product);
    else if (auto conv = dyn_cast<graph::ConvOp>(op))
      kind = chooseKernel(conv);
    if (!kind || taken.contains(op))
      return;
    // An earlier epilogue must stop at the narrow values.
    if (std::optional<Centered> input = matchCentered(op->getOperand(0)))
      taken.insert_range(input->operations);
    else if (matchRoundedInput(op))
      taken.insert(op->getOperand(0).getDefiningOp());
    TunedCall &call = calls.emplace_back();
    call.kind = *kind;
    call.anchor = op;
    call.operations = {op};
  });

  // Where two products meet, as in a residual block, the later one goes on.
  DenseSet<Value> results;
  for (TunedCall &call : llvm::reverse(calls)) {
    call.epilogue = growEpilogue(b, call.anchor->getResult(0), taken);
    call.operations.append(call.epilogue.operations);
    taken.insert_range(call.epilogue.operations);
    results.insert(call.epilogue.result);
  }
  for (TunedCall &call : calls)
    findOperands(b, call, [&](Value value) { return results.contains(value); });
  return calls;
}
