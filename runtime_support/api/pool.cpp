// A caller offers its job to idle workers, works on it too, and then takes back
// the offers that nobody accepted. So it never waits for a worker that is busy
// with another caller, asleep, or gone after a fork. There are no locks.

#include "ingot_runtime/api/pool.h"

#include "ingot_runtime/api/system.h"
#include "ingot_runtime/core/atomic.h"

#include <stdlib.h>

namespace ingot_rt {
namespace {

// Long enough to bridge the serial steps of a run, as waking takes tens of
// microseconds.
constexpr int64_t kSpinMicroseconds = 200;
constexpr int kPausesPerCheck = 64;
// By then the worker may well be waiting for this very core.
constexpr int kPausesBeforeYield = 1024;

struct Job {
  ingot_task *task;
  void *argument;
  int32_t count;
  int32_t next;

  void Work() {
    for (int32_t index; (index = LoadRelaxed(&next)) < count;)
      if (CompareExchange(&next, index, index + 1))
        task(argument, index);
  }
};

// A mailbox holds kIdle, kStop, a job's address, or that plus kAccepted.
constexpr uintptr_t kIdle = 0, kAccepted = 1, kStop = 2;

struct Worker {
  uintptr_t mailbox;
  uintptr_t asleep;
  Thread thread;
  // Keeps each mailbox on its own pair of cache lines.
  char padding[128];

  void WakeIfAsleep() {
    if (Load(&asleep) && CompareExchange(&asleep, 1, 0))
      thread.Wake();
  }

  uintptr_t AwaitMail() {
    int64_t deadline = Microseconds() + kSpinMicroseconds;
    for (;;) {
      for (int i = 0; i < kPausesPerCheck; ++i) {
        if (const uintptr_t mail = Load(&mailbox))
          return mail;
        PauseCore();
      }
      if (Microseconds() < deadline)
        continue;
      Store(&asleep, 1);
      if (Load(&mailbox) == kIdle)
        thread.Sleep();
      Store(&asleep, 0);
      deadline = Microseconds() + kSpinMicroseconds;
    }
  }

  static void Main(void *argument) {
    Worker &self = *static_cast<Worker *>(argument);
    for (uintptr_t mail; (mail = self.AwaitMail()) != kStop;) {
      if (!CompareExchange(&self.mailbox, mail, mail + kAccepted))
        continue;
      reinterpret_cast<Job *>(mail)->Work();
      Store(&self.mailbox, kIdle);
    }
  }
};

// The workers of one process.
struct Crew {
  int64_t process;
  int32_t count;
  Worker *workers;
  // The parent process's, which another caller may still be reading.
  Crew *replaced;
};

void DestroyCrew(Crew *crew) {
  for (int32_t i = 0; crew->process == ProcessId() && i < crew->count; ++i) {
    Store(&crew->workers[i].mailbox, kStop);
    crew->workers[i].WakeIfAsleep();
    crew->workers[i].thread.Join();
  }
  free(crew->workers);
  free(crew);
}

// Has fewer workers than wanted if the system refuses.
Crew *CreateCrew(int32_t wanted) {
  auto *crew = static_cast<Crew *>(calloc(1, sizeof(Crew)));
  if (!crew)
    return nullptr;
  crew->process = ProcessId();
  crew->workers =
      static_cast<Worker *>(calloc(size_t(wanted) + 1, sizeof(Worker)));
  for (; crew->workers && crew->count < wanted; ++crew->count) {
    Worker &worker = crew->workers[crew->count];
    if (!worker.thread.Start<Worker::Main>(&worker))
      break;
  }
  return crew;
}

struct Pool {
  ingot_pool base;
  uintptr_t crew;
};

void ReplaceCrewAfterFork(Pool &pool, Crew *old) {
  if (old->process == ProcessId())
    return;
  Crew *crew = CreateCrew(pool.base.threads - 1);
  if (!crew)
    return;
  crew->replaced = old;
  if (!CompareExchange(&pool.crew, reinterpret_cast<uintptr_t>(old),
                       reinterpret_cast<uintptr_t>(crew)))
    DestroyCrew(crew);
}

// Returns once the worker no longer uses the job.
void Retract(Worker &worker, uintptr_t offer) {
  if (Load(&worker.mailbox) == offer &&
      CompareExchange(&worker.mailbox, offer, kIdle))
    return;
  for (int pauses = 0; Load(&worker.mailbox) == offer + kAccepted;) {
    if (pauses < kPausesBeforeYield) {
      PauseCore();
      ++pauses;
    } else {
      YieldThread();
    }
  }
}

void RunOnPool(void *user, int32_t count, ingot_task *task, void *argument) {
  if (count <= 0)
    return;
  Pool &pool = *static_cast<Pool *>(user);
  auto *crew = reinterpret_cast<Crew *>(Load(&pool.crew));
  Job job = {task, argument, count, 1};
  const auto offer = reinterpret_cast<uintptr_t>(&job);

  int32_t asked = 0;
  for (int32_t offers = 1; asked < crew->count && offers < count; ++asked) {
    Worker &worker = crew->workers[asked];
    if (CompareExchange(&worker.mailbox, kIdle, offer)) {
      worker.WakeIfAsleep();
      ++offers;
    }
  }
  task(argument, 0);
  const bool helped = LoadRelaxed(&job.next) > 1;
  job.Work();
  for (int32_t i = 0; i < asked; ++i)
    Retract(crew->workers[i], offer);
  if (!helped)
    ReplaceCrewAfterFork(pool, crew);
}

void DestroyPool(ingot_pool *base) {
  auto *pool = reinterpret_cast<Pool *>(base);
  for (auto *crew = reinterpret_cast<Crew *>(pool->crew); crew;) {
    Crew *replaced = crew->replaced;
    DestroyCrew(crew);
    crew = replaced;
  }
  free(pool);
}

} // namespace

INGOT_SHARED ingot_pool *CreatePool(int32_t threads) {
  auto *pool =
      static_cast<Pool *>(threads < 1 ? nullptr : malloc(sizeof(Pool)));
  if (!pool)
    return nullptr;
  Crew *crew = CreateCrew(threads - 1);
  *pool = {{threads, RunOnPool, DestroyPool},
           reinterpret_cast<uintptr_t>(crew)};
  if (crew && crew->count == threads - 1)
    return &pool->base;
  DestroyPool(&pool->base);
  return nullptr;
}

} // namespace ingot_rt
