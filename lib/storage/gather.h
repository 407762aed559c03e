/* Copying a box of elements from any strides to row-major order, in memory. */
#pragma once

#include "util.h"

#define MAX_ELEMENT_WIDTH 16

/* Steps are in bytes. */
struct axis {
    uint64_t count;
    uint64_t in_step;
    uint64_t out_step;
};

/* It has at least one axis, none is empty, and the last one's `out_step` is the width. */
struct box {
    size_t width;
    size_t rank;
    struct axis axes[ZTFS_MAX_RANK];
};

/* The axis before the last along which the input is contiguous, or `rank` if there is none. */
size_t find_transposed_axis(const struct axis *axes, size_t rank, size_t width);

void gather(uint8_t *out, const uint8_t *in, const struct box *box);

/* The same without vector instructions, which is what some processors get. */
void gather_portably(uint8_t *out, const uint8_t *in, const struct box *box);
