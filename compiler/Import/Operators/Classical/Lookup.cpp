//===- Lookup.cpp - Finding values among constants ------------------------===//

#include "compiler/Import/Operators/Classical/Lookup.h"

#include <cmath>

using namespace ingot;
using Index = GraphBuilder::Index;

/// By binary search. `Key` is int64_t or double.
template <class Key>
static Expr search(Expr x, const std::map<Key, int64_t> &entries,
                   int64_t absent) {
  GraphBuilder &b = x.getBuilder();
  if (entries.empty())
    return b.splat(Number::ofInteger(DType::I64, absent), x.getShape());
  auto keyList = llvm::to_vector_of<Key>(llvm::make_first_range(entries));
  Expr keys;
  if constexpr (std::is_integral_v<Key>)
    keys = makeIntegers(b, DType::I64, keyList);
  else
    keys = makeReals(b, DType::F64, keyList);
  Expr numbers = makeIntegers(
      b, DType::I64, llvm::to_vector(llvm::make_second_range(entries)));
  x = b.cast(x, keys.getType());

  return b.generate(x.getShape(), [&](Index index) {
    auto bind = [&](Expr position) {
      return b.bind(position, b.dim(0), keys.getSize(0) - 1);
    };
    Expr wanted = x[index], low = b.scalar(b.dim(0));
    for (int64_t left = std::ssize(entries); left > 1; left -= left / 2) {
      Expr middle = low + b.dim(left / 2);
      low = select(le(keys[bind(middle)], wanted), middle, low);
    }
    Dim found = bind(low);
    Expr isThere = eq(keys[found], wanted), number = numbers[found];
    return select(isThere, number, b.scalar(b.dim(absent)));
  });
}

Expr ingot::lookUp(Expr x, const std::map<int64_t, int64_t> &entries,
                   int64_t absent) {
  GraphBuilder &b = x.getBuilder();
  if (x.getType() == DType::String)
    x = b.convert(Fn::Bitcast, x, DType::I32);
  if (entries.empty())
    return search(x, entries, absent);
  // Keys that lie close together, as a list of strings does, index a table.
  int64_t low = entries.begin()->first, high = entries.rbegin()->first;
  auto isSmall = [](int64_t key) { return llvm::isInt<32>(key); };
  if (!isSmall(low) || !isSmall(high) || high - low > 4 * std::ssize(entries) ||
      !llvm::all_of(llvm::make_second_range(entries), isSmall))
    return search(x, entries, absent);

  SmallVector<int64_t> list(high - low + 2, absent);
  for (auto [key, number] : entries)
    list[key - low] = number;
  Expr table = makeIntegers(b, DType::I32, list);
  Dim last = b.dim(high - low + 1);
  return b.generate(x.getShape(), [&](Index index) {
    Expr key = b.cast(x[index], DType::I64);
    Expr isWithin = ge(key, b.dim(low)) & le(key, b.dim(high));
    Expr position = select(isWithin, key - b.dim(low), b.scalar(last));
    return b.cast(table[b.bind(position, b.dim(0), last)], DType::I64);
  });
}

Expr ingot::findPositions(Expr x, ArrayRef<Number> keys, int64_t absent,
                          Repeated repeated) {
  DType type = x.getType();
  if (!keys.empty() && (isFloat(type) != isFloat(keys[0].getType()) ||
                        isInteger(type) != isInteger(keys[0].getType())))
    x.getBuilder().fail("looks " + getName(type) + " up among keys of " +
                        getName(keys[0].getType()));
  std::map<int64_t, int64_t> integers;
  std::map<double, int64_t> reals;
  int64_t ofNaN = absent, count = std::ssize(keys);
  for (int64_t turn : llvm::seq(count)) {
    int64_t i = repeated == Repeated::Last ? turn : count - 1 - turn;
    if (!isFloat(type))
      integers[keys[i].getInteger()] = i;
    else if (std::isnan(keys[i].getReal()))
      ofNaN = i;
    else
      reals[keys[i].getReal()] = i;
  }
  if (!isFloat(type))
    return lookUp(x, integers, absent);
  Expr positions = search(x, reals, absent);
  return ofNaN == absent
             ? positions
             : select(ne(x, x), static_cast<double>(ofNaN), positions);
}
