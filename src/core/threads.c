#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): it unlocks sched_getaffinity() */
#endif
#include "core/threads.h"

#include <sched.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

#define SECONDS_PER_THREAD 0.001 /* with less work, starting a thread costs more than it saves */
#define SPIN_SECONDS 1e-4        /* waking a sleeper takes longer than many a shared loop */
enum { MOST_THREADS = 256, LOCK_ATTEMPTS = 100 };
enum { STACK_BYTES = 8 << 20 }; /* the default is 512 kB on macOS, and less with musl */

int sr_processor_count(void) {
#ifdef CPU_COUNT
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
#ifdef _WIN32
  const long count = pthread_num_processors_np();
#else
  const long count = sysconf(_SC_NPROCESSORS_ONLN);
#endif
  return count > 1 ? (int)count : 1;
}

/* ---- Starting ---- */

#ifdef __ELF__
__attribute__((weak)) int openblas_get_num_threads(void);
__attribute__((weak)) void openblas_set_num_threads(int threads);
#endif

/* OpenBLAS's own threads would compete with the pool's. Returns their former number. */
static int set_blas_threads(int threads) {
#ifdef __ELF__
  if (openblas_get_num_threads && openblas_set_num_threads) {
    const int former = openblas_get_num_threads();
    if (former != threads) openblas_set_num_threads(threads);
    return former;
  }
#endif
  return threads;
}

typedef struct {
  void (*serve)(void *context, bool is_main);
  void *context;
} service;

static void *serve_as_helper(void *context) {
  const service *work = context;
  work->serve(work->context, false);
  return NULL;
}

/* Returns how many started: the work does not need those that the system refuses. */
static int start_helpers(pthread_t *helpers, int wanted, service *work) {
  pthread_attr_t attributes;
  if (wanted < 1 || pthread_attr_init(&attributes) != 0) return 0;
  pthread_attr_setstacksize(&attributes, STACK_BYTES);
#ifndef _WIN32
  sigset_t all, former; /* helpers inherit the mask, so R's handlers run on R's thread alone */
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &former);
#endif
  int count = 0;
  while (count < wanted && pthread_create(&helpers[count], &attributes, serve_as_helper, work) == 0)
    count++;
#ifndef _WIN32
  pthread_sigmask(SIG_SETMASK, &former, NULL);
#endif
  pthread_attr_destroy(&attributes);
  return count;
}

void sr_on_threads(int wanted, double cost, void (*serve)(void *context, bool is_main),
                   void *context) {
  if (!(cost >= 2 * SECONDS_PER_THREAD)) {
    serve(context, true);
    return;
  }
  int threads = wanted < MOST_THREADS ? wanted : MOST_THREADS;
  if (cost < threads * SECONDS_PER_THREAD) threads = (int)(cost / SECONDS_PER_THREAD);
  const int blas_threads = set_blas_threads(1); /* also alone, so that BLAS always rounds alike */
  pthread_t helpers[MOST_THREADS];
  service work = {serve, context};
  const int started = start_helpers(helpers, threads - 1, &work);
  serve(context, true);
  for (int h = 0; h < started; h++)
    pthread_join(helpers[h], NULL);
  set_blas_threads(blas_threads);
}

/* ---- Waiting ---- */

double sr_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

bool sr_monitor_init(sr_monitor *monitor) {
  monitor->changes = 0;
  monitor->sleepers = 0;
  if (pthread_mutex_init(&monitor->mutex, NULL) != 0) return false;
  if (pthread_cond_init(&monitor->changed, NULL) == 0) return true;
  pthread_mutex_destroy(&monitor->mutex);
  return false;
}

void sr_monitor_free(sr_monitor *monitor) {
  pthread_cond_destroy(&monitor->changed);
  pthread_mutex_destroy(&monitor->mutex);
}

/* The lock is held for less time than it takes to fall asleep. */
void sr_lock(sr_monitor *monitor) {
  for (int attempt = 0; attempt < LOCK_ATTEMPTS; attempt++)
    if (pthread_mutex_trylock(&monitor->mutex) == 0) return;
  pthread_mutex_lock(&monitor->mutex);
}

void sr_unlock(sr_monitor *monitor) {
  pthread_mutex_unlock(&monitor->mutex);
}

void sr_announce(sr_monitor *monitor) {
  __atomic_fetch_add(&monitor->changes, 1, __ATOMIC_RELAXED);
  if (monitor->sleepers > 0) pthread_cond_broadcast(&monitor->changed);
}

/* On the calendar's clock, the only one by which macOS can wait. */
static struct timespec deadline_after(double seconds) {
  struct timespec deadline;
  clock_gettime(CLOCK_REALTIME, &deadline);
  const long nanoseconds = deadline.tv_nsec + (long)(1e9 * seconds);
  deadline.tv_sec += nanoseconds / 1000000000;
  deadline.tv_nsec = nanoseconds % 1000000000;
  return deadline;
}

void sr_unlock_and_wait(sr_monitor *monitor, double seconds) {
  const unsigned seen = monitor->changes;
  sr_unlock(monitor);
  for (const double end = sr_seconds() + SPIN_SECONDS; sr_seconds() < end;)
    if (__atomic_load_n(&monitor->changes, __ATOMIC_RELAXED) != seen) return;
  const struct timespec deadline = deadline_after(seconds);
  sr_lock(monitor);
  monitor->sleepers++;
  if (monitor->changes == seen)
    pthread_cond_timedwait(&monitor->changed, &monitor->mutex, &deadline);
  monitor->sleepers--;
  sr_unlock(monitor);
}
