//===- SinkTransposes.cpp - Keep channels last between convolutions -------===//
//
// The importer puts each convolution between two transposes. The one after it
// moves down past every operation that can work in either layout, until it
// meets the next convolution's and both go.
//
//===----------------------------------------------------------------------===//

#include "compiler/Builder/Element.h"
#include "compiler/Optimize/Match.h"
#include "compiler/Optimize/Passes.h"
#include "compiler/Optimize/Rewriter.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace ingot {
#define GEN_PASS_DEF_SINKTRANSPOSES
#include "compiler/Optimize/Passes.h.inc"
} // namespace ingot

using namespace ingot;
using namespace ingot::graph;

/// The transpose that gives `value` by making the last axis the second.
static TransposeOp matchChannelsFirst(Value value) {
  auto op = value.getDefiningOp<TransposeOp>();
  if (!op)
    return nullptr;
  ArrayRef<int64_t> order = op.getPermutation();
  return order.size() >= 3 && order[0] == 0 &&
                 order[1] == std::ssize(order) - 1 &&
                 llvm::is_sorted(order.drop_front(2))
             ? op
             : nullptr;
}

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

/// Reshapes with channels last if the channels stay apart from the other axes.
static Value sinkPastReshape(Rewriter &b, ReshapeOp op) {
  if (!matchChannelsFirst(skipBroadcast(op.getInput())))
    return nullptr;
  Expr input = b.wrap(op.getInput());
  for (const AxisGroup &group : groupAxes(b, op)) {
    if (ArrayRef(group.from) != ArrayRef<int64_t>(1) || group.to.empty())
      continue;
    Shape from = b.wrap(op).getShape(), shape;
    auto order = llvm::to_vector(llvm::seq(std::ssize(from)));
    std::rotate(order.begin() + group.to.front(),
                order.begin() + group.to.back() + 1, order.end());
    for (int64_t axis : order)
      shape.push_back(from[axis]);
    return b.transpose(
        b.reshape(b.moveAxis(input, 1, input.getRank() - 1), shape),
        invertPermutationVector(order));
  }
  return nullptr;
}

static Value sink(Rewriter &b, Operation *op) {
  if (auto reshape = dyn_cast<ReshapeOp>(op))
    return sinkPastReshape(b, reshape);
  int64_t rank = getTensorType(op->getResult(0)).getRank();
  if (llvm::none_of(getTensorsRead(op), [&](Value tensor) {
        return matchChannelsFirst(tensor) &&
               getTensorType(tensor).getRank() == rank;
      }))
    return nullptr;
  if (isa<TransposeOp>(op))
    return b.rebuild(op, b.getOperands(op));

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
    if (getOperation()
            .walk([](ConvOp) { return WalkResult::interrupt(); })
            .wasInterrupted())
      rewriteGraph(getOperation(), Order::Forward, sink);
  }
};

} // namespace
