/* The order in which forecasts are made and their outcomes become known. Rows count from 1. */
#ifndef SR_TIMELINE_H
#define SR_TIMELINE_H

typedef struct {
  int steps;
  const int *row;     /* per step, the row that is forecast */
  const int *matured; /* the rows with outcomes, in the order in which those become known */
  const int *end;     /* per step, never falling: how many of them are known by then */
} sr_timeline;

#endif
