//===- Process.h - Running other programs -----------------------*- C++ -*-===//

#ifndef INGOT_COMPILER_DRIVER_PROCESS_H
#define INGOT_COMPILER_DRIVER_PROCESS_H

#include "compiler/Driver/Errors.h"

#include <functional>
#include <string>
#include <vector>

namespace ingot {

/// A program's path and its arguments. No shell ever sees them.
using Command = std::vector<std::string>;

/// Gives what the program printed. If it fails, the error holds that.
Expected<std::string> runCommand(const Command &command);

/// Runs a program that writes `path`, and says so plainly if there is no room.
Error runToWrite(const Command &command, StringRef path);

/// Runs jobs in order, on as many threads as there are cores, until one fails.
/// `report` hears how many are done, from one thread at a time.
Error runInParallel(ArrayRef<std::function<Error()>> jobs,
                    function_ref<void(size_t)> report);

/// While one lives, SIGINT, SIGTERM and SIGHUP only make `runCommand` and
/// `checkInterrupt` fail, so that destructors can remove temporary files. The
/// signal takes effect when the outermost one ends.
class DeferredInterrupts {
public:
  DeferredInterrupts();
  DeferredInterrupts(const DeferredInterrupts &) = delete;
  DeferredInterrupts &operator=(const DeferredInterrupts &) = delete;
  ~DeferredInterrupts();
};

Error checkInterrupt();

} // namespace ingot

#endif // INGOT_COMPILER_DRIVER_PROCESS_H
