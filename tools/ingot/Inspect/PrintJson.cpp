//===- PrintJson.cpp - A report for programs ------------------------------===//
//
// Programs read this: members may be added, but never removed or changed.
//
//===----------------------------------------------------------------------===//

#include "dialects/Dim/Symbols.h"
#include "tools/ingot/Inspect/Report.h"

using namespace ingot;
namespace json = llvm::json;

constexpr int version = 1;

/// A model's names are any bytes.
static json::Value toText(StringRef text) {
  return json::isUTF8(text) ? text.str() : json::fixUTF8(text);
}

/// Null unless it can be written in the dimensions alone.
template <typename Formula>
static json::Value toExpression(Formula formula) {
  if (!formula)
    return nullptr;
  SymbolSet symbols;
  formula.collectSymbols(symbols);
  return llvm::all_of(symbols, isParameter) ? json::Value(formula.str())
                                            : nullptr;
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
    out.attributeArray("without_integer_kernel", [&] {
      for (const std::string &node : llvm::concat<const std::string>(
               report.floatProducts, report.loopProducts))
        out.value(toText(node));
    });
  }

  void add(const DimField &dim) {
    out.attribute("field", dim.field);
    out.attribute("name", dim.name.empty() ? nullptr : toText(dim.name));
    out.attribute("min", dim.lower);
    out.attribute("max", dim.upper);
  }

  void add(const Port &port) {
    bool isSequence = port.kind == ValueKind::Sequence ||
                      port.kind == ValueKind::OptionalSequence;
    out.attribute("name", toText(port.name));
    out.attribute("kind", getKindName(port.kind));
    out.attribute("type", getName(port.type));
    out.attribute("shape", isSequence ? nullptr : toShape(port.shape));
  }

  void add(const NamedTensor &tensor) {
    out.attribute("name", toText(tensor.name));
    out.attribute("type", getName(tensor.type));
    out.attribute("shape", toShape(tensor.shape));
  }

  void add(const ReportedCondition &condition) {
    auto [op, quoted] = StringRef(condition.node).split(" '");
    bool isNode = quoted.consume_back("'");
    out.attribute("expr", toExpression(condition.cond));
    out.attribute("node", toText(isNode ? quoted : op));
    out.attribute("op", isNode ? toText(op) : nullptr);
    out.attribute("message", toText(condition.action));
  }

  void add(const ShapeWarning &warning) {
    out.attribute("message", toText(warning.summary));
    out.attributeArray("causes", [&] {
      for (const std::string &cause : warning.causes)
        out.value(toText(cause));
    });
    out.attribute("remedy", warning.remedy);
  }

  void add(const UnsupportedOperator &unsupported) {
    out.attribute("domain", toText(unsupported.domain));
    out.attribute("op", toText(unsupported.op));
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
