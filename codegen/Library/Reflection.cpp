//===- Reflection.cpp - The source that describes a model -----------------===//

#include "codegen/Library/Reflection.h"

#include "codegen/Library/CText.h"
#include "codegen/Library/Template.h"

using namespace ingot;

std::string ingot::printArray(raw_ostream &os, StringRef type,
                              const Twine &name,
                              ArrayRef<std::string> entries) {
  if (entries.empty())
    return "nullptr";
  os << "constexpr " << type << " " << name << "[] = {\n";
  for (const std::string &entry : entries)
    os << "    " << entry << ",\n";
  os << "};\n";
  return name.str();
}

static std::string printNames(raw_ostream &os, const Twine &name,
                              ArrayRef<std::string> names) {
  return printArray(os, "const char *", name,
                    llvm::map_to_vector(names, toCString));
}

static std::string printMetadata(raw_ostream &os, const Metadata &metadata) {
  std::string properties = printArray(
      os, "ingot_property", "kProperties",
      llvm::map_to_vector(metadata.properties, [](const auto &entry) {
        return braced(toSizedCString(entry.first),
                      toSizedCString(entry.second));
      }));
  return braced(
      toSizedCString(metadata.producer), toSizedCString(metadata.graphName),
      toSizedCString(metadata.domain), toSizedCString(metadata.description),
      toSizedCString(metadata.graphDescription), toCInteger(metadata.version),
      std::to_string(metadata.properties.size()), properties);
}

static std::string printOutputDetails(raw_ostream &os, ArrayRef<Port> outputs) {
  std::vector<std::string> entries;
  for (auto [index, port] : llvm::enumerate(outputs)) {
    std::string stem = "kOutput" + std::to_string(index);
    DType type = port.stringKeys.empty() ? DType::I64 : DType::String;
    std::vector<std::string> keys = spellKeys(port);
    std::string array =
        printArray(os, getCStorageType(type), stem + "Keys", keys);
    bool namesAxes = port.declaredAxes.size() == port.shape.size();
    entries.push_back(
        braced(getCTypeConstant(type), std::to_string(keys.size()), array,
               namesAxes ? printNames(os, stem + "Names", port.declaredAxes)
                         : "nullptr"));
  }
  return printArray(os, "ingot_output_details", "kOutputDetails", entries);
}

static std::string printDefaults(raw_ostream &os, ArrayRef<Port> inputs) {
  std::vector<std::string> entries;
  bool hasAny = false;
  for (const Port &port : inputs) {
    DefaultValue value = port.defaultValue.value_or(DefaultValue());
    hasAny |= port.defaultValue.has_value();
    entries.push_back(braced(
        toCInteger(value.offset), std::to_string(value.shape.size()),
        braced(llvm::join(llvm::map_range(value.shape, toCInteger), ", "))));
  }
  return hasAny ? printArray(os, "Default", "kDefaults", entries) : "nullptr";
}

void ingot::printReflection(const Library &library, raw_ostream &os) {
  const Signature &signature = library.signature;
  os << "\nnamespace ingot_rt::model_" << library.name << " {\nnamespace {\n\n";
  ArrayRef<std::string> launches = library.program.launches;
  std::string launchNames =
      printArray(os, "const char *", "kLaunches",
                 llvm::map_to_vector(launches, [](StringRef nodes) {
                   return "INGOT_NODES(" + toCString(nodes) + ")";
                 }));
  std::string metadata = printMetadata(os, signature.metadata);
  std::string details = printOutputDetails(os, signature.outputs);
  std::string constants =
      printNames(os, "kConstantInputs", signature.constantInputs);
  std::string defaults = printDefaults(os, signature.inputs);
  bool external = !library.weightsFile.empty();
  os << fillTemplate(
      R"(
ingot_status GetInputDefault(ingot_context *context, size_t input,
                             ingot_value *value) {
  return GetDefault(kModel, context, @defaults@, input, value);
}

constexpr ingot_model_2 kReflection = {
    {2, @dim_count@, kModel.input_count, kModel.output_count,
     @launch_count@, 0, "@name@", "@compiler@",
     kModel.dims, kModel.inputs, kModel.outputs, @launches@,
     @weights_file@, @calls@,
     @name@_release, @name@_pool_create, @name@_isa, @check_weights@},
    @metadata@,
    @details@, @constant_count@, @constants@, GetInputDefault, @state@};

} // namespace
} // namespace ingot_rt::model_@name@

const ingot_model *@name@_get_model(void) {
  return &ingot_rt::model_@name@::kReflection.model;
}
)",
      {{"name", library.name},
       {"compiler", library.compiler},
       {"dim_count", std::to_string(signature.getPassedDims().size())},
       {"calls", signature.state ? "PlanForNewState, RefuseWithoutState"
                                 : library.name + "_plan_values, " +
                                       library.name + "_run_values"},
       {"state", signature.state ? "&kStateFunctions" : "nullptr"},
       {"defaults", defaults},
       {"launch_count", std::to_string(launches.size())},
       {"launches", launchNames},
       {"weights_file", external ? toCString(library.weightsFile) : "nullptr"},
       {"check_weights",
        external ? library.name + "_check_weights" : "nullptr"},
       {"metadata", metadata},
       {"details", details},
       {"constant_count", std::to_string(signature.constantInputs.size())},
       {"constants", constants}});
}
