/* Rounding and quantizing f32, and a storage that does so by range. */
#include "codec.h"

#include <math.h>

#define PIECE_ELEMENTS (128 * KIB) /* what one thread computes, and the cache keeps, at a time */
#define PIECES_AHEAD 16
#define BATCH_ELEMENTS (32 * KIB) /* fetched at once: they stay in the processor's cache */

/* The least magnitude that rounds to an infinite f16. */
#define HALF_LIMIT 65520.0f

int codec_refuse(const char *type, double value, struct element_ref place, ztfs_error *error)
{
    return fail(error, ERANGE, "element %" PRIu64 " of '%.200s' is %g, which %s cannot hold",
                place.element, place.name, isnan(value) ? NAN : value, type);
}

static struct element_ref after(struct element_ref place, size_t elements)
{
    return (struct element_ref){place.name, place.element + elements};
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
                       const float values[TILE_ELEMENTS], const float *importance,
                       struct element_ref first, ztfs_error *error)
{
    const struct encoder *encoder = codec->encoder;
    if (!kernels->all_below(values, encoder->limit))
        for (size_t i = 0; i < TILE_ELEMENTS; i++)
            if (!holds(encoder, values[i]))
                return codec_refuse(codec->name, values[i], after(first, i), error);
    if (encoder->narrow) {
        encoder->narrow(kernels, out, values);
        return 0;
    }

    struct fit fit;
    memset(fit.minimums, 0, sizeof fit.minimums);
    kernels->fitters[encoder->method](&fit, values, importance);
    for (size_t i = 0; i * codec->block_elements < TILE_ELEMENTS; i++) {
        if (fabsf(fit.scales[i]) >= HALF_LIMIT || fabsf(fit.minimums[i]) >= HALF_LIMIT) {
            size_t peak = index_of_peak(values, i * codec->block_elements, codec->block_elements);
            return codec_refuse(codec->name, values[peak], after(first, peak), error);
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
                 const float *values, const float *importance, size_t count,
                 struct element_ref first, ztfs_error *error)
{
    size_t elements = count * codec->block_elements, done = 0;
    size_t tile_bytes = encoded_size(codec, TILE_ELEMENTS);
    uint8_t *next = out;
    for (; elements - done >= TILE_ELEMENTS; done += TILE_ELEMENTS, next += tile_bytes)
        if (encode_tile(codec, kernels, next, values + done, importance ? importance + done : NULL,
                        after(first, done), error))
            return -1;
    if (done == elements)
        return 0;

    float padded[TILE_ELEMENTS] = {0}, padded_importance[TILE_ELEMENTS] = {0};
    _Alignas(double) uint8_t spare[TILE_ELEMENTS * sizeof(double)];
    memcpy(padded, values + done, (elements - done) * sizeof *values);
    if (importance)
        memcpy(padded_importance, importance + done, (elements - done) * sizeof *importance);
    if (encode_tile(codec, kernels, spare, padded, importance ? padded_importance : NULL,
                    after(first, done), error))
        return -1;
    memcpy(next, spare, encoded_size(codec, elements - done));
    return 0;
}

/* ---- Blocks that stay ---------------------------------------------------------------------- */

static bool same_values(const float *a, const float *b, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (a[i] != b[i] && !(isnan(a[i]) && isnan(b[i])))
            return false;
    return true;
}

/*
 * Whether the values are what reading the block gives, as f32, f16 or bf16. Encoding those again
 * would only add error. A float type encodes its own numbers exactly, and needs this for NaNs
 * alone.
 */
static bool is_unchanged(const struct codec *codec, const uint8_t *block, const float *values)
{
    if (codec->widen && !isnan(values[0]))
        return false;
    float exact[TILE_ELEMENTS], rounded[TILE_ELEMENTS];
    uint16_t narrow[TILE_ELEMENTS];
    const struct kernels *kernels = best_kernels();
    size_t count = codec->block_elements;
    codec_decode(codec, kernels, ZTFS_F32, exact, block, 1);
    bool same = same_values(exact, values, count);
    if (same || codec->widen)
        return same;
    kernels->to_f16(narrow, exact, count);
    kernels->from_f16(rounded, (const uint8_t *)narrow, count);
    if (same_values(rounded, values, count))
        return true;
    kernels->to_bf16(narrow, exact, count);
    kernels->from_bf16(rounded, (const uint8_t *)narrow, count);
    return same_values(rounded, values, count);
}

/* ---- The storage --------------------------------------------------------------------------- */

/* Its inputs are the values, and then those of the hints. */
struct encoded {
    ztfs_storage storage;
    const struct codec *codec;
    const char *name;
    struct encoding_hints hints;
};

struct encode_batch {
    float values[BATCH_ELEMENTS], importance[BATCH_ELEMENTS];
    uint8_t replaced[BATCH_ELEMENTS * sizeof(double)];
    bool kept[BATCH_ELEMENTS]; /* by block */
};

/* Gives each value the importance of its column, or the same to all. */
static int spread_importance(const struct encoding_hints *hints, float *out, uint64_t first,
                             size_t elements, ztfs_error *error)
{
    if (!hints->importance) {
        for (size_t i = 0; i < elements; i++)
            out[i] = 1;
        return 0;
    }
    for (size_t done = 0, now; done < elements; done += now) {
        uint64_t row = (first + done) / hints->columns, column = (first + done) % hints->columns;
        now = min_u64(hints->columns - column, elements - done);
        if (storage_read(hints->importance, out + done,
                         (row / hints->rows * hints->columns + column) * sizeof *out,
                         now * sizeof *out, error))
            return -1;
    }
    return 0;
}

static int encode_batch(const struct encoded *encoded, struct encode_batch *batch, uint8_t *out,
                        uint64_t first, size_t elements, ztfs_error *error)
{
    const struct encoding_hints *hints = &encoded->hints;
    const struct codec *codec = encoded->codec;
    size_t count = elements / codec->block_elements, size = codec->block_bytes;
    bool weighted = hints->importance || hints->search;
    size_t replaced = hints->replaced ? count : 0;
    if (storage_read(encoded->storage.inputs[0], batch->values, first * sizeof(float),
                     elements * sizeof(float), error) ||
        (weighted && spread_importance(hints, batch->importance, first, elements, error)) ||
        (replaced && storage_read(hints->replaced, batch->replaced, encoded_size(codec, first),
                                  count * size, error)))
        return -1;
    for (size_t i = 0; i < replaced; i++) {
        float *values = batch->values + i * codec->block_elements;
        batch->kept[i] = is_unchanged(codec, batch->replaced + i * size, values);
        if (batch->kept[i]) /* and so is not refused, whatever it holds */
            memset(values, 0, codec->block_elements * sizeof *values);
    }
    if (codec_encode(codec, best_kernels(), out, batch->values, weighted ? batch->importance : NULL,
                     count, (struct element_ref){encoded->name, first}, error))
        return -1;
    for (size_t i = 0; i < replaced; i++)
        if (batch->kept[i])
            memcpy(out + i * size, batch->replaced + i * size, size);
    return 0;
}

static int encode_piece(ztfs_storage *storage, uint64_t index, void *out, size_t size,
                        ztfs_error *error)
{
    const struct encoded *encoded = (const struct encoded *)storage;
    const struct codec *codec = encoded->codec;
    size_t elements = size / codec->block_bytes * codec->block_elements;
    AUTO_FREE struct encode_batch *batch = malloc(sizeof *batch);
    if (!batch)
        return fail_memory(error);
    for (size_t done = 0; done < elements; done += BATCH_ELEMENTS)
        if (encode_batch(encoded, batch, (uint8_t *)out + encoded_size(codec, done),
                         index * PIECE_ELEMENTS + done, min_u64(elements - done, BATCH_ELEMENTS),
                         error))
            return -1;
    return 0;
}

static bool same_encoding(const ztfs_storage *first, const ztfs_storage *second)
{
    const struct encoded *a = (const struct encoded *)first, *b = (const struct encoded *)second;
    return a->codec == b->codec && !a->hints.replaced == !b->hints.replaced &&
           a->hints.search == b->hints.search && a->hints.rows == b->hints.rows &&
           a->hints.columns == b->hints.columns;
}

static const struct storage_ops encoded_ops = {
    .encoding = "computed",
    .read_once = true,
    .read = storage_read_blocks,
    .decode = encode_piece,
    .same = same_encoding,
};

ztfs_storage *storage_encoded_with(ztfs_model *model, ztfs_storage *values,
                                   const struct codec *codec, struct encoding_hints hints,
                                   const char *name, ztfs_error *error)
{
    if (!codec->encoder || values->size % (codec->block_elements * sizeof(float)) != 0) {
        ztfs_error_set(error, EINVAL, "'%.200s' cannot be encoded as %s", name, codec->name);
        return NULL;
    }
    ztfs_storage *inputs[3] = {values};
    size_t count = 1;
    if (hints.replaced)
        inputs[count++] = hints.replaced;
    if (hints.importance)
        inputs[count++] = hints.importance;
    struct encoded *encoded =
        storage_new_over(model, sizeof *encoded, &encoded_ops, inputs, count,
                         encoded_size(codec, values->size / sizeof(float)), error);
    if (!encoded) {
        ztfs_error_prefix(error, "'%.200s'", name);
        return NULL;
    }
    encoded->storage.block_size = encoded_size(codec, PIECE_ELEMENTS);
    encoded->storage.blocks_ahead = PIECES_AHEAD;
    encoded->codec = codec;
    encoded->name = name;
    encoded->hints = hints;
    return &encoded->storage;
}

ztfs_storage *storage_encoded(ztfs_model *model, ztfs_storage *values, const struct codec *codec,
                              const char *name, ztfs_error *error)
{
    return storage_encoded_with(model, values, codec, (struct encoding_hints){0}, name, error);
}
