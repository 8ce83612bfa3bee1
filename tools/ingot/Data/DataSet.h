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

/// All zeros for a library whose reflection is of the first version.
inline ingot_model_2 getDetails(const ingot_model &model) {
  return model.version < 2 ? ingot_model_2()
                           : reinterpret_cast<const ingot_model_2 &>(model);
}

/// Reads a folder of `input_I` and `output_I` files, `.pb` or `.npy`, or an
/// `.npz` file. Values go by their names, or else by their numbers.
Expected<DataSet> readDataSet(StringRef path, const ingot_model &model);

/// Reads the values of `--input`: `NAME=FILE`, a data set, a table, or one file
/// for the input that it names, or else for the next that has none.
Expected<PortValues> readInputs(ArrayRef<std::string> arguments,
                                const ingot_model &model);

} // namespace ingot

#endif // INGOT_TOOLS_INGOT_DATA_DATASET_H
