#include "core/simd.h"

bool sr_wide = false;

void sr_choose_kernels(bool wanted) {
#if SR_HAS_WIDE
  sr_wide = wanted && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#else
  (void)wanted;
#endif
}
