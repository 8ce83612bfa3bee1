//===- Proto.h - ONNX's files for values ------------------------*- C++ -*-===//

#ifndef INGOT_TOOLS_INGOT_DATA_PROTO_H
#define INGOT_TOOLS_INGOT_DATA_PROTO_H

#include "tools/ingot/Data/Array.h"

namespace ingot {

/// Reads a TensorProto, a SequenceProto or an OptionalProto. A file does not
/// say which it is, so `port` decides.
Expected<PortData> parseProto(StringRef contents, const ingot_port &port);

/// A ZipMap's output, as its tensor of values or as a sequence of maps.
Expected<PortData> parseMaps(StringRef contents,
                             const ingot_output_details &output);

} // namespace ingot

#endif // INGOT_TOOLS_INGOT_DATA_PROTO_H
