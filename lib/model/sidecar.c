/*
 * A sidecar as a user writes it: what ztfs_describe() gives, less what can be derived, and
 * perhaps with wishes on how to store the tensor.
 *
 *   {"dtype": "f32", "shape": [2, 3], "encoding": "zstd"}
 *   {"layout": "zt.sparse_coo/1", "shape": [9], "parts": {"values": {"dtype": "f32"}, ...}}
 *
 * An unknown key is refused, since it is likely to be a misspelt known one.
 */
#include "attributes.h"
#include "fields.h"
#include "ggml_types.h"
#include "profiles.h"
#include "rules.h"
#include "types.h"

#include <zstd.h>

/* A part's own keys come first. */
enum key {
    DTYPE,
    TYPE,
    NBYTES,
    NAME,
    SHAPE,
    LAYOUT,
    ATTRIBUTES,
    PARTS,
    ENCODING,
    LEVEL,
    DIGEST,
    RETYPE,
    KEY_COUNT,
    PART_KEY_COUNT = NAME,
};

static const char *const keys[KEY_COUNT] = {"dtype",    "type",   "nbytes",     "name",
                                            "shape",    "layout", "attributes", "parts",
                                            "encoding", "level",  "digest",     "retype"};

struct sidecar {
    ztfs_sidecar public;
    uint64_t shape[ZTFS_MAX_RANK];
    ztfs_part *parts;
    size_t part_capacity;
    struct buffer attributes;
    char *strings; /* as large as the CBOR, in which each string has a head where its NUL fits */
    size_t strings_used;
};

/* A key whose value is null counts as absent. */
static int gather(ztfs_bytes *values, ztfs_bytes map, size_t count, ztfs_error *error)
{
    ztfs_bytes unknown = fields_gather(values, map, keys, count), name;
    for (size_t i = 0; i < count; i++)
        values[i] = absent_if_null(values[i]);
    if (unknown.size == 0)
        return 0;
    if (!cbor_text(unknown, &name))
        return fail(error, EINVAL, "a key is not text");
    AUTO_BUFFER struct buffer known = {0};
    for (size_t i = 0; i < count; i++)
        buffer_printf(&known, "%s%s", i ? ", " : "", keys[i]);
    if (known.failed)
        return fail_memory(error);
    return fail(error, EINVAL, "unknown key '%.*s'; the keys are %s", BYTES_ARG(name),
                (char *)known.data);
}

/* Leaves `*out` alone if the value is absent. */
static int read_string(const char **out, struct sidecar *sidecar, ztfs_bytes value, const char *key,
                       ztfs_error *error)
{
    ztfs_bytes text;
    if (value.size == 0)
        return 0;
    if (field_text(&text, value, key, error))
        return -1;
    if (memchr(text.data, '\0', text.size))
        return fail(error, EINVAL, "'%s' holds a NUL", key);
    *out = memcpy(sidecar->strings + sidecar->strings_used, text.data, text.size);
    sidecar->strings_used += text.size + 1;
    return 0;
}

/* ---- Parts --------------------------------------------------------------------------------- */

static int read_dtype(ztfs_part *part, ztfs_bytes value, ztfs_error *error)
{
    ztfs_bytes text;
    const char *implied;
    if (field_text(&text, value, "dtype", error))
        return -1;
    if (!element_type_parse(&part->dtype, &implied, text))
        return fail(error, EINVAL,
                    "unknown dtype '%.*s'; use f16, bf16, f32, f64, i8 to i64, u8 to u64, bool or "
                    "the like, or for GGUF blocks a 'layout' such as gguf.q8_0/1",
                    BYTES_ARG(text));
    if (implied && part->type && !same_text(implied, part->type))
        return fail(error, EINVAL, "dtype '%.*s' contradicts type '%.200s'", BYTES_ARG(text),
                    part->type);
    if (implied)
        part->type = implied;
    return 0;
}

/* A logical type may be spelled in any known way, and then says what the dtype is. */
static int read_types(ztfs_part *part, struct sidecar *sidecar, const ztfs_bytes *fields,
                      ztfs_error *error)
{
    const char *registered = NULL;
    if (read_string(&part->type, sidecar, fields[TYPE], "type", error))
        return -1;
    bool known = part->type && element_type_parse(&part->dtype, &registered, bytes_of(part->type));
    ztfs_dtype implied = part->dtype;
    if (known)
        part->type = registered;
    if (fields[DTYPE].size == 0 && (known || layout_is_gguf(sidecar->public.object.layout)))
        return 0;
    if (read_dtype(part, fields[DTYPE], error))
        return -1;
    if (known && part->dtype != implied)
        return fail(error, EINVAL, "its 'type' needs dtype %s, not %s", ztfs_dtype_name(implied),
                    ztfs_dtype_name(part->dtype));
    return 0;
}

static int add_part(struct sidecar *sidecar, const char *role, const ztfs_bytes *fields,
                    ztfs_error *error)
{
    ztfs_object *object = &sidecar->public.object;
    ztfs_part part = {.role = role, .dtype = ZTFS_U8, .nbytes = ZTFS_SIZE_UNSTATED};
    if (read_types(&part, sidecar, fields, error) ||
        (fields[NBYTES].size && field_uint(&part.nbytes, fields[NBYTES], "nbytes", error)))
        return -1;
    if (!array_grow(&sidecar->parts, &sidecar->part_capacity, object->part_count, sizeof part))
        return fail_memory(error);
    sidecar->parts[object->part_count++] = part;
    object->parts = sidecar->parts;
    return 0;
}

static int read_parts(struct sidecar *sidecar, const ztfs_bytes *top, ztfs_error *error)
{
    for (size_t i = 0; i < PART_KEY_COUNT; i++)
        if (top[i].size)
            return fail(error, EINVAL, "beside 'parts', '%s' belongs inside each part", keys[i]);
    if (field_map(top[PARTS], "parts", error))
        return -1;
    ztfs_bytes key, value, fields[PART_KEY_COUNT];
    for (struct cbor_items items = cbor_items(top[PARTS]); cbor_next_entry(&items, &key, &value);) {
        const char *role = "";
        if (read_string(&role, sidecar, key, "a part's name", error) ||
            name_check(bytes_of(role), "a part's name", error) || field_map(value, role, error))
            return -1;
        if (gather(fields, value, PART_KEY_COUNT, error) || add_part(sidecar, role, fields, error))
            return fail_within(error, "part '%.200s'", role);
    }
    if (sidecar->parts)
        qsort(sidecar->parts, sidecar->public.object.part_count, sizeof(ztfs_part),
              compare_by_role);
    return 0;
}

/* ---- The rest ------------------------------------------------------------------------------ */

/* The block sizes of a GGUF type that is known need not be stated. */
static int read_attributes(struct sidecar *sidecar, ztfs_bytes stated, ztfs_error *error)
{
    ztfs_object *object = &sidecar->public.object;
    struct buffer *map = &sidecar->attributes;
    if (attributes_check(stated, error))
        return -1;
    const struct ggml_type *type = ggml_type_by_layout(object->layout);
    if (type) {
        cbor_put_string(map, "elems_per_block");
        cbor_put_uint(map, type->elems_per_block);
        cbor_put_string(map, "block_bytes");
        cbor_put_uint(map, type->block_bytes);
    }
    cbor_put_entries(map, stated);
    if (map->size == 0 && !map->failed)
        return 0;
    cbor_end_map(map, 0);
    if (map->failed)
        return fail_memory(error);
    object->attributes = buffer_bytes(map);
    if (cbor_validate(object->attributes, OBJECT_ATTRIBUTES_DEPTH, error))
        return fail_within(error, "attributes");
    return 0;
}

static int read_level(ztfs_encoding *encoding, ztfs_bytes value, ztfs_error *error)
{
    uint64_t number;
    if (!encoding->zstd)
        return fail(error, EINVAL, "'level' needs \"encoding\": \"zstd\"");
    if (cbor_uint(value, &number) && number <= (uint64_t)ZSTD_maxCLevel())
        encoding->level = (int)number;
    else if (cbor_negative(value, &number) && number < (uint64_t)-ZSTD_minCLevel())
        encoding->level = -1 - (int)number;
    else
        return fail(error, EINVAL, "'level' must be an integer from %d to %d", ZSTD_minCLevel(),
                    ZSTD_maxCLevel());
    return 0;
}

static int read_wishes(ztfs_sidecar *out, const ztfs_bytes *fields, ztfs_error *error)
{
    ztfs_bytes encoding = fields[ENCODING], digest = fields[DIGEST];
    out->states_encoding = encoding.size > 0;
    out->encoding.zstd =
        cbor_is_text(encoding, "zstd") || cbor_is_text(encoding, SEEKABLE_ENCODING);
    if (out->states_encoding && !out->encoding.zstd && !cbor_is_text(encoding, "raw"))
        return fail(error, EINVAL, "'encoding' must be \"zstd\" or \"raw\"");

    out->states_digest = digest.size > 0;
    if (cbor_is_text(digest, "sha256"))
        out->encoding.digest = ZTFS_DIGEST_SHA256;
    else if (out->states_digest && !cbor_is_text(digest, "xxh3"))
        return fail(error, EINVAL, "'digest' must be \"xxh3\" or \"sha256\"");

    if (fields[RETYPE].size && !cbor_bool(fields[RETYPE], &out->retype))
        return fail(error, EINVAL, "'retype' must be true or false");
    return fields[LEVEL].size ? read_level(&out->encoding, fields[LEVEL], error) : 0;
}

static int read_sidecar(struct sidecar *sidecar, ztfs_bytes map, ztfs_error *error)
{
    ztfs_object *object = &sidecar->public.object;
    *object = (ztfs_object){.layout = LAYOUT_DENSE, .shape = sidecar->shape};
    sidecar->strings = calloc(map.size, 1);
    if (!sidecar->strings)
        return fail_memory(error);

    ztfs_bytes fields[KEY_COUNT];
    if (gather(fields, map, KEY_COUNT, error) ||
        read_string(&object->name, sidecar, fields[NAME], "name", error) ||
        read_string(&object->layout, sidecar, fields[LAYOUT], "layout", error) ||
        field_shape(sidecar->shape, &object->rank, fields[SHAPE], error) ||
        read_attributes(sidecar, fields[ATTRIBUTES], error) ||
        read_wishes(&sidecar->public, fields, error))
        return -1;
    sidecar->public.has_parts = fields[PARTS].size > 0;
    if (sidecar->public.has_parts ? read_parts(sidecar, fields, error)
                                  : add_part(sidecar, "data", fields, error))
        return -1;
    return profile_complete(object, sidecar->parts, error);
}

int ztfs_sidecar_parse(ztfs_sidecar **out, ztfs_bytes text, ztfs_error *error)
{
    AUTO_BUFFER struct buffer map = {0};
    if (map_parse(&map, text, error))
        return -1;
    struct sidecar *sidecar = calloc(1, sizeof *sidecar);
    if (!sidecar)
        return fail_memory(error);
    if (read_sidecar(sidecar, buffer_bytes(&map), error)) {
        ztfs_sidecar_free(&sidecar->public);
        return -1;
    }
    *out = &sidecar->public;
    return 0;
}

void ztfs_sidecar_free(ztfs_sidecar *sidecar)
{
    struct sidecar *whole = (struct sidecar *)sidecar;
    if (!whole)
        return;
    buffer_free(&whole->attributes);
    free(whole->parts);
    free(whole->strings);
    free(whole);
}
