/* The weighted mean of the response, or the shares of the classes. */
#include "core/learner.h"

enum { MEAN, FIELD_COUNT };

static const sr_field fields[] = {{"mean", SR_REALS}};

static void fit(sr_task *task) {
  const sr_data *data = task->data;
  const sr_rows train = sr_training_rows(task);
  double *mean = sr_model_reals(task, MEAN, (size_t)data->outputs);
  for (int output = 0; output < data->outputs; output++)
    mean[output] = sr_mean(data, sr_response(data, output), train);
}

static bool is_valid(const sr_model *model, const sr_predictors *predictors) {
  (void)predictors;
  return model->field[MEAN].length == (size_t)model->outputs;
}

static void predict(const sr_request *request) {
  const sr_model *model = request->model;
  for (int k = 0; k < request->wanted_count; k++)
    for (int output = 0; output < model->outputs; output++) {
      double *out = sr_output_column(request, k, output);
      for (int i = 0; i < request->rows.count; i++)
        out[i] = model->field[MEAN].reals[output];
    }
}

const sr_learner sr_learner_mean = {
    .name = "mean",
    .fields = fields,
    .field_count = FIELD_COUNT,
    .accepts_sparse = true,
    .fit = fit,
    .is_valid = is_valid,
    .predict = predict,
};
