//===- Layout.cpp - Rearranging, repeating and joining --------------------===//

#include "compiler/Import/Operators/Support.h"

using namespace ingot;

static Expr importTranspose(Node &n, GraphBuilder &b) {
  Expr x = n.input(0);
  SmallVector<int64_t> permutation = n.getInts("perm");
  if (permutation.empty())
    permutation = llvm::to_vector(llvm::reverse(axisRange(0, x.getRank())));
  if (std::ssize(permutation) != x.getRank())
    n.fail("permutes " + Twine(permutation.size()) +
           " axes, but its input has the shape " + toString(x.getShape()));
  return b.transpose(x, n.normalizeAxes(permutation, x.getRank()));
}

static Expr importConcat(Node &n, GraphBuilder &) {
  SmallVector<Expr> inputs = n.inputs();
  // PyTorch lets an empty vector join tensors of any rank.
  auto *first =
      llvm::find_if(inputs, [](Expr x) { return !x.getCount().is(0); });
  int64_t rank = (first == inputs.end() ? inputs.front() : *first).getRank();
  return concatSkippingEmpty(inputs, n.getOpset() < 4 ? n.getAxis(rank, 1)
                                                      : n.getAxis(rank));
}

static Expr importExpand(Node &n, GraphBuilder &b) {
  Expr x = n.input(0);
  return b.broadcast(x,
                     b.requireBroadcast({x.getShape(), bindSizes(n.input(1))}));
}

static Expr importTile(Node &n, GraphBuilder &b) {
  Expr x = n.input(0);
  if (n.getOpset() < 6)
    n.fail("is supported from opset 6 on");
  Shape repeats =
      bindSizes(requireShape(n.input(1), {b.dim(x.getRank())}, "repeats"));
  Shape single, repeated, merged;
  for (auto [size, times] : llvm::zip(x.getShape(), repeats)) {
    if (!times.is(1) && !size.is(1)) {
      single.push_back(b.dim(1));
      repeated.push_back(times);
    }
    single.push_back(size);
    repeated.push_back(size.is(1) ? times : size);
    merged.push_back(size * times);
  }
  return b.reshape(b.broadcast(b.reshape(x, single), repeated), merged);
}

static Dim getBlockSize(Node &n) {
  int64_t size = n.getInt("blocksize");
  if (size < 1 || size > INT32_MAX)
    n.fail("has a block size of " + Twine(size));
  return n.getBuilder().dim(size);
}

static Expr importDepthToSpace(Node &n, GraphBuilder &b) {
  Expr x = n.input(0, 4);
  Dim k = getBlockSize(n), batch = x.getSize(0), height = x.getSize(2),
      width = x.getSize(3);
  b.require(eq(mod(x.getSize(1), k * k), 0),
            Message() << "spreads " << x.getSize(1)
                      << " channels over blocks of " << k * k);
  Dim depth = floorDiv(x.getSize(1), k * k);
  Expr blocks =
      n.getChoice("mode", {"DCR", "CRD"}) == "DCR"
          ? b.transpose(b.reshape(x, {batch, k, k, depth, height, width}),
                        {0, 3, 4, 1, 5, 2})
          : b.transpose(b.reshape(x, {batch, depth, k, k, height, width}),
                        {0, 1, 4, 2, 5, 3});
  return b.reshape(blocks, {batch, depth, height * k, width * k});
}

static Expr importSpaceToDepth(Node &n, GraphBuilder &b) {
  Expr x = n.input(0, 4);
  Dim k = getBlockSize(n), batch = x.getSize(0), depth = x.getSize(1);
  for (int64_t axis : {2, 3})
    b.require(eq(mod(x.getSize(axis), k), 0),
              Message() << "cuts " << x.getShape() << " into blocks of side "
                        << k);
  Dim height = floorDiv(x.getSize(2), k), width = floorDiv(x.getSize(3), k);
  Expr blocks = b.reshape(x, {batch, depth, height, k, width, k});
  blocks = n.getChoice("mode", {"DCR", "CRD"}) == "DCR"
               ? b.transpose(blocks, {0, 3, 5, 1, 2, 4})
               : b.transpose(blocks, {0, 1, 3, 5, 2, 4});
  return b.reshape(blocks, {batch, depth * k * k, height, width});
}

static Expr importReverseSequence(Node &n, GraphBuilder &b) {
  Expr x = n.inputOfMinRank(0, 2);
  SmallVector<int64_t> axes =
      n.normalizeAxes({n.getInt("batch_axis"), n.getInt("time_axis")}, 2);
  int64_t batch = axes[0], time = axes[1];
  Expr lengths = requireShape(n.input(1), {x.getSize(batch)}, "lengths");
  return b.generate(x.getShape(), [&](ArrayRef<Dim> index) {
    Dim length = b.bind(lengths[index[batch]]), step = index[time];
    b.require(ge(length, 0) & le(length, x.getSize(time)),
              Message() << "reverses " << length << " of " << x.getSize(time)
                        << " steps");
    return x[withEntry(index, time,
                       select(lt(step, length), length - 1 - step, step))];
  });
}

namespace ingot {
void addLayoutOperators(OperatorTable &table) {
  table.add("Concat", importConcat);
  table.add("DepthToSpace", importDepthToSpace);
  table.add("Expand", importExpand).sizedBy({1});
  table.add("ReverseSequence", importReverseSequence);
  table.add("SpaceToDepth", importSpaceToDepth);
  table.add("Tile", importTile).sizedBy({1});
  table.add("Transpose", importTranspose);
}
} // namespace ingot
