//===- FormChains.cpp - 8-bit layers, row by row --------------------------===//
//
// On a microcontroller, convolutions and products that follow each other become
// one call. The compiler orders the rows of all their results, so that a large
// tensor exists only a few rows at a time, and a layer overwrites its input.
//
//===----------------------------------------------------------------------===//

#include "compiler/Optimize/Chains/RowPlan.h"
#include "compiler/Optimize/Passes.h"
#include "compiler/Select/ScalarWeights.h"
#include "dialects/Runtime/Runtime.h"

namespace ingot {
#define GEN_PASS_DEF_FORMCHAINS
#include "compiler/Optimize/Passes.h.inc"
} // namespace ingot

using namespace ingot;
using namespace ingot::graph;
using namespace ingot_rt::scalar;

/// Whether only `next` reads the result of `layer`, and takes it as the same
/// rows.
static bool continues(const Layer &layer, const Layer &next) {
  return layer.result.hasOneUse() && layer.batch == next.batch &&
         layer.operations[0]->getBlock() == next.operations[0]->getBlock() &&
         layer.outHeight == next.form.height &&
         layer.form.out_width == next.form.width &&
         llvm::all_of(next.operations, [&](Operation *op) {
           return op->hasOneUse() || op->getResult(0) == next.result;
         });
}

static std::vector<Layer> findChain(Value result) {
  // Planning takes time with the square of the rows.
  constexpr int64_t mostRows = 4096;
  std::vector<Layer> layers;
  int64_t rows = 0;
  for (std::optional<Layer> layer = matchLayer(result);
       layer && (layers.empty() || continues(*layer, layers.back())) &&
       (rows += layer->outHeight + 16) <= mostRows;
       layer = matchLayer(layers.back().input))
    layers.push_back(*layer);
  std::ranges::reverse(layers);
  return layers;
}

static Layer makeCopy(ChainLayer::Kind kind, int64_t height, int32_t width,
                      int32_t channels) {
  Layer copy;
  ChainLayer &form = copy.form;
  form.kind = kind;
  form.height = static_cast<int32_t>(copy.outHeight = height);
  form.width = form.out_width = width;
  form.channels = form.out_channels = channels;
  form.kernel_height = form.stride_h = 1;
  return copy;
}

static void makeSigned(std::vector<Layer> &layers) {
  for (Layer &layer : layers) {
    ChainLayer &form = layer.form;
    form.zero -= isSigned(getDType(layer.input)) ? 0 : 128;
    if (&layer != &layers.back() && !isSigned(getDType(layer.result)))
      for (int32_t *level : {&form.out_zero, &form.lowest, &form.highest})
        *level -= 128;
  }
  if (ChainLayer first = layers[0].form; !isSigned(getDType(layers[0].input)))
    layers.insert(layers.begin(), makeCopy(ChainLayer::kFlip, first.height,
                                           first.width, first.channels));
}

namespace {

/// The bytes of a chain, each part on a word.
struct Table {
  template <class T>
  uint32_t add(ArrayRef<T> items) {
    bytes.resize(llvm::alignTo(bytes.size(), 4));
    auto offset = static_cast<uint32_t>(bytes.size());
    const auto *data = reinterpret_cast<const char *>(items.data());
    bytes.insert(bytes.end(), data, data + items.size() * sizeof(T));
    return offset;
  }

  std::vector<char> bytes;
};

} // namespace

static void addParameters(const Layer &layer, ChainLayer &form, Table &table) {
  ConstantOp weights = layer.weights;
  bool isDense = form.kind == ChainLayer::kDense;
  form.bits = isDense ? findIntegerBits(weights) : 8;
  SmallVector<uint32_t> biases;
  SmallVector<int32_t> factors;
  for (auto [i, total] : llvm::enumerate(sumColumns(weights))) {
    auto bias = static_cast<int64_t>(layer.biases[i % layer.biases.size()]);
    biases.push_back(bias - int64_t{form.zero} * total);
    factors.push_back(
        static_cast<int32_t>(layer.factors[i % layer.factors.size()]));
  }
  form.biases = table.add<uint32_t>(biases);
  form.factors = table.add<int32_t>(factors);
  form.weights = isDense
                     ? table.add<char>(packIntegerColumns(weights, form.bits))
                     : table.add(weights.getBlob()->read().data);
}

/// Gives the table, and the bytes of scratch.
static std::pair<BlobRef, int64_t> layOut(ArrayRef<Layer> layers,
                                          const RowPlan &plan) {
  Table table;
  table.bytes.resize(sizeof(Chain) + layers.size() * sizeof(ChainLayer));
  const ChainLayer &first = layers.front().form;
  Chain header = {
      table.add<ChainStep>(plan.steps),
      static_cast<uint32_t>(plan.steps.size()),
      static_cast<uint32_t>(first.height * first.width * first.channels),
      static_cast<uint32_t>(layers.back().outHeight *
                            layers.back().getRowBytes()),
      static_cast<uint32_t>(llvm::alignTo(plan.scratchBytes, 8))};
  std::memcpy(table.bytes.data(), &header, sizeof(header));
  int64_t own = 0;
  uint32_t places = table.add<uint32_t>(plan.places.front());
  for (auto [i, layer] : llvm::enumerate(layers)) {
    ChainLayer form = layer.form;
    form.inputs = places;
    form.outputs = places = table.add<uint32_t>(plan.places[i + 1]);
    if (layer.weights)
      addParameters(layer, form, table);
    own = std::max(own, LayerScratch(form));
    std::memcpy(&table.bytes[sizeof(Chain) + i * sizeof(form)], &form,
                sizeof(form));
  }
  Bytes bytes =
      Bytes::create(table.bytes.size() + kIntegerSlack, [&](auto memory) {
        llvm::copy(table.bytes, memory.begin());
      });
  return {std::make_shared<Blob>(bytes.data.size(), [=] { return bytes; }),
          header.layer_scratch + own};
}

static Value formChain(Rewriter &b, Operation *op) {
  Value result = op->getResult(0);
  std::vector<Layer> layers = findChain(result);
  if (layers.empty())
    return nullptr;
  SmallVector<Location> nodes;
  for (const Layer &layer : layers)
    for (Operation *part : llvm::reverse(layer.operations))
      nodes.push_back(part->getLoc());
  b.setLoc(b.getFusedLoc(nodes));

  Layer first = layers.front(), last = layers.back();
  bool overwrites =
      first.input.hasOneUse() && first.operations.back()->hasOneUse() &&
      last.outHeight > 1 &&
      b.wrap(first.input).getCount() == b.wrap(result).getCount() &&
      !isa<InputOp, ReshapeOp>(first.input.getDefiningOp());
  makeSigned(layers);
  if (overwrites)
    layers.push_back(makeCopy(ChainLayer::kCopy, last.outHeight,
                              last.form.out_width, last.form.out_channels));
  auto [blob, scratch] = layOut(layers, planRows(layers, overwrites));
  auto name = dyn_cast<StringAttr>(first.weights.getValue());
  Expr table =
      b.constant(DType::I8, blob->getSize(), blob,
                 "chain from " + (name ? name.str() : "a small layer"));
  Value chain = b.call(rt::Function::RunChain,
                       {first.input, table, first.batch, b.dim(scratch)},
                       result.getType())[0];
  if (overwrites)
    chain.getDefiningOp()->setAttr(overwritesAttribute, b.getUnitAttr());
  return chain;
}

namespace {

struct FormChainsPass : ingot::impl::FormChainsBase<FormChainsPass> {
  void runOnOperation() override {
    if (!rt::targetHas(getOperation(), rt::Capability::Vectors))
      rewriteGraph(getOperation(), Order::Backward, formChain);
  }
};

} // namespace
