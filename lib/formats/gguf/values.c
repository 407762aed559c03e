#include "values.h"

#include <float.h>
#include <math.h>

const uint8_t gguf_value_sizes[TYPE_COUNT] = {
    [U8] = 1,   [I8] = 1,     [U16] = 2,    [I16] = 2, [U32] = 4, [I32] = 4, [F32] = 4,
    [BOOL] = 1, [STRING] = 8, [ARRAY] = 12, [U64] = 8, [I64] = 8, [F64] = 8,
};

const char *gguf_type_name(enum value_type type)
{
    static const char *const names[TYPE_COUNT] = {
        [U8] = "uint8",      [I8] = "int8",     [U16] = "uint16",  [I16] = "int16",
        [U32] = "uint32",    [I32] = "int32",   [F32] = "float32", [BOOL] = "bool",
        [STRING] = "string", [ARRAY] = "array", [U64] = "uint64",  [I64] = "int64",
        [F64] = "float64",
    };
    return names[type];
}

void gguf_put_string(struct buffer *out, ztfs_bytes text)
{
    buffer_put_le(out, text.size, 8);
    buffer_put(out, text.data, text.size);
}

/* ---- Values that a file holds -------------------------------------------------------------- */

bool gguf_stored_type(struct key_type *out, struct cursor cursor)
{
    struct key_type type = {cursor_u32(&cursor), 0};
    for (uint64_t count = 1; type.element == ARRAY && count > 0; type.depth++) {
        type.element = cursor_u32(&cursor);
        count = cursor_u64(&cursor);
    }
    if (type.element == ARRAY || type.element >= TYPE_COUNT || type.depth > MAX_ARRAY_DEPTH)
        return false;
    *out = type;
    return true;
}

static uint64_t copy_number(struct buffer *out, struct cursor *cursor, size_t width)
{
    uint64_t number = cursor_uint(cursor, width);
    if (out)
        buffer_put_le(out, number, width);
    return number;
}

/* The parser has checked all this, but the file may have changed since. */
static void copy_values(struct buffer *out, struct cursor *cursor, uint32_t type, uint64_t count,
                        unsigned depth)
{
    cursor->failed |= type >= TYPE_COUNT || depth > MAX_ARRAY_DEPTH;
    for (uint64_t i = 0; i < count && !cursor->failed; i++) {
        if (type == ARRAY) {
            uint32_t element = copy_number(out, cursor, 4);
            copy_values(out, cursor, element, copy_number(out, cursor, 8), depth + 1);
        } else if (type == STRING) {
            ztfs_bytes text = cursor_take(cursor, cursor_u64(cursor));
            if (out)
                gguf_put_string(out, text);
        } else {
            copy_number(out, cursor, gguf_value_sizes[type]);
        }
    }
}

void gguf_copy_value(struct buffer *out, struct cursor *cursor)
{
    copy_values(out, cursor, copy_number(out, cursor, 4), 1, 0);
}

/* ---- Values of CBOR ------------------------------------------------------------------------ */

/* A whole number, also where it was written as 4096.0 or 1e6. */
static bool as_integer(__int128 *out, ztfs_bytes value)
{
    uint64_t magnitude;
    double real;
    if (cbor_uint(value, &magnitude))
        *out = magnitude;
    else if (cbor_negative(value, &magnitude))
        *out = -1 - (__int128)magnitude;
    else if (cbor_float(value, &real) && fabs(real) <= 0x1p53 && real == trunc(real))
        *out = (int64_t)real;
    else
        return false;
    return true;
}

static bool as_real(double *out, ztfs_bytes value)
{
    __int128 integer;
    if (cbor_float(value, out))
        return true;
    if (!as_integer(&integer, value))
        return false;
    *out = (double)integer;
    return true;
}

/* Rounding is what a float is for, but not to infinity or to zero. */
static bool fits_f32(double real)
{
    return !isfinite(real) || real == 0 || (isfinite((float)real) && (float)real != 0);
}

static bool fits_integer(enum value_type type, __int128 integer)
{
    bool is_signed = type == I8 || type == I16 || type == I32 || type == I64;
    __int128 limit = (__int128)1 << (8 * gguf_value_sizes[type] - is_signed);
    return integer < limit && integer >= (is_signed ? -limit : 0);
}

static bool put_element(struct buffer *out, enum value_type type, ztfs_bytes value)
{
    ztfs_bytes text;
    __int128 integer;
    double real;
    bool truth;
    if (type == STRING) {
        if (!cbor_text(value, &text) && !cbor_bytes(value, &text))
            return false;
        gguf_put_string(out, text);
    } else if (type == BOOL) {
        if (!cbor_bool(value, &truth))
            return false;
        buffer_put_le(out, truth, 1);
    } else if (type == F32 || type == F64) {
        if (!as_real(&real, value) || (type == F32 && !fits_f32(real)))
            return false;
        float single = (float)real;
        buffer_put(out, type == F32 ? (void *)&single : &real, gguf_value_sizes[type]);
    } else {
        if (!as_integer(&integer, value) || !fits_integer(type, integer))
            return false;
        buffer_put_le(out, (uint64_t)integer, gguf_value_sizes[type]);
    }
    return true;
}

static bool put_nested(struct buffer *out, struct key_type type, ztfs_bytes value)
{
    if (type.depth == 0)
        return put_element(out, type.element, value);
    if (cbor_kind(value) != CBOR_ARRAY)
        return false;
    struct cbor_items items = cbor_items(value);
    type.depth--;
    buffer_put_le(out, type.depth > 0 ? ARRAY : type.element, 4);
    buffer_put_le(out, items.count, 8);
    for (ztfs_bytes element; cbor_next(&items, &element);)
        if (!put_nested(out, type, element))
            return false;
    return true;
}

bool gguf_put_value(struct buffer *out, struct key_type type, ztfs_bytes value)
{
    buffer_put_le(out, type.depth > 0 ? ARRAY : type.element, 4);
    return type.depth <= MAX_ARRAY_DEPTH && put_nested(out, type, value);
}

/* What the elements of a value have among them. */
struct array_survey {
    unsigned depth;
    bool text, truth, real, wide_real;
    __int128 least, most;
};

static void survey_value(struct array_survey *survey, ztfs_bytes value, unsigned depth)
{
    __int128 integer;
    double real;
    survey->depth = max_u64(survey->depth, depth + (cbor_kind(value) == CBOR_ARRAY));
    if (cbor_kind(value) == CBOR_ARRAY) {
        ztfs_bytes element;
        for (struct cbor_items items = cbor_items(value); cbor_next(&items, &element);)
            survey_value(survey, element, depth + 1);
    } else if (cbor_float(value, &real)) {
        survey->real = true;
        survey->wide_real |= !fits_f32(real);
    } else if (as_integer(&integer, value)) {
        survey->least = integer < survey->least ? integer : survey->least;
        survey->most = integer > survey->most ? integer : survey->most;
    } else if (cbor_kind(value) == CBOR_BOOL) {
        survey->truth = true;
    } else {
        survey->text = true;
    }
}

/* llama.cpp's own numbers have 32 bits. Its integers are unsigned alone, and signed in arrays. */
struct key_type gguf_natural_type(ztfs_bytes value)
{
    static const enum value_type alone[] = {U32, I32, U64, I64}, in_arrays[] = {I32, U32, I64, U64};
    struct array_survey survey = {0};
    survey_value(&survey, value, 0);
    if (survey.text || survey.truth)
        return (struct key_type){survey.text ? STRING : BOOL, survey.depth};
    if (survey.real)
        return (struct key_type){survey.wide_real ? F64 : F32, survey.depth};
    const enum value_type *choices = survey.depth > 0 ? in_arrays : alone;
    size_t i = 0;
    while (i + 1 < COUNT_OF(alone) &&
           !(fits_integer(choices[i], survey.least) && fits_integer(choices[i], survey.most)))
        i++;
    return (struct key_type){choices[i], survey.depth};
}
