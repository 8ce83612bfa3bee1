#include "ingot_runtime/kernels/common/suppression.h"

#include "ingot_runtime/kernels/common/heap.h"

namespace ingot_rt::INGOT_ISA {
namespace {

float Lower(float a, float b) { return a < b ? a : b; }
float Higher(float a, float b) { return a < b ? b : a; }

struct Box {
  // From a center and a size, or else from two opposite corners.
  Box(const float *numbers, bool is_centered) {
    for (int axis = 0; axis < 2; ++axis) {
      const float a = numbers[axis], b = numbers[axis + 2];
      low[axis] = is_centered ? a - b / 2 : Lower(a, b);
      high[axis] = is_centered ? a + b / 2 : Higher(a, b);
    }
  }
  float Area() const { return (high[0] - low[0]) * (high[1] - low[1]); }

  float low[2], high[2];
};

// The boxes that have been selected. Each of their numbers has an array of its
// own, so that tests against them become vectors.
class Selection {
public:
  Selection(float *memory, int64_t most) : numbers_(memory), most_(most) {}

  int64_t Count() const { return count_; }

  void Add(const Box &box) {
    const float numbers[] = {box.low[0], box.low[1], box.high[0], box.high[1],
                             box.Area()};
    for (int i = 0; i < 5; ++i)
      numbers_[i * most_ + count_] = numbers[i];
    ++count_;
  }

  bool Overlaps(const Box &box, float threshold) const {
    constexpr int64_t kRun = 64;
    for (int64_t first = 0; first < count_; first += kRun) {
      const int64_t end = MinSize(first + kRun, count_);
      int32_t overlaps = 0;
      for (int64_t i = first; i < end; ++i) {
        const auto side = [&](int axis) {
          return Lower(box.high[axis], numbers_[(axis + 2) * most_ + i]) -
                 Higher(box.low[axis], numbers_[axis * most_ + i]);
        };
        const float height = side(0), width = side(1), shared = height * width;
        const float share =
            shared / (box.Area() + numbers_[4 * most_ + i] - shared);
        overlaps |= int32_t(height > 0) & int32_t(width > 0) &
                    int32_t(share > threshold);
      }
      if (overlaps)
        return true;
    }
    return false;
  }

private:
  float *numbers_;
  int64_t most_, count_ = 0;
};

} // namespace

INGOT_SHARED int64_t SuppressOverlaps(
    Env &env, const char *node, const float *boxes, const float *scores,
    int64_t images, int64_t classes, int64_t box_count, int64_t most,
    const float *overlap_threshold, const float *score_threshold,
    int64_t has_score_threshold, int64_t is_centered, int64_t *selected,
    int64_t *scratch) {
  const float threshold = *overlap_threshold;
  if (!(threshold >= 0 && threshold <= 1)) {
    Fail(env, INGOT_ERROR_VALUE, "{s} has an iou_threshold outside [0, 1]", {},
         &node);
    return 0;
  }
  int64_t count = 0;
  for (int64_t row = 0; most > 0 && row < images * classes; ++row) {
    const float *row_scores = scores + row * box_count;
    const float *row_boxes = boxes + row / classes * box_count * 4;
    const auto is_worse = [&](int64_t a, int64_t b) {
      return a > b ? !IsLess(row_scores[b], row_scores[a])
                   : IsLess(row_scores[a], row_scores[b]);
    };
    int64_t candidates = 0;
    for (int64_t box = 0; box < box_count; ++box)
      if (!has_score_threshold || row_scores[box] > *score_threshold)
        scratch[candidates++] = box;
    MakeHeap(scratch, candidates, is_worse);

    Selection kept(reinterpret_cast<float *>(scratch + box_count), most);
    while (candidates > 0 && kept.Count() < most) {
      const int64_t best = PopHeap(scratch, candidates--, is_worse);
      const Box box(row_boxes + best * 4, is_centered);
      if (kept.Overlaps(box, threshold))
        continue;
      kept.Add(box);
      selected[count * 3] = row / classes;
      selected[count * 3 + 1] = row % classes;
      selected[count++ * 3 + 2] = best;
    }
  }
  return count;
}

} // namespace ingot_rt::INGOT_ISA
