//===- PrintText.cpp - A report for a person ------------------------------===//

#include "compiler/Driver/Diagnostics.h"
#include "compiler/Import/Names.h"
#include "tools/ingot/Inspect/Report.h"
#include "tools/ingot/Text.h"

using namespace ingot;

namespace {
using Row = SmallVector<std::string, 3>;
using Rows = std::vector<Row>;
} // namespace

/// Prints nothing if there are no rows.
static void printSection(raw_ostream &os, StringRef title, const Rows &rows) {
  if (rows.empty())
    return;
  // One long entry sticks out, instead of pushing its whole column aside.
  constexpr size_t widestAligned = 56;
  SmallVector<size_t> widths;
  for (const Row &row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (auto [width, cell] : llvm::zip(widths, ArrayRef(row).drop_back()))
      if (cell.size() <= widestAligned)
        width = std::max(width, cell.size());
  }
  os << (os.tell() == 0 ? "" : "\n") << title << "\n";
  for (const Row &row : rows) {
    std::string line;
    for (auto [width, cell] : llvm::zip(widths, row))
      line +=
          "  " + cell + std::string(width - std::min(width, cell.size()), ' ');
    printHarmless(os, StringRef(line).rtrim(' '));
    os << "\n";
  }
}

static Rows listPorts(ArrayRef<Port> ports) {
  Rows rows;
  for (const Port &port : ports) {
    bool isSequence = holdsSequence(port.kind);
    rows.push_back(
        {port.name,
         (isOptional(port.kind) ? "optional " : "") + getName(port.type).str(),
         isSequence ? "sequence" : toString(port.shape)});
  }
  return rows;
}

static Rows listLearned(const StateSignature &state) {
  Rows rows;
  int64_t weightBytes = 0, optimizerBytes = 0;
  for (const StateTensor &tensor : state.tensors) {
    int64_t bytes = getByteWidth(tensor.type);
    for (Dim size : tensor.shape)
      bytes *= size.getConstantTerm();
    (tensor.start ? weightBytes : optimizerBytes) += bytes;
    if (tensor.start)
      rows.push_back({tensor.input, getName(tensor.type).str(),
                      toString(tensor.shape), "learns"});
  }
  rows.push_back({"the weights that learn take " + formatBytes(weightBytes) +
                  ", and the optimizer " + formatBytes(optimizerBytes)});
  return rows;
}

static Rows listState(const Report &report) {
  if (report.signature.state.isLearned)
    return listLearned(report.signature.state);
  Rows rows;
  for (const StateTensor &tensor : report.signature.state.tensors)
    rows.push_back({tensor.input, getName(tensor.storedType).str(),
                    toString(tensor.shape),
                    !report.isComplete ? ""
                    : tensor.isInPlace
                        ? "extended in place"
                        : "copied from '" + tensor.output + "' in each run"});
  std::string options;
  for (const auto &[input, output] : report.stateHints) {
    std::string quoted;
    for (char c : input + "=" + output)
      quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
    options += " --state '" + quoted + "'";
  }
  if (!options.empty())
    rows.push_back(
        {"none; to keep what is fed back inside the model, pass" + options});
  return rows;
}

static std::string describePadding(const Report &report) {
  bool skips = report.skipsPadding == true;
  if (report.needsPadding.empty())
    return skips ? "skipped"
                 : "not skipped: no product works on the mask's tokens alone";
  return (skips ? "skipped in part: " : "not skipped: ") + report.needsPadding +
         " needs every token" +
         (StringRef(report.needsPadding).starts_with("output '")
              ? "; --padding MASK says that it does not"
              : "");
}

/// Only the dimensions of which there is more to say than the inputs show.
static Rows listDimensions(const Signature &signature) {
  Rows rows;
  for (const DimField &dim : signature.dims) {
    SmallVector<std::string> notes;
    if (!dim.name.empty() && dim.name != dim.field)
      notes.push_back("'" + dim.name + "' in the model");
    if (dim.lower && dim.lower == dim.upper)
      notes.push_back(llvm::formatv("pinned to {0}", *dim.lower));
    else if (dim.lower && dim.upper)
      notes.push_back(llvm::formatv("from {0} to {1}", *dim.lower, *dim.upper));
    std::vector<std::string> carriers;
    for (const Port &input : signature.inputs)
      if (llvm::any_of(input.shape,
                       [&](Dim size) { return size.str() == dim.field; }))
        carriers.push_back(input.name);
    constexpr size_t mostNamed = 3;
    if (carriers.size() > mostNamed)
      notes.push_back(
          llvm::formatv("must agree in {0} inputs", carriers.size()));
    else if (carriers.size() > 1)
      notes.push_back("must agree in " + listNames(carriers));
    if (!notes.empty())
      rows.push_back({dim.field, llvm::join(notes, "; ")});
  }
  return rows;
}

static Rows listConditions(ArrayRef<ReportedCondition> conditions) {
  Rows rows;
  for (const ReportedCondition &condition : conditions)
    rows.push_back(
        {condition.cond.str(), condition.node + " " + condition.action});
  return rows;
}

/// The example is worth a line unless all ones will do.
static void printValidity(raw_ostream &os, const Report &report) {
  Rows rows = listConditions(report.conditions);
  if (report.example && !rows.empty() &&
      llvm::any_of(*report.example, [](int64_t size) { return size != 1; })) {
    SmallVector<std::string> sizes;
    for (auto [dim, size] : llvm::zip(report.signature.dims, *report.example))
      sizes.push_back(llvm::formatv("{0} = {1}", dim.field, size));
    rows.push_back({"for example " + llvm::join(sizes, ", ")});
  }
  if (rows.empty() && !report.signature.dims.empty())
    rows.push_back(
        {llvm::any_of(report.signature.dims,
                      [](const DimField &dim) { return dim.upper.has_value(); })
             ? "any sizes within --dim"
             : "any sizes"});
  printSection(os, "Valid for, among non-empty inputs", rows);
  printSection(os, "Limits of number formats", listConditions(report.limits));

  constexpr size_t mostDeferred = 12;
  rows = listConditions(ArrayRef(report.deferred).take_front(mostDeferred));
  if (report.deferred.size() > mostDeferred)
    rows.push_back({llvm::formatv("and {0} more, which --json lists",
                                  report.deferred.size() - mostDeferred)});
  printSection(os, "Checked while running", rows);
}

static std::string describeCost(const Cost &cost,
                                std::string (*format)(uint64_t), StringRef unit,
                                StringRef qualifier = "") {
  if (cost.value)
    return format(*cost.value) + qualifier.str();
  if (cost.most)
    return "at most " + format(*cost.most) + qualifier.str() + " within --dim";
  constexpr size_t readable = 100, bearable = 400;
  std::string text = cost.formula ? cost.formula.str() : "";
  bool isExact = cost.isExact;
  if (text.size() > readable && cost.outline && cost.outline != cost.formula) {
    text = cost.outline.str();
    isExact = false;
  }
  if (text.empty() || text.size() > bearable)
    return "has no short formula, or depends on values";
  return (isExact ? "" : "at most ") + text + unit.str();
}

static void printCosts(raw_ostream &os, const Report &report) {
  Rows rows = {{"weights", formatBytes(report.weightBytes)},
               {"workspace", describeCost(report.workspace, formatBytes,
                                          " bytes", " at one thread")},
               {"FLOPs", describeCost(report.flops, formatCount, "")}};
  if (report.allocates)
    rows.push_back({"allocator", "needed for sizes that depend on values"});
  if (report.skipsPadding)
    rows.push_back({"padding", describePadding(report)});
  if (report.fastFor)
    rows.push_back({"fastest for", report.fastFor.str()});
  printSection(os, "Cost of a run", rows);

  rows.clear();
  for (const std::string &node : report.floatProducts)
    rows.push_back({node, "runs in float32"});
  for (const std::string &node : report.loopProducts)
    rows.push_back({node, "runs as a loop over int32"});
  printSection(os, "Quantised, but without an 8-bit kernel", rows);
}

void ingot::printText(raw_ostream &out, const Report &report,
                      bool withTensors) {
  std::string text;
  llvm::raw_string_ostream os(text);
  printSection(os, "Inputs", listPorts(report.signature.inputs));
  printSection(os, "Outputs", listPorts(report.signature.outputs));
  printSection(os, "State", listState(report));
  printSection(os, "Dimensions", listDimensions(report.signature));
  if (report.isComplete) {
    printValidity(os, report);
    printCosts(os, report);
  }

  Rows rows;
  for (const auto &[domain, op, count] : report.unsupported)
    rows.push_back({domain.empty() ? op : domain + "." + op,
                    std::to_string(count) + (count == 1 ? " node" : " nodes")});
  printSection(os, "Unsupported operators", rows);

  rows.clear();
  if (withTensors)
    for (const NamedTensor &tensor : report.tensors)
      rows.push_back(
          {tensor.name, getName(tensor.type).str(), toString(tensor.shape)});
  printSection(os, "Tensors", rows);
  out << text;
}
