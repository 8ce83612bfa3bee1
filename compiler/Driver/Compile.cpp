//===- Compile.cpp - From an ONNX file to a library -----------------------===//

#include "compiler/Driver/Compile.h"

#include "codegen/Library/CText.h"
#include "compiler/Conditions/Diagnose.h"
#include "compiler/Driver/Diagnostics.h"
#include "compiler/Driver/Files.h"
#include "compiler/Driver/Installation.h"
#include "compiler/Driver/Limits.h"
#include "compiler/Driver/Load.h"
#include "compiler/Driver/Pipeline.h"
#include "compiler/Schedule/Memory/MergeVersions.h"
#include "dialects/ContainsOp.h"
#include "dialects/Graph/GraphOps.h"
#include "dialects/Runtime/Runtime.h"
#include "runtime_support/api/abi.h"
#include "llvm/Support/Path.h"

using namespace ingot;

/// A header of such a name would hide one that the generated code, or a system
/// header, includes.
static bool namesSystemHeader(StringRef name) {
  constexpr StringLiteral headers[] = {
      "alloca",   "assert",  "ctype",    "endian",    "errno",  "fcntl",
      "features", "float",   "inttypes", "limits",    "locale", "malloc",
      "math",     "pthread", "sched",    "semaphore", "signal", "stdarg",
      "stddef",   "stdint",  "stdio",    "stdlib",    "string", "strings",
      "time",     "unistd",  "wchar",    "windows"};
  return llvm::is_contained(headers, name);
}

/// `out/libbert-base.so.1` gives `bert_base`.
static std::string getDefaultName(const EmitOptions &options) {
  std::string path = getAbsolutePath(options.output);
  StringRef stem = llvm::sys::path::filename(StringRef(path).rtrim('/'));
  if (options.kind != OutputKind::Source) {
    stem = stem.contains(".so.") ? stem.split(".so.").first
                                 : llvm::sys::path::stem(stem);
    stem.consume_front("lib");
  }
  std::string name = toCWord(stem);
  if (name.empty() || llvm::isDigit(name.front()) || name == "ingot" ||
      namesSystemHeader(name))
    return name.empty() ? "model" : "model_" + name;
  return name;
}

static Expected<std::string> getLibraryName(const CompileOptions &options) {
  StringRef name = options.name;
  if (name.empty())
    return getDefaultName(options.emit);
  if (!llvm::isAlpha(name.front()) ||
      !llvm::all_of(name, [](char c) { return llvm::isAlnum(c) || c == '_'; }))
    return makeUsageError("--name '" + name +
                          "' must be a letter followed by letters, digits and "
                          "underscores");
  if (name == "ingot")
    return makeUsageError("--name 'ingot' is the prefix of Ingot's own names");
  if (namesSystemHeader(name))
    return makeUsageError("--name '" + name + "' would hide the system's " +
                          name + ".h");
  return name.str();
}

static Error checkPorts(const Signature &signature) {
  if (signature.outputs.empty())
    return makeError("the model has no outputs; name some with --outputs");
  for (const Port &port :
       llvm::concat<const Port>(signature.inputs, signature.outputs))
    if (port.shape.size() > INGOT_MAX_RANK)
      return makeError("'" + port.name + "' has rank " +
                       Twine(port.shape.size()) + ", and the limit is " +
                       Twine(int(INGOT_MAX_RANK)));
  return Error::success();
}

/// Puts what inputs and the state start with after the other weights.
static void addDefaults(Library &library) {
  Program &program = library.program;
  auto place = [&](std::optional<DefaultValue> &value) {
    if (!value)
      return;
    value->offset = program.weightBytes;
    program.weights.push_back({program.weightBytes, value->blob});
    program.weightBytes += static_cast<int64_t>(
        llvm::alignTo(value->blob->getSize(), sizeof(int64_t)));
  };
  for (Port &port : library.signature.inputs)
    place(port.defaultValue);
  for (StateTensor &tensor : library.signature.state.tensors)
    place(tensor.start);
}

namespace {
/// Takes a model as far as its printed program.
class Translation {
public:
  Translation(const CompileOptions &options, MLIRContext &context,
              Library &library)
      : options(options), context(context), library(library),
        diagnostics(context, options.model, options.warningsAreErrors) {}

  Error run();
  const std::vector<std::string> &getInputFiles() const { return model.files; }

private:
  LogicalResult runNamedStage(Stage stage, StringRef name);
  void printIfAsked(StringRef stage);
  void reportConditions();
  StageOptions getStageOptions() const {
    return {!options.unoptimized,
            options.precision == "bf16" ? "bf16" : options.weightsType,
            bandElements};
  }
  void chooseBands(uint64_t maxRam);

  const CompileOptions &options;
  MLIRContext &context;
  Library &library;
  DiagnosticPrinter diagnostics;
  ImportedModel model;
  int64_t bandElements = 0;
};
} // namespace

void Translation::printIfAsked(StringRef stage) {
  if (!llvm::is_contained(options.printAfter, stage))
    return;
  options.progress("");
  llvm::outs() << "// After " << stage << "\n";
  model.module->print(llvm::outs());
  (llvm::outs() << "\n").flush();
}

LogicalResult Translation::runNamedStage(Stage stage, StringRef name) {
  options.progress(name);
  StageOptions chosen = getStageOptions();
  if (failed(runStage(*model.module, stage, chosen)) ||
      (model.plain && failed(runStage(*model.plain->module, stage, chosen))) ||
      diagnostics.sawError())
    return failure();
  if (model.plain && stage == Stage::Schedule) {
    mergeVersions(*model.module, *model.plain->module, model.plain->alike);
    model.plain.reset();
  }
  printIfAsked(name);
  return success();
}

/// Words the conditions for the header, and warns of the suspicious ones.
void Translation::reportConditions() {
  Validity validity(*model.module);
  for (const Condition &condition : validity.conditions)
    library.conditions.push_back({condition.cond.str(), condition.getNode()});
  for (const ShapeWarning &warning : findShapeWarnings(model, validity)) {
    options.progress("");
    emitShapeWarning(&context, warning);
  }
}

/// Tries ever smaller bands, and keeps the first that fit, or else the best.
void Translation::chooseBands(uint64_t maxRam) {
  if (options.unoptimized || !containsOp<graph::ConvOp>(*model.module.get()))
    return;
  ScopedDiagnosticHandler quiet(&context, [](Diagnostic &) {});
  auto findRam = [&](int64_t elements) {
    OwningOpRef<ModuleOp> trial = model.module->clone();
    StageOptions chosen = getStageOptions();
    chosen.bandElements = elements;
    Library sized = library;
    if (succeeded(runStage(*trial, Stage::Optimize, chosen)) &&
        succeeded(runStage(*trial, Stage::Schedule, chosen)))
      describeWorkspace(*trial, sized);
    return static_cast<uint64_t>(
        sized.limits.getWorkspaceBytes(/*threads=*/1).value_or(INT64_MAX));
  };
  uint64_t least = findRam(0);
  for (uint64_t elements = maxRam; least > maxRam && elements > maxRam / 64;
       elements = elements * 2 / 3)
    if (uint64_t ram = findRam(static_cast<int64_t>(elements)); ram < least) {
      least = ram;
      bandElements = static_cast<int64_t>(elements);
    }
}

Error Translation::run() {
  options.progress("import");
  model = loadModel(options.model, options.import, context);
  if (!model.module || diagnostics.sawError())
    return makeReportedError();
  printIfAsked("import");
  if (Error error = checkPorts(model.signature))
    return error;
  ModuleOp module = *model.module;
  library.signature = model.signature;
  library.quantizedPorts = model.quantizedPorts;
  rt::setTarget(module, library.target.capabilities);
  if (Error error =
          !library.target.has(rt::Capability::Heap)
              ? requireBounds(model.signature, "bare metal has no allocator")
          : options.maxRam ? requireBounds(model.signature,
                                           "--max-ram needs the largest sizes")
                           : Error::success())
    return error;
  reportConditions();
  if (diagnostics.sawError())
    return makeReportedError();
  // A second version is for speed, at a cost in code.
  if (!library.target.has(rt::Capability::Room) || options.maxRam ||
      options.unoptimized)
    model.plain.reset();
  boundOutputs(module, library);
  if (options.maxRam)
    chooseBands(*options.maxRam);

  if (failed(runNamedStage(Stage::Optimize, "optimize")) ||
      failed(runNamedStage(Stage::Schedule, "schedule")))
    return makeReportedError();
  describeWorkspace(module, library);
  if (Error error = checkMemory(model, library, options.maxRam))
    return error;
  if (diagnostics.sawError())
    return makeReportedError();
  if (failed(runNamedStage(Stage::Lower, "lower")))
    return makeReportedError();
  FailureOr<Program> program = printProgram(module);
  if (failed(program))
    return makeReportedError();
  library.program = std::move(*program);
  addDefaults(library);
  if (library.target.triple.isArch32Bit() &&
      library.program.weightBytes > INT32_MAX)
    return makeError("the weights take " + Twine(library.program.weightBytes) +
                     " bytes, and a 32-bit target holds at most 2 GB");
  library.target.keepSetsFor(library.program.products);
  return Error::success();
}

Expected<CompileResult> ingot::compileModel(const CompileOptions &options) {
  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.loadAllAvailableDialects();

  Library library;
  library.compiler = "ingot " + getVersion();
  if (Error error = getLibraryName(options).moveInto(library.name))
    return error;
  StringRef triple = options.triple;
  if (triple.empty() && StringRef(options.emit.output).ends_with(".wasm"))
    triple = "wasm32-wasi";
  if (Error error = getTarget(triple, options.cpu, options.maxIsa)
                        .moveInto(library.target))
    return makeUsageError(llvm::toString(std::move(error)));
  if (!library.target.hasSystem() && options.emit.kind == OutputKind::Shared)
    return makeUsageError("a bare-metal target has no shared libraries; pass "
                          "--emit source or --emit static");
  for (auto [suffix, suits, example] :
       {std::tuple(".wasm", library.target.triple.isWasm(), "wasm32-wasi"),
        std::tuple(".dylib", library.target.triple.isOSDarwin(),
                   "aarch64-macos")})
    if (!suits && StringRef(options.emit.output).ends_with(suffix))
      return makeUsageError(Twine("a ") + suffix + " file is not for " +
                            library.target.triple.str() + "; pass --target " +
                            example);
  bool lowersPrecision = options.precision == "bf16";
  if (lowersPrecision && !options.weightsType.empty())
    return makeUsageError("--precision bf16 stores the weights as bfloat16, so "
                          "--weights-type cannot go with it");
  if (!library.target.has(rt::Capability::Vectors) && lowersPrecision)
    return makeUsageError("--precision needs a target with vectors; "
                          "--weights-type f16 halves the weights on any");

  Translation translation(options, context, library);
  if (Error error = translation.run())
    return error;

  options.progress(options.emit.kind == OutputKind::Source ? "write"
                                                           : "compile C++");
  CompileResult result;
  if (Error error = emitLibrary(library, options.emit,
                                translation.getInputFiles(), options.progress)
                        .moveInto(result.outputs))
    return error;
  result.weightBytes = library.program.weightBytes;
  result.workspaceBytes = library.limits.getWorkspaceBytes(/*threads=*/1);
  return result;
}
