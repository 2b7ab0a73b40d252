#include "linear/anderson.h"

#include <string.h>

#include "linalg/vector.h"

enum { DEPTH = SR_ANDERSON_DEPTH };

static const double DAMPING = 1e-8;

sr_anderson sr_anderson_new(sr_worker *worker, int length) {
  return (sr_anderson){.targets = sr_matrix_new(worker, length, DEPTH),
                       .steps = sr_matrix_new(worker, length, DEPTH)};
}

void sr_anderson_mix(sr_worker *worker, sr_anderson *history, size_t length, const double *target,
                     const double *step, const double *hessian_step, double *mixture) {
  const int newest = history->count++ % DEPTH;
  const int kept = history->count < DEPTH ? history->count : DEPTH;
  memcpy(sr_at(history->targets, 0, newest), target, sizeof(double) * length);
  memcpy(sr_at(history->steps, 0, newest), step, sizeof(double) * length);
  memcpy(mixture, target, sizeof(double) * length);
  for (int k = 0; k < kept; k++)
    history->overlap[k][newest] = history->overlap[newest][k] =
        sr_dot(sr_at(history->steps, 0, k), hessian_step, length);
  if (kept == 1) return;

  double weights[DEPTH], total = 0;
  const sr_mark mark = sr_arena_mark(&worker->scratch);
  const sr_matrix overlap =
      sr_matrix_copy(worker, (sr_matrix){history->overlap[0], kept, kept, DEPTH});
  for (int k = 0; k < kept; k++) {
    *sr_at(overlap, k, k) *= 1 + DAMPING;
    weights[k] = 1;
  }
  if (sr_potrf(worker, overlap)) {
    sr_potrs(worker, overlap, sr_view(weights, kept, 1));
    for (int k = 0; k < kept; k++)
      total += weights[k];
    memset(mixture, 0, sizeof(double) * length);
    for (int k = 0; k < kept; k++)
      sr_axpy(weights[k] / total, sr_at(history->targets, 0, k), mixture, length);
  }
  sr_arena_release(&worker->scratch, mark);
}
