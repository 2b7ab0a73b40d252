#include "kernel/metric.h"

#include <math.h>
#include <string.h>

#include "core/predict.h"
#include "kernel/solve.h"
#include "linalg/vector.h"

enum { MOST_FEATURES = 64, GRADIENT_ROWS = 192 };

/* A coordinate with a smaller share of the squared distance costs time and changes little. */
#define LEAST_SHARE 2e-4

/* Shares of the features' typical scale, and of their mean importance. */
#define LEAST_SCALE 0.15
#define LEAST_IMPORTANCE 0.01

#define STRONG_CORRELATION 0.7

double *sr_coordinates(sr_worker *worker, const sr_metric *metric, const double *features,
                       int rows) {
  const size_t n = (size_t)rows, taps = (size_t)metric->taps;
  double *coordinates = SR_ZEROS(worker, double, n *(size_t)metric->dimensions);
  for (size_t d = 0; d < (size_t)metric->dimensions; d++)
    for (size_t t = d * taps; t < (d + 1) * taps; t++)
      sr_axpy(metric->weight[t], features + n * (size_t)metric->feature[t], coordinates + n * d, n);
  return coordinates;
}

/* Centred, so that the weighted mean square of a column is its variance. */
static sr_matrix mapped(const sr_evidence *evidence, const sr_metric *metric) {
  const int n = evidence->features.rows;
  const sr_matrix x =
      sr_view(sr_coordinates(evidence->worker, metric, evidence->features.values, n), n,
              metric->dimensions);
  for (int d = 0; d < x.columns; d++) {
    double *v = sr_at(x, 0, d);
    const double mean = sr_dot(v, evidence->sample.w, (size_t)n) / n;
    for (int i = 0; i < n; i++)
      v[i] -= mean;
  }
  return x;
}

/* Times the roots of the weights. */
static sr_matrix weighted_rows(const sr_evidence *evidence, const sr_metric *metric) {
  const sr_matrix x = mapped(evidence, metric);
  for (int i = 0; i < x.rows; i++) {
    const double root = sqrt(evidence->sample.w[i]);
    for (int d = 0; d < x.columns; d++)
      *sr_at(x, i, d) *= root;
  }
  return x;
}

static double variance_of(const sr_evidence *evidence, sr_matrix x, int column) {
  const double *v = sr_at(x, 0, column);
  double squares = 0;
  for (int i = 0; i < x.rows; i++)
    squares += evidence->sample.w[i] * v[i] * v[i];
  return squares / x.rows;
}

/* Drops the coordinates with less than `least_share`, and scales the rest. */
static sr_metric normalised(const sr_evidence *evidence, sr_metric metric, double least_share) {
  sr_worker *worker = evidence->worker;
  const size_t taps = (size_t)metric.taps, length = taps * (size_t)metric.dimensions;
  int *feature = SR_NEW(worker, int, length);
  double *weight = SR_NEW(worker, double, length);
  double *variance = SR_ZEROS(worker, double, metric.dimensions), total = 0;
  const sr_mark mark = sr_arena_mark(&worker->scratch);
  const sr_matrix x = mapped(evidence, &metric);
  for (int d = 0; d < x.columns; d++) {
    variance[d] = variance_of(evidence, x, d);
    total += variance[d];
  }
  sr_arena_release(&worker->scratch, mark);
  size_t kept = 0;
  for (size_t d = 0; d < (size_t)metric.dimensions && total > 1e-200; d++) {
    if (variance[d] < least_share * total) continue;
    for (size_t t = 0; t < taps; t++) {
      feature[kept * taps + t] = metric.feature[d * taps + t];
      weight[kept * taps + t] = metric.weight[d * taps + t] / sqrt(2 * total);
    }
    kept++;
  }
  return (sr_metric){(int)kept, metric.taps, feature, weight};
}

static sr_metric equal_weights(const sr_evidence *evidence, const int *features, int count) {
  double *ones = SR_NEW(evidence->worker, double, count);
  for (int j = 0; j < count; j++)
    ones[j] = 1;
  return normalised(evidence, (sr_metric){count, 1, features, ones}, 0);
}

static sr_metric plain_metric(const sr_evidence *evidence) {
  sr_worker *worker = evidence->worker;
  const int width = evidence->features.columns;
  return equal_weights(evidence, sr_sequence(worker, &worker->scratch, width), width);
}

/* Gradients of a quick Matern fit on `x`, at rows spread over the sample: one row for each of them
 * and each output. Their common factor is arbitrary. */
static sr_matrix pilot_gradients(const sr_evidence *evidence, sr_matrix x, double lambda,
                                 int steps) {
  sr_worker *worker = evidence->worker;
  const sr_sample *sample = &evidence->sample;
  const int n = x.rows, most = GRADIENT_ROWS / sample->outputs + 16, count = n < most ? n : most;
  sr_kernel kernel = {SR_MATERN, sr_points_of(worker, x.values, n, x.columns)};
  const sr_kernel_problem problem = {
      sample->w, sr_weighted_deviations(worker, sample), sample->outputs, 0, &lambda, 1, steps};
  const double *alpha = sr_solve_on_rows(worker, &kernel, &problem).coefficients;
  const sr_matrix at = sr_matrix_new(worker, count, x.columns);
  for (int d = 0; d < x.columns; d++)
    for (int i = 0; i < count; i++)
      *sr_at(at, i, d) = *sr_at(x, i * n / count, d);
  const sr_matrix slopes = sr_matrix_new(worker, n, count), pulls = sr_matrix_new(worker, count, n);
  kernel.shape = SR_MATERN_SLOPE;
  sr_kernel_block(worker, &kernel, sr_points_of(worker, at.values, count, x.columns), 0, count,
                  slopes.values);
  const sr_matrix gradients = sr_matrix_new(worker, count * sample->outputs, x.columns);
  for (int output = 0; output < sample->outputs; output++, alpha += n) {
    const sr_matrix part = sr_part(gradients, count * output, 0, count, x.columns);
    for (int i = 0; i < count; i++) {
      for (int j = 0; j < n; j++)
        *sr_at(pulls, i, j) = *sr_at(slopes, j, i) * alpha[j];
      const double total = sr_dot(sr_at(slopes, 0, i), alpha, (size_t)n);
      for (int d = 0; d < x.columns; d++)
        *sr_at(part, i, d) = total * *sr_at(at, i, d);
    }
    sr_gemm(worker, -1, pulls, SR_PLAIN, x, SR_PLAIN, 1, part);
  }
  return gradients;
}

/* For each coordinate, its variance times the mean squared gradient along it of a quick fit. */
static double *importances(const sr_evidence *evidence, const sr_metric *metric) {
  const sr_matrix x = mapped(evidence, metric), gradients = pilot_gradients(evidence, x, 0.03, 15);
  double *importance = SR_NEW(evidence->worker, double, x.columns);
  for (int d = 0; d < x.columns; d++) {
    const double *g = sr_at(gradients, 0, d);
    importance[d] = sr_dot(g, g, (size_t)gradients.rows) * variance_of(evidence, x, d);
  }
  return importance;
}

/* Of a metric of single taps, the coordinates whose importance exceeds `cut`. */
static sr_metric above(const sr_evidence *evidence, sr_metric metric, const double *importance,
                       double cut) {
  double *weight = SR_NEW(evidence->worker, double, metric.dimensions);
  for (int d = 0; d < metric.dimensions; d++)
    weight[d] = importance[d] > cut ? metric.weight[d] : 0;
  metric.weight = weight;
  return normalised(evidence, metric, 1e-100);
}

/* Learning a distance costs up to the cube of the features, so it starts from the most important.
 */
static sr_metric shortlist(const sr_evidence *evidence) {
  const sr_metric plain = plain_metric(evidence);
  if (plain.dimensions <= MOST_FEATURES) return plain;
  const double *importance = importances(evidence, &plain);
  int *index = SR_NEW(evidence->worker, int, plain.dimensions);
  for (int j = 0; j < plain.dimensions; j++)
    index[j] = j;
  const int rank = plain.dimensions - MOST_FEATURES - 1;
  sr_select(importance, index, plain.dimensions, rank);
  /* The margin treats copies of a column alike, whatever the rounding. */
  return above(evidence, plain, importance, importance[index[rank]] * (1 + 1e-9));
}

/* A small scale may belong to a useless feature or to a nearly linear one. So no scale falls below
 * a floor, and a fit on them all tells the two apart. */
static sr_metric scaled_metric(const sr_evidence *evidence) {
  sr_metric metric = evidence->shortlist;
  const int q = metric.dimensions;
  if (q < 2) return metric;
  double *scales = sr_likeliest_scales(evidence, mapped(evidence, &metric));
  const double least = LEAST_SCALE * sqrt(sr_dot(scales, scales, (size_t)q) / q);
  for (int d = 0; d < q; d++)
    scales[d] = hypot(scales[d], least);
  metric = normalised(evidence, (sr_metric){q, 1, metric.feature, scales}, 0);
  const double *importance = importances(evidence, &metric);
  double total = 0;
  for (int d = 0; d < metric.dimensions; d++)
    total += importance[d];
  return above(evidence, metric, importance, LEAST_IMPORTANCE * total / q);
}

/* The scaled distance's features, and those strongly correlated with one of them, whose contrasts
 * may matter although they do not; in equal weights. */
static sr_metric with_correlates(const sr_evidence *evidence) {
  const sr_metric all = evidence->shortlist;
  const sr_matrix x = weighted_rows(evidence, &all),
                  kept = weighted_rows(evidence, &evidence->scaled);
  const size_t n = (size_t)x.rows;
  double *correlation = SR_ZEROS(evidence->worker, double, x.columns);
  for (int d = 0; d < x.columns; d++)
    sr_scale(1 / sqrt(sr_dot(sr_at(x, 0, d), sr_at(x, 0, d), n) + 1e-300), sr_at(x, 0, d), n);
  for (int k = 0; k < kept.columns; k++) {
    const double *v = sr_at(kept, 0, k), norm = sqrt(sr_dot(v, v, n));
    for (int d = 0; d < x.columns; d++)
      correlation[d] = fmax(correlation[d], fabs(sr_dot(sr_at(x, 0, d), v, n)) / norm);
  }
  return above(evidence, all, correlation, STRONG_CORRELATION);
}

/* Turns the metric to the principal axes of the rows of `a`, which has a column for each of its
 * coordinates, and stretches each axis by a power of its eigenvalue. */
static sr_metric turned(const sr_evidence *evidence, const sr_metric *metric, sr_matrix a,
                        double power, double least_share) {
  sr_worker *worker = evidence->worker;
  const int q = metric->dimensions;
  if (q < 2) return *metric;
  const sr_matrix moments = sr_matrix_new(worker, q, q), axes = sr_matrix_new(worker, q, q);
  double *values = SR_NEW(worker, double, q);
  sr_syrk(worker, 1, a, SR_TRANSPOSED, 0, moments);
  sr_syevr(worker, moments, values, axes);
  if (!(values[q - 1] > 0)) return *metric;
  for (int d = 0; d < q; d++)
    sr_scale(pow(fmax(values[d] / values[q - 1], 0) + (power < 0 ? 1e-6 : 0), power),
             sr_at(axes, 0, d), (size_t)q);
  /* A metric of single taps has equal weights here, and one of many has the same taps throughout.
   */
  const int taps = metric->taps == 1 ? q : metric->taps;
  sr_matrix weights = axes;
  if (metric->taps > 1) {
    weights = sr_matrix_new(worker, taps, q);
    sr_gemm(worker, 1, sr_view(metric->weight, taps, q), SR_PLAIN, axes, SR_PLAIN, 0, weights);
  }
  int *feature = SR_NEW(worker, int, q *taps);
  for (int t = 0; t < q * taps; t++)
    feature[t] = metric->feature[t % taps];
  return normalised(evidence, (sr_metric){q, taps, feature, weights.values}, least_share);
}

static sr_metric stretched(const sr_evidence *evidence, const sr_metric *metric, double power,
                           double least_share) {
  return turned(evidence, metric, pilot_gradients(evidence, mapped(evidence, metric), 0.003, 20),
                power, least_share);
}

/* Partial whitening lets a pilot see the faint directions of correlated columns; the directions
 * along which it then changes are stretched, twice. Partial steps withstand noise. */
static sr_metric rotated_metric(const sr_evidence *evidence, sr_metric start) {
  const sr_metric white = turned(evidence, &start, weighted_rows(evidence, &start), -0.25, 1e-12);
  const sr_metric first = stretched(evidence, &white, 0.2, 1e-9);
  return stretched(evidence, &first, 0.15, LEAST_SHARE);
}

sr_metric sr_metric_learn(sr_evidence *evidence, sr_distance distance) {
  if (distance == SR_PLAIN_DISTANCE) return plain_metric(evidence);
  if (!evidence->shortlist.feature) {
    evidence->shortlist = shortlist(evidence);
    evidence->scaled = scaled_metric(evidence);
  }
  if (distance == SR_SCALED_DISTANCE || evidence->scaled.dimensions == 0) return evidence->scaled;
  return rotated_metric(evidence, with_correlates(evidence));
}
