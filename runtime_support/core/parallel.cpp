#include "ingot_runtime/core/parallel.h"

#include "ingot_runtime/core/atomic.h"
#include "ingot_runtime/core/denormals.h"

namespace ingot_rt {
namespace {

// Handing work to another core and collecting its results takes some 2,000
// cycles, so a thread must get several times that.
constexpr int64_t kCyclesPerThread = 8000;
// A share is taken in this many pieces at most, so that a thread that is done
// can relieve one that is late or slower, and waits for little at the end.
constexpr int32_t kPiecesPerShare = 32;
constexpr int32_t kMaxShares = 64;

// Each slot starts on its own contiguous share, so that from one launch to the
// next a core tends to meet the data that it already holds.
struct SharedRange {
  struct alignas(64) Share {
    int32_t pieces_taken;
  };

  SharedRange(const ingot_context &context, RangeFunction body, int64_t count,
              int32_t share_count, int32_t pieces)
      : context(context), body(body), share_count(share_count), pieces(pieces),
        piece_size(count / (int64_t(share_count) * pieces)),
        larger_pieces(count % (int64_t(share_count) * pieces)) {
    for (int32_t i = 0; i < share_count; ++i)
      shares[i].pieces_taken = 0;
  }

  int64_t Start(int64_t piece) const {
    return piece * piece_size + MinSize(piece, larger_pieces);
  }

  void Work(int32_t slot) {
    const DenormalMode mode(context);
    for (int32_t i = 0; i < share_count; ++i) {
      const int32_t share = (slot + i) % share_count;
      int32_t *taken = &shares[share].pieces_taken;
      for (int32_t next; (next = LoadRelaxed(taken)) < pieces;) {
        const int64_t piece = int64_t(share) * pieces + next;
        if (CompareExchange(taken, next, next + 1))
          body(Start(piece), Start(piece + 1), slot);
      }
    }
    mode.Restore();
  }

  const ingot_context &context;
  RangeFunction body;
  int32_t share_count, pieces;
  int64_t piece_size, larger_pieces;
  Share shares[kMaxShares];
};

} // namespace

INGOT_SHARED void ParallelForOnThreads(Env &env, int64_t count,
                                       int64_t cost_per_item,
                                       RangeFunction body) {
  int64_t cycles;
  if (MulOverflows(count, MaxSize(cost_per_item, 1), &cycles))
    cycles = INT64_MAX;
  const int64_t worthwhile = MinSize(count, cycles / kCyclesPerThread);
  const auto shares =
      int32_t(MinSize(worthwhile, MinSize(env.threads, kMaxShares)));
  if (shares < 2) {
    body(0, count, 0);
    return;
  }

  const ingot_context &context = *env.context;
  SharedRange range(context, body, count, shares,
                    int32_t(MinSize(worthwhile / shares, kPiecesPerShare)));
  ingot_task *task = [](void *argument, int32_t slot) {
    static_cast<SharedRange *>(argument)->Work(slot);
  };
  if (context.parallel_for)
    context.parallel_for(context.parallel_for_user, shares, task, &range);
  else
    context.pool->parallel_for(context.pool, shares, task, &range);
}

} // namespace ingot_rt
