/* The plain values at the top of a checkpoint, such as its epoch or settings, as attributes. */
#include "checkpoint.h"
#include "encoding/cbor.h"

/* Attributes stay in memory and go into converted files, so long histories are left out. */
#define MAX_ATTRIBUTE_BYTES MIB

/* For all of them, those that are given up halfway included. */
#define MAX_ENCODED_BYTES (16 * MIB)

/* Well within what a .zt manifest can nest. */
#define MAX_ATTRIBUTE_DEPTH 16

/* The rule of .zt for names. */
#define MAX_ATTRIBUTE_KEY 1024

struct encoder {
    const struct file *file;
    struct buffer out;
    struct buffer key;
    uint64_t end;     /* the size of `out` at which the present attribute is too large */
    uint64_t dropped; /* from it again, which counts as well */
    bool too_large;   /* as opposed to not plain */
};

static bool put_value(struct encoder *encoder, const struct py *value, unsigned depth);

static bool has_room(struct encoder *encoder, uint64_t size)
{
    encoder->too_large |= encoder->out.size + encoder->dropped + size > encoder->end;
    return !encoder->too_large && !encoder->out.failed;
}

static bool put_key(struct encoder *encoder, const struct py *key)
{
    encoder->key.size = 0;
    if (!key_format(&encoder->key, key))
        return false;
    ztfs_bytes text = buffer_bytes(&encoder->key);
    if (text.size == 0 || text.size > MAX_ATTRIBUTE_KEY || !utf8_valid(text) ||
        memchr(text.data, '\0', text.size))
        return false;
    cbor_put_text(&encoder->out, text);
    return true;
}

static bool put_array(struct encoder *encoder, struct py_list items, unsigned depth)
{
    cbor_put_array(&encoder->out, items.count);
    for (size_t i = 0; i < items.count; i++)
        if (!put_value(encoder, items.at[i], depth + 1))
            return false;
    return true;
}

/* Those of argparse.Namespace and its like; otherwise NULL. */
static const struct py *settings_of(const struct py *value)
{
    bool holds_settings = py_is_call_of(value, "argparse", "Namespace") ||
                          py_is_call_of(value, "types", "SimpleNamespace");
    return holds_settings && py_is(value->object->state, PY_DICT) ? value->object->state : NULL;
}

/* Settings often hold a dtype or a device among the plain values, and are kept without those. */
static bool put_map(struct encoder *encoder, struct py_list entries, unsigned depth, bool settings)
{
    size_t start = encoder->out.size;
    for (size_t i = 0; i < entries.count; i += 2) {
        size_t before = encoder->out.size;
        if (put_key(encoder, entries.at[i]) && put_value(encoder, entries.at[i + 1], depth + 1))
            continue;
        encoder->dropped += 1 + encoder->out.size - before + encoder->key.size;
        encoder->out.size = before;
        if (!settings || !has_room(encoder, 0))
            return false;
    }
    return cbor_end_map(&encoder->out, start) == 0;
}

/* False, with part of it written, if the value is not plain throughout or is too large. */
static bool put_value(struct encoder *encoder, const struct py *value, unsigned depth)
{
    struct buffer *out = &encoder->out;
    bool is_string = value->kind == PY_TEXT || value->kind == PY_BYTES;
    if (depth > MAX_ATTRIBUTE_DEPTH || !has_room(encoder, is_string ? value->text.size : 1))
        return false;
    switch (value->kind) {
    case PY_NONE:
        cbor_put_null(out);
        return true;
    case PY_BOOL:
        cbor_put_bool(out, value->integer);
        return true;
    case PY_INT:
        cbor_put_int(out, value->integer);
        return true;
    case PY_FLOAT:
        cbor_put_float(out, value->real);
        return true;
    case PY_TEXT:
        cbor_put_text(out, value->text);
        return true;
    case PY_BYTES:
        cbor_put_bytes(out, file_present(encoder->file, value->text));
        return true;
    case PY_TUPLE:
    case PY_LIST:
        return put_array(encoder, value->list, depth);
    case PY_DICT:
        return put_map(encoder, value->list, depth, false);
    default:
        return settings_of(value) && put_map(encoder, settings_of(value)->list, depth, true);
    }
}

/* Returns how many were left out for their size. */
static size_t put_attributes(struct encoder *encoder, struct py_list entries, uint64_t spent)
{
    size_t left_out = 0;
    for (size_t i = 0; i < entries.count; i += 2) {
        if (py_is(entries.at[i + 1], PY_OBJECT) && !settings_of(entries.at[i + 1]))
            continue;
        size_t start = encoder->out.size;
        encoder->end = start + (spent < MAX_ENCODED_BYTES ? MAX_ATTRIBUTE_BYTES : 0);
        encoder->too_large = false;
        encoder->dropped = 0;
        bool whole = has_room(encoder, 1) && put_key(encoder, entries.at[i]) &&
                     put_value(encoder, entries.at[i + 1], 1);
        spent += encoder->out.size - start + encoder->dropped + encoder->key.size;
        left_out += encoder->too_large;
        if (!whole)
            encoder->out.size = start;
    }
    cbor_end_map(&encoder->out, 0);
    return left_out;
}

int add_attributes(struct checkpoint *checkpoint, const struct py *root)
{
    ztfs_model *model = checkpoint->model;
    struct encoder encoder = {.file = checkpoint->file};
    size_t left_out =
        put_attributes(&encoder, py_entries(settings_of(root) ?: root), checkpoint->encoded);
    int result = encoder.out.failed || encoder.key.failed
                     ? fail_memory(checkpoint->error)
                     : model_merge_attributes(model, buffer_bytes(&encoder.out), checkpoint->error);
    checkpoint->encoded += encoder.out.size;
    buffer_free(&encoder.out);
    buffer_free(&encoder.key);
    if (result == 0 && left_out > 0)
        return model_note(model, checkpoint->error,
                          "top-level values that are too large to be attributes: %zu", left_out);
    return result;
}
