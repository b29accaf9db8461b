#include "processor.h"

#include <sched.h>
#include <stdlib.h>

bool can_use_avx2(void)
{
#ifdef AVX2
    const char *portable = getenv("PI_PORTABLE");
    return !(portable && *portable) && __builtin_cpu_supports("avx2") &&
           __builtin_cpu_supports("bmi2");
#else
    return false;
#endif
}

size_t cores_allowed(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed) : 1;
}
