//===- Load.cpp - A model with its sizes solved and checked ---------------===//

#include "compiler/Driver/Load.h"

#include "compiler/Conditions/Diagnose.h"
#include "compiler/Conditions/LoopOver.h"
#include "compiler/Import/DimFields.h"
#include "compiler/Optimize/SimplifySizes.h"

using namespace ingot;

static ImportedModel importSatisfiable(StringRef path,
                                       const ImportOptions &options,
                                       MLIRContext &context) {
  ImportedModel model = importModel(path, options, context);
  if (!model.module)
    return model;
  simplifySizes(*model.module);
  if (failed(checkSatisfiable(model, Validity(*model.module))))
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
  model = importSatisfiable(path, sliced, context);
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
