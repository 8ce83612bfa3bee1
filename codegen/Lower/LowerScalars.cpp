//===- LowerScalars.cpp - Scalars on storage types ------------------------===//
//
// Integers lose their signedness, narrow floats become their bits, and a Bool
// in memory becomes a byte. Arithmetic is done in at least 32 bits, the width
// of a vector's lanes.
//
//===----------------------------------------------------------------------===//

#include "codegen/Passes.h"
#include "dialects/Graph/GraphOps.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

namespace ingot {
#define GEN_PASS_DEF_LOWERSCALARS
#include "codegen/Passes.h.inc"
} // namespace ingot

using namespace ingot;
using rt::Function;

static Type getStorageType(MLIRContext *context, DType type) {
  if (type == DType::F32 || type == DType::F64)
    return getScalarType(context, type);
  return IntegerType::get(context, 8 * getByteWidth(type));
}

static Type lowerType(Type type) {
  auto buffer = dyn_cast<MemRefType>(type);
  std::optional<DType> element =
      getDTypeOfScalar(buffer ? buffer.getElementType() : type);
  if (!element || (!buffer && element == DType::Bool))
    return type;
  Type storage = getStorageType(type.getContext(), *element);
  return buffer ? kernel::getBufferType(storage) : storage;
}

/// What encodes a narrow float, and what decodes it.
static std::pair<Function, Function> getCodec(DType type) {
#define CODEC(NAME)                                                            \
  if (type == DType::NAME)                                                     \
  return {Function::Encode##NAME, Function::Decode##NAME}
  CODEC(F16);
  CODEC(BF16);
  CODEC(F8E4M3FN);
  CODEC(F8E4M3FNUZ);
  CODEC(F8E5M2);
  CODEC(F8E5M2FNUZ);
  CODEC(F8E8M0);
  return {Function::EncodeF4E2M1, Function::DecodeF4E2M1};
}

/// Whether a float32 has just been clamped to the range of a narrow integer, so
/// that its conversion need not saturate.
static bool isClampedNarrow(Value x) {
  auto isNarrow = [](Value limit) {
    auto constant = limit.getDefiningOp<arith::ConstantFloatOp>();
    return constant && std::abs(constant.value().convertToDouble()) <= 65536;
  };
  auto upper = x.getDefiningOp<arith::MinimumFOp>();
  auto lower =
      upper ? upper.getLhs().getDefiningOp<arith::MaximumFOp>() : nullptr;
  return lower && x.getType().isF32() && isNarrow(upper.getRhs()) &&
         isNarrow(lower.getRhs());
}

/// The limits of an int32 that has just been clamped, and perhaps moved.
static std::optional<std::pair<int64_t, int64_t>> getClampedRange(Value x) {
  auto getConstant = [](Operation *op) {
    return op ? getConstantIntValue(op->getOperand(1)) : std::nullopt;
  };
  std::optional<int64_t> moved = getConstant(x.getDefiningOp<arith::AddIOp>());
  auto upper = (moved ? x.getDefiningOp()->getOperand(0) : x)
                   .getDefiningOp<arith::MinSIOp>();
  auto lower = upper ? upper.getLhs().getDefiningOp<arith::MaxSIOp>() : nullptr;
  std::optional<int64_t> least = getConstant(lower), most = getConstant(upper);
  if (!x.getType().isInteger(32) || !least || !most || *least > *most)
    return std::nullopt;
  return std::pair(*least + moved.value_or(0), *most + moved.value_or(0));
}

namespace {

/// Builds one `graph.elementwise` from operands that have their storage types.
class ScalarLowering : ImplicitLocOpBuilder {
public:
  explicit ScalarLowering(Operation *op)
      : ImplicitLocOpBuilder(op->getLoc(), op) {}

  Value lower(Fn fn, ValueRange inputs, DType from, DType to);
  Value convert(Value x, DType from, DType to);

private:
  Value lowerFloat(Fn fn, Value x, Value y);
  Value lowerInteger(Fn fn, Value x, Value y, bool hasSign);
  Value lowerBool(Fn fn, Value x, Value y);
  /// The remainder that takes the sign of `divisor`, from the one that does
  /// not.
  Value followDivisor(Value rest, Value divisor);

  /// Extends a byte with one subtraction, if all the values that it may have
  /// been cut from lose the same amount. Null otherwise.
  Value undoTruncation(Value x, bool hasSign, Type type);
  Value resize(Value x, bool hasSign, Type type);
  Value widen(Value x, DType type) {
    return getBitWidth(type) >= 32 ? x
                                   : resize(x, isSigned(type), getI32Type());
  }
  Value narrow(Value x, DType type);
  Value constant(Type type, int64_t value) {
    return create<arith::ConstantOp>(
        isa<FloatType>(type)
            ? TypedAttr(getFloatAttr(type, static_cast<double>(value)))
            : TypedAttr(getIntegerAttr(type, value)));
  }
  Value call(Function callee, ValueRange inputs, Type type = {}) {
    return create<kernel::ApplyOp>(type ? type : inputs[0].getType(), callee,
                                   inputs);
  }
};

} // namespace

Value ScalarLowering::undoTruncation(Value x, bool hasSign, Type type) {
  auto cut = x.getDefiningOp<arith::TruncIOp>();
  if (!cut || !x.getType().isInteger(8) || cut.getIn().getType() != type)
    return nullptr;
  auto getLoss = [&](int64_t wide) {
    return wide - (hasSign ? llvm::SignExtend64<8>(wide) : wide & 0xff);
  };
  auto range = getClampedRange(cut.getIn());
  if (!range || getLoss(range->first) != getLoss(range->second))
    return nullptr;
  return create<arith::SubIOp>(
      cut.getIn(),
      constant(type, llvm::SignExtend64<32>(getLoss(range->first))));
}

Value ScalarLowering::resize(Value x, bool hasSign, Type type) {
  if (x.getType() == type)
    return x;
  if (x.getType().getIntOrFloatBitWidth() > type.getIntOrFloatBitWidth())
    return create<arith::TruncIOp>(type, x);
  if (Value wide = undoTruncation(x, hasSign, type))
    return wide;
  if (hasSign)
    return create<arith::ExtSIOp>(type, x);
  return create<arith::ExtUIOp>(type, x);
}

Value ScalarLowering::narrow(Value x, DType type) {
  if (getBitWidth(type) < 8) {
    // The rest of the byte extends the value.
    x = resize(x, /*hasSign=*/false, getI32Type());
    Value spare = constant(getI32Type(), 32 - getBitWidth(type));
    x = call(isSigned(type) ? Function::ShiftRight
                            : Function::ShiftRightUnsigned,
             {call(Function::ShiftLeft, {x, spare}), spare});
  }
  return resize(x, /*hasSign=*/false, getStorageType(getContext(), type));
}

Value ScalarLowering::convert(Value x, DType from, DType to) {
  if (from == to)
    return x;
  Type target = getStorageType(getContext(), to);
  if (isNarrowFloat(from))
    return convert(call(getCodec(from).second, x, getF32Type()), DType::F32,
                   to);
  if (isNarrowFloat(to))
    return call(getCodec(to).first, convert(x, from, DType::F32), target);
  if (to == DType::Bool) {
    x = isFloat(from) ? x : widen(x, from);
    Value zero = constant(x.getType(), 0);
    return isFloat(from) ? lowerFloat(Fn::Ne, x, zero)
                         : lowerInteger(Fn::Ne, x, zero, false);
  }
  if (from == DType::Bool)
    return create<arith::SelectOp>(x, constant(target, 1), constant(target, 0));

  if (isFloat(from) && isFloat(to)) {
    if (to == DType::F64)
      return create<arith::ExtFOp>(target, x);
    return create<arith::TruncFOp>(target, x);
  }
  if (isFloat(to)) {
    if (isSigned(from) || getBitWidth(from) < 32)
      return create<arith::SIToFPOp>(target, widen(x, from));
    return create<arith::UIToFPOp>(target, x);
  }
  if (isFloat(from)) {
    if (getBitWidth(to) < 32 && isClampedNarrow(x))
      return narrow(call(Function::ToNarrowInt, x, getI32Type()), to);
    if (getBitWidth(to) < 32)
      return narrow(create<arith::FPToSIOp>(getI32Type(), x), to);
    if (isSigned(to))
      return create<arith::FPToSIOp>(target, x);
    return create<arith::FPToUIOp>(target, x);
  }
  return narrow(getByteWidth(from) < getByteWidth(to)
                    ? resize(x, isSigned(from), target)
                    : x,
                to);
}

Value ScalarLowering::followDivisor(Value rest, Value divisor) {
  auto apply = [&](Fn fn, Value x, Value y) {
    return isa<FloatType>(x.getType()) ? lowerFloat(fn, x, y)
                                       : lowerInteger(fn, x, y, true);
  };
  Value zero = constant(rest.getType(), 0);
  Value restIsNegative = apply(Fn::Lt, rest, zero);
  Value differs =
      create<arith::XOrIOp>(restIsNegative, apply(Fn::Lt, divisor, zero));
  Value wraps = create<arith::AndIOp>(differs, apply(Fn::Ne, rest, zero));
  return create<arith::SelectOp>(wraps, apply(Fn::Add, rest, divisor), rest);
}

Value ScalarLowering::lowerFloat(Fn fn, Value x, Value y) {
  using enum arith::CmpFPredicate;
  switch (fn) {
    // clang-format off
  case Fn::Add: return create<arith::AddFOp>(x, y);
  case Fn::Sub: return create<arith::SubFOp>(x, y);
  case Fn::Mul: return create<arith::MulFOp>(x, y);
  case Fn::Div: return create<arith::DivFOp>(x, y);
  case Fn::Rem: return create<arith::RemFOp>(x, y);
  case Fn::Mod: return followDivisor(create<arith::RemFOp>(x, y), y);
  case Fn::Pow: return create<math::PowFOp>(x, y);
  case Fn::Min: return create<arith::MinimumFOp>(x, y);
  case Fn::Max: return create<arith::MaximumFOp>(x, y);
  case Fn::Eq: return create<arith::CmpFOp>(OEQ, x, y);
  case Fn::Ne: return create<arith::CmpFOp>(UNE, x, y);
  case Fn::Lt: return create<arith::CmpFOp>(OLT, x, y);
  case Fn::Le: return create<arith::CmpFOp>(OLE, x, y);
  case Fn::Neg: return create<arith::NegFOp>(x);
  case Fn::Abs: return create<math::AbsFOp>(x);
  case Fn::Sqrt: return create<math::SqrtOp>(x);
  case Fn::Floor: return create<math::FloorOp>(x);
  case Fn::Ceil: return create<math::CeilOp>(x);
  case Fn::Round: return create<math::RoundEvenOp>(x);
  case Fn::Trunc: return create<math::TruncOp>(x);
  case Fn::Exp: return create<math::ExpOp>(x);
  case Fn::ExpM1: return create<math::ExpM1Op>(x);
  case Fn::Log: return create<math::LogOp>(x);
  case Fn::Log1p: return create<math::Log1pOp>(x);
  case Fn::Tanh: return create<math::TanhOp>(x);
  case Fn::Erf: return create<math::ErfOp>(x);
  case Fn::Sin: return create<math::SinOp>(x);
  case Fn::Cos: return create<math::CosOp>(x);
  case Fn::Tan: return create<math::TanOp>(x);
  case Fn::Asin: return create<math::AsinOp>(x);
  case Fn::Acos: return create<math::AcosOp>(x);
  case Fn::Atan: return create<math::AtanOp>(x);
  case Fn::Sinh: return create<math::SinhOp>(x);
  case Fn::Cosh: return create<math::CoshOp>(x);
  case Fn::Asinh: return create<math::AsinhOp>(x);
  case Fn::Acosh: return create<math::AcoshOp>(x);
  case Fn::Atanh: return create<math::AtanhOp>(x);
  case Fn::Sigmoid: return call(Function::Sigmoid, x);
  case Fn::Gelu: return call(Function::Gelu, x);
  case Fn::GeluTanh: return call(Function::GeluTanh, x);
  default: return {};
    // clang-format on
  }
}

// Division and shifts are the runtime's, which define what arith leaves open.
Value ScalarLowering::lowerInteger(Fn fn, Value x, Value y, bool hasSign) {
  using enum arith::CmpIPredicate;
  switch (fn) {
    // clang-format off
  case Fn::Add: return create<arith::AddIOp>(x, y);
  case Fn::Sub: return create<arith::SubIOp>(x, y);
  case Fn::Mul: return create<arith::MulIOp>(x, y);
  case Fn::Div: return call(hasSign ? Function::DivSigned : Function::DivUnsigned, {x, y});
  case Fn::Rem: return call(hasSign ? Function::RemSigned : Function::RemUnsigned, {x, y});
  case Fn::Pow: return call(Function::PowInteger, {x, y});
  case Fn::And: return create<arith::AndIOp>(x, y);
  case Fn::Or: return create<arith::OrIOp>(x, y);
  case Fn::Xor: return create<arith::XOrIOp>(x, y);
  case Fn::ShiftLeft: return call(Function::ShiftLeft, {x, y});
  case Fn::ShiftRight: return call(hasSign ? Function::ShiftRight : Function::ShiftRightUnsigned, {x, y});
  case Fn::Eq: return create<arith::CmpIOp>(eq, x, y);
  case Fn::Ne: return create<arith::CmpIOp>(ne, x, y);
  case Fn::Lt: return create<arith::CmpIOp>(hasSign ? slt : ult, x, y);
  case Fn::Le: return create<arith::CmpIOp>(hasSign ? sle : ule, x, y);
  case Fn::Neg: return create<arith::SubIOp>(constant(x.getType(), 0), x);
  case Fn::Abs: return hasSign ? create<math::AbsIOp>(x) : x;
  case Fn::Not: return call(Function::Not, x);
    // clang-format on
  case Fn::Mod:
    return hasSign ? followDivisor(call(Function::RemSigned, {x, y}), y)
                   : call(Function::RemUnsigned, {x, y});
  case Fn::Min:
    if (auto floor = x.getDefiningOp<arith::MaxSIOp>();
        floor && hasSign && x.getType().isInteger(32) &&
        !rt::targetHas(floor, rt::Capability::Vectors))
      return call(Function::Clamp, {floor.getLhs(), floor.getRhs(), y});
    return hasSign ? Value(create<arith::MinSIOp>(x, y))
                   : create<arith::MinUIOp>(x, y);
  case Fn::Max:
    return hasSign ? Value(create<arith::MaxSIOp>(x, y))
                   : create<arith::MaxUIOp>(x, y);
  default:
    return {};
  }
}

Value ScalarLowering::lowerBool(Fn fn, Value x, Value y) {
  switch (fn) {
  case Fn::And:
  case Fn::Min:
  case Fn::Mul:
    return create<arith::AndIOp>(x, y);
  case Fn::Or:
  case Fn::Max:
  case Fn::Add:
    return create<arith::OrIOp>(x, y);
  case Fn::Xor:
  case Fn::Ne:
    return create<arith::XOrIOp>(x, y);
  case Fn::Not:
    return call(Function::Not, x);
  case Fn::Eq:
    return call(Function::Not, lowerBool(Fn::Ne, x, y));
  case Fn::Lt:
    return lowerBool(Fn::And, call(Function::Not, x), y);
  case Fn::Le:
    return lowerBool(Fn::Or, call(Function::Not, x), y);
  default:
    return {};
  }
}

Value ScalarLowering::lower(Fn fn, ValueRange inputs, DType from, DType to) {
  Value x = inputs.front(), y = inputs.back();
  if (fn == Fn::Select)
    return create<arith::SelectOp>(x, inputs[1], y);
  if (fn == Fn::Cast || fn == Fn::Narrow)
    return convert(x, from, to);
  if (fn == Fn::Bitcast) {
    Type target = getStorageType(getContext(), to);
    return target == x.getType() ? narrow(x, to)
                                 : create<arith::BitcastOp>(target, x);
  }
  if (isFloat(from))
    return lowerFloat(fn, x, y);
  if (from == DType::Bool)
    return lowerBool(fn, x, y);
  x = widen(x, from);
  y = inputs.size() == 1 ? x : widen(y, from);
  Value result = lowerInteger(fn, x, y, isSigned(from));
  return !result || to == DType::Bool ? result : narrow(result, to);
}

static void lowerConstant(graph::ScalarOp op) {
  OpBuilder b(op);
  TypedAttr value = op.getValue();
  Type type = lowerType(value.getType());
  if (type != value.getType()) {
    auto real = dyn_cast<FloatAttr>(value);
    APInt bits = real ? real.getValue().bitcastToAPInt()
                      : cast<IntegerAttr>(value).getValue();
    unsigned width = type.getIntOrFloatBitWidth();
    value = b.getIntegerAttr(type, value.getType().isSignlessInteger()
                                       ? bits.sext(width)
                                       : bits.zext(width));
  }
  op.replaceAllUsesWith(
      b.create<arith::ConstantOp>(op.getLoc(), value).getResult());
  op.erase();
}

/// One operator's sum of products may skip their rounding. Products that the
/// model computes for itself are a tensor, and may be meant to cancel.
static void contractSum(dim::ForOp loop) {
  if (loop.getKind() != dim::LoopKind::Reduction)
    return;
  for (OpOperand &next : loop.getBody()->back().getOpOperands()) {
    auto sum = next.get().getDefiningOp<arith::AddFOp>();
    auto term = sum ? sum.getRhs().getDefiningOp<arith::MulFOp>() : nullptr;
    if (!term || !term->hasOneUse() || !sum->hasOneUse() ||
        (term.getLoc() != sum.getLoc() && term.getLhs() != term.getRhs()))
      continue;
    next.set(OpBuilder(sum).create<math::FmaOp>(sum.getLoc(), term.getLhs(),
                                                term.getRhs(), sum.getLhs()));
    sum.erase();
    term.erase();
  }
}

namespace {

struct LowerScalarsPass : ingot::impl::LowerScalarsBase<LowerScalarsPass> {
  void runOnOperation() override {
    struct Typed {
      graph::ElementwiseOp op;
      DType from, to;
    };
    SmallVector<Typed> functions;
    getOperation().walk([&](graph::ElementwiseOp op) {
      functions.push_back(
          {op, graph::getDType(op.getInputs().back()), graph::getDType(op)});
    });

    AttrTypeReplacer replacer;
    replacer.addReplacement([](Type type) -> std::pair<Type, WalkResult> {
      return {lowerType(type), isa<MemRefType>(type) ? WalkResult::skip()
                                                     : WalkResult::advance()};
    });
    replacer.recursivelyReplaceElementsIn(
        getOperation(), /*replaceAttrs=*/false,
        /*replaceLocs=*/false, /*replaceTypes=*/true);
    for (auto function : getOperation().getOps<func::FuncOp>())
      function.setType(
          cast<FunctionType>(replacer.replace(function.getFunctionType())));

    getOperation().walk(lowerConstant);
    for (auto [op, from, to] : functions) {
      Value result =
          ScalarLowering(op).lower(op.getFn(), op.getInputs(), from, to);
      if (!result) {
        emitError(op.getLoc()) << "cannot compute " << stringifyFn(op.getFn())
                               << " of " << ingot::getName(from);
        return signalPassFailure();
      }
      op.replaceAllUsesWith(result);
      op.erase();
    }
    getOperation().walk([](Operation *op) { lowerBoolAccess(op); });
    getOperation().walk(contractSum);
  }

  static void lowerBoolAccess(Operation *op) {
    if (auto store = dyn_cast<memref::StoreOp>(op);
        store && store.getValue().getType().isInteger(1)) {
      store.getValueMutable().set(
          ScalarLowering(op).convert(store.getValue(), DType::Bool, DType::I8));
    } else if (auto load = dyn_cast<memref::LoadOp>(op);
               load && load.getType().isInteger(1)) {
      Value byte = OpBuilder(op).create<memref::LoadOp>(
          op->getLoc(), load.getMemref(), load.getIndices());
      load.replaceAllUsesWith(
          ScalarLowering(op).convert(byte, DType::I8, DType::Bool));
      load.erase();
    }
  }
};

} // namespace
