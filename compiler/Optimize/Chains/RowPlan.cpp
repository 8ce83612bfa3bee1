//===- RowPlan.cpp - The order and the places of a chain's rows -----------===//

#include "compiler/Optimize/Chains/RowPlan.h"

#include <numeric>

using namespace ingot;
using namespace ingot_rt::scalar;

namespace {

/// A row of some tensor. It lives through the steps from `first` to `last`.
struct Row {
  int64_t bytes = 0, first = -1, last = -1, offset = -1;
};

/// Orders the rows of some layers. Tensor 0 is the input of the first.
class Schedule {
public:
  explicit Schedule(ArrayRef<Layer> layers) : layers(layers) {
    const ChainLayer &first = layers.front().form;
    tensors.emplace_back(first.height,
                         Row{int64_t{first.width} * first.channels, 0});
    for (const Layer &layer : layers)
      tensors.emplace_back(layer.outHeight, Row{layer.getRowBytes()});
  }

  /// Makes all of a tensor, and rows of earlier ones just as they are needed.
  void finish(size_t tensor) {
    for (size_t row : llvm::seq(tensors[tensor].size()))
      make(tensor, row);
  }
  void make(size_t tensor, size_t row);
  /// The most bytes that live at once, with the last tensor alive to the end.
  int64_t findPeak(bool countsInput) const;

  ArrayRef<Layer> layers;
  std::vector<std::vector<Row>> tensors;
  std::vector<ChainStep> steps;
};

} // namespace

static SmallVector<size_t> getRowsRead(const ChainLayer &layer, size_t row) {
  SmallVector<size_t> rows;
  int64_t top = static_cast<int64_t>(row) * layer.stride_h - layer.pad_top;
  for (int64_t tap : llvm::seq<int64_t>(layer.kernel_height))
    if (int64_t y = top + tap * layer.dilation_h; y >= 0 && y < layer.height)
      rows.push_back(y);
  return rows;
}

void Schedule::make(size_t tensor, size_t row) {
  Row &made = tensors[tensor][row];
  if (made.first >= 0)
    return;
  SmallVector<size_t> sources = getRowsRead(layers[tensor - 1].form, row);
  for (size_t source : sources)
    make(tensor - 1, source);
  made.first = made.last = std::ssize(steps);
  for (size_t source : sources)
    tensors[tensor - 1][source].last = made.first;
  steps.push_back(
      {static_cast<uint16_t>(tensor - 1), static_cast<uint16_t>(row)});
}

int64_t Schedule::findPeak(bool countsInput) const {
  std::vector<int64_t> changes(steps.size() + 1);
  for (const std::vector<Row> &rows :
       ArrayRef(tensors).drop_front(!countsInput))
    for (const Row &row : rows) {
      if (row.last < 0)
        continue;
      changes[row.first] += row.bytes;
      changes[&rows == &tensors.back() ? steps.size() : row.last + 1] -=
          row.bytes;
    }
  std::partial_sum(changes.begin(), changes.end(), changes.begin());
  return *llvm::max_element(changes);
}

/// The tensors to make whole, in order, for the lowest peak.
static SmallVector<size_t> chooseWholeTensors(ArrayRef<Layer> layers,
                                              bool countsInput) {
  constexpr size_t longestRun = 12;
  // For each tensor, the best peak up to it, and the whole tensor before it.
  std::vector<std::pair<int64_t, size_t>> best = {{0, 0}};
  for (size_t end = 1; end <= layers.size(); ++end) {
    best.emplace_back(INT64_MAX, 0);
    for (size_t begin = end; begin-- > end - std::min(end, longestRun);) {
      Schedule run(layers.slice(begin, end - begin));
      run.finish(end - begin);
      int64_t peak =
          std::max(best[begin].first, run.findPeak(begin > 0 || countsInput));
      if (peak < best[end].first)
        best[end] = {peak, begin};
    }
  }
  SmallVector<size_t> whole;
  for (size_t tensor = layers.size(); tensor > 0; tensor = best[tensor].second)
    whole.insert(whole.begin(), tensor);
  return whole;
}

/// Copies each row to the output once the input's rows there have been read.
static void addCopies(Schedule &schedule, ArrayRef<size_t> whole) {
  size_t last = schedule.layers.size(), copied = 0;
  Schedule trial = schedule;
  for (size_t tensor : whole)
    trial.finish(tensor);
  const std::vector<Row> &input = trial.tensors.front();
  int64_t outBytes = schedule.layers.back().getRowBytes();
  for (auto [time, step] : llvm::enumerate(trial.steps)) {
    schedule.make(step.layer + 1, step.row);
    auto isRead = [&](const Row &row) {
      return row.last <= static_cast<int64_t>(time);
    };
    while (copied < schedule.tensors[last].size() &&
           schedule.tensors[last - 1][copied].first >= 0 &&
           llvm::all_of(ArrayRef(input).take_front(llvm::divideCeil(
                            (copied + 1) * outBytes, input[0].bytes)),
                        isRead))
      schedule.make(last, copied++);
  }
}

/// Gives the lowest offset that is free while `row` lives. The scratch lies
/// after the output, and no row is in both.
static int64_t findRoom(const Row &row, ArrayRef<const Row *> placed,
                        int64_t outputBytes) {
  SmallVector<std::pair<int64_t, int64_t>> taken = {{outputBytes, outputBytes}};
  for (const Row *other : placed)
    if (other->first <= row.last && row.first <= other->last)
      taken.emplace_back(other->offset, other->offset + other->bytes);
  llvm::sort(taken);
  int64_t offset = 0;
  for (auto [begin, end] : taken)
    if (offset + row.bytes > begin)
      offset = std::max(offset, end);
  return offset;
}

RowPlan ingot::planRows(ArrayRef<Layer> layers, bool mayHoldInput) {
  Schedule schedule(layers);
  SmallVector<size_t> whole =
      chooseWholeTensors(layers.drop_back(mayHoldInput), mayHoldInput);
  if (mayHoldInput)
    addCopies(schedule, whole);
  for (size_t tensor : whole)
    schedule.finish(tensor);

  std::vector<const Row *> placed;
  std::vector<Row *> loose;
  for (std::vector<Row> &rows : schedule.tensors) {
    bool isInput = &rows == &schedule.tensors.front();
    bool isOutput = &rows == &schedule.tensors.back();
    for (auto [i, row] : llvm::enumerate(rows)) {
      row.offset = static_cast<int64_t>(i) * row.bytes;
      row.last = isOutput ? INT64_MAX : row.last;
      if (isOutput || (isInput && mayHoldInput))
        placed.push_back(&row);
      else if (!isInput && row.first >= 0)
        loose.push_back(&row);
    }
  }
  llvm::stable_sort(loose, [](const Row *a, const Row *b) {
    return std::pair(-a->bytes, -a->last) < std::pair(-b->bytes, -b->last);
  });
  RowPlan plan = {schedule.steps, {}};
  int64_t outputBytes = layers.back().outHeight * layers.back().getRowBytes();
  for (Row *row : loose) {
    row->offset = findRoom(*row, placed, outputBytes);
    placed.push_back(row);
    plan.scratchBytes =
        std::max(plan.scratchBytes, row->offset + row->bytes - outputBytes);
  }
  for (const std::vector<Row> &rows : schedule.tensors) {
    std::vector<uint32_t> &places = plan.places.emplace_back();
    for (const Row &row : rows)
      places.push_back(plan.places.size() == 1 ? 4 * row.offset + kInInput
                       : row.offset < outputBytes
                           ? 4 * row.offset + kInOutput
                           : 4 * (row.offset - outputBytes) + kInScratch);
  }
  return plan;
}
