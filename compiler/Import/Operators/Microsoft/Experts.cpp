//===- Experts.cpp - Mixtures of experts ----------------------------------===//

#include "compiler/Import/Operators/Support.h"

using namespace ingot;
using Index = GraphBuilder::Index;

/// The `k` largest of each row, and their places.
static SmallVector<Expr> findTop(Node &n, Expr scores, int64_t k) {
  GraphBuilder &b = n.getBuilder();
  return buildStandard(n, "TopK", {scores, b.sizes(b.dim(k))}, {}, 2);
}

static Expr pick(Node &n, Expr rows, Expr places) {
  return buildStandard(n, "GatherElements", {rows, places},
                       {{"axis", int64_t{1}}})[0];
}

static Expr activate(Node &n, Expr x, Expr linear) {
  GraphBuilder &b = n.getBuilder();
  StringRef kind = n.getChoice("activation_type",
                               {"relu", "gelu", "silu", "identity", "swiglu"});
  double alpha = n.getFloat("activation_alpha", 1);
  double beta = n.getFloat("activation_beta", 0);
  double limit = n.getFloat("swiglu_limit", INFINITY);
  bool limitsAfter = n.getFlag("swiglu_limit_after_activation");
  bool inHalves = n.getInt("swiglu_fusion", 0) == 2;
  if (kind != "swiglu") {
    x = kind == "relu"   ? max(x, 0.0)
        : kind == "gelu" ? apply(Fn::GeluTanh, x)
        : kind == "silu" ? x * apply(Fn::Sigmoid, x)
                         : x;
    return linear ? x * linear : x;
  }
  if (!linear) {
    Shape shape = withEntry(x.getShape(), 2, floorDiv(x.getSize(2), 2));
    b.require(eq(x.getSize(2), 2 * shape[2]),
              Message() << "splits " << x.getSize(2) << " units in two");
    int64_t axis = inHalves ? 2 : 3;
    shape.insert(shape.begin() + axis, b.dim(2));
    Expr pairs = b.reshape(x, shape);
    x = takeAt(pairs, axis, b.dim(0));
    linear = takeAt(pairs, axis, b.dim(1));
  }
  x = limitsAfter ? x : min(x, limit);
  x = x * apply(Fn::Sigmoid, x * alpha);
  x = limitsAfter ? min(x, limit) : x;
  return x * (min(max(linear, -limit), limit) + beta);
}

/// Multiplies [tokens, 1 or k, depth] by layer 0, 1 or 2 of the chosen experts.
/// Null if there is no such layer.
using Layer = function_ref<Expr(Expr rows, Expr choices, size_t layer)>;

/// `weights` may be null, and then follow from the router's logits.
static Expr mix(Node &n, Expr weights, bool normalizes, Layer multiply) {
  GraphBuilder &b = n.getBuilder();
  if (n.getFlag("use_sparse_mixer"))
    n.fail("does not support the sparse mixer");
  Expr x = n.inputOfMinRank(0, 2);
  Expr rows = flatten(widen(x), x.getRank() - 1);
  Shape routes = {rows.getSize(0), n.input(2, 3).getSize(0)};
  Expr logits = widen(requireShape(n.input(1), routes, "router logits"));
  Expr choices = findTop(n, logits, n.getInt("k", 1))[1];
  weights = weights ? widen(requireShape(weights, routes, "router weights"))
                    : b.softmax(logits, 1);
  weights = pick(n, weights, choices);
  if (normalizes)
    weights = weights / b.reduce(Fn::Add, weights, 1);

  rows = unsqueeze(rows, 1);
  Expr gates = multiply(rows, choices, 0);
  Expr y = multiply(activate(n, gates, multiply(rows, choices, 2)), choices, 1);
  y = squeeze(b.reduce(Fn::Add, y * unsqueeze(weights, 2), 1), 1);
  return b.reshape(
      requireShape(y, {routes[0], x.getSize(-1)}, "results from its experts"),
      x.getShape());
}

static Expr addBias(Expr y, Expr bias, Expr choices, Dim experts) {
  if (!bias)
    return y;
  bias = requireShape(bias, {experts, y.getSize(2)}, "a bias");
  return y + y.getBuilder().gather(bias, choices, 0);
}

static Expr importMixture(Node &n, GraphBuilder &b) {
  auto multiply = [&](Expr rows, Expr choices, size_t layer) {
    if (layer == 2 && !n.optionalInput(6))
      return Expr();
    // Older files declare the matrices transposed, with the same bytes.
    Expr weights = n.input(2 + 2 * layer, 3);
    Dim experts = n.input(2).getSize(0), depth = rows.getSize(2);
    Dim width = floorDiv(weights.getSize(1) * weights.getSize(2), depth);
    b.require(eq(weights.getCount(), experts * width * depth),
              Message() << "multiplies rows of " << depth << " by "
                        << weights.getShape());
    weights = b.moveAxis(b.reshape(weights, {experts, width, depth}), 1, 2);
    return addBias(multiplyByChosen(rows, weights, choices),
                   n.optionalInput(3 + 2 * layer), choices, experts);
  };
  return mix(n, {}, n.getFlag("normalize_routing_weights"), multiply);
}

/// Part `part` of a scalar byte, as a float.
static Expr unpack(Expr byte, Dim part, int64_t bits) {
  GraphBuilder &b = byte.getBuilder();
  byte = b.cast(byte, DType::I32);
  byte = apply(Fn::ShiftRight, byte, b.like(byte, part * bits));
  return b.cast(byte & static_cast<double>((1 << bits) - 1), DType::F32);
}

/// Reads the weights as the file packs them, so that they keep their size.
static Expr multiplyPacked(Node &n, Expr rows, Expr choices, size_t layer) {
  GraphBuilder &b = n.getBuilder();
  std::string override =
      "fc" + std::to_string(layer + 1) + "_expert_weight_bits";
  int64_t bits = n.getInt(override, n.getInt("expert_weight_bits", 4));
  if (layer == 2 && !n.optionalInput(8))
    return {};
  if (bits != 2 && bits != 4 && bits != 8)
    n.fail("takes weights of 2, 4 or 8 bits, not " + Twine(bits));
  int64_t perByte = 8 / bits;
  Expr scales = n.inputOfMinRank(3 + 3 * layer, 2);
  bool hasBlocks = scales.getRank() == 3;
  Dim experts = n.input(2).getSize(0), width = scales.getSize(1);
  Dim blocks = hasBlocks ? scales.getSize(2) : b.dim(1);
  Dim run = floorDiv(rows.getSize(2), blocks * perByte);
  auto take = [&](Expr x, ArrayRef<Dim> shape, StringRef what) {
    b.require(eq(x.getCount(), product(b.getContext(), shape)),
              Message() << "needs " << what << " of shape " << shape
                        << ", and gets " << x.getShape());
    return b.reshape(x, shape);
  };
  Expr bytes =
      take(n.input(2 + 3 * layer), {experts, width, blocks, run}, "weights");
  scales = take(scales, {experts, width, blocks}, "scales");
  Expr zeros = n.optionalInput(11 + layer);
  if (bytes.getType() != DType::U8 || (zeros && zeros.getType() != DType::U8))
    n.fail("needs its weights and zero points packed in uint8");
  if (zeros)
    zeros = take(zeros,
                 {experts, hasBlocks ? width : b.dim(1),
                  ceilDiv(hasBlocks ? blocks : width, perByte)},
                 "zero points");
  rows = b.broadcast(rows, join(choices.getShape(), rows.getSize(2)));
  rows = take(rows, join(choices.getShape(), {blocks, run, b.dim(perByte)}),
              "rows");
  rows = b.moveAxis(rows, 4, 3);

  Expr y = b.generate(join(choices.getShape(), width), [&](Index i) {
    Dim expert = b.bindIndex(choices[i.drop_back()], experts);
    return b.fold(Fn::Add, blocks, [&](Index block) {
      Dim place = hasBlocks ? block[0] : i[2];
      Expr zero = zeros ? unpack(zeros[{expert, hasBlocks ? i[2] : b.dim(0),
                                        floorDiv(place, perByte)}],
                                 mod(place, perByte), bits)
                        : b.scalar(DType::F32, 1 << (bits - 1));
      Expr sum = b.fold(Fn::Add, run, [&](Index k) {
        Expr byte = bytes[{expert, i[2], block[0], k[0]}], terms;
        for (int64_t part : llvm::seq(perByte)) {
          Expr factor = unpack(byte, b.dim(part), bits) - zero;
          Expr term = factor * rows[{i[0], i[1], block[0], b.dim(part), k[0]}];
          terms = terms ? terms + term : term;
        }
        return terms;
      });
      return sum * scales[{expert, i[2], block[0]}];
    });
  });
  return addBias(y, n.optionalInput(4 + 3 * layer), choices, experts);
}

static Expr importQuantizedMixture(Node &n, GraphBuilder &) {
  n.getChoice("quant_type", {"int"});
  // The scales' shape tells the blocks, and float32 meets every accuracy.
  n.ignore("block_size");
  n.ignore("accuracy_level");
  if (n.getInt("weights_prepacked", -1) == 1)
    n.fail("has weights that were packed for a GPU");
  Expr weights = n.optionalInput(14);
  bool normalizes = n.getFlag("normalize_routing_weights");
  return mix(n, weights, normalizes || !weights,
             [&](Expr rows, Expr choices, size_t layer) {
               return multiplyPacked(n, rows, choices, layer);
             });
}

/// Which of `count` columns each row of `places` lists.
static Expr markPlaces(Expr places, Dim count) {
  GraphBuilder &b = places.getBuilder();
  Expr hits = eq(unsqueeze(places, 2), b.iota(DType::I64, count, 0));
  return gt(squeeze(b.reduce(Fn::Add, b.cast(hits, DType::I32), 1), 1), 0.0);
}

/// Chooses the best groups of experts, and then the best experts in those.
static void importGroupRouter(Node &n, GraphBuilder &b) {
  Expr logits = n.inputOfMinRank(0, 1);
  logits = flatten(logits, logits.getRank() - 1);
  if (n.optionalInput(2))
    logits = b.matmul(logits, b.transpose(n.input(2, 2), {1, 0}));
  Dim tokens = logits.getSize(0), experts = logits.getSize(1);
  Expr weights = apply(Fn::Sigmoid, logits);
  Expr scores = weights + requireShape(n.input(1), experts, "a bias");
  n.setResult(1, scores, DType::F32);
  n.setResult(2, weights, DType::F32);

  Dim groups = b.dim(n.getInt("n_group", 1)), size = floorDiv(experts, groups);
  b.require(gt(groups, 0) & eq(groups * size, experts),
            Message() << "splits " << experts << " experts into " << groups
                      << " groups");
  scores = b.reshape(scores, {tokens, groups, size});
  Expr counted = b.sizes(min(size, n.getInt("group_topk", 2)));
  Expr best = buildStandard(n, "TopK", {scores, counted}, {}, 2)[0];
  best = findTop(n, squeeze(b.reduce(Fn::Add, best, 2), 2),
                 n.getInt("topk_group", 1))[1];
  scores = select(unsqueeze(markPlaces(best, groups), 2), scores, -INFINITY);
  Expr chosen = findTop(n, flatten(scores, 1), n.getInt("top_k"))[1];
  n.setResult(0, select(markPlaces(chosen, experts),
                        apply(Fn::Log, max(weights, 1e-20)),
                        n.getFloat("router_sentinel", -10000)));
}

namespace ingot {
void addExpertsOperators(OperatorTable &table) {
  StringRef note = "Each token reads its experts' weights anew.";
  table.add("com.microsoft.MoE", importMixture).note(note);
  table.add("com.microsoft.QMoE", importQuantizedMixture).note(note);
  table.add("com.microsoft.MoEGroupRouter", importGroupRouter);
}
} // namespace ingot
