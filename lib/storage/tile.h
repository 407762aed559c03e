/* A box of a row-major tensor that is stored by itself, also row-major. */
#pragma once

#include "storage.h"

/* It lies within the whole, whose size in bytes does not overflow, and no side is 0. */
struct gather_tile {
    size_t width; /* of an element */
    size_t rank;
    const uint64_t *whole, *origin, *shape;
};

/* Gives the tile's own bytes. */
typedef int tile_reader(void *context, void *out, uint64_t offset, size_t length,
                        ztfs_error *error);

/* `out` is a range of the whole. Fills those of its bytes that lie in the tile, reading in order.
 */
int tile_fill(const struct gather_tile *tile, tile_reader *read, void *context, void *out,
              uint64_t offset, size_t length, ztfs_error *error);

/* ---- Tiles of one whole (tiled.c) ---------------------------------------------------------- */

/* Whether each of its elements is in exactly one of them. */
bool tiles_cover(const struct gather_tile *tiles, size_t count);

/* Whether any is cut along another axis than the first, so that its bytes need reordering. */
bool tiles_split_rows(const struct gather_tile *tiles, size_t count);

/* The whole, from tiles that cover it and their bytes. Without any it is empty. */
ztfs_storage *storage_tiled(ztfs_model *model, const struct gather_tile *tiles,
                            ztfs_storage *const *storages, size_t count, ztfs_error *error);
