/* The fitters in vectors of eight, for x86 with AVX2. */
#include "fit.h"

#ifdef __x86_64__

#include <immintrin.h>

#define LANES 8
#define TARGET __attribute__((target("avx2")))
#define FITTERS avx2_fitters
#define lesser _mm256_min_ps
#define greater _mm256_max_ps

#include "fit_lanes.h"

#endif
