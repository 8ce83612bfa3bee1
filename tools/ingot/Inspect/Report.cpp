//===- Report.cpp - What `ingot inspect` finds out ------------------------===//

#include "tools/ingot/Inspect/Report.h"

#include "codegen/NodeNames.h"
#include "compiler/Driver/Load.h"
#include "compiler/Driver/Pipeline.h"
#include "compiler/Optimize/Padding/SkipPadding.h"
#include "compiler/Schedule/Loops/Flops.h"
#include "compiler/Schedule/Memory/Workspace.h"
#include "compiler/Select/Suits.h"
#include "dialects/Dim/Relax.h"
#include "dialects/Kernel/KernelOps.h"

using namespace ingot;

static std::vector<ReportedCondition> describe(ArrayRef<Condition> conditions) {
  std::vector<ReportedCondition> described;
  for (const Condition &condition : conditions)
    described.push_back(
        {condition.cond, condition.getNode(), condition.getAction()});
  return described;
}

static void setFormula(Cost &cost, Dim formula, Facts facts) {
  MLIRContext *context = formula.getContext();
  Symbol threads = Symbol::get(context, "threads");
  facts.declare(threads, Dim::get(context, 0), Dim());
  cost.formula = facts.simplify(formula).substitute(getThreadsSymbol(context),
                                                    Dim::get(threads));
  cost.outline = relaxToPolynomial(cost.formula, facts);
}

/// Memory and work are those of the compiled model, so they take a schedule.
static void addCosts(ModuleOp module, const Facts &facts, Report &report) {
  MLIRContext *context = module.getContext();
  Symbol threads = getThreadsSymbol(context);
  auto fixedSize = [&](Symbol symbol) -> std::optional<int64_t> {
    if (symbol == threads)
      return 1;
    return facts.simplify(Dim::get(symbol)).getConstant();
  };
  bool isBounded = report.signature.isFullyBounded();

  report.weightBytes = kernel::getWeightBytes(module);
  Workspace workspace = getWorkspace(module);
  report.allocates = workspace.allocates;
  report.workspace.isExact = workspace.isExact;
  report.workspace.value = evaluateWorkspace(module, fixedSize);
  if (workspace.formula)
    setFormula(report.workspace, workspace.formula, facts);
  if (workspace.bound && isBounded)
    report.workspace.most = workspace.bound.evaluate(fixedSize);

  if (auto [flops, isExact] = countFlops(module); flops) {
    report.flops.isExact = isExact;
    setFormula(report.flops, flops, facts);
    report.flops.value = flops.evaluate(fixedSize);
    if (isBounded)
      report.flops.most = facts.getRange(flops).upper;
  }
}

static void listSlowProducts(ModuleOp module, Report &report) {
  module.walk([&](Operation *op) {
    if (isa<graph::ConvOp, graph::MatMulOp>(op) && !isIntegerProduct(op) &&
        matchDequantized(op->getOperand(0)))
      (isFloat(graph::getDType(op->getResult(0))) ? report.floatProducts
                                                  : report.loopProducts)
          .push_back(describeNodes(op->getLoc()));
  });
}

static void describePadding(ModuleOp module, Report &report) {
  if (auto skips = module->getAttrOfType<BoolAttr>(skipsPaddingAttribute))
    report.skipsPadding = skips.getValue();
  if (auto cause =
          module->getAttrOfType<LocationAttr>(paddingObstacleAttribute))
    report.needsPadding = describeNodes(cause);
}

Report ingot::makeReport(StringRef path, const ImportOptions &options,
                         MLIRContext &context) {
  ImportedModel model = loadModel(path, options, context);
  Report report;
  report.signature = model.signature;
  report.unsupported = model.unsupported;
  report.tensors = model.tensors;
  report.stateHints = model.stateHints;
  if (!model.module)
    return report;

  Validity validity(*model.module);
  report.conditions = describe(validity.conditions);
  report.limits = describe(validity.limits);
  report.deferred = describe(validity.deferred);
  report.warnings = findShapeWarnings(model, validity);
  if (model.plain)
    report.fastFor = model.plain->alike;
  report.example = findExample(validity).sizes;

  // Formulas must hold for empty inputs too, so they may not use `validity`.
  Facts facts = getEntryFacts(*kernel::getEntry(*model.module));
  if (failed(runStage(*model.module, Stage::Optimize)))
    return report;
  listSlowProducts(*model.module, report);
  if (model.plain && failed(runStage(*model.plain->module, Stage::Optimize)))
    return report;
  if (!options.padding.empty())
    report.skipsPadding = false;
  describePadding(*(model.plain ? model.plain->module : model.module), report);
  if (failed(runStage(*model.module, Stage::Schedule)))
    return report;
  addCosts(*model.module, facts, report);
  report.isComplete = true;
  return report;
}
