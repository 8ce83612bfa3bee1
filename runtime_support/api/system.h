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

#if defined(__APPLE__)

// Apple declares sem_init, but it always fails.
class Semaphore {
public:
  bool Create() {
    count_ = 0;
    process_ = getpid();
    return pthread_mutex_init(&mutex_, nullptr) == 0 &&
           pthread_cond_init(&posted_, nullptr) == 0;
  }
  void Wait() {
    pthread_mutex_lock(&mutex_);
    while (count_ == 0)
      pthread_cond_wait(&posted_, &mutex_);
    --count_;
    pthread_mutex_unlock(&mutex_);
  }
  // In the child of a fork, the lock may be held by a thread that is gone.
  void Post() {
    if (getpid() != process_)
      return;
    pthread_mutex_lock(&mutex_);
    ++count_;
    pthread_cond_signal(&posted_);
    pthread_mutex_unlock(&mutex_);
  }
  void Destroy() {
    pthread_cond_destroy(&posted_);
    pthread_mutex_destroy(&mutex_);
  }

private:
  pthread_mutex_t mutex_;
  pthread_cond_t posted_;
  int32_t count_;
  pid_t process_;
};

#else

class Semaphore {
public:
  bool Create() { return sem_init(&semaphore_, 0, 0) == 0; }
  void Wait() { sem_wait(&semaphore_); }
  void Post() { sem_post(&semaphore_); }
  void Destroy() { sem_destroy(&semaphore_); }

private:
  sem_t semaphore_;
};

#endif

// Runs Main, which can sleep until another thread wakes it.
class Thread {
public:
  template <void (*Main)(void *)>
  bool Start(void *argument) {
    return signal_.Create() &&
           pthread_create(&thread_, nullptr, Enter<Main>, argument) == 0;
  }
  // May return early.
  void Sleep() { signal_.Wait(); }
  void Wake() { signal_.Post(); }
  void Join() {
    pthread_join(thread_, nullptr);
    signal_.Destroy();
  }

private:
  template <void (*Main)(void *)>
  static void *Enter(void *argument) {
    Main(argument);
    return nullptr;
  }

  pthread_t thread_;
  Semaphore signal_;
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
