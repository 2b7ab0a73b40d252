/* The network's loss and gradient, so that they can be checked against numerical derivatives. */
#include <string.h>

#include "linalg/single.h"
#include "network/passes.h"
#include "r/bridge.h"

typedef struct {
  sr_net net;
  int rows;
  const double *parameters, *x, *y, *w;
  double *result;
} gradient_job;

static void evaluate(sr_worker *worker, void *context) {
  const gradient_job *job = context;
  const sr_batch batch = sr_batch_new(worker, job->net, job->rows);
  const size_t n = (size_t)job->rows, size = sr_net_size(job->net);
  float *parameters = SR_NEW(worker, float, size), *gradient = SR_NEW(worker, float, size);
  sr_narrow(job->parameters, size, parameters);
  sr_narrow(job->x, n * ((size_t)job->net.inputs + 1), batch.x);
  memcpy(batch.y, job->y, n * (size_t)job->net.outputs * sizeof *batch.y);
  memcpy(batch.w, job->w, n * sizeof *batch.w);
  job->result[0] = sr_net_gradient(job->net, parameters, &batch, gradient);
  sr_widen(gradient, size, job->result + 1);
}

/* `x` has a column for each row, which ends in 1. Returns the loss, then the gradient. */
SEXP C_net_gradient(SEXP parameters, SEXP x, SEXP y, SEXP w, SEXP classification) {
  gradient_job job = {
      .net = {.hidden = SR_NET_LANES, .classification = r_flag(classification, "classification")}};
  int width = 0, rows = 0;
  job.x = r_matrix(x, &width, &job.rows, "x");
  job.y = r_matrix(y, &rows, &job.net.outputs, "y");
  r_require(width > 0 && rows > 0 && rows == job.rows && job.net.outputs > 0, "x");
  job.net.inputs = width - 1;
  job.w = r_reals(w, rows, "w");
  const R_xlen_t size = (R_xlen_t)sr_net_size(job.net);
  job.parameters = r_reals(parameters, size, "parameters");
  SEXP result = PROTECT(Rf_allocVector(REALSXP, size + 1));
  job.result = REAL(result);
  r_run(evaluate, &job);
  UNPROTECT(1);
  return result;
}
