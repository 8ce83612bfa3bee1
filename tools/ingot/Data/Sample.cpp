//===- Sample.cpp - Inputs made up for a model ----------------------------===//

#include "tools/ingot/Data/Sample.h"

#include "tools/ingot/Text.h"

#include <random>

using namespace ingot;

Expected<std::vector<std::optional<int64_t>>>
ingot::getRequestedSizes(const ingot_model &model, const PortValues &given,
                         ArrayRef<ImportOptions::DimBounds> bounds) {
  ArrayRef<ingot_dim> dims(model.dims, model.dim_count);
  std::vector<std::optional<int64_t>> sizes(dims.size());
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
                          "'; it has " + formatNames(fields) +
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

static uint64_t drawFloat(DType type, std::mt19937 &random) {
  float value = std::uniform_real_distribution<float>(-1, 1)(random);
  llvm::APFloat drawn(value);
  bool inexact;
  drawn.convert(getFloatSemantics(type), llvm::APFloat::rmNearestTiesToEven,
                &inexact);
  return drawn.bitcastToAPInt().getZExtValue();
}

Error ingot::addSampleInputs(const ingot_model &model, ArrayRef<int64_t> sizes,
                             int64_t integer, PortValues &inputs) {
  // Every run gets the same inputs.
  std::mt19937 random(1);
  for (auto [port, data] : llvm::zip(getInputs(model), inputs)) {
    if (data || port.kind != INGOT_TENSOR)
      continue;
    Array array;
    array.type = DType(port.type);
    for (const ingot_axis &axis : ArrayRef(port.axes, port.rank))
      array.shape.push_back(axis.dim < 0 ? axis.size : sizes[axis.dim]);
    std::optional<size_t> bytes = getByteCount(array.type, array.shape);
    if (!bytes)
      return makeError("input '" + Twine(port.name) + "' would be too large");
    array.bytes.resize(*bytes);

    unsigned width = getByteWidth(array.type);
    // F8E8M0 has no sign, and takes any bits for a power of two.
    bool drawn = isFloat(array.type) && array.type != DType::F8E8M0;
    for (size_t offset = 0; offset < *bytes; offset += width) {
      uint64_t bits = drawn ? drawFloat(array.type, random) : integer;
      std::memcpy(&array.bytes[offset], &bits, width);
    }
    data = PortData{port.name, INGOT_TENSOR, {std::move(array)}};
  }
  return Error::success();
}
