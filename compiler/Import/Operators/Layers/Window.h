//===- Window.h - The attributes of convolutions and pools ------*- C++ -*-===//

#ifndef INGOT_COMPILER_IMPORT_OPERATORS_LAYERS_WINDOW_H
#define INGOT_COMPILER_IMPORT_OPERATORS_LAYERS_WINDOW_H

#include "compiler/Import/Node.h"

namespace ingot {

/// A list attribute of `count` entries, each at least `lowest`, which is also
/// what they are if the attribute is absent.
SmallVector<int64_t> getWindowInts(Node &n, StringRef name, size_t count,
                                   int64_t lowest);

/// How a window moves over the spatial axes.
struct Window : Sliding {
  /// The padding after the last element.
  Shape after;
};

/// Reads `strides`, `dilations`, `pads` and `auto_pad`, and requires that the
/// window fits. With `roundsUp` it may also overhang the end.
Window getWindow(Node &n, ArrayRef<Dim> extents, ArrayRef<Dim> kernel,
                 bool roundsUp = false);

/// The sizes from axis 2 on.
Shape getSpatialSizes(Expr x);
/// Whether the channels are enough to fill vectors.
bool hasManyChannels(Expr x);
Expr toChannelsLast(Expr x);
Expr toChannelsFirst(Expr x);

} // namespace ingot

#endif // INGOT_COMPILER_IMPORT_OPERATORS_LAYERS_WINDOW_H
