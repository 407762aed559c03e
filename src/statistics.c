#include "statistics.h"

#include "inspect.h"

#include <float.h>
#include <math.h>

#define BATCH 16384

static double batches[2][BATCH];

/* The running mean and sum of squared deviations, of values scaled so that neither overflows. */
struct moments {
    double count, mean, squares;
};

void meter_show(const struct meter *meter, uint64_t bytes, double fraction)
{
    double share = (double)bytes * fraction;
    uint64_t done = saturating_add(meter->done, share < (double)bytes ? (uint64_t)share : bytes);
    if (meter->progress && meter->progress->report)
        meter->progress->report(meter->progress->context, done, meter->total);
}

static size_t batch_size(uint64_t first, uint64_t elements)
{
    return elements - first < BATCH ? elements - first : BATCH;
}

static void tally_range(struct statistics *out, const double *values, size_t count)
{
    double minimum = out->minimum, maximum = out->maximum;
    for (size_t i = 0; i < count; i++) {
        if (isfinite(values[i])) {
            minimum = values[i] < minimum ? values[i] : minimum;
            maximum = values[i] > maximum ? values[i] : maximum;
        } else if (isnan(values[i])) {
            out->nans++;
        } else {
            out->infinities++;
        }
    }
    out->minimum = minimum;
    out->maximum = maximum;
}

/* Joins the moments of a batch to those so far, by the formula of Chan, Golub and LeVeque. */
static void join_moments(struct moments *all, const double *values, size_t count, double sum)
{
    double size = (double)count, mean = sum / size, squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += (values[i] - mean) * (values[i] - mean);
    double shift = mean - all->mean, total = all->count + size;
    all->squares += squares + shift * shift * all->count * size / total;
    all->mean += shift * (size / total);
    all->count = total;
}

static void tally_spread(struct statistics *out, struct moments *moments, double scale,
                         double *values, size_t count)
{
    double low = out->minimum * scale, span = out->maximum * scale - low;
    double step = span > 0 ? span / HISTOGRAM_BINS : 1, sum = 0;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        double value = values[i] * scale, place = (value - low) / step;
        /* This also drops what a source that changed between the passes would put out of range. */
        if (!(place >= 0 && place < HISTOGRAM_BINS + 1))
            continue;
        out->histogram[place < HISTOGRAM_BINS ? (int)place : HISTOGRAM_BINS - 1]++;
        values[kept++] = value;
        sum += value;
    }
    if (kept > 0)
        join_moments(moments, values, kept, sum);
}

/* A power of two that brings the largest magnitude near 1. */
static double scale_for(const struct statistics *range)
{
    int exponent = 0;
    frexp(fmax(fabs(range->minimum), fabs(range->maximum)), &exponent);
    return ldexp(1, exponent < DBL_MIN_EXP ? -DBL_MIN_EXP : -exponent);
}

/* Two passes, since the histogram's steps depend on the range. */
int measure_statistics(struct statistics *out, const ztfs_object *object, const struct meter *meter,
                       ztfs_error *error)
{
    uint64_t elements = object_elements(object), bytes = object_bytes(object);
    *out = (struct statistics){.minimum = INFINITY, .maximum = -INFINITY};
    for (uint64_t first = 0; first < elements; first += BATCH) {
        if (ztfs_read_values(object, batches[0], first, batch_size(first, elements), error))
            return -1;
        tally_range(out, batches[0], batch_size(first, elements));
        meter_show(meter, bytes, (double)first / (double)elements / 2);
    }
    out->finite = elements - out->nans - out->infinities;
    if (out->finite == 0)
        return 0;

    struct moments moments = {0};
    double scale = scale_for(out);
    for (uint64_t first = 0; first < elements; first += BATCH) {
        if (ztfs_read_values(object, batches[0], first, batch_size(first, elements), error))
            return -1;
        tally_spread(out, &moments, scale, batches[0], batch_size(first, elements));
        meter_show(meter, bytes, 0.5 + (double)first / (double)elements / 2);
    }
    bool constant = out->minimum == out->maximum;
    out->mean = constant ? out->minimum : moments.mean / scale;
    out->deviation = constant ? 0 : sqrt(moments.squares / moments.count) / scale;
    return 0;
}

/* Sums each error's share of the mean over all `elements`, which cannot overflow. */
static uint64_t tally_errors(struct distance *out, size_t count, double share)
{
    uint64_t finite = 0;
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        double a = batches[0][i], b = batches[1][i];
        if (isfinite(a) && isfinite(b)) {
            double gap = fabs(a - b);
            finite++;
            sum += gap * share;
            out->unequal += a != b;
            out->largest_error = gap > out->largest_error ? gap : out->largest_error;
        } else if (a != b && !(isnan(a) && isnan(b))) {
            out->unequal++;
            out->unequal_not_finite++;
        }
    }
    out->mean_error += sum;
    return finite;
}

int measure_distance(struct distance *out, const ztfs_object *a, const ztfs_object *b,
                     const struct meter *meter, ztfs_error *error)
{
    uint64_t elements = object_elements(a), finite = 0;
    *out = (struct distance){0};
    for (uint64_t first = 0; first < elements; first += BATCH) {
        size_t count = batch_size(first, elements);
        if (ztfs_read_values(a, batches[0], first, count, error) ||
            ztfs_read_values(b, batches[1], first, count, error))
            return -1;
        finite += tally_errors(out, count, 1 / (double)elements);
        meter_show(meter, object_bytes(a), (double)first / (double)elements);
    }
    if (finite > 0)
        out->mean_error *= (double)elements / (double)finite;
    return 0;
}
