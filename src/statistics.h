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

/* Two NaNs count as equal. The errors are absolute, and of the pairs that are both finite. */
struct distance {
    uint64_t unequal;
    uint64_t unequal_not_finite;
    double largest_error, mean_error;
};

/* Counts work of which several functions each do a share. */
struct meter {
    const ztfs_progress *progress;
    uint64_t done, total; /* in bytes of the tensors */
};

/* Shows that a `fraction` of the next `bytes` is done. */
void meter_show(const struct meter *meter, uint64_t bytes, double fraction);

/* Each needs objects for which ztfs_has_values() holds; the second, two of one shape. */
int measure_statistics(struct statistics *out, const ztfs_object *object, const struct meter *meter,
                       ztfs_error *error);
int measure_distance(struct distance *out, const ztfs_object *a, const ztfs_object *b,
                     const struct meter *meter, ztfs_error *error);
