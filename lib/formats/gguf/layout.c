/* Laying out a GGUF file: version 3, little-endian, and with no gaps, which ggml refuses. */
#include "formats/layout.h"
#include "gguf.h"
#include "io/names.h"
#include "values.h"

/* The format allows more, but ggml refuses the whole file over one tensor past these. */
enum { GGML_MAX_RANK = 4, GGML_MAX_NAME_BYTES = 63 };

static const char *const split_keys[] = {"split.no", "split.count", "split.tensors.count"};

static const struct ggml_type *type_of(const ztfs_object *object)
{
    if (is_dense(object))
        return ggml_type_by_name(bytes_of(element_type(object->parts)));
    return object->part_count == 1 ? ggml_type_by_layout(object->layout) : NULL;
}

static bool has_type(const ztfs_object *object)
{
    const struct ggml_type *type = type_of(object);
    return type && is_dense(object) == !type->layout;
}

/* A .zt states the size of its blocks itself, and so may differ from ggml. */
static const char *obstacle(const ztfs_object *object)
{
    const struct ggml_type *type = type_of(object);
    uint64_t row = object->rank ? object->shape[object->rank - 1] : 1, size;
    bool whole = row % type->elems_per_block == 0 &&
                 checked_mul(&size, elements_of(object) / type->elems_per_block, type->block_bytes);
    return whole && size == object->parts->nbytes ? NULL : "needs rows of whole blocks of ggml's";
}

static ztfs_bytes stem(const ztfs_info *source)
{
    const char *name = path_name(source->entry);
    struct split_name split;
    size_t length = split_name_parse(&split, name)  ? split.number_at - 1
                    : name_ends_with(name, ".gguf") ? strlen(name) - strlen(".gguf")
                                                    : 0;
    return length > 0 ? (ztfs_bytes){(const uint8_t *)name, length} : bytes_of("model");
}

static ztfs_bytes architecture_of(ztfs_bytes attributes)
{
    ztfs_bytes architecture = {0};
    cbor_text(cbor_get(attributes, "general.architecture"), &architecture);
    return architecture;
}

/* ---- The keys of one file ------------------------------------------------------------------ */

/* A file that never was a split may have these keys all the same, and keeps them. */
static void put_split_keys(struct buffer *entries, const struct file_plan *plan)
{
    uint64_t values[] = {plan->number, plan->files, plan->model_tensors}, stated = 0;
    cbor_uint(cbor_get(plan->attributes, "split.count"), &stated);
    for (size_t i = 0; i < COUNT_OF(split_keys); i++) {
        uint64_t kept;
        bool counts_tensors = i + 1 == COUNT_OF(split_keys);
        cbor_put_string(entries, split_keys[i]);
        if (plan->files > 1)
            cbor_put_uint(entries, values[i]);
        else if (stated <= 1 && cbor_uint(cbor_get(plan->attributes, split_keys[i]), &kept))
            cbor_put_uint(entries, counts_tensors && kept > 0 ? plan->model_tensors : kept);
        else
            cbor_put_null(entries);
    }
}

/* The first file has the model's attributes. A later one has only keys of its own. */
static int gather_keys(struct buffer *map, const struct file_plan *plan, ztfs_error *error)
{
    struct gguf_header header;
    if (plan->number == 0)
        cbor_put_entries(map, plan->attributes);
    else if (plan->original && gguf_read_header(&header, map, plan->view, plan->original, error))
        return -1;
    put_split_keys(map, plan);
    cbor_end_map(map, 0);
    return map->failed ? fail_memory(error) : 0;
}

/* A .zt that was made from a GGUF still has the keys that a runtime needs. */
static int note_foreign(const struct file_plan *plan, const struct tally *misfits,
                        ztfs_error *error)
{
    ztfs_bytes architecture = architecture_of(plan->attributes);
    AUTO_BUFFER struct buffer key = {0};
    buffer_put(&key, architecture.data, architecture.size);
    buffer_printf(&key, ".block_count");
    if (key.failed)
        return fail_memory(error);
    if (cbor_kind(cbor_get(plan->attributes, (const char *)key.data)) != CBOR_UINT &&
        model_note(plan->view, error,
                   "the GGUF is a plain container: no runtime will know the model, since the "
                   "source has no keys that describe it"))
        return -1;
    return tally_note(misfits, plan->view, error, "attributes that fit no GGUF key are left out");
}

static int note_unloadable(const struct file_plan *plan, ztfs_error *error)
{
    struct tally beyond = {0};
    for (size_t i = 0; i < plan->count; i++) {
        const ztfs_object *object = plan->tensors[i];
        if (object->rank > GGML_MAX_RANK || strlen(object->name) > GGML_MAX_NAME_BYTES)
            tally_add(&beyond, object->name);
    }
    return tally_note(&beyond, plan->view, error,
                      "llama.cpp refuses a file with a tensor of over %d dimensions or a name of "
                      "over %d bytes",
                      GGML_MAX_RANK, GGML_MAX_NAME_BYTES);
}

/* ---- The header ---------------------------------------------------------------------------- */

/* Offsets that overflow are refused later, with the size of the file. */
static void put_table(struct buffer *out, const struct file_plan *plan, uint64_t alignment)
{
    uint64_t offset = 0;
    for (size_t i = 0; i < plan->count; i++) {
        const ztfs_object *object = plan->tensors[i];
        gguf_put_string(out, bytes_of(object->name));
        buffer_put_le(out, object->rank, 4);
        for (size_t side = object->rank; side-- > 0;)
            buffer_put_le(out, object->shape[side], 8);
        buffer_put_le(out, ggml_type_id(type_of(object)), 4);
        buffer_put_le(out, offset, 8);
        offset += divide_up(object->parts->nbytes, alignment) * alignment;
    }
}

static int put_header(struct buffer *out, uint64_t *alignment, struct file_plan *plan,
                      ztfs_error *error)
{
    struct tally misfits = {0};
    struct gguf_keys keys = {
        .model = plan->view,
        .original = plan->original,
        .architecture = architecture_of(plan->attributes),
        .misfits = plan->native ? NULL : &misfits,
    };
    AUTO_BUFFER struct buffer map = {0};
    if (gather_keys(&map, plan, error) || note_unloadable(plan, error))
        return -1;

    buffer_put(out, "GGUF", 4);
    buffer_put_le(out, 3, 4);
    buffer_put_le(out, plan->count, 8);
    size_t count_at = out->size;
    buffer_put_le(out, 0, 8);
    if (gguf_put_keys(out, &keys, buffer_bytes(&map), error)) {
        ztfs_error cause = *error;
        return cause.code != EINVAL
                   ? -1
                   : fail(error, EINVAL, "%s; change it with `ztfs set`", cause.message);
    }
    memcpy(out->data + count_at, &keys.count, 8);
    put_table(out, plan, keys.alignment);
    if (out->failed)
        return fail_memory(error);
    if (out->size > ZTFS_MAX_HEADER)
        return fail(error, EFBIG, "the GGUF header would be over the limit of 1 GiB");
    *alignment = keys.alignment;
    return plan->native || plan->number > 0 ? 0 : note_foreign(plan, &misfits, error);
}

static int check_attributes(ztfs_model *model, struct file *original, ztfs_bytes changes,
                            ztfs_error *error)
{
    for (size_t i = 0; i < COUNT_OF(split_keys); i++) {
        ztfs_bytes value = cbor_get(changes, split_keys[i]);
        if (value.size > 0 && !bytes_equal(value, cbor_get(model->info.attributes, split_keys[i])))
            return fail(error, EINVAL, "'%s' describes the files, and follows from them",
                        split_keys[i]);
    }
    struct gguf_keys keys = {
        .model = model, .original = original, .architecture = architecture_of(changes)};
    if (keys.architecture.size == 0)
        keys.architecture = architecture_of(model->info.attributes);
    AUTO_BUFFER struct buffer unused = {0};
    return gguf_put_keys(&unused, &keys, changes, error);
}

const struct file_layout gguf_layout = {
    .title = "GGUF",
    .extension = ".gguf",
    .has_type = has_type,
    .obstacle = obstacle,
    .stem = stem,
    .put_header = put_header,
    .check_attributes = check_attributes,
};
