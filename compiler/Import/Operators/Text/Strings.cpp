//===- Strings.cpp - Moving, comparing and converting strings -------------===//

#include "compiler/Import/Operators/Text/Text.h"

using namespace ingot;
using rt::Function;

Expr ingot::getStringInput(Node &n, size_t index) {
  Expr x = n.input(index);
  if (x.getType() != DType::String)
    n.fail("needs strings, but gets " + getName(x.getType()));
  return x;
}

Expr ingot::makeStrings(Node &n, Function function,
                        ArrayRef<CallArgument> arguments, ArrayRef<Dim> shape) {
  GraphBuilder &b = n.getBuilder();
  n.noteNewStrings();
  return b.call(function, arguments,
                Type(b.getTensorType(DType::String, shape)))[0];
}

Expr ingot::castText(Node &n, Expr x, DType type, bool isFixed) {
  GraphBuilder &b = n.getBuilder();
  bool formats = type == DType::String;
  DType numeric = formats ? x.getType() : type;
  DType wide = isFloat(numeric) ? DType::F64 : DType::I64;
  Dim count = x.getCount(), hasSign = b.dim(numeric != DType::U64);
  if (formats)
    return makeStrings(
        n, isFloat(numeric) ? Function::FormatReals : Function::FormatIntegers,
        {b.cast(x, wide), count, isFloat(numeric) ? b.dim(isFixed) : hasSign},
        x.getShape());
  Type result = b.getTensorType(wide, x.getShape());
  return b.cast(
      isFloat(numeric)
          ? b.call(Function::ParseReals, {x, count}, result)[0]
          : b.call(Function::ParseIntegers, {x, count, hasSign}, result)[0],
      type);
}

static std::pair<Expr, Expr> getBroadcastInputs(Node &n, GraphBuilder &b) {
  Expr x = n.input(0), y = n.input(1);
  Shape shape = b.requireBroadcast({x.getShape(), y.getShape()});
  return {b.broadcast(x, shape), b.broadcast(y, shape)};
}

/// Only a constant's number is sure to be that of every equal string.
static bool needsCharacters(Expr x) {
  return x.getType() == DType::String &&
         !graph::skipViews(x).getDefiningOp<graph::ConstantOp>();
}

static Expr importMurmurHash(Node &n, GraphBuilder &b) {
  Expr x = n.input(0), hashes;
  Dim seed = b.dim(static_cast<uint32_t>(n.getInt("seed", 0)));
  Type result = b.getTensorType(DType::I32, x.getShape());
  int64_t width = getByteWidth(x.getType());
  if (x.getType() == DType::String)
    hashes = b.call(Function::HashStrings, {x, x.getCount(), seed}, result)[0];
  else if (width >= 4)
    hashes = b.call(Function::HashNumbers,
                    {x, x.getCount(), b.dim(width), seed}, result)[0];
  else
    n.fail("does not take a tensor of " + getName(x.getType()));
  return b.cast(hashes, n.getFlag("positive", true) ? DType::U32 : DType::I32);
}

namespace ingot {
void addStringsOperators(OperatorTable &table) {
  for (StringRef name : {"Cast",
                         "CastLike",
                         "CenterCropPad",
                         "Compress",
                         "Concat",
                         "DepthToSpace",
                         "Equal",
                         "Expand",
                         "Flatten",
                         "Gather",
                         "GatherElements",
                         "GatherND",
                         "Identity",
                         "Loop",
                         "Pad",
                         "Reshape",
                         "ReverseSequence",
                         "Scan",
                         "Scatter",
                         "ScatterElements",
                         "ScatterND",
                         "SequenceConstruct",
                         "SequenceInsert",
                         "Shape",
                         "Size",
                         "Slice",
                         "SpaceToDepth",
                         "Split",
                         "SplitToSequence",
                         "Squeeze",
                         "Tile",
                         "Transpose",
                         "Unsqueeze",
                         "Where",
                         "ai.onnx.ml.ArrayFeatureExtractor"})
    table.at(name).onStrings();

  auto &equal = table.at("Equal").build;
  equal = [compareNumbers = equal](Node &n, GraphBuilder &b) {
    if (!needsCharacters(n.input(0)) || !needsCharacters(n.input(1)))
      return compareNumbers(n, b);
    auto [x, y] = getBroadcastInputs(n, b);
    Type result = b.getTensorType(DType::Bool, x.getShape());
    n.setResult(
        0, b.call(Function::CompareStrings, {x, y, x.getCount()}, result)[0]);
  };
  table
      .add("StringConcat",
           [](Node &n, GraphBuilder &b) {
             auto [x, y] = getBroadcastInputs(n, b);
             return makeStrings(n, Function::JoinStrings, {x, y, x.getCount()},
                                x.getShape());
           })
      .onStrings();
  table.add("com.microsoft.MurmurHash3", importMurmurHash).onStrings();
}
} // namespace ingot
