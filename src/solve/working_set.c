#include "solve/working_set.h"

sr_working_set sr_working_set_new(sr_worker *worker, int columns) {
  return (sr_working_set){.columns = columns,
                          .chosen = SR_NEW(worker, int, columns),
                          .is_chosen = SR_ZEROS(worker, bool, columns)};
}

void sr_working_set_add(sr_working_set *set, int column) {
  set->chosen[set->count++] = column;
  set->is_chosen[column] = true;
}

/* Neighbours on a learner's path are much alike, so the peaks of the scores go first. */
int sr_working_set_grow(sr_worker *worker, sr_working_set *set, const double *scores, int most) {
  const int before = set->count, last = set->columns - 1;
  for (int peaks_only = 1; peaks_only >= 0; peaks_only--) {
    while (set->count - before < most) {
      sr_poll(worker);
      int best = -1;
      double highest = 0;
      for (int j = 0; j <= last; j++) {
        if (!(scores[j] > highest) || set->is_chosen[j]) continue;
        const bool peak =
            (j == 0 || scores[j] > scores[j - 1]) && (j == last || scores[j] >= scores[j + 1]);
        if (peaks_only && !peak) continue;
        best = j;
        highest = scores[j];
      }
      if (best < 0) break;
      sr_working_set_add(set, best);
    }
  }
  return set->count - before;
}
