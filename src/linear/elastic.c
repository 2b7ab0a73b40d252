/* Coordinate descent crawls on correlated features. So once it has cost as much as a factorisation
 * would, a Newton step solves for the slopes that are not zero, and descent goes on from there. */
#include "linear/elastic.h"

#include <string.h>

#include "linalg/vector.h"

enum { MOST_ROUNDS = 200, MOST_DIRECT_RIDGE = 128 };

/* Added to the diagonal, relatively. Along an exact dependence the step then runs far, until a
 * slope reaches zero. */
static const double JITTER = 1e-12;

/* A copy of a feature in use has a covariance equal to the penalty; rounding must not let it in.
 */
static const double ENTRY_MARGIN = 1e-9;

sr_elastic sr_elastic_new(sr_worker *worker, sr_matrix cross) {
  return (sr_elastic){.cross = cross,
                      .factor = sr_matrix_new(worker, cross.rows, cross.rows),
                      .factored = SR_NEW(worker, int, cross.rows)};
}

static int sign_of(const sr_elastic *e, int j) {
  return e->sign ? e->sign[j] : 0;
}

/* Whether the objective has a corner where the slope is zero. */
static bool stops_at_zero(const sr_elastic *e, sr_penalty penalty, int j) {
  return penalty.l1 > 0 || sign_of(e, j) != 0;
}

static void move(const sr_elastic *e, int j, double to, double *slopes, double *covariance) {
  sr_axpy(slopes[j] - to, sr_at(e->cross, 0, j), covariance, (size_t)e->cross.rows);
  slopes[j] = to;
}

/* Returns twice the largest fall in the objective, roughly. */
static double sweep(const sr_elastic *e, sr_penalty penalty, double *slopes, double *covariance) {
  double largest = 0;
  for (int j = 0; j < e->cross.rows; j++) {
    if (slopes[j] == 0 && fabs(covariance[j]) <= penalty.l1 * (1 + ENTRY_MARGIN)) continue;
    const double curvature = *sr_at(e->cross, j, j);
    const double best =
        sr_with_sign(sr_best_slope(slopes[j], covariance[j], curvature, penalty), sign_of(e, j));
    const double change = best - slopes[j], gain = (curvature + penalty.l2) * change * change;
    if (change != 0) move(e, j, best, slopes, covariance);
    if (gain > largest) largest = gain;
  }
  return largest;
}

static bool is_free(const sr_elastic *e, sr_penalty penalty, const double *slopes, int j) {
  return stops_at_zero(e, penalty, j) ? slopes[j] != 0 : *sr_at(e->cross, j, j) + penalty.l2 > 0;
}

static int count_free(const sr_elastic *e, sr_penalty penalty, const double *slopes) {
  int count = 0;
  for (int j = 0; j < e->cross.rows; j++)
    count += is_free(e, penalty, slopes, j);
  return count;
}

static bool is_factored(const sr_elastic *e, sr_penalty penalty, const double *slopes) {
  if (e->factored_l2 != penalty.l2 || e->factored_count != count_free(e, penalty, slopes))
    return false;
  for (int k = 0; k < e->factored_count; k++)
    if (!is_free(e, penalty, slopes, e->factored[k])) return false;
  return true;
}

static sr_matrix factor_of(const sr_elastic *e) {
  return sr_part(e->factor, 0, 0, e->factored_count, e->factored_count);
}

static bool factorise(sr_worker *worker, sr_elastic *e, sr_penalty penalty, const double *slopes) {
  e->factored_l2 = penalty.l2;
  e->factored_count = 0;
  for (int j = 0; j < e->cross.rows; j++)
    if (is_free(e, penalty, slopes, j)) e->factored[e->factored_count++] = j;
  for (int k = 0; k < e->factored_count; k++) {
    const double *from = sr_at(e->cross, 0, e->factored[k]);
    double *to = sr_at(e->factor, 0, k);
    for (int i = k; i < e->factored_count; i++)
      to[i] = from[e->factored[i]];
    to[k] += penalty.l2 + JITTER * to[k];
  }
  if (sr_potrf(worker, factor_of(e))) return true;
  e->factored_count = 0;
  return false;
}

/* Rotates the removed slope's column of the factor into those after it, and closes the gap. */
static void remove_from_factor(sr_elastic *e, int gone, double *spill) {
  const int count = --e->factored_count;
  for (int k = 0; k < gone; k++)
    memmove(sr_at(e->factor, gone, k), sr_at(e->factor, gone + 1, k),
            sizeof(double) * (size_t)(count - gone));
  for (int i = gone; i < count; i++)
    spill[i] = *sr_at(e->factor, i + 1, gone);
  for (int k = gone; k < count; k++) {
    const double *from = sr_at(e->factor, 1, k + 1);
    double *to = sr_at(e->factor, 0, k);
    const double norm = sqrt(from[k] * from[k] + spill[k] * spill[k]);
    const double cosine = from[k] / norm, sine = spill[k] / norm;
    for (int i = k; i < count; i++) {
      to[i] = cosine * from[i] + sine * spill[i];
      spill[i] = cosine * spill[i] - sine * from[i];
    }
    e->factored[k] = e->factored[k + 1];
  }
}

/* The fraction of the step that keeps every sign, and the slope that then reaches zero, or -1. */
static int first_to_vanish(const sr_elastic *e, sr_penalty penalty, const double *slopes,
                           const double *step, double *length) {
  int first = -1;
  for (int k = 0; k < e->factored_count; k++) {
    const double slope = slopes[e->factored[k]];
    if (!stops_at_zero(e, penalty, e->factored[k])) continue;
    if (slope != 0 && (slope > 0) == (slope + *length * step[k] > 0)) continue;
    *length = slope == 0 ? 0 : fmin(*length, -slope / step[k]);
    first = k;
  }
  return first;
}

/* After part of a Newton step, the rest of the residual is left. */
static void newton(sr_worker *worker, sr_elastic *e, sr_penalty penalty, double *slopes,
                   double *covariance) {
  const sr_mark mark = sr_arena_mark(&worker->scratch);
  const size_t width = (size_t)e->cross.rows;
  double *residual = SR_NEW(worker, double, width), *step = SR_NEW(worker, double, width);
  double *moved = memcpy(SR_NEW(worker, double, width), slopes, sizeof(double) * width);
  for (int k = 0; k < e->factored_count; k++) {
    const int j = e->factored[k];
    residual[j] = covariance[j] - copysign(penalty.l1, slopes[j]) - penalty.l2 * slopes[j];
  }
  for (int gone = 0; gone >= 0;) {
    for (int k = 0; k < e->factored_count; k++)
      step[k] = residual[e->factored[k]];
    sr_potrs(worker, factor_of(e), sr_view(step, e->factored_count, 1));
    double length = 1;
    gone = first_to_vanish(e, penalty, moved, step, &length);
    for (int k = 0; k < e->factored_count; k++) {
      moved[e->factored[k]] = k == gone ? 0 : moved[e->factored[k]] + length * step[k];
      residual[e->factored[k]] *= 1 - length;
    }
    if (gone >= 0) remove_from_factor(e, gone, step);
    sr_poll(worker);
  }
  for (int j = 0; j < e->cross.rows; j++)
    if (moved[j] != slopes[j]) move(e, j, moved[j], slopes, covariance);
  sr_arena_release(&worker->scratch, mark);
}

void sr_elastic_solve(sr_worker *worker, sr_elastic *elastic, sr_penalty penalty, double tolerance,
                      double *slopes, double *covariance) {
  for (int round = 0; round < MOST_ROUNDS; round++) {
    const bool is_ready = elastic->factored_count > 0 && is_factored(elastic, penalty, slopes);
    const bool is_direct =
        round == 0 && (is_ready || (penalty.l1 == 0 && elastic->cross.rows <= MOST_DIRECT_RIDGE));
    const int sweeps = is_direct ? 0 : 2 + count_free(elastic, penalty, slopes) / 12;
    for (int done = 0; done < sweeps; done++) {
      if (sweep(elastic, penalty, slopes, covariance) <= tolerance) return;
      if (done % 16 == 15) sr_poll(worker);
    }
    if (is_factored(elastic, penalty, slopes) || factorise(worker, elastic, penalty, slopes))
      newton(worker, elastic, penalty, slopes, covariance);
  }
}
