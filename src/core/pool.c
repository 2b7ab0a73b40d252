#include "core/pool.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#ifdef _OPENMP
#include <omp.h>
#define LOCKED _Pragma("omp critical(stackreg_pool)")
#else
#define LOCKED
#endif

#define POLL_SECONDS 0.02
#define SERIAL_SECONDS 0.002 /* below this, waking a thread costs more than it saves */
enum { SPINS_BEFORE_SLEEP = 2000, SLEEP_NANOSECONDS = 50000, THREAD_STACK_BYTES = 16 << 20 };

struct sr_pool {
  sr_job *const *jobs;
  int count;
  sr_host host;
  sr_outcome outcome;
  int stopping; /* read without the lock */
  double last_poll;
};

static pid_t loading_process;

void sr_pool_init(void) {
  loading_process = getpid();
}

static double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* ---- Stopping ---- */

static void stop(sr_pool *pool, sr_status status, const char *message) {
  LOCKED {
    /* An interrupt outranks a failure, because R is waiting to resume it. */
    if (pool->outcome.status == SR_OK || status == SR_INTERRUPTED)
      pool->outcome = (sr_outcome){status, message};
    __atomic_store_n(&pool->stopping, 1, __ATOMIC_RELAXED);
  }
}

static double fraction_done(const sr_pool *pool) {
  double done = 0, total = 0;
  LOCKED {
    for (int j = 0; j < pool->count; j++) {
      const sr_job *job = pool->jobs[j];
      const double rounds = job->open ? job->round - 1 + (double)job->finished / job->open : 0;
      const double share = rounds / (job->expected_rounds ? job->expected_rounds : 1);
      done += job->cost * (job->done || share > 1 ? 1 : share);
      total += job->cost;
    }
  }
  return total > 0 ? done / total : 0;
}

static bool should_stop(const sr_worker *worker) {
  sr_pool *pool = worker->pool;
  if (__atomic_load_n(&pool->stopping, __ATOMIC_RELAXED)) return true;
  if (!worker->is_main) return false;
  const double now = seconds();
  if (now - pool->last_poll < POLL_SECONDS) return false;
  pool->last_poll = now;
  if (!pool->host.interrupted(pool->host.context, fraction_done(pool))) return false;
  stop(pool, SR_INTERRUPTED, NULL);
  return true;
}

void sr_poll(sr_worker *worker) {
  if (should_stop(worker)) longjmp(worker->escape, 1);
}

void sr_fail(sr_worker *worker, const char *message) {
  stop(worker->pool, SR_FAILED, message);
  longjmp(worker->escape, 1);
}

void *sr_alloc(sr_worker *worker, sr_arena *arena, size_t count, size_t size) {
  void *piece = sr_arena_take(arena, count, size);
  if (piece) return piece;
  stop(worker->pool, SR_OUT_OF_MEMORY, NULL);
  longjmp(worker->escape, 1);
}

void *sr_alloc_zeros(sr_worker *worker, sr_arena *arena, size_t count, size_t size) {
  return memset(sr_alloc(worker, arena, count, size), 0, count * size);
}

/* ---- Scheduling ---- */

enum { NEXT_ROUND = -1 };

typedef struct {
  sr_job *job; /* NULL when there is nothing to do for now */
  int item;
  bool all_done;
} claim;

static bool try_claim(sr_job *job, claim *work) {
  if (job->done || job->between_rounds || (job->after && !job->after->done)) return false;
  if (job->started < job->open) {
    *work = (claim){job, job->started++, false};
  } else if (job->finished == job->open) {
    job->between_rounds = true;
    *work = (claim){job, NEXT_ROUND, false};
  }
  return work->job != NULL;
}

/* The main thread first takes what only it can do. */
static claim claim_work(const sr_worker *worker) {
  const sr_pool *pool = worker->pool;
  claim work = {NULL, 0, true};
  LOCKED {
    for (int j = 0; worker->is_main && j < pool->count; j++)
      if (pool->jobs[j]->main_only && try_claim(pool->jobs[j], &work)) break;
    for (int j = 0; !work.job && j < pool->count; j++) {
      work.all_done = work.all_done && pool->jobs[j]->done;
      if (!pool->jobs[j]->main_only) try_claim(pool->jobs[j], &work);
    }
  }
  return work;
}

static void open_round(sr_worker *worker, sr_job *job) {
  const int only_round = job->round == 0 ? job->items : 0;
  const int items = job->next_round ? job->next_round(worker, job) : only_round;
  LOCKED {
    job->round++;
    job->open = items;
    job->started = job->finished = 0;
    job->done = items == 0;
    job->between_rounds = false;
  }
}

static void work_until_done(sr_worker *worker) {
  int idle = 0;
  while (!should_stop(worker)) {
    const claim work = claim_work(worker);
    if (work.all_done) return;
    if (!work.job) {
      if (idle < SPINS_BEFORE_SLEEP)
        idle++;
      else
        nanosleep(&(struct timespec){0, SLEEP_NANOSECONDS}, NULL);
      continue;
    }
    idle = 0;
    if (work.item == NEXT_ROUND) {
      open_round(worker, work.job);
    } else {
      work.job->run(worker, work.job, work.item);
      LOCKED {
        work.job->finished++;
      }
    }
    sr_arena_release(&worker->scratch, (sr_mark){NULL, 0});
    sr_arena_release(&worker->kept, (sr_mark){NULL, 0});
  }
}

/* Apart from serve(), whose locals would be indeterminate after a jump into it. */
__attribute__((noinline)) static void work_or_escape(sr_worker *worker) {
  if (setjmp(worker->escape) == 0) work_until_done(worker);
}

static void serve(sr_pool *pool, bool is_main) {
  sr_worker worker = {.pool = pool, .is_main = is_main};
  work_or_escape(&worker);
  sr_arena_free(&worker.scratch);
  sr_arena_free(&worker.kept);
}

#ifdef _OPENMP
static int thread_count(const sr_pool *pool, int wanted) {
  double cost = 0;
  for (int j = 0; j < pool->count; j++)
    if (!pool->jobs[j]->main_only) cost += pool->jobs[j]->cost;
  /* A forked child hangs in its first parallel region if its parent ran one. */
  if (wanted == 1 || cost < SERIAL_SECONDS || getpid() != loading_process) return 1;
  const int threads = wanted < omp_get_num_procs() ? wanted : omp_get_num_procs();
  /* OpenMP ends the process when it has no room for a thread's stack. */
  void *volatile room = malloc((size_t)(threads + 2) * THREAD_STACK_BYTES);
  const bool has_room = room != NULL;
  free(room);
  return has_room ? threads : 1;
}
#endif

sr_outcome sr_run_jobs(sr_job *const *jobs, int count, int threads, sr_host host) {
  sr_pool pool = {.jobs = jobs, .count = count, .host = host, .last_poll = seconds()};
#ifdef _OPENMP
  threads = thread_count(&pool, threads);
  if (threads > 1) {
#pragma omp parallel num_threads(threads)
    serve(&pool, omp_get_thread_num() == 0);
    return pool.outcome;
  }
#else
  (void)threads;
#endif
  serve(&pool, true);
  return pool.outcome;
}
