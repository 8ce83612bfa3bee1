//===- Constants.cpp - The data of constants ------------------------------===//

#include "dialects/Graph/GraphOps.h"

#include <cstring>
#include <stdexcept>

using namespace ingot;

Bytes Bytes::create(size_t size,
                    function_ref<void(MutableArrayRef<char>)> fill) {
  auto storage = std::make_shared<std::vector<char>>(size);
  fill(*storage);
  return {*storage, storage};
}

uint64_t graph::loadBits(ArrayRef<char> data, DType type, int64_t index) {
  uint64_t bits = 0;
  unsigned width = getByteWidth(type);
  std::memcpy(&bits, data.data() + index * width, width);
  if (type == DType::Bool)
    return bits != 0;
  return bits & llvm::maskTrailingOnes<uint64_t>(getBitWidth(type));
}

void graph::storeBits(MutableArrayRef<char> data, DType type, int64_t index,
                      uint64_t bits) {
  bits &= llvm::maskTrailingOnes<uint64_t>(getBitWidth(type));
  if (isSigned(type))
    bits = llvm::SignExtend64(bits, getBitWidth(type));
  unsigned width = getByteWidth(type);
  std::memcpy(data.data() + index * width, &bits, width);
}

bool graph::ConstantOp::hasData() {
  return getElements() || cast<GraphDialect>((*this)->getDialect())
                              ->lookupBlob(cast<StringAttr>(getValue()));
}

BlobRef graph::ConstantOp::getBlob() {
  DType type = getType().getDType();
  int64_t size =
      getType().getCount().getConstant().value_or(0) * getByteWidth(type);

  if (auto name = dyn_cast<StringAttr>(getValue())) {
    if (BlobRef blob =
            cast<GraphDialect>((*this)->getDialect())->lookupBlob(name))
      return blob;
    return std::make_shared<Blob>(size, [name]() -> Bytes {
      throw std::runtime_error("no data for the constant " + name.str());
    });
  }

  return std::make_shared<Blob>(size, [=, elements = getElements()] {
    return Bytes::create(size, [&](MutableArrayRef<char> data) {
      int64_t index = 0;
      if (isFloat(type))
        for (const APFloat &value : elements.getValues<APFloat>())
          storeBits(data, type, index++, value.bitcastToAPInt().getZExtValue());
      else
        for (const APInt &value : elements.getValues<APInt>())
          storeBits(data, type, index++, value.getZExtValue());
    });
  });
}
