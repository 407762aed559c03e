/* Bytes gather into a batch of frames, which the threads share out and the caller then writes. */
#include "compress.h"

#include "buffer.h"
#include "formats/zt/zt.h"

#include <pthread.h>
#include <stdatomic.h>
#include <zstd.h>
#include <zstd_errors.h>

/* A random read decodes a whole frame, and weights compress no better in larger ones. */
#define FRAME_SIZE (128 * KIB)
#define FRAME_BOUND ZSTD_COMPRESSBOUND(FRAME_SIZE)
#define BATCH_FRAMES 64
#define BATCH_SIZE (BATCH_FRAMES * FRAME_SIZE)
#define MAX_THREADS 8
#define MAX_FRAMES (UINT64_C(1) << 27) /* the seekable format's own limit */
#define TABLE_ENTRY_SIZE 8

struct worker {
    struct compressor *compressor;
    ZSTD_CCtx *context;
    pthread_t thread;
};

struct compressor {
    struct sink *sink;
    int level;
    struct buffer table;
    struct worker workers[MAX_THREADS];
    size_t worker_count;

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
    compressor->worker_count = min_u64(processor_count(), MAX_THREADS);
    for (size_t i = 0; i < compressor->worker_count; i++) {
        struct worker *worker = &compressor->workers[i];
        worker->compressor = compressor;
        if (!(worker->context = ZSTD_createCCtx())) {
            compressor_free(compressor);
            return NULL;
        }
        ZSTD_CCtx_setParameter(worker->context, ZSTD_c_checksumFlag, 1);
    }
    return compressor;
}

void compressor_free(struct compressor *compressor)
{
    if (!compressor)
        return;
    for (size_t i = 0; i < compressor->worker_count; i++)
        ZSTD_freeCCtx(compressor->workers[i].context);
    buffer_free(&compressor->table);
    free(compressor);
}

static size_t frame_size(const struct compressor *compressor, size_t frame)
{
    return min_u64(FRAME_SIZE, compressor->filled - frame * FRAME_SIZE);
}

static void *compress_frames(void *argument)
{
    struct worker *worker = argument;
    struct compressor *compressor = worker->compressor;
    ZSTD_CCtx_setParameter(worker->context, ZSTD_c_compressionLevel, compressor->level);
    for (size_t frame; (frame = compressor->next_frame++) * FRAME_SIZE < compressor->filled;)
        compressor->results[frame] =
            ZSTD_compress2(worker->context, compressor->output[frame], FRAME_BOUND,
                           compressor->input + frame * FRAME_SIZE, frame_size(compressor, frame));
    return NULL;
}

/* The caller is the first worker, so a thread that cannot be started costs only time. */
static void compress_batch(struct compressor *compressor, size_t frames)
{
    struct worker *workers = compressor->workers;
    compressor->next_frame = 0;
    size_t running = 1;
    while (running < min_u64(compressor->worker_count, frames) &&
           pthread_create(&workers[running].thread, NULL, compress_frames, &workers[running]) == 0)
        running++;
    compress_frames(&workers[0]);
    while (--running > 0)
        pthread_join(workers[running].thread, NULL);
}

static int flush_batch(struct compressor *compressor, ztfs_error *error)
{
    size_t frames = divide_up(compressor->filled, FRAME_SIZE);
    compress_batch(compressor, frames);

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
