//===- Rotary.cpp - Rotary position embeddings ----------------------------===//

#include "compiler/Import/Operators/Layers/Attention.h"

using namespace ingot;

Expr ingot::rotate(Expr x, Expr cosines, Expr sines, bool interleaved) {
  GraphBuilder &b = x.getBuilder();
  Shape shape = x.getShape();
  Dim pairs = cosines.getSize(-1), depth = shape[3];
  b.require(le(2 * pairs, depth), Message()
                                      << "rotates " << pairs
                                      << " pairs in heads of size " << depth);
  auto align = [&](Expr angles) {
    return unsqueeze(broadcastTo(angles, {shape[0], shape[2], pairs}, "angles"),
                     1);
  };
  cosines = align(cosines);
  sines = align(sines);

  x = widen(x);
  Dim zero = b.dim(0), one = b.dim(1);
  auto getHalf = [&](Dim start) {
    return b.slice(x, {zero, zero, zero, start},
                   {shape[0], shape[1], shape[2], pairs},
                   {one, one, one, b.dim(interleaved ? 2 : 1)});
  };
  Expr first = getHalf(zero), second = getHalf(interleaved ? one : pairs);
  auto combine = [](Fn fn, Expr p, Expr q, Expr r, Expr s) {
    Expr left = p * q;
    return apply(fn, left, r * s);
  };
  SmallVector<Expr> parts = {combine(Fn::Sub, first, cosines, second, sines),
                             combine(Fn::Add, first, sines, second, cosines)};
  if (interleaved)
    parts = {
        b.reshape(b.concat({unsqueeze(parts[0], 4), unsqueeze(parts[1], 4)}, 4),
                  {shape[0], shape[1], shape[2], 2 * pairs})};
  parts.push_back(b.slice(x, 3, 2 * pairs, depth - 2 * pairs));
  return b.concat(parts, 3);
}

/// Rotates the node's first input, whose heads are `x`.
static Expr rotateInput(Node &n, Expr x, Expr cosines, Expr sines) {
  GraphBuilder &b = n.getBuilder();
  int64_t rotated = n.getInt("rotary_embedding_dim", 0);
  Dim size = rotated == 0 ? x.getSize(3) : b.dim(rotated);
  b.require(eq(cosines.getSize(-1), floorDiv(size, 2)),
            Message() << "rotates " << size << " elements of each head by "
                      << cosines.getSize(-1) << " angles");
  Expr y = rotate(x, cosines, sines, n.getFlag("interleaved"));
  return n.input(0).getRank() == 3 ? mergeHeads(y) : y;
}

static Expr importRotaryEmbedding(Node &n, GraphBuilder &b) {
  n.ignore("num_heads");
  Expr x = n.input(0).getRank() == 3
               ? splitHeads(n.input(0), getHeadCount(n, "num_heads"))
               : n.input(0, 4);
  auto getAngles = [&](size_t index) {
    return n.optionalInput(3) ? b.gather(n.input(index, 2), n.input(3, 2), 0)
                              : n.input(index, 3);
  };
  Expr cosines = getAngles(1);
  return rotateInput(n, x, cosines, getAngles(2));
}

/// Without `num_heads`, the width of the angles tells the size of a head.
static Expr getHeads(Node &n) {
  Expr x = n.input(0);
  int64_t heads = n.getInt("num_heads", 0);
  if (x.getRank() != 3)
    return n.input(0, 4);
  return splitHeads(
      x, heads > 0 ? n.getBuilder().dim(heads)
                   : floorDiv(x.getSize(2), 2 * n.input(2, 2).getSize(1)));
}

static Expr importMicrosoftRotaryEmbedding(Node &n, GraphBuilder &b) {
  if (n.getFlag("is_packed_batching") || n.getFloat("scale", 1) != 1)
    n.fail("supports neither packed batches nor a scale other than 1");
  Expr x = getHeads(n), cosines = n.input(2, 2), sines = n.input(3, 2);

  // A lone position is that of the first token.
  Expr positions = n.input(1);
  if (positions.getRank() < 2) {
    Expr first = requireSingle(positions, "a first position");
    positions = first + b.iota(positions.getType(), x.getSize(2), 0);
  }
  // The tables may be as wide as a whole head needs.
  Dim pairs = b.dim(n.getInt("rotary_embedding_dim", 0) / 2);
  auto getAngles = [&](Expr table) {
    if (b.facts.proves(gt(pairs, 0) & lt(pairs, table.getSize(1))))
      table = b.slice(table, 1, b.dim(0), pairs);
    return b.gather(table, positions, 0);
  };
  cosines = getAngles(cosines);
  return rotateInput(n, x, cosines, getAngles(sines));
}

/// Each pair of a head follows one of three positions: time, row or column.
static Expr importMultimodalRotaryEmbedding(Node &n, GraphBuilder &b) {
  if (n.getFlag("is_packed_batching"))
    n.fail("does not support packed batches");
  Expr x = getHeads(n);
  SmallVector<int64_t> sections = n.getInts("mrope_section", 3, 0), streams;
  bool takesTurns = n.getFlag("mrope_layout");
  Dim width = n.input(2, 2).getSize(1);
  Dim pairs = b.dim(sections[0]) + sections[1] + sections[2];
  b.require(le(pairs, width), Message() << "has sections for " << pairs
                                        << " pairs, and angles for " << width);
  requireLimit(b, pairs, 1 << 16);
  for (int64_t i : llvm::seq(std::max<int64_t>(pairs.getConstantTerm(), 0)))
    streams.push_back(takesTurns ? (i / 3 < sections[i % 3] ? i % 3 : 0)
                                 : int64_t{i >= sections[0]} +
                                       int64_t{i >= sections[0] + sections[1]});
  Expr positions = requireShape(
      n.input(1), {b.dim(3), x.getSize(0), x.getSize(2)}, "positions");
  positions = b.moveAxis(
      b.gather(positions, makeIntegers(b, DType::I64, streams), 0), 0, 2);
  auto getAngles = [&](Expr table) {
    table = requireShape(table, {table.getSize(0), width}, "angles");
    Expr angles = b.generate(positions.getShape(), [&](ArrayRef<Dim> i) {
      return table[{b.bindIndex(positions[i], table.getSize(0)), i[2]}];
    });
    return angles * n.getFloat("scale", 1);
  };
  Expr cosines = getAngles(n.input(2, 2));
  return rotateInput(n, x, cosines, getAngles(n.input(3, 2)));
}

namespace ingot {
void addRotaryOperators(OperatorTable &table) {
  table.add("RotaryEmbedding", importRotaryEmbedding);
  table.add("com.microsoft.RotaryEmbedding", importMicrosoftRotaryEmbedding);
  table.add("com.microsoft.MRotaryEmbedding", importMultimodalRotaryEmbedding);
}
} // namespace ingot
