/*
 * A tile and the whole keep their elements in the same order. So the part of a range of the whole
 * that lies in a tile is one range of the tile, which is read and then dealt out in runs.
 */
#include "tile.h"

/* Runs that are shorter than this are read many at a time. */
#define PIECE (256 * KIB)

/* The tile as runs of bytes that are contiguous in the whole, along the axes before those. */
struct tile_runs {
    uint64_t first, length; /* in bytes, like the steps */
    size_t rank;
    uint64_t counts[ZTFS_MAX_RANK], steps[ZTFS_MAX_RANK];
};

static void find_runs(struct tile_runs *runs, const struct gather_tile *tile)
{
    uint64_t step = tile->width;
    runs->first = 0;
    runs->length = step;
    runs->rank = tile->rank;
    for (size_t i = tile->rank; i-- > 0; step *= tile->whole[i]) {
        runs->first += tile->origin[i] * step;
        runs->counts[i] = tile->shape[i];
        runs->steps[i] = step;
        if (runs->length == step) {
            runs->length *= tile->shape[i];
            runs->rank = i;
        }
    }
}

/* How many of the tile's bytes lie before `offset` of the whole. */
static uint64_t bytes_before(const struct tile_runs *runs, uint64_t offset)
{
    uint64_t left = offset - min_u64(offset, runs->first), whole_runs = 0;
    for (size_t i = 0; i < runs->rank; i++) {
        uint64_t index = min_u64(left / runs->steps[i], runs->counts[i] - 1);
        whole_runs = whole_runs * runs->counts[i] + index;
        left -= index * runs->steps[i];
    }
    return whole_runs * runs->length + min_u64(left, runs->length);
}

/* Where a byte of the tile lies in the whole. */
static uint64_t place_of(const struct tile_runs *runs, uint64_t at)
{
    uint64_t place = runs->first + at % runs->length, run = at / runs->length;
    for (size_t i = runs->rank; i-- > 0; run /= runs->counts[i])
        place += run % runs->counts[i] * runs->steps[i];
    return place;
}

int tile_fill(const struct gather_tile *tile, tile_reader *read, void *context, void *out,
              uint64_t offset, size_t length, ztfs_error *error)
{
    struct tile_runs runs;
    find_runs(&runs, tile);
    uint64_t at = bytes_before(&runs, offset), end = bytes_before(&runs, offset + length);
    AUTO_FREE uint8_t *piece = NULL;
    while (at < end) {
        uint64_t size = min_u64(runs.length - at % runs.length, end - at);
        if (size >= min_u64(PIECE, end - at)) {
            if (read(context, (uint8_t *)out + (place_of(&runs, at) - offset), at, size, error) < 0)
                return -1;
            at += size;
            continue;
        }
        uint64_t start = at, stop = min_u64(at + PIECE, end);
        if (!piece && !(piece = malloc(stop - start)))
            return fail_memory(error);
        if (read(context, piece, start, stop - start, error) < 0)
            return -1;
        for (; at < stop; at += size) {
            size = min_u64(runs.length - at % runs.length, stop - at);
            memcpy((uint8_t *)out + (place_of(&runs, at) - offset), piece + (at - start), size);
        }
    }
    return 0;
}
