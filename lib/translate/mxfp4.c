/*
 * MXFP4 from transformers' form to ggml's, with no arithmetic. A block is 32 values of four bits,
 * and one byte for their scale.
 *
 *     transformers   NAME_blocks [..., 16]: byte k has the values 2k (low) and 2k + 1 (high)
 *                    NAME_scales [...]
 *     ggml           the scale, then 16 bytes: byte j has the values j (low) and j + 16 (high)
 */
#include "storage/units.h"
#include "translation.h"

enum { CODE_BYTES = 16, BLOCK_BYTES = 17, BLOCK_ELEMENTS = 32, BATCH_BLOCKS = 1024 };

static void repack_block(uint8_t out[BLOCK_BYTES], const uint8_t codes[CODE_BYTES], uint8_t scale)
{
    out[0] = scale;
    for (size_t k = 0; k < CODE_BYTES / 2; k++) {
        uint8_t low = codes[k], high = codes[k + CODE_BYTES / 2];
        out[1 + 2 * k] = (low & 0x0f) | (uint8_t)(high << 4);
        out[2 + 2 * k] = (low >> 4) | (high & 0xf0);
    }
}

static int read_whole_blocks(ztfs_storage *storage, void *out, uint64_t offset, size_t length,
                             ztfs_error *error)
{
    uint8_t codes[BATCH_BLOCKS][CODE_BYTES], scales[BATCH_BLOCKS], *next = out;
    uint64_t end = (offset + length) / BLOCK_BYTES;
    for (uint64_t first = offset / BLOCK_BYTES; first < end; first += BATCH_BLOCKS) {
        size_t count = min_u64(end - first, BATCH_BLOCKS);
        if (storage_read(storage->inputs[0], codes, first * CODE_BYTES, count * CODE_BYTES,
                         error) ||
            storage_read(storage->inputs[1], scales, first, count, error))
            return -1;
        for (size_t i = 0; i < count; i++, next += BLOCK_BYTES)
            repack_block(next, codes[i], scales[i]);
    }
    return 0;
}

static int read_repacked(ztfs_storage *storage, void *out, uint64_t offset, size_t length,
                         ztfs_error *error)
{
    return read_in_units(storage, read_whole_blocks, BLOCK_BYTES, out, offset, length, error);
}

static bool holds_bytes(const ztfs_object *object, size_t rank)
{
    return object && is_dense(object) && object->parts->dtype == ZTFS_U8 && object->rank == rank &&
           object->parts->nbytes == elements_of(object);
}

void repack_mxfp4(struct translation *how, struct array *array)
{
    static const struct storage_ops ops = {.encoding = "computed", .read = read_repacked};
    const ztfs_model *parent = how->model->parent;
    int stem = (int)(strlen(array->name) - strlen("blocks"));
    AUTO_FREE char *name = text_format("%.*sscales", stem, array->name);
    const ztfs_object *scales = name ? ztfs_find(parent, name) : NULL;
    if (!holds_bytes(ztfs_find(parent, array->name), 4) || array->shape[3] != CODE_BYTES ||
        !scales || !holds_bytes(scales, 3) ||
        memcmp(scales->shape, array->shape, 3 * sizeof *array->shape) != 0) {
        translation_refuse(how, "'%.200s' is not MXFP4 with scales that fit it", array->name);
        return;
    }
    ztfs_storage *inputs[] = {array->storage, scales->parts->storage};
    array_set(how, array,
              storage_new_over(how->model, sizeof(ztfs_storage), &ops, inputs, 2,
                               inputs[1]->size * BLOCK_BYTES, how->error));
    array->codec = codec_named("mxfp4");
    array->rank = 3;
    array->shape[2] *= BLOCK_ELEMENTS;
}
