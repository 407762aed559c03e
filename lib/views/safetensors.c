/*
 * The view with all dense tensors in one safetensors file.
 *
 * The file is a 64-bit length, that much JSON, and the tensors with no gaps between them. The JSON
 * is padded to a multiple of 8 and wider types come first, so every tensor is aligned.
 */
#include "view.h"

#include "encoding/cbor.h"
#include "encoding/json.h"
#include "model/types.h"

#include <stdio.h>

#define METADATA_KEY "__metadata__"
#define LENGTH_SIZE 8
#define HEADER_MAX 100000000 /* bytes of JSON; the safetensors library reads no more */

static const struct {
    const char *type, *spelling;
} spellings[] = {
    {"u8", "U8"},
    {"u16", "U16"},
    {"u32", "U32"},
    {"u64", "U64"},
    {"i8", "I8"},
    {"i16", "I16"},
    {"i32", "I32"},
    {"i64", "I64"},
    {"f16", "F16"},
    {"bf16", "BF16"},
    {"f32", "F32"},
    {"f64", "F64"},
    {"bool", "BOOL"},
    {"complex64", "C64"},
    {"f4_e2m1", "F4"},
    {"f8_e4m3fn", "F8_E4M3"},
    {"f8_e5m2", "F8_E5M2"},
    {"f8_e8m0", "F8_E8M0"},
    {"f8_e4m3fnuz", "F8_E4M3FNUZ"},
    {"f8_e5m2fnuz", "F8_E5M2FNUZ"},
};

struct member {
    const ztfs_object *object;
    const char *spelling;
    unsigned bits; /* of an element */
};

static const char *spelling_of(const ztfs_object *object)
{
    const char *type = is_dense(object) ? element_type(object->parts) : NULL;
    for (size_t i = 0; type && i < COUNT_OF(spellings); i++)
        if (strcmp(spellings[i].type, type) == 0)
            return spellings[i].spelling;
    return NULL;
}

/* Appends the object to the members, or records why not. */
static int admit(ztfs_model *view, const ztfs_object *object, struct member *members, size_t *count,
                 ztfs_error *error)
{
    const char *spelling = spelling_of(object), *obstacle = NULL;
    if (!spelling)
        return view_skip(view, object, "safetensors", error);
    const struct logical_type *type = logical_type_find(object->parts->type);
    unsigned bits = type ? type->bits : 8 * ztfs_dtype_width(object->parts->dtype);

    if (strcmp(object->name, METADATA_KEY) == 0)
        obstacle = "reserves this name";
    else if (elements_of(object) * bits % 8 != 0)
        obstacle = "cannot end a tensor within a byte";
    if (obstacle)
        return model_skip(view, bytes_of(object->name), error,
                          "safetensors %s; -o view=npy shows it", obstacle);
    members[(*count)++] = (struct member){object, spelling, bits};
    return 0;
}

static int compare_members(const void *left, const void *right)
{
    const struct member *a = left, *b = right;
    return a->bits != b->bits ? (int)b->bits - (int)a->bits
                              : strcmp(a->object->name, b->object->name);
}

/* transformers refuses a file whose metadata lacks a format. */
static void put_metadata(struct buffer *out, ztfs_bytes attributes)
{
    ztfs_bytes format = bytes_of("pt"), key, value;
    cbor_text(cbor_get(attributes, "format"), &format);
    buffer_printf(out, "\"" METADATA_KEY "\":{\"format\":");
    json_put_text(out, format);
    for (struct cbor_items items = cbor_items(attributes); cbor_next_entry(&items, &key, &value);) {
        if (cbor_text(key, &key) && cbor_text(value, &value) && !bytes_are(key, "format")) {
            buffer_printf(out, ",");
            json_put_text(out, key);
            buffer_printf(out, ":");
            json_put_text(out, value);
        }
    }
    buffer_printf(out, "}");
}

static void put_member(struct buffer *out, const struct member *member, uint64_t start)
{
    const ztfs_object *object = member->object;
    buffer_printf(out, ",");
    json_put_text(out, bytes_of(object->name));
    buffer_printf(out, ":{\"dtype\":\"%s\",\"shape\":[", member->spelling);
    for (size_t i = 0; i < object->rank; i++)
        buffer_printf(out, "%s%" PRIu64, i > 0 ? "," : "", object->shape[i]);
    buffer_printf(out, "],\"data_offsets\":[%" PRIu64 ",%" PRIu64 "]}", start,
                  start + object->parts->nbytes);
}

/* Offsets that overflow are refused later, with the size of the file. */
static int make_header(ztfs_storage **out, ztfs_model *view, const struct member *members,
                       size_t count, ztfs_error *error)
{
    AUTO_BUFFER struct buffer header = {0};
    buffer_put_le(&header, 0, LENGTH_SIZE);
    buffer_printf(&header, "{");
    put_metadata(&header, view->parent->info.attributes);
    uint64_t start = 0;
    for (size_t i = 0; i < count && header.size <= LENGTH_SIZE + HEADER_MAX; i++) {
        put_member(&header, &members[i], start);
        start += members[i].object->parts->nbytes;
    }
    buffer_printf(&header, "}%*s", (int)(7 - header.size % 8), "");
    if (header.failed)
        return fail_memory(error);

    uint64_t length = header.size - LENGTH_SIZE;
    if (length > HEADER_MAX)
        return fail(error, EFBIG,
                    "-o view=safetensors: the header would pass %d bytes, the most that loaders "
                    "read; choose fewer tensors with -o prefix, or use -o view=npy",
                    HEADER_MAX);
    for (size_t i = 0; i < LENGTH_SIZE; i++)
        header.data[i] = length >> 8 * i;
    *out = storage_memory(view, buffer_bytes(&header), error);
    return *out ? 0 : -1;
}

/* diffusers and PEFT look for their weights under stems of their own. */
static const char *file_name(const char *entry)
{
    static const char *const kept[] = {"diffusion_pytorch_model.safetensors",
                                       "adapter_model.safetensors"};
    const char *name = basename(entry);
    for (size_t i = 0; i < COUNT_OF(kept); i++) {
        size_t stem = strcspn(kept[i], ".");
        if (strncasecmp(name, kept[i], stem) == 0 && strcspn(name, ".-") == stem)
            return kept[i];
    }
    return "model.safetensors";
}

int build_safetensors_view(ztfs_model *view, ztfs_error *error)
{
    const ztfs_info *source = &view->parent->info;
    AUTO_FREE struct member *members = calloc(source->object_count + 1, sizeof *members);
    AUTO_FREE ztfs_storage **pieces = calloc(source->object_count + 1, sizeof(ztfs_storage *));
    if (!members || !pieces)
        return fail_memory(error);

    size_t count = 0;
    for (size_t i = 0; i < source->object_count; i++)
        if (admit(view, source->objects[i], members, &count, error))
            return -1;
    qsort(members, count, sizeof *members, compare_members);
    for (size_t i = 0; i < count; i++)
        pieces[i + 1] = members[i].object->parts->storage;

    if (make_header(&pieces[0], view, members, count, error) ||
        view_add_file(view, file_name(source->entry), pieces, count + 1, error))
        return -1;
    return view_add_folder(view, error);
}
