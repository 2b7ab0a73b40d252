#include "solve/orthogonal.h"

#include <math.h>

#include "linalg/vector.h"
#include "solve/active_set.h"

/* Relative to the sizes of the terms that make them up. */
static const double noise = 2e-15, dependent = 1e-14;
/* Free coefficients on columns closer than this would be huge, and mean nothing. */
static const double aliased = 1e-7;

enum { MOST_SWEEPS = 4 };

/* Vectors have the system's rows and then the level row. */
typedef struct {
  const sr_system *system;
  double **basis;
  double *side, *residual, *weighted;
  double unwanted_below;
} state;

static size_t length_of(const state *s) {
  return (size_t)s->system->rows + 1;
}

static double norm_of(const state *s, const double *vector) {
  return sqrt(sr_dot(vector, vector, length_of(s)));
}

static void load(const state *s, int column, double *vector) {
  sr_system_fill(s->system, column, 0, s->system->rows, vector);
  vector[s->system->rows] = s->system->level[column];
}

/* Gram-Schmidt, repeated until a sweep removes little. Adds what it removed to `parts`, and returns
 * the norm of what is left. */
static double orthogonalise(const sr_active_set *set, double *vector, double *parts) {
  const state *s = set->context;
  double norm = norm_of(s, vector);
  for (int sweep = 0; sweep < MOST_SWEEPS && set->count > 0; sweep++) {
    for (int k = 0; k < set->count; k++) {
      sr_poll(set->worker);
      const double part = sr_dot(s->basis[k], vector, length_of(s));
      sr_axpy(-part, s->basis[k], vector, length_of(s));
      parts[k] += part;
    }
    const double before = norm;
    norm = norm_of(s, vector);
    if (sweep > 0 && norm >= 0.5 * before) break;
  }
  return norm;
}

static bool append(sr_active_set *set, int column, bool wanted, double *entries) {
  state *s = set->context;
  const int count = set->count;
  if (!s->basis[count]) s->basis[count] = SR_NEW(set->worker, double, length_of(s));
  double *vector = s->basis[count];
  load(s, column, vector);
  for (int k = 0; k < count; k++)
    entries[k] = 0;
  const double norm = orthogonalise(set, vector, entries);
  const double size = s->system->norm[column] + dependent * fabs(s->system->level[column]);
  if (!(norm > (wanted ? dependent : s->unwanted_below) * size)) return false;
  entries[count] = norm;
  const double inverse = 1 / norm;
  for (size_t i = 0; i < length_of(s); i++)
    vector[i] *= inverse;
  s->side[count] = 0;
  return true;
}

static void rotated(sr_active_set *set, int row, double cosine, double sine) {
  const state *s = set->context;
  double *upper = s->basis[row], *lower = s->basis[row + 1];
  sr_poll(set->worker);
  for (size_t i = 0; i < length_of(s); i++)
    sr_rotate(upper + i, lower + i, cosine, sine);
  sr_rotate(s->side + row, s->side + row + 1, cosine, sine);
}

static void shrunk(sr_active_set *set) {
  const state *s = set->context;
  sr_axpy(s->side[set->count], s->basis[set->count], s->residual, length_of(s));
}

static void project(sr_active_set *set, double *side) {
  const state *s = set->context;
  orthogonalise(set, s->residual, s->side);
  for (int k = 0; k < set->count; k++)
    side[k] = s->side[k];
}

static double score(sr_active_set *set, double *scores) {
  const state *s = set->context;
  const sr_system *system = s->system;
  const double left = norm_of(s, s->residual), shortfall = s->residual[system->rows];
  const bool exact = left <= noise * system->norm[system->columns];
  for (int i = 0; i < system->rows; i++)
    s->weighted[i] = system->root_weight[i] * s->residual[i];
  for (int j = 0; j < set->columns; j++) {
    scores[j] = 0;
    if (exact || set->is_member[j]) continue;
    sr_poll(set->worker);
    const double level_slope = system->level[j] * shortfall;
    const double slope = sr_system_product(system, j, s->weighted) + level_slope;
    const double size = system->norm[j] * left + fabs(level_slope);
    if (slope > noise * size) scores[j] = slope / size;
  }
  return left;
}

static const sr_engine engine = {append, rotated, shrunk, project, score};

sr_solution sr_orthogonal_solve(sr_worker *worker, const sr_system *system, bool any_sign,
                                double *x) {
  const sr_mark mark = sr_arena_mark(&worker->scratch);
  const int capacity = system->columns <= system->rows ? system->columns : system->rows + 1;
  state s = {.system = system,
             .basis = SR_ZEROS(worker, double *, capacity),
             .side = SR_NEW(worker, double, capacity),
             .residual = SR_NEW(worker, double, (size_t)system->rows + 1),
             .weighted = SR_NEW(worker, double, system->rows),
             .unwanted_below = any_sign ? aliased : dependent};
  load(&s, system->columns, s.residual);
  sr_active_set set = {.worker = worker,
                       .engine = &engine,
                       .context = &s,
                       .columns = system->columns,
                       .capacity = capacity};
  set.x = x;
  bool complete = true;
  if (any_sign)
    sr_active_set_solve_free(&set);
  else
    complete = sr_active_set_solve(&set);
  const sr_solution solution = {-s.residual[system->rows], set.iterations, complete};
  sr_arena_release(&worker->scratch, mark);
  return solution;
}
