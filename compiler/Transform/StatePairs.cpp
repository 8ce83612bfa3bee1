//===- StatePairs.cpp - The inputs and outputs of a state -----------------===//

#include "compiler/Transform/StatePairs.h"

#include "compiler/Import/Names.h"
#include "compiler/Import/Reader/Reader.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/xxhash.h"

using namespace ingot;
using Pair = ImportOptions::StatePattern;

/// The output's name for this input, if the input matches.
static std::optional<std::string> findPartner(const Pair &pattern,
                                              StringRef input) {
  if (!StringRef(pattern.input).contains('*'))
    return input == pattern.input ? std::optional(pattern.output)
                                  : std::nullopt;
  auto [prefix, suffix] = StringRef(pattern.input).split('*');
  if (!input.consume_front(prefix) || !input.consume_back(suffix))
    return std::nullopt;
  auto [before, after] = StringRef(pattern.output).split('*');
  return (before + input + after).str();
}

static const ValueDef *findValue(ArrayRef<ValueDef> values, StringRef name) {
  const auto *found = llvm::find_if(
      values, [&](const ValueDef &value) { return value.name == name; });
  return found == values.end() ? nullptr : found;
}

static std::string listValues(ArrayRef<ValueDef> values) {
  return listNames(llvm::map_to_vector(
      values, [](const ValueDef &value) { return value.name; }));
}

std::vector<Pair> ingot::matchStatePairs(const GraphDef &graph,
                                         ArrayRef<Pair> patterns) {
  for (const Pair &pattern : patterns)
    if (llvm::none_of(graph.inputs, [&](const ValueDef &input) {
          return findPartner(pattern, input.name);
        }))
      throw FileError("--state names the input '" + pattern.input +
                      "', but the model's inputs are " +
                      listValues(graph.inputs));
  std::vector<Pair> pairs;
  for (const ValueDef &input : graph.inputs) {
    for (const Pair &pattern : patterns) {
      std::optional<std::string> output = findPartner(pattern, input.name);
      if (!output)
        continue;
      std::string subject =
          "--state pairs '" + input.name + "' with '" + *output + "', but ";
      if (!findValue(graph.outputs, *output))
        throw FileError(subject + "the model's outputs are " +
                        listValues(graph.outputs));
      if (input.type.kind != ValueKind::Tensor || input.type.keyType ||
          input.type.type == DType::String)
        throw FileError(subject + "a state holds only tensors of numbers");
      if (pairs.empty() || pairs.back().input != input.name)
        pairs.push_back({input.name, *output});
      else if (pairs.back().output != *output)
        throw FileError(subject + "also with '" + pairs.back().output + "'");
    }
  }
  return pairs;
}

std::vector<Pair> ingot::suggestState(const GraphDef &graph) {
  const Pair usual[] = {{"past_key_values.*", "present.*"},
                        {"past*", "present*"},
                        {"*_in", "*_out"},
                        {"in_*", "out_*"},
                        {"*0", "*n"},
                        {"*", "*N"},
                        {"*", "*n"},
                        {"*", "*_out"},
                        {"*", "*_next"},
                        {"*", "*_new"},
                        {"*", "next_*"},
                        {"*", "new_*"}};
  std::vector<Pair> hints;
  SmallVector<const ValueDef *> taken;
  for (const Pair &pattern : usual) {
    std::vector<Pair> pairs;
    bool takesAll = true;
    for (const ValueDef &input : graph.inputs) {
      std::optional<std::string> name = findPartner(pattern, input.name);
      const ValueDef *output = name ? findValue(graph.outputs, *name) : nullptr;
      bool fits = output && !llvm::is_contained(taken, &input) &&
                  output->type.type == input.type.type && input.type.shape &&
                  (!output->type.shape ||
                   output->type.shape->size() == input.type.shape->size());
      takesAll &= fits || !name;
      if (fits) {
        taken.push_back(&input);
        pairs.push_back({input.name, *name});
      }
    }
    if (takesAll && pairs.size() > 1)
      pairs = {pattern};
    llvm::append_range(hints, pairs);
  }
  // A model of nothing but a state has none.
  if (taken.size() == graph.outputs.size())
    hints.clear();
  return hints;
}

void ingot::moveStateLast(GraphDef &graph, ArrayRef<Pair> pairs,
                          bool keepsOutputs) {
  std::ranges::stable_partition(graph.inputs, [&](const ValueDef &input) {
    return llvm::none_of(
        pairs, [&](const Pair &pair) { return pair.input == input.name; });
  });
  for (const Pair &pair : pairs)
    llvm::erase_if(graph.outputs, [&](const ValueDef &output) {
      return !keepsOutputs && output.name == pair.output;
    });
  if (graph.outputs.empty())
    throw FileError("--state leaves the model no output; name one with "
                    "--outputs");
  for (const Pair &pair : pairs)
    graph.outputs.push_back({pair.output, {}});
}

uint64_t ingot::identifyState(ArrayRef<Pair> pairs,
                              ArrayRef<std::string> files) {
  std::vector<std::string> hashes;
  for (const std::string &path : files) {
    // A pipe has been read already.
    if (!llvm::sys::fs::is_regular_file(path))
      throw FileError("a model with a state needs '" + path +
                      "' to be a regular file");
    auto buffer = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                              /*RequiresNullTerminator=*/false);
    if (!buffer)
      throw FileError("cannot read '" + path +
                      "': " + buffer.getError().message());
    hashes.push_back(
        llvm::utohexstr(llvm::xxh3_64bits((*buffer)->getBuffer())));
  }
  llvm::sort(hashes);
  hashes.erase(llvm::unique(hashes), hashes.end());
  for (const Pair &pair : pairs)
    hashes.push_back(pair.input + "=" + pair.output);
  return llvm::xxh3_64bits(llvm::join(hashes, " "));
}

void ingot::declareState(ArrayRef<Pair> pairs, ArrayRef<std::string> files,
                         Signature &signature) {
  StateSignature &state = signature.state;
  state.identity = identifyState(pairs, files);
  size_t first = signature.inputs.size() - pairs.size();
  for (auto [pair, port] :
       llvm::zip(pairs, llvm::drop_begin(signature.inputs, first)))
    state.tensors.push_back(
        {pair.input, pair.output, port.type, port.type, port.shape});
  signature.inputs.resize(first);

  for (DimField &dim : signature.dims) {
    auto hasDim = [&](const auto &tensor) {
      return llvm::any_of(tensor.shape,
                          [&](Dim size) { return size.str() == dim.field; });
    };
    dim.isHeld = llvm::none_of(signature.inputs, hasDim);
    bool isPinned = dim.lower && dim.lower == dim.upper;
    if (llvm::any_of(state.tensors, hasDim))
      state.dims.push_back({dim.field, dim.isHeld && !isPinned
                                           ? StateDim::Role::Replaced
                                           : StateDim::Role::Fixed});
  }
}
