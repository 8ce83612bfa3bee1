// What the thread pool needs from the operating system.

#ifndef INGOT_API_SYSTEM_H
#define INGOT_API_SYSTEM_H

#include "ingot_runtime/core/platform.h"

#if defined(_WIN32)
#define WIN32_LEAN_AND_MEAN
#include <windows.h>
#else
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <time.h>
#include <unistd.h>
#endif

namespace ingot_rt {

#if defined(_WIN32)

// Runs Main, which can sleep until another thread wakes it.
class Thread {
public:
  template <void (*Main)(void *)>
  bool Start(void *argument) {
    signal_ = CreateEventW(nullptr, FALSE, FALSE, nullptr);
    if (!signal_)
      return false;
    thread_ = CreateThread(nullptr, 0, Enter<Main>, argument, 0, nullptr);
    if (!thread_)
      CloseHandle(signal_);
    return thread_ != nullptr;
  }
  void Sleep() { WaitForSingleObject(signal_, INFINITE); }
  void Wake() { SetEvent(signal_); }
  void Join() {
    WaitForSingleObject(thread_, INFINITE);
    CloseHandle(thread_);
    CloseHandle(signal_);
  }

private:
  template <void (*Main)(void *)>
  static DWORD WINAPI Enter(void *argument) {
    Main(argument);
    return 0;
  }

  HANDLE thread_, signal_;
};

inline int64_t ProcessId() { return GetCurrentProcessId(); }
inline void YieldThread() { SwitchToThread(); }
inline void PauseCore() { YieldProcessor(); }

inline int64_t Microseconds() {
  LARGE_INTEGER ticks, rate;
  QueryPerformanceCounter(&ticks);
  QueryPerformanceFrequency(&rate);
  return int64_t(double(ticks.QuadPart) * 1e6 / double(rate.QuadPart));
}

#else

// Runs Main, which can sleep until another thread wakes it.
class Thread {
public:
  template <void (*Main)(void *)>
  bool Start(void *argument) {
    return sem_init(&signal_, 0, 0) == 0 &&
           pthread_create(&thread_, nullptr, Enter<Main>, argument) == 0;
  }
  // May return early.
  void Sleep() { sem_wait(&signal_); }
  void Wake() { sem_post(&signal_); }
  void Join() {
    pthread_join(thread_, nullptr);
    sem_destroy(&signal_);
  }

private:
  template <void (*Main)(void *)>
  static void *Enter(void *argument) {
    Main(argument);
    return nullptr;
  }

  pthread_t thread_;
  sem_t signal_;
};

inline int64_t ProcessId() { return getpid(); }
inline void YieldThread() { sched_yield(); }

inline void PauseCore() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("yield");
#endif
}

inline int64_t Microseconds() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return int64_t(now.tv_sec) * 1000000 + now.tv_nsec / 1000;
}

#endif

} // namespace ingot_rt

#endif // INGOT_API_SYSTEM_H
