/*
 * .zt version 1, which is read and never written.
 *
 *   "ZTEN1000", blobs at multiples of 64, a CBOR manifest, its size as a u64, "ZTEN1000"
 *
 *   {"objects": {NAME: {"shape": [...], "format": "dense", "attributes"?: {...},
 *                       "components": {ROLE: {"dtype": "f32", "type"?: ..., "offset": ...,
 *                                             "length": ..., "digest"?: "crc32c:0xE3069283",
 *                                             "encoding"?: "zstd", "uncompressed_length"?: ...}}}},
 *    "version": "1.2.0", "attributes"?: {...}}
 *
 * The CBOR need not be deterministic, zstd is one plain frame, and digests cover the stored bytes.
 * Before 1.2 there was no "uncompressed_length". In 1.0 the file ends with the size, the objects
 * are called "tensors", and the dtype, spelled as in "float32", belongs to the object.
 */
#include "compressed.h"
#include "cursor.h"
#include "manifest.h"
#include "model/fields.h"
#include "model/profiles.h"
#include "model/types.h"

#define V1_ALIGNMENT 64

/* How much may be decoded to learn sizes that are not stated: this, and a multiple of the file. */
#define MEASURE_BASE (64 * MIB)
#define MEASURE_RATIO 16

struct v1 {
    ztfs_model *model;
    struct file *file;
    uint64_t data_end;
    uint64_t measure_budget;
    size_t unknown_digests;

    /* The object at hand. Until it is complete, its parts' storages are the stored bytes. */
    struct component *components;
    size_t count, capacity;
    ztfs_bytes object_dtype;
    ztfs_bytes unknown_encoding;
};

/* The part comes first, so that compare_by_role() sorts these. */
struct component {
    ztfs_part part;
    bool compressed;
};

static void gather(ztfs_bytes *values, ztfs_bytes map, const char *const *keys, size_t count)
{
    fields_gather(values, map, keys, count);
    for (size_t i = 0; i < count; i++)
        values[i] = absent_if_null(values[i]);
}

/* Writers spell digests in either case, and CRCs with "0x". */
static bool parse_digest(struct digest *out, ztfs_bytes text)
{
    uint8_t plain[DIGEST_TEXT_SIZE];
    size_t length = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (length == sizeof plain)
            return false;
        uint8_t c = text.data[i];
        plain[length++] = c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
        if (length > 3 && memcmp(plain + length - 3, ":0x", 3) == 0)
            length -= 2;
    }
    return digest_parse(out, (ztfs_bytes){plain, length}) && out->algorithm != DIGEST_CRC32;
}

static int expect_digest(struct v1 *v1, struct component *component, ztfs_bytes value,
                         ztfs_error *error)
{
    ztfs_bytes text;
    struct digest digest;
    if (field_text(&text, value, "digest", error))
        return -1;
    if (!parse_digest(&digest, text)) {
        v1->unknown_digests++;
        return 0;
    }
    if (!component->compressed) {
        char spelled[DIGEST_TEXT_SIZE];
        digest_format(spelled, &digest);
        component->part.digest = model_text(v1->model, bytes_of(spelled));
        if (!component->part.digest)
            return fail_memory(error);
    }
    return storage_expect(component->part.storage, &digest, error);
}

static int read_types(struct v1 *v1, ztfs_part *part, ztfs_bytes dtype, ztfs_bytes type,
                      ztfs_error *error)
{
    bool is_index = same_text(part->role, "indices") || same_text(part->role, "indptr") ||
                    same_text(part->role, "coords");
    ztfs_bytes text = bytes_of("u64");
    if ((dtype.size || !is_index) &&
        field_text(&text, dtype.size ? dtype : v1->object_dtype, "dtype", error))
        return -1;
    if (!element_type_parse(&part->dtype, &part->type, text))
        return fail(error, EINVAL, "unknown dtype '%.*s'", BYTES_ARG(text));
    if (type.size == 0 || cbor_is_text(type, ztfs_dtype_name(part->dtype)))
        return 0;
    if (field_text(&text, type, "type", error))
        return -1;
    part->type = model_text(v1->model, text);
    return part->type ? 0 : fail_memory(error);
}

static int read_component(struct v1 *v1, struct component *component, ztfs_bytes map,
                          ztfs_error *error)
{
    enum { DTYPE, TYPE, OFFSET, LENGTH, ENCODING, SIZE, DIGEST, COUNT };
    static const char *const keys[COUNT] = {
        "dtype", "type", "offset", "length", "encoding", "uncompressed_length", "digest"};
    ztfs_bytes fields[COUNT], encoding = bytes_of("raw");
    gather(fields, map, keys, COUNT);

    ztfs_part *part = &component->part;
    uint64_t offset, length;
    if (read_types(v1, part, fields[DTYPE], fields[TYPE], error) ||
        field_uint(&offset, fields[OFFSET], "offset", error) ||
        field_uint(&length, fields[LENGTH], "length", error) ||
        (fields[ENCODING].size && field_text(&encoding, fields[ENCODING], "encoding", error)))
        return -1;
    if (offset == 0 || offset % V1_ALIGNMENT != 0)
        return fail(error, EINVAL, "it is misaligned, at offset %" PRIu64, offset);
    if (!range_within(offset, length, v1->data_end))
        return fail(error, EINVAL,
                    "its %" PRIu64 " bytes at %" PRIu64 " lie outside the file's data", length,
                    offset);

    component->compressed = bytes_are(encoding, "zstd");
    if (!component->compressed && !bytes_are(encoding, "raw"))
        v1->unknown_encoding = fields[ENCODING];
    part->nbytes = component->compressed ? ZTFS_SIZE_UNSTATED : length;
    if (component->compressed && fields[SIZE].size &&
        field_uint(&part->nbytes, fields[SIZE], keys[SIZE], error))
        return -1;
    part->storage = storage_raw(v1->model, v1->file, offset, length, error);
    if (!part->storage)
        return -1;
    return fields[DIGEST].size ? expect_digest(v1, component, fields[DIGEST], error) : 0;
}

static int read_components(struct v1 *v1, ztfs_bytes map, ztfs_error *error)
{
    if (field_map(map, "components", error))
        return -1;
    v1->count = 0;
    v1->unknown_encoding = (ztfs_bytes){0};
    ztfs_bytes key, value, role;
    for (struct cbor_items items = cbor_items(map); cbor_next_entry(&items, &key, &value);) {
        if (field_text(&role, key, "a component's name", error) ||
            name_check(role, "a component's name", error))
            return -1;
        if (!array_grow(&v1->components, &v1->capacity, v1->count, sizeof *v1->components))
            return fail_memory(error);
        struct component *component = &v1->components[v1->count++];
        *component = (struct component){.part.role = zt_word(v1->model, role)};
        if (!component->part.role)
            return fail_memory(error);
        if (read_component(v1, component, value, error))
            return fail_within(error, "component '%.*s'", BYTES_ARG(role));
    }
    if (v1->count > 1)
        qsort(v1->components, v1->count, sizeof *v1->components, compare_by_role);
    return 0;
}

/* Derives each unstated size from the layout if it can, and else measures it. */
static int settle_sizes(struct v1 *v1, const ztfs_object *object, ztfs_part *parts,
                        ztfs_error *error)
{
    if (profile_complete(object, parts, error))
        return -1;
    bool measured = false;
    for (ztfs_part *part = parts; part < parts + object->part_count; part++) {
        if (part->nbytes != ZTFS_SIZE_UNSTATED)
            continue;
        if (zt_stream_measure(&part->nbytes, part->storage, &v1->measure_budget, error))
            return -1;
        /* The first size of a sparse object gives the others. */
        if (!measured && profile_complete(object, parts, error))
            return -1;
        measured = true;
    }
    return measured ? profile_check(object, error) : 0;
}

static int add_object(struct v1 *v1, const ztfs_object *draft, ztfs_bytes name, ztfs_error *error)
{
    ztfs_model *model = v1->model;
    ztfs_object *object = model_copy(model, draft, sizeof *draft);
    ztfs_part *parts = model_alloc(model, v1->count, sizeof *parts);
    if (!object || !parts)
        return fail_memory(error);
    object->name = model_text(model, name);
    object->shape = model_copy(model, draft->shape, draft->rank * sizeof *draft->shape);
    if (draft->attributes.size > 0)
        object->attributes.data = model_copy(model, draft->attributes.data, draft->attributes.size);
    if (!object->name || !object->shape || !object->layout ||
        (draft->attributes.size > 0 && !object->attributes.data))
        return fail_memory(error);
    for (size_t i = 0; i < v1->count; i++)
        parts[i] = v1->components[i].part;
    object->parts = parts;
    object->part_count = v1->count;

    if (settle_sizes(v1, object, parts, error)) {
        ztfs_error cause = *error;
        return cause.code == EFBIG ? model_skip(model, name, error, "%s", cause.message) : -1;
    }
    for (size_t i = 0; i < v1->count; i++)
        if (v1->components[i].compressed &&
            !(parts[i].storage = zt_stream(model, parts[i].storage, parts[i].nbytes, error)))
            return -1;
    return model_add_object(model, object, error);
}

static int read_object(struct v1 *v1, ztfs_bytes name, ztfs_bytes map, ztfs_error *error)
{
    enum { SHAPE, FORMAT, COMPONENTS, ATTRIBUTES, DTYPE, COUNT };
    static const char *const keys[COUNT] = {"shape", "format", "components", "attributes", "dtype"};
    ztfs_bytes fields[COUNT], format, encoding;
    gather(fields, map, keys, COUNT);

    uint64_t shape[ZTFS_MAX_RANK];
    ztfs_object draft = {.shape = shape};
    v1->object_dtype = fields[DTYPE];
    if (field_shape(shape, &draft.rank, fields[SHAPE], error) ||
        field_text(&format, fields[FORMAT], "format", error) ||
        (fields[ATTRIBUTES].size && field_map(fields[ATTRIBUTES], "attributes", error)) ||
        read_components(v1, fields[COMPONENTS], error))
        return -1;
    if (cbor_text(v1->unknown_encoding, &encoding))
        return model_skip(v1->model, name, error, "unknown encoding '%.*s'", BYTES_ARG(encoding));

    draft.layout = bytes_are(format, "sparse_csr")   ? LAYOUT_CSR
                   : bytes_are(format, "sparse_coo") ? LAYOUT_COO
                                                     : zt_word(v1->model, format);
    if (cbor_items(fields[ATTRIBUTES]).count > 0)
        draft.attributes = fields[ATTRIBUTES];
    return add_object(v1, &draft, name, error);
}

static int read_manifest(struct v1 *v1, ztfs_bytes manifest, ztfs_error *error)
{
    enum { VERSION, OBJECTS, TENSORS, ATTRIBUTES, COUNT };
    static const char *const keys[COUNT] = {"version", "objects", "tensors", "attributes"};
    ztfs_bytes fields[COUNT], version;
    gather(fields, manifest, keys, COUNT);

    ztfs_bytes objects = fields[OBJECTS].size ? fields[OBJECTS] : fields[TENSORS];
    if (field_text(&version, fields[VERSION], "version", error) ||
        field_map(objects, "objects", error) ||
        (fields[ATTRIBUTES].size && field_map(fields[ATTRIBUTES], "attributes", error)))
        return fail_within(error, "manifest");
    if (!bytes_start_with(version, "1."))
        return fail(error, EINVAL, "unsupported .zt version '%.*s'", BYTES_ARG(version));

    struct cbor_items items = cbor_items(objects);
    if (items.count > ZTFS_MAX_OBJECTS)
        return fail(error, EINVAL, "%" PRIu64 " tensors are over the limit of %d", items.count,
                    ZTFS_MAX_OBJECTS);
    for (ztfs_bytes key, value, name; cbor_next_entry(&items, &key, &value);) {
        if (!cbor_text(key, &name))
            return fail(error, EINVAL, "a tensor's name is not text");
        if (read_object(v1, name, value, error))
            return fail_within(error, "tensor '%.*s'", BYTES_ARG(name));
    }
    return model_merge_attributes(v1->model, fields[ATTRIBUTES], error);
}

static int fail_without_trailer(ztfs_error *error)
{
    return fail(error, EINVAL, "no .zt v1 footer at the end: the file is truncated");
}

/* Appends the manifest in deterministic form, and sets `data_end`. */
static int load_manifest(struct v1 *v1, struct buffer *out, ztfs_error *error)
{
    const struct file *file = v1->file;
    if (file->size < ZT_MAGIC_SIZE + sizeof(uint64_t) + ZT_MAGIC_SIZE)
        return fail_without_trailer(error);
    bool has_magic =
        bytes_are(file_peek(file, file->size - ZT_MAGIC_SIZE, ZT_MAGIC_SIZE), ZT_V1_MAGIC);
    uint64_t end = file->size - sizeof(uint64_t) - (has_magic ? ZT_MAGIC_SIZE : 0);
    struct cursor cursor = file_cursor(file);
    cursor_seek(&cursor, end);
    uint64_t size = cursor_u64(&cursor);

    int result;
    if (size > ZTFS_MAX_HEADER)
        result = fail(error, EINVAL, "its %" PRIu64 " bytes are over the limit of 1 GiB", size);
    else if (size > end - ZT_MAGIC_SIZE)
        result = fail(error, EINVAL, "its %" PRIu64 " bytes do not fit in the file", size);
    else
        result = cbor_normalize(out, file_peek(file, end - size, size), error);
    if (out->failed)
        return fail_memory(error);
    /* Only 1.0 ends without the magic, and any other such file was cut short. */
    if (!has_magic && (result || cbor_get(buffer_bytes(out), "tensors").size == 0))
        return fail_without_trailer(error);
    v1->data_end = end - size;
    return result ? fail_within(error, "manifest") : 0;
}

int zt_parse_v1(ztfs_model *model, struct file *file, ztfs_error *error)
{
    if (file->size >= ZT_MAGIC_SIZE && !file_starts_with(file, ZT_V1_MAGIC))
        return fail(error, EINVAL, "unsupported .zt version, with the magic '%.8s'",
                    (const char *)file_peek(file, 0, ZT_MAGIC_SIZE).data);
    struct v1 v1 = {model, file, .measure_budget = MEASURE_BASE + MEASURE_RATIO * file->size};
    AUTO_BUFFER struct buffer manifest = {0};
    if (load_manifest(&v1, &manifest, error))
        return -1;
    int result = read_manifest(&v1, buffer_bytes(&manifest), error);
    free(v1.components);
    return result ? -1 : zt_note_unknown_digests(model, file, v1.unknown_digests, error);
}
