/* The entry point that scores predictions. */
#include "core/loss.h"
#include "r/data.h"

typedef struct {
  sr_data data;
  double *z, *losses;
  int candidates;
  bool by_row;
} scoring;

static void score(sr_worker *worker, void *context) {
  const scoring *self = context;
  const int count = self->data.predictors.rows;
  const sr_rows rows = {sr_sequence(worker, count), count};
  for (size_t k = 0; k < (size_t)self->candidates; k++) {
    const sr_output predicted = {self->z + k * (size_t)self->data.outputs * (size_t)count,
                                 (size_t)count};
    if (self->by_row)
      sr_row_losses(&self->data, rows, predicted, self->losses + k * (size_t)count);
    else
      self->losses[k] = sr_loss_sum(&self->data, rows, predicted);
    sr_poll(worker);
  }
}

/* Each candidate's weighted sum of losses, or its unweighted loss on each row. */
SEXP C_losses(SEXP z, SEXP target, SEXP by_row) {
  scoring self = {.data = r_response(target), .by_row = r_flag(by_row, "by_row")};
  int rows, columns;
  r_matrix(z, &rows, &columns, "z");
  r_require(rows == self.data.predictors.rows && columns % self.data.outputs == 0, "z");
  self.z = REAL(z);
  self.candidates = columns / self.data.outputs;
  SEXP losses =
      PROTECT(Rf_allocVector(REALSXP, (R_xlen_t)self.candidates * (self.by_row ? rows : 1)));
  self.losses = REAL(losses);
  r_run(score, &self);
  UNPROTECT(1);
  return losses;
}
