//===- PrintJson.cpp - A report for programs ------------------------------===//
//
// Programs read this: members may be added, but never removed or changed.
//
//===----------------------------------------------------------------------===//

#include "dialects/Dim/Symbols.h"
#include "tools/ingot/Inspect/Report.h"
#include "tools/ingot/Text.h"

using namespace ingot;
namespace json = llvm::json;

constexpr int version = 1;

/// Null unless it can be written in the dimensions alone.
template <typename Formula>
static json::Value toExpression(Formula formula) {
  if (!formula)
    return nullptr;
  return formula.usesOnly(isParameter) ? json::Value(formula.str()) : nullptr;
}

static json::Value toTextOrNull(StringRef text) {
  return text.empty() ? json::Value(nullptr) : toUtf8(text);
}

static json::Value toShape(ArrayRef<Dim> shape) {
  json::Array sizes;
  for (Dim size : shape) {
    std::optional<int64_t> constant = size ? size.getConstant() : std::nullopt;
    sizes.push_back(constant ? json::Value(constant) : toExpression(size));
  }
  return sizes;
}

static StringRef getKindName(ValueKind kind) {
  switch (kind) {
  case ValueKind::Tensor:
    return "tensor";
  case ValueKind::Sequence:
    return "sequence";
  case ValueKind::OptionalTensor:
    return "optional_tensor";
  case ValueKind::OptionalSequence:
    return "optional_sequence";
  }
  llvm_unreachable("unknown kind");
}

namespace {
class JsonPrinter {
public:
  explicit JsonPrinter(raw_ostream &os) : out(os, /*IndentSize=*/2) {}

  void print(const Report &report) {
    out.object([&] {
      out.attribute("version", version);
      out.attribute("complete", report.isComplete);
      list("dims", report.signature.dims);
      list("inputs", report.signature.inputs);
      list("outputs", report.signature.outputs);
      list("state", report.signature.state.tensors);
      list("state_hints", report.stateHints);
      list("conditions", report.conditions);
      list("limits", report.limits);
      list("runtime_conditions", report.deferred);
      list("warnings", report.warnings);
      list("unsupported", report.unsupported);
      if (report.isComplete)
        addResults(report);
      list("tensors", report.tensors);
    });
  }

private:
  template <typename T>
  void list(StringRef key, const std::vector<T> &items) {
    out.attributeArray(key, [&] {
      for (const T &item : items)
        out.object([&] { add(item); });
    });
  }

  void addResults(const Report &report) {
    json::Object example;
    if (report.example)
      for (auto [dim, size] : llvm::zip(report.signature.dims, *report.example))
        example[dim.field] = size;
    out.attribute("example",
                  report.example ? json::Value(std::move(example)) : nullptr);
    out.attribute("weight_bytes", report.weightBytes);
    out.attributeObject("workspace_bytes", [&] { add(report.workspace); });
    out.attributeObject("flops", [&] { add(report.flops); });
    out.attribute("allocates", report.allocates);
    out.attribute("skips_padding", report.skipsPadding.value_or(false));
    out.attribute("needs_padding", toTextOrNull(report.needsPadding));
    out.attributeArray("without_integer_kernel", [&] {
      for (const std::string &node : llvm::concat<const std::string>(
               report.floatProducts, report.loopProducts))
        out.value(toUtf8(node));
    });
  }

  void add(const DimField &dim) {
    out.attribute("field", dim.field);
    out.attribute("name", toTextOrNull(dim.name));
    out.attribute("min", dim.lower);
    out.attribute("max", dim.upper);
    out.attribute("passed", !dim.isHeld);
  }

  void add(const StateTensor &tensor) {
    out.attribute("input", toUtf8(tensor.input));
    out.attribute("output", toUtf8(tensor.output));
    out.attribute("type", getName(tensor.storedType));
    out.attribute("shape", toShape(tensor.shape));
    out.attribute("in_place", tensor.isInPlace);
    out.attribute("learns", tensor.start.has_value());
  }

  void add(const ImportOptions::StatePattern &pattern) {
    out.attribute("input", toUtf8(pattern.input));
    out.attribute("output", toUtf8(pattern.output));
  }

  void add(const Port &port) {
    bool isSequence = holdsSequence(port.kind);
    out.attribute("name", toUtf8(port.name));
    out.attribute("kind", getKindName(port.kind));
    out.attribute("type", getName(port.type));
    out.attribute("shape", isSequence ? nullptr : toShape(port.shape));
  }

  void add(const NamedTensor &tensor) {
    out.attribute("name", toUtf8(tensor.name));
    out.attribute("type", getName(tensor.type));
    out.attribute("shape", toShape(tensor.shape));
  }

  void add(const ReportedCondition &condition) {
    auto [op, quoted] = StringRef(condition.node).split(" '");
    bool isNode = quoted.consume_back("'");
    out.attribute("expr", toExpression(condition.cond));
    out.attribute("node", toUtf8(isNode ? quoted : op));
    out.attribute("op", toTextOrNull(isNode ? op : ""));
    out.attribute("message", toUtf8(condition.action));
  }

  void add(const ShapeWarning &warning) {
    out.attribute("message", toUtf8(warning.summary));
    out.attributeArray("causes", [&] {
      for (const std::string &cause : warning.causes)
        out.value(toUtf8(cause));
    });
    out.attribute("remedy", warning.remedy);
  }

  void add(const UnsupportedOperator &unsupported) {
    out.attribute("domain", toUtf8(unsupported.domain));
    out.attribute("op", toUtf8(unsupported.op));
    out.attribute("count", unsupported.count);
  }

  void add(const Cost &cost) {
    out.attribute("expr", toExpression(cost.formula));
    out.attribute("exact", cost.isExact);
    out.attribute("value", cost.value);
    out.attribute("max", cost.value ? cost.value : cost.most);
  }

  json::OStream out;
};
} // namespace

void ingot::printJson(raw_ostream &os, const Report &report) {
  JsonPrinter(os).print(report);
  os << "\n";
}
