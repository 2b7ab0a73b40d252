/* What a running piece of work can ask for: memory, a check for interrupts, and a way to fail.
 * Failures and interrupts jump straight back to the pool, so callers have no error paths. Never
 * call these inside an SR_SIMD loop. */
#ifndef SR_WORKER_H
#define SR_WORKER_H

#include <setjmp.h>
#include <stdbool.h>

#include "core/memory.h"

typedef struct sr_pool sr_pool;

typedef struct {
  sr_arena scratch; /* emptied after each piece of work */
  sr_arena kept;    /* likewise, but for what must outlive releases of scratch within the piece */
  sr_pool *pool;
  bool is_main;
  jmp_buf escape;
} sr_worker;

/* Never returns NULL. */
void *sr_alloc(sr_worker *worker, sr_arena *arena, size_t count, size_t size);
void *sr_alloc_zeros(sr_worker *worker, sr_arena *arena, size_t count, size_t size);

#define SR_NEW_IN(worker, arena, type, count)                                                      \
  ((type *)sr_alloc(worker, arena, (size_t)(count), sizeof(type)))
#define SR_ZEROS_IN(worker, arena, type, count)                                                    \
  ((type *)sr_alloc_zeros(worker, arena, (size_t)(count), sizeof(type)))
#define SR_NEW(worker, type, count) SR_NEW_IN(worker, &(worker)->scratch, type, count)
#define SR_ZEROS(worker, type, count) SR_ZEROS_IN(worker, &(worker)->scratch, type, count)

/* Abandons the work if the user interrupted or another worker failed. It costs about 30 ns; call it
 * at least every 0.2 s of work. */
void sr_poll(sr_worker *worker);

/* Ends the whole run with an R error. `message` must be a string literal. */
__attribute__((noreturn)) void sr_fail(sr_worker *worker, const char *message);

/* The same with another class of condition than "learner". */
__attribute__((noreturn)) void sr_fail_as(sr_worker *worker, const char *kind, const char *message);

#endif
