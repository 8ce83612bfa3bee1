//===- GroupQueryAttention.cpp - Attention with a cache of its own --------===//

#include "compiler/Builder/StateCells.h"
#include "compiler/Import/Operators/Layers/Attention.h"
#include "compiler/Import/Operators/Layers/Quantization.h"

using namespace ingot;
using Index = GraphBuilder::Index;

static Dim bindStart(Expr start, Dim length, Dim held, Dim capacity) {
  GraphBuilder &b = start.getBuilder();
  Dim position = b.bind(start);
  b.require(
      ge(position, 0) & le(position, held) & le(position + length, capacity),
      Message() << "appends " << length << " positions to " << position
                << " of a past of " << held << ", with room for " << capacity);
  return position;
}

/// A cache of `capacity` positions. Each row of the batch keeps as many of
/// `past` as `starts` says; then comes `added`, and then zeros.
static Expr extendCache(Expr past, Expr added, Expr starts, Dim capacity) {
  GraphBuilder &b = added.getBuilder();
  Shape shape = added.getShape();
  Dim length = shape[2];
  shape[2] = past ? past.getSize(2) : b.dim(0);
  past = past ? requireShape(widen(past), shape, "a past")
              : b.splat(widen(added).getType(), 0, shape);
  added = widen(added);
  if (past.getType() != added.getType())
    b.fail("keeps " + getName(added.getType()) + " in a cache of " +
           getName(past.getType()));
  Dim held = shape[2];
  shape[2] = capacity;
  return b.generate(shape, [&](Index i) {
    Dim start = bindStart(starts[i[0]], length, held, capacity);
    auto getNew = [&] {
      return b.choose(
          lt(i[2], start + length),
          [&] { return added[{i[0], i[1], i[2] - start, i[3]}]; },
          [&] { return b.scalar(added.getType(), 0); });
    };
    return b.choose(lt(i[2], start), [&] { return past[i]; }, getNew);
  });
}

/// The same within the state that `past` is read from.
static Expr extendState(graph::StateOp state, Expr past, Expr added,
                        Expr starts, Dim capacity) {
  GraphBuilder &b = added.getBuilder();
  Shape shape = added.getShape();
  Dim length = shape[2], held = past.getSize(2), zero = b.dim(0);
  requireShape(past, withEntry(shape, 2, held), "a past");
  // No row is written before all have been checked.
  Expr checked = b.generate(starts.getShape(), [&](Index i) {
    return b.scalar(bindStart(starts[i], length, held, capacity));
  });
  reserveState(b, capacity);
  Expr cell = b.wrap(state);
  added = b.cast(added, cell.getType());
  b.loop(zero, shape[0], {}, [&](Dim row, ArrayRef<Expr>) {
    auto bind = b.create<dim::BindOp>(checked[row], b.symbols.next("start"),
                                      zero, held);
    learnFrom(bind, b.facts);
    Dim start = Dim::get(bind.getSymbol());
    b.assign(cell, b.slice(added, 0, row, b.dim(1)), {row, zero, start, zero});
    b.assign(cell,
             b.splat(cell.getType(), 0,
                     {b.dim(1), shape[1], capacity - start - length, shape[3]}),
             {row, zero, start + length, zero});
    return GraphBuilder::Exprs();
  });
  return readState(cell, withEntry(shape, 2, capacity), past.getType());
}

/// The state whose cache grows from input `3 + which` to its result, or null.
static graph::StateOp findState(Node &n, size_t which, Expr past, Expr added) {
  const NodeDef &def = n.getDef();
  graph::StateOp state = past ? matchState(past) : nullptr;
  return state && state.getInput() == def.inputs[3 + which] &&
                 n.wantsResult(1 + which) &&
                 state.getOutput() == def.outputs[1 + which] &&
                 widen(added).getType() == widen(past).getType() &&
                 n.getBuilder().wrap(state).getSize(2) != past.getSize(2)
             ? state
             : nullptr;
}

/// The queries, keys and values of GroupQueryAttention.
static std::array<Expr, 3> getGroupedProjections(Node &n) {
  GraphBuilder &b = n.getBuilder();
  Dim heads = getHeadCount(n, "num_heads");
  Dim keyHeads = getHeadCount(n, "kv_num_heads");
  if (n.optionalInput(1))
    return {splitHeads(n.input(0, 3), heads),
            splitHeads(n.input(1, 3), keyHeads),
            splitHeads(n.input(2, 3), keyHeads)};
  Expr packed = splitHeads(n.input(0, 3), heads + 2 * keyHeads);
  return {b.slice(packed, 1, b.dim(0), heads),
          b.slice(packed, 1, heads, keyHeads),
          b.slice(packed, 1, heads + keyHeads, keyHeads)};
}

/// A first prompt reads only the first of `ids`, and counts on in every row.
static Expr getGivenPositions(Expr ids, Cond isFirst, Dim batch, Dim length) {
  GraphBuilder &b = ids.getBuilder();
  b.require((isFirst & gt(ids.getCount(), 0)) |
                (eq(ids.getSize(0), batch) & ge(ids.getSize(1), length)),
            Message() << "has the positions " << ids.getShape() << " for "
                      << batch << " rows of " << length << " tokens");
  return b.generate({batch, length}, [&](Index i) {
    return b.choose(
        isFirst, [&] { return ids[b.dims({0, 0})] + i[1]; },
        [&] { return ids[i]; });
  });
}

namespace {

/// Where each row of the batch stands, as int32 vectors.
struct Progress {
  /// How many tokens it had before this step, and has after it.
  Expr before, after;
  /// How many of those a window has dropped from the cache; null without one.
  Expr droppedBefore, droppedAfter;
};

/// How the keys or the values are stored.
class CacheFormat {
public:
  CacheFormat(Node &n, StringRef attribute, size_t input, Expr heads);

  Expr encode(Expr x) const;
  Expr decode(Expr stored) const;

private:
  /// Null for floats.
  Expr scale;
  bool isPacked;
};

} // namespace

CacheFormat::CacheFormat(Node &n, StringRef attribute, size_t input, Expr heads)
    : isPacked(n.getInt("kv_cache_bit_width", 0) == 4) {
  GraphBuilder &b = n.getBuilder();
  StringRef kind =
      n.getChoice(attribute, {"NONE", "PER_TENSOR", "PER_CHANNEL"});
  if (kind == "NONE")
    return;
  scale = n.floatInput(input);
  if (kind == "PER_TENSOR") {
    scale = requireSingle(scale, "a scale");
    return;
  }
  Shape shape = {heads.getSize(1), b.dim(1), heads.getSize(3)};
  scale = b.reshape(requireShape(b.reshape(scale, scale.getCount()),
                                 shape[0] * shape[2], "scales"),
                    shape);
}

Expr CacheFormat::encode(Expr x) const {
  if (!scale)
    return x;
  GraphBuilder &b = x.getBuilder();
  if (!isPacked)
    return roundToInteger(x / scale, {}, DType::I8);
  // Two in a byte, each with 8 added, and the first in the low half.
  Expr codes = b.cast(roundToInteger(x / scale, {}, DType::I4), DType::I32) + 8;
  Shape shape = x.getShape();
  b.require(eq(mod(shape[3], 2), 0),
            Message() << "packs heads of " << shape[3] << " in pairs");
  shape[3] = floorDiv(shape[3], 2);
  codes = b.reshape(codes, join(shape, b.dim(2)));
  Expr low = takeAt(codes, 4, b.dim(0));
  return b.cast(low + takeAt(codes, 4, b.dim(1)) * 16, DType::U8);
}

Expr CacheFormat::decode(Expr stored) const {
  if (!scale)
    return stored;
  GraphBuilder &b = stored.getBuilder();
  if (isPacked) {
    Shape shape = withEntry(stored.getShape(), 3, 2 * stored.getSize(3));
    Expr bytes = unsqueeze(b.cast(stored, DType::I32), 4);
    Expr shifts = b.iota(DType::I32, b.dim(2), 0) * 4;
    stored = b.reshape((apply(Fn::ShiftRight, bytes, shifts) & 15) - 8, shape);
  }
  return b.cast(stored, DType::F32) * scale;
}

static Progress getProgress(Node &n, Dim batch, Dim length) {
  GraphBuilder &b = n.getBuilder();
  auto getCounts = [&](size_t input) {
    Expr counts = b.cast(n.input(input), DType::I32);
    b.require(eq(counts.getCount(), batch),
              Message() << "has the lengths " << counts.getShape()
                        << " for a batch of " << batch);
    return b.reshape(counts, batch);
  };
  Progress progress;
  progress.after = getCounts(5) + 1;
  // A first prompt may be padded, and so may any step that gives its lengths.
  Expr added =
      n.optionalInput(16) ? getCounts(16) : min(progress.after, length);
  progress.before = progress.after - added;
  if (!n.getFlag("sliding_window_cache"))
    return progress;

  // A full cache drops all but a window's worth, less one, at once.
  Dim window = b.dim(n.getInt("local_window_size", -1));
  Dim capacity = n.input(3, 4).getSize(2), batchOfRows = capacity - window + 1;
  b.require(gt(window, 0) & ge(capacity, window),
            Message() << "keeps a window of " << window << " in a cache of "
                      << capacity);
  auto getDropped = [&](Expr count) {
    return (max(count - capacity, 0.0) + (batchOfRows - 1)) / batchOfRows *
           batchOfRows;
  };
  progress.droppedBefore = getDropped(progress.before);
  progress.droppedAfter = getDropped(progress.after);
  return progress;
}

/// Sets result `1 + which` to the new cache of the keys or the values, and
/// gives what attention reads.
static Expr updateCache(Node &n, size_t which, Expr added,
                        const Progress &progress, Dim total) {
  GraphBuilder &b = n.getBuilder();
  CacheFormat format(n, which == 0 ? "k_quant_type" : "v_quant_type",
                     12 + which, added);
  bool hasPast = n.optionalInput(3) || n.optionalInput(4);
  Expr past = hasPast ? n.input(3 + which, 4) : Expr();
  Dim held = hasPast ? n.input(3).getSize(2) : b.dim(0);
  if (!progress.droppedBefore) {
    added = format.encode(added);
    Dim capacity = hasPast ? max(total, held) : total;
    graph::StateOp state = findState(n, which, past, added);
    Expr cache =
        state ? extendState(state, past, added, progress.before, capacity)
              : extendCache(past, added, progress.before, capacity);
    n.setResult(1 + which, cache);
    return format.decode(cache);
  }

  // This step may still read the rows that it drops.
  Dim length = added.getSize(2);
  Expr all =
      extendCache(past, format.encode(added),
                  progress.before - progress.droppedBefore, held + length);
  Expr shifts = progress.droppedAfter - progress.droppedBefore;
  n.setResult(1 + which, b.generate(past.getShape(), [&](Index i) {
    Expr row = min(max(shifts[i[0]], 0.0) + i[2], held + length - 1);
    return all[withEntry(i, 2, b.bind(row, b.dim(0), held + length - 1))];
  }));
  return format.decode(all);
}

static Expr normalizeHeads(Node &n, Expr x, size_t input, StringRef epsilon) {
  double both = n.getFloat("qk_norm_epsilon", 1e-6);
  double own = n.getFloat(epsilon, both);
  Expr weights = n.optionalInput(input);
  return weights ? normalizeByRms(x, own) *
                       requireShape(weights, x.getSize(3), "norm weights")
                 : x;
}

static void addBias(Attention &attention, Expr bias, Dim total, Dim capacity) {
  GraphBuilder &b = bias.getBuilder();
  b.require(ge(bias.getSize(3), total), Message() << "has a bias for "
                                                  << bias.getSize(3) << " of "
                                                  << total << " keys");
  Shape before(4, b.dim(0)), after = before;
  after[3] = capacity - bias.getSize(3);
  attention.add(b.pad(bias, b.splat(DType::F32, 0), before, after));
}

static Expr importGroupQueryAttention(Node &n, GraphBuilder &b) {
  auto [query, key, value] = getGroupedProjections(n);
  query = normalizeHeads(n, query, 14, "q_norm_epsilon");
  key = normalizeHeads(n, key, 15, "k_norm_epsilon");
  Dim batch = query.getSize(0), length = query.getSize(2), one = b.dim(1);
  Dim total = bindSingle(n.input(6), "a total length");
  Progress progress = getProgress(n, batch, length);
  if (!progress.droppedBefore)
    b.require(ge(total, length), Message()
                                     << "has " << length
                                     << " tokens of a total of " << total);
  Expr positions = unsqueeze(progress.before, 1);
  positions = positions + b.iota(DType::I32, length, 0);

  bool interleaved = n.getFlag("rotary_interleaved");
  if (n.getFlag("do_rotary")) {
    // Padding may lie past the end of the tables.
    Expr ids = n.optionalInput(16)
                   ? min(positions, unsqueeze(progress.after - 1, 1))
                   : positions;
    Cond isFirst = n.optionalInput(16) ? Cond::get(b.getContext(), false)
                                       : eq(total, length);
    if (n.optionalInput(9))
      ids = getGivenPositions(n.input(9, 2), isFirst, batch, length);
    Expr cosines = b.gather(n.input(7, 2), ids, 0);
    Expr sines = b.gather(n.input(8, 2), ids, 0);
    query = rotate(query, cosines, sines, interleaved);
    key = rotate(key, cosines, sines, interleaved);
  }
  key = updateCache(n, 0, key, progress, total);
  value = updateCache(n, 1, value, progress, total);

  Attention attention(query, key, value, n.getFloat("scale", 0));
  attention.cap(n.getFloat("softcap", 0));
  if (n.optionalInput(10) && progress.droppedBefore)
    n.fail("has both a bias and a windowed cache, which is not supported");
  if (n.optionalInput(10))
    addBias(attention, n.input(10, 4), total, key.getSize(2));
  if (progress.droppedBefore)
    positions = positions - unsqueeze(progress.droppedBefore, 1);
  Expr keys = attention.getKeyIndex();
  Expr own = b.reshape(positions, {batch, one, length, one});
  Expr kept = n.getFlag("causal", true)
                  ? le(keys, own)
                  : lt(keys, alongAxis(progress.after, 0, 4));
  if (int64_t window = n.getInt("local_window_size", -1); window >= 0)
    kept = kept & gt(keys, own - b.dim(window));
  attention.keep(kept);

  bool isSmooth = n.getInt("smooth_softmax", -1) == 1;
  if (Expr sink = n.optionalInput(11))
    attention.normalizeWithSink(
        alongAxis(requireShape(sink, query.getSize(1), "sinks"), 1, 4));
  else if (isSmooth)
    attention.normalizeWithSink(b.splat(DType::F32, 0));
  else
    attention.normalize();
  // onnxruntime leaves the scores that are masked undefined before the softmax.
  int64_t stage = n.getInt("qk_output", 0);
  if (stage == 2 && !progress.droppedBefore)
    n.setResult(3, b.slice(attention.getScores(), 3, b.dim(0), total));
  else if (stage != 0)
    n.fail("gives its scores only after the softmax, with a qk_output of 2, "
           "and not for a windowed cache");
  return mergeHeads(attention.getResult());
}

namespace ingot {
void addGroupQueryAttentionOperators(OperatorTable &table) {
  table.add("com.microsoft.GroupQueryAttention", importGroupQueryAttention)
      .sizedBy({6});
}
} // namespace ingot
