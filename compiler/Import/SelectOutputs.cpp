//===- SelectOutputs.cpp - What --outputs asks for ------------------------===//

#include "compiler/Import/SelectOutputs.h"

#include "compiler/Import/Names.h"
#include "compiler/Import/Reader/Reader.h"
#include "llvm/ADT/StringExtras.h"

using namespace ingot;

std::vector<std::string> ingot::getTensorNames(const GraphDef &graph) {
  std::vector<std::string> names;
  for (const ValueDef &input : graph.inputs)
    names.push_back(input.name);
  for (const NodeDef &node : graph.nodes)
    llvm::append_range(names, node.outputs);
  for (const InitializerDef &initializer : graph.initializers)
    names.push_back(initializer.name);
  llvm::erase(names, "");
  return names;
}

[[noreturn]] static void refuseOutput(const GraphDef &graph, StringRef wanted) {
  std::vector<std::string> names = getTensorNames(graph);
  std::string message =
      "--outputs names '" + wanted.str() + "', but the model's outputs are " +
      listNames(llvm::map_to_vector(
          graph.outputs, [](const ValueDef &output) { return output.name; }));
  throw FileError(message + ", and 'ingot inspect --tensors' lists all others" +
                  suggest(wanted, names));
}

namespace {

/// Writes a NumPy subscript as a Slice or a Gather for each of its parts.
class Subscript {
public:
  Subscript(GraphDef &graph, StringRef entry, StringRef tensor)
      : graph(graph), entry(entry), result(tensor) {}

  /// Gives the name of the result.
  std::string apply(StringRef text);

private:
  void applyPart(StringRef part, int64_t axis);
  std::string addInteger(int64_t value, ArrayRef<int64_t> shape);
  std::string makeName() {
    return (entry + " #" + Twine(graph.nodes.size()) + "." +
            Twine(graph.initializers.size()))
        .str();
  }
  [[noreturn]] void refuse() const {
    throw FileError("--outputs names '" + entry +
                    "', but a subscript holds only integers, slices and one "
                    "'...', as in logits[:,-1]");
  }

  GraphDef &graph;
  StringRef entry;
  std::string result;
};

} // namespace

std::string Subscript::addInteger(int64_t value, ArrayRef<int64_t> shape) {
  auto blob = std::make_shared<Blob>(sizeof(value), [value] {
    return Bytes::create(sizeof(value), [&](MutableArrayRef<char> data) {
      std::memcpy(data.data(), &value, sizeof(value));
    });
  });
  std::string name = makeName();
  graph.initializers.push_back(
      {name, TensorDef{name, DType::I64, llvm::to_vector(shape), blob}});
  return name;
}

void Subscript::applyPart(StringRef part, int64_t axis) {
  constexpr int opset = 13;
  SmallVector<std::optional<int64_t>, 3> numbers;
  for (StringRef word : llvm::split(part, ':')) {
    int64_t number = 0;
    if (!word.trim().empty() && word.trim().getAsInteger(10, number))
      refuse();
    numbers.push_back(word.trim().empty() ? std::nullopt
                                          : std::optional(number));
  }
  if (numbers.size() > 3 || part.empty())
    refuse();
  NodeDef node = {"--outputs " + entry.str(), "", "Gather", opset, {result}};
  if (numbers.size() == 1) {
    node.inputs.push_back(addInteger(numbers[0].value_or(0), {}));
    node.attributes.push_back({"axis", axis});
  } else {
    numbers.resize(3);
    int64_t step = numbers[2].value_or(1);
    node.op = "Slice";
    for (int64_t value :
         {numbers[0].value_or(step < 0 ? INT64_MAX : 0),
          numbers[1].value_or(step < 0 ? INT64_MIN : INT64_MAX), axis, step})
      node.inputs.push_back(addInteger(value, 1));
  }
  node.outputs = {result = makeName()};
  graph.nodes.push_back(std::move(node));
}

std::string Subscript::apply(StringRef text) {
  auto parts = llvm::map_to_vector(llvm::split(text, ','),
                                   [](StringRef part) { return part.trim(); });
  // From the middle outwards, so that no dropped axis renumbers another.
  int64_t middle = llvm::find(parts, "...") - parts.begin();
  for (int64_t i = middle + 1; i < std::ssize(parts); ++i)
    applyPart(parts[i], i - std::ssize(parts));
  for (int64_t i = middle; i-- > 0;)
    applyPart(parts[i], i);
  return result;
}

std::vector<std::string> ingot::selectOutputs(GraphDef &graph,
                                              ArrayRef<std::string> entries) {
  std::vector<std::string> names = getTensorNames(graph), tensors, ports;
  std::vector<ValueDef> outputs;
  for (StringRef entry : entries) {
    bool isWhole = llvm::is_contained(names, entry) || !entry.ends_with("]");
    auto [tensor, text] =
        isWhole ? std::pair(entry, StringRef()) : entry.drop_back().rsplit('[');
    if (!llvm::is_contained(names, tensor))
      refuseOutput(graph, tensor);
    auto declared = llvm::find_if(graph.outputs, [&](const ValueDef &output) {
      return output.name == entry;
    });
    tensors.push_back(tensor.str());
    if (!isWhole)
      outputs.push_back({Subscript(graph, entry, tensor).apply(text), {}});
    else
      outputs.push_back(declared == graph.outputs.end()
                            ? ValueDef{entry.str(), {}}
                            : *declared);
  }
  graph.outputs = std::move(outputs);
  for (auto [entry, tensor] : llvm::zip(entries, tensors))
    ports.push_back(llvm::count(tensors, tensor) == 1 ? tensor : entry);
  return ports;
}
