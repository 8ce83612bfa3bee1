//===- Rewrites.h - Changes to the ONNX graph before import -----*- C++ -*-===//

#ifndef INGOT_COMPILER_IMPORT_REWRITES_H
#define INGOT_COMPILER_IMPORT_REWRITES_H

#include "compiler/Import/Import.h"
#include "compiler/Import/Model.h"

namespace ingot {

struct InitializedInputs {
  /// Those that are weights now.
  std::vector<std::string> constants;
  /// Those that are inputs alone now.
  llvm::StringMap<DefaultValue> defaults;
};

/// Makes each input that has an initializer a weight, unless `overrides` names
/// it.
InitializedInputs separateInitializedInputs(GraphDef &graph,
                                            ArrayRef<std::string> overrides);

/// In a sorted graph, makes each input that is a map two: `NAME.keys` and
/// `NAME.values`. The nodes that read it then take both.
void splitMapInputs(GraphDef &graph);

/// Gives each Gradient node the graph's other nodes as a subgraph.
void outlineGradients(GraphDef &graph);

/// Drops the nodes and weights that no output needs, here and in subgraphs, and
/// puts each node after those that it reads. Nodes that are in order stay so.
/// Throws `FileError` for a cycle, or a name with no definition or with two.
void sortAndPrune(GraphDef &graph);

/// Gives each tensor input of a sorted graph that declares no shape the rank
/// that its readers need, if they can take only one.
void inferInputRanks(GraphDef &graph, const StringTable &strings,
                     MLIRContext &context);

constexpr StringLiteral blockedChannelsDomain = "com.microsoft.nchwc",
                        channelBlockAttribute = "channel_block";
/// Gives each node of that domain that attribute, which files leave out.
void markChannelBlocks(GraphDef &graph, MLIRContext &context);

/// `--quantized-io`: in a sorted graph, makes each input that is only quantised
/// and each output that was just dequantised an integer tensor. Throws
/// `FileError` if there is none. The last inputs and outputs are the state's.
std::vector<QuantizedPort> removeEdgeQuantization(GraphDef &graph,
                                                  size_t stateCount);
/// The inputs and outputs that are quantised as they stand.
std::vector<QuantizedPort> findQuantizedPorts(GraphDef &graph,
                                              size_t stateCount);

} // namespace ingot

#endif // INGOT_COMPILER_IMPORT_REWRITES_H
