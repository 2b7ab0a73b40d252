/* The active-set engine on cross-products. A fraction of the level row, small enough to do no
 * harm, joins the Cholesky factor so that constant columns do not look dependent; the
 * Sherman-Morrison formula supplies the rest. */
#include "solve/quadratic.h"

#include <math.h>

#include "solve/active_set.h"

/* Squared pivots, relative to their diagonal entries. */
static const double noise_pivot = 1e-15, dependent_pivot = 1e-13, trusted_pivot = 1e-8;
/* Relative to the sizes of the terms that make them up. */
static const double noise_slope = 1e-14, trusted_slope = 1e-12;

typedef struct {
  const sr_quadratic *problem;
  double level_weight, excess, loss;
  double *norm, *slope, *spread_level;
  double reach; /* the response's norm plus those of the weighted columns */
} state;

static double level_of(const sr_quadratic *problem, int j) {
  return problem->level ? problem->level[j] : 0;
}

static double entry(const state *s, int i, int j) {
  const sr_quadratic *problem = s->problem;
  return problem->gram[(size_t)i + problem->stride * (size_t)j] +
         s->level_weight * level_of(problem, i) * level_of(problem, j);
}

/* A wanted column that looks dependent gets a tiny pivot. The solution then runs far along the
 * dependence until a member reaches zero, which exchanges the two. */
static bool append(sr_active_set *set, int column, bool wanted, double *entries) {
  const state *s = set->context;
  const double diagonal = entry(s, column, column);
  for (int k = 0; k < set->count; k++)
    entries[k] = entry(s, set->member[k], column);
  sr_active_set_forward(set, entries);
  double pivot = diagonal;
  for (int k = 0; k < set->count; k++)
    pivot -= entries[k] * entries[k];
  if (!(diagonal > 0) || (!wanted && !(pivot > dependent_pivot * diagonal))) return false;
  entries[set->count] = sqrt(fmax(pivot, noise_pivot * diagonal));
  return true;
}

static void project(sr_active_set *set, double *side) {
  state *s = set->context;
  const sr_quadratic *problem = s->problem;
  for (int k = 0; k < set->count; k++) {
    const int j = set->member[k];
    s->spread_level[k] = level_of(problem, j);
    side[k] =
        problem->cross[j] + s->level_weight * level_of(problem, problem->size) * s->spread_level[k];
  }
  sr_active_set_forward(set, side);
  if (!problem->level) return;
  sr_active_set_forward(set, s->spread_level);
  double overlap = 0, square = 0;
  for (int k = 0; k < set->count; k++) {
    overlap += s->spread_level[k] * side[k];
    square += s->spread_level[k] * s->spread_level[k];
  }
  const double rest = 1 - s->level_weight;
  s->excess = (overlap - level_of(problem, problem->size)) / (1 + rest * square);
  for (int k = 0; k < set->count; k++)
    side[k] -= rest * s->excess * s->spread_level[k];
}

static double slope_scale(const state *s, int j) {
  return s->norm[j] * s->reach + fabs(level_of(s->problem, j) * s->excess);
}

static void measure(const sr_active_set *set, state *s) {
  const sr_quadratic *problem = s->problem;
  double *slope = s->slope;
  for (int j = 0; j < problem->size; j++)
    slope[j] = problem->cross[j];
  s->reach = s->norm[problem->size];
  for (int k = 0; k < set->count; k++) {
    const double x = set->x[set->member[k]];
    const double *column = problem->gram + problem->stride * (size_t)set->member[k];
    for (int j = 0; j < problem->size; j++)
      slope[j] -= x * column[j];
    s->reach += fabs(x) * s->norm[set->member[k]];
  }
  s->loss = problem->total + s->excess * s->excess;
  for (int j = 0; j < problem->size; j++) {
    s->loss -= set->x[j] * (problem->cross[j] + slope[j]);
    slope[j] -= level_of(problem, j) * s->excess;
  }
}

static double score(sr_active_set *set, double *scores) {
  state *s = set->context;
  measure(set, s);
  for (int j = 0; j < set->columns; j++) {
    const bool sure = s->slope[j] > noise_slope * slope_scale(s, j);
    scores[j] = sure ? s->slope[j] / s->norm[j] : 0;
  }
  return s->loss;
}

static const sr_engine engine = {.append = append, .project = project, .score = score};

double sr_include_levels(int size, const double *level, double *norm) {
  double spread = 0, height = 0, level_weight = 1;
  for (int j = 0; j < size; j++) {
    spread += norm[j] * norm[j];
    height += level[j] * level[j];
  }
  const double total = norm[size] * norm[size], target = level[size] * level[size];
  if (spread > 0 && spread < height) level_weight = spread / height;
  if (total > 0 && total < level_weight * target) level_weight = total / target;
  for (int j = 0; j <= size; j++)
    norm[j] = sqrt(norm[j] * norm[j] + level_weight * level[j] * level[j]);
  return level_weight;
}

/* The excess is found without x, and the two must agree. */
static bool excess_agrees(const sr_active_set *set, const state *s) {
  const double target = level_of(s->problem, set->columns);
  double difference = -target - s->excess, size = fabs(target);
  for (int k = 0; k < set->count; k++) {
    const double term = level_of(s->problem, set->member[k]) * set->x[set->member[k]];
    difference += term;
    size += fabs(term);
  }
  return fabs(difference) <= noise_slope * size + trusted_slope * s->reach;
}

static bool is_trusted(const sr_active_set *set, const state *s) {
  for (int k = 0; k < set->count; k++) {
    const int j = set->member[k];
    const double pivot = set->factor[k][k];
    if (!(pivot * pivot > trusted_pivot * entry(s, j, j))) return false;
  }
  for (int j = 0; j < set->columns; j++) {
    const double violation = set->is_member[j] ? fabs(s->slope[j]) : s->slope[j];
    if (!(violation <= trusted_slope * slope_scale(s, j))) return false;
  }
  return excess_agrees(set, s) && s->loss >= SR_CLOSE_FIT * s->reach * s->reach;
}

static sr_solution solve(sr_worker *worker, const sr_quadratic *problem, bool any_sign, double *x) {
  const sr_mark mark = sr_arena_mark(&worker->scratch);
  const int size = problem->size;
  state s = {.problem = problem,
             .norm = SR_NEW(worker, double, size + 1),
             .slope = SR_NEW(worker, double, size),
             .spread_level = SR_NEW(worker, double, size)};
  for (int j = 0; j < size; j++)
    s.norm[j] = sqrt(problem->gram[(problem->stride + 1) * (size_t)j]);
  s.norm[size] = sqrt(problem->total);
  if (problem->level) s.level_weight = sr_include_levels(size, problem->level, s.norm);
  sr_active_set set = {
      .worker = worker, .engine = &engine, .context = &s, .columns = size, .capacity = size};
  set.x = x;
  bool complete = false;
  if (any_sign) {
    sr_active_set_solve_free(&set);
    measure(&set, &s);
    complete = set.count == size;
  } else {
    complete = sr_active_set_solve(&set);
  }
  const sr_solution solution = {s.excess, set.iterations, complete && is_trusted(&set, &s)};
  sr_arena_release(&worker->scratch, mark);
  return solution;
}

sr_solution sr_quadratic_solve(sr_worker *worker, const sr_quadratic *problem, double *x) {
  return solve(worker, problem, false, x);
}

sr_solution sr_quadratic_solve_free(sr_worker *worker, const sr_quadratic *problem, double *x) {
  return solve(worker, problem, true, x);
}
