/* The plain values at the top of a checkpoint, such as its epoch or settings, as attributes. */
#include "checkpoint.h"
#include "encoding/cbor.h"
#include "half.h"

/* Attributes stay in memory and go into converted files, so long histories are left out. */
#define MAX_ATTRIBUTE_BYTES MIB

/* For all of them, those that are given up halfway included. */
#define MAX_ENCODED_BYTES (16 * MIB)

/* Well within what a .zt manifest can nest. */
#define MAX_ATTRIBUTE_DEPTH 16

/* The rule of .zt for names. */
#define MAX_ATTRIBUTE_KEY 1024

struct attribute_encoder {
    const struct file *file;
    struct buffer out;
    struct buffer key;
    uint64_t end;     /* the size of `out` at which the present attribute is too large */
    uint64_t dropped; /* from it again, which counts as well */
    bool too_large;   /* as opposed to not plain */
};

static bool put_value(struct attribute_encoder *encoder, const struct py *value, unsigned depth);

static bool has_room(struct attribute_encoder *encoder, uint64_t size)
{
    encoder->too_large |= encoder->out.size + encoder->dropped + size > encoder->end;
    return !encoder->too_large && !encoder->out.failed;
}

static bool put_key(struct attribute_encoder *encoder, const struct py *key)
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

static bool put_array(struct attribute_encoder *encoder, struct py_list items, unsigned depth)
{
    cbor_put_array(&encoder->out, items.count);
    for (size_t i = 0; i < items.count; i++)
        if (!put_value(encoder, items.at[i], depth + 1))
            return false;
    return true;
}

/* NumPy's numbers, such as a mean that became the best loss, are scalar(dtype, bytes). */
static bool is_scalar(const struct py *value)
{
    return py_is_call_of(value, "numpy.core.multiarray", "scalar") ||
           py_is_call_of(value, "numpy._core.multiarray", "scalar");
}

/* Bytes are spelled as in payload.c. False unless there are just `size`, lowest first. */
static bool read_bits(uint64_t *bits, const struct file *file, const struct py *bytes, size_t size)
{
    bool encoded = py_is_call_of(bytes, "_codecs", "encode");
    if (encoded)
        bytes = py_item(bytes->object->arguments, 0);
    if ((!py_is(bytes, PY_TEXT) && !py_is(bytes, PY_BYTES)) || bytes->text.size > 2 * size)
        return false;
    ztfs_bytes text = file_present(file, bytes->text);
    size_t at = 0, count = 0;
    for (*bits = 0; at < text.size && count < size; count++) {
        uint8_t byte = text.data[at++];
        if (encoded && byte >= 0xc0 && at < text.size)
            byte = byte << 6 | (text.data[at++] & 0x3f);
        *bits |= (uint64_t)byte << 8 * count;
    }
    return at == text.size && count == size;
}

static bool put_scalar(struct attribute_encoder *encoder, const struct py *arguments)
{
    const struct py *type = py_item(arguments, 0);
    if (!py_is_call_of(type, "numpy", "dtype") || py_is_text(py_item(type->object->state, 1), ">"))
        return false;
    const struct torch_dtype *dtype = torch_dtype_of_numpy(py_item(type->object->arguments, 0));
    union {
        uint64_t bits;
        double f64;
        float f32;
    } number;
    if (!dtype || !dtype->numpy_code || dtype->numpy_code[0] == 'c' ||
        !read_bits(&number.bits, encoder->file, py_item(arguments, 1), dtype->size))
        return false;
    uint64_t sign = UINT64_C(1) << (8U * dtype->size - 1) % 64;
    switch (dtype->numpy_code[0]) {
    case 'b':
        cbor_put_bool(&encoder->out, number.bits);
        break;
    case 'u':
        cbor_put_uint(&encoder->out, number.bits);
        break;
    case 'i':
        cbor_put_int(&encoder->out, (int64_t)((number.bits ^ sign) - sign));
        break;
    default:
        cbor_put_float(&encoder->out, dtype->dtype == ZTFS_F64   ? number.f64
                                      : dtype->dtype == ZTFS_F32 ? number.f32
                                                                 : half_to_float(number.bits));
    }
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
static bool put_map(struct attribute_encoder *encoder, struct py_list entries, unsigned depth,
                    bool settings)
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
static bool put_value(struct attribute_encoder *encoder, const struct py *value, unsigned depth)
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
        if (is_scalar(value))
            return put_scalar(encoder, value->object->arguments);
        return settings_of(value) && put_map(encoder, settings_of(value)->list, depth, true);
    }
}

/* Returns how many were left out for their size. */
static size_t put_attributes(struct attribute_encoder *encoder, struct py_list entries,
                             uint64_t spent)
{
    size_t left_out = 0;
    for (size_t i = 0; i < entries.count; i += 2) {
        const struct py *value = entries.at[i + 1];
        if (py_is(value, PY_OBJECT) && !settings_of(value) && !is_scalar(value))
            continue;
        size_t start = encoder->out.size;
        encoder->end = start + (spent < MAX_ENCODED_BYTES ? MAX_ATTRIBUTE_BYTES : 0);
        encoder->too_large = false;
        encoder->dropped = 0;
        bool whole =
            has_room(encoder, 1) && put_key(encoder, entries.at[i]) && put_value(encoder, value, 1);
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
    struct attribute_encoder encoder = {.file = checkpoint->file};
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
