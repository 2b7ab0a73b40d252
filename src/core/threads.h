/* POSIX threads: starting them, and letting them wait for each other. R/threads.R decides how many
 * a job may have. */
#ifndef SR_THREADS_H
#define SR_THREADS_H

#include <pthread.h>
#include <stdbool.h>

/* The processors that this process may run on. */
int sr_processor_count(void);

/* Calls `serve` once on each of up to `wanted` threads. `cost` is the rough seconds of the work
 * that they could share. No thread outlives the call, so the process is safe to fork. */
void sr_on_threads(int wanted, double cost, void (*serve)(void *context, bool is_main),
                   void *context);

/* Seconds on a clock that never steps back. */
double sr_seconds(void);

/* A lock on shared state, and a way to wait until that state changes. */
typedef struct {
  pthread_mutex_t mutex;
  pthread_cond_t changed;
  unsigned changes;
  int sleepers;
} sr_monitor;

/* False if the system has no room for one. */
bool sr_monitor_init(sr_monitor *monitor);
void sr_monitor_free(sr_monitor *monitor);

void sr_lock(sr_monitor *monitor);
void sr_unlock(sr_monitor *monitor);

/* Under the lock: ends all waits. */
void sr_announce(sr_monitor *monitor);

/* Gives up the lock, and waits for the next announcement or for `seconds`, which is below 1. */
void sr_unlock_and_wait(sr_monitor *monitor, double seconds);

#endif
