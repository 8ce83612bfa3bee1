//===- Process.cpp - Running other programs -------------------------------===//

#include "compiler/Driver/Process.h"

#include "llvm/Support/Threading.h"

#include <atomic>
#include <csignal>
#include <fcntl.h>
#include <mutex>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

using namespace ingot;

static constexpr int interrupts[] = {SIGINT, SIGTERM, SIGHUP};
static struct sigaction savedActions[std::size(interrupts)];
static std::atomic<int> pendingSignal;
static std::atomic<int> deferrals;

DeferredInterrupts::DeferredInterrupts() {
  if (deferrals++ > 0)
    return;
  struct sigaction action = {};
  action.sa_handler = [](int signal) { pendingSignal = signal; };
  action.sa_flags = SA_RESTART;
  for (auto [signal, saved] : llvm::zip(interrupts, savedActions)) {
    sigaction(signal, nullptr, &saved);
    if (saved.sa_handler != SIG_IGN)
      sigaction(signal, &action, nullptr);
  }
}

DeferredInterrupts::~DeferredInterrupts() {
  if (--deferrals > 0)
    return;
  for (auto [signal, saved] : llvm::zip(interrupts, savedActions))
    sigaction(signal, &saved, nullptr);
  if (int signal = pendingSignal.exchange(0))
    raise(signal);
}

Error ingot::checkInterrupt() {
  return pendingSignal ? makeError("interrupted") : Error::success();
}

/// Reads until the child closes the pipe, and passes an interrupt on to it.
static std::string collectOutput(int pipe, pid_t child) {
  std::string output;
  while (!pendingSignal) {
    pollfd readable = {pipe, POLLIN, 0};
    if (poll(&readable, 1, /*milliseconds=*/100) <= 0)
      continue;
    char buffer[4096];
    ssize_t count = read(pipe, buffer, sizeof(buffer));
    if (count <= 0)
      return output;
    output.append(buffer, count);
  }
  kill(child, SIGTERM);
  return output;
}

static std::string keepFirstLines(StringRef text, int count) {
  StringRef rest = text;
  while (count-- > 0)
    rest = rest.split('\n').second;
  return text.drop_back(rest.size()).rtrim().str() +
         (rest.empty() ? "" : "\n...");
}

Expected<std::string> ingot::runCommand(const Command &command) {
  if (Error error = checkInterrupt())
    return error;
  std::vector<char *> arguments;
  for (const std::string &word : command)
    arguments.push_back(const_cast<char *>(word.c_str()));
  arguments.push_back(nullptr);

  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0)
    return makeFileError("run", command[0], llvm::errnoAsErrorCode());
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
  pid_t child;
  int failure = posix_spawn(&child, arguments[0], &actions, nullptr,
                            arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  std::string output = failure ? "" : collectOutput(ends[0], child);
  close(ends[0]);
  if (failure)
    return makeFileError("run", command[0], {failure, std::generic_category()});

  int status = -1;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR)
    continue;
  if (Error error = checkInterrupt())
    return error;
  if (WIFSIGNALED(status))
    output += strsignal(WTERMSIG(status));
  if (status != 0)
    return makeError("'" + command[0] + "' failed:\n" +
                     keepFirstLines(output, 30));
  return output;
}

Error ingot::runToWrite(const Command &command, StringRef path) {
  Error error = runCommand(command).takeError();
  if (!error)
    return error;
  // Compilers and linkers report a full disk as a crash.
  std::string output = llvm::toString(std::move(error));
  for (int number : {ENOSPC, EDQUOT, EFBIG})
    if (std::error_code code(number, std::generic_category());
        StringRef(output).contains(code.message()))
      return makeFileError("write", path, code);
  if (StringRef(output).contains(strsignal(SIGBUS)))
    return makeError("cannot write '" + path + "': '" + command[0] +
                     "' ended with a bus error, as it does when no space is "
                     "left on the device");
  return makeError(output);
}

Error ingot::runInParallel(ArrayRef<std::function<Error()>> jobs,
                           function_ref<void(size_t)> report) {
  std::atomic<size_t> next = 0;
  size_t done = 0;
  std::mutex mutex;
  std::optional<Error> first;
  auto work = [&] {
    for (size_t index; (index = next++) < jobs.size();) {
      Error error = jobs[index]();
      std::lock_guard lock(mutex);
      if (!error) {
        report(++done);
        continue;
      }
      next = jobs.size();
      if (first)
        llvm::consumeError(std::move(error));
      else
        first = std::move(error);
    }
  };

  size_t cores = llvm::hardware_concurrency().compute_thread_count();
  std::vector<std::thread> threads;
  while (threads.size() + 1 < std::min(cores, jobs.size()))
    threads.emplace_back(work);
  work();
  for (std::thread &thread : threads)
    thread.join();
  return first ? std::move(*first) : Error::success();
}
