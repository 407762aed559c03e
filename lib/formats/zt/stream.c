/*
 * Plain zstd, as .zt v1 stores it. It can be decoded only from its start, and a decoder's state
 * cannot be saved. So decoders are kept alive where they stopped, and a read resumes the one that
 * is nearest behind it. Each also keeps its latest blocks, for reads that arrive a little mixed.
 */
#include "compressed.h"
#include "model/builder.h"
#include "storage/cache.h"

#include <pthread.h>
#include <sys/queue.h>

#define BLOCK (256 * KIB)
#define INPUT_PIECE MIB
#define RECENT_BLOCKS 8
#define BLOCKS_AHEAD 4

/* For all idle decoders of the process; one takes about 4.5 MiB at zstd's default level. */
#define MAX_IDLE_BYTES (96 * MIB)

struct stream_decoder {
    ZSTD_DStream *zstd;
    const ztfs_storage *blob;
    uint64_t consumed; /* of it */
    uint8_t *recent;   /* block i is in slot i % RECENT_BLOCKS */
    bool frame_ended;  /* with the latest byte decoded */

    /* Guarded by the lock. While the decoder is busy, `next_block` is where it will stop. */
    const ztfs_storage *storage;
    uint64_t next_block;
    size_t footprint;
    bool busy;
    TAILQ_ENTRY(stream_decoder) link;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t released = PTHREAD_COND_INITIALIZER;
/* The most recently used first. */
static TAILQ_HEAD(, stream_decoder) decoders = TAILQ_HEAD_INITIALIZER(decoders);

static uint64_t block_count(const ztfs_storage *storage)
{
    return divide_up(storage->size, BLOCK);
}

static size_t block_length(const ztfs_storage *storage, uint64_t index)
{
    return min_u64(BLOCK, storage->size - index * BLOCK);
}

/* ---- One decoder --------------------------------------------------------------------------- */

static void decoder_free(struct stream_decoder *decoder)
{
    if (decoder) {
        ZSTD_freeDStream(decoder->zstd);
        free(decoder->recent);
    }
    free(decoder);
}

static struct stream_decoder *decoder_new(const ztfs_storage *blob)
{
    struct stream_decoder *decoder = calloc(1, sizeof *decoder);
    if (!decoder)
        return NULL;
    decoder->blob = blob;
    decoder->zstd = ZSTD_createDStream();
    decoder->recent = malloc(RECENT_BLOCKS * BLOCK);
    if (decoder->zstd && decoder->recent)
        return decoder;
    decoder_free(decoder);
    return NULL;
}

/* Fills the output, unless the stream ends before. */
static int inflate_into(struct stream_decoder *decoder, ZSTD_outBuffer *output, ztfs_error *error)
{
    const ztfs_storage *blob = decoder->blob;
    AUTO_FREE void *spare = NULL;
    while (output->pos < output->size &&
           !(decoder->frame_ended && decoder->consumed == blob->size)) {
        size_t before = output->pos, size = min_u64(blob->size - decoder->consumed, INPUT_PIECE);
        ZSTD_inBuffer input = {storage_view(blob, &spare, decoder->consumed, size, error), size, 0};
        if (!input.src)
            return -1;
        size_t result = ZSTD_decompressStream(decoder->zstd, output, &input);
        decoder->consumed += input.pos;
        if (ZSTD_isError(result)) {
            zstd_explain(result, error);
            return -1;
        }
        decoder->frame_ended = result == 0;
        if (!decoder->frame_ended && input.pos == 0 && output->pos == before)
            return fail(error, EIO, "damaged zstd data: it ends within a frame");
    }
    return 0;
}

static uint8_t *slot_of(const struct stream_decoder *decoder, uint64_t index)
{
    return decoder->recent + index % RECENT_BLOCKS * BLOCK;
}

static int decode_next(struct stream_decoder *decoder, uint64_t index, ztfs_error *error)
{
    ZSTD_outBuffer output = {slot_of(decoder, index), block_length(decoder->storage, index), 0};
    if (inflate_into(decoder, &output, error))
        return -1;
    if (output.pos < output.size)
        return fail(error, EIO, "the zstd data decodes to fewer bytes than declared");
    if (index + 1 < block_count(decoder->storage))
        return 0;
    uint8_t spare;
    ZSTD_outBuffer excess = {&spare, 1, 0};
    if (inflate_into(decoder, &excess, error))
        return -1;
    return excess.pos ? fail(error, EIO, "the zstd data decodes to more bytes than declared") : 0;
}

int zt_stream_measure(uint64_t *size, const ztfs_storage *blob, uint64_t *budget, ztfs_error *error)
{
    struct stream_decoder *decoder = decoder_new(blob);
    if (!decoder)
        return fail_memory(error);
    int result = 0;
    uint64_t total = 0;
    for (bool more = true; more && result == 0;) {
        ZSTD_outBuffer output = {decoder->recent, BLOCK, 0};
        size_t consumed = decoder->consumed;
        if (*budget == 0)
            result = fail(error, EFBIG, "its size is not stated, and it is too large to measure");
        else
            result = inflate_into(decoder, &output, error);
        *budget -= min_u64(*budget, output.pos + decoder->consumed - consumed);
        total += output.pos;
        more = output.pos == output.size;
    }
    decoder_free(decoder);
    if (result == 0)
        *size = total;
    return result;
}

/* ---- The decoders that are kept ------------------------------------------------------------ */

/* The one that has the block or is nearest behind it, or NULL. Needs the lock. */
static struct stream_decoder *nearest(const ztfs_storage *storage, uint64_t index)
{
    struct stream_decoder *best = NULL, *decoder;
    TAILQ_FOREACH (decoder, &decoders, link)
        if (decoder->storage == storage && decoder->next_block <= index + RECENT_BLOCKS &&
            (!best || decoder->next_block > best->next_block))
            best = decoder;
    return best;
}

static void discard(struct stream_decoder *decoder)
{
    TAILQ_REMOVE(&decoders, decoder, link);
    decoder_free(decoder);
}

/* Spares the latest, whatever its size, and otherwise keeps none that is done. Needs the lock. */
static void trim(void)
{
    size_t kept = 0;
    for (struct stream_decoder *decoder = TAILQ_FIRST(&decoders), *next; decoder; decoder = next) {
        next = TAILQ_NEXT(decoder, link);
        if (decoder->busy)
            continue;
        bool done = decoder->next_block == block_count(decoder->storage);
        if (kept > 0 && (done || kept + decoder->footprint > MAX_IDLE_BYTES))
            discard(decoder);
        else
            kept += decoder->footprint;
    }
}

/* Takes a decoder for the block, which will next decode block `*from`. NULL without memory. */
static struct stream_decoder *acquire(const ztfs_storage *storage, uint64_t index, uint64_t *from)
{
    struct stream_decoder *decoder;
    pthread_mutex_lock(&lock);
    while ((decoder = nearest(storage, index)) && decoder->busy)
        pthread_cond_wait(&released, &lock);
    if (decoder)
        TAILQ_REMOVE(&decoders, decoder, link);
    else
        decoder = decoder_new(storage->inner);
    if (decoder) {
        *from = decoder->next_block;
        decoder->storage = storage;
        decoder->next_block = max_u64(*from, index + 1);
        decoder->busy = true;
        TAILQ_INSERT_HEAD(&decoders, decoder, link);
    }
    pthread_mutex_unlock(&lock);
    return decoder;
}

static void release(struct stream_decoder *decoder, bool failed)
{
    pthread_mutex_lock(&lock);
    decoder->busy = false;
    decoder->footprint = ZSTD_sizeof_DStream(decoder->zstd) + RECENT_BLOCKS * BLOCK;
    if (failed)
        discard(decoder);
    trim();
    pthread_cond_broadcast(&released);
    pthread_mutex_unlock(&lock);
}

static void stream_destroy(ztfs_storage *storage)
{
    pthread_mutex_lock(&lock);
    for (struct stream_decoder *decoder = TAILQ_FIRST(&decoders), *next; decoder; decoder = next) {
        next = TAILQ_NEXT(decoder, link);
        if (decoder->storage == storage)
            discard(decoder);
    }
    pthread_mutex_unlock(&lock);
}

/* ---- The storage --------------------------------------------------------------------------- */

/*
 * The blocks on the way to one must be decoded anyway, so the last of them go through the cache:
 * random reads of a part that fits there then take one pass in all. A block waits only for earlier
 * ones, so this cannot deadlock.
 */
static int cache_blocks_before(ztfs_storage *storage, uint64_t index, ztfs_error *error)
{
    static _Thread_local bool under_way;
    if (under_way)
        return 0;
    pthread_mutex_lock(&lock);
    const struct stream_decoder *decoder = nearest(storage, index);
    uint64_t from = decoder ? decoder->next_block : 0;
    pthread_mutex_unlock(&lock);
    uint64_t room = cache_stats(storage->model->pool.cache).capacity / 4 * 3 / BLOCK;

    int result = 0;
    under_way = true;
    for (uint64_t i = max_u64(from, index - min_u64(index, room)); i < index && result == 0; i++) {
        struct block *block = block_acquire(storage, i, BLOCK, error);
        if (block)
            block_release(block);
        else
            result = -1;
    }
    under_way = false;
    return result;
}

static int stream_decode(ztfs_storage *storage, uint64_t index, void *out, size_t size,
                         ztfs_error *error)
{
    if (block_count(storage) == 1) {
        AUTO_FREE void *spare = NULL;
        ztfs_bytes stored = {storage_view(storage->inner, &spare, 0, storage->inner->size, error),
                             storage->inner->size};
        return stored.data ? zstd_decode_exactly(out, size, stored, error) : -1;
    }
    if (cache_blocks_before(storage, index, error))
        return -1;
    uint64_t from;
    struct stream_decoder *decoder = acquire(storage, index, &from);
    if (!decoder)
        return fail_memory(error);
    int result = 0;
    for (uint64_t i = from; i <= index && result == 0; i++)
        result = decode_next(decoder, i, error);
    if (result == 0)
        memcpy(out, slot_of(decoder, index), size);
    release(decoder, result != 0);
    return result;
}

ztfs_storage *zt_stream(ztfs_model *model, ztfs_storage *blob, uint64_t size, ztfs_error *error)
{
    static const struct storage_ops ops = {.encoding = "zstd",
                                           .read = storage_read_blocks,
                                           .decode = stream_decode,
                                           .destroy = stream_destroy};
    ztfs_storage *storage = storage_new(model, sizeof *storage, &ops, blob, size, error);
    if (storage) {
        storage->block_size = BLOCK;
        storage->blocks_ahead = BLOCKS_AHEAD;
    }
    return storage;
}
