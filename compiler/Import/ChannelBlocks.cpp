//===- ChannelBlocks.cpp - How many channels NCHWc puts in a block --------===//
//
// onnxruntime takes 16 with AVX-512 and 8 without, and does not write that
// down. The padding or the weights nearly always show it.
//
//===----------------------------------------------------------------------===//

#include "compiler/Import/Rewrites.h"

#include "llvm/TargetParser/Host.h"

#include <cmath>

using namespace ingot;

constexpr int64_t narrow = 8, wide = 16;

namespace {

class Evidence {
public:
  void collect(GraphDef &graph);
  std::optional<int64_t> getBlock() const;

  SmallVector<NodeDef *> nodes;

private:
  void addWeights(const TensorDef &weights);

  llvm::StringMap<const TensorDef *> initializers;
  /// How many channels each convolution gives, with its padding.
  llvm::StringMap<int64_t> channels;
  std::optional<int64_t> proved;
  /// How much the weights differ in size that would belong to one filter.
  double spreadIfNarrow = 0, spreadIfWide = 0, samples = 0;
};

} // namespace

/// Trained filters differ in size. Sixteen of them lie in sixteen lanes, or
/// else in eight lanes and two halves.
void Evidence::addWeights(const TensorDef &weights) {
  int64_t filters = weights.shape[0], inputs = weights.shape[1];
  if (filters % wide != 0 || (inputs >= narrow && inputs % wide != 0))
    proved = inputs > narrow && inputs < wide ? wide : narrow;
  int64_t half = inputs * weights.shape[2] * weights.shape[3] * narrow;
  if (proved || inputs < wide || half == 0)
    return;
  Bytes bytes = weights.blob->read();
  const char *next = bytes.data.data();
  for (int64_t first = 0; first < filters; first += wide) {
    double sizes[2][wide] = {};
    for (int64_t i = 0; i < 2 * half; ++i, next += sizeof(float)) {
      float weight = 0;
      std::memcpy(&weight, next, sizeof(float));
      sizes[i / half][i % wide] += std::abs(weight);
    }
    auto differ = [](double x, double y) {
      return x + y > 0 ? std::pow((x - y) / (x + y), 2) : 0;
    };
    for (int64_t lane = 0; lane < wide; ++lane, ++samples) {
      const double *own = sizes[lane / narrow];
      spreadIfNarrow += differ(own[lane % narrow], own[lane % narrow + narrow]);
      spreadIfWide += differ(sizes[0][lane], sizes[1][lane]);
    }
  }
}

void Evidence::collect(GraphDef &graph) {
  for (const InitializerDef &initializer : graph.initializers)
    initializers[initializer.name] = std::get_if<TensorDef>(&initializer.value);
  for (NodeDef &node : graph.nodes) {
    for (GraphDef *subgraph : node.getSubgraphs())
      collect(*subgraph);
    if (node.domain != blockedChannelsDomain || node.inputs.empty())
      continue;
    nodes.push_back(&node);
    const TensorDef *weights = node.op == "Conv" && node.inputs.size() > 1
                                   ? initializers.lookup(node.inputs[1])
                                   : nullptr;
    if (weights && weights->type == DType::F32 && weights->shape.size() == 4) {
      addWeights(*weights);
      channels[node.outputs.front()] = weights->shape[0];
    }
    for (const AttributeDef &attribute : node.attributes)
      if (const auto *kept = std::get_if<int64_t>(&attribute.value);
          kept && attribute.name == "channels" &&
          channels.lookup(node.inputs[0]) - narrow >= *kept)
        proved = wide;
  }
}

std::optional<int64_t> Evidence::getBlock() const {
  if (proved || samples == 0)
    return proved;
  // Five standard deviations beyond what chance gives.
  double margin = std::exp(0.3 + 10 / std::sqrt(samples));
  if (spreadIfNarrow > margin * spreadIfWide)
    return wide;
  if (spreadIfWide > margin * spreadIfNarrow)
    return narrow;
  return std::nullopt;
}

void ingot::markChannelBlocks(GraphDef &graph, MLIRContext &context) {
  Evidence evidence;
  evidence.collect(graph);
  if (evidence.nodes.empty())
    return;
  std::optional<int64_t> block = evidence.getBlock();
  if (!block) {
    block = llvm::sys::getHostCPUFeatures().lookup("avx512f") ? wide : narrow;
    emitWarning(UnknownLoc::get(&context))
        << "onnxruntime laid this file out for the processor that saved it, "
           "and it does not show which; it is read in blocks of "
        << *block
        << " channels, as onnxruntime reads it on this one. If it was saved on "
           "another kind, compile the original, or save it at "
           "ORT_ENABLE_EXTENDED";
  }
  for (NodeDef *node : evidence.nodes)
    node->attributes.push_back({channelBlockAttribute.str(), *block});
}
