//===- Blob.h - Large constants, kept outside the IR ------------*- C++ -*-===//

#ifndef INGOT_DIALECTS_GRAPH_BLOB_H
#define INGOT_DIALECTS_GRAPH_BLOB_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/ArrayRef.h"

#include <functional>
#include <memory>

namespace ingot {
using namespace mlir;

/// Read-only bytes, of any alignment, that live as long as `owner` does.
struct Bytes {
  ArrayRef<char> data;
  std::shared_ptr<const void> owner;

  /// Allocates `size` zeroed bytes, aligned for any element type, for `fill` to
  /// write.
  static Bytes create(size_t size,
                      function_ref<void(MutableArrayRef<char>)> fill);
};

/// A recipe for a constant's dense, row-major, little-endian elements. A
/// transform of a weight is a new blob that reads the old one, so no work is
/// done until the weights are written, and then for one weight at a time.
class Blob {
public:
  Blob(int64_t size, std::function<Bytes()> produce)
      : size(size), produce(std::move(produce)) {}

  int64_t getSize() const { return size; }
  /// Follows the recipe anew on each call.
  Bytes read() const { return produce(); }

private:
  int64_t size;
  std::function<Bytes()> produce;
};

using BlobRef = std::shared_ptr<const Blob>;

} // namespace ingot

#endif // INGOT_DIALECTS_GRAPH_BLOB_H
