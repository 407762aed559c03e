/*
 * Each filter becomes a storage over the one before: deflate is read from restart points, shuffle
 * by fetching a range from every plane, and a checksum is sliced off and compared once.
 */
#include "large_chunk.h"

#include "formats/zip/deflate.h"

#include <libdeflate.h>

#define ZLIB_HEADER_SIZE 2
#define MAX_DEFLATE_RATIO 1032
#define UNSHUFFLE_PIECE (256 * KIB)

enum verdict { UNCHECKED, SOUND, DAMAGED };

struct check {
    ztfs_storage *covered; /* NULL if there is no such checksum */
    ztfs_storage *trailer;
};

struct large_chunk {
    ztfs_storage base;
    struct check adler32, fletcher32;
    _Atomic enum verdict verdict;
};

struct shuffled {
    ztfs_storage base;
    size_t width;
};

bool can_decode_ranges(const struct filter *filters, size_t count)
{
    bool seen[FILTER_KINDS] = {false};
    for (const struct filter *filter = filters; filter < filters + count; filter++) {
        if (filter_compresses(filter->kind) && filter->kind != FILTER_DEFLATE)
            return false;
        if (seen[filter->kind] || (filter->kind == FILTER_SHUFFLE &&
                                   (seen[FILTER_DEFLATE] || filter->parameter > HDF5_MAX_ELEMENT)))
            return false;
        seen[filter->kind] = true;
    }
    return true;
}

static int read_unshuffled(ztfs_storage *storage, void *out, uint64_t offset, size_t length,
                           ztfs_error *error)
{
    size_t width = ((const struct shuffled *)storage)->width;
    uint64_t count = storage->size / width, end = min_u64(offset + length, count * width);
    AUTO_FREE uint8_t *planes = malloc(2 * UNSHUFFLE_PIECE);
    if (!planes)
        return fail_memory(error);
    uint8_t *elements = planes + UNSHUFFLE_PIECE;

    uint64_t at = offset;
    while (at < end) {
        uint64_t first = at / width;
        size_t taken = min_u64(divide_up(end, width) - first, UNSHUFFLE_PIECE / width);
        for (size_t i = 0; i < width; i++)
            if (storage_read(storage->inner, planes + i * taken, i * count + first, taken, error))
                return -1;
        unshuffle(elements, (ztfs_bytes){planes, taken * width}, width);
        size_t size = min_u64((first + taken) * width, end) - at;
        memcpy((uint8_t *)out + (at - offset), elements + at % width, size);
        at += size;
    }
    return storage_read(storage->inner, (uint8_t *)out + (at - offset), at, offset + length - at,
                        error);
}

static int add_to_adler32(void *sum, ztfs_bytes piece, ztfs_error *error)
{
    (void)error;
    *(uint32_t *)sum = libdeflate_adler32(*(uint32_t *)sum, piece.data, piece.size);
    return 0;
}

static int add_to_fletcher32(void *sum, ztfs_bytes piece, ztfs_error *error)
{
    (void)error;
    *(uint32_t *)sum = fletcher32(*(uint32_t *)sum, piece);
    return 0;
}

static int compute(const struct check *check, storage_visitor *add, uint32_t *sum, uint32_t *stored,
                   ztfs_error *error)
{
    if (!check->covered)
        return 0;
    if (storage_scan(check->covered, add, sum, error) != 0)
        return -1;
    return storage_read(check->trailer, stored, 0, CHECKSUM_SIZE, error);
}

/* Threads that come at once each check, but share the inflated blocks through the cache. */
static int read_checked(ztfs_storage *storage, void *out, uint64_t offset, size_t length,
                        ztfs_error *error)
{
    struct large_chunk *chunk = (struct large_chunk *)storage;
    if (chunk->verdict == UNCHECKED) {
        uint32_t adler = 1, stored_adler = htobe32(1), fletcher = 0, stored_fletcher = 0;
        if (compute(&chunk->adler32, add_to_adler32, &adler, &stored_adler, error) != 0 ||
            compute(&chunk->fletcher32, add_to_fletcher32, &fletcher, &stored_fletcher, error) != 0)
            return -1;
        bool sound = adler == be32toh(stored_adler) &&
                     fletcher32_matches(fletcher, le32toh(stored_fletcher));
        chunk->verdict = sound ? SOUND : DAMAGED;
    }
    if (chunk->verdict == DAMAGED)
        return fail(error, EIO, "its checksum does not match");
    return storage_read(storage->inner, out, offset, length, error);
}

/* What lies between a header of `skip` bytes and the checksum at the end. */
static ztfs_storage *cut_off_checksum(struct check *check, ztfs_storage *bytes, uint64_t skip,
                                      ztfs_error *error)
{
    if (bytes->size < skip + CHECKSUM_SIZE) {
        ztfs_error_set(error, EINVAL, "a chunk is too short for its checksum");
        return NULL;
    }
    uint64_t end = bytes->size - CHECKSUM_SIZE;
    check->trailer = storage_slice(bytes->model, bytes, end, CHECKSUM_SIZE, error);
    return check->trailer ? storage_slice(bytes->model, bytes, skip, end - skip, error) : NULL;
}

static ztfs_storage *inflated(struct check *adler32, ztfs_storage *bytes, uint64_t size,
                              ztfs_error *error)
{
    if (bytes->size < size / MAX_DEFLATE_RATIO) {
        ztfs_error_set(error, EINVAL,
                       "a chunk of %" PRIu64 " bytes cannot expand to the %" PRIu64 " of its shape",
                       bytes->size, size);
        return NULL;
    }
    ztfs_storage *stream = cut_off_checksum(adler32, bytes, ZLIB_HEADER_SIZE, error);
    return stream ? storage_deflate(bytes->model, stream, size, error) : NULL;
}

static ztfs_storage *unshuffled(ztfs_storage *bytes, size_t width, ztfs_error *error)
{
    static const struct storage_ops ops = {.read = read_unshuffled};
    struct shuffled *shuffled =
        storage_new(bytes->model, sizeof *shuffled, &ops, bytes, bytes->size, error);
    if (!shuffled)
        return NULL;
    shuffled->width = width;
    return &shuffled->base;
}

/* The size of the chunk as it went into filter `index`, which nothing before has compressed. */
static uint64_t size_before(const struct pipeline *pipeline, uint32_t filter_mask, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (pipeline->filters[i].kind == FILTER_FLETCHER32 && !(filter_mask >> i & 1))
            return pipeline->chunk_size + CHECKSUM_SIZE;
    return pipeline->chunk_size;
}

ztfs_storage *storage_large_chunk(ztfs_storage *stored, const struct pipeline *pipeline,
                                  uint32_t filter_mask, ztfs_error *error)
{
    static const struct storage_ops ops = {.read = read_checked};
    struct check adler = {0}, fletcher = {0};
    ztfs_storage *bytes = stored;
    for (size_t i = pipeline->count; bytes && i-- > 0;) {
        const struct filter *filter = &pipeline->filters[i];
        if (filter_mask >> i & 1)
            continue;
        if (filter->kind == FILTER_FLETCHER32)
            bytes = fletcher.covered = cut_off_checksum(&fletcher, bytes, 0, error);
        else if (filter->kind == FILTER_DEFLATE)
            bytes = adler.covered =
                inflated(&adler, bytes, size_before(pipeline, filter_mask, i), error);
        else
            bytes = unshuffled(bytes, filter->parameter, error);
    }
    if (bytes && bytes->size != pipeline->chunk_size) {
        ztfs_error_set(error, EINVAL, "a chunk holds %" PRIu64 " bytes instead of %zu", bytes->size,
                       pipeline->chunk_size);
        return NULL;
    }
    struct large_chunk *chunk =
        bytes ? storage_new(bytes->model, sizeof *chunk, &ops, bytes, bytes->size, error) : NULL;
    if (!chunk)
        return NULL;
    chunk->adler32 = adler;
    chunk->fletcher32 = fletcher;
    chunk->verdict = pipeline->verify ? UNCHECKED : SOUND;
    return &chunk->base;
}
