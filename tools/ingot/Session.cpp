//===- Session.cpp - A compiled model in this process ---------------------===//

#include "tools/ingot/Session.h"

#include "compiler/Driver/Files.h"
#include "compiler/Import/Names.h"
#include "llvm/Support/Path.h"

#include <dlfcn.h>
#include <elf.h>
#include <fstream>

using namespace ingot;
namespace fs = llvm::sys::fs;

static const std::map<std::string, int32_t> isaNumbers = {
#define INGOT_SET(name, number, ...) {#name, number},
#include "runtime_support/api/instruction_sets.def"
};

void ingot::addSessionOptions(CLI::App &command, SessionOptions &options) {
  command
      .add_option("MODEL", options.compile.model,
                  "An ONNX file, or a compiled shared library")
      ->required();
  command.add_option("--threads", options.threads, "Run on this many threads")
      ->check(CLI::Range(1, 1024))
      ->option_text("N");
  command
      .add_option("--isa", options.isa,
                  "Use no more than this instruction set, such as avx2")
      ->check(CLI::IsMember(isaNumbers))
      ->option_text("NAME");
  command.add_flag("--flush-denormals", options.flushDenormals,
                   "Treat denormal numbers as zero");
  command
      .add_option("--load-state", options.stateFile,
                  "Start from a state that --save-state wrote")
      ->option_text("FILE");
  size_t others = command.get_options().size();
  addCompileOptions(command, options.compile);
  std::vector<CLI::Option *> all = command.get_options();
  llvm::append_range(options.forCompiling, llvm::drop_begin(all, others));
}

static std::optional<Elf64_Ehdr> readElfHeader(StringRef path) {
  Elf64_Ehdr header = {};
  // Reading from a pipe would take the bytes from whoever reads it next.
  if (fs::is_regular_file(path))
    std::ifstream(path.str(), std::ios::binary)
        .read(reinterpret_cast<char *>(&header), sizeof(header));
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
    return std::nullopt;
  return header;
}

bool ingot::isCompiledLibrary(StringRef path) {
  return readElfHeader(path).has_value();
}

Error Session::load(StringRef library) {
  // The loader would map what is missing, and die when it touches that.
  Elf64_Ehdr header = readElfHeader(library).value_or(Elf64_Ehdr());
  uint64_t size = 0;
  if (header.e_ident[EI_CLASS] == ELFCLASS64 && !fs::file_size(library, size) &&
      header.e_shoff + uint64_t(header.e_shnum) * header.e_shentsize > size)
    return makeError("cannot load '" + path + "': it is truncated");

  void *handle = dlopen(getAbsolutePath(library).c_str(), RTLD_NOW);
  if (!handle)
    return makeError("cannot load '" + path +
                     "'; is it a shared library for this machine? (" +
                     dlerror() + ")");
  auto *getModel = reinterpret_cast<ingot_get_model_function *>(
      dlsym(handle, "ingot_get_model"));
  if (!getModel)
    return makeError("'" + path + "' is not a library that Ingot compiled");
  model = getModel();
  stateFunctions = getDetails(*model).state;
  outputs.resize(model->output_count);
  for (ingot_value &output : outputs)
    output.flags = INGOT_VALUE_ALLOCATE;
  return model->weights_file ? mapWeights(library) : Error::success();
}

Error Session::mapWeights(StringRef library) {
  std::string file =
      joinPath(llvm::sys::path::parent_path(library), model->weights_file);
  int descriptor;
  uint64_t size = 0;
  std::error_code code = fs::file_size(file, size);
  if (code || (code = fs::openFileForRead(file, descriptor)))
    return makeFileError("read the weight file", file, code);
  if (size > 0)
    weights = fs::mapped_file_region(
        descriptor, fs::mapped_file_region::readonly, size, 0, code);
  (void)fs::closeFile(descriptor);
  if (code)
    return makeFileError("map the weight file", file, code);
  if (size == 0)
    return makeError("the weight file '" + file + "' is empty");
  context.weights = weights.const_data();
  context.weights_bytes = size;
  return Error::success();
}

Error Session::loadState(StringRef file) {
  if (!hasState())
    return makeUsageError("--load-state needs a model with --state");
  Expected<std::string> saved = readFile(file);
  if (!saved)
    return saved.takeError();
  if (stateFunctions->load(&context, &state, saved->data(), saved->size()))
    return makeError(file + ": " + context.message);
  return Error::success();
}

Error Session::saveState(raw_ostream &os) {
  size_t bytes = 0;
  stateFunctions->save(&context, &state, nullptr, &bytes);
  std::string saved(bytes, 0);
  if (stateFunctions->save(&context, &state, saved.data(), &bytes))
    return getFailure();
  os << saved;
  return Error::success();
}

Expected<std::unique_ptr<Session>>
Session::open(const SessionOptions &options) {
  auto session = std::make_unique<Session>();
  session->path = options.compile.model;
  if (isCompiledLibrary(session->path)) {
    for (const CLI::Option *option : options.forCompiling)
      if (option->count() > 0)
        return makeUsageError("'" + session->path +
                              "' is already compiled, so " +
                              option->get_name() + " cannot change it");
    if (Error error = session->load(session->path))
      return error;
  } else {
    ScratchDirectory scratch;
    if (Error error = scratch.create())
      return error;
    CompileOptions compile = options.compile;
    // No code is compiled that this run would not use.
    if (compile.cpu.empty()) {
      compile.cpu = "native";
      compile.maxIsa = options.isa.empty() ? 0 : isaNumbers.at(options.isa);
    }
    compile.emit.output = scratch.getPath("libmodel.so");
    compile.emit.transient = options.compile.cpu.empty();
    if (Error error = compileModel(compile).takeError())
      return error;
    if (Error error = session->load(compile.emit.output))
      return error;
  }

  ingot_context &context = session->context;
  if (!options.isa.empty())
    context.max_isa = isaNumbers.at(options.isa);
  if (options.flushDenormals)
    context.flags = INGOT_FLUSH_DENORMALS;
  if (options.threads > 1 &&
      !(context.pool = session->model->pool_create(options.threads)))
    return makeError("cannot start " + Twine(options.threads) + " threads");
  if (!options.stateFile.empty())
    if (Error error = session->loadState(options.stateFile))
      return error;
  return session;
}

Session::~Session() {
  for (ingot_value &output : outputs)
    model->release(&context, &output);
  if (hasState())
    stateFunctions->release(&context, &state);
  if (context.pool)
    context.pool->destroy(context.pool);
}

std::string Session::getIsaName() const {
  int32_t isa = model->isa(&context);
  for (const auto &[name, number] : isaNumbers)
    if (number == isa)
      return name;
  return "instruction set " + std::to_string(isa);
}

static ingot_value toValue(const Array &array) {
  ingot_value value = {};
  value.type = ingot_type(array.type);
  value.rank = int32_t(array.shape.size());
  llvm::copy(ArrayRef(array.shape).take_front(INGOT_MAX_RANK), value.shape);
  value.data = const_cast<char *>(array.bytes.data());
  return value;
}

ingot_status Session::prepare(ArrayRef<PortData> data) {
  inputs.clear();
  inputItems.clear();
  inputStrings.clear();
  for (const PortData &input : data) {
    std::vector<ingot_value> &items = inputItems.emplace_back();
    llvm::transform(input.arrays, std::back_inserter(items), toValue);
    ingot_value &value = inputs.emplace_back();
    if (input.kind == INGOT_TENSOR) {
      value = items.front();
      std::vector<ingot_string> &strings = inputStrings.emplace_back();
      for (const std::string &text : input.arrays.front().strings)
        strings.push_back({text.data(), text.size()});
      if (!strings.empty())
        value.data = strings.data();
    } else {
      value.kind = input.kind;
      value.items = items.data();
      value.length = items.size();
    }
  }

  size_t bytes = 0;
  rewind();
  ingot_status status =
      hasState() ? stateFunctions->plan_values(&context, &state, inputs.data(),
                                               inputs.size(), outputs.data(),
                                               outputs.size(), &bytes)
                 : model->plan_values(&context, inputs.data(), inputs.size(),
                                      outputs.data(), outputs.size(), &bytes);
  // If there is not that much, the run says so.
  workspace.reset(new (std::nothrow) char[bytes]);
  context.workspace = workspace.get();
  context.workspace_bytes = bytes;
  return status;
}

void Session::rewind() {
  if (hasState() && stepStart && state.length != stepStart)
    stateFunctions->truncate(&context, &state, *stepStart);
}

ingot_status Session::run() {
  rewind();
  if (hasState())
    return stateFunctions->run_values(&context, &state, inputs.data(),
                                      inputs.size(), outputs.data(),
                                      outputs.size());
  return model->run_values(&context, inputs.data(), inputs.size(),
                           outputs.data(), outputs.size());
}

static Array toArray(const ingot_value &value) {
  Array array;
  array.type = DType(value.type);
  array.shape.assign(value.shape, value.shape + value.rank);
  if (array.type == DType::String) {
    for (const ingot_string &text :
         ArrayRef(static_cast<const ingot_string *>(value.data),
                  ShapedType::getNumElements(array.shape)))
      array.strings.emplace_back(text.data, text.length);
    return array;
  }
  const auto *data = static_cast<const char *>(value.data);
  array.bytes.assign(data,
                     data + getByteCount(array.type, array.shape).value_or(0));
  return array;
}

Expected<std::vector<PortData>> Session::complete(PortValues given) {
  std::vector<PortData> all;
  std::vector<std::string> missing;
  for (auto [index, value, port] : llvm::enumerate(given, getInputs(*model))) {
    if (!value && (port.flags & INGOT_PORT_DEFAULT)) {
      ingot_value found;
      if (getDetails(*model).get_default(&context, index, &found) != INGOT_OK)
        return getFailure();
      value = PortData{port.name, INGOT_TENSOR, {toArray(found)}};
    }
    if (!value && !(port.flags & INGOT_PORT_OPTIONAL))
      missing.emplace_back(port.name);
    all.push_back(std::move(value).value_or(PortData{"", INGOT_NONE, {}}));
  }
  if (!missing.empty())
    return makeError("missing input" + Twine(missing.size() > 1 ? "s " : " ") +
                     listNames(missing));
  return all;
}

std::vector<PortData> Session::getResults() const {
  std::vector<PortData> results;
  for (auto [value, port] : llvm::zip(outputs, getOutputs(*model))) {
    PortData &result =
        results.emplace_back(PortData{port.name, value.kind, {}});
    if (value.kind == INGOT_TENSOR)
      result.arrays.push_back(toArray(value));
    if (value.kind == INGOT_SEQUENCE)
      llvm::transform(ArrayRef(value.items, value.length),
                      std::back_inserter(result.arrays), toArray);
  }
  return results;
}

Error Session::getFailure() const {
  return makeError(path + ": " + context.message);
}

Error Session::checkWeights() {
  if (model->check_weights && model->check_weights(&context) != INGOT_OK)
    return getFailure();
  return Error::success();
}
