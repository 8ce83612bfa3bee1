//===- MicrosoftBlocks.cpp - Weights quantised in blocks ------------------===//
//
// These operators pack their weights into bytes. Unpacked, they take the form
// of a blocked DequantizeLinear of a 2-, 4- or 8-bit tensor.
//
//===----------------------------------------------------------------------===//

#include "compiler/Builder/WeightFormat.h"
#include "compiler/Import/Operators/Layers/Quantization.h"

using namespace ingot;

static DType getPackedType(Node &n) {
  int64_t bits = n.getInt("bits", 4);
  if (bits != 2 && bits != 4 && bits != 8)
    n.fail("takes weights of 2, 4 or 8 bits, not " + Twine(bits));
  if (bits == 8)
    return DType::U8;
  return bits == 4 ? DType::U4 : DType::U2;
}

static BlobRef unpackBlob(const BlobRef &packed, unsigned bits) {
  size_t perByte = 8 / bits, size = packed->getSize() * perByte;
  return std::make_shared<Blob>(size, [=] {
    Bytes bytes = packed->read();
    return Bytes::create(size, [&](MutableArrayRef<char> data) {
      char *next = data.data();
      for (char byte : bytes.data)
        for (unsigned shift = 0; shift < 8; shift += bits)
          *next++ = static_cast<char>(static_cast<uint8_t>(byte) >> shift &
                                      ((1U << bits) - 1));
    });
  });
}

/// Splits each byte into elements of `type`, the low bits first. `shape` is
/// that of the result, whose rows start on a byte.
static Expr unpack(Expr packed, DType type, ArrayRef<Dim> shape) {
  GraphBuilder &b = packed.getBuilder();
  if (packed.getType() != DType::U8)
    b.fail("needs packed bytes, not " + getName(packed.getType()));
  unsigned bits = getBitWidth(type);
  int64_t perByte = 8 / bits, last = std::ssize(shape) - 1;
  Shape padded(shape);
  padded[last] = ceilDiv(shape[last], perByte) * perByte;
  b.require(eq(packed.getCount() * perByte, product(b.getContext(), padded)),
            Message() << "unpacks the bytes " << packed.getShape() << " into "
                      << shape << " of " << getName(type));

  Expr elements = packed;
  auto constant = packed.getValue().getDefiningOp<graph::ConstantOp>();
  if (perByte > 1 && constant) {
    int64_t count = packed.getCount().getConstantTerm() * perByte;
    elements = b.constant(type, count, unpackBlob(constant.getBlob(), bits),
                          "unpacked");
  } else if (perByte > 1) {
    Expr bytes = b.reshape(packed, {packed.getCount(), b.dim(1)});
    Expr shifts = b.iota(DType::I32, b.dim(perByte), 0) * bits;
    Expr shifted = apply(Fn::ShiftRight, b.cast(bytes, DType::I32), shifts);
    elements = b.cast(shifted & ((1U << bits) - 1), type);
  }
  return b.slice(b.reshape(elements, padded), last, b.dim(0), shape[last]);
}

/// The zero point of packed weights that give none.
static Expr getMiddle(GraphBuilder &b, DType type) {
  return b.splat(type, 1U << (getBitWidth(type) - 1));
}

static Expr importMatMulNBits(Node &n, GraphBuilder &b) {
  // A lower bound on accuracy, which float32 always meets.
  constexpr int64_t eightBits = 4;
  bool roundsInput = n.getInt("accuracy_level", 0) == eightBits;
  DType type = getPackedType(n);
  int64_t blockSize = n.getInt("block_size");
  if (blockSize < 16 || !llvm::isPowerOf2_64(blockSize))
    n.fail("needs a block size that is a power of two from 16 on, not " +
           Twine(blockSize));
  Dim depth = b.dim(n.getInt("K")), width = b.dim(n.getInt("N"));
  Shape blocks = {width, ceilDiv(depth, blockSize)};
  Expr values = unpack(n.input(1), type, {width, blocks[1] * blockSize});
  values = b.slice(values, 1, b.dim(0), depth);

  auto spread = [&](Expr parameter) {
    b.require(eq(parameter.getCount(), blocks[0] * blocks[1]),
              Message() << "has scales or zero points of shape "
                        << parameter.getShape() << " for " << blocks
                        << " blocks");
    parameter = b.reshape(parameter, blocks);
    if (Expr groups = n.optionalInput(4))
      return b.gather(parameter, requireShape(groups, depth, "a g_idx"), 1);
    return perBlock(parameter, values, 1, blockSize);
  };
  Quantized weights{values, spread(n.input(2)), n.optionalInput(3)};
  if (!weights.zero) {
    weights.zero = getMiddle(b, type);
  } else if (isFloat(weights.zero.getType())) {
    weights.values = b.cast(values, DType::F32);
    weights.zero = spread(weights.zero);
  } else {
    weights.zero = spread(unpack(weights.zero, type, blocks));
  }

  Expr y = b.matmul(n.input(0), b.transpose(weights.dequantize(), {1, 0}));
  if (auto product = graph::skipViews(y).getDefiningOp<graph::MatMulOp>();
      product && roundsInput)
    product->setAttr(roundsInputAttribute, b.getUnitAttr());
  Expr bias = n.optionalInput(5);
  return bias ? y + requireShape(bias, width, "a bias") : y;
}

/// The values that the 16 codes of FP4 and of NF4 stand for.
constexpr double codeBooks[2][16] = {
    {0, 1. / 192, 2. / 3, 1, 1. / 3, 0.5, 1. / 6, 0.25, -0., -1. / 192, -2. / 3,
     -1, -1. / 3, -0.5, -1. / 6, -0.25},
    {-1, -0.69619280, -0.52507305, -0.39491749, -0.28444138, -0.18477343,
     -0.09105004, 0, 0.07958030, 0.16093020, 0.24611230, 0.33791524, 0.44070983,
     0.56261700, 0.72295684, 1}};

static Expr importMatMulBnb4(Node &n, GraphBuilder &b) {
  n.ignore("training_mode");
  int64_t kind = n.getInt("quant_type"), blockSize = n.getInt("block_size");
  if (kind != 0 && kind != 1)
    n.fail("has a quant_type of " + Twine(kind) + ", and knows 0 and 1");
  if (blockSize < 1)
    n.fail("has a block size of " + Twine(blockSize));
  Shape shape = b.dims({n.getInt("N"), n.getInt("K")});
  Dim count = shape[0] * shape[1], bytes = ceilDiv(count, 2);
  // The high half of a byte comes first, and blocks run across the rows.
  Expr codes = flip(unpack(n.input(1), DType::U4, {bytes, b.dim(2)}), 1);
  codes = b.slice(b.reshape(codes, 2 * bytes), 0, b.dim(0), count);
  Expr values = b.gather(makeReals(b, DType::F32, codeBooks[kind]),
                         b.cast(codes, DType::I32), 0);
  Expr scales = requireShape(n.input(2), ceilDiv(count, blockSize), "scales");
  Expr weights =
      b.reshape(values * perBlock(scales, values, 0, blockSize), shape);
  return b.matmul(n.input(0), n.getFlag("transB", true)
                                  ? b.transpose(weights, {1, 0})
                                  : weights);
}

static Expr importGatherBlockQuantized(Node &n, GraphBuilder &b) {
  Expr values = n.inputOfMinRank(0, 1), indices = n.input(1);
  int64_t rank = values.getRank(), blockSize = n.getInt("block_size", 128);
  Expr scale = n.input(2, rank), zero = n.optionalInput(3);
  int64_t axis = n.normalizeAxis(n.getInt("gather_axis", 0), rank);
  int64_t blockAxis = n.normalizeAxis(n.getInt("quantize_axis", 1), rank);

  DType type = getPackedType(n);
  bool isPacked = values.getType() == DType::U8;
  if (isPacked) {
    Shape shape = values.getShape();
    shape.back() = shape.back() * (8 / getBitWidth(type));
    values = unpack(values, type, shape);
    zero = zero ? unpack(zero, type, scale.getShape()) : Expr();
  }

  // Gathering first keeps the table at its size.
  Expr picked = b.gather(values, indices, axis);
  auto spread = [&](Expr parameter) {
    if (axis == blockAxis)
      return b.gather(perBlock(parameter, values, axis, blockSize), indices,
                      axis);
    int64_t moved = blockAxis + (blockAxis > axis ? indices.getRank() - 1 : 0);
    return perBlock(b.gather(parameter, indices, axis), picked, moved,
                    blockSize);
  };
  Quantized rows{picked, spread(scale), {}};
  if (zero)
    rows.zero = spread(requireShape(zero, scale.getShape(), "a zero point"));
  else if (isPacked)
    rows.zero = getMiddle(b, type);
  return rows.dequantize();
}

namespace ingot {
void addMicrosoftBlocksOperators(OperatorTable &table) {
  table.add("com.microsoft.MatMulNBits", importMatMulNBits);
  table.add("com.microsoft.MatMulBnb4", importMatMulBnb4)
      .note("The weights are stored in float32.");
  table.add("com.microsoft.GatherBlockQuantized", importGatherBlockQuantized);
}
} // namespace ingot
