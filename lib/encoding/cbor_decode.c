/* Taking in untrusted CBOR: strictly, or leniently into its deterministic form. */
#include "cbor_head.h"
#include "cursor.h"

#define BREAK 0xff /* ends an item of indefinite length */

struct cbor_decoder {
    struct cursor in;
    struct buffer *out; /* only when lenient */
    ztfs_error *error;
};

static int refuse(const struct cbor_decoder *decoder, const char *fault)
{
    return fail(decoder->error, EINVAL, "CBOR at byte %" PRIu64 ": %s", decoder->in.position,
                fault);
}

static bool is_string(struct head head)
{
    return head.major == CBOR_BYTES || head.major == CBOR_TEXT;
}

static bool is_container(struct head head)
{
    return head.major == CBOR_ARRAY || head.major == CBOR_MAP;
}

static bool is_float(struct head head)
{
    return head.major == MAJOR_SIMPLE && head.info >= INFO_HALF && head.info <= INFO_DOUBLE;
}

static struct head deterministic_head(struct head head)
{
    return is_float(head) ? float_head(float_of_head(head))
                          : shortest_head(head.major, head.argument);
}

static int read_head(struct cbor_decoder *decoder, struct head *head, unsigned depth)
{
    if (depth > CBOR_MAX_DEPTH)
        return refuse(decoder, "nesting deeper than 32 levels");
    uint8_t first = cursor_u8(&decoder->in);
    *head = (struct head){first >> 5, first & 31, first & 31};
    if (argument_width(head->info))
        head->argument = cursor_uint(&decoder->in, argument_width(head->info));
    if (decoder->in.failed)
        return refuse(decoder, "it ends within an item");
    if (head->major == MAJOR_TAG)
        return refuse(decoder, "tags are not allowed");
    if (head->info > INFO_EIGHT_BYTES &&
        (head->info != INFO_INDEFINITE || !(is_string(*head) || is_container(*head))))
        return refuse(decoder, "a malformed head");
    if (head->major == MAJOR_SIMPLE && !is_float(*head) &&
        (head->info < INFO_FALSE || head->info > INFO_NULL))
        return refuse(decoder, "a simple value other than false, true and null");
    return 0;
}

static int read_string(struct cbor_decoder *decoder, struct head head, ztfs_bytes *content)
{
    *content = cursor_take(&decoder->in, head.argument);
    if (decoder->in.failed)
        return refuse(decoder, "it ends within a string");
    if (head.major == CBOR_TEXT && !utf8_valid(*content))
        return refuse(decoder, "text that is not UTF-8");
    return 0;
}

static int validate_item(struct cbor_decoder *decoder, unsigned depth);

static int validate_entries(struct cbor_decoder *decoder, uint64_t count, unsigned depth)
{
    ztfs_bytes previous = {0};
    for (uint64_t i = 0; i < count; i++) {
        uint64_t start = decoder->in.position;
        if (validate_item(decoder, depth))
            return -1;
        ztfs_bytes key = {decoder->in.data + start, decoder->in.position - start};
        int order = i == 0 ? -1 : compare_keys(previous, key);
        if (order >= 0)
            return refuse(decoder, order ? "not deterministic: unsorted keys" : "a duplicate key");
        previous = key;
        if (validate_item(decoder, depth))
            return -1;
    }
    return 0;
}

static int validate_item(struct cbor_decoder *decoder, unsigned depth)
{
    struct head head;
    if (read_head(decoder, &head, depth))
        return -1;
    if (head.info == INFO_INDEFINITE)
        return refuse(decoder, "not deterministic: an indefinite length");
    struct head wanted = deterministic_head(head);
    if (head.info != wanted.info || head.argument != wanted.argument)
        return refuse(decoder, "not deterministic: a number that is not in its shortest form");

    ztfs_bytes content;
    if (is_string(head))
        return read_string(decoder, head, &content);
    if (head.major == CBOR_MAP)
        return validate_entries(decoder, head.argument, depth + 1);
    for (uint64_t i = 0; head.major == CBOR_ARRAY && i < head.argument; i++)
        if (validate_item(decoder, depth + 1))
            return -1;
    return 0;
}

/* Whether the item that `head` began goes on after `done` members. Consumes its break. */
static bool continues(struct cbor_decoder *decoder, struct head head, uint64_t done)
{
    if (head.info != INFO_INDEFINITE)
        return done < head.argument;
    struct cursor ahead = decoder->in;
    if (cursor_u8(&ahead) != BREAK)
        return true;
    decoder->in = ahead;
    return false;
}

static int normalize_chunked_string(struct cbor_decoder *decoder, struct head head)
{
    AUTO_BUFFER struct buffer whole = {0};
    while (continues(decoder, head, 0)) {
        struct head chunk;
        ztfs_bytes content;
        if (read_head(decoder, &chunk, 0))
            return -1;
        if (chunk.major != head.major || chunk.info == INFO_INDEFINITE)
            return refuse(decoder, "a string with a chunk of another kind");
        if (read_string(decoder, chunk, &content))
            return -1;
        buffer_put(&whole, content.data, content.size);
    }
    put_head(decoder->out, shortest_head(head.major, whole.size));
    buffer_put(decoder->out, whole.data, whole.size);
    return whole.failed ? fail_memory(decoder->error) : 0;
}

static int normalize_item(struct cbor_decoder *decoder, unsigned depth);

static int normalize_container(struct cbor_decoder *decoder, struct head head, unsigned depth)
{
    size_t start = decoder->out->size;
    for (uint64_t done = 0; continues(decoder, head, done); done++)
        if (normalize_item(decoder, depth + 1) ||
            (head.major == CBOR_MAP && normalize_item(decoder, depth + 1)))
            return -1;
    if (head.major == CBOR_ARRAY)
        cbor_end_array(decoder->out, start);
    else if (cbor_end_map(decoder->out, start) > 0)
        return refuse(decoder, "a duplicate key");
    return 0;
}

static int normalize_item(struct cbor_decoder *decoder, unsigned depth)
{
    struct head head;
    ztfs_bytes content = {0};
    if (read_head(decoder, &head, depth))
        return -1;
    if (is_container(head))
        return normalize_container(decoder, head, depth);
    if (head.info == INFO_INDEFINITE)
        return normalize_chunked_string(decoder, head);
    if (is_string(head) && read_string(decoder, head, &content))
        return -1;
    put_head(decoder->out, deterministic_head(head));
    buffer_put(decoder->out, content.data, content.size);
    return 0;
}

static int expect_end(const struct cbor_decoder *decoder)
{
    return cursor_left(&decoder->in) ? refuse(decoder, "trailing bytes") : 0;
}

int cbor_validate(ztfs_bytes bytes, unsigned depth, ztfs_error *error)
{
    struct cbor_decoder decoder = {{bytes.data, bytes.size, .big_endian = true}, NULL, error};
    return validate_item(&decoder, depth) ? -1 : expect_end(&decoder);
}

int cbor_normalize(struct buffer *out, ztfs_bytes bytes, ztfs_error *error)
{
    struct cbor_decoder decoder = {{bytes.data, bytes.size, .big_endian = true}, out, error};
    if (normalize_item(&decoder, 0) || expect_end(&decoder))
        return -1;
    return out->failed ? fail_memory(error) : 0;
}
