/* Reading CBOR that is known to be valid. */
#include "cbor_head.h"
#include "half.h"

static inline const uint8_t *take_head(const uint8_t *at, struct head *head)
{
    head->major = *at >> 5;
    head->info = *at++ & 31;
    size_t width = argument_width(head->info);
    head->argument = width ? 0 : head->info;
    while (width--)
        head->argument = head->argument << 8 | *at++;
    return at;
}

const uint8_t *skip_item(const uint8_t *item)
{
    for (uint64_t pending = 1; pending > 0; pending--) {
        struct head head;
        item = take_head(item, &head);
        if (head.major == CBOR_BYTES || head.major == CBOR_TEXT)
            item += head.argument;
        else if (head.major == CBOR_ARRAY)
            pending += head.argument;
        else if (head.major == CBOR_MAP)
            pending += 2 * head.argument;
    }
    return item;
}

double float_of_head(struct head head)
{
    union {
        uint64_t bits;
        float single;
        double wide;
    } number = {head.argument};
    if (head.info == INFO_HALF)
        return half_to_float((uint16_t)head.argument);
    return head.info == INFO_FLOAT ? number.single : number.wide;
}

enum cbor_kind cbor_kind(ztfs_bytes value)
{
    if (value.size == 0)
        return CBOR_ABSENT;
    unsigned major = value.data[0] >> 5, info = value.data[0] & 31;
    if (major != MAJOR_SIMPLE)
        return (enum cbor_kind)major;
    return info >= INFO_HALF ? CBOR_FLOAT : info == INFO_NULL ? CBOR_NULL : CBOR_BOOL;
}

/* What follows the head, or NULL if the value is of another kind. */
static const uint8_t *open_as(ztfs_bytes value, enum cbor_kind kind, struct head *head)
{
    return cbor_kind(value) == kind ? take_head(value.data, head) : NULL;
}

static bool get_argument(ztfs_bytes value, enum cbor_kind kind, uint64_t *out)
{
    struct head head;
    if (!open_as(value, kind, &head))
        return false;
    *out = head.argument;
    return true;
}

static bool get_string(ztfs_bytes value, enum cbor_kind kind, ztfs_bytes *out)
{
    struct head head;
    const uint8_t *content = open_as(value, kind, &head);
    if (content)
        *out = (ztfs_bytes){content, head.argument};
    return content != NULL;
}

bool cbor_uint(ztfs_bytes value, uint64_t *out)
{
    return get_argument(value, CBOR_UINT, out);
}

bool cbor_negative(ztfs_bytes value, uint64_t *magnitude)
{
    return get_argument(value, CBOR_NEGATIVE, magnitude);
}

bool cbor_float(ztfs_bytes value, double *out)
{
    struct head head;
    if (!open_as(value, CBOR_FLOAT, &head))
        return false;
    *out = float_of_head(head);
    return true;
}

bool cbor_bool(ztfs_bytes value, bool *out)
{
    uint64_t info;
    if (!get_argument(value, CBOR_BOOL, &info))
        return false;
    *out = info == INFO_TRUE;
    return true;
}

bool cbor_text(ztfs_bytes value, ztfs_bytes *out)
{
    return get_string(value, CBOR_TEXT, out);
}

bool cbor_bytes(ztfs_bytes value, ztfs_bytes *out)
{
    return get_string(value, CBOR_BYTES, out);
}

bool cbor_is_text(ztfs_bytes value, const char *text)
{
    ztfs_bytes content;
    return cbor_text(value, &content) && bytes_are(content, text);
}

struct cbor_items cbor_items(ztfs_bytes array_or_map)
{
    enum cbor_kind kind = cbor_kind(array_or_map);
    if (kind != CBOR_ARRAY && kind != CBOR_MAP)
        return (struct cbor_items){0};
    struct head head;
    const uint8_t *first = take_head(array_or_map.data, &head);
    return (struct cbor_items){first, head.argument, kind == CBOR_MAP};
}

static ztfs_bytes take_item(struct cbor_items *items)
{
    const uint8_t *start = items->next;
    items->next = skip_item(start);
    return (ztfs_bytes){start, (size_t)(items->next - start)};
}

bool cbor_next(struct cbor_items *items, ztfs_bytes *element)
{
    if (items->count == 0)
        return false;
    items->count--;
    *element = take_item(items);
    return true;
}

bool cbor_next_entry(struct cbor_items *items, ztfs_bytes *key, ztfs_bytes *value)
{
    if (!items->is_map || !cbor_next(items, key))
        return false;
    *value = take_item(items);
    return true;
}

ztfs_bytes cbor_get(ztfs_bytes map, const char *key)
{
    ztfs_bytes candidate, value;
    for (struct cbor_items items = cbor_items(map); cbor_next_entry(&items, &candidate, &value);)
        if (cbor_is_text(candidate, key))
            return value;
    return (ztfs_bytes){0};
}
