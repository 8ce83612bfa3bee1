//===- SplitLongSums.cpp - Long sums keep their digits --------------------===//
//
// A float32 accumulator drops more of each term the larger it grows. So a sum
// that may be long adds segments from 0, and then those without loss.
//
//===----------------------------------------------------------------------===//

#include "codegen/Lower/Lanes.h"
#include "codegen/Passes.h"
#include "dialects/ContainsOp.h"
#include "dialects/Dim/Symbols.h"

namespace ingot {
#define GEN_PASS_DEF_SPLITLONGSUMS
#include "codegen/Passes.h.inc"
} // namespace ingot

using namespace ingot;
using dim::ForOp;

/// The terms of a segment that one accumulator takes, or that the lanes share.
constexpr int64_t ownSegment = 64, sharedSegment = ownSegment * mostBundleLanes;
/// A sum of up to this many segments loses too little to pay for the code.
constexpr int64_t fewSegments = 4;

static bool isFloatSum(ForOp loop) {
  return loop.getKind() == dim::LoopKind::Reduction &&
         loop.getNumResults() == 1 && loop.getResult(0).getType().isF32() &&
         getCombiningKind(loop, 0) == vector::CombiningKind::ADD;
}

/// The rounded sum of two numbers, and exactly what the rounding lost (Knuth).
static std::pair<Value, Value> addExactly(ImplicitLocOpBuilder &b, Value x,
                                          Value y) {
  Value sum = b.create<arith::AddFOp>(x, y);
  Value ofY = b.create<arith::SubFOp>(sum, x);
  Value ofX = b.create<arith::SubFOp>(sum, ofY);
  Value lostOfX = b.create<arith::SubFOp>(x, ofX);
  Value lostOfY = b.create<arith::SubFOp>(y, ofY);
  return {sum, b.create<arith::AddFOp>(lostOfX, lostOfY)};
}

static void split(ForOp loop, int64_t segment, SymbolSource &symbols) {
  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  Dim begin = loop.getBegin(), end = loop.getEnd();
  Value zero = b.create<arith::ConstantOp>(b.getF32FloatAttr(0));
  auto segments = b.create<ForOp>(
      symbols.next("segment"), Dim::get(b.getContext(), 0),
      ceilDiv(end - begin, segment), ValueRange{loop.getInits()[0], zero},
      dim::LoopKind::Sequential);

  // An infinite sum makes the loss NaN.
  Value sum = segments.getResult(0), lost = segments.getResult(1);
  Value isFinite =
      b.create<arith::CmpFOp>(arith::CmpFPredicate::OEQ, lost, lost);
  loop.getResult(0).replaceAllUsesWith(b.create<arith::SelectOp>(
      isFinite, b.create<arith::AddFOp>(sum, lost), sum));

  Block *body = segments.getBody();
  loop->moveBefore(body, body->end());
  Dim first = begin + Dim::get(segments.getSymbol()) * segment;
  loop.setBeginAttr(first);
  loop.setEndAttr(min(first + segment, end));
  loop.getInitsMutable().assign(zero);
  b.setInsertionPointToEnd(body);
  auto [next, loss] = addExactly(b, body->getArgument(0), loop.getResult(0));
  b.create<dim::YieldOp>(
      ValueRange{next, b.create<arith::AddFOp>(body->getArgument(1), loss)});
}

namespace {

struct SplitLongSumsPass : ingot::impl::SplitLongSumsBase<SplitLongSumsPass> {
  void runOnOperation() override {
    SmallVector<std::pair<ForOp, int64_t>> sums;
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      if (!containsOp<ForOp>(function))
        continue;
      Facts facts;
      ForOp vectorized;
      walkWithFacts(function.front(), facts, [&](Operation *op) {
        auto loop = dyn_cast<ForOp>(op);
        if (!loop)
          return true;
        if (!(vectorized && vectorized->isAncestor(loop)) && chooseLanes(loop))
          vectorized = loop;
        int64_t segment = vectorized == loop ? sharedSegment : ownSegment;
        if (isFloatSum(loop) &&
            !facts.proves(
                le(loop.getEnd() - loop.getBegin(), fewSegments * segment)))
          sums.emplace_back(loop, segment);
        return true;
      });
    }
    SymbolSource symbols(getOperation());
    for (auto [loop, segment] : sums)
      split(loop, segment, symbols);
  }
};

} // namespace
