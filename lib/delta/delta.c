/* Reading a part through a delta. A coded one is its frames, and then where each ends, as u64. */
#include "delta.h"

#include "encoding/cbor.h"

#define FRAMES_AHEAD 8

int delta_describe(uint64_t *out, const ztfs_object *object, ztfs_error *error)
{
    *out = 0;
    if (!object)
        return 0;
    AUTO_BUFFER struct buffer text = {0};
    cbor_put_string(&text, object->layout);
    cbor_put_uints(&text, object->shape, object->rank);
    cbor_put_bytes(&text, object->attributes);
    for (const ztfs_part *part = object->parts; part < object->parts + object->part_count; part++) {
        cbor_put_string(&text, part->role);
        cbor_put_string(&text, ztfs_dtype_name(part->dtype));
        cbor_put_string(&text, part->type ? part->type : "");
        cbor_put_uint(&text, part->nbytes);
    }
    if (text.failed)
        return fail_memory(error);
    *out = xxh3_of(buffer_bytes(&text)) | 1;
    return 0;
}

int delta_read_base(ztfs_storage *base, uint8_t *out, uint64_t offset, size_t size,
                    ztfs_error *error)
{
    size_t present = base && offset < base->size ? min_u64(size, base->size - offset) : 0;
    memset(out + present, 0, size - present);
    return present > 0 ? storage_read_verified(base, out, offset, present, error) : 0;
}

struct delta_storage {
    ztfs_storage storage;
    struct delta_part part;
};

static int apply_frame(const struct delta_part *part, uint64_t index, uint8_t *values, size_t size,
                       ztfs_error *error)
{
    uint64_t table = part->coded->size - delta_frames(part->size) * sizeof(uint64_t);
    uint64_t ends[2] = {0};
    size_t first = index == 0; /* the first frame starts at 0 */
    if (storage_read(part->coded, ends + first, table + (index + first - 1) * sizeof *ends,
                     (2 - first) * sizeof *ends, error))
        return -1;
    if (ends[0] > ends[1] || ends[1] > table || ends[1] - ends[0] > size + 1)
        return fail(error, EIO, "its table of frames is malformed");
    size_t length = ends[1] - ends[0];
    if (length == 0)
        return 0;
    AUTO_FREE uint8_t *coded = malloc(length);
    if (!coded)
        return fail_memory(error);
    if (storage_read(part->coded, coded, ends[0], length, error))
        return -1;
    return delta_decode(values, size, (ztfs_bytes){coded, length}, part->type, error);
}

static int decode(ztfs_storage *storage, uint64_t index, void *out, size_t size, ztfs_error *error)
{
    const struct delta_part *part = &((struct delta_storage *)storage)->part;
    if (delta_read_base(part->base, out, index * DELTA_FRAME, size, error))
        return -1;
    if (part->coded && apply_frame(part, index, out, size, error))
        return fail_within(error, "%s: '%.200s'", part->origin, part->name);
    uint64_t sum = xxh3_of((ztfs_bytes){out, size});
    if (memcmp(&sum, part->sums + index * DELTA_SUM, DELTA_SUM) == 0)
        return 0;
    return fail(error, EIO,
                "%s: '%.200s' does not have its checksum: the delta was made for another base, or "
                "one of the two is damaged",
                part->origin, part->name);
}

static bool same(const ztfs_storage *left, const ztfs_storage *right)
{
    const struct delta_part *a = &((const struct delta_storage *)left)->part;
    const struct delta_part *b = &((const struct delta_storage *)right)->part;
    size_t size = delta_frames(a->size) * DELTA_SUM;
    return bytes_equal((ztfs_bytes){a->sums, size}, (ztfs_bytes){b->sums, size});
}

static const struct storage_ops delta_ops = {.encoding = "delta",
                                             .checks_itself = true,
                                             .read_once = true,
                                             .read = storage_read_blocks,
                                             .decode = decode,
                                             .same = same};

ztfs_storage *storage_delta(ztfs_model *model, const struct delta_part *part, ztfs_error *error)
{
    if (part->size % part->type.width != 0 ||
        (part->coded && part->coded->size / sizeof(uint64_t) < delta_frames(part->size))) {
        ztfs_error_set(error, EINVAL, "'%.200s' is too short for its table of frames", part->name);
        return NULL;
    }
    ztfs_storage *inputs[] = {part->base ? part->base : part->coded, part->coded};
    struct delta_storage *made = storage_new_over(model, sizeof *made, &delta_ops, inputs,
                                                  !!part->base + !!part->coded, part->size, error);
    if (!made)
        return NULL;
    made->part = *part;
    made->storage.block_size = DELTA_FRAME;
    made->storage.blocks_ahead = FRAMES_AHEAD;
    return &made->storage;
}
