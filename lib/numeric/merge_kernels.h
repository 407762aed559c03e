/*
 * The inner loops of merging, for each width of vector. They multiply and add apart, and in one
 * order, so that all give the same bits.
 */
#pragma once

#include "util.h"

#define PANEL_COLUMNS 32
#define KERNEL_ROWS 4
#define SQUARE_SUMS 8

/* Rows of a left factor, times whole panels of a right one. A panel is `rank` short rows. */
struct product {
    const float *left, *panels;
    size_t rows, rank, panel_count; /* rows: at most KERNEL_ROWS */
    float scale;
};

struct merge_kernels {
    /* Adds the product to rows that are `stride` elements apart. */
    void (*add_product)(float *out, size_t stride, const struct product *product);

    /* Adds weight * (other - base) wherever those differ, so an infinity in both stays one. */
    void (*add_difference)(float *out, const float *other, const float *base, float weight,
                           size_t count);

    /* Adds the square of values[i] to sums[i % SQUARE_SUMS]. */
    void (*add_squares)(double sums[SQUARE_SUMS], const float *values, size_t count);

    void (*scale)(float *values, float factor, size_t count);
};

/* Those that this processor runs, from the fastest to the portable ones. NULL past the last. */
const struct merge_kernels *merge_kernels(size_t index);
