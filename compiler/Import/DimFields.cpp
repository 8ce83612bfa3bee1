//===- DimFields.cpp - Naming the dimensions of the inputs ----------------===//

#include "compiler/Import/DimFields.h"

#include "compiler/Import/Names.h"
#include "compiler/Import/Reader/Reader.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace ingot;

/// Each word stands between two spaces.
constexpr StringLiteral reservedWords =
    // C and C++.
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch"
    " char char8_t char16_t char32_t class co_await co_return co_yield compl"
    " concept const const_cast consteval constexpr constinit continue decltype"
    " default delete do double dynamic_cast else enum explicit export extern"
    " false float for friend goto if inline int long mutable namespace new"
    " noexcept not not_eq nullptr operator or or_eq private protected public"
    " register reinterpret_cast requires restrict return short signed sizeof"
    " static static_assert static_cast struct switch template this"
    " thread_local throw true try typedef typeid typename typeof typeof_unqual"
    " union unsigned using virtual void volatile wchar_t while xor xor_eq"
    // Python, and the other names in formulas.
    " False None True as assert async await def del elif except finally from"
    " global import in is lambda nonlocal pass raise with yield min max"
    " threads"
    // Macros of compilers and common headers, and types in the header.
    " BUFSIZ CHAR_BIT DEBUG DOMAIN EDOM EOF ERANGE ERROR FALSE HUGE_VAL I IN"
    " INFINITY M_E M_PI NAN NDEBUG NULL OUT TRUE WIN32 complex errno far i386"
    " imaginary interface linux near noreturn small stderr stdin stdout unix"
    " int32_t int64_t size_t ";

static bool isReserved(StringRef name) {
  bool isLimit = name == name.upper() &&
                 (name.ends_with("_MAX") || name.ends_with("_MIN"));
  return isLimit || name.starts_with("INGOT_") ||
         reservedWords.contains((" " + name + " ").str());
}

std::string ingot::toIdentifier(StringRef name) {
  std::string result;
  bool afterGap = false;
  for (char c : name) {
    if (!llvm::isAlnum(c) && (c != '_' || result.empty())) {
      afterGap = !result.empty();
      continue;
    }
    if (std::exchange(afterGap, false))
      result += '_';
    result += c;
  }
  if (result.empty())
    return "dim";
  if (llvm::isDigit(result.front()))
    return "d" + result;
  return isReserved(result) ? result + "_" : result;
}

static void overrideShape(const ImportOptions::InputShape &option,
                          std::vector<ValueDef> &inputs) {
  auto input = llvm::find_if(inputs, [&](const ValueDef &input) {
    return input.name == option.input;
  });
  if (input == inputs.end())
    throw FileError(
        "--shape names the input '" + option.input +
        "', but the model's inputs are " +
        listNames(llvm::map_to_vector(
            inputs, [](const ValueDef &input) { return input.name; })));
  DeclaredType &type = input->type;
  if (type.kind != ValueKind::Tensor)
    throw FileError("--shape names '" + option.input +
                    "', which is not a tensor");
  if (type.shape && type.shape->size() != option.axes.size())
    throw FileError("--shape gives " + Twine(option.axes.size()) +
                    " axes for '" + option.input + "', which has " +
                    Twine(type.shape->size()));
  std::vector<DeclaredSize> &shape = type.shape.emplace();
  for (StringRef axis : option.axes) {
    DeclaredSize &size = shape.emplace_back();
    int64_t value = 0;
    if (axis.getAsInteger(10, value))
      size.name = axis == "?" ? "" : axis.str();
    else if (value >= 0)
      size.value = value;
  }
}

static void checkDeclaration(const ValueDef &input) {
  const DeclaredType &type = input.type;
  std::string subject = "the input '" + input.name + "'";
  if (input.name.empty())
    throw FileError("an input has no name");
  if (!type.unsupported.empty())
    throw FileError(subject + " has the type " + type.unsupported +
                    ", which is not supported");
  if (type.type == DType::String && type.kind != ValueKind::Tensor)
    throw FileError(subject + " is a sequence or an optional of strings, "
                              "which is not supported");
  if (!type.type)
    throw FileError(subject + " has no element type");
  if (type.kind == ValueKind::Tensor && !type.shape)
    throw FileError(subject +
                    " has no declared shape, and its readers do not settle its "
                    "rank; give one with --shape " +
                    input.name + "=DIM,DIM,...");
  if (type.shape && std::ssize(*type.shape) > maxRank)
    throw FileError(subject + " has " + Twine(type.shape->size()) +
                    " axes, and the limit is " + Twine(maxRank));
}

static bool isCalled(const DimField &dim, StringRef name) {
  return (!dim.name.empty() && dim.name == name) || dim.field == name;
}

static void applyBounds(const ImportOptions::DimBounds &option,
                        std::vector<DimField> &dims) {
  auto dim = llvm::find_if(
      dims, [&](const DimField &dim) { return isCalled(dim, option.name); });
  if (dim == dims.end())
    return;
  dim->lower = option.lower;
  dim->upper = option.upper;
}

void ingot::checkDimNames(const ImportOptions &options, ArrayRef<DimField> dims,
                          ArrayRef<std::string> valueSizes) {
  for (const ImportOptions::DimBounds &option : options.dims) {
    if (llvm::is_contained(valueSizes, option.name) ||
        llvm::any_of(dims,
                     [&](auto &dim) { return isCalled(dim, option.name); }))
      continue;
    std::string message =
        "--dim names '" + option.name + "', but the model's dimensions are " +
        listNames(llvm::map_to_vector(dims, [](const DimField &dim) {
          return dim.name.empty() ? dim.field : dim.name;
        }));
    if (!valueSizes.empty())
      message +=
          ", and its sizes that depend on values are " + listNames(valueSizes);
    throw FileError(message);
  }
}

namespace {

/// Gives each dimension its field when it first appears.
class FieldNamer {
public:
  FieldNamer(ArrayRef<ValueDef> inputs, std::vector<DimField> &dims)
      : dims(dims) {
    for (const ValueDef &input : inputs)
      if (input.type.kind == ValueKind::Tensor && input.type.shape)
        for (const DeclaredSize &size : *input.type.shape)
          if (toIdentifier(size.name) == size.name)
            taken.insert(size.name);
  }

  std::string getField(const std::string &name, const std::string &input,
                       size_t axis) {
    if (!name.empty() && fields.contains(name))
      return fields[name];
    std::string stem =
        toIdentifier(name.empty() ? input + "_" + std::to_string(axis) : name);
    std::string field = stem;
    if (stem != name)
      for (int suffix = 2; !taken.insert(field).second; ++suffix)
        field = stem + "_" + std::to_string(suffix);
    dims.push_back({name, field, std::nullopt, std::nullopt});
    return fields[name] = field;
  }

private:
  std::vector<DimField> &dims;
  llvm::StringSet<> taken;
  llvm::StringMap<std::string> fields;
};

} // namespace

void ingot::overrideShapes(GraphDef &graph, const ImportOptions &options) {
  for (const ImportOptions::InputShape &option : options.shapes)
    overrideShape(option, graph.inputs);
}

void ingot::declareInputs(const GraphDef &graph, const ImportOptions &options,
                          MLIRContext &context, Signature &signature) {
  FieldNamer namer(graph.inputs, signature.dims);
  for (const ValueDef &input : graph.inputs) {
    checkDeclaration(input);
    Port &port = signature.inputs.emplace_back();
    port.name = input.name;
    port.kind = input.type.kind;
    port.type = input.type.type.value_or(port.type);
    port.isValue = port.kind != ValueKind::Tensor;
    port.holdsKeys = input.type.keyType.has_value();
    if (port.isValue || !input.type.shape)
      continue;
    for (auto [axis, size] : llvm::enumerate(*input.type.shape))
      port.shape.push_back(
          size.value
              ? Dim::get(&context, *size.value)
              : Dim::get(Symbol::get(
                    &context, namer.getField(size.name, input.name, axis))));
  }
  for (const ImportOptions::DimBounds &option : options.dims)
    applyBounds(option, signature.dims);
}
