//===- Learned.cpp - The weights that learn -------------------------------===//

#include "compiler/Import/Learned.h"

#include "compiler/Builder/Number.h"
#include "compiler/Import/Names.h"
#include "compiler/Import/Reader/Reader.h"
#include "compiler/Import/SelectOutputs.h"
#include "compiler/Transform/Training.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Regex.h"

#include <map>

using namespace ingot;

void ingot::separateEqualWeights(ModelDef &model) {
  GraphDef &graph = model.graph;
  if (model.metadata.producer != "pytorch")
    return;
  llvm::StringMap<size_t> positions;
  for (auto [position, initializer] : llvm::enumerate(graph.initializers))
    positions[initializer.name] = position;
  std::erase_if(graph.nodes, [&](const NodeDef &node) {
    if (node.op != "Identity" || !node.domain.empty() ||
        node.inputs.size() != 1 || node.outputs.size() != 1 ||
        !positions.contains(node.inputs[0]))
      return false;
    InitializerDef copy = graph.initializers[positions[node.inputs[0]]];
    copy.name = node.outputs[0];
    graph.initializers.push_back(copy);
    return true;
  });
}

void ingot::addLossOutput(GraphDef &graph, StringRef loss,
                          std::vector<std::string> &portNames) {
  for (size_t i = portNames.size(); i < graph.outputs.size(); ++i)
    portNames.push_back(graph.outputs[i].name);
  if (!isBuiltInLoss(loss)) {
    std::vector<std::string> names = getTensorNames(graph);
    if (!llvm::is_contained(names, loss))
      throw FileError(
          "--loss names '" + loss +
          "', which is not cross-entropy, mse or a tensor of the model" +
          suggest(loss, names));
    if (loss == "loss") {
      llvm::erase(portNames, "loss");
      std::erase_if(graph.outputs,
                    [](const ValueDef &x) { return x.name == "loss"; });
    }
    graph.outputs.push_back({loss.str(), {}});
  }
  if (llvm::is_contained(portNames, "loss"))
    throw FileError("--train adds the output 'loss', but the model has one of "
                    "that name; pass --loss loss to use it");
}

BlobRef ingot::convertFloats(const TensorDef &tensor, DType type) {
  if (tensor.type == type)
    return tensor.blob;
  int64_t size =
      tensor.blob->getSize() / getByteWidth(tensor.type) * getByteWidth(type);
  return std::make_shared<Blob>(size, [=] {
    Bytes from = tensor.blob->read();
    return Bytes::create(size, [&](MutableArrayRef<char> to) {
      size_t width = getByteWidth(tensor.type);
      for (size_t i = 0; i * width < from.data.size(); ++i) {
        uint64_t bits = 0;
        std::memcpy(&bits, &from.data[i * width], width);
        bits = Number::ofReal(type, Number::ofBits(tensor.type, bits).getReal())
                   .getBits();
        std::memcpy(&to[i * getByteWidth(type)], &bits, getByteWidth(type));
      }
    });
  });
}

static llvm::Regex toRegex(StringRef pattern) {
  auto parts =
      llvm::map_to_vector(llvm::split(pattern, '*'), llvm::Regex::escape);
  return llvm::Regex("^" + llvm::join(parts, ".*") + "$");
}

[[noreturn]] static void refusePattern(StringRef pattern,
                                       std::vector<std::string> names) {
  std::string text = pattern.str();
  llvm::erase(text, '*');
  auto getDistance = [&](StringRef name) {
    // What the name has beyond the pattern's text costs nothing.
    return static_cast<int64_t>(name.edit_distance_insensitive(text)) -
           std::max<int64_t>(std::ssize(name) - std::ssize(text), 0);
  };
  std::ranges::stable_sort(names, {}, getDistance);
  constexpr size_t shown = 5;
  names.resize(std::min(names.size(), shown));
  throw FileError("--train '" + pattern + "' matches no float initializer" +
                  (names.empty() ? ", as the model uses none"
                                 : "; the nearest are " + listNames(names)));
}

void ingot::declareLearned(GraphDef &graph,
                           const ImportOptions::Training &options,
                           MLIRContext &context, StateSignature &state) {
  // By name, so that the layout of a saved state follows from the model alone.
  std::map<std::string, TensorDef> floats, learned;
  for (const InitializerDef &initializer : graph.initializers)
    if (const auto *tensor = std::get_if<TensorDef>(&initializer.value);
        tensor && isFloat(tensor->type))
      floats[initializer.name] = *tensor;
  std::vector<std::string> names;
  for (const auto &[name, tensor] : floats)
    names.push_back(name);
  for (const std::string &pattern : options.patterns) {
    llvm::Regex regex = toRegex(pattern);
    auto matches = llvm::make_filter_range(
        floats, [&](const auto &entry) { return regex.match(entry.first); });
    if (matches.empty())
      refusePattern(pattern, names);
    learned.insert(matches.begin(), matches.end());
  }

  std::erase_if(graph.initializers, [&](const InitializerDef &x) {
    return learned.contains(x.name);
  });
  for (const auto &[name, tensor] : learned) {
    if (StringRef(name).starts_with(optimizerPrefix) ||
        name == "__metadata__" || !llvm::json::isUTF8(name))
      throw FileError(
          "'" + name +
          "' cannot learn, as a saved state has no place for that name");
    graph.inputs.push_back({name, {}});
    graph.inputs.back().type.type = tensor.type;
    // A small step would vanish in a narrow float.
    DType type = isNarrowFloat(tensor.type) ? DType::F32 : tensor.type;
    StateTensor &held =
        state.tensors.emplace_back(StateTensor{name, name, type, type, {}});
    held.start = DefaultValue{tensor.shape, convertFloats(tensor, type)};
    for (int64_t size : tensor.shape)
      held.shape.push_back(Dim::get(&context, size));
  }
  state.isLearned = true;
  declareOptimizer(options.optimizer, state);
}
