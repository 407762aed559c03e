/* Searching for the levels on which runs of values have the least weighted squared error. */

/* See load_weighted(). Runs of 16 need the steep one where no importance protects their peaks. */
#define SLOPE 0.3f
#define STEEP_SLOPE 2.0f

/* Each importance is raised by this share of its run's mean, since the sample was small. */
#define FLOOR 0.002f

/* One run in each lane, and how much the error of each value counts. */
struct weighted_runs {
    floats x[RUN], weights[RUN];
};

/*
 * Large values count for more, since clipping one harms a model more than its error suggests. A
 * weight is 1, and grows by `slope` for each mean magnitude of the run.
 */
INLINE void load_weighted(struct weighted_runs *runs, const float *values, const float *importance,
                          size_t first, size_t length, float slope)
{
    floats sum = {0}, total = {0}, given[RUN];
    load_runs(runs->x, values + first, length);
    for (size_t i = 0; i < length; i++)
        sum += magnitude(runs->x[i]);
    floats factor = inverse(sum);
    for (size_t i = 0; i < length; i++)
        runs->weights[i] = 1 / (slope * (float)length) + magnitude(runs->x[i]) * factor;
    if (!importance)
        return;
    load_runs(given, importance + first, length);
    for (size_t i = 0; i < length; i++)
        total += given[i];
    factor = inverse(total);
    for (size_t i = 0; i < length; i++)
        runs->weights[i] *= given[i] * factor + FLOOR / (float)length;
}

/* The levels `step * q - offset` of a run, and its error on them. */
struct fit_grid {
    floats step, offset, error;
};

INLINE void keep_better(struct fit_grid *best, struct fit_grid other)
{
    ints better = other.error < best->error;
    best->step = choose(better, other.step, best->step);
    best->offset = choose(better, other.offset, best->offset);
    best->error = choose(better, other.error, best->error);
}

/* The integers that a type can give a value: all within the bounds, or those of IQ4. */
struct levels {
    float lowest, highest;
    bool iq4;
};

/* A straight line finds the two levels that the answer is one of, and their midpoint decides. */
INLINE ints iq4_code(floats x)
{
    floats height = lesser(greater(x - iq4_levels[0], all(3)), all(240));
    ints below = truncated(lesser(height * 0.0715f - 1.2f, all(14)));
    return below - (truncated(height + height) >= iq4_height(below) + iq4_height(below + 1));
}

INLINE floats nearest_level(floats x, struct levels levels)
{
    if (levels.iq4)
        return __builtin_convertvector(iq4_height(iq4_code(x)) + iq4_levels[0], floats);
    return nearest(x, all(levels.lowest), all(levels.highest));
}

/* `base` is the value of level zero. */
INLINE floats error_on(const struct weighted_runs *runs, size_t length, floats step, floats base,
                       struct levels levels)
{
    floats factor = inverse(step), error = {0};
    for (size_t i = 0; i < length; i++) {
        floats x = runs->x[i] - base, miss = step * nearest_level(x * factor, levels) - x;
        error += runs->weights[i] * miss * miss;
    }
    return error;
}

INLINE void store_on(uint8_t *quants, const floats *x, size_t length, floats step, floats base,
                     struct levels levels)
{
    floats factor = inverse(step);
    ints q[RUN];
    for (size_t i = 0; i < length; i++) {
        floats scaled = (x[i] - base) * factor;
        q[i] = levels.iq4 ? iq4_code(scaled)
                          : truncated(nearest_level(scaled, levels) - levels.lowest);
    }
    store_runs(quants, q, length);
}

/* The f16 of which `most` times reaches the peak of the runs. It is infinite if there is none. */
INLINE float unit_for(const floats *vectors, size_t runs, float most)
{
    float peak = 0;
    for (size_t run = 0; run < runs; run++) {
        float value = vectors[run / LANES][run % LANES];
        peak = fabsf(value) > fabsf(peak) ? value : peak;
    }
    uint16_t unit = float_to_half(peak / most);
    bool too_small = fabsf(half_to_float(unit)) * (fabsf(most) + 0.5f) < fabsf(peak);
    return half_to_float(unit + too_small);
}

/* ---- Levels about zero --------------------------------------------------------------------- */

/* Evenly spaced levels that a run's peak is tried at. They may lie beyond the type's own. */
struct reaches {
    float first, spacing;
    int count;
};

struct step_search {
    struct levels levels;
    size_t length;
    float slope;
    struct reaches low, high; /* with the peak at either end */

    /* In a block of 256, each step is a multiple of the block's unit. */
    float greatest_multiple; /* what the greatest step is to be */
    float multiples;         /* they reach from minus this to one less than this */
    int narrower, wider;     /* how many are tried on each side of the ideal step */
};

/*
 * Gives each value its nearest level, and returns the least-squares step for those pairs. The error
 * lacks the sum of the squared values, which is the same for all steps.
 */
INLINE struct fit_grid refit_step(const struct weighted_runs *runs, floats factor,
                                  struct step_search search)
{
    floats sum_qq = {0}, sum_qx = {0};
    for (size_t i = 0; i < search.length; i++) {
        floats q = nearest_level(runs->x[i] * factor, search.levels);
        floats weighted = runs->weights[i] * q;
        sum_qq += weighted * q;
        sum_qx += weighted * runs->x[i];
    }
    floats step = sum_qx * inverse(sum_qq);
    return (struct fit_grid){step, all(0), -step * sum_qx};
}

INLINE floats search_step(const struct weighted_runs *runs, struct step_search search)
{
    floats peak = peak_of(runs->x, search.length), factor = inverse(peak);
    struct fit_grid best = {peak / search.levels.lowest, all(0), all(0)};
    for (int i = 0; i < search.low.count + search.high.count; i++) {
        float reach = i < search.low.count
                          ? search.low.first + search.low.spacing * (float)i
                          : search.high.first + search.high.spacing * (float)(i - search.low.count);
        keep_better(&best, refit_step(runs, factor * reach, search));
    }
    return best.step;
}

/* Blocks of one run. */
INLINE void fit_steps(struct fit *fit, const float *values, const float *importance,
                      struct step_search search)
{
    for (size_t run = 0; run < RUNS; run += LANES) {
        struct weighted_runs runs;
        load_weighted(&runs, values, importance, run * RUN, RUN, search.slope);
        floats step = search_step(&runs, search);
        store_on(fit->quants + run * RUN, runs.x, RUN, step, all(0), search.levels);
        store_floats(fit->scales + run, step);
    }
}

/* Finds each run's best step, and then the best multiple of the block's unit near that. */
INLINE void fit_run_steps(struct fit *fit, const float *values, const float *importance,
                          struct step_search search)
{
    size_t length = search.length, vectors = TILE_ELEMENTS / length / LANES;
    struct weighted_runs runs[TILE_GROUPS / LANES];
    floats steps[TILE_GROUPS / LANES];
    for (size_t v = 0; v < vectors; v++) {
        load_weighted(&runs[v], values, importance, v * LANES * length, length, search.slope);
        steps[v] = search_step(&runs[v], search);
    }
    float unit = fit->scales[0] = unit_for(steps, vectors * LANES, search.greatest_multiple);
    if (isinf(unit))
        return;

    for (size_t v = 0; v < vectors; v++) {
        struct fit_grid best = {.error = all(INFINITY)};
        floats ideal = steps[v] * inverse(all(unit)), outward = choose(ideal < 0, all(-1), all(1));
        for (int wider = -search.narrower; wider < search.wider; wider++) {
            floats multiple = nearest(ideal + ((float)wider + 0.5f) * outward,
                                      all(-search.multiples), all(search.multiples - 1));
            floats error = error_on(&runs[v], length, unit * multiple, all(0), search.levels);
            keep_better(&best, (struct fit_grid){multiple, all(0), error});
        }
        store_on(fit->quants + v * LANES * length, runs[v].x, length, unit * best.step, all(0),
                 search.levels);
        store_ints(fit->run_scales + v * LANES, best.step);
    }
}

/* ---- Levels from a minimum up -------------------------------------------------------------- */

/* Runs less their weighted means. Sums of these lose nothing when one weight dwarfs the others. */
struct centred_runs {
    floats x[RUN], mean, inverse_weight;
};

INLINE void centre(struct centred_runs *out, const struct weighted_runs *runs)
{
    floats sum = {0}, weight = {0};
    for (size_t i = 0; i < RUN; i++) {
        weight += runs->weights[i];
        sum += runs->weights[i] * runs->x[i];
    }
    out->inverse_weight = inverse(weight);
    out->mean = sum * out->inverse_weight;
    for (size_t i = 0; i < RUN; i++)
        out->x[i] = runs->x[i] - out->mean;
}

/* As refit_step(), with a least-squares line. Its levels are counted from that of the mean. */
INLINE struct fit_grid refit_range(const struct centred_runs *runs, const floats weights[RUN],
                                   floats step, floats offset, float top)
{
    floats factor = inverse(step), place = (runs->mean + offset) * factor;
    floats middle = nearest(place, all(0), all(top)), shift = place - middle;
    floats sum_q = {0}, sum_qq = {0}, sum_qx = {0};
    for (size_t i = 0; i < RUN; i++) {
        floats q = nearest(runs->x[i] * factor + shift, -middle, top - middle);
        floats weighted = weights[i] * q;
        sum_q += weighted;
        sum_qq += weighted * q;
        sum_qx += weighted * runs->x[i];
    }
    floats mean_q = sum_q * runs->inverse_weight;
    step = greater(sum_qx * inverse(sum_qq - sum_q * mean_q), all(0));
    return (struct fit_grid){step, step * (middle + mean_q) - runs->mean, -step * sum_qx};
}

/*
 * Starts from grids whose ends lie a little within or beyond the run's, and refines the best.
 * It `tries` so many places for each end. `ceiling` is the greatest that the lowest level may be.
 */
INLINE struct fit_grid search_range(const struct weighted_runs *runs, floats *mean, float top,
                                    float ceiling, int tries)
{
    struct centred_runs centred;
    centre(&centred, runs);
    *mean = centred.mean;
    floats low, high;
    range_of(&low, &high, runs->x);
    low = lesser(low, all(ceiling));

    floats step = (high - low) / top;
    struct fit_grid best = {step, -low, all(INFINITY)};
    float spacing = 0.4f, first = 0.02f - spacing * (float)(tries - 1) / 2;
    for (int i = 0; i <= tries * tries; i++) {
        struct fit_grid start = best;
        if (i < tries * tries) {
            int below = i / tries, above = i % tries;
            floats from = low + (first + spacing * (float)below) * step;
            floats to = high - (first + spacing * (float)above) * step;
            start = (struct fit_grid){.step = (to - from) / top, .offset = -from};
        }
        struct fit_grid found = refit_range(&centred, runs->weights, start.step, start.offset, top);
        found.error = choose(-found.offset <= ceiling, found.error, all(INFINITY));
        keep_better(&best, found);
    }
    return best;
}

/* Blocks of one run. */
INLINE void fit_ranges(struct fit *fit, const float *values, const float *importance, float top)
{
    for (size_t run = 0; run < RUNS; run += LANES) {
        struct weighted_runs runs;
        floats mean;
        load_weighted(&runs, values, importance, run * RUN, RUN, SLOPE);
        struct fit_grid best = search_range(&runs, &mean, top, INFINITY, 4);
        store_on(fit->quants + run * RUN, runs.x, RUN, best.step, -best.offset,
                 (struct levels){0, top, false});
        store_floats(fit->scales + run, best.step);
        store_floats(fit->minimums + run, -best.offset);
    }
}

/* Finds each run's best grid, and then the best near it that six-bit multiples can express. */
INLINE void fit_run_ranges(struct fit *fit, const float *values, const float *importance, float top)
{
    enum { VECTORS = RUNS / LANES };
    struct levels levels = {0, top, false};
    struct weighted_runs runs[VECTORS];
    floats steps[VECTORS], offsets[VECTORS], means[VECTORS];
    for (size_t v = 0; v < VECTORS; v++) {
        load_weighted(&runs[v], values, importance, v * LANES * RUN, RUN, SLOPE);
        struct fit_grid ideal = search_range(&runs[v], &means[v], top, 0, importance ? 4 : 3);
        steps[v] = ideal.step;
        offsets[v] = ideal.offset;
    }
    float scale = fit->scales[0] = unit_for(steps, RUNS, 63);
    float minimum = fit->minimums[0] = unit_for(offsets, RUNS, 63);
    if (isinf(scale) || isinf(minimum))
        return;

    for (size_t v = 0; v < VECTORS; v++) {
        struct fit_grid best = {.error = all(INFINITY)}; /* in multiples of those two */
        floats middle = (means[v] + offsets[v]) * inverse(steps[v]);
        for (int wider = 0; wider < 2; wider++) {
            floats step =
                nearest(steps[v] * inverse(all(scale)) + ((float)wider - 0.5f), all(0), all(63));
            /* The grid widens about the mean, where most of the weight is. */
            floats centred = offsets[v] + (scale * step - steps[v]) * middle;
            for (int lower = 0; lower < 2; lower++) {
                floats offset = nearest(centred * inverse(all(minimum)) + ((float)lower - 0.5f),
                                        all(0), all(63));
                floats error = error_on(&runs[v], RUN, scale * step, -minimum * offset, levels);
                keep_better(&best, (struct fit_grid){step, offset, error});
            }
        }
        store_on(fit->quants + v * LANES * RUN, runs[v].x, RUN, scale * best.step,
                 -minimum * best.offset, levels);
        store_ints(fit->run_scales + v * LANES, best.step);
        store_ints(fit->run_minimums + v * LANES, best.offset);
    }
}
