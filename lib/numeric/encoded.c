/* Rounding and quantizing f32, and a storage that does so by range. */
#include "codec.h"

#include <math.h>

#define PIECE_ELEMENTS (128 * KIB) /* what one thread computes, and the cache keeps, at a time */
#define PIECES_AHEAD 16
#define BATCH_ELEMENTS (32 * KIB) /* fetched at once: they stay in the processor's cache */

/* The least magnitude that rounds to an infinite f16. */
#define HALF_LIMIT 65520.0f

static int refuse(const struct codec *codec, float value, uint64_t element, ztfs_error *error)
{
    return fail(error, ERANGE, "element %" PRIu64 " is %g, which %s cannot hold", element,
                isnan(value) ? NAN : value, codec->name);
}

static bool holds(const struct encoder *encoder, float value)
{
    return isnan(value)   ? encoder->has_nan
           : isinf(value) ? encoder->has_infinity
                          : fabsf(value) < encoder->limit;
}

static size_t index_of_peak(const float *values, size_t start, size_t count)
{
    size_t peak = start;
    for (size_t i = start; i < start + count; i++)
        if (fabsf(values[i]) > fabsf(values[peak]))
            peak = i;
    return peak;
}

static int encode_tile(const struct codec *codec, const struct kernels *kernels, uint8_t *out,
                       const float values[TILE_ELEMENTS], uint64_t first, ztfs_error *error)
{
    const struct encoder *encoder = codec->encoder;
    if (!kernels->all_below(values, encoder->limit))
        for (size_t i = 0; i < TILE_ELEMENTS; i++)
            if (!holds(encoder, values[i]))
                return refuse(codec, values[i], first + i, error);
    if (encoder->narrow) {
        encoder->narrow(kernels, out, values);
        return 0;
    }

    struct fit fit;
    memset(fit.minimums, 0, sizeof fit.minimums);
    kernels->fitters[encoder->method](&fit, values, encoder->levels);
    for (size_t i = 0; i * codec->block_elements < TILE_ELEMENTS; i++) {
        if (fabsf(fit.scales[i]) >= HALF_LIMIT || fabsf(fit.minimums[i]) >= HALF_LIMIT) {
            size_t peak = index_of_peak(values, i * codec->block_elements, codec->block_elements);
            return refuse(codec, values[peak], first + peak, error);
        }
        encoder->pack(out + i * codec->block_bytes, &fit, i);
    }
    return 0;
}

static uint64_t encoded_size(const struct codec *codec, uint64_t elements)
{
    return elements / codec->block_elements * codec->block_bytes;
}

int codec_encode(const struct codec *codec, const struct kernels *kernels, void *out,
                 const float *values, size_t count, uint64_t first, ztfs_error *error)
{
    size_t elements = count * codec->block_elements, done = 0;
    size_t tile_bytes = encoded_size(codec, TILE_ELEMENTS);
    uint8_t *next = out;
    for (; elements - done >= TILE_ELEMENTS; done += TILE_ELEMENTS, next += tile_bytes)
        if (encode_tile(codec, kernels, next, values + done, first + done, error))
            return -1;
    if (done == elements)
        return 0;

    float padded[TILE_ELEMENTS] = {0};
    _Alignas(double) uint8_t spare[TILE_ELEMENTS * sizeof(double)];
    memcpy(padded, values + done, (elements - done) * sizeof *values);
    if (encode_tile(codec, kernels, spare, padded, first + done, error))
        return -1;
    memcpy(next, spare, encoded_size(codec, elements - done));
    return 0;
}

/* ---- The storage --------------------------------------------------------------------------- */

struct encoded {
    ztfs_storage storage;
    const struct codec *codec;
    const char *name;
};

static int encode_piece(ztfs_storage *storage, uint64_t index, void *out, size_t size,
                        ztfs_error *error)
{
    const struct encoded *encoded = (const struct encoded *)storage;
    const struct codec *codec = encoded->codec;
    size_t elements = size / codec->block_bytes * codec->block_elements;
    AUTO_FREE float *values = malloc(min_u64(elements, BATCH_ELEMENTS) * sizeof *values);
    if (!values)
        return fail_memory(error);
    for (size_t done = 0; done < elements; done += BATCH_ELEMENTS) {
        uint64_t first = index * PIECE_ELEMENTS + done;
        size_t now = min_u64(elements - done, BATCH_ELEMENTS);
        if (storage_read(storage->inner, values, first * sizeof *values, now * sizeof *values,
                         error))
            return -1;
        if (codec_encode(codec, best_kernels(), (uint8_t *)out + encoded_size(codec, done), values,
                         now / codec->block_elements, first, error))
            return fail_within(error, "'%s'", encoded->name);
    }
    return 0;
}

static const struct storage_ops encoded_ops = {
    .encoding = "computed",
    .read = storage_read_blocks,
    .decode = encode_piece,
};

ztfs_storage *storage_encoded(ztfs_model *model, ztfs_storage *values, const struct codec *codec,
                              const char *name, ztfs_error *error)
{
    if (!codec->encoder || values->size % (codec->block_elements * sizeof(float)) != 0) {
        ztfs_error_set(error, EINVAL, "'%s' cannot be encoded as %s", name, codec->name);
        return NULL;
    }
    struct encoded *encoded = storage_new(model, sizeof *encoded, &encoded_ops, values,
                                          encoded_size(codec, values->size / sizeof(float)), error);
    if (!encoded) {
        ztfs_error_prefix(error, "'%s'", name);
        return NULL;
    }
    encoded->storage.block_size = encoded_size(codec, PIECE_ELEMENTS);
    encoded->storage.blocks_ahead = PIECES_AHEAD;
    encoded->codec = codec;
    encoded->name = name;
    return &encoded->storage;
}
