//===- Profile.cpp - Where a run spends its time --------------------------===//

#include "tools/ingot/Profile.h"

#include "compiler/Driver/Diagnostics.h"
#include "tools/ingot/Text.h"
#include "llvm/ADT/SetVector.h"

#include <chrono>

using namespace ingot;

double ingot::getSeconds() {
  return std::chrono::duration<double>(
             std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

void Profile::addRun() {
  for (Launch &launch : launches) {
    launch.seconds.push_back(0);
    launch.flops = 0;
  }
  for (auto [event, next] : llvm::zip(events, llvm::drop_begin(events))) {
    Launch &launch = launches.at(event.launch);
    launch.seconds.back() += next.time - event.time;
    launch.flops += event.flops;
  }
}

Expected<Profile> Profile::record(Session &session, double seconds) {
  constexpr int mostRuns = 1000;
  Profile profile;
  const ingot_model &model = session.getModel();
  for (const char *nodes : ArrayRef(model.launches, model.launch_count))
    profile.launches.push_back({nodes, {}});

  ingot_context &context = session.getContext();
  context.profile_user = &profile.events;
  context.profile = [](void *events, int32_t launch, int64_t flops) {
    static_cast<std::vector<Event> *>(events)->push_back(
        {launch, flops, getSeconds()});
  };
  double deadline = getSeconds() + seconds;
  ingot_status status;
  int runs = 0;
  do {
    profile.events.clear();
    if ((status = session.run()) == INGOT_OK)
      profile.addRun();
  } while (status == INGOT_OK && ++runs < mostRuns && getSeconds() < deadline);
  context.profile = nullptr;
  if (status != INGOT_OK)
    return session.getFailure();
  return profile;
}

/// `MatMul + Add` for `MatMul 'a', Add 'b', Add 'c'`.
static std::string listOperators(StringRef nodes) {
  llvm::SetVector<StringRef> types;
  for (StringRef node : llvm::split(nodes, "', "))
    types.insert(node.split(' ').first);
  return llvm::join(types, " + ");
}

namespace {
struct Row {
  double seconds = 0;
  int64_t flops = 0, number = 0;
  std::string text;
};
} // namespace

static void printRows(raw_ostream &os, std::vector<Row> rows, StringRef number,
                      StringRef text) {
  double total = 0;
  for (const Row &row : rows)
    total += row.seconds;
  llvm::stable_sort(rows,
                    [](auto &a, auto &b) { return a.seconds > b.seconds; });

  const char *format = "{0,9}  {1,6}  {2,7}  {3,8}  {4}\n";
  os << llvm::formatv(format, "time", "share", "GFLOP/s", number, text);
  for (const Row &row : rows) {
    double rate = double(row.flops) / row.seconds / 1e9;
    printHarmless(
        os, llvm::formatv(format, formatSeconds(row.seconds),
                          llvm::formatv("{0:P1}", row.seconds / total).str(),
                          rate > 0 ? llvm::formatv("{0:F1}", rate).str() : "-",
                          row.number, row.text)
                .str());
  }
}

void Profile::printTable(raw_ostream &os) const {
  std::vector<Row> each, totals;
  llvm::StringMap<size_t> places;
  for (auto [number, launch] : llvm::enumerate(launches)) {
    std::vector<double> sorted = launch.seconds;
    llvm::sort(sorted);
    double median = sorted[sorted.size() / 2];
    if (median == 0)
      continue;
    each.push_back({median, launch.flops, int64_t(number), launch.nodes});
    auto [place, isNew] =
        places.try_emplace(listOperators(launch.nodes), totals.size());
    if (isNew)
      totals.push_back({.text = place->first().str()});
    Row &total = totals[place->second];
    total.seconds += median;
    total.flops += launch.flops;
    ++total.number;
  }
  printRows(os, totals, "launches", "operators");
  printRows(os << "\n", each, "launch", "ONNX nodes");
}

void Profile::printTrace(raw_ostream &os) const {
  llvm::json::Array trace;
  for (auto [event, next] : llvm::zip(events, llvm::drop_begin(events))) {
    trace.push_back(llvm::json::Object{
        {"name", toUtf8(launches[event.launch].nodes)},
        {"ph", "X"},
        {"pid", 1},
        {"tid", 1},
        {"ts", (event.time - events.front().time) * 1e6},
        {"dur", (next.time - event.time) * 1e6},
        {"args", llvm::json::Object{{"launch", event.launch},
                                    {"flops", event.flops}}}});
  }
  os << llvm::json::Object{{"traceEvents", std::move(trace)}} << "\n";
}
