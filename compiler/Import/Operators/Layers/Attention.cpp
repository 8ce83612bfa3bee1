//===- Attention.cpp - Attention, and ONNX's operators for it -------------===//

#include "compiler/Import/Operators/Layers/Attention.h"

#include <cmath>

using namespace ingot;

Dim ingot::getHeadCount(Node &n, StringRef name) {
  int64_t count = n.getInt(name);
  if (count < 1)
    n.fail("needs a positive " + name + ", not " + Twine(count));
  return n.getBuilder().dim(count);
}

Expr ingot::splitHeads(Expr x, Dim heads) {
  GraphBuilder &b = x.getBuilder();
  Dim width = x.getSize(2);
  b.require(eq(mod(width, heads), 0), Message()
                                          << "splits a width of " << width
                                          << " into " << heads << " heads");
  Shape shape = {x.getSize(0), x.getSize(1), heads, floorDiv(width, heads)};
  return b.transpose(b.reshape(x, shape), {0, 2, 1, 3});
}

Expr ingot::mergeHeads(Expr x) {
  GraphBuilder &b = x.getBuilder();
  return b.reshape(b.transpose(x, {0, 2, 1, 3}),
                   {x.getSize(0), x.getSize(2), x.getSize(1) * x.getSize(3)});
}

Expr ingot::getAttentionScale(Expr x, double scale, Dim depth) {
  GraphBuilder &b = x.getBuilder();
  return scale != 0 ? b.like(x, scale)
                    : 1.0 / apply(Fn::Sqrt, b.like(x, depth));
}

Attention::Attention(Expr query, Expr key, Expr value, double scale)
    : b(query.getBuilder()) {
  Dim batch = query.getSize(0), depth = query.getSize(3);
  Dim queryHeads = query.getSize(1), keyHeads = key.getSize(1);
  Dim keys = key.getSize(2);
  key = requireShape(key, {batch, keyHeads, keys, depth}, "keys");
  value =
      requireShape(value, {batch, keyHeads, keys, value.getSize(3)}, "values");
  shape = {batch, queryHeads, query.getSize(2), keys};
  heads = {queryHeads};
  if (!b.provesEqual(queryHeads, keyHeads)) {
    b.require(eq(mod(queryHeads, keyHeads), 0),
              Message() << "shares " << keyHeads << " heads of keys among "
                        << queryHeads << " of queries");
    heads = {keyHeads, floorDiv(queryHeads, keyHeads)};
    query = align(query, query.getShape());
    key = unsqueeze(key, 2);
    value = unsqueeze(value, 2);
  }
  int64_t last = key.getRank() - 1;
  scores = b.matmul(query, b.moveAxis(key, last, last - 1));
  scores = scores * getAttentionScale(scores, scale, depth);
  values = value;
}

Expr Attention::align(Expr x, ArrayRef<Dim> whole) const {
  Expr repeated = broadcastTo(x, whole, "a mask or bias");
  if (heads.size() == 1)
    return repeated;
  while (x.getRank() < 4)
    x = unsqueeze(x, 0);
  Shape own = x.getShape();
  if (own[1].is(1))
    x = unsqueeze(x, 1);
  else
    x = b.reshape(b.broadcast(x, {own[0], whole[1], own[2], own[3]}),
                  {own[0], heads[0], heads[1], own[2], own[3]});
  return b.broadcast(x, {whole[0], heads[0], heads[1], whole[2], whole[3]});
}

Expr Attention::getScores() const { return b.reshape(scores, shape); }

void Attention::setScores(Expr replacement) {
  scores = align(requireShape(widen(replacement), shape, "scores"), shape);
}

void Attention::cap(double limit) {
  if (limit > 0)
    scores = apply(Fn::Tanh, scores / limit) * limit;
}

void Attention::add(Expr bias) {
  scores = scores + align(b.cast(bias, scores.getType()), shape);
}

void Attention::keep(Expr condition) {
  scores = select(align(condition, shape), scores, -HUGE_VAL);
}

Expr Attention::getQueryIndex() const {
  return b.iota(DType::I32, {shape[2], b.dim(1)}, 0);
}

Expr Attention::getKeyIndex() const { return b.iota(DType::I32, shape[3], 0); }

void Attention::keepCausal(Dim past) {
  if (b.facts.proves(le(shape[3], past + 1)))
    return;
  Expr last = getQueryIndex() + past;
  keep(le(getKeyIndex(), last));
}

void Attention::normalize(bool zeroEmptyRows) {
  scores = b.softmax(scores, scores.getRank() - 1, zeroEmptyRows);
}

void Attention::normalizeWithSink(Expr sink) {
  int64_t last = scores.getRank() - 1;
  sink = align(b.cast(sink, scores.getType()),
               {shape[0], shape[1], shape[2], b.dim(1)});
  scores = b.slice(b.softmax(b.concat({scores, sink}, last), last), last,
                   b.dim(0), shape[3]);
}

Expr Attention::getResult() const {
  return b.reshape(b.matmul(scores, b.cast(values, scores.getType())),
                   {shape[0], shape[1], shape[2], values.getSize(-1)});
}

/// A narrower softmax than the products' only loses accuracy, so it is not
/// followed.
static Expr atSoftmaxPrecision(Node &n, Expr x) {
  bool isDouble = n.getDType("softmax_precision", DType::F32) == DType::F64;
  return isDouble ? n.getBuilder().cast(x, DType::F64) : x;
}

static void applyMask(Node &n, Attention &attention, Expr mask, Dim keys) {
  GraphBuilder &b = n.getBuilder();
  bool isCondition = mask.getType() == DType::Bool;
  if (!isCondition && !isFloat(mask.getType()))
    mask = b.cast(mask, DType::F32);
  if (n.getOpset() >= 24 && mask.getRank() > 0) {
    Dim given = mask.getSize(-1);
    b.require(le(given, keys),
              Message() << "masks " << given << " of " << keys << " keys");
    Shape before(mask.getRank(), b.dim(0)), after = before;
    after.back() = keys - given;
    mask = b.pad(mask, b.splat(DType::F32, isCondition ? 0 : -HUGE_VAL), before,
                 after);
  }
  if (isCondition)
    attention.keep(mask);
  else
    attention.add(mask);
}

/// Keeps the keys that each query may see from where it stands. `lengths` is
/// null unless the keys are a cache that is partly filled. Returns whether a
/// query may be left with none.
static bool applyPositions(Node &n, Attention &attention, Dim past,
                           Expr lengths) {
  GraphBuilder &b = n.getBuilder();
  Expr keys = attention.getKeyIndex(), queries = attention.getQueryIndex();
  Expr own = queries + past;
  if (lengths) {
    attention.keep(lt(keys, lengths));
    // The queries are the last of the valid keys.
    if (!n.optionalInput(4))
      own = queries + (lengths - queries.getSize(0));
  }
  if (n.getFlag("is_causal")) {
    if (lengths)
      attention.keep(le(keys, own));
    else
      attention.keepCausal(past);
  }
  bool hasWindow = false;
  for (bool isLeft : {true, false}) {
    StringRef name = isLeft ? "left_window_size" : "right_window_size";
    int64_t reach = n.getOpset() < 25 ? -1 : n.getInt(name, -1);
    if (reach < -1)
      n.fail("has a " + name + " of " + Twine(reach));
    if (reach < 0 || reach > INT32_MAX)
      continue;
    attention.keep(le(isLeft ? own - keys : keys - own, b.dim(reach)));
    hasWindow = true;
  }
  return lengths || hasWindow;
}

static void importAttention(Node &n, GraphBuilder &b) {
  bool isMerged = n.input(0).getRank() == 3;
  auto getHeads = [&](size_t index, StringRef count) {
    if (isMerged)
      return splitHeads(n.input(index, 3), getHeadCount(n, count));
    n.ignore(count);
    return n.input(index, 4);
  };
  Expr query = getHeads(0, "q_num_heads");
  Expr key = getHeads(1, "kv_num_heads"), value = getHeads(2, "kv_num_heads");
  Dim past = b.dim(0);
  if (n.optionalInput(4) || n.optionalInput(5)) {
    past = n.input(4, 4).getSize(2);
    key = b.concat({n.input(4, 4), key}, 2);
    value = b.concat({n.input(5, 4), value}, 2);
  }
  n.setResult(1, key);
  n.setResult(2, value);

  Expr wideQuery = atSoftmaxPrecision(n, query);
  Attention attention(wideQuery, atSoftmaxPrecision(n, key), value,
                      n.getFloat("scale", 0));
  SmallVector<Expr> stages = {attention.getScores()};
  attention.cap(n.getFloat("softcap"));
  stages.push_back(attention.getScores());
  if (Expr mask = n.optionalInput(3))
    applyMask(n, attention, mask, key.getSize(2));
  Expr lengths = n.optionalInput(6);
  if (lengths) {
    lengths = requireShape(lengths, query.getSize(0), "lengths");
    lengths = b.cast(min(max(lengths, 0.0), key.getSize(2)), DType::I32);
    lengths = alongAxis(lengths, 0, 4);
  }
  bool mayBeEmpty = applyPositions(n, attention, past, lengths);
  stages.push_back(attention.getScores());
  attention.normalize(/*zeroEmptyRows=*/mayBeEmpty || n.optionalInput(3));
  stages.push_back(attention.getScores());

  int64_t stage = n.getInt("qk_matmul_output_mode");
  if (stage < 0 || stage >= std::ssize(stages))
    n.fail("has the unknown qk_matmul_output_mode " + Twine(stage));
  n.setResult(3, stages[stage], query.getType());
  Expr y = attention.getResult();
  n.setResult(0, isMerged ? mergeHeads(y) : y, query.getType());
}

static void importFlexAttention(Node &n, GraphBuilder &b) {
  Expr query = atSoftmaxPrecision(n, n.input(0, 4));
  Attention attention(query, atSoftmaxPrecision(n, n.input(1, 4)),
                      n.input(2, 4), n.getFloat("scale", 0));
  // The subgraphs are written for this type.
  DType type = n.getDType("softmax_precision", attention.getScores().getType());
  auto modify = [&](StringRef name) {
    if (!n.has(name))
      return;
    Expr scores = b.convert(Fn::Narrow, attention.getScores(), type);
    Data results = n.importGraph(n.getGraph(name), Datum(scores));
    if (results.size() != 1 || !results[0].tensor)
      n.fail("needs its " + name + " to give one tensor");
    attention.setScores(results[0].tensor);
  };
  modify("score_mod");
  attention.normalize();
  modify("prob_mod");
  n.setResult(0, attention.getResult(), n.input(0).getType());
}

namespace ingot {
void addAttentionOperators(OperatorTable &table) {
  table.add("Attention", importAttention)
      .note("A query whose keys are all masked gives zeros.");
  table.add("ai.onnx.preview.FlexAttention", importFlexAttention);
}
} // namespace ingot
