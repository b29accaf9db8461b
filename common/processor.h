/* What this processor offers, for code that is chosen at run time. */
#ifndef PI_PROCESSOR_H
#define PI_PROCESSOR_H

#include <stdbool.h>
#include <stddef.h>

#if defined(__x86_64__) && defined(__SSE2__)
#include <immintrin.h>
#define AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
#endif

/* Whether functions marked AVX2 may run. PI_PORTABLE forbids them, so that tests can compare. */
bool can_use_avx2(void);
/* How many cores this process may use. */
size_t cores_allowed(void);

#endif
