/*
 * CBOR as JSON. Integers keep all their digits. What JSON lacks is spelled so:
 *
 *   floats that are not finite          "NaN", "Infinity", "-Infinity"
 *   bytes                               {"$bytes": "00ff"}, or "$bytes:00ff" as a key
 *   a number or a constant as a key     "7", "null"
 *   an array or a map as a key          "$cbor:820102"
 */
#include "json.h"

#include "cbor.h"

#include <math.h>
#include <stdio.h>
#include <utf8proc.h>

#define INDENT 2
#define ONE_LINE_MAX 64 /* CBOR bytes of an array of plain values that stays on one line */

struct rendered_pair {
    ztfs_bytes key, value;
};

struct renderer {
    struct buffer out;
    size_t array_limit;
};

static void put(struct buffer *out, const char *text)
{
    buffer_put(out, text, strlen(text));
}

/* Controls drive a terminal, and format characters such as U+202E reorder what it shows. */
static bool is_invisible(int32_t code_point)
{
    utf8proc_category_t category = utf8proc_category(code_point);
    return category == UTF8PROC_CATEGORY_CC || category == UTF8PROC_CATEGORY_CF ||
           category == UTF8PROC_CATEGORY_ZL || category == UTF8PROC_CATEGORY_ZP;
}

static void put_escape(struct buffer *out, int32_t code_point)
{
    static const char special[] = "\"\\\n\r\t", letters[] = "\"\\nrt";
    const char *found = code_point > 0 && code_point < 0x80 ? strchr(special, code_point) : NULL;
    if (found)
        buffer_printf(out, "\\%c", letters[found - special]);
    else if (code_point < 0x10000)
        buffer_printf(out, "\\u%04x", code_point);
    else
        buffer_printf(out, "\\u%04x\\u%04x", 0xd800 + ((code_point - 0x10000) >> 10),
                      0xdc00 + (code_point & 0x3ff));
}

static size_t plain_length(ztfs_bytes text)
{
    size_t length = 0;
    while (length < text.size && text.data[length] >= ' ' && text.data[length] <= '~' &&
           text.data[length] != '"' && text.data[length] != '\\')
        length++;
    return length;
}

/* Puts the first character, or a whole run of plain ones, and returns the bytes taken. */
static size_t put_characters(struct buffer *out, ztfs_bytes text)
{
    size_t length = plain_length(text);
    if (length > 0) {
        buffer_put(out, text.data, length);
        return length;
    }
    int32_t code_point = 0;
    length = utf8_next(text, &code_point);
    if (length == 0)
        put_escape(out, 0xfffd);
    else if (code_point < 0x80 || is_invisible(code_point))
        put_escape(out, code_point);
    else
        buffer_put(out, text.data, length);
    return max_u64(length, 1);
}

void json_put_text(struct buffer *out, ztfs_bytes text)
{
    put(out, "\"");
    for (size_t done = 0; done < text.size;)
        done += put_characters(out, (ztfs_bytes){text.data + done, text.size - done});
    put(out, "\"");
}

static void put_hex(struct buffer *out, const char *before, ztfs_bytes bytes, const char *after)
{
    static const char digits[] = "0123456789abcdef";
    put(out, before);
    for (size_t i = 0; i < bytes.size; i++)
        buffer_put(out, (char[]){digits[bytes.data[i] >> 4], digits[bytes.data[i] & 15]}, 2);
    put(out, after);
}

/* The fewest digits that read back exactly, with a point whatever the caller's locale. */
static void put_finite(struct buffer *out, double number)
{
    char text[40];
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, number);
        if (strtod(text, NULL) == number)
            break;
    }
    size_t whole = strspn(text, "-0123456789");
    const char *rest = text + whole + strcspn(text + whole, "0123456789e");
    buffer_put(out, text, whole);
    if (*rest != 'e')
        put(out, *rest ? "." : ".0");
    put(out, rest);
}

/* A number, a boolean or null. */
static void put_literal(struct buffer *out, ztfs_bytes value, bool quoted)
{
    uint64_t integer = 0;
    double number = 0;
    bool truth = false;
    bool is_float = cbor_float(value, &number);
    const char *quote = quoted || !isfinite(number) ? "\"" : "";

    put(out, quote);
    if (cbor_uint(value, &integer))
        buffer_printf(out, "%" PRIu64, integer);
    else if (cbor_negative(value, &integer) && integer == UINT64_MAX)
        put(out, "-18446744073709551616");
    else if (cbor_kind(value) == CBOR_NEGATIVE)
        buffer_printf(out, "-%" PRIu64, integer + 1);
    else if (is_float && isfinite(number))
        put_finite(out, number);
    else if (is_float)
        put(out, isnan(number) ? "NaN" : number < 0 ? "-Infinity" : "Infinity");
    else if (cbor_bool(value, &truth))
        put(out, truth ? "true" : "false");
    else
        put(out, "null");
    put(out, quote);
}

static bool is_container(ztfs_bytes value)
{
    return cbor_kind(value) == CBOR_ARRAY || cbor_kind(value) == CBOR_MAP;
}

/* Keys are never nested JSON, whose escapes would double at each level. */
static void put_leaf(struct buffer *out, ztfs_bytes value, bool is_key)
{
    ztfs_bytes content;
    if (cbor_text(value, &content))
        json_put_text(out, content);
    else if (cbor_bytes(value, &content))
        put_hex(out, is_key ? "\"$bytes:" : "{\"$bytes\": \"", content, is_key ? "\"" : "\"}");
    else if (is_container(value))
        put_hex(out, "\"$cbor:", value, "\"");
    else
        put_literal(out, value, is_key);
}

static void put_line_break(struct buffer *out, int depth)
{
    buffer_printf(out, "\n%*s", depth * INDENT, "");
}

static bool fits_one_line(ztfs_bytes array)
{
    if (array.size > ONE_LINE_MAX)
        return false;
    ztfs_bytes element;
    for (struct cbor_items items = cbor_items(array); cbor_next(&items, &element);)
        if (is_container(element))
            return false;
    return true;
}

static void put_value(struct renderer *renderer, ztfs_bytes value, int depth);

static void put_array(struct renderer *renderer, ztfs_bytes array, int depth)
{
    struct buffer *out = &renderer->out;
    struct cbor_items items = cbor_items(array);
    bool one_line = fits_one_line(array);
    ztfs_bytes element;

    put(out, "[");
    for (size_t shown = 0; cbor_next(&items, &element); shown++) {
        if (shown > 0)
            put(out, one_line ? ", " : ",");
        if (!one_line)
            put_line_break(out, depth + 1);
        if (renderer->array_limit > 0 && shown == renderer->array_limit) {
            buffer_printf(out, "\"... %" PRIu64 " more\"", items.count + 1);
            break;
        }
        put_value(renderer, element, depth + 1);
    }
    if (!one_line)
        put_line_break(out, depth);
    put(out, "]");
}

/* CBOR puts short keys first; people look for them by the alphabet. */
static int compare_entries(const void *left, const void *right)
{
    ztfs_bytes a = ((const struct rendered_pair *)left)->key,
               b = ((const struct rendered_pair *)right)->key;
    if (cbor_kind(a) != cbor_kind(b))
        return (int)cbor_kind(a) - (int)cbor_kind(b);
    if (cbor_text(a, &a))
        cbor_text(b, &b);
    int order = memcmp(a.data, b.data, min_u64(a.size, b.size));
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

static void put_map(struct renderer *renderer, ztfs_bytes map, int depth)
{
    struct buffer *out = &renderer->out;
    struct cbor_items items = cbor_items(map);
    size_t count = items.count;
    AUTO_FREE struct rendered_pair *entries = calloc(count + 1, sizeof *entries);
    if (!entries) {
        out->failed = true;
        return;
    }
    for (size_t i = 0; i < count; i++)
        cbor_next_entry(&items, &entries[i].key, &entries[i].value);
    qsort(entries, count, sizeof *entries, compare_entries);

    put(out, "{");
    for (size_t i = 0; i < count; i++) {
        put(out, i > 0 ? "," : "");
        put_line_break(out, depth + 1);
        put_leaf(out, entries[i].key, true);
        put(out, ": ");
        put_value(renderer, entries[i].value, depth + 1);
    }
    if (count > 0)
        put_line_break(out, depth);
    put(out, "}");
}

static void put_value(struct renderer *renderer, ztfs_bytes value, int depth)
{
    if (cbor_kind(value) == CBOR_ARRAY)
        put_array(renderer, value, depth);
    else if (cbor_kind(value) == CBOR_MAP)
        put_map(renderer, value, depth);
    else
        put_leaf(&renderer->out, value, false);
}

int ztfs_cbor_to_json(ztfs_buffer *out, ztfs_bytes cbor, size_t array_limit, ztfs_error *error)
{
    AUTO_BUFFER struct buffer valid = {0};
    if (cbor_normalize(&valid, cbor, error))
        return -1;
    if (valid.failed)
        return fail_memory(error);

    struct renderer renderer = {.array_limit = array_limit};
    put_value(&renderer, buffer_bytes(&valid), 0);
    buffer_put(&renderer.out, "", 1);
    if (buffer_finish(&renderer.out, out, error))
        return -1;
    out->size--;
    return 0;
}
