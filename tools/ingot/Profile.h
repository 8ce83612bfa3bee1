//===- Profile.h - Where a run spends its time ------------------*- C++ -*-===//

#ifndef INGOT_TOOLS_INGOT_PROFILE_H
#define INGOT_TOOLS_INGOT_PROFILE_H

#include "tools/ingot/Session.h"

namespace ingot {

/// Seconds since some fixed moment.
double getSeconds();

class Profile {
public:
  /// Runs a prepared session, at least once.
  static Expected<Profile> record(Session &session, double seconds);

  /// The launches by their median time, the slowest first.
  void printTable(raw_ostream &os) const;
  /// The last run, in the Trace Event format that Perfetto opens.
  void printTrace(raw_ostream &os) const;

private:
  struct Event {
    int32_t launch;
    int64_t flops;
    double time;
  };
  struct Launch {
    std::string nodes;
    /// For each run; in a loop, the sum over its turns.
    std::vector<double> seconds;
    int64_t flops = 0;
  };

  void addRun();

  std::vector<Launch> launches;
  /// Of the last run. Each ends where the next begins.
  std::vector<Event> events;
};

} // namespace ingot

#endif // INGOT_TOOLS_INGOT_PROFILE_H
