/* Figures about the values of one tensor, and about how two differ. One thread at a time. */
#pragma once

#include "ztfs.h"

#define HISTOGRAM_BINS 16

/* All but the two counts are of the finite values, and mean nothing if there are none. */
struct statistics {
    uint64_t finite, nans, infinities;
    double minimum, maximum, mean, deviation;
    uint64_t histogram[HISTOGRAM_BINS]; /* equal steps from the minimum to the maximum */
};

/* A value b is within it if |a - b| <= absolute + relative * |a|. */
struct tolerance {
    double absolute, relative;
};

/* Two NaNs count as equal. All but the counts are of the pairs that are both finite. */
struct distance {
    uint64_t unequal, unequal_not_finite;
    uint64_t beyond;                  /* the tolerance */
    double largest_error, mean_error; /* absolute */
    double relative_error;            /* |a - b| / |a|, as vectors; infinite if only a is zero */
    double cosine;                    /* NaN if either is zero */
};

/* Counts work of which several functions each do a share. */
struct statistics_meter {
    const ztfs_progress *progress;
    uint64_t done, total; /* in bytes of the tensors */
};

/* Shows that a `fraction` of the next `bytes` is done. */
void meter_show(const struct statistics_meter *meter, uint64_t bytes, double fraction);

/*
 * Each of these needs objects for which ztfs_has_values() holds. The first gives the counts and the
 * range, and the second adds the rest, since the histogram's steps depend on the range.
 */
int measure_range(struct statistics *out, const ztfs_object *object,
                  const struct statistics_meter *meter, ztfs_error *error);
int measure_spread(struct statistics *out, const ztfs_object *object,
                   const struct statistics_meter *meter, ztfs_error *error);

/* Of two objects of one shape. */
int measure_distance(struct distance *out, const ztfs_object *a, const ztfs_object *b,
                     struct tolerance tolerance, const struct statistics_meter *meter,
                     ztfs_error *error);
