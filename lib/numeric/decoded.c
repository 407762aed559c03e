/* A storage that shows blocks or narrow floats as wider floats. Decoding is too quick to cache. */
#include "codec.h"

#define BATCH_BYTES (256 * KIB) /* of blocks, fetched at once from a source that is not mapped */

struct decoded {
    ztfs_storage storage;
    const struct codec *codec;
    ztfs_dtype dtype;
};

/* Room for one tile in any dtype, aligned as a caller's buffer need not be. */
union values {
    float wide[TILE_ELEMENTS];
    uint16_t narrow[TILE_ELEMENTS];
    uint8_t bytes[TILE_ELEMENTS * sizeof(float)];
};

static void decode_tile(const struct codec *codec, const struct kernels *kernels, ztfs_dtype dtype,
                        void *out, const uint8_t *blocks, size_t count)
{
    if (codec->widen) {
        codec->widen(out, blocks, count);
        return;
    }
    struct tile tile;
    size_t block_groups = codec->block_elements / GROUP_ELEMENTS;
    for (size_t i = 0; i < count; i++)
        codec->unpack(&tile, i * block_groups, blocks + i * codec->block_bytes);

    float wide[TILE_ELEMENTS];
    kernels->expand(dtype == ZTFS_F32 ? out : wide, &tile, count * block_groups);
    if (dtype == ZTFS_F16)
        kernels->to_f16(out, wide, count * codec->block_elements);
    else if (dtype == ZTFS_BF16)
        kernels->to_bf16(out, wide, count * codec->block_elements);
}

void codec_decode(const struct codec *codec, const struct kernels *kernels, ztfs_dtype dtype,
                  void *out, const uint8_t *blocks, size_t count)
{
    size_t width = ztfs_dtype_width(dtype), tile_blocks = TILE_ELEMENTS / codec->block_elements;
    bool aligned = (uintptr_t)out % width == 0;
    for (size_t done = 0; done < count; done += tile_blocks) {
        union values spare;
        uint8_t *place = (uint8_t *)out + done * codec->block_elements * width;
        size_t now = min_u64(tile_blocks, count - done);
        decode_tile(codec, kernels, dtype, aligned ? place : spare.bytes,
                    blocks + done * codec->block_bytes, now);
        if (!aligned)
            memcpy(place, spare.bytes, now * codec->block_elements * width);
    }
}

static size_t decoded_block_bytes(const struct decoded *decoded)
{
    return decoded->codec->block_elements * ztfs_dtype_width(decoded->dtype);
}

/* Decodes `length` bytes, which start `skip` bytes into the first of `blocks`. */
static void decode_range(const struct decoded *decoded, uint8_t *out, const uint8_t *blocks,
                         size_t skip, size_t length)
{
    const struct kernels *kernels = best_kernels();
    size_t unit = decoded_block_bytes(decoded);
    while (length > 0) {
        size_t whole = skip == 0 ? length / unit : 0;
        size_t taken = whole > 0 ? whole * unit : min_u64(unit - skip, length);
        if (whole > 0) {
            codec_decode(decoded->codec, kernels, decoded->dtype, out, blocks, whole);
        } else {
            union values one;
            codec_decode(decoded->codec, kernels, decoded->dtype, one.bytes, blocks, 1);
            memcpy(out, one.bytes + skip, taken);
        }
        blocks += max_u64(whole, 1) * decoded->codec->block_bytes;
        out += taken;
        length -= taken;
        skip = 0;
    }
}

static int read_decoded(ztfs_storage *storage, void *out, uint64_t offset, size_t length,
                        ztfs_error *error)
{
    const struct decoded *decoded = (const struct decoded *)storage;
    size_t unit = decoded_block_bytes(decoded), block_bytes = decoded->codec->block_bytes;
    if (storage_at_hand(storage->inner)) {
        const uint8_t *mapped =
            storage_range(storage->inner, offset / unit * block_bytes,
                          divide_up(offset % unit + length, unit) * block_bytes, error);
        if (!mapped)
            return -1;
        decode_range(decoded, out, mapped, offset % unit, length);
        return 0;
    }

    size_t batch = min_u64(divide_up(offset % unit + length, unit), BATCH_BYTES / block_bytes);
    AUTO_FREE uint8_t *blocks = malloc(batch * block_bytes);
    if (!blocks)
        return fail_memory(error);
    for (size_t done = 0; done < length;) {
        size_t skip = (offset + done) % unit, now = min_u64(length - done, batch * unit - skip);
        if (storage_read(storage->inner, blocks, (offset + done) / unit * block_bytes,
                         divide_up(skip + now, unit) * block_bytes, error))
            return -1;
        decode_range(decoded, (uint8_t *)out + done, blocks, skip, now);
        done += now;
    }
    return 0;
}

static const struct storage_ops dequantized_ops = {.encoding = "dequantized", .read = read_decoded};
static const struct storage_ops widened_ops = {.encoding = "widened", .read = read_decoded};

ztfs_storage *storage_decoded(ztfs_model *model, ztfs_storage *inner, const struct codec *codec,
                              ztfs_dtype dtype, uint64_t elements, ztfs_error *error)
{
    uint64_t size = 0;
    if (!checked_mul(&size, elements, ztfs_dtype_width(dtype)) || size > INT64_MAX ||
        divide_up(elements, codec->block_elements) > inner->size / codec->block_bytes) {
        ztfs_error_set(error, EFBIG, "%" PRIu64 " elements are too many to decode", elements);
        return NULL;
    }
    struct decoded *decoded = storage_new(
        model, sizeof *decoded, codec->widen ? &widened_ops : &dequantized_ops, inner, size, error);
    if (!decoded)
        return NULL;
    decoded->codec = codec;
    decoded->dtype = dtype;
    return &decoded->storage;
}

ztfs_storage *storage_values(ztfs_model *model, const ztfs_object *object, ztfs_error *error)
{
    const struct codec *codec = codec_of(object);
    if (!codec) {
        ztfs_error_set(error, EINVAL, "'%s' does not hold floats", object->name);
        return NULL;
    }
    ztfs_storage *stored = object->parts->storage;
    if (codec == codec_named("f32"))
        return stored;
    if (codec == codec_named("f64"))
        return storage_narrowed(model, stored, false, object->name, error);
    ztfs_storage *values =
        storage_decoded(model, stored, codec, ZTFS_F32, elements_of(object), error);
    if (!values)
        ztfs_error_prefix(error, "'%s'", object->name);
    return values;
}
