#include "compression.h"

#include "cursor.h"

#include <libdeflate.h>
#include <limits.h>
#include <lz4.h>
#include <lzf.h>
#include <zstd.h>

static int fail_damaged(ztfs_error *error, const char *filter)
{
    return fail(error, EIO, "its %s stream is damaged", filter);
}

static int expand_deflate(struct expander *expander, uint8_t *out, size_t *size, ztfs_bytes in,
                          ztfs_error *error)
{
    if (!expander->inflater && !(expander->inflater = libdeflate_alloc_decompressor()))
        return fail_memory(error);
    if (libdeflate_zlib_decompress(expander->inflater, in.data, in.size, out, *size, size) !=
        LIBDEFLATE_SUCCESS)
        return fail_damaged(error, "deflate");
    return 0;
}

/* In one call zstd uses `out` as its window, so a frame cannot make it allocate one. */
static int expand_zstd(struct expander *expander, uint8_t *out, size_t *size, ztfs_bytes in,
                       ztfs_error *error)
{
    if (!expander->zstd && !(expander->zstd = ZSTD_createDCtx()))
        return fail_memory(error);
    *size = ZSTD_decompressDCtx(expander->zstd, out, *size, in.data, in.size);
    return ZSTD_isError(*size) ? fail_damaged(error, "zstd") : 0;
}

/* liblzf reads a first byte even of an empty input. */
static int expand_lzf(uint8_t *out, size_t *size, ztfs_bytes in, ztfs_error *error)
{
    *size = in.size > 0 && in.size <= UINT_MAX ? lzf_decompress(in.data, in.size, out, *size) : 0;
    return *size > 0 ? 0 : fail_damaged(error, "lzf");
}

static bool expand_lz4_block(uint8_t *out, size_t size, ztfs_bytes in)
{
    if (in.size == size) {
        memcpy(out, in.data, size);
        return true;
    }
    return in.size <= INT_MAX && LZ4_decompress_safe((const char *)in.data, (char *)out,
                                                     (int)in.size, (int)size) == (int)size;
}

/*
 * The plugin frames LZ4 blocks in its own way, with big-endian numbers:
 *
 *     u64 decoded size   u32 decoded size of a block   blocks x (u32 stored size, bytes)
 *
 * The last block may be shorter. One that would not shrink is stored as it is.
 */
static int expand_lz4(uint8_t *out, size_t *size, ztfs_bytes in, ztfs_error *error)
{
    struct cursor cursor = cursor_over(in);
    uint64_t total = __builtin_bswap64(cursor_u64(&cursor));
    uint32_t block = __builtin_bswap32(cursor_u32(&cursor));
    if (total > *size || block == 0)
        return fail_damaged(error, "lz4");
    for (size_t at = 0; at < total; at += block) {
        ztfs_bytes stored = cursor_take(&cursor, __builtin_bswap32(cursor_u32(&cursor)));
        if (cursor.failed || !expand_lz4_block(out + at, min_u64(block, total - at), stored))
            return fail_damaged(error, "lz4");
    }
    *size = total;
    return 0;
}

int expand_chunk(struct expander *expander, enum filter_kind kind, uint8_t *out, size_t *size,
                 ztfs_bytes in, ztfs_error *error)
{
    switch (kind) {
    case FILTER_LZF:
        return expand_lzf(out, size, in, error);
    case FILTER_ZSTD:
        return expand_zstd(expander, out, size, in, error);
    case FILTER_LZ4:
        return expand_lz4(out, size, in, error);
    default:
        return expand_deflate(expander, out, size, in, error);
    }
}

void expander_free(struct expander *expander)
{
    libdeflate_free_decompressor(expander->inflater);
    ZSTD_freeDCtx(expander->zstd);
}
