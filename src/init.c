/* Registers the entry points. */
#include <R_ext/Rdynload.h>
#include <R_ext/Visibility.h>
#include <Rinternals.h>

#include "core/pool.h"
#include "core/simd.h"

/* The cast through void (*)(void) tells the compiler that the change of type is meant. */
#define ENTRY(name, arguments)                                                                     \
  { #name, (DL_FUNC)(void (*)(void))(name), arguments }

static const R_CallMethodDef entries[] = {
    {NULL, NULL, 0},
};

attribute_visible void R_init_stackreg(DllInfo *dll) {
  R_registerRoutines(dll, NULL, entries, NULL, NULL);
  R_useDynamicSymbols(dll, FALSE);
  R_forceSymbols(dll, TRUE);
  sr_pool_init();
  sr_choose_kernels(true);
}
