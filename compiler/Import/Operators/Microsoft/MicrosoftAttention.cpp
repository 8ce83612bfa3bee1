//===- MicrosoftAttention.cpp - onnxruntime's attention operators ---------===//

#include "compiler/Import/Operators/Layers/Attention.h"
#include "compiler/Import/Operators/Layers/Quantization.h"

using namespace ingot;

static void refuseFlag(Node &n, StringRef name) {
  if (n.getFlag(name))
    n.fail("has the attribute '" + name + "' set, which is not supported");
}

static void refuseInput(Node &n, size_t index, StringRef name) {
  if (n.optionalInput(index))
    n.fail("has the input '" + name + "', which is not supported");
}

/// `mask` holds the end of each row's keys, the ends and then the starts, or a
/// flag for each key or for each score.
static void addPadding(Node &n, Attention &attention, Expr mask, Dim batch) {
  GraphBuilder &b = n.getBuilder();
  double penalty = n.getFloat("mask_filter_value", -10000);
  if (!mask)
    return;
  mask = b.cast(mask, DType::I32);
  Expr kept;
  if (mask.getRank() == 1) {
    // After the ends may come the starts, or else offsets that say no more than
    // the shapes do.
    Dim length = mask.getSize(0);
    Cond hasStarts = eq(length, 2 * batch);
    b.require(eq(length, batch) | hasStarts | eq(length, 3 * batch + 2),
              Message() << "has " << length << " key lengths for a batch of "
                        << batch);
    auto getBound = [&](Dim start) {
      return alongAxis(b.slice(mask, 0, start, batch), 0, 4);
    };
    Expr keys = attention.getKeyIndex();
    kept = lt(keys, getBound(b.dim(0)));
    if (!b.facts.proves(~hasStarts)) {
      Dim counts = select(hasStarts, b.dim(1), b.dim(0));
      kept =
          kept & ge(keys, getBound(b.facts.simplify(counts * batch)) * counts);
    }
  } else if (mask.getRank() == 2 || mask.getRank() == 3) {
    kept = gt(mask, 0.0);
    while (kept.getRank() < 4)
      kept = unsqueeze(kept, 1);
  } else {
    n.fail("takes a mask of rank 1 to 3, not " + toString(mask.getShape()));
  }
  attention.add(select(kept, b.splat(DType::F32, 0), penalty));
}

/// Attention and QAttention, from the projected queries, keys and values on.
static Expr attendToProjection(Node &n, Expr projected, Expr bias, Expr mask,
                               Expr past, Expr scoreBias) {
  GraphBuilder &b = n.getBuilder();
  refuseFlag(n, "do_rotary");
  refuseFlag(n, "past_present_share_buffer");
  n.ignore("rotary_embedding_dim");
  Dim total = projected.getSize(2), heads = getHeadCount(n, "num_heads");
  if (bias)
    projected = projected + requireShape(bias, total, "a bias");

  Shape widths(3, floorDiv(total, 3));
  if (n.has("qkv_hidden_sizes"))
    widths = b.dims(n.getInts("qkv_hidden_sizes", 3, 0));
  b.require(eq(widths[0] + widths[1] + widths[2], total),
            Message() << "splits a projection of " << total << " into "
                      << widths);
  auto getPart = [&](Dim start, Dim width) {
    return splitHeads(b.slice(projected, 2, start, width), heads);
  };
  Expr query = getPart(b.dim(0), widths[0]);
  Expr key = getPart(widths[0], widths[1]);
  Expr value = getPart(widths[0] + widths[1], widths[2]);

  Dim before = b.dim(0);
  if (past) {
    if (past.getRank() != 5)
      n.fail("needs a past of rank 5, not " + toString(past.getShape()));
    before = past.getSize(3);
    past = requireShape(
        widen(past), {b.dim(2), key.getSize(0), heads, before, key.getSize(3)},
        "a past");
    key = b.concat({takeAt(past, 0, b.dim(0)), key}, 2);
    value = b.concat({takeAt(past, 0, b.dim(1)), value}, 2);
  }
  if (n.wantsResult(1))
    n.setResult(1, b.concat({unsqueeze(key, 0), unsqueeze(value, 0)}, 0));

  Attention attention(query, key, value, n.getFloat("scale", 0));
  if (scoreBias)
    attention.add(scoreBias);
  addPadding(n, attention, mask, query.getSize(0));
  if (n.getFlag("unidirectional"))
    attention.keepCausal(before);
  attention.normalize();
  return mergeHeads(attention.getResult());
}

static Expr importAttention(Node &n, GraphBuilder &b) {
  refuseInput(n, 6, "past_sequence_length");
  return attendToProjection(n, b.matmul(n.input(0, 3), n.input(1, 2)),
                            n.optionalInput(2), n.optionalInput(3),
                            n.optionalInput(4), n.optionalInput(5));
}

static Expr importQAttention(Node &n, GraphBuilder &) {
  Quantized x{n.input(0, 3), perTensor(n.input(3)),
              perTensor(n.optionalInput(6))};
  Quantized weights =
      getFactor(n.input(1, 2), n.input(4), n.optionalInput(7), -1);
  return attendToProjection(n, multiplyQuantized(x, weights), n.input(2),
                            n.optionalInput(5), n.optionalInput(8), {});
}

/// The queries, keys and values of MultiHeadAttention, with their biases.
static std::array<Expr, 3> getProjections(Node &n, Dim heads) {
  GraphBuilder &b = n.getBuilder();
  // [batch, length, heads, parts, depth]
  auto unpack = [&](size_t input, int64_t count, int64_t part) {
    Expr x = n.input(input, 5);
    x = requireShape(
        x, {x.getSize(0), x.getSize(1), heads, b.dim(count), x.getSize(4)},
        "packed heads");
    return b.transpose(takeAt(x, 3, b.dim(part)), {0, 2, 1, 3});
  };
  auto split = [&](size_t input) {
    return splitHeads(n.input(input, 3), heads);
  };
  std::array<Expr, 3> parts;
  // Keys and values that come split have had their biases added.
  bool comesSplit = n.optionalInput(1) && n.input(1).getRank() == 4;
  if (n.input(0).getRank() == 5)
    parts = {unpack(0, 3, 0), unpack(0, 3, 1), unpack(0, 3, 2)};
  else if (n.input(1).getRank() == 5)
    parts = {split(0), unpack(1, 2, 0), unpack(1, 2, 1)};
  else if (comesSplit)
    parts = {split(0), n.input(1), n.input(2, 4)};
  else
    parts = {split(0), split(1), split(2)};

  Expr bias = n.optionalInput(3);
  if (!bias)
    return parts;
  Dim depths = parts[0].getSize(3) + parts[1].getSize(3) + parts[2].getSize(3);
  bias = requireShape(bias, heads * depths, "a bias");
  Dim start = b.dim(0);
  for (Expr &part : MutableArrayRef(parts).take_front(comesSplit ? 1 : 3)) {
    Dim depth = part.getSize(3);
    part = part + b.reshape(b.slice(bias, 0, start, heads * depth),
                            {heads, b.dim(1), depth});
    start = start + heads * depth;
  }
  return parts;
}

static Expr importMultiHeadAttention(Node &n, GraphBuilder &b) {
  refuseInput(n, 8, "past_sequence_length");
  refuseInput(n, 9, "cache_indirection");
  auto [query, key, value] = getProjections(n, getHeadCount(n, "num_heads"));
  Dim before = b.dim(0), added = key.getSize(2);
  if (n.optionalInput(6) || n.optionalInput(7)) {
    before = n.input(6, 4).getSize(2);
    key = b.concat({widen(n.input(6, 4)), widen(key)}, 2);
    value = b.concat({widen(n.input(7, 4)), widen(value)}, 2);
  }
  n.setResult(1, key);
  n.setResult(2, value);

  Attention attention(query, key, value, n.getFloat("scale", 0));
  if (Expr bias = n.optionalInput(5))
    attention.add(bias);
  addPadding(n, attention, n.optionalInput(4), query.getSize(0));
  if (n.getFlag("unidirectional")) {
    Dim length = query.getSize(2);
    if (b.provesEqual(added, length)) {
      attention.keepCausal(before);
    } else {
      // The last query sees every key, however many there are.
      Expr queries = attention.getQueryIndex(), last = queries + before;
      Expr isVisible = le(attention.getKeyIndex(), last);
      attention.keep(isVisible | eq(queries, length - 1));
    }
  }
  n.setResult(3, attention.getScores());
  attention.normalize();
  return mergeHeads(attention.getResult());
}

namespace ingot {
void addMicrosoftAttentionOperators(OperatorTable &table) {
  StringRef note =
      "Without a rotary embedding or a shared buffer for the past.";
  table.add("com.microsoft.Attention", importAttention).note(note);
  table.add("com.microsoft.QAttention", importQAttention).note(note);
  table.add("com.microsoft.MultiHeadAttention", importMultiHeadAttention)
      .note("Without a shared buffer for the past.");
}
} // namespace ingot
