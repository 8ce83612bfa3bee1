//===- Packing.cpp - Small codes in a stream of bits ----------------------===//

#include "compiler/Import/Operators/Support.h"

using namespace ingot;
using Index = GraphBuilder::Index;

namespace {
/// Each group of codes is the digits of one number, which takes `bits` bits.
struct Grouping {
  explicit Grouping(Node &n);

  /// The worth of each digit of a group, in int64.
  Expr getWorths(GraphBuilder &b) const {
    return makeIntegers(b, DType::I64, worths);
  }
  Dim countWords(Dim codes, int64_t wordBits) const {
    return ceilDiv(ceilDiv(codes, std::ssize(worths)) * bits, wordBits);
  }

  int64_t radix = 0, bits = 0;
  SmallVector<int64_t> worths;
};
} // namespace

Grouping::Grouping(Node &n) {
  bool isBinary = n.has("bits");
  int64_t size = isBinary ? 1 : n.getInt("group_size");
  radix = isBinary ? int64_t{1} << std::clamp<int64_t>(n.getInt("bits"), 0, 9)
                   : n.getInt("radix");
  if (radix < 2 || radix > 256 || size < 1)
    n.fail("needs codes of 2 to 256 values, in groups of one or more");
  int64_t count = 1;
  while (std::ssize(worths) < size) {
    worths.push_back(count);
    if (llvm::MulOverflow(count, radix, count))
      n.fail("has groups that do not fit in 63 bits");
  }
  bits = llvm::Log2_64_Ceil(count);
}

/// Cuts the last axis, whose elements are `from` bits each of one stream, into
/// `count` elements of `to` bits. Zeros follow the stream. All is int64.
static Expr regroupBits(Expr x, int64_t from, int64_t to, Dim count) {
  GraphBuilder &b = x.getBuilder();
  int64_t last = x.getRank() - 1;
  Expr merged = b.generate(withEntry(x.getShape(), last, count), [&](Index i) {
    Dim start = i[last] * to;
    Dim end = min(ceilDiv(start + to, from), x.getSize(last));
    return b.fold(Fn::Or, floorDiv(start, from), end, [&](Index k) {
      Dim place = k[0] * from - start;
      Expr part = apply(Fn::ShiftRight, x[withEntry(i, last, k[0])],
                        b.scalar(max(-place, 0)));
      return apply(Fn::ShiftLeft, part, b.scalar(max(place, 0)));
    });
  });
  return merged &
         b.dim(static_cast<int64_t>(llvm::maskTrailingOnes<uint64_t>(to)));
}

static int64_t getWordBits(Node &n, DType type) {
  if (type != DType::U8 && type != DType::U32)
    n.fail("stores codes in uint8 or uint32, not in " + getName(type));
  return getBitWidth(type);
}

static Expr importPack(Node &n, GraphBuilder &b) {
  Grouping grouping(n);
  Expr x = n.inputOfMinRank(0, 1);
  if (x.getType() != DType::U8)
    n.fail("packs uint8, not " + getName(x.getType()));
  int64_t last = x.getRank() - 1, axis = n.getAxis(x.getRank(), -1);
  DType type = n.getDType("output_type", DType::U8);
  int64_t wordBits = getWordBits(n, type), size = std::ssize(grouping.worths);

  x = b.cast(b.moveAxis(x, axis, last), DType::I64);
  Dim codes = x.getSize(last), groups = ceilDiv(codes, size);
  Shape none(x.getRank(), b.dim(0));
  x = b.pad(x, b.like(x, 0.0), none,
            withEntry(none, last, groups * size - codes));
  x = b.reshape(x, join(withEntry(x.getShape(), last, groups), b.dim(size)));
  x = squeeze(b.reduce(Fn::Add, x * grouping.getWorths(b), last + 1), last + 1);
  x = regroupBits(x, grouping.bits, wordBits,
                  grouping.countWords(codes, wordBits));
  return b.moveAxis(b.cast(x, type), last, axis);
}

static Expr importUnpack(Node &n, GraphBuilder &b) {
  Grouping grouping(n);
  Expr x = n.inputOfMinRank(0, 1);
  int64_t last = x.getRank() - 1, axis = n.getAxis(x.getRank(), -1);
  int64_t wordBits = getWordBits(n, x.getType()),
          size = std::ssize(grouping.worths);
  Dim codes = bindSingle(n.input(1), "a count"), groups = ceilDiv(codes, size);
  b.require(ge(codes, 0) &
                eq(x.getSize(axis), grouping.countWords(codes, wordBits)),
            Message() << "unpacks " << codes << " codes from "
                      << x.getSize(axis) << " words");

  x = regroupBits(b.cast(b.moveAxis(x, axis, last), DType::I64), wordBits,
                  grouping.bits, groups);
  Expr digits = unsqueeze(x, last + 1) / grouping.getWorths(b);
  digits = apply(Fn::Rem, digits, b.like(digits, b.dim(grouping.radix)));
  digits = b.reshape(digits, withEntry(x.getShape(), last, groups * size));
  return b.moveAxis(b.cast(b.slice(digits, last, b.dim(0), codes), DType::U8),
                    last, axis);
}

namespace ingot {
void addPackingOperators(OperatorTable &table) {
  table.add("Pack", importPack).scalar();
  table.add("Unpack", importUnpack).sizedBy({1}).scalar();
}
} // namespace ingot
