//===- KeptTokens.cpp - Choosing the tokens, and moving them --------------===//

#include "compiler/Optimize/Padding/KeptTokens.h"

#include "compiler/Builder/Axes.h"
#include "compiler/Builder/Expr.h"
#include "compiler/Builder/ScalarCloner.h"
#include "compiler/Optimize/Match.h"

using namespace ingot;
using namespace ingot::graph;
using Index = GraphBuilder::Index;
using Kind = Factor::Kind;

/// A key counts as hidden if its mask puts it this far below another. Old
/// exporters subtract 10,000, and a weight is 0 from about 104 on.
constexpr double hidingDistance = 9000;

int64_t ingot::findTokenFactor(const TokenLayout &layout) {
  SmallVector<Factor> factors = layout.getFactors();
  return llvm::find_if(factors,
                       [](Factor x) { return x.kind == Kind::Token; }) -
         factors.begin();
}

/// `tensor` with a size of 1 along each axis that it repeats.
static Expr compact(Expr tensor) {
  GraphBuilder &b = tensor.getBuilder();
  Expr source = b.wrap(skipBroadcast(tensor));
  Shape shape = tensor.getShape();
  for (auto [size, own] : llvm::zip(shape, source.getShape()))
    size = own.is(1) ? own : size;
  return b.broadcast(source, shape);
}

/// The same with an axis for each factor.
static Expr compactFactors(Expr tensor, const TokenLayout &layout) {
  GraphBuilder &b = tensor.getBuilder();
  tensor = compact(tensor);
  Shape shape;
  for (auto [axis, size] : llvm::zip(layout.axes, tensor.getShape()))
    for (Factor factor : axis)
      shape.push_back(size.is(1) ? size : factor.size);
  return b.reshape(tensor, shape);
}

/// Whether any element is true, as [batch, tokens...], where sizes may be 1.
static Expr findAny(Expr marks, const TokenLayout &layout) {
  GraphBuilder &b = marks.getBuilder();
  marks = compactFactors(marks, layout);
  SmallVector<int64_t> order, others;
  for (Kind kind : {Kind::Batch, Kind::Token, Kind::Other})
    for (auto [axis, factor] : llvm::enumerate(layout.getFactors()))
      if (factor.kind == kind)
        (kind == Kind::Other ? others : order).push_back(int64_t(axis));
  Shape shape(1 - layout.count(Kind::Batch), b.dim(1));
  for (int64_t axis : order)
    shape.push_back(marks.getSize(axis));
  order.append(others);
  return b.reshape(b.transpose(b.reduce(Fn::Or, marks, others), order), shape);
}

/// What the masking steps make of scores that are all 0.
static Expr probe(GraphBuilder &b, const PaddingPlan &plan, Value tensor,
                  DenseMap<Value, Expr> &known) {
  Operation *op = tensor.getDefiningOp();
  if (plan.axes.isEarly(tensor))
    return b.wrap(tensor);
  if (!plan.isMaskingStep(op))
    return b.splat(getDType(tensor), 0, b.wrap(tensor).getShape());
  if (Expr found = known.lookup(tensor))
    return found;
  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return probe(b, plan, operand, known);
  });
  auto function = dyn_cast<ElementwiseOp>(op);
  return known[tensor] =
             function ? applyLike(b, function, operands)
                      : b.reshape(operands[0], b.wrap(tensor).getShape());
}

static Expr findVisible(GraphBuilder &b, const PaddingPlan &plan,
                        SoftmaxOp softmax) {
  DenseMap<Value, Expr> known;
  Expr scores = compact(probe(b, plan, softmax.getInput(), known));
  Expr highest = b.reduce(Fn::Max, scores, scores.getRank() - 1);
  return findAny(~lt(scores, highest - hidingDistance),
                 *plan.axes.lookup(softmax));
}

static Expr findWanted(GraphBuilder &b, const PaddingPlan::Demand &demand,
                       Dim length) {
  if (demand.mask) {
    Expr mask = b.wrap(demand.mask);
    Expr counts = mask.getType() == DType::Bool ? mask : ne(mask, 0.0);
    return findAny(demand.isInverted ? ~counts : counts, demand.layout);
  }
  SliceOp slice = demand.slice;
  size_t axis = llvm::find_if(demand.layout.axes, TokenLayout::isTokens) -
                demand.layout.axes.begin();
  Expr taken = b.iota(DType::I64, {getShape(slice)[axis], b.dim(1)}, 0) *
                   slice.getSteps()[axis] +
               slice.getStarts()[axis];
  return b.reduce(Fn::Or, eq(taken, b.iota(DType::I64, length, 0)), 0);
}

KeptTokens::KeptTokens(GraphBuilder &b, const PaddingPlan &plan)
    : b(b), batch(plan.axes.batch), length(plan.axes.length) {
  Expr wanted = b.splat(DType::Bool, 0, {batch, length});
  Expr visible = b.splat(DType::Bool, 0, {batch, b.dim(1), length});
  for (const PaddingPlan::Demand &demand : plan.demands)
    wanted = wanted | findWanted(b, demand, length);
  for (SoftmaxOp softmax : plan.softmaxes) {
    Expr &marks = plan.axes.lookup(softmax)->hasPairs() ? visible : wanted;
    marks = marks | findVisible(b, plan, softmax);
  }
  auto integers = [&](ArrayRef<Dim> shape) -> Type {
    return b.getTensorType(DType::I64, shape);
  };
  GraphBuilder::Exprs results =
      b.call(rt::Function::KeepTokens,
             {wanted, visible, batch, visible.getSize(1), length},
             {integers({batch, length}), integers(batch * length),
              integers(batch * length), integers(batch + 1), b.getI64Type()});
  std::tie(slots, rows, positions, starts) =
      std::tuple(results[0], results[1], results[2], results[3]);
  count = b.bind(results[4], b.dim(0), batch * length, tokenCountStem);
}

KeptTokens::Row KeptTokens::bindRow(Dim index) {
  if (batch.is(1))
    return {index, index, count};
  Expr start = starts[index];
  return {index, b.bind(start, b.dim(0), count, tokenCountStem),
          b.bind(starts[index + 1] - start, b.dim(0), length, tokenCountStem)};
}

Shape KeptTokens::getFactorShape(const TokenLayout &layout, Dim tokens) const {
  return llvm::map_to_vector<4>(layout.getFactors(), [&](Factor factor) {
    return factor.kind == Kind::Batch   ? b.dim(1)
           : factor.kind == Kind::Token ? tokens
                                        : factor.size;
  });
}

Shape KeptTokens::getShape(const TokenLayout &layout, Dim tokens) const {
  return llvm::map_to_vector<4>(
      layout.axes, [&](const TokenLayout::Axis &axis) {
        return product(b.getContext(), getFactorShape({{axis}}, tokens));
      });
}

Expr KeptTokens::pick(Value tensor, const TokenLayout &layout, const Row *row) {
  Dim tokens = row ? row->count : count;
  Expr small = compact(b.wrap(tensor));
  if (llvm::all_of_zip(layout.axes, small.getShape(), [](auto &axis, Dim size) {
        return TokenLayout::isPlain(axis) || size.is(1);
      }))
    return b.broadcast(small, getShape(layout, tokens));

  Expr source = compactFactors(b.wrap(tensor), layout);
  SmallVector<Factor> factors = layout.getFactors();
  Shape sizes = source.getShape(), shape = sizes;
  for (auto [size, factor] : llvm::zip(shape, factors))
    if (factor.kind == Kind::Batch)
      size = b.dim(1);
    else if (factor.kind == Kind::Token && (!row || !size.is(1)))
      size = tokens;
  Expr picked = b.generate(shape, [&](Index index) {
    Shape at(index);
    for (auto [i, factor] : llvm::enumerate(factors)) {
      if (sizes[i].is(1) || factor.kind == Kind::Other)
        at[i] = sizes[i].is(1) ? b.dim(0) : index[i];
      else if (factor.kind == Kind::Token)
        at[i] = b.bind(positions[row ? row->start + index[i] : index[i]],
                       b.dim(0), length - 1);
      else
        at[i] = row ? row->index
                    : b.bind(rows[index[findTokenFactor(layout)]], b.dim(0),
                             batch - 1);
    }
    return source[at];
  });
  return b.reshape(b.broadcast(picked, getFactorShape(layout, tokens)),
                   getShape(layout, tokens));
}

Expr KeptTokens::takeRow(Expr packed, const TokenLayout &layout,
                         const Row &row) {
  return b.reshape(b.slice(b.reshape(packed, getFactorShape(layout, count)),
                           findTokenFactor(layout), row.start, row.count),
                   getShape(layout, row.count));
}

Expr KeptTokens::spread(Expr packed, const TokenLayout &layout) {
  packed = b.reshape(packed, getFactorShape(layout, count));
  SmallVector<Factor> factors = layout.getFactors();
  auto getSize = [](Factor factor) { return factor.size; };
  Expr whole =
      b.generate(llvm::map_to_vector(factors, getSize), [&](Index index) {
        Shape at(index);
        Dim row = b.dim(0), &token = at[findTokenFactor(layout)];
        for (auto [position, factor] : llvm::zip(at, factors))
          if (factor.kind == Kind::Batch)
            std::swap(row, position);
        token = b.bind(slots[{row, token}], b.dim(-1), count - 1);
        return b.choose(
            ge(token, 0), [&] { return packed[at]; },
            [&] { return b.scalar(packed.getType(), 0); });
      });
  return b.reshape(
      whole,
      llvm::map_to_vector(layout.axes, [&](const TokenLayout::Axis &axis) {
        return product(b.getContext(), llvm::map_to_vector(axis, getSize));
      }));
}
