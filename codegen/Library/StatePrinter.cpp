//===- StatePrinter.cpp - The C and C++ for a state -----------------------===//

#include "codegen/Library/StatePrinter.h"

#include "codegen/Library/CText.h"
#include "codegen/Library/Reflection.h"
#include "codegen/Library/Template.h"
#include "runtime_support/api/learned_file.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/xxhash.h"

using namespace ingot;

void ingot::printStatePrototypes(const Library &library, raw_ostream &os) {
  std::string text = R"(
/* Goes back to an earlier length. At 0 the state is as new, and takes any batch;
   other lengths need a state of caches alone. */
INGOT_API ingot_status @name@_state_truncate(
    ingot_context *context, ingot_state *state, int64_t length);
/* `to` keeps its own memory, capacity and flags. */
INGOT_API ingot_status @name@_state_copy(
    ingot_context *context, ingot_state *to, const ingot_state *from);
/* `bytes` goes in as the room at `data`, and comes out as the size that is
   needed. With null `data` that is all. Any build of the same model loads it. */
INGOT_API ingot_status @name@_state_save(
    ingot_context *context, const ingot_state *state, void *data, size_t *bytes);
INGOT_API ingot_status @name@_state_load(
    ingot_context *context, ingot_state *state, const void *data, size_t bytes);
/* Frees what the context's allocator provided. */
INGOT_API void @name@_state_release(ingot_context *context, ingot_state *state);
)";
  if (library.hasTypedCall())
    text +=
        R"(/* The memory of a state for runs with the batch of `dims`; 0 on overflow. */
INGOT_API size_t @name@_state_bytes(const @name@_dims *dims, int64_t capacity);
)";
  os << fillTemplate(text, {{"name", library.name}});
}

/// Saved states are compared with this header, so it must stay as it is.
static void printLearnedFile(const StateSignature &state, raw_ostream &os) {
  using namespace ingot_rt;
  std::string header = llvm::formatv(
      "{0}{1:x-16}{2}{3:x-16}{4}{5:x-16}\"}", kLearnedFormat, kLearnedVersion,
      kLearnedModel, state.identity, kLearnedChecksum, 0);
  std::vector<std::string> offsets(state.tensors.size());
  int64_t end = 0;
  // The widest come first, so that each is aligned.
  for (auto [type, name] :
       {std::pair(DType::I64, "I64"), std::pair(DType::F64, "F64"),
        std::pair(DType::F32, "F32")})
    for (auto [tensor, offset] : llvm::zip(state.tensors, offsets)) {
      if (tensor.type != type)
        continue;
      int64_t begin = end, bytes = getByteWidth(type);
      llvm::json::Array shape;
      for (Dim size : tensor.shape) {
        shape.push_back(size.getConstantTerm());
        bytes *= size.getConstantTerm();
      }
      end += bytes;
      offset = toCInteger(begin);
      header += llvm::formatv(
          R"(,{0}:{{"dtype":"{1}","shape":{2},"data_offsets":[{3},{4}]})",
          llvm::json::Value(tensor.input), name,
          llvm::json::Value(std::move(shape)), begin, end);
    }
  header += '}';
  header.resize(llvm::alignTo(header.size(), sizeof(int64_t)), ' ');
  // Some C++ compilers limit the length of a string.
  os << "constexpr char kLearnedHeader[] = {";
  constexpr size_t charactersInLine = 20;
  for (auto [index, c] : llvm::enumerate(header))
    os << (index % charactersInLine ? "" : "\n    ") << "'\\x"
       << llvm::utohexstr(static_cast<uint8_t>(c)) << "',";
  os << "};\n";
  std::string table = printArray(os, "int64_t", "kLearnedOffsets", offsets);
  os << "constexpr LearnedFile kLearnedFile = {kLearnedHeader, sizeof "
        "kLearnedHeader, "
     << end << ", " << table << "};\n";
}

void ingot::printStateLayout(const Signature &signature, StringRef tensors,
                             raw_ostream &os) {
  constexpr const char *roles[] = {"kFixed", "kGrows", "kReplaced"};
  const StateSignature &state = signature.state;
  std::vector<std::string> dims;
  // Builds that agree in this can share a state in memory.
  std::string layout = std::to_string(state.identity);
  for (const StateDim &dim : state.dims) {
    const char *role = roles[static_cast<int>(dim.role)];
    dims.push_back(llvm::formatv("{{{0}, StateRole::{1}}",
                                 signature.findField(dim.field), role));
    layout += " " + dim.field + " " + role;
  }
  for (const StateTensor &tensor : state.tensors)
    layout += getName(tensor.storedType).str() + toString(tensor.shape) +
              (state.isLearned ? tensor.input : "");
  std::vector<std::string> starts;
  if (state.isLearned) {
    printLearnedFile(state, os);
    for (const StateTensor &tensor : state.tensors)
      starts.push_back(toCInteger(tensor.start ? tensor.start->offset : -1));
  }
  std::string startTable = printArray(os, "int64_t", "kStateStarts", starts);
  bool canGoBack = llvm::all_of(state.tensors,
                                [](const StateTensor &tensor) {
                                  return tensor.hasLength || tensor.isInPlace;
                                }) &&
                   llvm::any_of(state.dims, [](const StateDim &dim) {
                     return dim.role == StateDim::Role::Grows;
                   });
  std::string table = printArray(os, "StateDim", "kStateDims", dims);
  os << llvm::formatv(
      "constexpr StateLayout kState = {{\n    {0}u, {1}u, {2}, "
      "{3}, {4}, {5},\n    {6}, {7}, BindState, RunWithState, {8}};\n",
      state.identity, llvm::xxh3_64bits(layout) | 1,
      signature.getPassedDims().size(), dims.size(), state.tensors.size(),
      canGoBack, table, tensors, startTable);
}

void ingot::printStateFunctions(const Library &library, StringRef copyDims,
                                raw_ostream &os) {
  std::string text = R"(
ingot_status @name@_state_truncate(
    ingot_context *context, ingot_state *state, int64_t length) {
  return ingot_rt::TruncateState(@model@, context, state, length);
}

ingot_status @name@_state_copy(
    ingot_context *context, ingot_state *to, const ingot_state *from) {
  int64_t dims[@dims@];
  return ingot_rt::CopyState(@model@, context, to, from, dims);
}

ingot_status @name@_state_save(
    ingot_context *context, const ingot_state *state, void *data, size_t *bytes) {
  int64_t dims[@dims@];
  return ingot_rt::Save@saved@@model@, context, state, data, bytes, dims);
}

ingot_status @name@_state_load(
    ingot_context *context, ingot_state *state, const void *data, size_t bytes) {
  int64_t dims[@dims@];
  return ingot_rt::Load@saved@@model@, context, state, data, bytes, dims);
}

void @name@_state_release(ingot_context *context, ingot_state *state) {
  ingot_rt::ReleaseState(context, state);
}

namespace ingot_rt::model_@name@ {
constexpr ingot_state_functions kStateFunctions = {
    @name@_plan_values, @name@_run_values, @name@_state_truncate,
    @name@_state_copy, @name@_state_save, @name@_state_load,
    @name@_state_release};

// What reflection offers to a caller that knows of no state.
static ingot_status PlanForNewState(
    ingot_context *context, const ingot_value *inputs, size_t input_count,
    ingot_value *outputs, size_t output_count, size_t *workspace_bytes) {
  return @name@_plan_values(context, nullptr, inputs, input_count, outputs,
                            output_count, workspace_bytes);
}

static ingot_status RefuseWithoutState(
    ingot_context *context, const ingot_value *inputs, size_t input_count,
    ingot_value *outputs, size_t output_count) {
  return @name@_run_values(context, nullptr, inputs, input_count, outputs,
                           output_count);
}
} // namespace ingot_rt::model_@name@
)";
  if (library.hasTypedCall())
    text += R"(
size_t @name@_state_bytes(const @name@_dims *dims, int64_t capacity) {
)" + copyDims.str() +
            R"(  return ingot_rt::StateBytes(@model@, fields, capacity);
}
)";
  size_t dims = std::max<size_t>(library.signature.dims.size(), 1);
  os << fillTemplate(text,
                     {{"name", library.name},
                      {"model", "ingot_rt::model_" + library.name + "::kModel"},
                      {"saved", library.signature.state.isLearned
                                    ? "Learned(ingot_rt::model_" +
                                          library.name + "::kLearnedFile, "
                                    : "State("},
                      {"dims", std::to_string(dims)}});
}
