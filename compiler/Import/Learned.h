//===- Learned.h - The weights that learn, or have learned ------*- C++ -*-===//

#ifndef INGOT_COMPILER_IMPORT_LEARNED_H
#define INGOT_COMPILER_IMPORT_LEARNED_H

#include "compiler/Import/Import.h"
#include "compiler/Import/Model.h"

namespace ingot {

/// PyTorch's exporter stores equal parameters once, and makes the others with
/// `Identity`. This gives each its own initializer again.
void separateEqualWeights(ModelDef &model);

/// `--weights-from`: replaces initializers with the tensors of a safetensors
/// file.
void replaceWeights(GraphDef &graph, StringRef path);

/// Makes the tensor of `--loss` the last output, and only that.
void addLossOutput(GraphDef &graph, StringRef loss,
                   std::vector<std::string> &portNames);

/// Turns the initializers that learn into the graph's last inputs, and declares
/// the state that holds them.
void declareLearned(GraphDef &graph, const ImportOptions::Training &options,
                    MLIRContext &context, StateSignature &state);

/// The elements of a tensor of floats in another type of float.
BlobRef convertFloats(const TensorDef &tensor, DType type);

} // namespace ingot

#endif // INGOT_COMPILER_IMPORT_LEARNED_H
