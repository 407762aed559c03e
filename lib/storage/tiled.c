/* A tensor that is put together from tiles, each a storage of its own. */
#include "tile.h"

#include <sys/random.h>

/* ---- Whether tiles make a whole ------------------------------------------------------------ */

#define PRIME ((UINT64_C(1) << 61) - 1)

static uint64_t random_mark(uint64_t seed, size_t axis, uint64_t position)
{
    const uint64_t words[] = {seed, axis, position};
    return xxh3_of((ztfs_bytes){(const uint8_t *)words, sizeof words}) % PRIME;
}

/* A box's volume, if the positions along each axis lay at random marks. */
static uint64_t random_volume(uint64_t seed, size_t rank, const uint64_t *origin,
                              const uint64_t *shape)
{
    __uint128_t volume = 1;
    for (size_t i = 0; i < rank; i++) {
        uint64_t start = origin ? origin[i] : 0;
        uint64_t side =
            PRIME + random_mark(seed, i, start + shape[i]) - random_mark(seed, i, start);
        volume = volume * side % PRIME;
    }
    return volume;
}

/* Such volumes add up only if each element is in just one tile. Comparing pairs is quadratic. */
bool tiles_cover(const struct gather_tile *tiles, size_t count)
{
    uint64_t seed = (uintptr_t)tiles, sum = 0;
    (void)!getentropy(&seed, sizeof seed);
    for (size_t i = 0; i < count; i++)
        sum = (sum + random_volume(seed, tiles->rank, tiles[i].origin, tiles[i].shape)) % PRIME;
    return count > 0 && sum == random_volume(seed, tiles->rank, NULL, tiles->whole);
}

bool tiles_split_rows(const struct gather_tile *tiles, size_t count)
{
    for (size_t i = 0; i < count; i++)
        for (size_t axis = 1; axis < tiles->rank; axis++)
            if (tiles[i].shape[axis] != tiles->whole[axis])
                return true;
    return false;
}

/* ---- The storage --------------------------------------------------------------------------- */

struct tiled {
    ztfs_storage base;
    size_t width, rank;
    uint64_t sizes[]; /* the whole's shape, then each tile's origin and shape */
};

static int read_tile(void *storage, void *out, uint64_t offset, size_t length, ztfs_error *error)
{
    return storage_read(storage, out, offset, length, error);
}

static int read_tiled(ztfs_storage *storage, void *out, uint64_t offset, size_t length,
                      ztfs_error *error)
{
    const struct tiled *tiled = (const struct tiled *)storage;
    for (size_t i = 0; i < storage->input_count; i++) {
        const uint64_t *origin = tiled->sizes + (1 + 2 * i) * tiled->rank;
        struct gather_tile tile = {tiled->width, tiled->rank, tiled->sizes, origin,
                                   origin + tiled->rank};
        if (tile_fill(&tile, read_tile, storage->inputs[i], out, offset, length, error) < 0)
            return -1;
    }
    return 0;
}

struct slab {
    uint64_t start;
    ztfs_storage *storage;
};

static int compare_slabs(const void *left, const void *right)
{
    const struct slab *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

/* Tiles of whole rows lie end to end, and so can be lent from their files. */
static ztfs_storage *join_slabs(ztfs_model *model, const struct gather_tile *tiles,
                                ztfs_storage *const *storages, size_t count, ztfs_error *error)
{
    AUTO_FREE struct slab *slabs = calloc(count + 1, sizeof *slabs);
    AUTO_FREE ztfs_storage **sorted = calloc(count + 1, sizeof(ztfs_storage *));
    if (!slabs || !sorted) {
        (void)fail_memory(error);
        return NULL;
    }
    for (size_t i = 0; i < count; i++)
        slabs[i] = (struct slab){tiles[i].origin[0], storages[i]};
    qsort(slabs, count, sizeof *slabs, compare_slabs);
    for (size_t i = 0; i < count; i++)
        sorted[i] = slabs[i].storage;
    return storage_concat(model, sorted, count, error);
}

ztfs_storage *storage_tiled(ztfs_model *model, const struct gather_tile *tiles,
                            ztfs_storage *const *storages, size_t count, ztfs_error *error)
{
    static const struct storage_ops ops = {.encoding = "tiles", .read = read_tiled};
    if (count <= 1)
        return count ? storages[0] : storage_memory(model, bytes_of(""), error);
    size_t rank = tiles->rank, row = rank * sizeof(uint64_t);
    uint64_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += storages[i]->size;
    if (!tiles_split_rows(tiles, count))
        return join_slabs(model, tiles, storages, count, error);
    struct tiled *tiled = storage_new_over(model, sizeof *tiled + (1 + 2 * count) * row, &ops,
                                           storages, count, size, error);
    if (!tiled)
        return NULL;
    tiled->width = tiles->width;
    tiled->rank = rank;
    memcpy(tiled->sizes, tiles->whole, row);
    for (size_t i = 0; i < count; i++) {
        memcpy(tiled->sizes + (1 + 2 * i) * rank, tiles[i].origin, row);
        memcpy(tiled->sizes + (2 + 2 * i) * rank, tiles[i].shape, row);
    }
    return &tiled->base;
}
