/*
 * The vectors of the fitters, which are compiled once for each width. The including file defines
 * LANES, TARGET (the attribute of every function) and the four functions that are declared here.
 *
 * A run is the 16 or 32 values that share a scale. Each lane works on a run of its own, and no sum
 * crosses lanes, so that every width gives the same bits.
 */
#include "fit.h"

#include "model/types.h"

#include <math.h>

typedef float floats __attribute__((vector_size(4 * LANES)));
typedef int32_t ints __attribute__((vector_size(4 * LANES)));
typedef uint32_t words __attribute__((vector_size(4 * LANES)));

#define INLINE TARGET static inline __attribute__((always_inline))

#define RUN 32
#define RUNS (TILE_ELEMENTS / RUN)

/* These give `b` where the two are equal, or one is a NaN. */
INLINE floats lesser(floats a, floats b);
INLINE floats greater(floats a, floats b);

/* How far the level of each code lies above the lowest. */
INLINE ints iq4_height(ints codes);

/* Puts one run in each lane. */
INLINE void load_runs(floats *x, const float *values, size_t length);

INLINE floats all(float value)
{
    return value - (floats){0};
}

INLINE floats choose(ints mask, floats yes, floats no)
{
    return (floats)((mask & (ints)yes) | (~mask & (ints)no));
}

INLINE floats magnitude(floats x)
{
    return (floats)((ints)x & INT32_MAX);
}

/* 1 / x, or 0 where that is infinite. */
INLINE floats inverse(floats x)
{
    floats quotient = 1 / x;
    return choose(magnitude(quotient) < INFINITY, quotient, all(0));
}

/* The nearest integer within the bounds. Floats near 2^23 are 1 apart, so the sum rounds. */
INLINE floats nearest(floats x, floats lowest, floats highest)
{
    return lesser(greater(x, lowest), highest) + 0x1.8p23f - 0x1.8p23f;
}

INLINE ints truncated(floats x)
{
    return __builtin_convertvector(x, ints);
}

/* The reverse of load_runs(), for the low byte of each integer. */
INLINE void store_runs(uint8_t *quants, const ints *q, size_t length)
{
    for (size_t i = 0; i < length; i += 4) {
        words four = {0};
#pragma GCC unroll 4
        for (size_t k = 0; k < 4; k++)
            four |= ((words)q[i + k] & 0xff) << 8 * k;
#pragma GCC unroll 8
        for (size_t lane = 0; lane < LANES; lane++)
            memcpy(quants + lane * length + i, &(uint32_t){four[lane]}, 4);
    }
}

INLINE void store_floats(float *out, floats x)
{
    memcpy(out, &x, sizeof x);
}

INLINE void store_ints(int *out, floats whole)
{
    ints converted = truncated(whole);
    memcpy(out, &converted, sizeof converted);
}

/* The first value of the greatest magnitude. */
INLINE floats peak_of(const floats *x, size_t length)
{
    floats peak = x[0], greatest = magnitude(x[0]);
    for (size_t i = 1; i < length; i++) {
        peak = choose(magnitude(x[i]) > greatest, x[i], peak);
        greatest = greater(magnitude(x[i]), greatest);
    }
    return peak;
}

INLINE void range_of(floats *low, floats *high, const floats x[RUN])
{
    *low = *high = x[0];
    for (size_t i = 1; i < RUN; i++) {
        *low = lesser(x[i], *low);
        *high = greater(x[i], *high);
    }
}
