/*
 * Ranges of a deflate stream, which can only be decoded from its start or from a saved state.
 *
 * A small stream is one block of the cache, inflated at once by libdeflate. A large one is cut into
 * blocks that zlib inflates, each from the nearest restart point (see restarts.h). Neither kind
 * keeps any state of its own between reads.
 */
#include "deflate.h"

#include "restarts.h"
#include "storage/cache.h"

#include <libdeflate.h>
#include <pthread.h>

#define BLOCK_BYTES MIB
#define BLOCKS_AHEAD 4
#define INPUT_SLACK 512 /* for the tables at the start of a deflate block */

/* A stream is small up to this size, and up to this share of the cache. */
#define SMALL_MAX_BYTES (8 * MIB)
#define SMALL_PER_CACHE 32

struct large_stream {
    ztfs_storage base;
    struct restart_table *restarts;
    pthread_mutex_t exploring; /* held on the way to a block that is far from any restart point */
};

static int fail_damaged(ztfs_error *error, const char *cause)
{
    return fail(error, EIO, "damaged deflate stream: %s", cause);
}

static struct deflated stored_of(const ztfs_storage *storage)
{
    return (struct deflated){storage->file, storage->inner->offset, storage->inner->size};
}

/* One call of zlib, with about as much input as its output needs. Z_ERRNO fills the error. */
static int inflate_step(z_stream *state, struct deflated stored, ztfs_error *error)
{
    uint64_t wanted = min_u64(state->avail_out, BLOCK_BYTES) + INPUT_SLACK;
    state->avail_in = min_u64(stored.size - state->total_in, wanted);
    AUTO_FREE void *spare = NULL;
    state->next_in =
        file_view(stored.file, &spare, stored.offset + state->total_in, state->avail_in, error);
    return state->next_in ? inflate(state, Z_NO_FLUSH) : Z_ERRNO;
}

static int inflate_exactly(z_stream *state, struct deflated stored, void *out, uint32_t length,
                           ztfs_error *error)
{
    int status = Z_OK;
    state->next_out = out;
    state->avail_out = length;
    while (status == Z_OK && state->avail_out > 0)
        status = inflate_step(state, stored, error);
    if (status == Z_ERRNO)
        return -1;
    if (status == Z_MEM_ERROR)
        return fail_memory(error);
    if (state->avail_out > 0)
        return fail_damaged(error, state->msg ? state->msg : "it ends early");
    return 0;
}

static int expect_end(z_stream *state, struct deflated stored, ztfs_error *error)
{
    uint8_t extra;
    int status = Z_OK;
    state->next_out = &extra;
    state->avail_out = 1;
    while (status == Z_OK && state->avail_out > 0)
        status = inflate_step(state, stored, error);
    state->next_out = NULL;
    if (status == Z_ERRNO)
        return -1;
    if (status != Z_STREAM_END || state->avail_out == 0)
        return fail_damaged(error, "it does not end at its stated size");
    return 0;
}

int inflate_start(struct deflated stored, void *out, size_t length, ztfs_error *error)
{
    z_stream state = {0};
    if (inflateInit2(&state, -MAX_WBITS) != Z_OK)
        return fail_memory(error);
    int result = inflate_exactly(&state, stored, out, length, error);
    inflateEnd(&state);
    return result;
}

static int decode_small(ztfs_storage *storage, uint64_t index, void *out, size_t size,
                        ztfs_error *error)
{
    (void)index;
    AUTO_FREE void *spare = NULL;
    ztfs_bytes stored = {storage_view(storage->inner, &spare, 0, storage->inner->size, error),
                         storage->inner->size};
    if (!stored.data)
        return -1;
    struct libdeflate_decompressor *decoder = libdeflate_alloc_decompressor();
    if (!decoder)
        return fail_memory(error);
    enum libdeflate_result result =
        libdeflate_deflate_decompress(decoder, stored.data, stored.size, out, size, NULL);
    libdeflate_free_decompressor(decoder);
    if (result == LIBDEFLATE_BAD_DATA)
        return fail_damaged(error, "invalid data");
    return result ? fail_damaged(error, "it does not end at its stated size") : 0;
}

/* Inflates from the nearest restart point through block `index`. Earlier blocks pass by `out`. */
static int inflate_through(struct large_stream *stream, uint64_t index, void *out, size_t size,
                           ztfs_error *error)
{
    ztfs_storage *storage = &stream->base;
    struct deflated stored = stored_of(storage);
    z_stream state;
    uint64_t block = index;
    if (!restart_resume(stream->restarts, storage, &block, &state))
        return fail_memory(error);

    int result = 0;
    for (; result == 0 && block <= index; block++) {
        uint64_t length = min_u64(BLOCK_BYTES, storage->size - block * BLOCK_BYTES);
        for (uint64_t done = 0; result == 0 && done < length; done += size)
            result = inflate_exactly(&state, stored, out, min_u64(size, length - done), error);
        if (result == 0 && block == (storage->size - 1) / BLOCK_BYTES)
            result = expect_end(&state, stored, error);
        else if (result == 0)
            restart_offer(stream->restarts, storage, block + 1, &state,
                          index - block < RESTART_TRAIL);
    }
    inflateEnd(&state);
    return result;
}

/*
 * The kernel's read-ahead and our own ask for neighbouring blocks on several threads, in any order.
 * Taking the blocks before this one through the cache waits for whoever is inflating them, or
 * leaves them for whoever asks next, so that each is inflated once. A block only ever waits for
 * lower ones.
 */
static int catch_up(ztfs_storage *storage, uint64_t from, uint64_t index, ztfs_error *error)
{
    for (uint64_t earlier = from; earlier < index; earlier++) {
        struct block *block = block_acquire(storage, earlier, BLOCK_BYTES, error);
        if (!block)
            return -1;
        block_release(block);
    }
    return 0;
}

static int decode_large(ztfs_storage *storage, uint64_t index, void *out, size_t size,
                        ztfs_error *error)
{
    struct large_stream *stream = (struct large_stream *)storage;
    uint64_t nearest = restart_nearest(stream->restarts, storage, index);
    if (index - nearest <= RESTART_TRAIL) {
        if (catch_up(storage, nearest, index, error) < 0)
            return -1;
    } else if (index - nearest >= restart_spacing(stream->restarts)) {
        /* One thread goes first, and the others start from the points that it leaves. */
        pthread_mutex_lock(&stream->exploring);
        int result = inflate_through(stream, index, out, size, error);
        pthread_mutex_unlock(&stream->exploring);
        return result;
    }
    return inflate_through(stream, index, out, size, error);
}

static void destroy_large(ztfs_storage *storage)
{
    pthread_mutex_destroy(&((struct large_stream *)storage)->exploring);
}

static ztfs_storage *small_stream_new(ztfs_model *model, ztfs_storage *stored, uint64_t size,
                                      ztfs_error *error)
{
    static const struct storage_ops ops = {
        .encoding = "deflate", .read = storage_read_blocks, .decode = decode_small};
    ztfs_storage *storage = storage_new(model, sizeof *storage, &ops, stored, size, error);
    if (storage)
        storage->block_size = max_u64(size, 1);
    return storage;
}

static ztfs_storage *large_stream_new(ztfs_model *model, ztfs_storage *stored, uint64_t size,
                                      ztfs_error *error)
{
    static const struct storage_ops ops = {.encoding = "deflate",
                                           .read = storage_read_blocks,
                                           .decode = decode_large,
                                           .same = storage_has_no_parameters,
                                           .destroy = destroy_large};
    struct restart_table *restarts = restart_table_of(model, error);
    struct large_stream *stream =
        restarts ? storage_new(model, sizeof *stream, &ops, stored, size, error) : NULL;
    if (!stream)
        return NULL;
    stream->base.block_size = BLOCK_BYTES;
    stream->base.blocks_ahead = BLOCKS_AHEAD;
    stream->restarts = restarts;
    pthread_mutex_init(&stream->exploring, NULL);
    return &stream->base;
}

ztfs_storage *storage_deflate(ztfs_model *model, ztfs_storage *stored, uint64_t size,
                              ztfs_error *error)
{
    uint64_t share = cache_stats(model->pool.cache).capacity / SMALL_PER_CACHE;
    if (size <= max_u64(BLOCK_BYTES, min_u64(SMALL_MAX_BYTES, share)))
        return small_stream_new(model, stored, size, error);
    return large_stream_new(model, stored, size, error);
}
