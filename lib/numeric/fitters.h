/* The fitter of each type, in the vectors of fit_lanes.h. The including file names the table. */
#include "fit_search.h"

/* ---- Blocks of 32 without importance, whose every rounding is that of the gguf package ------ */

/* The peak becomes the lowest level. */
INLINE void round_to_peak(struct fit *fit, const float *values, float levels)
{
    float middle = levels / 2;
    for (size_t run = 0; run < RUNS; run += LANES) {
        floats x[RUN];
        ints q[RUN];
        load_runs(x, values + run * RUN, RUN);
        floats scale = peak_of(x, RUN) / -middle, factor = inverse(scale);
        floats shift = choose((factor == 0) & (scale != 0), all(0), all(middle + 0.5f));
        for (size_t i = 0; i < RUN; i++)
            q[i] = truncated(lesser(x[i] * factor + shift, all(levels - 1)));
        store_runs(fit->quants + run * RUN, q, RUN);
        store_floats(fit->scales + run, scale);
    }
}

/* The levels reach from the least value to the greatest. */
INLINE void round_to_range(struct fit *fit, const float *values, float top)
{
    for (size_t run = 0; run < RUNS; run += LANES) {
        floats x[RUN], low, high;
        ints q[RUN];
        load_runs(x, values + run * RUN, RUN);
        range_of(&low, &high, x);
        floats scale = (high - low) / top, factor = inverse(scale);
        for (size_t i = 0; i < RUN; i++)
            q[i] = truncated(lesser((x[i] - low) * factor + 0.5f, all(top)));
        store_runs(fit->quants + run * RUN, q, RUN);
        store_floats(fit->scales + run, scale);
        store_floats(fit->minimums + run, low);
    }
}

/* Signed integers, as many each side of zero. Ties round away from it. */
TARGET static void fit_q8_0(struct fit *fit, const float *values, const float *importance)
{
    (void)importance; /* eight bits leave nothing to gain */
    for (size_t run = 0; run < RUNS; run += LANES) {
        floats x[RUN], greatest = {0};
        ints q[RUN];
        load_runs(x, values + run * RUN, RUN);
        for (size_t i = 0; i < RUN; i++)
            greatest = greater(magnitude(x[i]), greatest);
        floats scale = greatest / 127, factor = inverse(scale);
        for (size_t i = 0; i < RUN; i++) {
            floats scaled = x[i] * factor;
            q[i] = truncated(scaled + scaled) - truncated(scaled);
        }
        store_runs(fit->quants + run * RUN, q, RUN);
        store_floats(fit->scales + run, scale);
    }
}

/* ---- The searches, whose bounds were tuned on pretrained weights --------------------------- */

TARGET static void fit_q4_0(struct fit *fit, const float *values, const float *importance)
{
    const struct step_search search = {.levels = {-8, 7, false},
                                       .length = RUN,
                                       .slope = SLOPE,
                                       .low = {-8.8f, 0.2f, 10},
                                       .high = {6.8f, 0.3f, 2}};
    if (importance)
        fit_steps(fit, values, importance, search);
    else
        round_to_peak(fit, values, 16);
}

TARGET static void fit_q5_0(struct fit *fit, const float *values, const float *importance)
{
    const struct step_search search = {.levels = {-16, 15, false},
                                       .length = RUN,
                                       .slope = SLOPE,
                                       .low = {-16.8f, 0.25f, 12},
                                       .high = {14.8f, 0.3f, 2}};
    if (importance)
        fit_steps(fit, values, importance, search);
    else
        round_to_peak(fit, values, 32);
}

TARGET static void fit_q4_1(struct fit *fit, const float *values, const float *importance)
{
    if (importance)
        fit_ranges(fit, values, importance, 15);
    else
        round_to_range(fit, values, 15);
}

TARGET static void fit_q5_1(struct fit *fit, const float *values, const float *importance)
{
    if (importance)
        fit_ranges(fit, values, importance, 31);
    else
        round_to_range(fit, values, 31);
}

TARGET static void fit_q3_k(struct fit *fit, const float *values, const float *importance)
{
    const struct step_search search = {.levels = {-4, 3, false},
                                       .length = GROUP_ELEMENTS,
                                       .slope = importance ? SLOPE : STEEP_SLOPE,
                                       .low = {-4.5f, 0.3f, 5},
                                       .high = {3.1f, 0, 1},
                                       .greatest_multiple = -32,
                                       .multiples = 32,
                                       .narrower = 1,
                                       .wider = 1};
    fit_run_steps(fit, values, importance, search);
}

TARGET static void fit_q4_k(struct fit *fit, const float *values, const float *importance)
{
    fit_run_ranges(fit, values, importance, 15);
}

TARGET static void fit_q5_k(struct fit *fit, const float *values, const float *importance)
{
    fit_run_ranges(fit, values, importance, 31);
}

TARGET static void fit_q6_k(struct fit *fit, const float *values, const float *importance)
{
    const struct step_search search = {.levels = {-32, 31, false},
                                       .length = GROUP_ELEMENTS,
                                       .slope = importance ? SLOPE : STEEP_SLOPE,
                                       .greatest_multiple = -121,
                                       .multiples = 128,
                                       .narrower = importance ? 4 : 2,
                                       .wider = 8};
    fit_run_steps(fit, values, importance, search);
}

TARGET static void fit_iq4_nl(struct fit *fit, const float *values, const float *importance)
{
    const struct step_search search = {.levels = {-127, 113, true},
                                       .length = RUN,
                                       .slope = SLOPE,
                                       .low = {-136, 6, 6},
                                       .high = {104, 6, 4}};
    fit_steps(fit, values, importance, search);
}

TARGET static void fit_iq4_xs(struct fit *fit, const float *values, const float *importance)
{
    const struct step_search search = {.levels = {-127, 113, true},
                                       .length = RUN,
                                       .slope = SLOPE,
                                       .low = {-133, 8, 4},
                                       .high = {106, 8, 3},
                                       .greatest_multiple = -32,
                                       .multiples = 32,
                                       .narrower = 1,
                                       .wider = 1};
    fit_run_steps(fit, values, importance, search);
}

fitter *const FITTERS[FIT_METHODS] = {
    [FIT_Q4_0] = fit_q4_0,     [FIT_Q4_1] = fit_q4_1,     [FIT_Q5_0] = fit_q5_0,
    [FIT_Q5_1] = fit_q5_1,     [FIT_Q8_0] = fit_q8_0,     [FIT_Q3_K] = fit_q3_k,
    [FIT_Q4_K] = fit_q4_k,     [FIT_Q5_K] = fit_q5_k,     [FIT_Q6_K] = fit_q6_k,
    [FIT_IQ4_NL] = fit_iq4_nl, [FIT_IQ4_XS] = fit_iq4_xs,
};
