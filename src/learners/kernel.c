/* Kernel ridge regression over distances, bandwidths and penalties.
 *
 * Source: Rasmussen and Williams (2006), Gaussian Processes for Machine Learning, chapters 2 and 6.
 */
#include <math.h>
#include <string.h>

#include "kernel/calibrate.h"
#include "kernel/model.h"
#include "kernel/solve.h"
#include "linalg/vector.h"

enum { EVIDENCE_ROWS = 1000, CALIBRATION_ROWS = 4000, BLOCK_ROWS = 512, MOST_PROBES = 8 };
enum { MOST_LEVELS = 64 };

static const sr_field fields[] = {
    SR_FEATURE_FIELDS,           {"shape", SR_INTS},         {"centre_count", SR_INTS},
    {"dimensions", SR_INTS},     {"taps", SR_INTS},          {"tap_feature", SR_INTS},
    {"tap_weight", SR_REALS},    {"centres", SR_REALS},      {"term_kernel", SR_INTS},
    {"term_candidate", SR_INTS}, {"coefficients", SR_REALS}, {"intercepts", SR_REALS}};

/* What all kernels of one fit share. */
typedef struct {
  sr_task *task;
  sr_shape shape;
  sr_sample train;
  sr_sample calibration; /* for classes */
  sr_rows centres;
  const double *centre_features;
  sr_kernel_problem problem;
  double *coefficients, *intercepts; /* the model's */
} fitting;

static const double *features_of(const sr_task *task, sr_rows rows) {
  return sr_features(task->worker, &task->model, &task->data->predictors, rows);
}

static sr_points points_of(const sr_task *task, const sr_metric *metric, sr_rows rows) {
  sr_worker *worker = task->worker;
  const sr_points points = sr_points_new(worker, rows.count, metric->dimensions);
  const sr_mark mark = sr_arena_mark(&worker->scratch);
  for (int start = 0; start < rows.count; start += BLOCK_ROWS) {
    const sr_rows block = sr_rows_from(rows, start, BLOCK_ROWS);
    sr_points_set(points, start,
                  sr_coordinates(worker, metric, features_of(task, block), block.count),
                  block.count);
    sr_arena_release(&worker->scratch, mark);
  }
  return points;
}

/* The error of a leverage falls with the rows and the probes; its cost rises with both. */
static sr_kernel_problem problem_of(sr_task *task, const sr_sample *train, sr_random *random) {
  const size_t n = (size_t)train->rows.count, cells = n * (size_t)train->outputs;
  const int probes =
      isfinite(task->data->family->highest) ? (int)fmin(1 + 800 / (double)n, MOST_PROBES) : 0;
  double *targets = SR_NEW(task->worker, double, cells + n * (size_t)probes);
  memcpy(targets, sr_weighted_deviations(task->worker, train), cells * sizeof *targets);
  for (size_t i = cells; i < cells + n * (size_t)probes; i++)
    targets[i] = sr_below(random, 2) ? 1 : -1;
  return (sr_kernel_problem){.w = train->w,
                             .targets = targets,
                             .outputs = train->outputs,
                             .probes = probes,
                             .most_steps = sr_setting_int(task, "steps", 1, 1e9)};
}

/* Fitted values flatter themselves. Dividing their residuals by one less the mean leverage, as
 * generalised cross-validation does, gives scores like held-out ones. */
static void calibrate(const fitting *f, const sr_kernel *kernel, sr_points points,
                      sr_kernel_solution solution, double *intercepts) {
  sr_worker *worker = f->task->worker;
  const size_t n = (size_t)points.count, m = (size_t)kernel->centres.count;
  const size_t outputs = (size_t)f->train.outputs, columns = outputs * (size_t)f->problem.penalties;
  double *scores = SR_ZEROS(worker, double, n *columns);
  sr_expansion *expansions = SR_NEW(worker, sr_expansion, columns);
  for (size_t c = 0; c < columns; c++)
    expansions[c] = (sr_expansion){solution.coefficients.values + m * c, scores + n * c};
  sr_kernel_apply(worker, kernel, points, expansions, columns);
  for (size_t p = 0; p < (size_t)f->problem.penalties; p++, scores += n * outputs) {
    const double inflation = 1 / fmax(1 - solution.leverage[p], 1e-9);
    for (size_t o = 0; o < outputs; o++)
      for (size_t i = n * o; i < n * (o + 1); i++) {
        const double observed = f->calibration.y[i] - f->train.mean[o];
        scores[i] = observed - inflation * (observed - scores[i]);
      }
    const double slope = sr_calibrate(worker, &f->calibration, scores, intercepts + p * outputs);
    sr_scale(slope, solution.coefficients.values + m * outputs * p, m * outputs);
  }
}

/* Fits the problem's penalties, which are the candidates from `first` on. */
static void fit_kernel(const fitting *f, const sr_stored_kernel *stored, int first) {
  sr_worker *worker = f->task->worker;
  const sr_mark mark = sr_arena_mark(&worker->scratch);
  const sr_metric *metric = &stored->metric;
  const sr_kernel kernel = {
      f->shape, sr_points_of(worker, stored->centres, f->centres.count, metric->dimensions)};
  const sr_kernel_solution solution =
      f->centres.count == f->train.rows.count
          ? sr_solve_on_rows(worker, &kernel, &f->problem)
          : sr_solve_on_landmarks(worker, &kernel, points_of(f->task, metric, f->train.rows),
                                  &f->problem);
  const size_t outputs = (size_t)f->train.outputs, m = (size_t)f->centres.count;
  const size_t columns = outputs * (size_t)f->problem.penalties;
  double *intercepts = f->intercepts + outputs * (size_t)first;
  for (size_t c = 0; c < columns; c++)
    intercepts[c] = f->train.mean[c % outputs];
  if (f->calibration.y) {
    const bool on_centres = f->calibration.rows.index == f->centres.index;
    calibrate(f, &kernel,
              on_centres ? kernel.centres : points_of(f->task, metric, f->calibration.rows),
              solution, intercepts);
  }
  memcpy(f->coefficients + m * outputs * (size_t)first, solution.coefficients.values,
         m * columns * sizeof *f->coefficients);
  sr_arena_release(&worker->scratch, mark);
}

static sr_stored_kernel with_bandwidth(const fitting *f, sr_metric metric, double bandwidth) {
  sr_worker *worker = f->task->worker;
  const size_t length = (size_t)metric.dimensions * (size_t)metric.taps;
  double *weight = SR_ZEROS(worker, double, length);
  sr_axpy(1 / bandwidth, metric.weight, weight, length);
  metric.weight = weight;
  return (sr_stored_kernel){metric,
                            sr_coordinates(worker, &metric, f->centre_features, f->centres.count)};
}

static fitting begin_fitting(sr_task *task, sr_random *random) {
  sr_worker *worker = task->worker;
  const sr_rows rows = sr_training_rows(task);
  const size_t columns = (size_t)task->model.outputs * (size_t)task->model.candidates;
  fitting f = {.task = task,
               .shape = (sr_shape)sr_setting_int(task, "shape", SR_MATERN, SR_LAPLACE),
               .train = sr_sample_of(worker, task->data, rows),
               .centres =
                   sr_sample_rows(worker, rows, sr_setting_int(task, "centres", 1, 1e9), random)};
  f.centre_features = features_of(task, f.centres);
  f.problem = problem_of(task, &f.train, random);
  if (isfinite(task->data->family->highest))
    f.calibration =
        sr_sample_of(worker, task->data, sr_sample_rows(worker, rows, CALIBRATION_ROWS, random));
  *sr_model_ints(task, SR_KERNEL_SHAPE, 1) = (int)f.shape;
  *sr_model_ints(task, SR_KERNEL_CENTRE_COUNT, 1) = f.centres.count;
  f.coefficients = sr_model_reals(task, SR_KERNEL_COEFFICIENTS, columns * (size_t)f.centres.count);
  f.intercepts = sr_model_reals(task, SR_KERNEL_INTERCEPTS, columns);
  return f;
}

static sr_evidence gather_evidence(sr_task *task, int width, sr_random *random) {
  sr_worker *worker = task->worker;
  const sr_rows rows = sr_sample_rows(worker, sr_training_rows(task), EVIDENCE_ROWS, random);
  return sr_evidence_of(worker, random, sr_sample_of(worker, task->data, rows),
                        sr_view(features_of(task, rows), rows.count, width));
}

/* Neighbouring candidates share their distance and their kernel where they can. */
static void fit(sr_task *task) {
  const int candidates = task->model.candidates;
  const double *distance = sr_setting_path(task, "distance", 0, SR_ROTATED_DISTANCE);
  const double *bandwidth = sr_setting_path(task, "bandwidth", 1e-3, 1e3);
  const double *lambda = sr_setting_path(task, "lambda", 1e-8, 1e8);
  sr_random random = sr_stream(task->seed, 0);
  const int width = sr_features_learn(task, MOST_LEVELS, &random);
  sr_evidence evidence = gather_evidence(task, width, &random);
  fitting f = begin_fitting(task, &random);
  int *term_kernel = sr_model_ints(task, SR_KERNEL_TERM_KERNEL, (size_t)candidates);
  int *term_candidate = sr_model_ints(task, SR_KERNEL_TERM_CANDIDATE, (size_t)candidates);
  sr_stored_kernel *kernels = SR_NEW(task->worker, sr_stored_kernel, candidates);
  sr_metric metric = {0};
  int count = 0;
  for (int first = 0, end = 0; first < candidates; first = end, count++) {
    for (;
         end < candidates && distance[end] == distance[first] && bandwidth[end] == bandwidth[first];
         end++) {
      term_kernel[end] = count;
      term_candidate[end] = end;
    }
    if (first == 0 || distance[first] != distance[first - 1])
      metric = sr_metric_learn(&evidence, (sr_distance)distance[first]);
    kernels[count] = with_bandwidth(&f, metric, bandwidth[first]);
    f.problem.lambda = lambda + first;
    f.problem.penalties = end - first;
    fit_kernel(&f, &kernels[count], first);
  }
  sr_kernels_store(task, kernels, count);
}

const sr_learner sr_learner_kernel = {
    .name = "kernel",
    .fields = fields,
    .field_count = SR_KERNEL_FIELD_COUNT,
    .uses_blas = true,
    .parallel_from_rows = 500,
    .fit = fit,
    .is_valid = sr_kernel_is_valid,
    .predict = sr_kernel_predict,
    .collapse = sr_kernel_collapse,
};
