/* Bytes gather into a batch of frames, which the threads share out and the caller then writes. */
#include "compress.h"

#include "buffer.h"
#include "formats/zt/zt.h"
#include "workers.h"

#include <stdatomic.h>
#include <zstd.h>
#include <zstd_errors.h>

/* A random read decodes a whole frame, and weights compress no better in larger ones. */
#define FRAME_SIZE (128 * KIB)
#define FRAME_BOUND ZSTD_COMPRESSBOUND(FRAME_SIZE)
#define BATCH_FRAMES 64
#define BATCH_SIZE (BATCH_FRAMES * FRAME_SIZE)
#define MAX_FRAMES (UINT64_C(1) << 27) /* the seekable format's own limit */
#define TABLE_ENTRY_SIZE 8

struct compressor {
    struct sink *sink;
    int level;
    struct buffer table;
    ZSTD_CCtx *contexts[MAX_WORKERS];
    size_t context_count;
    atomic_size_t next_context; /* each thread of a batch draws one */

    /* Whoever draws a frame's number from `next_frame` owns its places in the arrays. */
    atomic_size_t next_frame;
    size_t filled;
    size_t results[BATCH_FRAMES]; /* sizes, or zstd's error codes */
    uint8_t input[BATCH_SIZE];
    uint8_t output[BATCH_FRAMES][FRAME_BOUND];
};

int compress_check_level(int level, ztfs_error *error)
{
    if (level < ZSTD_minCLevel() || level > ZSTD_maxCLevel())
        return fail(error, EINVAL, "zstd has no level %d; the highest is %d", level,
                    ZSTD_maxCLevel());
    return 0;
}

int compress_check_size(uint64_t size, ztfs_error *error)
{
    if (size > MAX_FRAMES * FRAME_SIZE)
        return fail(error, EFBIG, "a part of over 16 TiB cannot be compressed");
    return 0;
}

struct compressor *compressor_new(void)
{
    struct compressor *compressor = calloc(1, sizeof *compressor);
    if (!compressor)
        return NULL;
    compressor->context_count = workers_for(BATCH_FRAMES);
    for (size_t i = 0; i < compressor->context_count; i++) {
        if (!(compressor->contexts[i] = ZSTD_createCCtx())) {
            compressor_free(compressor);
            return NULL;
        }
        ZSTD_CCtx_setParameter(compressor->contexts[i], ZSTD_c_checksumFlag, 1);
    }
    return compressor;
}

void compressor_free(struct compressor *compressor)
{
    if (!compressor)
        return;
    for (size_t i = 0; i < compressor->context_count; i++)
        ZSTD_freeCCtx(compressor->contexts[i]);
    buffer_free(&compressor->table);
    free(compressor);
}

static size_t frame_size(const struct compressor *compressor, size_t frame)
{
    return min_u64(FRAME_SIZE, compressor->filled - frame * FRAME_SIZE);
}

static void *compress_frames(void *argument)
{
    struct compressor *compressor = argument;
    ZSTD_CCtx *context = compressor->contexts[compressor->next_context++];
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, compressor->level);
    for (size_t frame; (frame = compressor->next_frame++) * FRAME_SIZE < compressor->filled;)
        compressor->results[frame] =
            ZSTD_compress2(context, compressor->output[frame], FRAME_BOUND,
                           compressor->input + frame * FRAME_SIZE, frame_size(compressor, frame));
    return NULL;
}

static int flush_batch(struct compressor *compressor, ztfs_error *error)
{
    size_t frames = divide_up(compressor->filled, FRAME_SIZE);
    compressor->next_frame = compressor->next_context = 0;
    workers_run(min_u64(compressor->context_count, frames), compress_frames, compressor);

    /* Closing the gaps between the frames lets one write take them all. */
    uint8_t *packed = (uint8_t *)compressor->output;
    size_t length = 0;
    for (size_t frame = 0; frame < frames; frame++) {
        size_t result = compressor->results[frame];
        if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
            return fail_memory(error);
        if (ZSTD_isError(result))
            return fail(error, EIO, "zstd failed: %s", ZSTD_getErrorName(result));
        memmove(packed + length, compressor->output[frame], result);
        length += result;
        buffer_put_le(&compressor->table, result, 4);
        buffer_put_le(&compressor->table, frame_size(compressor, frame), 4);
    }
    compressor->filled = 0;
    return sink_write(compressor->sink, (ztfs_bytes){packed, length}, error);
}

void compress_begin(struct compressor *compressor, struct sink *sink, int level)
{
    compressor->sink = sink;
    compressor->level = level;
    compressor->table.size = 0;
}

int compress_write(struct compressor *compressor, ztfs_bytes bytes, ztfs_error *error)
{
    for (size_t done = 0; done < bytes.size;) {
        size_t length = min_u64(bytes.size - done, BATCH_SIZE - compressor->filled);
        memcpy(compressor->input + compressor->filled, bytes.data + done, length);
        compressor->filled += length;
        done += length;
        if (compressor->filled == BATCH_SIZE && flush_batch(compressor, error) < 0)
            return -1;
    }
    return 0;
}

int compress_end(struct compressor *compressor, ztfs_error *error)
{
    if (flush_batch(compressor, error) < 0)
        return -1;
    const struct buffer *entries = &compressor->table;
    AUTO_BUFFER struct buffer table = {0};
    buffer_put_le(&table, ZT_SEEKABLE_SKIPPABLE_MAGIC, 4);
    buffer_put_le(&table, entries->size + ZT_SEEKABLE_FOOTER_SIZE, 4);
    buffer_put(&table, entries->data, entries->size);
    buffer_put_le(&table, entries->size / TABLE_ENTRY_SIZE, 4);
    buffer_put_le(&table, 0, 1);
    buffer_put_le(&table, ZT_SEEKABLE_TABLE_MAGIC, 4);
    if (entries->failed || table.failed)
        return fail_memory(error);
    return sink_write(compressor->sink, buffer_bytes(&table), error);
}
