#include "solve/system.h"

#include <math.h>

#include "core/simd.h"
#include "solve/vectors.h"

enum { BLOCK_CELLS = 1 << 16, FEWEST_BLOCK_ROWS = 64, RESIDUAL_ROWS = 4096 };

SR_KERNEL_FMA(add_up,
              (const double *values, const double *weight, int n, double origin, double *out),
              (values, weight, n, origin, out)) {
  double sum = 0, size = 0;
  SR_SIMD(reduction(+ : sum, size))
  for (int i = 0; i < n; i++) {
    sum += weight[i] * (values[i] - origin);
    size += weight[i] * fabs(values[i]);
  }
  out[0] = sum;
  out[1] = size;
}

SR_KERNEL_FMA(add_products, (const sr_system *system, int j, const double *response, double *out),
              (system, j, response, out)) {
  const double *values = system->column[j], *weight = system->weight;
  const double offset = system->offset[j], scale = system->scale[j];
  const int n = system->rows;
  double square = 0, cross = 0;
  SR_SIMD(reduction(+ : square, cross))
  for (int i = 0; i < n; i++) {
    const double value = (values[i] - offset) * scale;
    square += weight[i] * value * value;
    cross += value * response[i];
  }
  out[0] = square;
  out[1] = cross;
}

/* Returns the heaviest row. */
static int set_weights(sr_worker *worker, sr_system *system, const double *given) {
  const int n = system->rows;
  double *weight = SR_NEW(worker, double, n), *root = SR_NEW(worker, double, n);
  system->weight = weight;
  system->root_weight = root;
  int heaviest = 0;
  if (given) {
    double total = 0;
    for (int i = 0; i < n; i++)
      heaviest = given[i] > given[heaviest] ? i : heaviest;
    for (int i = 0; i < n; i++)
      total += given[i] / given[heaviest];
    for (int i = 0; i < n; i++)
      weight[i] = given[i] / given[heaviest] / total;
    for (int i = 0; i < n; i++)
      root[i] = sqrt(weight[i]);
  } else {
    const double share = 1.0 / n, root_share = sqrt(share);
    for (int i = 0; i < n; i++)
      weight[i] = share;
    for (int i = 0; i < n; i++)
      root[i] = root_share;
  }
  return heaviest;
}

static double scale_for(double size) {
  int exponent = 0;
  (void)frexp(size, &exponent);
  return ldexp(1, exponent < -1000 ? 1000 : -exponent);
}

/* The mean is summed about one of the values, so it is exact for a constant. */
static void place_column(sr_worker *worker, sr_system *system, int j, int heaviest, bool simplex) {
  const int response = system->columns;
  const double origin = system->column[j][heaviest];
  double sums[2];
  add_up(system->column[j], system->weight, system->rows, origin, sums);
  if (!isfinite(sums[0] + sums[1])) sr_fail(worker, "A value is not finite, or is too large.");
  system->offset[j] = simplex && j != response ? system->offset[response] : origin + sums[0];
  system->scale[j] = scale_for(fmax(sums[1], fabs(system->offset[j])));
  system->level[j] = system->offset[j] * system->scale[j];
}

/* The constraint has only to outweigh the error of the best column, which these norms bound. */
static void level_simplex(sr_system *system) {
  const int response = system->columns;
  double least = INFINITY;
  for (int j = 0; j < response; j++) {
    const double reach =
        system->norm[j] / system->scale[j] + system->norm[response] / system->scale[response];
    if (reach > 0 && reach < least) least = reach;
  }
  if (isinf(least)) least = 1;
  if (system->norm[response] == 0 && system->offset[response] == 0)
    system->scale[response] = scale_for(least);
  for (int j = 0; j <= response; j++)
    system->level[j] = SR_CONSTRAINT_WEIGHT * (least * system->scale[j]);
}

sr_system sr_system_of(sr_worker *worker, const sr_regression *regression) {
  const int n = regression->rows, response = regression->columns;
  const size_t count = (size_t)response + 1;
  sr_system system = {.rows = n,
                      .columns = response,
                      .column = regression->column,
                      .offset = SR_NEW(worker, double, count),
                      .scale = SR_NEW(worker, double, count),
                      .level = SR_NEW(worker, double, count),
                      .norm = SR_NEW(worker, double, count),
                      .cross = SR_NEW(worker, double, count)};
  const int heaviest = set_weights(worker, &system, regression->weights);
  const sr_mark mark = sr_arena_mark(&worker->scratch);
  double *weighted = SR_NEW(worker, double, n);
  for (int j = response; j >= 0; j--) {
    sr_poll(worker);
    place_column(worker, &system, j, heaviest, regression->constraint == SR_SIMPLEX);
    if (j == response) {
      sr_offset_scale(system.column[j], system.offset[j], system.scale[j], system.weight, n,
                      weighted);
    }
    double sums[2];
    add_products(&system, j, weighted, sums);
    system.norm[j] = sqrt(sums[0]);
    system.cross[j] = sums[1];
  }
  if (regression->constraint == SR_SIMPLEX) level_simplex(&system);
  sr_arena_release(&worker->scratch, mark);
  return system;
}

void sr_system_fill(const sr_system *system, int column, int first_row, int rows, double *out) {
  sr_offset_scale(system->column[column] + first_row, system->offset[column], system->scale[column],
                  system->root_weight + first_row, rows, out);
}

/* Block by block, so that a column in use is read from memory once. */
double sr_system_slopes(sr_worker *worker, const sr_system *system, const double *x,
                        const bool *skipped, double *slopes) {
  double square = 0;
  for (int j = 0; j < system->columns; j++)
    slopes[j] = 0;
  for (int first = 0, rows = 0; first < system->rows; first += rows) {
    sr_poll(worker);
    rows = system->rows - first < RESIDUAL_ROWS ? system->rows - first : RESIDUAL_ROWS;
    double residual[RESIDUAL_ROWS], weighted[RESIDUAL_ROWS];
    for (int i = 0; i < rows; i++)
      residual[i] = 0;
    for (int j = 0; j <= system->columns; j++) {
      const double times = (j == system->columns ? 1 : -x[j]) * system->scale[j];
      if (times != 0)
        sr_offset_add(system->column[j] + first, system->offset[j], times, rows, residual);
    }
    sr_offset_scale(residual, 0, 1, system->weight + first, rows, weighted);
    square += sr_offset_dot(residual, 0, weighted, rows);
    for (int j = 0; j < system->columns; j++) {
      if (skipped && skipped[j]) continue;
      slopes[j] += system->scale[j] *
                   sr_offset_dot(system->column[j] + first, system->offset[j], weighted, rows);
    }
  }
  return square;
}

double sr_system_product(const sr_system *system, int column, const double *weighted) {
  return sr_offset_dot(system->column[column], system->offset[column], weighted, system->rows) *
         system->scale[column];
}

void sr_system_gram(sr_worker *worker, const sr_system *system, const int *chosen, int known,
                    sr_matrix gram) {
  const sr_mark mark = sr_arena_mark(&worker->scratch);
  const int fitting = BLOCK_CELLS / gram.rows / 8 * 8;
  const int most = fitting > FEWEST_BLOCK_ROWS ? fitting : FEWEST_BLOCK_ROWS;
  const int height = most < system->rows ? most : system->rows;
  double *values = SR_NEW(worker, double, (size_t)height *(size_t)gram.rows);
  const int added = gram.rows - known;
  for (int first = 0, rows = 0; first < system->rows; first += rows) {
    rows = system->rows - first < height ? system->rows - first : height;
    const sr_matrix block = sr_view(values, rows, gram.rows);
    for (int k = 0; k < gram.rows; k++)
      sr_system_fill(system, chosen[k], first, rows, sr_at(block, 0, k));
    const sr_matrix fresh = sr_part(block, 0, known, rows, added);
    const double keep = first > 0;
    sr_gemm(worker, 1, fresh, SR_TRANSPOSED, sr_part(block, 0, 0, rows, known), SR_PLAIN, keep,
            sr_part(gram, known, 0, added, known));
    sr_syrk(worker, 1, fresh, SR_TRANSPOSED, keep, sr_part(gram, known, known, added, added));
  }
  sr_mirror(gram);
  sr_arena_release(&worker->scratch, mark);
}
