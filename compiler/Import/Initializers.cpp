//===- Initializers.cpp - Inputs that have an initializer -----------------===//

#include "compiler/Import/Rewrites.h"

#include "compiler/Import/Names.h"
#include "compiler/Import/Reader/Reader.h"

using namespace ingot;

static DefaultValue takeDefault(ValueDef &input,
                                const InitializerDef &initializer) {
  if (const auto *problem = std::get_if<Unreadable>(&initializer.value))
    throw FileError("the default of '" + input.name +
                    "' cannot be used: " + problem->reason);
  const auto &tensor = std::get<TensorDef>(initializer.value);
  if (input.type.kind != ValueKind::Tensor ||
      input.type.type.value_or(tensor.type) != tensor.type)
    throw FileError("the input '" + input.name +
                    "' is not declared as the tensor of " +
                    getName(tensor.type) + " that its initializer is");
  if (tensor.type == DType::String)
    throw FileError("--override does not take '" + input.name +
                    "', which holds strings");
  input.type.type = tensor.type;
  if (!input.type.shape)
    input.type.shape.emplace(tensor.shape.size());
  return {tensor.shape, tensor.blob};
}

InitializedInputs
ingot::separateInitializedInputs(GraphDef &graph,
                                 ArrayRef<std::string> overrides) {
  llvm::StringMap<const InitializerDef *> initializers;
  for (const InitializerDef &initializer : graph.initializers)
    initializers[initializer.name] = &initializer;

  InitializedInputs result;
  std::vector<ValueDef> inputs;
  for (ValueDef &input : graph.inputs) {
    const InitializerDef *initializer = initializers.lookup(input.name);
    if (initializer && !llvm::is_contained(overrides, input.name)) {
      result.constants.push_back(input.name);
      continue;
    }
    if (initializer)
      result.defaults[input.name] = takeDefault(input, *initializer);
    inputs.push_back(std::move(input));
  }
  for (const std::string &name : overrides)
    if (!result.defaults.contains(name))
      throw FileError("--override names '" + name +
                      "', which is not an input that has an initializer" +
                      suggest(name, result.constants));
  graph.inputs = std::move(inputs);
  llvm::erase_if(graph.initializers, [&](const InitializerDef &initializer) {
    return result.defaults.contains(initializer.name);
  });
  return result;
}
