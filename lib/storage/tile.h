/* A box of a row-major tensor that is stored by itself, also row-major. */
#pragma once

#include "util.h"

/* It lies within the whole, whose size in bytes does not overflow, and no side is 0. */
struct tile {
    size_t width; /* of an element */
    size_t rank;  /* at least 1 */
    const uint64_t *whole, *origin, *shape;
};

/* Gives the tile's own bytes. */
typedef int tile_reader(void *context, void *out, uint64_t offset, size_t length,
                        ztfs_error *error);

/* `out` is a range of the whole. Fills those of its bytes that lie in the tile, reading in order.
 */
int tile_fill(const struct tile *tile, tile_reader *read, void *context, void *out, uint64_t offset,
              size_t length, ztfs_error *error);
