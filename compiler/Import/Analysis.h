//===- Analysis.h - Questions about the ONNX graph alone --------*- C++ -*-===//

#ifndef INGOT_COMPILER_IMPORT_ANALYSIS_H
#define INGOT_COMPILER_IMPORT_ANALYSIS_H

#include "compiler/Import/Import.h"
#include "compiler/Import/Model.h"

namespace ingot {

/// In order of first appearance.
std::vector<UnsupportedOperator>
findUnsupportedOperators(const GraphDef &graph);

/// For each output of a sorted graph, whether its shape may depend on the
/// elements of an input.
SmallVector<bool> findValueOutputs(const GraphDef &graph);

/// Gives an output the keys of the ZipMap that makes it, if one does. The nodes
/// must be sorted.
void findMapKeys(const GraphDef &graph, Port &output);

} // namespace ingot

#endif // INGOT_COMPILER_IMPORT_ANALYSIS_H
