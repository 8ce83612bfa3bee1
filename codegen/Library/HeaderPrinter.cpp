//===- HeaderPrinter.cpp - A model's C and C++ header ---------------------===//
//
// Programs are written against this text, so names and layouts here may only
// ever be added.
//
//===----------------------------------------------------------------------===//

#include "codegen/Library/CText.h"
#include "codegen/Library/Library.h"
#include "codegen/Library/Parameters.h"
#include "codegen/Library/StatePrinter.h"
#include "codegen/Library/Template.h"
#include "runtime_support/core/platform.h"

using namespace ingot;

namespace {
class HeaderPrinter {
public:
  HeaderPrinter(const Library &library, raw_ostream &os)
      : library(library), signature(library.signature), os(os),
        macro(StringRef(library.name).upper()) {}

  void print(SharedDeclarations shared);

private:
  void printText(StringRef text) {
    os << fillTemplate(
        text,
        {{"name", library.name},
         {"NAME", macro},
         {"reads_state",
          signature.state ? "const ingot_state *state,\n    " : ""},
         {"takes_state", signature.state ? "ingot_state *state,\n    " : ""},
         {"session", signature.state ? "StatefulSession" : "Session"}});
  }

  void printPorts(StringRef title, ArrayRef<Port> ports);
  void printSummary();
  void printConstants();
  void printTypedCall();
  void printGenericCall();
  void printClass();

  const Library &library;
  const Signature &signature;
  raw_ostream &os;
  std::string macro;
};
} // namespace

static std::string describeType(const Port &port) {
  std::string element = getName(port.type).str();
  switch (port.kind) {
  case ValueKind::Tensor:
    return element + toString(port.shape);
  case ValueKind::OptionalTensor:
    return "optional " + element;
  case ValueKind::Sequence:
    return "sequence of " + element;
  case ValueKind::OptionalSequence:
    return "optional sequence of " + element;
  }
  llvm_unreachable("unknown kind");
}

void HeaderPrinter::printPorts(StringRef title, ArrayRef<Port> ports) {
  os << "\n   " << title << ":\n";
  for (const Port &port : ports)
    os << "     " << toCComment(port.name + ": " + describeType(port)) << "\n";
}

void HeaderPrinter::printSummary() {
  os << "/* The model " << library.name << ", compiled by " << library.compiler
     << ". Generated: do not edit.\n";
  printPorts("Inputs", signature.inputs);
  printPorts("Outputs", signature.outputs);
  if (signature.state)
    os << "\n   State:\n";
  for (const StateTensor &tensor : signature.state.tensors)
    os << "     "
       << toCComment(tensor.input + ": " + getName(tensor.storedType).str() +
                     toString(tensor.shape))
       << "\n";
  if (!library.conditions.empty())
    os << "\n   Valid when:\n";
  for (const ConditionText &condition : library.conditions)
    os << "     "
       << toCComment(condition.formula + "  (" + condition.node + ")") << "\n";
  os << "\n   Workspace, in bytes, before up to "
     << ingot_rt::kBufferAlignment - 1 << " more for alignment:\n     "
     << toCComment(library.workspaceFormula) << "\n";
  if (!library.weightsFile.empty())
    os << "\n   The context's `weights` must hold the file "
       << toCComment(library.weightsFile) << ".\n";
  os << "*/\n";
}

void HeaderPrinter::printConstants() {
  auto define = [&](const Twine &name, int64_t value) {
    os << "#define " << macro << "_" << name << " " << value << "\n";
  };
  define("INPUT_COUNT", signature.inputs.size());
  define("OUTPUT_COUNT", signature.outputs.size());
  define("WEIGHT_BYTES", library.program.weightBytes);
  for (const DimField &dim : signature.dims) {
    if (dim.lower)
      define("MIN_" + dim.field, *dim.lower);
    if (dim.upper)
      define("MAX_" + dim.field, *dim.upper);
  }

  for (const QuantizedPort &port : library.quantizedPorts) {
    std::string prefix = macro + (port.isInput ? "_INPUT_" : "_OUTPUT_") +
                         std::to_string(port.index);
    os << "\n/* An element of "
       << toCComment(
              (port.isInput ? signature.inputs : signature.outputs)[port.index]
                  .name)
       << " stands for (element - ZERO_POINT) * SCALE. */\n#define " << prefix
       << "_SCALE " << llvm::formatv("{0:e8}f", port.scale) << "\n#define "
       << prefix << "_ZERO_POINT (" << port.zero << ")\n";
  }

  const SizeLimits &limits = library.limits;
  if (limits.workspace) {
    os << "\n/* Enough for all valid dimensions, at one thread or at any. */\n";
    int64_t fixed = *limits.getWorkspaceBytes(/*threads=*/0);
    define("WORKSPACE_BYTES", fixed + limits.workspacePerThread);
    os << "#define " << macro << "_WORKSPACE_BYTES_FOR(threads) (" << fixed
       << " + " << limits.workspacePerThread << " * (size_t)(threads))\n";
  }
  if (limits.stateCapacity && limits.stateBytes) {
    os << "\n/* A state for all valid dimensions. */\n";
    define("STATE_CAPACITY", *limits.stateCapacity);
    define("STATE_BYTES", *limits.stateBytes);
  }
  for (auto [index, elements] : llvm::enumerate(limits.outputElements)) {
    if (!elements)
      continue;
    const Port &port = signature.outputs[index];
    os << "\n/* The most that output " << toCComment(port.name)
       << " can hold. */\n";
    define("OUTPUT_" + Twine(index) + "_ELEMENTS", *elements);
    if (port.hasCharacters)
      continue;
    if (port.type == DType::String)
      os << "#define " << macro << "_OUTPUT_" << index << "_BYTES ("
         << *elements << " * sizeof(ingot_string))\n";
    else
      define("OUTPUT_" + Twine(index) + "_BYTES",
             *elements * getByteWidth(port.type));
  }

  for (auto [index, port] : llvm::enumerate(signature.outputs)) {
    std::vector<std::string> keys = spellKeys(port);
    if (keys.empty())
      continue;
    os << "\n/* The key of each column of " << toCComment(port.name)
       << ", for an array of "
       << (port.stringKeys.empty() ? "int64_t" : "ingot_string") << ". */\n";
    define("OUTPUT_" + Twine(index) + "_KEY_COUNT", std::ssize(keys));
    os << "#define " << macro << "_OUTPUT_" << index << "_KEYS { \\\n    "
       << llvm::join(keys, ", \\\n    ") << "}\n";
  }
}

void HeaderPrinter::printTypedCall() {
  printText("typedef struct @name@_dims {\n");
  for (const DimField &dim : signature.getPassedDims()) {
    os << "  int64_t " << dim.field << ";";
    std::string note;
    if (dim.name != dim.field)
      note += dim.name.empty() ? " Anonymous." : " \"" + dim.name + "\".";
    if (dim.lower && dim.lower == dim.upper)
      note += " Pinned: " + std::to_string(*dim.lower) + ", or 0 for that.";
    else if (dim.lower && dim.upper)
      note += llvm::formatv(" From {0} to {1}.", *dim.lower, *dim.upper);
    os << (note.empty() ? "" : " /*" + toCComment(note) + " */") << "\n";
  }
  if (signature.getPassedDims().empty())
    os << "  int64_t unused; /* All shapes are fixed; `dims` may be null. */\n";
  printText(R"(} @name@_dims;

/* For an output passed as an ingot_value these are upper bounds. Where there is
   none, the size is -1 and the bytes are 0. */
typedef struct @name@_sizes {
  size_t workspace_bytes;
  int64_t output_shapes[@NAME@_OUTPUT_COUNT][INGOT_MAX_RANK];
  size_t output_bytes[@NAME@_OUTPUT_COUNT];
  int32_t output_ranks[@NAME@_OUTPUT_COUNT];
} @name@_sizes;

/* Checks the dimensions, and gives the sizes for the context's thread count.
   `sizes` may be null. */
INGOT_API ingot_status @name@_plan(
    ingot_context *context, @reads_state@const @name@_dims *dims, @name@_sizes *sizes);

/* Checks everything again, and runs the model. Tensors are dense and row-major;
   outputs must overlap nothing. After a failure they hold anything. */
INGOT_API )");
  os << getRunPrototype(library.name, signature) << ";\n\n";
}

void HeaderPrinter::printGenericCall() {
  printText(
      R"(/* The same two steps with a value for each input and output, in the model's
   order. Planning reads no elements, and sets each output's type and shape. */
INGOT_API ingot_status @name@_plan_values(
    ingot_context *context, @reads_state@const ingot_value *inputs, size_t input_count,
    ingot_value *outputs, size_t output_count, size_t *workspace_bytes);
INGOT_API ingot_status @name@_run_values(
    ingot_context *context, @takes_state@const ingot_value *inputs, size_t input_count,
    ingot_value *outputs, size_t output_count);

/* Frees what the context's allocator provided for an output. */
INGOT_API void @name@_release(ingot_context *context, ingot_value *value);

/* `threads` counts the caller's. Gives null if they cannot be had. A pool must
   be idle when destroyed, and must not outlive the library that created it. */
INGOT_API ingot_pool *@name@_pool_create(int32_t threads);
INGOT_API void @name@_pool_destroy(ingot_pool *pool);

/* The instruction set that a run would use, or 0 if there is none. */
INGOT_API int32_t @name@_isa(const ingot_context *context);

INGOT_API const ingot_model *@name@_get_model(void);
)");
  if (!library.weightsFile.empty())
    printText(R"(
/* Reads all of the context's weights, and compares their checksum. */
INGOT_API ingot_status @name@_check_weights(ingot_context *context);
)");
}

void HeaderPrinter::printClass() {
  if (signature.state)
    printText(R"(
class @name@_state : public ingot::State {
public:
  explicit @name@_state(int64_t capacity = 0)
      : State(@name@_get_model(), capacity) {}
};
)");
  printText(R"(
/* Owns all buffers but the inputs. */
class @name@_model
    : public ingot::@session@<@NAME@_INPUT_COUNT, @NAME@_OUTPUT_COUNT> {
public:
  explicit @name@_model(int threads = 1)
      : @session@(@name@_get_model(), threads) {}
)");
  if (!library.hasTypedCall()) {
    os << "};\n";
    return;
  }

  std::vector<CParameter> inputs = getInputParameters(signature);
  printText(
      signature.state
          ? "\n  ingot_status run(@name@_state &state, const @name@_dims &dims"
          : "\n  ingot_status run(const @name@_dims &dims");
  for (const CParameter &input : inputs)
    os << ",\n                   " << input.str();
  os << ") {\n    const int64_t sizes[] = {";
  for (const DimField &dim : signature.getPassedDims())
    os << "dims." << dim.field << ", ";
  os << (signature.getPassedDims().empty() ? "dims.unused" : "0")
     << "};\n    const void *const data[] = {";
  for (const CParameter &input : inputs)
    os << input.name << ", ";
  os << "nullptr};\n    return run_tensors("
     << (signature.state ? "state, " : "") << "sizes, data);\n  }\n";

  for (auto [index, output] : llvm::enumerate(getOutputParameters(signature))) {
    std::string view = ("ingot::TensorView<" +
                        getCStorageType(signature.outputs[index].type) + ">")
                           .str();
    os << "\n  " << view << " " << output.name << "() const {\n    return "
       << view << "(output(" << index << "));\n  }\n";
  }
  os << "};\n";
}

void HeaderPrinter::print(SharedDeclarations shared) {
  printSummary();
  printText("\n#ifndef INGOT_MODEL_@name@_H\n#define INGOT_MODEL_@name@_H\n\n");
  os << shared.abi << "\n";
  printConstants();
  os << R"(
#ifndef INGOT_API
#define INGOT_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

)";
  if (library.hasTypedCall())
    printTypedCall();
  printGenericCall();
  if (signature.state)
    printStatePrototypes(library, os);
  if (!library.program.customOperators.empty())
    os << "\n/* The model calls these, which you define. */\n";
  for (const std::string &function : library.program.customOperators)
    os << "ingot_operator ingot_op_" << function << ";\n";
  os << R"(
#ifdef __cplusplus
}
#endif

#if defined(__cplusplus) && (__cplusplus >= 201103L || defined(_MSC_VER)) && \
    __STDC_HOSTED__ && !defined(INGOT_NO_WRAPPER)

)" << shared.wrapper;
  if (signature.state)
    os << "\n" << shared.stateWrapper;
  printClass();
  printText("\n#endif /* C++ */\n\n#endif /* INGOT_MODEL_@name@_H */\n");
}

std::string ingot::printHeader(const Library &library,
                               SharedDeclarations shared) {
  std::string text;
  llvm::raw_string_ostream os(text);
  HeaderPrinter(library, os).print(shared);
  return text;
}
