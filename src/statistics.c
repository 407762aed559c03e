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

void meter_show(const struct statistics_meter *meter, uint64_t bytes, double fraction)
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
static double scale_for(double largest)
{
    int exponent = 0;
    frexp(largest, &exponent);
    return ldexp(1, exponent < DBL_MIN_EXP ? -DBL_MIN_EXP : -exponent);
}

int measure_range(struct statistics *out, const ztfs_object *object,
                  const struct statistics_meter *meter, ztfs_error *error)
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
    return 0;
}

int measure_spread(struct statistics *out, const ztfs_object *object,
                   const struct statistics_meter *meter, ztfs_error *error)
{
    if (out->finite == 0)
        return 0;
    uint64_t elements = object_elements(object), bytes = object_bytes(object);
    struct moments moments = {0};
    double scale = scale_for(fmax(fabs(out->minimum), fabs(out->maximum)));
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

/* Over the pairs that are both finite. A long double holds the square of any double. */
struct sums {
    uint64_t count;
    long double gaps, squared_gaps, squared_a, squared_b, products;
};

/* Zeroes the pairs that are not both finite. Returns the largest magnitude among the others. */
static double tally_errors(struct distance *out, size_t count, struct tolerance tolerance,
                           struct sums *sums)
{
    struct distance tally = *out;
    double largest = 0;
    sums->count += count;
    for (size_t i = 0; i < count; i++) {
        double a = batches[0][i], b = batches[1][i];
        if (isfinite(a) && isfinite(b)) {
            double gap = fabs(a - b), magnitude = fabs(a) > fabs(b) ? fabs(a) : fabs(b);
            tally.unequal += a != b;
            tally.beyond += gap > tolerance.absolute + tolerance.relative * fabs(a);
            tally.largest_error = gap > tally.largest_error ? gap : tally.largest_error;
            largest = magnitude > largest ? magnitude : largest;
        } else {
            bool unequal = a != b && !(isnan(a) && isnan(b));
            tally.unequal += unequal;
            tally.unequal_not_finite += unequal;
            tally.beyond += unequal;
            batches[0][i] = batches[1][i] = 0;
            sums->count--;
        }
    }
    *out = tally;
    return largest;
}

/* Doubles are much quicker, and do not overflow on scaled values. */
static void add_sums(struct sums *sums, size_t count, double scale)
{
    double gaps = 0, squared_gaps = 0, squared_a = 0, squared_b = 0, products = 0;
    for (size_t i = 0; i < count; i++) {
        double a = batches[0][i] * scale, b = batches[1][i] * scale;
        gaps += fabs(a - b);
        squared_gaps += (a - b) * (a - b);
        squared_a += a * a;
        squared_b += b * b;
        products += a * b;
    }
    long double unit = 1.0L / scale;
    sums->gaps += gaps * unit;
    sums->squared_gaps += squared_gaps * unit * unit;
    sums->squared_a += squared_a * unit * unit;
    sums->squared_b += squared_b * unit * unit;
    sums->products += products * unit * unit;
}

int measure_distance(struct distance *out, const ztfs_object *a, const ztfs_object *b,
                     struct tolerance tolerance, const struct statistics_meter *meter,
                     ztfs_error *error)
{
    uint64_t elements = object_elements(a);
    struct sums sums = {0};
    *out = (struct distance){0};
    for (uint64_t first = 0; first < elements; first += BATCH) {
        size_t count = batch_size(first, elements);
        if (ztfs_read_values(a, batches[0], first, count, error) ||
            ztfs_read_values(b, batches[1], first, count, error))
            return -1;
        add_sums(&sums, count, scale_for(tally_errors(out, count, tolerance, &sums)));
        meter_show(meter, object_bytes(a), (double)first / (double)elements);
    }
    if (sums.gaps > 0) {
        out->mean_error = (double)(sums.gaps / sums.count);
        out->relative_error = (double)sqrtl(sums.squared_gaps / sums.squared_a);
    }
    long double lengths = sqrtl(sums.squared_a * sums.squared_b);
    out->cosine = lengths > 0 ? fmax(-1, fmin(1, (double)(sums.products / lengths))) : NAN;
    return 0;
}
