/* The training rows, dealt into batches in a new random order for each epoch. */
#ifndef SR_EXAMPLES_H
#define SR_EXAMPLES_H

#include "network/passes.h"

/* A row's values are contiguous, so that a random one is quick to fetch. */
typedef struct {
  float *x;
  double *targets; /* the responses, the weight and the offset */
  size_t inputs, outputs;
  int *order;
  int count, next;
} sr_examples;

/* In scratch memory, with `x` left to sr_examples_set(). Responses are taken from `centre`, in
 * multiples of `unit`, and the weights average `weight`. */
sr_examples sr_examples_new(sr_task *task, const sr_net *net, double centre, double unit,
                            double weight);

/* Copies the inputs of the rows from `first` on. */
void sr_examples_set(const sr_examples *examples, int first, sr_runs x);

void sr_examples_deal(sr_examples *examples, sr_random *random, const sr_batch *batch);

#endif
