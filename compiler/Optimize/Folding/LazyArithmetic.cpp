//===- LazyArithmetic.cpp - Recipes that compute elements -----------------===//
//
// `foldConstants` defines every function. Those that whole weights go through,
// to be scaled, widened or dequantised, also have a plain loop here.
//
//===----------------------------------------------------------------------===//

#include "compiler/Optimize/Folding/LazyArray.h"

using namespace ingot;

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

template <class From, class To>
static void convert(ArrayRef<Row> rows, MutableArrayRef<char> data) {
  Row x = rows[0];
  int64_t i = 0;
  for (To &result : viewAs<To>(data))
    result = static_cast<To>(x.get<From>(i++));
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
    return fn == Fn::Div && std::is_floating_point_v<T>
               ? combineWith<T>(std::divides<T>())
               : nullptr;
  }
}

static RowFunction findFastFunction(Fn fn, DType from, DType to,
                                    int64_t count) {
  if (to == DType::F64)
    return fn == Fn::Cast && from == DType::F32 ? convert<float, double>
                                                : findArithmetic<double>(fn);
  if (getByteWidth(to) != 4)
    return nullptr;
  if (fn != Fn::Cast)
    return to == DType::F32 ? findArithmetic<float>(fn)
                            : findArithmetic<uint32_t>(fn);
  if (to == DType::F32 && (from == DType::I32 || from == DType::F64))
    return from == DType::I32 ? convert<int32_t, float>
                              : convert<double, float>;
  if (getByteWidth(from) == 1)
    return widenByTable<uint8_t>(from, to);
  if (getByteWidth(from) == 2 && count > UINT16_MAX)
    return widenByTable<uint16_t>(from, to);
  return nullptr;
}

RowFunction ingot::getRowFunction(Fn fn, DType type, SmallVector<DType> types,
                                  int64_t count) {
  if (RowFunction fast = findFastFunction(fn, types.back(), type, count))
    return fast;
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
  for (LazyArray &operand : operands)
    operand = operand.inRows();
  mergeAxes(operands);

  auto produce = [=] {
    // Reading first lets each operand's own temporaries go before the result
    // takes its room.
    auto sources = llvm::map_to_vector(operands, [](const LazyArray &operand) {
      return operand.blob->read();
    });
    const Sizes &shape = operands.front().shape;
    size_t rowBytes = shape.back() * getByteWidth(type);
    RowFunction function = getRowFunction(
        fn, type, llvm::map_to_vector(operands, std::mem_fn(&LazyArray::type)),
        operands.back().getCount());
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
