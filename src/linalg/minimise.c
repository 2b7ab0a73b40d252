#include "linalg/minimise.h"

#include <string.h>

#include "linalg/vector.h"

enum { MEMORY = 12, MOST_HALVINGS = 30 };

/* The latest steps and the changes of the gradient along them, in rings. */
typedef struct {
  double *step, *change;
  double curvature[MEMORY];
  size_t length;
  int count;
} history;

static double *slot(double *ring, const history *past, int number) {
  return ring + past->length * (size_t)(number % MEMORY);
}

/* The two-loop recursion: turns the gradient, in place, into the direction to move in. */
static void to_direction(const history *past, double *d) {
  const size_t length = past->length;
  const int oldest = past->count > MEMORY ? past->count - MEMORY : 0, last = past->count - 1;
  double alpha[MEMORY] = {0};
  sr_scale(-1, d, length);
  if (last < 0) return;
  for (int k = last; k >= oldest; k--) {
    alpha[k % MEMORY] = sr_dot(slot(past->step, past, k), d, length) / past->curvature[k % MEMORY];
    sr_axpy(-alpha[k % MEMORY], slot(past->change, past, k), d, length);
  }
  const double *change = slot(past->change, past, last);
  sr_scale(past->curvature[last % MEMORY] / sr_dot(change, change, length), d, length);
  for (int k = oldest; k <= last; k++) {
    const double back = sr_dot(slot(past->change, past, k), d, length);
    sr_axpy(alpha[k % MEMORY] - back / past->curvature[k % MEMORY], slot(past->step, past, k), d,
            length);
  }
}

/* False when the function shows no curvature along the step, which only rounding can cause. */
static bool remember(history *past, const double *step, const double *before, const double *after) {
  double *change = slot(past->change, past, past->count);
  memcpy(slot(past->step, past, past->count), step, past->length * sizeof *step);
  for (size_t i = 0; i < past->length; i++)
    change[i] = after[i] - before[i];
  const double curvature = sr_dot(step, change, past->length);
  past->curvature[past->count++ % MEMORY] = curvature;
  return curvature > 1e-100;
}

void sr_minimise(sr_worker *worker, const sr_objective *objective, double *x) {
  const sr_mark mark = sr_arena_mark(&worker->scratch);
  const size_t length = objective->length, bytes = length * sizeof *x;
  history past = {.step = SR_NEW(worker, double, MEMORY *length),
                  .change = SR_NEW(worker, double, MEMORY *length),
                  .length = length};
  double *gradient = SR_NEW(worker, double, length), *step = SR_NEW(worker, double, length);
  double *trial = SR_NEW(worker, double, length), *trial_gradient = SR_NEW(worker, double, length);
  double value = objective->evaluate(objective->context, x, gradient);
  while (past.count < objective->most_steps) {
    memcpy(step, gradient, bytes);
    to_direction(&past, step);
    double gain = 0;
    for (int halvings = 0; halvings < MOST_HALVINGS; halvings++) {
      sr_poll(worker);
      for (size_t i = 0; i < length; i++)
        trial[i] = x[i] + step[i];
      gain = value - objective->evaluate(objective->context, trial, trial_gradient);
      if (gain >= -1e-4 * sr_dot(gradient, step, length)) break;
      sr_scale(0.5, step, length);
    }
    if (!(gain > 0)) break;
    memcpy(x, trial, bytes);
    value -= gain;
    if (gain < objective->tolerance || !remember(&past, step, gradient, trial_gradient)) break;
    memcpy(gradient, trial_gradient, bytes);
  }
  sr_arena_release(&worker->scratch, mark);
}
