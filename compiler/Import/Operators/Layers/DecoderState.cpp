//===- DecoderState.cpp - Operators that carry a decoder's state ----------===//

#include "compiler/Import/Operators/Layers/Attention.h"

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

/// onnxruntime's forms have attributes that its CPU takes only at their
/// default.
static void requireDefaults(Node &n,
                            ArrayRef<std::pair<StringRef, int64_t>> defaults) {
  for (auto [name, value] : defaults)
    if (n.getInt(name, value) != value)
      n.fail("supports only " + Twine(value) + " as its '" + name + "'");
}

static Expr importCausalConvWithState(Node &n, GraphBuilder &b) {
  requireDefaults(n, {{"input_channel_offset", 0},
                      {"input_channels", 0},
                      {"ndim", 1},
                      {"state_channels_last", -1},
                      {"state_length", 0},
                      {"state_update_capacity", 0},
                      {"state_window", 0}});
  auto reorder = [&, swaps = n.getFlag("channels_last")](Expr tensor) {
    return swaps ? b.moveAxis(tensor, 1, 2) : tensor;
  };
  Expr x = reorder(n.input(0, 3));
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
  Expr state = n.optionalInput(3)
                   ? requireShape(reorder(n.input(3, 3)), stateShape, "a state")
                   : b.splat(x.getType(), 0, stateShape);
  Expr history = b.concat({state, x}, 2);
  n.setResult(1, reorder(b.slice(history, 2, length, held)));

  Expr y = b.generate(x.getShape(), [&](Index i) {
    return b.fold(Fn::Add, taps, [&](Index k) {
      Expr weight = weights[{i[1], b.dim(0), k[0]}];
      return history[{i[0], i[1], i[2] + k[0] * dilation}] * weight;
    });
  });
  if (Expr bias = n.optionalInput(2))
    y = y + alongAxis(requireShape(bias, channels, "a bias"), 1, 3);
  if (n.getChoice("activation", {"none", "silu", "swish"}) != "none")
    y = y * apply(Fn::Sigmoid, y);
  return reorder(y);
}

/// The recurrence, one token at a time.
static void importLinearAttention(Node &n, GraphBuilder &b) {
  // A hint for implementations that take several tokens at once.
  n.ignore("chunk_size");
  requireDefaults(n, {{"state_window", 0}});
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
    read = read * getAttentionScale(read, n.getFloat("scale", 0), depth);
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

/// The decay of GatedDeltaNet as a logarithm, [batch, length, heads, 1 or
/// depth].
static Expr getLogDecay(Node &n, Expr decay) {
  GraphBuilder &b = n.getBuilder();
  StringRef gate = n.getChoice("gate_activation",
                               {"none", "softplus", "qwen", "sigmoid", "kda"});
  double lowest = n.getFloat("gate_lower_bound", -5);
  if (gate == "none")
    return decay;
  auto perHead = [&](Expr x) {
    return b.reshape(
        splitHeads(b.reshape(x, {b.dim(1), b.dim(1), x.getCount()}),
                   decay.getSize(2)),
        {decay.getSize(2), floorDiv(x.getCount(), decay.getSize(2))});
  };
  Expr rate = apply(Fn::Exp, perHead(n.input(7)));
  decay = decay + perHead(n.input(8));
  if (gate == "sigmoid" || gate == "kda")
    return lowest * apply(Fn::Sigmoid, rate * decay);
  return -rate * buildStandard(n, "Softplus", decay)[0];
}

/// LinearAttention with an axis for the heads, and a transposed state.
static void importGatedDeltaNet(Node &n, GraphBuilder &b) {
  requireDefaults(n, {{"state_update_capacity", 0}});
  if (n.optionalInput(3) || !n.optionalInput(1))
    n.fail("supports neither ragged batches nor packed projections");
  Expr past = n.optionalInput(6) ? n.input(6, 4) : Expr();
  Expr query = n.inputOfMinRank(0, 3), value = n.input(2, query.getRank());
  int64_t tokenAxes = query.getRank() - 2;
  Dim batch = tokenAxes == 2 ? query.getSize(0) : n.input(6, 4).getSize(0);
  Dim tokens = flatten(query, tokenAxes).getSize(0);
  auto toRows = [&](Expr x) {
    if (x.getRank() <= tokenAxes)
      n.fail("needs an axis of heads in " + toString(x.getShape()));
    Dim length = floorDiv(tokens, max(batch, 1));
    Shape shape = {batch, length, x.getSize(tokenAxes),
                   flatten(x, tokenAxes + 1).getSize(1)};
    b.require(eq(flatten(x, tokenAxes).getSize(0), batch * length),
              Message() << "splits " << x.getShape() << " into " << batch
                        << " rows of " << length << " tokens");
    return b.reshape(widen(x), shape);
  };
  auto pack = [&](Expr x) { return x ? mergeHeads(b.moveAxis(x, 2, 1)) : x; };
  auto getUnit = [&](size_t input) {
    Expr x = toRows(n.input(input, query.getRank()));
    return n.getFlag("qk_l2_norm")
               ? x * getInverseRoot(b.reduce(Fn::Add, x * x, 3), 1e-12)
               : x;
  };
  Expr decay = n.optionalInput(4) ? getLogDecay(n, toRows(n.input(4))) : Expr();
  Expr rate = n.optionalInput(5) ? toRows(n.input(5)) : Expr();
  if (n.getChoice("beta_activation", {"none", "sigmoid"}) == "sigmoid" && rate)
    rate = apply(Fn::Sigmoid, rate);

  std::optional<int64_t> heads = query.getSize(-2).getConstant();
  std::optional<int64_t> valueHeads = value.getSize(-2).getConstant();
  if (!heads || !valueHeads)
    n.fail("needs a constant number of heads");
  Attributes attributes =
      takeAttributes(n, {"chunk_size", "scale", "update_rule"});
  attributes.insert(attributes.end(), {{"q_num_heads", *heads},
                                       {"kv_num_heads", *heads},
                                       {"v_num_heads", *valueHeads}});
  SmallVector<Expr> results = buildStandard(
      n, "LinearAttention",
      {pack(getUnit(0)), pack(getUnit(1)), pack(toRows(value)),
       past ? b.moveAxis(past, 2, 3) : past, pack(decay), pack(rate)},
      attributes, 2);
  n.setResult(0, b.reshape(results[0], value.getShape()));
  n.setResult(1, b.moveAxis(results[1], 2, 3), DType::F32);
}

namespace ingot {
void addDecoderStateOperators(OperatorTable &table) {
  table.add("TensorScatter", importTensorScatter);
  table.add("CausalConvWithState", importCausalConvWithState);
  table.add("LinearAttention", importLinearAttention);
  table.add("com.microsoft.CausalConvWithState", importCausalConvWithState);
  table.add("com.microsoft.LinearAttention", importLinearAttention);
  table.add("com.microsoft.GatedDeltaNet", importGatedDeltaNet)
      .note("Without ragged batches or packed projections.");
}
} // namespace ingot
