//===- SinkTransposes.cpp - Keep channels last between convolutions -------===//
//
// The importer puts each convolution between two transposes. The one after it
// moves down past every operation that can work in either layout, until it
// meets the next convolution's and both go.
//
//===----------------------------------------------------------------------===//

#include "compiler/Builder/Element.h"
#include "compiler/Optimize/Layout/SinkGroups.h"
#include "compiler/Optimize/Match.h"
#include "compiler/Optimize/Passes.h"
#include "dialects/ContainsOp.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace ingot {
#define GEN_PASS_DEF_SINKTRANSPOSES
#include "compiler/Optimize/Passes.h.inc"
} // namespace ingot

using namespace ingot;
using namespace ingot::graph;

namespace {

/// Builds an operation with channels last. Each method may give null.
struct ChannelsLast {
  Rewriter &b;
  int64_t rank;

  /// Moves the entry for the channels to the end.
  template <class List>
  static auto reorder(const List &list) {
    auto entries = llvm::to_vector<4>(list);
    std::rotate(entries.begin() + 1, entries.begin() + 2, entries.end());
    return entries;
  }
  int64_t getAxis(int64_t axis) const {
    return axis == 1 ? rank - 1 : std::max<int64_t>(axis - 1, 0);
  }
  Expr get(Value tensor) { return b.moveAxis(b.wrap(tensor), 1, rank - 1); }
  GraphBuilder::Exprs getAll(ValueRange tensors) {
    return llvm::map_to_vector(tensors,
                               [&](Value tensor) { return get(tensor); });
  }
  Shape getShape(Value tensor) { return reorder(b.wrap(tensor).getShape()); }

  Expr build(ElementwiseOp op) { return b.rebuild(op, getAll(op.getInputs())); }

  Expr build(ConcatOp op) {
    return b.concat(getAll(op.getInputs()),
                    getAxis(static_cast<int64_t>(op.getAxis())));
  }

  Expr build(ReduceOp op) {
    return b.reduce(op.getFn(), get(op.getInput()),
                    llvm::map_to_vector(op.getAxes(), [&](int64_t axis) {
                      return getAxis(axis);
                    }));
  }

  Expr build(SliceOp op) {
    return b.slice(get(op.getInput()), reorder(op.getStarts()), getShape(op),
                   reorder(op.getSteps()));
  }

  Expr build(PadOp op) {
    Shape before = reorder(op.getBefore()), after = getShape(op);
    for (auto [high, low, size] :
         llvm::zip(after, before, getShape(op.getInput())))
      high = high - low - size;
    return b.pad(get(op.getInput()), b.wrap(op.getFill()), before, after);
  }

  Expr build(WindowOp op) {
    return b.window(op.getFn(), get(op.getInput()), reorder(op.getExtents()),
                    {reorder(op.getStrides()), reorder(op.getDilations()),
                     reorder(op.getBefore()), getShape(op)});
  }

  Expr build(GatherOp op) {
    Expr indices = b.wrap(op.getIndices());
    if (indices.getRank() != 1)
      return {};
    return b.gather(get(op.getInput()), indices,
                    getAxis(static_cast<int64_t>(op.getAxis())));
  }

  Expr build(GenerateOp op) {
    auto read = [&](Value tensor, ArrayRef<Dim> index) {
      TransposeOp moved = matchChannelsFirst(tensor);
      return moved ? b.read(b.wrap(moved.getInput()), reorder(index))
                   : b.read(b.wrap(tensor), index);
    };
    return b.generate(getShape(op), [&](ArrayRef<Dim> at) {
      Shape index(at);
      std::rotate(index.begin() + 1, index.end() - 1, index.end());
      return buildElement(b, op, index, read);
    });
  }
};

} // namespace

/// The order of axes that moves `axes`, which are neighbours, to the end.
static SmallVector<int64_t> moveToEnd(ArrayRef<int64_t> axes, int64_t rank) {
  auto order = llvm::to_vector(llvm::seq(rank));
  std::rotate(order.begin() + axes.front(), order.begin() + axes.back() + 1,
              order.end());
  return order;
}

/// Reshapes with channels last if the channels stay apart from the other axes.
/// On either side they may be split into several, as a shuffle has them.
static Value sinkPastReshape(Rewriter &b, ReshapeOp op) {
  auto moved = skipBroadcast(op.getInput()).getDefiningOp<TransposeOp>();
  if (!moved)
    return nullptr;
  Expr input = b.wrap(op.getInput()), result = b.wrap(op);
  for (const AxisGroup &group : groupAxes(b, op)) {
    if (group.from.empty() || group.to.empty() || group.from.front() != 1 ||
        group.from.back() == input.getRank() - 1)
      continue;
    SmallVector<int64_t> from = moveToEnd(group.from, input.getRank());
    if (!llvm::all_of(llvm::seq(input.getRank() - group.from.back()),
                      [&](int64_t axis) {
                        return moved.getPermutation()[from[axis]] == axis;
                      }))
      break;
    SmallVector<int64_t> to = moveToEnd(group.to, result.getRank());
    Shape shape = llvm::map_to_vector<4>(
        to, [&](int64_t axis) { return result.getSize(axis); });
    return b.transpose(b.reshape(b.transpose(input, from), shape),
                       invertPermutationVector(to));
  }
  return nullptr;
}

static Value sink(Rewriter &b, Operation *op) {
  if (Value result = sinkGroups(b, op))
    return result;
  if (auto reshape = dyn_cast<ReshapeOp>(op))
    return sinkPastReshape(b, reshape);
  if (isa<TransposeOp>(op))
    return op->getOperand(0).getDefiningOp<TransposeOp>()
               ? b.rebuild(op, b.getOperands(op))
               : Value();
  int64_t rank = getTensorType(op->getResult(0)).getRank();
  if (llvm::none_of(getTensorsRead(op), [&](Value tensor) {
        return matchChannelsFirst(tensor) &&
               getTensorType(tensor).getRank() == rank;
      }))
    return nullptr;

  ChannelsLast layout{b, rank};
  Expr result = TypeSwitch<Operation *, Expr>(op)
                    .Case<ConcatOp, ElementwiseOp, GatherOp, GenerateOp, PadOp,
                          ReduceOp, SliceOp, WindowOp>(
                        [&](auto typed) { return layout.build(typed); })
                    .Default(Expr());
  return result ? b.moveAxis(result, rank - 1, 1) : Value();
}

namespace {

struct SinkTransposesPass
    : ingot::impl::SinkTransposesBase<SinkTransposesPass> {
  void runOnOperation() override {
    // Without a convolution, no layout is known to be better than the model's.
    if (containsOp<ConvOp>(*getOperation()))
      rewriteGraph(getOperation(), Order::Forward, sink);
  }
};

} // namespace
