/*
 * The manifest of .zt v2 is one deterministic CBOR map. Keys that are not shown here are ignored.
 *
 *   {"objects": {NAME: {"shape": [...], "layout": "dense", "attributes"?: {...},
 *                       "parts": {ROLE: {"dtype": "f32", "type"?: ..., "blob": [offset, length],
 *                                        "shard"?: SHARD, "digest"?: "xxh3:...",
 *                                        "encoding"?: ..., "decoded_length"?: ...}}}},
 *    "shards"?: {SHARD: {"size": ..., "digest": ...}},
 *    "attributes"?: {...}}
 */
#include "manifest.h"

#include "model/fields.h"
#include "model/profiles.h"
#include "model/types.h"

/* The part comes first, so that compare_by_role() sorts these. */
struct placed_part {
    ztfs_part part;
    struct zt_blob blob;
};

struct manifest_decoder {
    struct zt_manifest *manifest;
    ztfs_model *arena;
    uint64_t file_size;
    struct placed_part *parts; /* of the object at hand */
    size_t part_count;
    size_t part_capacity, blob_capacity, entry_capacity;
};

const char *zt_word(ztfs_model *model, ztfs_bytes text)
{
    static const char *const usual[] = {"data", LAYOUT_DENSE, SEEKABLE_ENCODING};
    for (size_t i = 0; i < COUNT_OF(usual); i++)
        if (bytes_are(text, usual[i]))
            return usual[i];
    return model_text(model, text);
}

/* Leaves `*out` alone if the value is absent. */
static int optional_word(const char **out, ztfs_model *arena, ztfs_bytes value, const char *key,
                         ztfs_error *error)
{
    ztfs_bytes text;
    if (value.size == 0)
        return 0;
    if (field_text(&text, value, key, error))
        return -1;
    *out = zt_word(arena, text);
    return *out ? 0 : fail_memory(error);
}

static int name_from_key(ztfs_bytes *out, ztfs_bytes key, const char *what, ztfs_error *error)
{
    if (!cbor_text(key, out))
        return fail(error, EINVAL, "%s is not text", what);
    return name_check(*out, what, error);
}

/* How many bytes from `at` on are digits, or lower-case letters up to `last`. */
static size_t span_digits(ztfs_bytes text, size_t at, char last)
{
    size_t end = at;
    while (end < text.size && ((text.data[end] >= '0' && text.data[end] <= '9') ||
                               (text.data[end] >= 'a' && text.data[end] <= last)))
        end++;
    return end - at;
}

static int read_digest(ztfs_bytes *out, ztfs_bytes value, ztfs_error *error)
{
    if (field_text(out, value, "digest", error))
        return -1;
    size_t colon = span_digits(*out, 0, 'z'), digits = span_digits(*out, colon + 1, 'f');
    if (colon == 0 || digits == 0 || out->data[colon] != ':' || colon + 1 + digits != out->size)
        return fail(error, EINVAL, "digest '%.*s' is not ALGORITHM:HEX in lower case",
                    BYTES_ARG(*out));
    if ((bytes_start_with(*out, "xxh3:") && digits != 16) ||
        (bytes_start_with(*out, "sha256:") && digits != 64))
        return fail(error, EINVAL, "digest '%.*s' has the wrong length", BYTES_ARG(*out));
    return 0;
}

/* ---- Shards -------------------------------------------------------------------------------- */

static int decode_shard(struct zt_shard *shard, ztfs_bytes map, ztfs_error *error)
{
    if (cbor_kind(map) != CBOR_MAP)
        return fail(error, EINVAL, "it is not a map");
    if (field_uint(&shard->size, cbor_get(map, "size"), "size", error) ||
        read_digest(&shard->digest, cbor_get(map, "digest"), error))
        return -1;
    if (shard->size < ZT_MAGIC_SIZE + ZT_FOOTER_SIZE)
        return fail(error, EINVAL, "no .zt file is as small as %" PRIu64 " bytes", shard->size);
    return 0;
}

static int decode_shards(struct zt_manifest *manifest, ztfs_bytes table, ztfs_error *error)
{
    manifest->has_shard_table = true;
    if (field_map(table, "shards", error))
        return -1;
    struct cbor_items items = cbor_items(table);
    if (items.count > ZT_MAX_SHARDS)
        return fail(error, EINVAL, "%" PRIu64 " shards are over the limit of %d", items.count,
                    ZT_MAX_SHARDS);
    manifest->shards = calloc(items.count + 1, sizeof *manifest->shards);
    if (!manifest->shards)
        return fail_memory(error);
    for (ztfs_bytes key, value; cbor_next_entry(&items, &key, &value);) {
        struct zt_shard *shard = &manifest->shards[manifest->shard_count++];
        if (!cbor_text(key, &shard->name))
            return fail(error, EINVAL, "a shard's name is not text");
        if (zt_check_shard_name(shard->name, error))
            return -1;
        if (decode_shard(shard, value, error))
            return fail_within(error, "shard '%.*s'", BYTES_ARG(shard->name));
    }
    return 0;
}

/* CBOR orders text keys by length first. */
static int compare_shard_names(const void *a, const void *b)
{
    ztfs_bytes x = ((const struct zt_shard *)a)->name, y = ((const struct zt_shard *)b)->name;
    if (x.size != y.size)
        return x.size < y.size ? -1 : 1;
    return memcmp(x.data, y.data, x.size);
}

static int find_shard(const struct zt_shard **out, const struct zt_manifest *manifest,
                      ztfs_bytes value, ztfs_error *error)
{
    struct zt_shard wanted;
    if (field_text(&wanted.name, value, "shard", error))
        return -1;
    if (manifest->shard_count > 0)
        *out = bsearch(&wanted, manifest->shards, manifest->shard_count, sizeof wanted,
                       compare_shard_names);
    if (!*out)
        return fail(error, EINVAL, "shard '%.*s' is not in the shard table",
                    BYTES_ARG(wanted.name));
    return 0;
}

/* ---- Parts --------------------------------------------------------------------------------- */

static int decode_blob(struct zt_blob *blob, ztfs_bytes pair, uint64_t file_size, ztfs_error *error)
{
    struct cbor_items items = cbor_items(pair);
    ztfs_bytes offset, length;
    if (cbor_kind(pair) != CBOR_ARRAY || items.count != 2 || !cbor_next(&items, &offset) ||
        !cbor_next(&items, &length) || !cbor_uint(offset, &blob->offset) ||
        !cbor_uint(length, &blob->length))
        return fail(error, EINVAL, "'blob' must be two unsigned integers, [offset, length]");
    if (blob->offset == 0 || blob->offset % ZT_ALIGNMENT != 0)
        return fail(error, EINVAL, "its blob is misaligned, at offset %" PRIu64, blob->offset);
    if (!range_within(blob->offset, blob->length, file_size - ZT_FOOTER_SIZE))
        return fail(error, EINVAL,
                    "its blob of %" PRIu64 " bytes at %" PRIu64 " lies outside the file's data",
                    blob->length, blob->offset);
    return 0;
}

static int decode_part(struct manifest_decoder *decoder, ztfs_part *part, struct zt_blob *blob,
                       ztfs_bytes map, ztfs_error *error)
{
    enum { BLOB, DTYPE, DIGEST, TYPE, SHARD, ENCODING, DECODED_LENGTH, COUNT };
    static const char *const keys[COUNT] = {"blob",  "dtype",    "digest",        "type",
                                            "shard", "encoding", "decoded_length"};
    ztfs_bytes fields[COUNT], dtype, digest;
    if (cbor_kind(map) != CBOR_MAP)
        return fail(error, EINVAL, "it is not a map");
    fields_gather(fields, map, keys, COUNT);

    if (field_text(&dtype, fields[DTYPE], "dtype", error))
        return -1;
    if (!dtype_parse(&part->dtype, dtype))
        return fail(error, EINVAL, "unknown dtype '%.*s'", BYTES_ARG(dtype));
    if (optional_word(&part->type, decoder->arena, fields[TYPE], "type", error) ||
        optional_word(&blob->encoding, decoder->arena, fields[ENCODING], "encoding", error) ||
        (fields[SHARD].size && find_shard(&blob->shard, decoder->manifest, fields[SHARD], error)) ||
        decode_blob(blob, fields[BLOB], blob->shard ? blob->shard->size : decoder->file_size,
                    error))
        return -1;
    if (fields[DIGEST].size &&
        (read_digest(&digest, fields[DIGEST], error) ||
         optional_word(&part->digest, decoder->arena, fields[DIGEST], "digest", error)))
        return -1;

    if (blob->encoding)
        return field_uint(&part->nbytes, fields[DECODED_LENGTH], "decoded_length", error);
    if (fields[DECODED_LENGTH].size)
        return fail(error, EINVAL, "it has a 'decoded_length' but no 'encoding'");
    part->nbytes = blob->length;
    return 0;
}

/* Fills the decoder's list, in bytewise order of role. */
static int decode_parts(struct manifest_decoder *decoder, ztfs_bytes map, ztfs_error *error)
{
    if (field_map(map, "parts", error))
        return -1;
    ztfs_bytes key, value, role;
    decoder->part_count = 0;
    for (struct cbor_items items = cbor_items(map); cbor_next_entry(&items, &key, &value);) {
        if (name_from_key(&role, key, "a part's name", error))
            return -1;
        if (!array_grow(&decoder->parts, &decoder->part_capacity, decoder->part_count,
                        sizeof *decoder->parts))
            return fail_memory(error);
        struct placed_part *placed = &decoder->parts[decoder->part_count++];
        *placed = (struct placed_part){.part.role = zt_word(decoder->arena, role)};
        if (!placed->part.role)
            return fail_memory(error);
        if (decode_part(decoder, &placed->part, &placed->blob, value, error))
            return fail_within(error, "part '%.*s'", BYTES_ARG(role));
    }
    if (decoder->part_count == 0)
        return fail(error, EINVAL, "it has no parts");
    if (decoder->part_count > 1)
        qsort(decoder->parts, decoder->part_count, sizeof *decoder->parts, compare_by_role);
    return 0;
}

/* ---- Objects ------------------------------------------------------------------------------- */

/* Moves the object and the decoder's parts to where they will stay. */
static int add_entry(struct manifest_decoder *decoder, const ztfs_object *draft, ztfs_error *error)
{
    struct zt_manifest *manifest = decoder->manifest;
    struct zt_entry entry = {
        .object = model_copy(decoder->arena, draft, sizeof *draft),
        .parts = model_alloc(decoder->arena, decoder->part_count, sizeof *entry.parts),
        .first_blob = manifest->blob_count,
    };
    uint64_t *shape = model_copy(decoder->arena, draft->shape, draft->rank * sizeof *shape);
    if (!entry.object || !entry.parts || !shape || !draft->name || !draft->layout ||
        !array_grow(&manifest->entries, &decoder->entry_capacity, manifest->entry_count,
                    sizeof entry))
        return fail_memory(error);
    for (size_t i = 0; i < decoder->part_count; i++) {
        if (!array_grow(&manifest->blobs, &decoder->blob_capacity, manifest->blob_count,
                        sizeof *manifest->blobs))
            return fail_memory(error);
        entry.parts[i] = decoder->parts[i].part;
        manifest->blobs[manifest->blob_count++] = decoder->parts[i].blob;
    }
    entry.object->shape = shape;
    entry.object->parts = entry.parts;
    entry.object->part_count = decoder->part_count;
    manifest->entries[manifest->entry_count++] = entry;
    return profile_check(entry.object, error);
}

static int decode_object(struct manifest_decoder *decoder, ztfs_bytes name, ztfs_bytes map,
                         ztfs_error *error)
{
    enum { PARTS, SHAPE, LAYOUT, ATTRIBUTES, COUNT };
    static const char *const keys[COUNT] = {"parts", "shape", "layout", "attributes"};
    ztfs_bytes fields[COUNT], layout;
    if (cbor_kind(map) != CBOR_MAP)
        return fail(error, EINVAL, "it is not a map");
    fields_gather(fields, map, keys, COUNT);

    uint64_t shape[ZTFS_MAX_RANK];
    ztfs_object draft = {.shape = shape};
    if (field_shape(shape, &draft.rank, fields[SHAPE], error) ||
        field_text(&layout, fields[LAYOUT], "layout", error) ||
        attributes_check(fields[ATTRIBUTES], error) || decode_parts(decoder, fields[PARTS], error))
        return -1;
    draft.name = model_text(decoder->arena, name);
    draft.layout = zt_word(decoder->arena, layout);
    if (cbor_items(fields[ATTRIBUTES]).count > 0)
        draft.attributes = fields[ATTRIBUTES];
    return add_entry(decoder, &draft, error);
}

static int decode_objects(struct manifest_decoder *decoder, ztfs_bytes map, ztfs_error *error)
{
    if (field_map(map, "objects", error))
        return -1;
    struct cbor_items items = cbor_items(map);
    if (items.count > ZTFS_MAX_OBJECTS)
        return fail(error, EINVAL, "%" PRIu64 " tensors are over the limit of %d", items.count,
                    ZTFS_MAX_OBJECTS);
    for (ztfs_bytes key, value, name; cbor_next_entry(&items, &key, &value);) {
        if (name_from_key(&name, key, "a tensor's name", error))
            return -1;
        if (decode_object(decoder, name, value, error))
            return fail_within(error, "tensor '%.*s'", BYTES_ARG(name));
    }
    return 0;
}

int zt_manifest_decode(struct zt_manifest *out, ztfs_model *arena, ztfs_bytes cbor,
                       struct zt_generation *generation, ztfs_error *error)
{
    enum { OBJECTS, SHARDS, ATTRIBUTES, COUNT };
    static const char *const keys[COUNT] = {"objects", "shards", "attributes"};
    ztfs_bytes fields[COUNT];
    if (cbor_validate(cbor, 0, error))
        return fail_within(error, "manifest");
    if (cbor_kind(cbor) != CBOR_MAP)
        return fail(error, EINVAL, "the manifest is not a map");
    fields_gather(fields, cbor, keys, COUNT);

    out->attributes = fields[ATTRIBUTES];
    if (attributes_check(fields[ATTRIBUTES], error) ||
        (fields[SHARDS].size && decode_shards(out, fields[SHARDS], error)))
        return -1;
    struct manifest_decoder decoder = {
        .manifest = out, .arena = arena, .file_size = generation->end};
    int result = decode_objects(&decoder, fields[OBJECTS], error);
    free(decoder.parts);
    return result ? -1 : zt_check_extents(out, generation, error);
}

void zt_manifest_free(struct zt_manifest *manifest)
{
    free(manifest->shards);
    free(manifest->entries);
    free(manifest->blobs);
}
