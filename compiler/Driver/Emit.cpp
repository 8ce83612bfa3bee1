//===- Emit.cpp - From a printed program to files -------------------------===//

#include "compiler/Driver/Emit.h"

#include "codegen/Library/Loader.h"
#include "codegen/Library/Weights.h"
#include "compiler/Driver/Binary.h"
#include "compiler/Driver/Depfile.h"
#include "compiler/Driver/Installation.h"
#include "compiler/Driver/SourceFolder.h"
#include "runtime_support/api/weight_file.h"
#include "llvm/Support/Path.h"

using namespace ingot;

/// For a file whose name the user did not give.
static Error writeBeside(StringRef path, StringRef text, StringRef mark,
                         StagedFiles &outputs) {
  if (Error error = outputs.write(path, text))
    return error;
  return checkReplaceable(path, mark);
}

static Error writeLoader(const Library &library, StringRef module,
                         const Runtime &runtime, StagedFiles &outputs) {
  StringRef stem = module.drop_back(llvm::sys::path::extension(module).size());
  if (Error error =
          writeBeside((stem + ".mjs").str(),
                      printLoader(library, llvm::sys::path::filename(module),
                                  runtime.getText("web/loader.mjs")),
                      sourceMark, outputs))
    return error;
  return writeBeside(
      (stem + ".d.mts").str(),
      printLoaderTypes(library, runtime.getText("web/loader.d.mts")),
      sourceMark, outputs);
}

static Error emitBinary(const Library &library, StringRef header,
                        StringRef folder, ApiOptions api,
                        const EmitOptions &options, const Runtime &runtime,
                        StagedFiles &outputs, std::vector<std::string> &inputs,
                        function_ref<void(StringRef)> progress) {
  Expected<Toolchain> toolchain =
      Toolchain::find(options.toolchain, library.target);
  if (!toolchain)
    return toolchain.takeError();
  if (Error error =
          library.target.triple.isWasm() && options.kind == OutputKind::Shared
              ? writeLoader(library, options.output, runtime, outputs)
              : writeBeside(joinPath(folder, library.name + ".h"), header,
                            headerMark, outputs))
    return error;
  if (!library.weightsFile.empty())
    if (Error error = checkReplaceable(
            joinPath(folder, library.weightsFile),
            {ingot_rt::kWeightsMagic, sizeof(ingot_rt::WeightsHeader::magic)}))
      return error;
  if (!options.depfile.empty())
    if (Error error = toolchain->addInputs(options.linkedFiles, inputs))
      return error;
  api.sharedLibrary = options.kind == OutputKind::Shared;
  bool singleFile =
      options.transient && library.target.instructionSets.size() == 1;
  return buildBinary(library, header,
                     {options.output, api, singleFile, options.keepDirectory,
                      options.linkedFiles, progress},
                     runtime, *toolchain, outputs);
}

Expected<std::vector<std::string>>
ingot::emitLibrary(Library &library, const EmitOptions &options,
                   std::vector<std::string> inputs,
                   function_ref<void(StringRef)> progress) {
  Expected<Runtime> runtime = Runtime::load(library.target);
  if (!runtime)
    return runtime.takeError();
  bool source = options.kind == OutputKind::Source;
  StringRef folder =
      source ? options.output : llvm::sys::path::parent_path(options.output);
  if (source && !options.linkedFiles.empty())
    return makeUsageError("--link is for libraries; with --emit source, add "
                          "the file to your own build");
  if (options.kind == OutputKind::Shared && options.linkedFiles.empty() &&
      !library.program.customOperators.empty())
    return makeError("the model calls ingot_op_" +
                     *library.program.customOperators.begin() +
                     "; pass the file that defines it with --link");
  llvm::append_range(inputs, options.linkedFiles);
  StagedFiles outputs(inputs);

  ApiOptions api;
  if (options.externalWeights) {
    library.weightsFile = library.name + ".weights";
    if (Error error = outputs.write(joinPath(folder, library.weightsFile),
                                    [&](llvm::raw_fd_ostream &os) {
                                      api.buildId =
                                          writeWeightFile(library.program, os);
                                    }))
      return error;
  }

  std::string header =
      printHeader(library, {runtime->getText("api/abi.h"),
                            runtime->getText("api/wrapper.h"),
                            runtime->getText("api/state_wrapper.h")});
  if (Error error = source ? writeSourceFolder(library, header, api, folder,
                                               *runtime, outputs)
                           : emitBinary(library, header, folder, api, options,
                                        *runtime, outputs, inputs, progress))
    return error;

  std::string target =
      source ? joinPath(folder, library.name + ".h") : options.output;
  if (!options.depfile.empty()) {
    inputs.push_back(getExecutablePath());
    Expected<std::string> rules =
        printDepfile(target, llvm::map_to_vector(inputs, getAbsolutePath));
    if (!rules)
      return rules.takeError();
    if (Error error = outputs.write(options.depfile, *rules))
      return error;
  }
  if (Error error = outputs.commit())
    return error;

  std::vector<std::string> paths = outputs.getPaths();
  std::stable_partition(paths.begin(), paths.end(),
                        [&](StringRef path) { return path == target; });
  return paths;
}
