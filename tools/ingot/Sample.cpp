//===- Sample.cpp - Inputs made up for a model ----------------------------===//

#include "tools/ingot/Sample.h"

#include "compiler/Import/Names.h"
#include "tools/ingot/Text.h"

#include <random>

using namespace ingot;

Expected<RequestedSizes>
ingot::getRequestedSizes(const ingot_model &model, const PortValues &given,
                         ArrayRef<ImportOptions::DimBounds> bounds) {
  ArrayRef<ingot_dim> dims(model.dims, model.dim_count);
  RequestedSizes sizes(dims.size());
  for (const ImportOptions::DimBounds &bound : bounds) {
    const ingot_dim *dim = llvm::find_if(dims, [&](const ingot_dim &dim) {
      return bound.name == dim.name || bound.name == dim.field;
    });
    if (dim != dims.end()) {
      sizes[dim - dims.begin()] = bound.upper;
      continue;
    }
    std::vector<std::string> fields;
    for (const ingot_dim &known : dims)
      fields.emplace_back(known.field);
    return makeUsageError("the model has no dimension '" + bound.name +
                          "'; it has " + listNames(fields) +
                          suggest(bound.name, fields));
  }

  for (auto [port, data] : llvm::zip(getInputs(model), given)) {
    if (!data || data->kind != INGOT_TENSOR)
      continue;
    for (auto [axis, size] :
         llvm::zip(ArrayRef(port.axes, port.rank), data->arrays.front().shape))
      if (axis.dim >= 0)
        sizes[axis.dim] = size;
  }
  return sizes;
}

DimSizes ingot::getSmallestSizes(const ingot_model &model,
                                 const RequestedSizes &requested) {
  DimSizes sizes;
  for (auto [size, dim] :
       llvm::zip(requested, ArrayRef(model.dims, model.dim_count)))
    sizes.push_back(
        size.value_or(std::clamp<int64_t>(1, dim.lower, dim.upper)));
  return sizes;
}

static std::vector<int64_t> getShape(const ingot_port &port,
                                     const DimSizes &sizes) {
  std::vector<int64_t> shape;
  for (const ingot_axis &axis : ArrayRef(port.axes, port.rank))
    shape.push_back(axis.dim < 0 ? axis.size : sizes[axis.dim]);
  return shape;
}

bool ingot::isValid(const ingot_model &model, const DimSizes &sizes) {
  std::vector<ingot_value> inputs(model.input_count),
      outputs(model.output_count);
  for (auto [value, port] : llvm::zip(inputs, getInputs(model))) {
    value.kind = port.kind;
    value.type = port.type;
    value.rank = port.rank;
    llvm::copy(getShape(port, sizes), value.shape);
  }
  ingot_context context = {};
  return model.plan_values(&context, inputs.data(), inputs.size(),
                           outputs.data(), outputs.size(), nullptr) == INGOT_OK;
}

std::vector<DimSizes> ingot::findValidSizes(const ingot_model &model,
                                            const RequestedSizes &requested,
                                            size_t count) {
  static constexpr int64_t usual[] = {2,  3,   5,   7,   1,   4,  6,
                                      8,  9,   12,  16,  17,  32, 33,
                                      64, 128, 224, 256, 384, 512};
  constexpr size_t attemptsPerSize = 1000;
  std::mt19937 random(1);
  std::vector<DimSizes> found;
  for (size_t attempt = 0;
       found.size() < count && attempt < attemptsPerSize * std::size(usual);
       ++attempt) {
    size_t choices = std::min(4 + attempt / attemptsPerSize, std::size(usual));
    DimSizes sizes;
    for (auto [size, dim] :
         llvm::zip(requested, ArrayRef(model.dims, model.dim_count))) {
      // Conditions often tie one dimension to another.
      bool repeat = attempt > 0 && !sizes.empty() && random() % 2 == 0;
      int64_t drawn =
          repeat ? sizes[random() % sizes.size()] : usual[random() % choices];
      sizes.push_back(size.value_or(std::clamp(drawn, dim.lower, dim.upper)));
    }
    if (!llvm::is_contained(found, sizes) && isValid(model, sizes))
      found.push_back(sizes);
  }
  return found;
}

static uint64_t drawFloat(DType type, std::mt19937 &random) {
  float value = std::uniform_real_distribution<float>(-1, 1)(random);
  llvm::APFloat drawn(value);
  bool inexact;
  drawn.convert(getFloatSemantics(type), llvm::APFloat::rmNearestTiesToEven,
                &inexact);
  return drawn.bitcastToAPInt().getZExtValue();
}

/// Integers are `first` plus a random number below `range`.
static void fill(Array &array, uint64_t first, uint64_t range,
                 std::mt19937 &random) {
  for (std::string &text : array.strings)
    text = std::to_string(random() % 4);
  unsigned width = getByteWidth(array.type);
  // F8E8M0 has no sign, and takes any bits for a power of two.
  bool real = isFloat(array.type) && array.type != DType::F8E8M0;
  for (size_t offset = 0; offset < array.bytes.size(); offset += width) {
    uint64_t bits =
        real ? drawFloat(array.type, random) : first + random() % range;
    std::memcpy(&array.bytes[offset], &bits, width);
  }
}

Expected<std::vector<PortData>> ingot::runOnSample(Session &session,
                                                   const PortValues &given,
                                                   const DimSizes &sizes) {
  const ingot_model &model = session.getModel();
  PortValues values = given;
  SmallVector<size_t> made;
  for (auto [index, port] : llvm::enumerate(getInputs(model))) {
    if (given[index] || port.kind != INGOT_TENSOR)
      continue;
    Array array = {DType(port.type), getShape(port, sizes), {}};
    std::optional<size_t> bytes = getByteCount(array.type, array.shape);
    if (!bytes)
      return makeError("input '" + Twine(port.name) + "' would be too large");
    if (array.type == DType::String)
      array.strings.resize(*bytes / getByteWidth(array.type));
    else
      array.bytes.resize(*bytes);
    values[index] = PortData{port.name, INGOT_TENSOR, {std::move(array)}};
    made.push_back(index);
  }
  Expected<std::vector<PortData>> inputs = session.complete(std::move(values));
  if (!inputs)
    return inputs;

  auto runs = [&] {
    return session.prepare(*inputs) == INGOT_OK && session.run() == INGOT_OK;
  };
  std::mt19937 random(1);
  // Zeros are the next guess after ones, for an index into a single element.
  bool ran = llvm::any_of(std::array{1, 0}, [&](int integer) {
    for (size_t index : made)
      fill((*inputs)[index].arrays.front(), integer, 1, random);
    return runs();
  });
  if (!ran)
    return session.getFailure();

  for (size_t index : made) {
    Array &array = (*inputs)[index].arrays.front();
    if (!isInteger(array.type) || getBitWidth(array.type) < 8 ||
        StringRef(model.inputs[index].name).contains_insensitive("mask"))
      continue;
    Array plain = array;
    ran = llvm::any_of(std::array{100, 10, 2}, [&](int range) {
      fill(array, 0, range, random);
      return runs();
    });
    if (!ran)
      array = plain;
  }
  if (!ran && !runs())
    return session.getFailure();
  return inputs;
}
