//===- DecoderState.cpp - Operators that carry a decoder's state ----------===//

#include "compiler/Import/Operators/Attention.h"

using namespace ingot;
using Index = GraphBuilder::Index;

static Expr importTensorScatter(Node &n, GraphBuilder &b) {
  Expr cache = n.inputOfMinRank(0, 2), update = n.input(1, cache.getRank());
  int64_t axis = n.getAxis(cache.getRank());
  if (axis == 0)
    n.fail("cannot scatter along the batch axis");
  bool isCircular = n.getChoice("mode", {"linear", "circular"}) == "circular";
  Shape shape = cache.getShape();
  Dim capacity = shape[axis], length = update.getSize(axis);
  shape[axis] = length;
  update = requireShape(update, shape, "an update");
  b.require(le(length, capacity), Message() << "writes " << length
                                            << " positions into a cache of "
                                            << capacity);
  Expr starts = n.optionalInput(2);
  starts = starts ? requireShape(starts, shape[0], "write indices")
                  : b.splat(DType::I64, 0, shape[0]);

  return b.generate(cache.getShape(), [&](Index index) {
    Dim start = b.bind(starts[index[0]]);
    Shape source(index);
    source[axis] = index[axis] - start;
    if (isCircular)
      source[axis] = mod(source[axis], capacity);
    else
      b.require(ge(start, 0) & le(start, capacity - length),
                Message() << "writes " << length << " positions at " << start
                          << " into a cache of " << capacity);
    return b.choose(
        ge(source[axis], 0) & lt(source[axis], length),
        [&] { return update[source]; }, [&] { return cache[index]; });
  });
}

static Expr importCausalConvWithState(Node &n, GraphBuilder &b) {
  Expr x = n.input(0, 3);
  Dim channels = x.getSize(1), length = x.getSize(2);
  Dim taps = n.input(1, 3).getSize(2);
  Expr weights =
      requireShape(n.input(1), {channels, b.dim(1), taps}, "weights");
  b.require(ge(taps, 1), Message() << "convolves with " << taps << " taps");
  int64_t dilation = n.getInt("dilation", 1);
  if (dilation < 1)
    n.fail("has a dilation of " + Twine(dilation));
  Dim held = (taps - 1) * dilation;
  Shape stateShape = {x.getSize(0), channels, held};
  Expr state = n.optionalInput(3);
  state = state ? requireShape(state, stateShape, "a state")
                : b.splat(x.getType(), 0, stateShape);
  Expr history = b.concat({state, x}, 2);
  n.setResult(1, b.slice(history, 2, length, held));

  Expr y = b.generate(x.getShape(), [&](Index i) {
    return b.fold(Fn::Add, taps, [&](Index k) {
      Expr weight = weights[{i[1], b.dim(0), k[0]}];
      return history[{i[0], i[1], i[2] + k[0] * dilation}] * weight;
    });
  });
  if (Expr bias = n.optionalInput(2))
    y = y + alongAxis(requireShape(bias, channels, "a bias"), 1, 3);
  if (n.getChoice("activation", {"none", "silu", "swish"}) == "none")
    return y;
  return y * apply(Fn::Sigmoid, y);
}

/// The recurrence, one token at a time.
static void importLinearAttention(Node &n, GraphBuilder &b) {
  // A hint for implementations that take several tokens at once.
  n.ignore("chunk_size");
  StringRef rule =
      n.getChoice("update_rule", {"gated_delta", "linear", "gated", "delta"});
  Dim queryHeads = getHeadCount(n, "q_num_heads");
  Dim heads = getHeadCount(n, "kv_num_heads");
  b.require(eq(mod(queryHeads, heads), 0),
            Message() << "shares " << heads << " heads of keys among "
                      << queryHeads << " of queries");
  Expr query = splitHeads(widen(n.input(0, 3)), queryHeads);
  Dim batch = query.getSize(0), length = query.getSize(2);
  Dim depth = query.getSize(3), group = floorDiv(queryHeads, heads);
  Expr key = requireShape(splitHeads(widen(n.input(1, 3)), heads),
                          {batch, heads, length, depth}, "keys");
  if (n.getInt("v_num_heads", 0) != 0) {
    Dim valueHeads = getHeadCount(n, "v_num_heads");
    b.require(eq(queryHeads, heads) & eq(mod(valueHeads, heads), 0),
              Message() << "shares " << queryHeads << " heads of queries and "
                        << heads << " of keys among " << valueHeads
                        << " of values");
    for (Expr *part : {&query, &key})
      *part = b.reshape(b.broadcast(unsqueeze(*part, 2),
                                    {batch, heads, floorDiv(valueHeads, heads),
                                     length, depth}),
                        {batch, valueHeads, length, depth});
    heads = queryHeads = valueHeads;
  }
  Expr value = splitHeads(widen(n.input(2, 3)), heads);
  Dim width = value.getSize(3), one = b.dim(1), zero = b.dim(0);
  value = requireShape(value, {batch, heads, length, width}, "values");

  Expr decay, rate;
  if (rule.contains("gated"))
    decay = broadcastTo(apply(Fn::Exp, splitHeads(n.input(4, 3), heads)),
                        key.getShape(), "a decay");
  if (rule.contains("delta"))
    rate = broadcastTo(unsqueeze(b.moveAxis(widen(n.input(5, 3)), 2, 1), 3),
                       {batch, heads, length, one}, "a beta");
  if ((!decay && n.optionalInput(4)) || (!rate && n.optionalInput(5)))
    n.fail("has an input that the rule '" + rule + "' does not use");

  Shape stateShape = {batch, heads, depth, width};
  Expr past = n.optionalInput(3), state = b.cell(key.getType(), stateShape);
  b.assign(state, past ? requireShape(past, stateShape, "a state")
                       : b.splat(key.getType(), 0, stateShape));
  Expr y = b.cell(key.getType(), {batch, queryHeads, length, width});
  Expr states = n.wantsResult(2) ? b.cell(key.getType(),
                                          {batch, length, heads, depth, width})
                                 : Expr();
  b.forEach(length, [&](Index t) {
    auto now = [&](Expr x) { return b.slice(x, 2, t[0], one); };
    Expr memory = b.snapshot(state), written = now(value);
    if (decay)
      memory = memory * b.moveAxis(now(decay), 2, 3);
    if (rate) {
      written = written - b.matmul(now(key), memory);
      written = written * now(rate);
    }
    memory = memory + b.moveAxis(now(key), 2, 3) * written;
    Expr read =
        b.matmul(b.reshape(now(query), {batch, heads, group, depth}), memory);
    read = read * getAttentionScale(read, n.getFloat("scale"), depth);
    b.assign(y, b.reshape(read, {batch, queryHeads, one, width}),
             {zero, zero, t[0], zero});
    if (states)
      b.assign(states, unsqueeze(memory, 1), {zero, t[0], zero, zero, zero});
    b.assign(state, memory);
  });
  n.setResult(0, mergeHeads(b.snapshot(y)));
  DType stateType = (past ? past : n.input(0)).getType();
  n.setResult(1, b.snapshot(state), stateType);
  if (states)
    n.setResult(2, b.snapshot(states), stateType);
}

namespace ingot {
void addDecoderStateOperators(OperatorTable &table) {
  table.add("TensorScatter", importTensorScatter);
  table.add("CausalConvWithState", importCausalConvWithState);
  table.add("LinearAttention", importLinearAttention);
}
} // namespace ingot
