/* The fitters in vectors of eight, for x86 with AVX2. */
#include "fit.h"

#ifdef __x86_64__

#include <immintrin.h>

#define LANES 8
#define TARGET __attribute__((target("avx2")))
#include "fit_lanes.h"

INLINE floats lesser(floats a, floats b)
{
    return _mm256_min_ps(a, b);
}

INLINE floats greater(floats a, floats b)
{
    return _mm256_max_ps(a, b);
}

/* The upper bytes of each code are zero, and so is the height that they look up. */
INLINE ints iq4_height(ints codes)
{
    __m256i levels = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)iq4_levels));
    __m256i heights = _mm256_sub_epi8(levels, _mm256_set1_epi8(iq4_levels[0]));
    return (ints)_mm256_shuffle_epi8(heights, (__m256i)codes);
}

/* Transposes squares of four values of four runs, in both halves of a vector at once. */
INLINE void load_runs(floats *x, const float *values, size_t length)
{
    for (size_t i = 0; i < length; i += 4) {
        __m256 rows[4];
#pragma GCC unroll 4
        for (size_t k = 0; k < 4; k++)
            rows[k] = _mm256_loadu2_m128(values + (k + 4) * length + i, values + k * length + i);
        __m256 a = _mm256_unpacklo_ps(rows[0], rows[1]), b = _mm256_unpacklo_ps(rows[2], rows[3]);
        __m256 c = _mm256_unpackhi_ps(rows[0], rows[1]), d = _mm256_unpackhi_ps(rows[2], rows[3]);
        x[i] = _mm256_shuffle_ps(a, b, 0x44);
        x[i + 1] = _mm256_shuffle_ps(a, b, 0xee);
        x[i + 2] = _mm256_shuffle_ps(c, d, 0x44);
        x[i + 3] = _mm256_shuffle_ps(c, d, 0xee);
    }
}

#define FITTERS avx2_fitters
#include "fitters.h"

#endif
