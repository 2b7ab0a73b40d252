/* The only place that decides how many threads run, and starts them. */
#ifndef SR_THREADS_H
#define SR_THREADS_H

#include <stdbool.h>

/* Calls `serve` once on each of up to `wanted` threads. `cost` is the rough seconds of the work
 * that they could share. */
void sr_on_threads(int wanted, double cost, void (*serve)(void *context, bool is_main),
                   void *context);

/* Remembers the process, so that a forked child can be told from it. */
void sr_threads_init(void);

#endif
