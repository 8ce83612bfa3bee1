//===- QuantizedPort.h - Scales for the caller to apply ---------*- C++ -*-===//

#ifndef INGOT_DIALECTS_GRAPH_QUANTIZEDPORT_H
#define INGOT_DIALECTS_GRAPH_QUANTIZEDPORT_H

#include <cstddef>
#include <cstdint>

namespace ingot {

/// An input or an output whose elements stand for `(element - zero) * scale`.
struct QuantizedPort {
  bool isInput;
  size_t index;
  float scale;
  int64_t zero;
};

} // namespace ingot

#endif // INGOT_DIALECTS_GRAPH_QUANTIZEDPORT_H
