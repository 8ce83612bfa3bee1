//===- Load.cpp - A model with its sizes solved and checked ---------------===//

#include "compiler/Driver/Load.h"

#include "compiler/Conditions/Diagnose.h"
#include "compiler/Conditions/LoopOver.h"
#include "compiler/Import/DimFields.h"
#include "compiler/Import/Names.h"
#include "compiler/Optimize/SimplifySizes.h"
#include "dialects/Kernel/KernelOps.h"

using namespace ingot;

/// Gives the diagnostics to `held` instead of showing them.
static ImportedModel importQuietly(StringRef path, const ImportOptions &options,
                                   MLIRContext &context,
                                   std::vector<Diagnostic> &held) {
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    held.push_back(std::move(diagnostic));
  });
  return importModel(path, options, context);
}

/// The importer has put `--dim` into every size, so its error shows a symptom:
/// `[1, 24]` against `[1, 30]`. Without the bounds, the condition itself shows.
/// Returns true if they are the cause, and that was reported.
static bool blameBounds(StringRef path, ImportOptions options,
                        const Signature &bounded, MLIRContext &context) {
  options.dims.clear();
  std::vector<Diagnostic> ignored;
  ImportedModel model = importQuietly(path, options, context, ignored);
  if (!model.module || model.signature.dims.size() != bounded.dims.size())
    return false;
  for (auto parameter :
       kernel::getEntry(*model.module)->getOps<dim::ParameterOp>())
    setBounds(parameter, bounded.dims[parameter.getIndex()]);
  model.signature.dims = bounded.dims;
  return failed(checkSatisfiable(model, Validity(*model.module)));
}

/// Such dimensions are nearly always one, with two names or with none.
static bool joinsDimensions(Atom broadcast) {
  return llvm::all_of(broadcast.getOperands(),
                      [](Dim size) { return size.getSymbol(); });
}

/// Null if the guess leaves no input, or changes what the header says.
static std::unique_ptr<ImportedModel> importPlain(StringRef path,
                                                  ImportOptions options,
                                                  const Signature &general,
                                                  MLIRContext &context) {
  ScopedDiagnosticHandler quiet(&context, [](Diagnostic &) {});
  options.assumesAlike = true;
  auto model =
      std::make_unique<ImportedModel>(importModel(path, options, context));
  auto isAlike = [](const Port &x, const Port &y) {
    return x.isValue == y.isValue && x.hasCharacters == y.hasCharacters &&
           x.shape.size() == y.shape.size();
  };
  if (!model->module || model->alike.isTrue() ||
      model->signature.dims.size() != general.dims.size() ||
      model->signature.strings != general.strings ||
      !llvm::equal(model->signature.state.dims, general.state.dims) ||
      !llvm::equal(model->signature.outputs, general.outputs, isAlike))
    return nullptr;
  simplifySizes(*model->module);
  Validity validity(*model->module);
  if (!validity.empty.empty() || failed(checkSatisfiable(*model, validity)))
    return nullptr;
  return model;
}

/// A model that is imported `again` has shown its warnings already.
static ImportedModel importSatisfiable(StringRef path,
                                       const ImportOptions &options,
                                       MLIRContext &context,
                                       bool again = false) {
  std::vector<Diagnostic> held;
  ImportedModel model = importQuietly(path, options, context, held);
  if (model.module ? !again
                   : options.dims.empty() ||
                         !blameBounds(path, options, model.signature, context))
    for (Diagnostic &diagnostic : held)
      context.getDiagEngine().emit(std::move(diagnostic));
  if (!model.module)
    return model;
  Block &entry = *kernel::getEntry(*model.module);
  bool wasHasty = listBroadcasts(entry).size() > mostSplitBroadcasts;
  simplifySizes(*model.module);
  if (options.loopOver.empty() &&
      (wasHasty || llvm::any_of(listBroadcasts(entry), joinsDimensions)))
    model.plain = importPlain(path, options, model.signature, context);
  // What satisfies the plain model satisfies this one.
  if (!model.plain && failed(checkSatisfiable(model, Validity(*model.module))))
    model.module = nullptr;
  return model;
}

/// The first import finds the size that works, and the second is at that size.
static ImportedModel importLooped(StringRef path, const ImportOptions &options,
                                  MLIRContext &context) {
  // The dimension's bounds are those of the whole, not of a slice.
  ImportOptions sliced = options;
  std::string field = toIdentifier(options.loopOver);
  std::optional<ImportOptions::DimBounds> bounds;
  llvm::erase_if(sliced.dims, [&](const ImportOptions::DimBounds &dim) {
    bool matches = toIdentifier(dim.name) == field;
    if (matches)
      bounds = dim;
    return matches;
  });

  ImportedModel model = importSatisfiable(path, sliced, context);
  if (!model.module)
    return model;
  auto refuse = [&](const Twine &reason) {
    emitError(UnknownLoc::get(&context),
              "cannot loop over '" + options.loopOver + "': " + reason);
    model.module = nullptr;
    return std::move(model);
  };
  const std::vector<DimField> &dims = model.signature.dims;
  auto found = llvm::find_if(dims, [&](const DimField &dim) {
    return dim.name == options.loopOver || dim.field == options.loopOver;
  });
  if (found == dims.end())
    return refuse("the model's dimensions are " +
                  listNames(llvm::map_to_vector(dims, [](const DimField &dim) {
                    return dim.name.empty() ? dim.field : dim.name;
                  })));
  llvm::Expected<SliceLoop> loop =
      planSliceLoop(model, Validity(*model.module), found - dims.begin());
  if (!loop)
    return refuse(llvm::toString(loop.takeError()));

  DimField dimension = *found;
  if (bounds) {
    dimension.lower = bounds->lower;
    dimension.upper = bounds->upper;
  }
  sliced.dims.push_back({options.loopOver, loop->step, loop->step});
  model = importSatisfiable(path, sliced, context, /*again=*/true);
  if (!model.module)
    return model;
  wrapInSliceLoop(model, *loop, dimension);
  if (failed(checkSatisfiable(model, Validity(*model.module))))
    model.module = nullptr;
  return model;
}

ImportedModel ingot::loadModel(StringRef path, const ImportOptions &options,
                               MLIRContext &context) {
  return options.loopOver.empty() ? importSatisfiable(path, options, context)
                                  : importLooped(path, options, context);
}
