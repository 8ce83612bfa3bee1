//===- DataSet.h - Matching files to a model's ports ------------*- C++ -*-===//

#ifndef INGOT_TOOLS_INGOT_DATA_DATASET_H
#define INGOT_TOOLS_INGOT_DATA_DATASET_H

#include "tools/ingot/Data/Array.h"

namespace ingot {

/// An entry for each port, empty where there is no data for it.
using PortValues = std::vector<std::optional<PortData>>;

struct DataSet {
  PortValues inputs, outputs;
};

inline ArrayRef<ingot_port> getInputs(const ingot_model &model) {
  return {model.inputs, size_t(model.input_count)};
}
inline ArrayRef<ingot_port> getOutputs(const ingot_model &model) {
  return {model.outputs, size_t(model.output_count)};
}

/// Reads a folder of `input_I` and `output_I` files, `.pb` or `.npy`, or an
/// `.npz` file. Values go by their names, or else by their numbers.
Expected<DataSet> readDataSet(StringRef path, const ingot_model &model);

/// Reads the values of `--input`: `NAME=FILE`, a data set, or one file for the
/// next input that has none.
Expected<PortValues> readInputs(ArrayRef<std::string> arguments,
                                const ingot_model &model);

/// It is an error if an input that is not optional has no data.
Expected<std::vector<PortData>> requireAllInputs(PortValues inputs,
                                                 const ingot_model &model);

} // namespace ingot

#endif // INGOT_TOOLS_INGOT_DATA_DATASET_H
