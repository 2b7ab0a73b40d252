#include "core/threads.h"

#include <stdlib.h>
#include <unistd.h>

static pid_t loading_process;

void sr_threads_init(void) {
  loading_process = getpid();
}

#ifdef _OPENMP
#include <omp.h>

#define SERIAL_SECONDS 0.002 /* below this, waking a thread costs more than it saves */
enum { THREAD_STACK_BYTES = 16 << 20 };

#ifdef __ELF__
__attribute__((weak)) int openblas_get_parallel(void);
__attribute__((weak)) int openblas_get_num_threads(void);
__attribute__((weak)) void openblas_set_num_threads(int threads);
#endif

/* OpenBLAS's own threads would compete with the pool's, and it warns of that in every call. Returns
 * their former number. */
static int set_blas_threads(int threads) {
#ifdef __ELF__
  enum { OWN_THREADS = 1 };
  if (openblas_get_parallel && openblas_get_parallel() == OWN_THREADS) {
    const int former = openblas_get_num_threads();
    if (former != threads) openblas_set_num_threads(threads);
    return former;
  }
#endif
  return threads;
}

static int thread_count(int wanted) {
  /* A forked child hangs in its first parallel region if its parent ran one. */
  if (wanted == 1 || getpid() != loading_process) return 1;
  const int threads = wanted < omp_get_num_procs() ? wanted : omp_get_num_procs();
  /* OpenMP ends the process when it has no room for a thread's stack. */
  void *volatile room = malloc((size_t)(threads + 2) * THREAD_STACK_BYTES);
  const bool has_room = room != NULL;
  free(room);
  return has_room ? threads : 1;
}

void sr_on_threads(int wanted, double cost, void (*serve)(void *context, bool is_main),
                   void *context) {
  if (cost < SERIAL_SECONDS) {
    serve(context, true);
    return;
  }
  /* Also on one thread, so that BLAS rounds alike at any count. */
  const int blas_threads = set_blas_threads(1), threads = thread_count(wanted);
  if (threads > 1) {
#pragma omp parallel num_threads(threads)
    serve(context, omp_get_thread_num() == 0);
  } else {
    serve(context, true);
  }
  set_blas_threads(blas_threads);
}
#else
void sr_on_threads(int wanted, double cost, void (*serve)(void *context, bool is_main),
                   void *context) {
  (void)wanted;
  (void)cost;
  serve(context, true);
}
#endif
