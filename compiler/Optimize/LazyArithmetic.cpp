//===- LazyArithmetic.cpp - Recipes that compute elements -----------------===//
//
// `foldConstants` defines every function. Those that whole weights go through,
// to be scaled, widened or dequantised, also have a plain loop here.
//
//===----------------------------------------------------------------------===//

#include "compiler/Builder/Number.h"
#include "compiler/Optimize/LazyArray.h"

#include <cstring>

using namespace ingot;

namespace {

/// Evenly spaced elements, of any alignment.
struct Row {
  const char *data;
  /// In bytes.
  int64_t step;

  template <class T>
  T get(int64_t i) const {
    T value;
    std::memcpy(&value, data + i * step, sizeof(T));
    return value;
  }
  Number getNumber(DType type, int64_t i) const {
    return Number::ofBits(
        type, graph::loadBits({data + i * step, getByteWidth(type)}, type, 0));
  }
};

/// Computes one row of results from a row of each operand.
using RowFunction = std::function<void(ArrayRef<Row>, MutableArrayRef<char>)>;

} // namespace

template <class T>
static MutableArrayRef<T> viewAs(MutableArrayRef<char> data) {
  return {reinterpret_cast<T *>(data.data()), data.size() / sizeof(T)};
}

template <class T, class Function>
static RowFunction combineWith(Function function) {
  return [=](ArrayRef<Row> rows, MutableArrayRef<char> data) {
    Row x = rows[0], y = rows[1];
    int64_t i = 0;
    for (T &result : viewAs<T>(data)) {
      result = function(x.get<T>(i), y.get<T>(i));
      ++i;
    }
  };
}

template <class From, class To, class Function>
static RowFunction convertWith(Function function) {
  return [=](ArrayRef<Row> rows, MutableArrayRef<char> data) {
    Row x = rows[0];
    int64_t i = 0;
    for (To &result : viewAs<To>(data))
      result = function(x.get<From>(i++));
  };
}

/// Casts a type of one or two bytes through a table of all its values.
template <class Bits>
static RowFunction widenByTable(DType from, DType to) {
  std::vector<uint32_t> table(size_t{1} << (8 * sizeof(Bits)));
  for (auto [bits, entry] : llvm::enumerate(table))
    entry = foldConstants(
                Fn::Cast, to,
                Number::ofBits(from, from == DType::Bool ? bits != 0 : bits))
                .getBits();
  return [table = std::move(table)](ArrayRef<Row> rows,
                                    MutableArrayRef<char> data) {
    Row x = rows[0];
    int64_t i = 0;
    for (uint32_t &result : viewAs<uint32_t>(data))
      result = table[x.get<Bits>(i++)];
  };
}

template <class T>
static RowFunction findArithmetic(Fn fn) {
  switch (fn) {
  case Fn::Add:
    return combineWith<T>(std::plus<T>());
  case Fn::Sub:
    return combineWith<T>(std::minus<T>());
  case Fn::Mul:
    return combineWith<T>(std::multiplies<T>());
  default:
    return nullptr;
  }
}

static RowFunction findFastFunction(Fn fn, DType from, DType to,
                                    int64_t count) {
  if (getByteWidth(to) != 4)
    return nullptr;
  if (fn == Fn::Div && to == DType::F32)
    return combineWith<float>(std::divides<>());
  if (fn != Fn::Cast)
    return to == DType::F32 ? findArithmetic<float>(fn)
                            : findArithmetic<uint32_t>(fn);
  if (from == DType::I32 && to == DType::F32)
    return convertWith<int32_t, float>(
        [](int32_t x) { return static_cast<float>(x); });
  if (getByteWidth(from) == 1)
    return widenByTable<uint8_t>(from, to);
  if (getByteWidth(from) == 2 && count > UINT16_MAX)
    return widenByTable<uint16_t>(from, to);
  return nullptr;
}

static RowFunction getFunction(Fn fn, DType type,
                               ArrayRef<LazyArray> operands) {
  if (RowFunction fast = findFastFunction(fn, operands.back().type, type,
                                          operands.back().getCount()))
    return fast;
  auto types =
      llvm::map_to_vector(operands, [](const LazyArray &a) { return a.type; });
  return [=](ArrayRef<Row> rows, MutableArrayRef<char> data) {
    SmallVector<Number, 3> numbers(rows.size());
    for (int64_t i : llvm::seq(std::ssize(data) / getByteWidth(type))) {
      for (auto [number, row, from] : llvm::zip(numbers, rows, types))
        number = row.getNumber(from, i);
      graph::storeBits(data, type, i,
                       foldConstants(fn, type, numbers).getBits());
    }
  };
}

LazyArray ingot::applyToArrays(Fn fn, DType type, ArrayRef<LazyArray> given) {
  SmallVector<LazyArray, 3> operands(given);
  // Reading across the rows of a transposed operand would miss the cache.
  for (LazyArray &operand : operands)
    if (!operand.strides.empty() && !llvm::is_contained(operand.strides, 0))
      operand = operand.reshape(operand.shape);
  mergeAxes(operands);

  auto produce = [=] {
    // Reading first lets each operand's own temporaries go before the result
    // takes its room.
    auto sources = llvm::map_to_vector(operands, [](const LazyArray &operand) {
      return operand.blob->read();
    });
    const Sizes &shape = operands.front().shape;
    size_t rowBytes = shape.back() * getByteWidth(type);
    RowFunction function = getFunction(fn, type, operands);
    auto fill = [&](MutableArrayRef<char> data) {
      SmallVector<Row, 3> rows(operands.size());
      forEachOffset(operands, shape.size() - 1, [&](ArrayRef<int64_t> offsets) {
        for (auto [row, operand, source, offset] :
             llvm::zip(rows, operands, sources, offsets)) {
          int64_t width = getByteWidth(operand.type);
          row = {source.data.data() + offset * width,
                 operand.strides.back() * width};
        }
        function(rows, data.take_front(rowBytes));
        data = data.drop_front(rowBytes);
      });
    };
    return Bytes::create(operands.front().getCount() * getByteWidth(type),
                         fill);
  };
  return LazyArray::ofDense(
      type, given.front().shape,
      std::make_shared<Blob>(given.front().getCount() * getByteWidth(type),
                             produce));
}

static Number combine(Fn fn, DType type, Row row, int64_t count) {
  if (fn == Fn::Add && type == DType::F32) {
    double sum = 0;
    for (int64_t i = 0; i < count; ++i)
      sum += row.get<float>(i);
    return Number::ofReal(type, sum);
  }
  Number result = Number::getIdentity(fn, type);
  for (int64_t i = 0; i < count; ++i)
    result = foldConstants(fn, type, {result, row.getNumber(type, i)});
  return result;
}

LazyArray ingot::reduceArray(Fn fn, const LazyArray &input,
                             ArrayRef<int64_t> axes) {
  Sizes shape = input.shape, order;
  int64_t length = 1;
  for (int64_t axis : llvm::seq(std::ssize(shape))) {
    if (llvm::is_contained(axes, axis))
      length *= std::exchange(shape[axis], 1);
    else
      order.push_back(axis);
  }
  llvm::append_range(order, axes);
  LazyArray rows = input.transpose(order);
  return LazyArray::ofRecipe(
      input.type, shape, [=](MutableArrayRef<char> data) {
        Bytes source = rows.readDense();
        int64_t width = getByteWidth(rows.type);
        for (int64_t i : llvm::seq(std::ssize(data) / width)) {
          Row row{source.data.data() + i * length * width, width};
          graph::storeBits(data, rows.type, i,
                           combine(fn, rows.type, row, length).getBits());
        }
      });
}

LazyArray ingot::multiplyArrays(const LazyArray &lhs, const LazyArray &rhs) {
  int64_t depth = rhs.shape[0], columns = rhs.shape[1];
  Sizes shape = lhs.shape;
  shape.back() = columns;
  return LazyArray::ofRecipe(
      DType::F32, shape, [=](MutableArrayRef<char> data) {
        Bytes left = lhs.readDense(), right = rhs.readDense();
        Row x{left.data.data(), sizeof(float)},
            y{right.data.data(), sizeof(float)};
        MutableArrayRef<float> result = viewAs<float>(data);
        for (int64_t i : llvm::seq(std::ssize(result) / columns)) {
          float *sums = &result[i * columns];
          for (int64_t k = 0; k < depth; ++k) {
            auto factor = x.get<float>(i * depth + k);
            for (int64_t j = 0; j < columns; ++j)
              sums[j] += factor * y.get<float>(k * columns + j);
          }
        }
      });
}
