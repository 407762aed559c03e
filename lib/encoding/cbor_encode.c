/* Writing deterministic CBOR. */
#include "cbor_head.h"
#include "half.h"

#include <math.h>

#define CANONICAL_NAN 0x7e00

static size_t head_size(struct head head)
{
    return 1 + argument_width(head.info);
}

static void write_head(uint8_t *place, struct head head)
{
    place[0] = (uint8_t)(head.major << 5 | head.info);
    for (size_t i = argument_width(head.info); i > 0; i--, head.argument >>= 8)
        place[i] = (uint8_t)head.argument;
}

void put_head(struct buffer *out, struct head head)
{
    uint8_t *place = buffer_extend(out, head_size(head));
    if (place)
        write_head(place, head);
}

struct head float_head(double value)
{
    if (isnan(value))
        return (struct head){MAJOR_SIMPLE, INFO_HALF, CANONICAL_NAN};
    union {
        double wide;
        uint64_t wide_bits;
        float single;
        uint32_t single_bits;
    } number = {value};
    if ((double)(float)value != value)
        return (struct head){MAJOR_SIMPLE, INFO_DOUBLE, number.wide_bits};
    number.single = (float)value;
    uint16_t half = float_to_half(number.single);
    if (half_to_float(half) != number.single)
        return (struct head){MAJOR_SIMPLE, INFO_FLOAT, number.single_bits};
    return (struct head){MAJOR_SIMPLE, INFO_HALF, half};
}

void cbor_put_uint(struct buffer *out, uint64_t value)
{
    put_head(out, shortest_head(CBOR_UINT, value));
}

void cbor_put_int(struct buffer *out, int64_t value)
{
    put_head(out, value < 0 ? shortest_head(CBOR_NEGATIVE, ~(uint64_t)value)
                            : shortest_head(CBOR_UINT, (uint64_t)value));
}

void cbor_put_float(struct buffer *out, double value)
{
    put_head(out, float_head(value));
}

void cbor_put_bool(struct buffer *out, bool value)
{
    put_head(out, shortest_head(MAJOR_SIMPLE, value ? INFO_TRUE : INFO_FALSE));
}

void cbor_put_null(struct buffer *out)
{
    put_head(out, shortest_head(MAJOR_SIMPLE, INFO_NULL));
}

void cbor_put_bytes(struct buffer *out, ztfs_bytes bytes)
{
    put_head(out, shortest_head(CBOR_BYTES, bytes.size));
    buffer_put(out, bytes.data, bytes.size);
}

void cbor_put_text(struct buffer *out, ztfs_bytes text)
{
    put_head(out, shortest_head(utf8_valid(text) ? CBOR_TEXT : CBOR_BYTES, text.size));
    buffer_put(out, text.data, text.size);
}

void cbor_put_string(struct buffer *out, const char *text)
{
    cbor_put_text(out, bytes_of(text));
}

void cbor_put_value(struct buffer *out, ztfs_bytes value)
{
    buffer_put(out, value.data, value.size);
}

void cbor_put_array(struct buffer *out, uint64_t count)
{
    put_head(out, shortest_head(CBOR_ARRAY, count));
}

void cbor_put_uints(struct buffer *out, const uint64_t *values, size_t count)
{
    cbor_put_array(out, count);
    for (size_t i = 0; i < count; i++)
        cbor_put_uint(out, values[i]);
}

void cbor_put_entries(struct buffer *out, ztfs_bytes map)
{
    struct cbor_items entries = cbor_items(map);
    if (entries.is_map)
        buffer_put(out, entries.next, (size_t)(map.data + map.size - entries.next));
}

static void insert_head(struct buffer *out, size_t start, struct head head)
{
    size_t content = out->size - start;
    if (!buffer_extend(out, head_size(head)))
        return;
    memmove(out->data + start + head_size(head), out->data + start, content);
    write_head(out->data + start, head);
}

void cbor_end_array(struct buffer *out, size_t start)
{
    uint64_t count = 0;
    for (size_t at = start; !out->failed && at < out->size; count++)
        at = (size_t)(skip_item(out->data + at) - out->data);
    insert_head(out, start, shortest_head(CBOR_ARRAY, count));
}

struct encoded_pair {
    ztfs_bytes key;
    size_t size; /* with the value */
};

static struct encoded_pair entry_at(const uint8_t *start)
{
    const uint8_t *value = skip_item(start);
    return (struct encoded_pair){{start, (size_t)(value - start)},
                                 (size_t)(skip_item(value) - start)};
}

static int compare_entries(const void *left, const void *right)
{
    const struct encoded_pair *a = left, *b = right;
    int order = compare_keys(a->key, b->key);
    return order ? order : (a->key.data > b->key.data) - (a->key.data < b->key.data);
}

/* Sorts the `count` entries that end the buffer, and returns how many are left. */
static size_t sort_entries(struct buffer *out, size_t start, size_t count)
{
    size_t size = out->size - start, kept = 0;
    AUTO_FREE struct encoded_pair *entries = malloc(count * sizeof *entries + size);
    if (!entries) {
        out->failed = true;
        return count;
    }
    const uint8_t *next = memcpy(entries + count, out->data + start, size);
    for (size_t i = 0; i < count; next += entries[i++].size)
        entries[i] = entry_at(next);
    qsort(entries, count, sizeof *entries, compare_entries);

    out->size = start;
    for (size_t i = 0; i < count; i++) {
        if (i + 1 == count || compare_keys(entries[i].key, entries[i + 1].key) != 0) {
            buffer_put(out, entries[i].key.data, entries[i].size);
            kept++;
        }
    }
    return kept;
}

size_t cbor_end_map(struct buffer *out, size_t start)
{
    size_t count = 0;
    bool sorted = true;
    struct encoded_pair previous = {0};
    for (size_t at = start; !out->failed && at < out->size; at += previous.size, count++) {
        struct encoded_pair entry = entry_at(out->data + at);
        sorted = sorted && (count == 0 || compare_keys(previous.key, entry.key) < 0);
        previous = entry;
    }
    size_t kept = sorted ? count : sort_entries(out, start, count);
    insert_head(out, start, shortest_head(CBOR_MAP, kept));
    return count - kept;
}
