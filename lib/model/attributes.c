/* Maps as people write them: CBOR, or JSON in whatever encoding their editor or shell chose. */
#include "attributes.h"

#include "cursor.h"
#include "rules.h"

#include <ctype.h>
#include <utf8proc.h>

static int utf16_to_utf8(struct buffer *out, ztfs_bytes text, bool big_endian, ztfs_error *error)
{
    struct cursor cursor = cursor_over(text);
    cursor.big_endian = big_endian;
    while (cursor_left(&cursor) > 0) {
        int32_t code = cursor_u16(&cursor);
        if (code >= 0xd800 && code < 0xdc00) {
            int32_t low = cursor_u16(&cursor) - 0xdc00;
            code = low >= 0 && low < 0x400 ? 0x10000 + ((code - 0xd800) << 10) + low : -1;
        }
        if (cursor.failed || !utf8proc_codepoint_valid(code))
            return fail(error, EINVAL, "invalid UTF-16 before byte %" PRIu64, cursor.position);
        uint8_t encoded[4];
        buffer_put(out, encoded, (size_t)utf8proc_encode_char(code, encoded));
    }
    return out->failed ? fail_memory(error) : 0;
}

/* Takes the next number off the rest of a valid JSON text, as it is spelled. */
static ztfs_bytes take_number(ztfs_bytes *rest)
{
    const uint8_t *at = rest->data, *end = at + rest->size;
    for (bool quoted = false; at < end && (quoted || (*at != '-' && !isdigit(*at))); at++) {
        quoted ^= *at == '"';
        at += *at == '\\';
    }
    const uint8_t *start = at;
    while (at < end && *at && strchr("0123456789+-.eE", *at))
        at++;
    *rest = (ztfs_bytes){at, end - at};
    return (ztfs_bytes){start, at - start};
}

/* jansson's integers end at 2^63, so it reads every number as a real, and we read the integers. */
static int put_number(struct buffer *out, double real, ztfs_bytes text, ztfs_error *error)
{
    bool negative = bytes_start_with(text, "-"), fits = true;
    uint64_t magnitude = 0;
    for (size_t i = negative; i < text.size; i++) {
        if (!isdigit(text.data[i])) {
            cbor_put_float(out, real);
            return 0;
        }
        fits = fits && checked_mul(&magnitude, magnitude, 10) &&
               checked_add(&magnitude, magnitude, text.data[i] - '0');
    }
    if (!fits || (negative && magnitude > (uint64_t)INT64_MAX + 1))
        return fail(error, EINVAL, "the integer %.*s is too big for 64 bits", BYTES_ARG(text));
    if (negative)
        cbor_put_int(out, (int64_t)(0 - magnitude));
    else
        cbor_put_uint(out, magnitude);
    return 0;
}

/* Values are put in the order of the text, of which `rest` is what follows the last number. */
static int put_json(struct buffer *out, json_t *value, ztfs_bytes *rest, unsigned depth,
                    ztfs_error *error);

/* {"$bytes": "00ff"} is how ztfs_cbor_to_json() spells a byte string. False for anything else. */
static bool put_spelled_bytes(struct buffer *out, const json_t *object)
{
    const json_t *value = json_object_get(object, "$bytes");
    const char *hex = json_string_value(value);
    size_t digits = json_string_length(value);
    if (!hex || json_object_size(object) != 1 || digits % 2 != 0 ||
        strspn(hex, "0123456789abcdefABCDEF") != digits)
        return false;
    AUTO_BUFFER struct buffer bytes = {0};
    for (size_t i = 0; i < digits; i += 2)
        buffer_put_le(&bytes, strtoul((char[]){hex[i], hex[i + 1], '\0'}, NULL, 16), 1);
    cbor_put_bytes(out, buffer_bytes(&bytes));
    out->failed |= bytes.failed;
    return true;
}

static int put_json_object(struct buffer *out, json_t *object, ztfs_bytes *rest, unsigned depth,
                           ztfs_error *error)
{
    if (put_spelled_bytes(out, object))
        return 0;
    size_t start = out->size;
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        cbor_put_string(out, json_object_iter_key(at));
        if (put_json(out, json_object_iter_value(at), rest, depth + 1, error))
            return -1;
    }
    cbor_end_map(out, start);
    return 0;
}

static int put_json(struct buffer *out, json_t *value, ztfs_bytes *rest, unsigned depth,
                    ztfs_error *error)
{
    if (depth > CBOR_MAX_DEPTH)
        return fail(error, EINVAL, "nesting is over the limit of %d levels", CBOR_MAX_DEPTH);
    switch (json_typeof(value)) {
    case JSON_OBJECT:
        return put_json_object(out, value, rest, depth, error);
    case JSON_ARRAY:
        cbor_put_array(out, json_array_size(value));
        for (size_t i = 0; i < json_array_size(value); i++)
            if (put_json(out, json_array_get(value, i), rest, depth + 1, error))
                return -1;
        break;
    case JSON_STRING:
        cbor_put_text(out, (ztfs_bytes){(const uint8_t *)json_string_value(value),
                                        json_string_length(value)});
        break;
    case JSON_INTEGER:
    case JSON_REAL:
        return put_number(out, json_number_value(value), take_number(rest), error);
    case JSON_TRUE:
    case JSON_FALSE:
        cbor_put_bool(out, json_is_true(value));
        break;
    case JSON_NULL:
        cbor_put_null(out);
    }
    return 0;
}

int text_as_utf8(ztfs_bytes *text, struct buffer *scratch, ztfs_error *error)
{
    if (text->size >= 2) {
        bool big_endian = bytes_start_with(*text, "\xfe\xff") || text->data[0] == 0;
        if (big_endian || bytes_start_with(*text, "\xff\xfe") || text->data[1] == 0) {
            if (utf16_to_utf8(scratch, *text, big_endian, error))
                return -1;
            *text = buffer_bytes(scratch);
        }
    }
    if (bytes_start_with(*text, "\xef\xbb\xbf"))
        *text = (ztfs_bytes){text->data + 3, text->size - 3};
    return 0;
}

static int parse_utf8(json_t **out, ztfs_bytes text, size_t flags, ztfs_error *error)
{
    json_error_t fault;
    json_t *root =
        json_loadb((const char *)text.data, text.size,
                   flags | JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL | JSON_DECODE_ANY, &fault);
    if (!root && json_error_code(&fault) == json_error_out_of_memory)
        return fail_memory(error);
    if (!root)
        return fail(error, EINVAL, "malformed JSON at line %d, column %d: %s", fault.line,
                    fault.column, fault.text);
    *out = root;
    return 0;
}

int json_parse(json_t **out, ztfs_bytes text, ztfs_error *error)
{
    if (text.size > JSON_SIZE_MAX)
        return fail(error, EINVAL, "JSON is over the limit of 16 MiB");
    AUTO_BUFFER struct buffer utf8 = {0};
    return text_as_utf8(&text, &utf8, error) ? -1 : parse_utf8(out, text, 0, error);
}

int json_to_cbor(struct buffer *out, ztfs_bytes text, ztfs_error *error)
{
    if (text.size > JSON_SIZE_MAX)
        return fail(error, EINVAL, "JSON is over the limit of 16 MiB; use CBOR");
    AUTO_BUFFER struct buffer utf8 = {0};
    json_auto_t *root = NULL;
    if (text_as_utf8(&text, &utf8, error) ||
        parse_utf8(&root, text, JSON_DECODE_INT_AS_REAL, error))
        return -1;
    return put_json(out, root, &text, 0, error);
}

int map_parse(struct buffer *out, ztfs_bytes text, ztfs_error *error)
{
    if (text.size == 0)
        return fail(error, EINVAL, "it is empty, but must be a JSON object or a CBOR map");
    if (text.size > ZTFS_MAX_HEADER)
        return fail(error, EINVAL, "it is over the limit of 1 GiB");
    /* No text starts with the first byte of a CBOR map. */
    bool is_cbor = text.data[0] >> 5 == CBOR_MAP;
    if (is_cbor ? cbor_normalize(out, text, error) : json_to_cbor(out, text, error))
        return -1;
    if (out->failed)
        return fail_memory(error);
    if (cbor_kind(buffer_bytes(out)) != CBOR_MAP)
        return fail(error, EINVAL, "it must be a JSON object or a CBOR map");
    return 0;
}

int ztfs_attributes_parse(ztfs_buffer *out, ztfs_bytes text, ztfs_error *error)
{
    AUTO_BUFFER struct buffer map = {0};
    if (map_parse(&map, text, error) ||
        cbor_validate(buffer_bytes(&map), MODEL_ATTRIBUTES_DEPTH, error) ||
        attributes_check(buffer_bytes(&map), error))
        return -1;
    return buffer_finish(&map, out, error);
}
