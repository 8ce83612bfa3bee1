//===- Strings.cpp - The operators that take strings ----------------------===//

#include "compiler/Import/OperatorTable.h"

namespace ingot {
void addStringsOperators(OperatorTable &table) {
  for (StringRef name : {"Cast",
                         "CastLike",
                         "Compress",
                         "Concat",
                         "Equal",
                         "Expand",
                         "Flatten",
                         "Gather",
                         "GatherElements",
                         "GatherND",
                         "Identity",
                         "Loop",
                         "Reshape",
                         "Shape",
                         "Size",
                         "Slice",
                         "Split",
                         "Squeeze",
                         "Tile",
                         "Transpose",
                         "Unsqueeze",
                         "Where",
                         "ai.onnx.ml.ArrayFeatureExtractor",
                         "ai.onnx.ml.CategoryMapper",
                         "ai.onnx.ml.LabelEncoder"})
    table.at(name).takesStrings = true;
}
} // namespace ingot
