/* Hot loops are written once and compiled twice: for the baseline processor and for AVX2. */
#ifndef SR_SIMD_H
#define SR_SIMD_H

#include <stdbool.h>

/* gcc on Windows misaligns AVX spills on the stack. */
#if defined(__x86_64__) && !defined(_WIN32)
#define SR_HAS_WIDE 1
#define SR_TARGET(features) __attribute__((target(features)))
#else
#define SR_HAS_WIDE 0
#define SR_TARGET(features)
#endif

#define SR_INLINE static inline __attribute__((always_inline))

/* SR_SIMD() or SR_SIMD(reduction(+ : sum)) before a loop vectorises it. */
#ifdef _OPENMP
#define SR_PRAGMA(text) _Pragma(#text)
#define SR_SIMD(...) SR_PRAGMA(omp simd __VA_ARGS__)
#else
#define SR_SIMD(...)
#endif

extern bool sr_wide;

/* Turns the wide kernels on if `wanted` and the processor has them. */
void sr_choose_kernels(bool wanted);

/* NOLINTBEGIN(bugprone-macro-parentheses): parameter lists cannot be parenthesised again. */
#define SR_KERNEL_FOR(features, name, parameters, arguments)                                       \
  SR_INLINE void name##_body parameters;                                                           \
  SR_TARGET(features) static void name##_wide parameters {                                         \
    name##_body arguments;                                                                         \
  }                                                                                                \
  static void name parameters {                                                                    \
    if (sr_wide)                                                                                   \
      name##_wide arguments;                                                                       \
    else                                                                                           \
      name##_body arguments;                                                                       \
  }                                                                                                \
  SR_INLINE void name##_body parameters
/* NOLINTEND(bugprone-macro-parentheses) */

/* Defines `static void name(parameters)`:
 *   SR_KERNEL(scale, (double *x, int n), (x, n)) { ... }
 * Functions that the body calls must be SR_INLINE to be widened with it. */
#define SR_KERNEL(name, parameters, arguments) SR_KERNEL_FOR("avx2", name, parameters, arguments)

/* The same with fused multiply-add, whose rounding can flip a near tie: not for split scores. */
#define SR_KERNEL_FMA(name, parameters, arguments)                                                 \
  SR_KERNEL_FOR("avx2,fma", name, parameters, arguments)

#endif
