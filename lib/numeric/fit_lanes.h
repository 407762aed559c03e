/*
 * The fitters, compiled once for each width of vector. The including file defines LANES, TARGET
 * (the attribute of every function), FITTERS (the table's name), lesser() and greater().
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
INLINE floats nearest(floats x, float lowest, float highest)
{
    return lesser(greater(x, all(lowest)), all(highest)) + 0x1.8p23f - 0x1.8p23f;
}

INLINE ints truncated(floats x)
{
    return __builtin_convertvector(x, ints);
}

/* Puts one run in each lane. */
INLINE void load_runs(floats *x, const float *values, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        floats column = {0};
#pragma GCC unroll 8
        for (size_t lane = 0; lane < LANES; lane++)
            column[lane] = values[lane * length + i];
        x[i] = column;
    }
}

/* The reverse, for the low byte of each integer. */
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

/* ---- Blocks of 32, whose every rounding is that of the gguf package ------------------------ */

/* The peak becomes the lowest level. */
TARGET static void fit_peak(struct fit *fit, const float values[TILE_ELEMENTS], int levels)
{
    float middle = (float)levels / 2;
    for (size_t run = 0; run < RUNS; run += LANES) {
        floats x[RUN];
        ints q[RUN];
        load_runs(x, values + run * RUN, RUN);
        floats scale = peak_of(x, RUN) / -middle, factor = inverse(scale);
        floats shift = choose((factor == 0) & (scale != 0), all(0), all(middle + 0.5f));
        for (size_t i = 0; i < RUN; i++)
            q[i] = truncated(lesser(x[i] * factor + shift, all((float)levels - 1)));
        store_runs(fit->quants + run * RUN, q, RUN);
        memcpy(fit->scales + run, &scale, sizeof scale);
    }
}

/* The levels reach from the least value to the greatest. */
TARGET static void fit_range(struct fit *fit, const float values[TILE_ELEMENTS], int levels)
{
    float top = (float)levels - 1;
    for (size_t run = 0; run < RUNS; run += LANES) {
        floats x[RUN], low, high;
        ints q[RUN];
        load_runs(x, values + run * RUN, RUN);
        range_of(&low, &high, x);
        floats scale = (high - low) / top, factor = inverse(scale);
        for (size_t i = 0; i < RUN; i++)
            q[i] = truncated(lesser((x[i] - low) * factor + 0.5f, all(top)));
        store_runs(fit->quants + run * RUN, q, RUN);
        memcpy(fit->scales + run, &scale, sizeof scale);
        memcpy(fit->minimums + run, &low, sizeof low);
    }
}

/* Signed integers, as many each side of zero. Ties round away from it. */
TARGET static void fit_magnitude(struct fit *fit, const float values[TILE_ELEMENTS], int levels)
{
    for (size_t run = 0; run < RUNS; run += LANES) {
        floats x[RUN];
        ints q[RUN];
        load_runs(x, values + run * RUN, RUN);
        floats scale = magnitude(peak_of(x, RUN)) / ((float)(levels - 1) / 2);
        floats factor = inverse(scale);
        for (size_t i = 0; i < RUN; i++) {
            floats scaled = x[i] * factor;
            q[i] = truncated(scaled + scaled) - truncated(scaled);
        }
        store_runs(fit->quants + run * RUN, q, RUN);
        memcpy(fit->scales + run, &scale, sizeof scale);
    }
}

/* ---- Blocks of 256, which are searched for the least squared error ------------------------- */

/* The levels `step * q - offset` of a run, and its squared error on them. */
struct grid {
    floats step, offset, error;
};

INLINE void keep_better(struct grid *best, struct grid other)
{
    ints better = other.error < best->error;
    best->step = choose(better, other.step, best->step);
    best->offset = choose(better, other.offset, best->offset);
    best->error = choose(better, other.error, best->error);
}

INLINE floats error_on(const floats *x, size_t length, floats step, floats offset, float lowest,
                       float highest)
{
    floats factor = inverse(step), error = {0};
    for (size_t i = 0; i < length; i++) {
        floats shifted = x[i] + offset;
        floats miss = step * nearest(shifted * factor, lowest, highest) - shifted;
        error += miss * miss;
    }
    return error;
}

INLINE void store_on(uint8_t *quants, const floats *x, size_t length, floats step, floats offset,
                     float lowest, float highest)
{
    floats factor = inverse(step);
    ints q[RUN];
    for (size_t i = 0; i < length; i++)
        q[i] = truncated(nearest((x[i] + offset) * factor, lowest, highest) - lowest);
    store_runs(quants, q, length);
}

/* The f16 of which `most` times reaches the greatest magnitude. It is infinite if there is none. */
INLINE float unit_for(const floats *vectors, size_t runs, float most)
{
    float greatest = 0;
    for (size_t run = 0; run < runs; run++) {
        float value = fabsf(vectors[run / LANES][run % LANES]);
        greatest = value > greatest ? value : greatest;
    }
    uint16_t unit = float_to_half(greatest / most);
    return half_to_float(half_to_float(unit) * (most + 0.5f) < greatest ? unit + 1 : unit);
}

/*
 * Gives each value its nearest level on a grid, and returns the least-squares line through those
 * pairs, which is a better grid. The format has no negative offsets. The error lacks the sum of
 * the squared values, which is the same for all grids.
 */
INLINE struct grid refit(const floats x[RUN], floats sum_x, floats step, floats offset, float top)
{
    floats factor = inverse(step), sum_q = {0}, sum_qq = {0}, sum_qx = {0};
    for (size_t i = 0; i < RUN; i++) {
        floats q = nearest((x[i] + offset) * factor, 0, top);
        sum_q += q;
        sum_qq += q * q;
        sum_qx += q * x[i];
    }
    step = (RUN * sum_qx - sum_q * sum_x) * inverse(RUN * sum_qq - sum_q * sum_q);
    offset = (step * sum_q - sum_x) / RUN;
    step = choose(offset < 0, sum_qx * inverse(sum_qq), step);
    offset = greater(offset, all(0));
    return (struct grid){step, offset, offset * sum_x - step * sum_qx};
}

/* Starts from grids whose ends lie a little within or beyond the run's, and refines the best. */
INLINE struct grid search_range(const floats x[RUN], float top)
{
    static const float insets[] = {0, 0.4f, -0.4f}; /* in steps */
    floats low, high, sum_x = {0};
    range_of(&low, &high, x);
    low = lesser(low, all(0));
    for (size_t i = 0; i < RUN; i++)
        sum_x += x[i];

    floats step = (high - low) / top;
    struct grid best = {step, -low, all(INFINITY)};
    for (size_t below = 0; below < COUNT_OF(insets); below++) {
        for (size_t above = 0; above < COUNT_OF(insets); above++) {
            floats from = low + insets[below] * step, to = high - insets[above] * step;
            keep_better(&best, refit(x, sum_x, (to - from) / top, -from, top));
        }
    }
    keep_better(&best, refit(x, sum_x, best.step, best.offset, top));
    return best;
}

/* Finds each run's best grid, and then the best near it that six-bit multiples can express. */
TARGET static void fit_run_ranges(struct fit *fit, const float values[TILE_ELEMENTS], int levels)
{
    float top = (float)levels - 1;
    floats x[RUNS / LANES][RUN], steps[RUNS / LANES], offsets[RUNS / LANES];
    for (size_t v = 0; v < RUNS / LANES; v++) {
        load_runs(x[v], values + v * LANES * RUN, RUN);
        struct grid ideal = search_range(x[v], top);
        steps[v] = ideal.step;
        offsets[v] = ideal.offset;
    }
    float scale = fit->scales[0] = unit_for(steps, RUNS, 63);
    float minimum = fit->minimums[0] = unit_for(offsets, RUNS, 63);
    if (isinf(scale) || isinf(minimum))
        return;

    for (size_t v = 0; v < RUNS / LANES; v++) {
        struct grid best = {.error = all(INFINITY)}; /* in multiples of those two */
        for (int wider = 0; wider < 2; wider++) {
            floats step = nearest(steps[v] * inverse(all(scale)) + ((float)wider - 0.5f), 0, 63);
            /* The grid widens about its middle, where most values are. */
            floats centred = offsets[v] + (scale * step - steps[v]) * (top / 2);
            for (int lower = 0; lower < 2; lower++) {
                floats offset =
                    nearest(centred * inverse(all(minimum)) + ((float)lower - 0.5f), 0, 63);
                floats error = error_on(x[v], RUN, scale * step, minimum * offset, 0, top);
                keep_better(&best, (struct grid){step, offset, error});
            }
        }
        store_on(fit->quants + v * LANES * RUN, x[v], RUN, scale * best.step, minimum * best.offset,
                 0, top);
        store_ints(fit->run_scales + v * LANES, best.step);
        store_ints(fit->run_minimums + v * LANES, best.offset);
    }
}

/* Tries the signed eight-bit multiples near the one that makes a run's peak the lowest level. */
TARGET static void fit_run_peaks(struct fit *fit, const float values[TILE_ELEMENTS], int levels)
{
    enum { LENGTH = GROUP_ELEMENTS, VECTORS = TILE_GROUPS / LANES, NARROWER = 2, WIDER = 7 };
    float lowest = (float)levels / -2, highest = -lowest - 1;
    floats x[VECTORS][LENGTH], steps[VECTORS];
    for (size_t v = 0; v < VECTORS; v++) {
        load_runs(x[v], values + v * LANES * LENGTH, LENGTH);
        steps[v] = peak_of(x[v], LENGTH) / lowest;
    }
    float scale = fit->scales[0] = unit_for(steps, TILE_GROUPS, 127 - WIDER);
    if (isinf(scale))
        return;

    for (size_t v = 0; v < VECTORS; v++) {
        struct grid best = {.error = all(INFINITY)};
        floats outward = choose(steps[v] < 0, all(-1), all(1));
        for (int wider = -NARROWER; wider <= WIDER; wider++) {
            floats step =
                nearest(steps[v] * inverse(all(scale)) + (float)wider * outward, -128, 127);
            floats error = error_on(x[v], LENGTH, scale * step, all(0), lowest, highest);
            keep_better(&best, (struct grid){step, all(0), error});
        }
        store_on(fit->quants + v * LANES * LENGTH, x[v], LENGTH, scale * best.step, all(0), lowest,
                 highest);
        store_ints(fit->run_scales + v * LANES, best.step);
    }
}

fitter *const FITTERS[FIT_METHODS] = {
    [FIT_PEAK] = fit_peak,           [FIT_RANGE] = fit_range,
    [FIT_MAGNITUDE] = fit_magnitude, [FIT_RUN_RANGES] = fit_run_ranges,
    [FIT_RUN_PEAKS] = fit_run_peaks,
};
