//===- ApiPrinter.cpp - The source of the header's functions --------------===//

#include "codegen/Library/CText.h"
#include "codegen/Library/Library.h"
#include "codegen/Library/Parameters.h"
#include "codegen/Library/Reflection.h"
#include "codegen/Library/StatePrinter.h"
#include "codegen/Library/StringsPrinter.h"
#include "codegen/Library/Template.h"

using namespace ingot;

namespace {
class ApiPrinter {
public:
  ApiPrinter(const Library &library, const ApiOptions &options, raw_ostream &os)
      : library(library), signature(library.signature), options(options),
        os(os) {}

  void print();

private:
  void printText(StringRef text);
  std::string describeAxis(Dim size, bool isOfState) const;
  std::string printPorts(StringRef name, ArrayRef<Port> ports,
                         bool isOfState = false);
  std::string printDims();
  void printPlan();
  void printVariants();
  void printModel();
  /// Whether `RunFixedModel` can run it.
  bool isFixed() const;
  std::string copyDims() const;
  void printTypedCall();
  void printGenericCall();

  const Library &library;
  const Signature &signature;
  const ApiOptions &options;
  raw_ostream &os;
};
} // namespace

void ApiPrinter::printText(StringRef text) {
  size_t ports = signature.inputs.size() + signature.outputs.size() +
                 signature.state.tensors.size();
  // C++ has no empty arrays.
  size_t dims = std::max<size_t>(signature.dims.size(), 1);
  os << fillTemplate(
      text,
      {{"name", library.name},
       {"compiler", library.compiler},
       {"model", "ingot_rt::model_" + library.name},
       {"dims", std::to_string(dims)},
       {"ports", std::to_string(ports)},
       {"reads_state",
        signature.state ? "const ingot_state *state,\n    " : ""},
       {"takes_state", signature.state ? "ingot_state *state,\n    " : ""},
       {"state", signature.state ? ", state" : ""}});
}

std::string ApiPrinter::describeAxis(Dim size, bool isOfState) const {
  if (!size)
    return R"({"\?", -1, -1})";
  int64_t field = size.getSymbol() ? signature.findField(size.getSymbol()) : -1;
  // Reflection lists only the dimensions that are passed.
  if (!isOfState && field >= std::ssize(signature.getPassedDims()))
    field = -1;
  return "{" + toCString(size.str()) + ", " +
         std::to_string(size.getConstant().value_or(-1)) + ", " +
         std::to_string(field) + "}";
}

std::string ApiPrinter::printPorts(StringRef name, ArrayRef<Port> ports,
                                   bool isOfState) {
  std::vector<std::string> entries;
  for (auto [index, port] : llvm::enumerate(ports)) {
    std::string axes =
        printArray(os, "ingot_axis", name + Twine(index) + "Axes",
                   llvm::map_to_vector(port.shape, [&](Dim size) {
                     return describeAxis(size, isOfState);
                   }));
    bool sequence = holdsSequence(port.kind);
    StringRef flags =
        isOptional(port.kind)      ? "INGOT_PORT_VALUE | INGOT_PORT_OPTIONAL"
        : port.hasCharacters       ? "INGOT_PORT_VALUE | INGOT_PORT_CHARACTERS"
        : port.holdsKeys           ? "INGOT_PORT_KEYS"
        : port.isValue || sequence ? "INGOT_PORT_VALUE"
        : port.defaultValue        ? "INGOT_PORT_DEFAULT"
                                   : "0";
    entries.push_back(
        "{" +
        llvm::join_items(", ", toCString(port.name),
                         sequence ? "INGOT_SEQUENCE" : "INGOT_TENSOR",
                         getCTypeConstant(port.type),
                         std::to_string(port.shape.size()), flags, axes) +
        "}");
  }
  return printArray(os, "ingot_port", name + "s", entries);
}

std::string ApiPrinter::printDims() {
  std::vector<std::string> entries;
  for (const DimField &dim : signature.dims)
    entries.push_back(
        "{" +
        llvm::join_items(", ", toCString(dim.name), toCString(dim.field),
                         std::to_string(dim.lower.value_or(0)),
                         dim.upper ? std::to_string(*dim.upper) : "INT64_MAX") +
        "}");
  return printArray(os, "ingot_dim", "kDims", entries);
}

/// A plan that needs the maths functions stands beside the kernels. It always
/// runs in the lowest instruction set, so that sizes never depend on the
/// processor.
void ApiPrinter::printPlan() {
  if (!library.program.planUsesMath) {
    os << library.program.plan << "\n";
    return;
  }
  printText("void Plan(Env &env) {\n"
            "  if (RequireVariant(env, INGOT_ISA_BEST))\n    " +
            library.target.instructionSets.back().name +
            "::model_@name@::Plan(env);\n}\n\n");
}

void ApiPrinter::printVariants() {
  ArrayRef<InstructionSet> sets = library.target.instructionSets;
  os << "constexpr Variant kVariants[] = {\n";
  for (const InstructionSet &set : sets) {
    std::string upper = StringRef(set.name).upper();
    bool optional = options.sourceFolder && &set != &sets.back();
    if (optional)
      os << "#ifdef INGOT_WITH_" << upper << "\n";
    os << "    {INGOT_ISA_" << upper << ", " << set.name << "::model_"
       << library.name << "::Run},\n";
    if (optional)
      os << "#endif\n";
  }
  os << "};\n";
}

void ApiPrinter::printModel() {
  std::string dims = printDims();
  std::string inputs = printPorts("kInput", signature.inputs);
  std::string outputs = printPorts("kOutput", signature.outputs);
  std::string strings = printKnownStrings(signature, os);
  printVariants();
  if (signature.state) {
    std::vector<Port> tensors;
    for (const StateTensor &tensor : signature.state.tensors)
      tensors.push_back(
          {tensor.input, ValueKind::Tensor, tensor.storedType, tensor.shape});
    printStateLayout(
        signature, printPorts("kStateTensor", tensors, /*isOfState=*/true), os);
  }
  bool external = !library.weightsFile.empty();
  if (external)
    os << "\nvoid FindWeights(Env &env) {\n  FindExternalWeights(env, "
       << options.buildId << "u, " << library.program.weightBytes << ");\n}\n";
  os << "\nconstexpr Model kModel = {\n    " << signature.dims.size() << ", "
     << signature.inputs.size() << ", " << signature.outputs.size()
     << ", sizeof(kVariants) / sizeof(Variant),\n    " << dims << ", " << inputs
     << ", " << outputs << ", Plan, kVariants,\n    "
     << (library.embedsWeights() ? "ingot_weights_" + library.name : "nullptr")
     << ", " << (external ? "FindWeights" : "nullptr") << ", " << strings
     << (signature.state ? ", &kState" : "") << "};\n";
}

bool ApiPrinter::isFixed() const {
  auto isPlain = [](const Port &port) {
    return !port.isValue && port.type != DType::String &&
           llvm::all_of(port.shape, [](Dim size) {
             return size && size.getConstant().value_or(0) > 0;
           });
  };
  return !library.target.has(rt::Capability::Room) &&
         library.target.instructionSets[0].isBaseline() &&
         signature.dims.empty() && !signature.state &&
         library.hasFixedWorkspace && library.weightsFile.empty() &&
         !library.program.needsPlan &&
         llvm::all_of(signature.inputs, isPlain) &&
         llvm::all_of(signature.outputs, isPlain);
}

std::string ApiPrinter::copyDims() const {
  std::string copy = "  int64_t fields[@dims@] = {};\n";
  if (signature.getPassedDims().empty())
    return copy + "  (void)dims;\n";
  copy += "  if (dims) {\n";
  for (auto [index, dim] : llvm::enumerate(signature.getPassedDims()))
    copy += llvm::formatv("    fields[{0}] = dims->{1};\n", index, dim.field);
  return copy + "  }\n";
}

void ApiPrinter::printTypedCall() {
  std::string copy = copyDims();
  std::string fields =
      signature.getPassedDims().empty() ? "fields" : "dims ? fields : nullptr";
  printText(R"(
ingot_status @name@_plan(
    ingot_context *context, @reads_state@const @name@_dims *dims, @name@_sizes *sizes) {
)" + copy + R"(  @name@_sizes unwanted;
  if (!sizes)
    sizes = &unwanted;
  *sizes = {};
  return ingot_rt::PlanModel(
      @model@::kModel, context, )" +
            fields + R"(,
      &sizes->workspace_bytes, sizes->output_shapes, sizes->output_ranks,
      sizes->output_bytes@state@);
}

)");
  os << getRunPrototype(library.name, signature) << " {\n";
  printText(isFixed() ? "  (void)dims;\n" : copy);
  printText(signature.state ? "  const void *ports[@ports@] = {\n"
                            : "  const void *const ports[] = {\n");
  for (const CParameter &input : getInputParameters(signature))
    os << "      " << input.name << ",\n";
  for (const CParameter &output : getOutputParameters(signature))
    os << "      " << output.name << ",\n";
  if (isFixed()) {
    printText("  };\n  return ingot_rt::RunFixedModel(\n      "
              "ingot_rt::baseline::model_@name@::Run, ");
    os << (library.embedsWeights() ? "ingot_weights_" + library.name
                                   : "nullptr")
       << ", " << StringRef(library.name).upper()
       << "_WORKSPACE_BYTES, context,\n      const_cast<void *const *>(ports), "
       << signature.inputs.size() << ", " << signature.outputs.size()
       << ");\n}\n";
    return;
  }
  printText(R"(  };
  return ingot_rt::RunModel(
      @model@::kModel, context, )" +
            fields + R"(,
      const_cast<void *const *>(ports)@state@);
}
)");
}

void ApiPrinter::printGenericCall() {
  printText(R"(
ingot_status @name@_plan_values(
    ingot_context *context, @reads_state@const ingot_value *inputs, size_t input_count,
    ingot_value *outputs, size_t output_count, size_t *workspace_bytes) {
  int64_t dims[@dims@];
  return ingot_rt::PlanValues(
      @model@::kModel, context,
      {inputs, input_count, outputs, output_count@state@}, dims, workspace_bytes);
}

ingot_status @name@_run_values(
    ingot_context *context, @takes_state@const ingot_value *inputs, size_t input_count,
    ingot_value *outputs, size_t output_count) {
  int64_t dims[@dims@];
  void *ports[@ports@];
  return ingot_rt::RunValues(
      @model@::kModel, context,
      {inputs, input_count, outputs, output_count@state@}, dims, ports);
}

void @name@_release(ingot_context *context, ingot_value *value) {
  ingot_rt::ReleaseValue(context, value);
}

void @name@_pool_destroy(ingot_pool *pool) {
  if (pool)
    pool->destroy(pool);
}

int32_t @name@_isa(const ingot_context *context) {
  return ingot_rt::ChosenIsa(@model@::kModel, context);
}

ingot_pool *@name@_pool_create(int32_t)");
  os << (!library.target.has(rt::Capability::Threads)
             ? ") { return nullptr; }\n"
             : " threads) {\n  return ingot_rt::CreatePool(threads);\n}\n");
  if (!library.weightsFile.empty())
    printText(R"(
ingot_status @name@_check_weights(ingot_context *context) {
  return ingot_rt::CheckWeights(@model@::kModel, context);
}
)");
}

void ApiPrinter::print() {
  printText("// The functions of @name@.h. Generated by @compiler@.\n\n");
  if (options.sharedLibrary)
    os << "#define INGOT_API "
       << (library.target.triple.isOSWindows()
               ? "__declspec(dllexport)\n"
               : "__attribute__((visibility(\"default\")))\n");
  printText(R"(#define INGOT_NO_WRAPPER
#include "@name@.h"

)");
  os << printIncludes(getApiHeaders(library), options);
  if (library.embedsWeights())
    printText("\nextern \"C\" const unsigned char ingot_weights_@name@[];\n");
  for (const InstructionSet &set : library.target.instructionSets)
    printText(
        "\nnamespace ingot_rt::" + set.name +
        "::model_@name@ {\nvoid Run(Env &env);\n" +
        (library.program.planUsesMath ? "void Plan(Env &env);\n}\n" : "}\n"));

  printText("\nnamespace @model@ {\nnamespace {\n\n");
  printPlan();
  printModel();
  printText("\n} // namespace\n} // namespace @model@\n");

  if (library.hasTypedCall())
    printTypedCall();
  printGenericCall();
  if (signature.state)
    printStateFunctions(library, copyDims(), os);
  printReflection(library, os);
  if (options.sharedLibrary)
    printText(R"(
extern "C" INGOT_API const ingot_model *ingot_get_model(void) {
  return @name@_get_model();
}
)");
}

std::vector<std::string> ingot::getApiHeaders(const Library &library) {
  std::vector<std::string> headers = {"api/call.h", "api/generic.h",
                                      "api/processor.h", "core/values.h"};
  if (library.target.has(rt::Capability::Threads))
    headers.emplace_back("api/pool.h");
  if (!library.weightsFile.empty())
    headers.emplace_back("api/weights.h");
  if (!library.signature.strings.empty())
    headers.emplace_back("core/text/string_table.h");
  if (library.signature.state)
    headers.emplace_back(library.signature.state.isLearned
                             ? "api/learned_state.h"
                             : "api/saved_state.h");
  return headers;
}

std::string ingot::printApi(const Library &library, const ApiOptions &options) {
  std::string text;
  llvm::raw_string_ostream os(text);
  ApiPrinter(library, options, os).print();
  return text;
}
