/*
 * Laying out a safetensors file. The JSON is padded to a multiple of 8 and wider types come first,
 * so every tensor is aligned although the format allows no gaps.
 */
#include "formats/layout.h"
#include "encoding/cbor.h"
#include "encoding/json.h"
#include "model/types.h"
#include "types.h"

#define LENGTH_SIZE 8
#define HEADER_MAX 100000000 /* bytes of JSON; the safetensors library reads no more */

static bool has_type(const ztfs_object *object)
{
    return is_dense(object) && safetensors_type_of(object->parts);
}

static unsigned element_bits(const ztfs_object *object)
{
    const struct logical_type *type = logical_type_find(object->parts->type);
    return type ? type->bits : 8 * ztfs_dtype_width(object->parts->dtype);
}

static const char *obstacle(const ztfs_object *object)
{
    if (strcmp(object->name, METADATA_KEY) == 0)
        return "reserves this name; -o view=npy shows it";
    if (elements_of(object) * element_bits(object) % 8 != 0)
        return "cannot end a tensor within a byte; -o view=npy shows it";
    return NULL;
}

/* diffusers and PEFT look for their weights under stems of their own. */
static ztfs_bytes stem(const ztfs_info *source)
{
    static const char *const kept[] = {"diffusion_pytorch_model", "adapter_model"};
    const char *name = basename(source->entry);
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        if (strcspn(name, ".-") == strlen(kept[i]) &&
            strncasecmp(name, kept[i], strlen(kept[i])) == 0)
            return bytes_of(kept[i]);
    return bytes_of("model");
}

static int compare_tensors(const void *left, const void *right)
{
    const ztfs_object *a = *(const ztfs_object *const *)left;
    const ztfs_object *b = *(const ztfs_object *const *)right;
    int order = (int)element_bits(b) - (int)element_bits(a);
    return order ? order : strcmp(a->name, b->name);
}

static void put_key(struct buffer *out, ztfs_bytes key)
{
    buffer_printf(out, "%s", out->failed || out->data[out->size - 1] == '{' ? "" : ",");
    json_put_text(out, key);
    buffer_printf(out, ":");
}

/* The format has only text. Another value becomes its JSON, as it does in the parser. */
static int put_as_text(struct buffer *out, ztfs_bytes value, ztfs_error *error)
{
    ztfs_buffer json = {0};
    if (!cbor_text(value, &value)) {
        if (ztfs_cbor_to_json(&json, value, 0, error))
            return -1;
        value = (ztfs_bytes){json.data, json.size};
    }
    json_put_text(out, value);
    free(json.data);
    return 0;
}

/* From another format only text is taken: a vocabulary would swell the header for no reader. */
static int put_metadata(struct buffer *out, const struct file_plan *plan, ztfs_error *error)
{
    struct tally left_out = {0};
    ztfs_bytes key, value;
    put_key(out, bytes_of(METADATA_KEY));
    buffer_printf(out, "{");
    if (!plan->as_source) {
        /* transformers refuses a file whose metadata lacks a format. */
        value = bytes_of("pt");
        cbor_text(cbor_get(plan->attributes, "format"), &value);
        put_key(out, bytes_of("format"));
        json_put_text(out, value);
    }
    for (struct cbor_items items = cbor_items(plan->attributes);
         cbor_next_entry(&items, &key, &value);) {
        if (!cbor_text(key, &key) || cbor_kind(value) == CBOR_NULL ||
            (!plan->as_source && bytes_are(key, "format")))
            continue;
        if (!plan->native && cbor_kind(value) != CBOR_TEXT) {
            tally_add_bytes(&left_out, plan->view, key);
            continue;
        }
        put_key(out, key);
        if (put_as_text(out, value, error))
            return -1;
    }
    buffer_printf(out, "}");
    return plan->number > 0 ? 0
                            : tally_note(&left_out, plan->view, error,
                                         "attributes that are not text are left out");
}

static void put_tensor(struct buffer *out, const ztfs_object *object, uint64_t start)
{
    put_key(out, bytes_of(object->name));
    buffer_printf(out, "{\"dtype\":\"%s\",\"shape\":[", safetensors_type_of(object->parts)->name);
    for (size_t i = 0; i < object->rank; i++)
        buffer_printf(out, "%s%" PRIu64, i > 0 ? "," : "", object->shape[i]);
    buffer_printf(out, "],\"data_offsets\":[%" PRIu64 ",%" PRIu64 "]}", start,
                  start + object->parts->nbytes);
}

/* Empty metadata is not the same as none to transformers, which would look for a format in it. */
static bool has_metadata(const struct file_plan *plan)
{
    ztfs_bytes key, value;
    for (struct cbor_items items = cbor_items(plan->attributes);
         cbor_next_entry(&items, &key, &value);)
        if (cbor_kind(value) != CBOR_NULL)
            return true;
    return !plan->as_source;
}

/* Offsets that overflow are refused later, with the size of the file. */
static int put_header(struct buffer *out, uint64_t *alignment, struct file_plan *plan,
                      ztfs_error *error)
{
    *alignment = 1;
    qsort(plan->tensors, plan->count, sizeof(const ztfs_object *), compare_tensors);
    buffer_put_le(out, 0, LENGTH_SIZE);
    buffer_printf(out, "{");
    if (has_metadata(plan) && put_metadata(out, plan, error))
        return -1;
    uint64_t start = 0;
    for (size_t i = 0; i < plan->count && out->size <= LENGTH_SIZE + HEADER_MAX; i++) {
        put_tensor(out, plan->tensors[i], start);
        start += plan->tensors[i]->parts->nbytes;
    }
    buffer_printf(out, "}%*s", (int)(7 - out->size % 8), "");
    if (out->failed)
        return fail_memory(error);

    uint64_t length = out->size - LENGTH_SIZE;
    if (length > HEADER_MAX)
        return fail(error, EFBIG,
                    "the safetensors header would pass %d bytes, the most that loaders read; "
                    "choose fewer tensors with -o prefix, or use -o view=npy",
                    HEADER_MAX);
    memcpy(out->data, &length, LENGTH_SIZE);
    return 0;
}

const struct file_layout safetensors_layout = {
    .title = "safetensors",
    .extension = ".safetensors",
    .indexed = true,
    .canonical = true,
    .has_type = has_type,
    .obstacle = obstacle,
    .stem = stem,
    .put_header = put_header,
};
