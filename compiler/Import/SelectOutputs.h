//===- SelectOutputs.h - What --outputs asks for ----------------*- C++ -*-===//

#ifndef INGOT_COMPILER_IMPORT_SELECTOUTPUTS_H
#define INGOT_COMPILER_IMPORT_SELECTOUTPUTS_H

#include "compiler/Import/Model.h"

namespace ingot {

/// Of all that the graph defines.
std::vector<std::string> getTensorNames(const GraphDef &graph);

/// Makes these the outputs, with nodes for any subscripts, and gives the names
/// of their ports. Throws `FileError` for an entry that names no tensor.
std::vector<std::string> selectOutputs(GraphDef &graph,
                                       ArrayRef<std::string> entries);

} // namespace ingot

#endif // INGOT_COMPILER_IMPORT_SELECTOUTPUTS_H
