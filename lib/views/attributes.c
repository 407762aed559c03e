/* Changing attributes so that a view of the source can still show them. */
#include "model/attributes.h"
#include "view.h"

int ztfs_attributes_fit(ztfs_model *model, ztfs_bytes map, ztfs_error *error)
{
    const struct file_layout *layout = source_layout(model);
    if (cbor_validate(map, 0, error))
        return -1;
    if (!layout || !layout->check_attributes)
        return 0;
    /* What the check keeps in a model's memory is not to pile up in one that others use. */
    ztfs_model *scratch = model_derive(model, error);
    struct file *entry = model->stored->files[0].file;
    int result = scratch ? layout->check_attributes(scratch, entry, map, error) : -1;
    ztfs_close(scratch);
    return result;
}

static int put_change(struct buffer *out, const char *key, ztfs_bytes value, bool is_json,
                      ztfs_error *error)
{
    out->size = 0;
    cbor_put_string(out, key);
    if (!is_json)
        cbor_put_text(out, value);
    else if (json_to_cbor(out, value, error))
        return -1;
    cbor_end_map(out, 0);
    return out->failed ? fail_memory(error) : 0;
}

static bool would_fit(ztfs_model *model, const char *key, const char *json)
{
    AUTO_BUFFER struct buffer map = {0};
    ztfs_error ignored;
    return put_change(&map, key, bytes_of(json), true, &ignored) == 0 &&
           ztfs_attributes_fit(model, buffer_bytes(&map), &ignored) == 0;
}

/* A key that has no value yet may have a type all the same, which its format knows. */
static bool wants_text(ztfs_model *model, const char *key, ztfs_value_form form)
{
    enum cbor_kind kind = cbor_kind(cbor_get(model->info.attributes, key));
    bool is_new = kind == CBOR_ABSENT || kind == CBOR_NULL;
    if (form == ZTFS_VALUE_JSON || !would_fit(model, key, "\"\""))
        return false;
    return kind == CBOR_TEXT || kind == CBOR_BYTES || (is_new && form == ZTFS_VALUE_FILE) ||
           !would_fit(model, key, "0");
}

int value_as_text(ztfs_bytes *value, struct buffer *scratch, const char *key, ztfs_error *error)
{
    if (value->size > ZTFS_MAX_VALUE)
        return fail(error, EINVAL, "the value is over the limit of 64 MiB");
    if (text_as_utf8(value, scratch, error))
        return -1;
    if (!utf8_valid(bytes_of(key)) || !utf8_valid(*value))
        return fail(error, EINVAL, "the %s is not UTF-8", utf8_valid(*value) ? "key" : "value");
    return 0;
}

int ztfs_attribute_parse(ztfs_buffer *out, ztfs_model *model, const char *key, ztfs_bytes value,
                         ztfs_value_form form, ztfs_error *error)
{
    AUTO_BUFFER struct buffer decoded = {0}, map = {0};
    if (value_as_text(&value, &decoded, key, error))
        return -1;
    bool as_text = wants_text(model, key, form);
    if (put_change(&map, key, value, !as_text, error)) {
        /* A fault in a long array is more use to hear of than that it is no text. */
        if (error->code != EINVAL || form == ZTFS_VALUE_JSON ||
            (bytes_start_with(value, "[") && !would_fit(model, key, "\"\"")))
            return fail_within(error, "the value of '%.200s'", key);
        if (put_change(&map, key, value, false, error))
            return -1;
    }
    if (ztfs_attributes_fit(model, buffer_bytes(&map), error))
        return -1;
    return ztfs_attributes_parse(out, buffer_bytes(&map), error);
}
