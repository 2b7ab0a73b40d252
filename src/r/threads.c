/* What R/threads.R asks of the system. */
#include "core/threads.h"
#include "r/bridge.h"

SEXP C_processor_count(void) {
  return Rf_ScalarInteger(sr_processor_count());
}
