/* An object's elements as real numbers. */
#include "codec.h"

#define BATCH_ELEMENTS 16384 /* a multiple of every block's elements */

struct value_batch {
    uint8_t stored[BATCH_ELEMENTS * sizeof(double)];
    float decoded[BATCH_ELEMENTS];
};

/* NULL for what to_doubles() reads. */
static const struct codec *decoder_of(const ztfs_object *object)
{
    return is_dense(object) ? codec_of_floats(object->parts) : codec_of_blocks(object);
}

bool ztfs_has_values(const ztfs_object *object)
{
    if (is_dense(object) && (!object->parts->type || strcmp(object->parts->type, "bool") == 0))
        return true;
    return decoder_of(object) != NULL;
}

#define CONVERT(dtype, type)                                                                       \
    case dtype:                                                                                    \
        for (size_t i = 0; i < count; i++) {                                                       \
            type number;                                                                           \
            memcpy(&number, bytes + i * sizeof number, sizeof number);                             \
            out[i] = (double)number;                                                               \
        }                                                                                          \
        break

static void to_doubles(double *out, const uint8_t *bytes, ztfs_dtype dtype, size_t count)
{
    switch (dtype) {
        CONVERT(ZTFS_U8, uint8_t);
        CONVERT(ZTFS_U16, uint16_t);
        CONVERT(ZTFS_U32, uint32_t);
        CONVERT(ZTFS_U64, uint64_t);
        CONVERT(ZTFS_I8, int8_t);
        CONVERT(ZTFS_I16, int16_t);
        CONVERT(ZTFS_I32, int32_t);
        CONVERT(ZTFS_I64, int64_t);
        CONVERT(ZTFS_F32, float);
        CONVERT(ZTFS_F64, double);
    case ZTFS_F16: /* these two have codecs */
    case ZTFS_BF16:
        break;
    }
}

/* The range lies within one batch. */
static int read_batch(const ztfs_part *part, const struct codec *codec, struct value_batch *batch,
                      double *out, uint64_t first, size_t count, ztfs_error *error)
{
    size_t block_elements = codec ? codec->block_elements : 1;
    size_t block_bytes = codec ? codec->block_bytes : ztfs_dtype_width(part->dtype);
    size_t skip = first % block_elements, blocks = divide_up(skip + count, block_elements);
    if (ztfs_read(part, batch->stored, first / block_elements * block_bytes, blocks * block_bytes,
                  error))
        return -1;
    if (codec) {
        codec_decode(codec, best_kernels(), ZTFS_F32, batch->decoded, batch->stored, blocks);
        to_doubles(out, (const uint8_t *)(batch->decoded + skip), ZTFS_F32, count);
    } else {
        to_doubles(out, batch->stored, part->dtype, count);
    }
    return 0;
}

int ztfs_read_values(const ztfs_object *object, double *out, uint64_t first, size_t count,
                     ztfs_error *error)
{
    if (!ztfs_has_values(object))
        return fail(error, EINVAL, "'%s' does not hold real numbers that can be read",
                    object->name);
    if (!range_within(first, count, elements_of(object)))
        return fail(error, ERANGE, "'%s' has only %" PRIu64 " elements", object->name,
                    elements_of(object));
    AUTO_FREE struct value_batch *batch = malloc(sizeof *batch);
    if (!batch)
        return fail_memory(error);

    const struct codec *codec = decoder_of(object);
    for (size_t done = 0; done < count;) {
        size_t now = min_u64(count - done, BATCH_ELEMENTS - (first + done) % BATCH_ELEMENTS);
        if (read_batch(object->parts, codec, batch, out + done, first + done, now, error))
            return -1;
        done += now;
    }
    return 0;
}
