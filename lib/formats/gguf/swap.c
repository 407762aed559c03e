/*
 * Big-endian tensors. Most quantized blocks are bytes but for one or two half-precision scales,
 * and only those have a byte order. Types that pack their bits into wider words are left out, since
 * what a big-endian ggml makes of those is specified nowhere.
 */
#include "gguf.h"
#include "storage/units.h"

static const struct scales {
    const char *type;
    uint8_t offset; /* within a block */
    uint8_t count;  /* of halves, side by side */
} scales_by_type[] = {
    {"q4_0", 0, 1},   {"q4_1", 0, 2},   {"q8_0", 0, 1},   {"q8_1", 0, 2},
    {"q2_k", 80, 2},  {"q3_k", 108, 1}, {"q4_k", 0, 2},   {"q5_k", 0, 2},
    {"q6_k", 208, 1}, {"iq4_nl", 0, 1}, {"tq1_0", 52, 1}, {"tq2_0", 64, 1},
    {"q1_0", 0, 1},   {"q2_0", 0, 1},   {"mxfp4", 0, 0},  {"nvfp4", 0, 0},
};

struct swapped_blocks {
    ztfs_storage base;
    const struct scales *scales;
    size_t block_bytes;
};

static const struct scales *find_scales(const struct ggml_type *type)
{
    for (size_t i = 0; i < COUNT_OF(scales_by_type); i++)
        if (strcmp(scales_by_type[i].type, type->name) == 0)
            return &scales_by_type[i];
    return NULL;
}

static int read_whole_blocks(ztfs_storage *storage, void *out, uint64_t offset, size_t length,
                             ztfs_error *error)
{
    const struct swapped_blocks *blocks = (struct swapped_blocks *)storage;
    if (storage_read(storage->inner, out, offset, length, error) < 0)
        return -1;
    for (size_t at = blocks->scales->offset; at < length; at += blocks->block_bytes) {
        uint8_t *half = (uint8_t *)out + at;
        for (size_t i = 0; i < blocks->scales->count; i++, half += 2) {
            uint8_t first = half[0];
            half[0] = half[1];
            half[1] = first;
        }
    }
    return 0;
}

static int read_blocks(ztfs_storage *storage, void *out, uint64_t offset, size_t length,
                       ztfs_error *error)
{
    size_t block_bytes = ((struct swapped_blocks *)storage)->block_bytes;
    return read_in_units(storage, read_whole_blocks, block_bytes, out, offset, length, error);
}

bool gguf_can_swap(const struct ggml_type *type)
{
    return !type->layout || find_scales(type);
}

ztfs_storage *gguf_swap(ztfs_model *model, ztfs_storage *inner, const struct ggml_type *type,
                        ztfs_error *error)
{
    static const struct storage_ops ops = {.encoding = "byteswap", .read = read_blocks};
    if (!type->layout)
        return type->block_bytes == 1 ? inner
                                      : storage_byteswap(model, inner, type->block_bytes, error);
    const struct scales *scales = find_scales(type);
    if (scales->count == 0)
        return inner;
    struct swapped_blocks *blocks =
        storage_new(model, sizeof *blocks, &ops, inner, inner->size, error);
    if (!blocks)
        return NULL;
    blocks->scales = scales;
    blocks->block_bytes = type->block_bytes;
    return &blocks->base;
}
