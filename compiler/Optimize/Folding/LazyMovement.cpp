//===- LazyMovement.cpp - Recipes that move elements ----------------------===//

#include "compiler/Optimize/Folding/LazyArray.h"

#include <cstring>
#include <numeric>

using namespace ingot;

static int64_t multiply(ArrayRef<int64_t> sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), int64_t{1},
                         std::multiplies());
}

LazyArray LazyArray::ofDense(DType type, ArrayRef<int64_t> shape,
                             BlobRef blob) {
  LazyArray array{type, std::move(blob), Sizes(shape), Sizes(shape.size())};
  for (size_t axis = 0; axis < shape.size(); ++axis)
    array.strides[axis] = multiply(shape.drop_front(axis + 1));
  return array;
}

LazyArray LazyArray::ofRecipe(DType type, ArrayRef<int64_t> shape,
                              std::function<void(MutableArrayRef<char>)> fill) {
  int64_t size = multiply(shape) * getByteWidth(type);
  auto produce = [size, fill = std::move(fill)] {
    return size == 0 ? Bytes() : Bytes::create(size, fill);
  };
  return ofDense(type, shape, std::make_shared<Blob>(size, produce));
}

int64_t LazyArray::getCount() const { return multiply(shape); }

bool LazyArray::isContiguous() const {
  LazyArray merged = *this;
  mergeAxes(merged);
  return merged.strides == Sizes{1};
}

LazyArray LazyArray::broadcast(ArrayRef<int64_t> to) const {
  LazyArray result = *this;
  for (auto [size, stride, whole] : llvm::zip(result.shape, result.strides, to))
    if (std::exchange(size, whole) != whole)
      stride = 0;
  return result;
}

LazyArray LazyArray::reshape(ArrayRef<int64_t> to) const {
  return ofDense(type, to, getDense());
}

LazyArray LazyArray::transpose(ArrayRef<int64_t> permutation) const {
  LazyArray result = *this;
  for (auto [axis, from] : llvm::enumerate(permutation)) {
    result.shape[axis] = shape[from];
    result.strides[axis] = strides[from];
  }
  return result;
}

LazyArray LazyArray::slice(ArrayRef<int64_t> starts, ArrayRef<int64_t> sizes,
                           ArrayRef<int64_t> steps) const {
  LazyArray result = *this;
  result.shape.assign(sizes.begin(), sizes.end());
  for (auto [stride, start, step] : llvm::zip(result.strides, starts, steps)) {
    result.offset += start * stride;
    stride *= step;
  }
  return result;
}

void ingot::mergeAxes(MutableArrayRef<LazyArray> arrays) {
  for (LazyArray &array : arrays) {
    array.shape.push_back(1);
    array.strides.push_back(1);
  }
  const Sizes &shape = arrays.front().shape;
  for (size_t axis = shape.size() - 1; axis-- > 0;) {
    size_t next = axis + 1;
    auto follows = [&](const LazyArray &array) {
      return array.strides[axis] == array.strides[next] * array.shape[next];
    };
    bool replacesNext = shape[axis] != 1 && shape[next] == 1;
    if (shape[axis] != 1 && !replacesNext && !llvm::all_of(arrays, follows))
      continue;
    for (LazyArray &array : arrays) {
      array.shape[next] *= array.shape[axis];
      array.shape.erase(array.shape.begin() + axis);
      array.strides.erase(array.strides.begin() + (replacesNext ? next : axis));
    }
  }
}

void ingot::forEachOffset(ArrayRef<LazyArray> arrays, size_t rank,
                          function_ref<void(ArrayRef<int64_t>)> visit) {
  ArrayRef<int64_t> shape = ArrayRef(arrays.front().shape).take_front(rank);
  Sizes index(rank, 0), offsets;
  for (const LazyArray &array : arrays)
    offsets.push_back(array.offset);
  for (int64_t left = multiply(shape); left > 0; --left) {
    visit(offsets);
    for (size_t axis = rank; axis-- > 0;) {
      bool wraps = index[axis] + 1 == shape[axis];
      int64_t moves = wraps ? -index[axis] : 1;
      index[axis] += moves;
      for (size_t i = 0; i < arrays.size(); ++i)
        offsets[i] += moves * arrays[i].strides[axis];
      if (!wraps)
        break;
    }
  }
}

/// Copies the last two axes in tiles, so that a transpose uses whole cache
/// lines on both sides.
template <int64_t Width>
static void copyPlane(const LazyArray &from, const char *source,
                      const LazyArray &to, char *target) {
  constexpr int64_t tile = 16;
  size_t row = from.shape.size() - 2, column = row + 1;
  int64_t rows = from.shape[row], columns = from.shape[column];
  int64_t sourceRow = from.strides[row] * Width;
  int64_t targetRow = to.strides[row] * Width;
  int64_t sourceStep = from.strides[column] * Width;
  int64_t targetStep = to.strides[column] * Width;
  for (int64_t top = 0; top < rows; top += tile)
    for (int64_t left = 0; left < columns; left += tile)
      for (int64_t i = top; i < std::min(top + tile, rows); ++i)
        for (int64_t j = left, end = std::min(left + tile, columns); j < end;
             ++j)
          std::memcpy(target + i * targetRow + j * targetStep,
                      source + i * sourceRow + j * sourceStep, Width);
}

static void copyDensely(const LazyArray &input, MutableArrayRef<char> target) {
  Bytes source = input.blob->read();
  int64_t width = getByteWidth(input.type);
  LazyArray sides[] = {input,
                       LazyArray::ofDense(input.type, input.shape, nullptr)};
  const auto &[from, to] = sides;
  mergeAxes(sides);
  if (from.strides.back() == 1 && to.strides.back() == 1)
    return forEachOffset(sides, from.shape.size() - 1,
                         [&](ArrayRef<int64_t> at) {
                           std::memcpy(target.data() + at[1] * width,
                                       source.data.data() + at[0] * width,
                                       from.shape.back() * width);
                         });

  // The rows of a plane run along the axis that is densest in the source.
  for (LazyArray &side : sides) {
    side.shape.insert(side.shape.begin(), 1);
    side.strides.insert(side.strides.begin(), INT32_MAX);
  }
  auto order = llvm::to_vector(llvm::seq<int64_t>(std::ssize(from.shape)));
  std::stable_sort(order.begin(), order.end() - 1, [&](int64_t x, int64_t y) {
    return std::abs(sides[0].strides[x]) > std::abs(sides[0].strides[y]);
  });
  for (LazyArray &side : sides)
    side = side.transpose(order);
  constexpr std::array copiers = {copyPlane<1>, copyPlane<2>, copyPlane<4>,
                                  copyPlane<8>};
  forEachOffset(sides, order.size() - 2, [&](ArrayRef<int64_t> at) {
    copiers[llvm::Log2_64(width)](sides[0], source.data.data() + at[0] * width,
                                  sides[1], target.data() + at[1] * width);
  });
}

BlobRef LazyArray::getDense() const {
  int64_t width = getByteWidth(type);
  int64_t start = offset * width, size = getCount() * width;
  if (size == 0 || !isContiguous())
    return ofRecipe(type, shape,
                    [from = *this](MutableArrayRef<char> data) {
                      copyDensely(from, data);
                    })
        .blob;
  if (size == blob->getSize())
    return blob;
  return std::make_shared<Blob>(size, [whole = blob, start, size] {
    Bytes bytes = whole->read();
    return Bytes{bytes.data.slice(start, size), bytes.owner};
  });
}

LazyArray LazyArray::evaluate() const {
  Bytes bytes = readDense();
  return ofDense(type, shape, std::make_shared<Blob>(bytes.data.size(), [=] {
                   return bytes;
                 }));
}
