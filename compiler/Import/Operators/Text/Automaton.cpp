//===- Automaton.cpp - Regular expressions as tables ----------------------===//

#include "runtime_support/core/text/automaton.h"

#include "compiler/Import/Operators/Text/Text.h"
#include "re2/re2.h"

/// RE2 installs no header for its compiler, whose functions it exports. The
/// linker checks these signatures.
namespace re2 {
class Prog {
public:
  // NOLINTNEXTLINE(performance-enum-size,readability-identifier-naming)
  enum MatchKind { kFirstMatch, kLongestMatch };
  ~Prog();
  /// Visits the states in order, from the start. `next` has a state or -1 for
  /// each class of bytes and for the end, and is null once memory runs out.
  // NOLINTNEXTLINE(readability-identifier-naming)
  int BuildEntireDFA(
      MatchKind kind,
      const std::function<void(const int *next, bool followsMatch)> &visit);
  /// Lines such as `[30-39] -> 2`.
  std::string DumpByteMap(); // NOLINT(readability-identifier-naming)
};
class Regexp {
public:
  Prog *CompileToProg(int64_t bytes); // NOLINT(readability-identifier-naming)
};
} // namespace re2

using namespace ingot;
using ingot_rt::Automaton;

namespace {

constexpr int64_t mostBytes = 64 << 20;
constexpr size_t endOfText = 256;

struct State {
  std::array<uint16_t, endOfText + 1> next = {};
  bool followsMatch = false;
};

struct ProgDeleter {
  /// Its size is not known here.
  void operator()(re2::Prog *prog) const {
    prog->~Prog();
    ::operator delete(prog);
  }
};

} // namespace

static std::unique_ptr<RE2> parse(Node &n, const Twine &pattern) {
  RE2::Options options(RE2::Quiet);
  options.set_longest_match(true);
  auto parsed = std::make_unique<RE2>(pattern.str(), options);
  if (!parsed->ok())
    n.fail("has a regular expression that is not valid: " + parsed->error());
  return parsed;
}

static std::array<int, endOfText + 1> getByteClasses(re2::Prog &prog) {
  std::array<int, endOfText + 1> classes = {};
  std::string text = prog.DumpByteMap();
  for (StringRef line : llvm::split(StringRef(text).trim(), '\n')) {
    int low = 0, high = 0, number = 0;
    if (line.substr(1, 2).getAsInteger(16, low) ||
        line.substr(4, 2).getAsInteger(16, high) ||
        line.rsplit(' ').second.getAsInteger(10, number))
      throw std::runtime_error("RE2 describes its bytes in an unknown form");
    std::fill(classes.begin() + low, classes.begin() + high + 1, number);
    classes[endOfText] = std::max(classes[endOfText], number + 1);
  }
  return classes;
}

/// Gives the first of the states that it adds.
static uint16_t addStates(Node &n, const Twine &pattern,
                          std::vector<State> &states) {
  std::unique_ptr<re2::Prog, ProgDeleter> prog(
      parse(n, pattern)->Regexp()->CompileToProg(mostBytes));
  size_t first = states.size();
  bool fits = prog != nullptr;
  if (fits) {
    auto classes = getByteClasses(*prog);
    prog->BuildEntireDFA(
        re2::Prog::kLongestMatch, [&](const int *next, bool followsMatch) {
          fits = fits && next && states.size() < Automaton::kMostStates;
          if (!fits)
            return;
          State &state = states.emplace_back();
          state.followsMatch = followsMatch;
          for (auto [to, number] : llvm::zip(state.next, classes))
            to = next[number] < 0 ? 0 : first + next[number];
        });
  }
  if (!fits)
    n.fail("has a regular expression whose table would need more than " +
           Twine(Automaton::kMostStates) + " states; make it simpler");
  // A pattern that nothing matches has no states.
  return states.size() > first ? first : 0;
}

void ingot::appendAutomaton(Node &n, StringRef pattern, bool searches,
                            std::vector<uint16_t> &table) {
  parse(n, pattern);
  // `\Q` quotes up to `\E`, or else to the end.
  std::string group = ("(?:" + pattern + ")").str();
  if (!RE2(group, RE2::Quiet).ok())
    group = ("(?:" + pattern + "\\E)").str();

  std::vector<State> states(1);
  Automaton header = {};
  header.start = addStates(n, "\\A" + group, states);
  if (searches)
    header.start_before = addStates(n, "\\A\\C" + group, states);
  header.states = states.size();

  // Bytes on which all states agree form a class.
  std::map<std::vector<uint16_t>, size_t> classes;
  SmallVector<size_t> members;
  for (size_t byte : llvm::seq(endOfText)) {
    std::vector<uint16_t> column;
    for (const State &state : states)
      column.push_back(state.next[byte]);
    auto [entry, isNew] = classes.try_emplace(column, members.size());
    if (isNew)
      members.push_back(byte);
    header.class_of[byte] = entry->second;
  }
  header.classes = members.size();
  members.push_back(endOfText);

  llvm::append_range(
      table, std::bit_cast<std::array<uint16_t, sizeof(header) / 2>>(header));
  for (const State &state : states)
    for (size_t byte : members)
      table.push_back(2 * state.next[byte] +
                      states[state.next[byte]].followsMatch);
}
