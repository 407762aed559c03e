/* Decoding a whole run of zstd at once. A context is dear to make, so idle ones are kept. */
#include "compressed.h"

#include <pthread.h>
#include <zstd_errors.h>

#define MAX_IDLE 16 /* of about 160 KiB each */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the two below */
static ZSTD_DCtx *idle[MAX_IDLE];
static size_t idle_count;

static ZSTD_DCtx *take_context(void)
{
    pthread_mutex_lock(&lock);
    ZSTD_DCtx *context = idle_count > 0 ? idle[--idle_count] : NULL;
    pthread_mutex_unlock(&lock);
    return context ? context : ZSTD_createDCtx();
}

static void return_context(ZSTD_DCtx *context)
{
    pthread_mutex_lock(&lock);
    bool kept = idle_count < MAX_IDLE;
    if (kept)
        idle[idle_count++] = context;
    pthread_mutex_unlock(&lock);
    if (!kept)
        ZSTD_freeDCtx(context);
}

void zstd_explain(size_t result, ztfs_error *error)
{
    switch (ZSTD_getErrorCode(result)) {
    case ZSTD_error_memory_allocation:
        (void)fail_memory(error);
        break;
    case ZSTD_error_dstSize_tooSmall:
        ztfs_error_set(error, EIO, "the zstd data decodes to more bytes than declared");
        break;
    case ZSTD_error_frameParameter_windowTooLarge:
        ztfs_error_set(error, EIO, "the zstd window is over the limit of 128 MiB");
        break;
    default:
        ztfs_error_set(error, EIO, "damaged zstd data: %s", ZSTD_getErrorName(result));
    }
}

int zstd_decode_exactly(void *out, size_t size, ztfs_bytes stored, ztfs_error *error)
{
    ZSTD_DCtx *context = take_context();
    if (!context)
        return fail_memory(error);
    size_t result = ZSTD_decompressDCtx(context, out, size, stored.data, stored.size);
    return_context(context);
    if (ZSTD_isError(result)) {
        zstd_explain(result, error);
        return -1;
    }
    if (result != size)
        return fail(error, EIO, "the zstd data decodes to fewer bytes than declared");
    return 0;
}
