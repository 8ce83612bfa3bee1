//===- TensorRules.cpp - Gradients as operations on whole tensors ---------===//
//
// A gradient may have any shape with the right elements in the right order.
//
//===----------------------------------------------------------------------===//

#include "compiler/Builder/Axes.h"
#include "compiler/Builder/Expr.h"
#include "compiler/Transform/Gradients/Rules.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace ingot;
using namespace ingot::graph;
using Index = GraphBuilder::Index;

static Expr swapLastAxes(Expr x) {
  return x.getBuilder().moveAxis(x, x.getRank() - 2, x.getRank() - 1);
}

static Expr padWithZeros(Expr x, ArrayRef<Dim> before, ArrayRef<Dim> shape) {
  Shape after;
  for (auto [whole, start, size] : llvm::zip_equal(shape, before, x.getShape()))
    after.push_back(whole - start - size);
  return x.getBuilder().pad(x, x.getBuilder().like(x, 0.0), before, after);
}

/// Puts `stride - 1` zeros after each element along an axis.
static Expr spread(Expr x, int64_t axis, int64_t stride) {
  GraphBuilder &b = x.getBuilder();
  Expr column = unsqueeze(x, axis + 1);
  column = padWithZeros(column, Shape(column.getRank(), b.dim(0)),
                        withEntry(column.getShape(), axis + 1, b.dim(stride)));
  return b.reshape(column,
                   withEntry(x.getShape(), axis, x.getSize(axis) * stride));
}

namespace {

/// Each rule returns whether it applies.
struct Rules {
  const Flow &flow;
  GraphBuilder &b;
  Expr g;

  Shape getSizes(Value value) const { return b.wrap(value).getShape(); }
  bool give(Value value, Expr gradient) const {
    flow.add(value, gradient);
    return true;
  }

  bool apply(ElementwiseOp op) {
    auto operands = llvm::map_to_vector(op.getInputs(), flow.recall);
    double ofTie = llvm::all_of(op.getInputs(), flow.isWanted) ? 0.5 : 0;
    for (auto [index, input] : llvm::enumerate(op.getInputs()))
      if (flow.isWanted(input))
        if (Expr part =
                derive(op.getFn(), index, operands, flow.recall(op), g, ofTie))
          flow.add(input, part);
    return true;
  }

  bool apply(BroadcastOp op) {
    Shape from = getSizes(op.getInput()), to = g.getShape();
    SmallVector<int64_t> repeated;
    bool isUncertain = false;
    for (auto [axis, own, whole] : llvm::enumerate(from, to)) {
      if (own.is(1) && !whole.is(1))
        repeated.push_back(static_cast<int64_t>(axis));
      else
        isUncertain |= !b.provesEqual(own, whole);
    }
    Expr sums = repeated.empty() ? g : b.reduce(Fn::Add, g, repeated);
    if (!isUncertain)
      return give(op.getInput(), sums);
    Shape counts;
    for (auto [own, whole] : llvm::zip(from, sums.getShape()))
      counts.push_back(select(eq(own, whole), b.dim(1), whole));
    return give(op.getInput(), b.generate(from, [&](Index at) {
      return b.fold(Fn::Add, counts, [&](Index copy) {
        Shape index(at);
        for (auto [position, offset] : llvm::zip(index, copy))
          position = position + offset;
        return sums[index];
      });
    }));
  }

  bool apply(ReshapeOp op) { return give(op.getInput(), g); }

  bool apply(TransposeOp op) {
    SmallVector<int64_t> inverse(g.getRank());
    for (auto [axis, from] : llvm::enumerate(op.getPermutation()))
      inverse[from] = static_cast<int64_t>(axis);
    return give(op.getInput(), b.transpose(g, inverse));
  }

  bool apply(SliceOp op) {
    return llvm::all_of(op.getSteps(), [](Dim step) { return step.is(1); }) &&
           give(op.getInput(),
                padWithZeros(g, op.getStarts(), getSizes(op.getInput())));
  }

  bool apply(PadOp op) {
    Shape back =
        llvm::map_to_vector<4>(op.getBefore(), [](Dim x) { return -x; });
    return !flow.isWanted(op.getFill()) &&
           give(op.getInput(), padWithZeros(g, back, getSizes(op.getInput())));
  }

  bool apply(ConcatOp op) {
    auto axis = static_cast<int64_t>(op.getAxis());
    Dim start = b.dim(0);
    for (Value part : op.getInputs()) {
      Dim size = getSizes(part)[axis];
      if (flow.isWanted(part))
        flow.add(part, b.slice(g, axis, start, size));
      start = start + size;
    }
    return true;
  }

  /// The forward pass has checked the indices, so this cannot fail.
  bool apply(GatherOp op) {
    auto axis = static_cast<int64_t>(op.getAxis());
    Expr input = b.wrap(op.getInput()), indices = b.wrap(op.getIndices());
    Shape shape = input.getShape();
    Dim outer = product(b.getContext(), ArrayRef(shape).take_front(axis)),
        inner = product(b.getContext(), ArrayRef(shape).drop_front(axis + 1)),
        size = shape[axis], count = indices.getCount();
    Expr rows = b.reshape(g, {outer, count, inner});
    indices = b.reshape(b.cast(indices, DType::I64), count);
    auto addRows = [&](ArrayRef<Expr> sums) {
      b.forEach({outer, count}, [&](Index at) {
        Expr given = indices[at[1]];
        Expr index = select(lt(given, 0.0), given + size, given);
        Dim row = b.bind(max(min(index, size - 1), 0.0), b.dim(0), size - 1);
        b.forEach(
            inner,
            [&](Index i) {
              Shape place = {at[0], row, i[0]};
              b.write(sums[0], place,
                      sums[0][place] + rows[{at[0], at[1], i[0]}]);
            },
            dim::LoopKind::Parallel);
      });
    };
    return give(input, b.update(b.splat(g.getType(), 0, {outer, size, inner}),
                                addRows)[0]);
  }

  bool apply(ReduceOp op) {
    Shape shape = getSizes(op.getInput());
    if (op.getFn() == Fn::Add)
      return give(op.getInput(), b.broadcast(g, shape));
    Expr x = widen(flow.recall(op.getInput()));
    auto count = [&](Expr marks) {
      return b.reduce(Fn::Add, b.cast(marks, g.getType()), op.getAxes());
    };
    if (op.getFn() != Fn::Mul) {
      Expr isExtreme = eq(x, flow.recall(op));
      return give(op.getInput(), select(isExtreme, g / count(isExtreme), 0.0));
    }
    // The product of all the others, also where some are 0.
    Expr isZero = eq(x, 0.0), factors = select(isZero, 1.0, x);
    Expr othersVanish = gt(count(isZero), b.cast(isZero, g.getType()));
    return give(op.getInput(),
                select(othersVanish, 0.0,
                       g * b.reduce(Fn::Mul, factors, op.getAxes()) / factors));
  }

  bool apply(SoftmaxOp op) {
    Expr y = flow.recall(op);
    return give(op.getInput(),
                y * (g - b.reduce(Fn::Add, g * y, g.getRank() - 1)));
  }

  bool apply(MatMulOp op) {
    if (flow.isWanted(op.getLhs()))
      flow.add(op.getLhs(),
               b.matmul(g, swapLastAxes(flow.recall(op.getRhs()))));
    if (!flow.isWanted(op.getRhs()))
      return true;
    Expr left = flow.recall(op.getLhs()), rows = g;
    if (getShape(op.getRhs()).size() == 2) {
      left = flatten(left, left.getRank() - 1);
      rows = flatten(g, g.getRank() - 1);
    }
    // A matrix that is stored transposed gets its gradient that way round.
    if (op.getRhs().getDefiningOp<TransposeOp>() && rows.getRank() == 2)
      return give(op.getRhs(),
                  swapLastAxes(b.matmul(swapLastAxes(rows), left)));
    return give(op.getRhs(), b.matmul(swapLastAxes(left), rows));
  }

  /// A convolution of the spread gradient with the mirrored weights.
  Expr getInputGradient(ConvOp op) {
    Expr weights = flow.recall(op.getWeights()), image = g;
    Shape input = getSizes(op.getInput()), window = weights.getShape();
    auto rank = std::ssize(op.getStrides());
    auto groups = static_cast<int64_t>(op.getGroups());
    Sliding sliding{SmallVector<int64_t>(rank, 1),
                    llvm::to_vector(op.getDilations()), Shape(rank, b.dim(0)),
                    Shape(ArrayRef(input).slice(1, rank))};
    Shape before(rank + 2, b.dim(0)),
        padded = withEntry(input, rank + 1, window.back());
    for (int64_t axis : llvm::seq(rank)) {
      Dim reach = (window[axis] - 1) * op.getDilations()[axis];
      before[1 + axis] = reach - op.getBefore()[axis];
      padded[1 + axis] = padded[1 + axis] + reach;
      image = spread(image, 1 + axis, op.getStrides()[axis]);
      weights = flip(weights, axis);
    }
    Dim filters = floorDiv(window.back(), groups);
    ArrayRef<Dim> taps = ArrayRef(window).take_front(rank);
    weights = b.reshape(weights, {product(b.getContext(), taps), window[rank],
                                  b.dim(groups), filters});
    weights = b.reshape(b.transpose(weights, {0, 3, 2, 1}),
                        join(taps, {filters, input.back()}));
    return b.conv(padWithZeros(image, before, padded), weights, groups,
                  sliding);
  }

  /// A product for each tap, of the gradient with the pixels that the tap met.
  Expr getWeightsGradient(ConvOp op) {
    Expr x = widen(flow.recall(op.getInput()));
    Shape window = getSizes(op.getWeights()), result = g.getShape();
    auto rank = std::ssize(op.getStrides());
    Dim groups = b.dim(static_cast<int64_t>(op.getGroups()));
    Shape before(rank + 2, b.dim(0)), padded = x.getShape();
    for (int64_t axis : llvm::seq(rank)) {
      before[1 + axis] = op.getBefore()[axis];
      padded[1 + axis] =
          max((result[1 + axis] - 1) * op.getStrides()[axis] +
                  (window[axis] - 1) * op.getDilations()[axis] + 1,
              0);
    }
    x = padWithZeros(x, before, padded);
    ArrayRef<Dim> taps = ArrayRef(window).take_front(rank);
    Expr met = b.generate(
        join(taps, withEntry(result, rank + 1, padded.back())), [&](Index at) {
          Shape index(at.drop_front(rank));
          for (int64_t axis : llvm::seq(rank))
            index[1 + axis] = index[1 + axis] * op.getStrides()[axis] +
                              at[axis] * op.getDilations()[axis];
          return x[index];
        });
    Dim count = product(b.getContext(), taps), channels = window[rank],
        pixels = product(b.getContext(), ArrayRef(result).drop_back()),
        filters = floorDiv(window.back(), static_cast<int64_t>(op.getGroups()));
    met = b.reshape(met, {count, pixels, groups, channels});
    Expr rows = b.reshape(g, {pixels, groups, filters});
    if (channels.is(1) && filters.is(1))
      return b.reduce(Fn::Add, met * rows, 1);
    met = b.reshape(b.transpose(met, {2, 0, 3, 1}),
                    {groups, count * channels, pixels});
    return b.moveAxis(b.matmul(met, b.moveAxis(rows, 0, 1)), 0, 1);
  }

  bool apply(ConvOp op) {
    if (flow.isWanted(op.getInput()))
      flow.add(op.getInput(), getInputGradient(op));
    return !flow.isWanted(op.getWeights()) ||
           give(op.getWeights(), getWeightsGradient(op));
  }
};

} // namespace

bool ingot::applyTensorRule(const Flow &flow, Operation *op, Expr g) {
  Rules rules{flow, flow.b, g};
  return TypeSwitch<Operation *, bool>(op)
      .Case<BroadcastOp, ConcatOp, ConvOp, ElementwiseOp, GatherOp, MatMulOp,
            PadOp, ReduceOp, ReshapeOp, SliceOp, SoftmaxOp, TransposeOp>(
          [&](auto typed) { return rules.apply(typed); })
      .Default(false);
}

/// The gradient is the conjugate of the transform of the conjugate.
bool ingot::reverseFourier(const Flow &flow, Operation *op,
                           ArrayRef<Expr> gradients) {
  auto call = dyn_cast<CallOp>(op);
  if (!call || call.getCallee() != rt::Function::TransformRows)
    return false;
  GraphBuilder &b = flow.b;
  Expr zeros = getZeroGradient(b, op->getResult(0));
  Value re = op->getOperand(0), im = op->getOperand(1);
  Value givenRe = gradients[0] ? gradients[0] : zeros,
        givenIm = gradients[1] ? -gradients[1] : zeros;
  Value isComplex = b.scalar(b.dim(1));
  Operation *back = b.clone(*op);
  back->setOperands(0, 3, {givenRe, givenIm, isComplex});
  if (flow.isWanted(re))
    flow.add(re, b.wrap(back->getResult(0)));
  if (flow.isWanted(im) && b.bind(b.wrap(op->getOperand(2))).is(1))
    flow.add(im, -b.wrap(back->getResult(1)));
  return true;
}
