/* Each class takes its own Newton step, so the cost grows only linearly with the classes. Second
 * derivatives are reused until progress slows. Anderson mixing repairs both approximations. */
#include "linear/descent.h"

#include <string.h>

#include "linear/anderson.h"
#include "linear/curvature.h"
#include "linear/likelihood.h"

enum { MOST_STEPS = 500, MOST_HALVINGS = 40 };

/* The most features whose cross-products are kept. */
enum { PENALISED_CROSSED = 512, FREE_CROSSED = 2048 };

/* Past this many features read row by row, each may leave its own share of the tolerance. */
static const double TOLERATED_TOGETHER = 8;

static const double CROSS_CELLS = 1 << 23; /* over all classes */
static const double INNER_TOLERANCE = 1e-3;
static const double SUSPECT = 0.8;  /* features this near the penalty are checked before the rest */
static const double CERTAIN = 1000; /* a score whose probability rounds to 0 or 1 */

struct sr_descent {
  sr_worker *worker;
  sr_likelihood likelihood;
  sr_curvature *curvature; /* per score */
  sr_anderson history;
  int *working, count;
  bool *is_working;
  double *steepness; /* per feature outside the working set; NULL until first needed */

  /* Laid out as the likelihood's coefficients. The derivatives belong to `point`. */
  double *point, *gradient, *target, *step, *force, *trial;
  double loss, null_loss, last_l1;

  bool set_changed, is_slow;
  int age; /* of the second derivatives, in steps */
};

static sr_choice working_set(const sr_descent *d) {
  return (sr_choice){d->working, d->count};
}

static size_t place_of(const sr_descent *d, int k) {
  return (size_t)(k + 1) * (size_t)d->likelihood.scores;
}

sr_descent *sr_descent_new(sr_worker *worker, const sr_regressors *x, bool logistic,
                           bool penalised) {
  sr_descent *d = SR_NEW(worker, sr_descent, 1);
  *d = (sr_descent){.worker = worker,
                    .likelihood = sr_likelihood_new(worker, x, logistic),
                    .working = SR_NEW(worker, int, x->width),
                    .is_working = SR_ZEROS(worker, bool, x->width),
                    .set_changed = true};
  const int scores = d->likelihood.scores;
  if (scores == 0) return d;
  const size_t length = place_of(d, x->width);
  if (length > INT32_MAX) sr_fail(worker, "Features times classes must be under 2^31.");
  const int most = penalised ? PENALISED_CROSSED : FREE_CROSSED;
  const double crossed = fmin(most, sqrt(CROSS_CELLS / scores));
  d->curvature = SR_NEW(worker, sr_curvature, scores);
  for (int c = 0; c < scores; c++)
    d->curvature[c] = sr_curvature_new(worker, x, (int)crossed);
  d->history = sr_anderson_new(worker, (int)length);
  double **vectors[] = {&d->point, &d->gradient, &d->target, &d->step, &d->force, &d->trial};
  for (size_t i = 0; i < sizeof vectors / sizeof *vectors; i++)
    *vectors[i] = SR_NEW(worker, double, length);
  sr_likelihood_start(&d->likelihood, d->point);
  d->loss = d->null_loss = sr_likelihood_at(worker, &d->likelihood, working_set(d), d->point);
  return d;
}

/* ---- Converging on the working set ---- */

static double penalty_of(const sr_descent *d, sr_penalty penalty, const double *point) {
  double sum = 0;
  for (size_t i = place_of(d, 0); i < place_of(d, d->count); i++)
    sum += fabs(point[i]) * (penalty.l1 + penalty.l2 / 2 * fabs(point[i]));
  return sum;
}

/* Fresh second derivatives cost about as much as `patience` steps. */
static bool are_out_of_date(const sr_descent *d) {
  const int patience = sr_curvature_is_crossed(d->curvature) ? 2 + d->count / 24 : 2;
  return d->likelihood.logistic && d->is_slow &&
         d->age >= patience + (d->likelihood.scores > 1 ? 4 : 0);
}

static void update_curvature(sr_descent *d) {
  const bool is_stale = are_out_of_date(d);
  if (!is_stale && !d->set_changed) return;
  const bool extend = !is_stale && sr_curvature_can_extend(d->curvature, working_set(d));
  for (int c = 0; c < d->likelihood.scores; c++) {
    if (!extend) sr_likelihood_curvature(&d->likelihood, c, d->curvature[c].weight);
    (extend ? sr_curvature_extend : sr_curvature_refresh)(d->worker, d->curvature + c,
                                                          working_set(d));
  }
  d->set_changed = false;
  d->history.count = 0;
  if (extend) return;
  d->is_slow = false;
  d->age = 0;
}

static double propose(sr_descent *d, sr_penalty penalty, double tolerance) {
  const int scores = d->likelihood.scores;
  double promise = 0;
  for (int c = 0; c < scores; c++)
    promise += sr_curvature_propose(d->worker, d->curvature + c, penalty, tolerance,
                                    (sr_proposal){(size_t)scores, d->point + c, d->gradient + c,
                                                  sr_at(d->likelihood.derivative, 0, c),
                                                  d->target + c, d->step + c, d->force + c});
  for (int k = 0; scores > 1 && k < d->count; k++)
    sr_likelihood_recentre(&d->likelihood, penalty, d->target + place_of(d, k));
  return promise;
}

static bool accept_trial(sr_descent *d, sr_penalty penalty, double objective) {
  const double loss = sr_likelihood_at(d->worker, &d->likelihood, working_set(d), d->trial);
  if (!(loss + penalty_of(d, penalty, d->trial) <= objective)) return false;
  memcpy(d->point, d->trial, sizeof(double) * place_of(d, d->count));
  d->loss = loss;
  return true;
}

/* Tries the mixture, then ever shorter steps toward the target. False if none is any better. */
static bool advance(sr_descent *d, sr_penalty penalty) {
  const size_t length = place_of(d, d->count);
  const double objective = d->loss + penalty_of(d, penalty, d->point);
  sr_anderson_mix(d->worker, &d->history, length, d->target, d->step, d->force, d->trial);
  if (accept_trial(d, penalty, objective)) return true;
  double share = d->history.count > 1 && d->likelihood.scores == 1 ? 1 : 0.5;
  d->history.count = 0;
  d->is_slow = true;
  for (int halving = 0; halving < MOST_HALVINGS; halving++) {
    for (size_t i = 0; i < length; i++)
      d->trial[i] = d->point[i] + share * (d->target[i] - d->point[i]);
    if (accept_trial(d, penalty, objective)) return true;
    share /= 2;
    d->age++;
  }
  sr_likelihood_at(d->worker, &d->likelihood, working_set(d), d->point);
  return false;
}

/* The answer is left in `target`: a last small step needs no check. */
static void converge(sr_descent *d, sr_penalty penalty, double tolerance) {
  const double slow_ratio = d->likelihood.scores > 1 ? 0.2 : 0.02;
  double last_promise = INFINITY;
  if (d->count > d->curvature->most_crossed) tolerance *= fmax(d->count / TOLERATED_TOGETHER, 1);
  d->history.count = 0;
  for (int step = 0; step < MOST_STEPS; step++) {
    if (step > 0 || d->set_changed)
      sr_likelihood_gradient(d->worker, &d->likelihood, working_set(d), d->gradient);
    update_curvature(d);
    const double promise = propose(d, penalty, tolerance * INNER_TOLERANCE);
    if (promise <= tolerance) return;
    const bool is_fresh = d->age++ == 0;
    if (!is_fresh && promise > slow_ratio * last_promise) d->is_slow = true;
    last_promise = promise;
    if (advance(d, penalty)) continue;
    if (is_fresh || !d->likelihood.logistic) break;
    d->age = MOST_STEPS; /* older than any patience */
  }
  d->set_changed = true;
  memcpy(d->target, d->point, sizeof(double) * place_of(d, d->count));
}

/* ---- Choosing the working set ---- */

void sr_descent_admit(sr_descent *d, sr_choice features) {
  for (int k = 0; k < features.count && d->likelihood.scores > 0; k++) {
    const int j = sr_chosen(features, k);
    if (d->is_working[j]) continue;
    memset(d->point + place_of(d, d->count), 0, sizeof(double) * (size_t)d->likelihood.scores);
    d->working[d->count++] = j;
    d->is_working[j] = d->set_changed = true;
  }
}

static double steepest_of(const double *gradient, int scores) {
  double steepest = 0;
  for (int c = 0; c < scores; c++)
    if (fabs(gradient[c]) > steepest) steepest = fabs(gradient[c]);
  return steepest;
}

/* Measures again the features outside the working set that were at least so steep. */
static double steepest_among(sr_descent *d, double least) {
  sr_worker *worker = d->worker;
  const sr_regressors *x = d->likelihood.x;
  const int scores = d->likelihood.scores;
  if (!d->steepness) d->steepness = SR_ZEROS(worker, double, x->width);
  const sr_mark mark = sr_arena_mark(&worker->scratch);
  int *outside = SR_NEW(worker, int, x->width), count = 0;
  for (int j = 0; j < x->width; j++)
    if (!d->is_working[j] && d->steepness[j] >= least) outside[count++] = j;
  double *gradient = SR_NEW(worker, double, (size_t)count *(size_t)scores), steepest = 0;
  sr_regressors_dot(worker, x, (sr_choice){outside, count}, d->likelihood.derivative, gradient);
  for (int k = 0; k < count; k++) {
    d->steepness[outside[k]] = steepest_of(gradient + (size_t)k * (size_t)scores, scores);
    if (d->steepness[outside[k]] > steepest) steepest = d->steepness[outside[k]];
  }
  sr_arena_release(&worker->scratch, mark);
  return steepest;
}

double sr_descent_steepest(sr_descent *d) {
  return steepest_among(d, 0);
}

static void admit_steeper_than(sr_descent *d, double threshold) {
  for (int j = 0; j < d->likelihood.x->width; j++)
    if (!d->is_working[j] && d->steepness[j] > threshold) sr_descent_admit(d, (sr_choice){&j, 1});
}

static void drop_idle(sr_descent *d, double threshold) {
  const int scores = d->likelihood.scores;
  int kept = 0;
  for (int k = 0; k < d->count; k++) {
    const int j = d->working[k];
    d->steepness[j] = steepest_of(d->gradient + place_of(d, k), scores);
    if (d->steepness[j] <= threshold && steepest_of(d->point + place_of(d, k), scores) == 0) {
      d->is_working[j] = false;
      d->set_changed = true;
      continue;
    }
    memmove(d->point + place_of(d, kept), d->point + place_of(d, k),
            sizeof(double) * (size_t)scores);
    d->working[kept++] = j;
  }
  d->count = kept;
}

/* The sequential strong rule guesses the features that the new penalty needs. With more features
 * than rows it would guess far too many, so then only those already past the penalty come in. */
static void guess_working_set(sr_descent *d, double l1) {
  const sr_regressors *x = d->likelihood.x;
  if (!d->steepness) sr_descent_steepest(d);
  if (x->width > x->rows) drop_idle(d, l1);
  admit_steeper_than(d, x->width > x->rows || d->last_l1 < l1 ? l1 : 2 * l1 - d->last_l1);
  d->last_l1 = l1;
}

void sr_descent_solve(sr_descent *d, sr_penalty penalty, double tolerance) {
  if (d->likelihood.scores == 0) return;
  if (penalty.l1 > 0) guess_working_set(d, penalty.l1);
  converge(d, penalty, tolerance * d->null_loss);
  while (penalty.l1 > 0 && (steepest_among(d, SUSPECT * penalty.l1) > penalty.l1 ||
                            sr_descent_steepest(d) > penalty.l1)) {
    admit_steeper_than(d, penalty.l1);
    converge(d, penalty, tolerance * d->null_loss);
  }
}

void sr_descent_read(const sr_descent *d, sr_coefficients out) {
  const sr_likelihood *l = &d->likelihood;
  for (int o = 0; l->logistic && o < l->x->outputs; o++)
    out.intercepts[o] = l->share[o] > 0.5 ? CERTAIN : -CERTAIN;
  for (int c = 0; c < l->scores; c++) {
    if (l->logistic) out.intercepts[l->output[c]] = d->target[c];
    for (int k = 0; k < d->count; k++)
      *sr_at(out.slopes, d->working[k], l->output[c]) = d->target[place_of(d, k) + (size_t)c];
  }
}
