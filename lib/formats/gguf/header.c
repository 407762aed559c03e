/* The start of a GGUF file: its counts, and its keys, which go straight into CBOR. */
#include "encoding/cbor.h"
#include "gguf.h"
#include "values.h"

int gguf_check_cursor(const struct gguf_header *header, ztfs_error *error)
{
    const struct cursor *cursor = &header->cursor;
    if (!cursor->failed)
        return 0;
    if (cursor->wanted > ZTFS_MAX_HEADER)
        return fail(error, EINVAL,
                    "damaged or truncated: its header would be over the limit of 1 GiB");
    return cursor_check(cursor, error);
}

static void put_scalar(struct buffer *out, struct cursor *cursor, enum value_type type)
{
    union {
        uint32_t bits32;
        uint64_t bits64;
        float f32;
        double f64;
    } number;
    switch (type) {
    case STRING:
        cbor_put_text(out, gguf_take_string(cursor));
        break;
    case BOOL:
        cbor_put_bool(out, cursor_u8(cursor) != 0);
        break;
    case F32:
        number.bits32 = cursor_u32(cursor);
        cbor_put_float(out, number.f32);
        break;
    case F64:
        number.bits64 = cursor_u64(cursor);
        cbor_put_float(out, number.f64);
        break;
    case I8:
        cbor_put_int(out, (int8_t)cursor_u8(cursor));
        break;
    case I16:
        cbor_put_int(out, (int16_t)cursor_u16(cursor));
        break;
    case I32:
        cbor_put_int(out, (int32_t)cursor_u32(cursor));
        break;
    case I64:
        cbor_put_int(out, (int64_t)cursor_u64(cursor));
        break;
    default:
        cbor_put_uint(out, cursor_uint(cursor, gguf_value_sizes[type]));
    }
}

/* Puts `count` values of one type. */
static int put_values(struct buffer *out, struct gguf_header *header, uint32_t type, uint64_t count,
                      unsigned depth, ztfs_error *error)
{
    struct cursor *cursor = &header->cursor;
    if (type >= TYPE_COUNT)
        return fail(error, EINVAL, "value type %" PRIu32 " is unknown", type);
    if (type == ARRAY && count && depth == MAX_ARRAY_DEPTH)
        return fail(error, EINVAL, "arrays nest deeper than the limit of %d", MAX_ARRAY_DEPTH);
    cursor_need(cursor, min_u64(count, ZTFS_MAX_HEADER) * gguf_value_sizes[type]);
    for (uint64_t i = 0; i < count && !cursor->failed; i++) {
        if (type != ARRAY) {
            put_scalar(out, cursor, type);
            continue;
        }
        uint32_t element_type = cursor_u32(cursor);
        uint64_t length = cursor_u64(cursor);
        cbor_put_array(out, length);
        if (put_values(out, header, element_type, length, depth + 1, error) < 0)
            return -1;
    }
    return gguf_check_cursor(header, error);
}

/* Where the header keeps a key that says how to read the file; NULL for any other key. */
static uint64_t *field_for(struct gguf_header *header, ztfs_bytes key)
{
    return bytes_are(key, "general.alignment")     ? &header->alignment
           : bytes_are(key, "split.no")            ? &header->split_number
           : bytes_are(key, "split.count")         ? &header->split_count
           : bytes_are(key, "split.tensors.count") ? &header->split_tensors
                                                   : NULL;
}

static int put_key(struct buffer *out, struct gguf_header *header, ztfs_model *model,
                   ztfs_error *error)
{
    ztfs_bytes key = gguf_take_string(&header->cursor);
    uint32_t type = cursor_u32(&header->cursor);
    if (gguf_check_cursor(header, error) < 0)
        return -1;
    if (!utf8_valid(key)) {
        const char *escaped = model_text(model, key);
        if (!escaped)
            return fail_memory(error);
        key = bytes_of(escaped);
    }
    cbor_put_text(out, key);

    size_t start = out->size;
    if (put_values(out, header, type, 1, 0, error) < 0)
        return fail_within(error, "key '%.*s'", BYTES_ARG(key));
    if (out->failed)
        return fail_memory(error);
    uint64_t *field = field_for(header, key);
    if (field && !cbor_uint((ztfs_bytes){out->data + start, out->size - start}, field))
        return fail(error, EINVAL, "%.*s is negative or not an integer", BYTES_ARG(key));
    return 0;
}

static int read_version(struct gguf_header *header, ztfs_error *error)
{
    struct cursor *cursor = &header->cursor;
    ztfs_bytes magic = cursor_take(cursor, 4);
    uint32_t version = cursor_u32(cursor);
    if (gguf_check_cursor(header, error) < 0)
        return -1;
    if (!bytes_are(magic, "GGUF"))
        return fail(error, EINVAL, "not GGUF: it lacks the magic number");
    cursor->big_endian = (version & 0xffff) == 0;
    if (cursor->big_endian)
        version = __builtin_bswap32(version);
    if (version != 2 && version != 3)
        return fail(error, ENOTSUP, "GGUF version %" PRIu32 " is not supported, only 2 and 3",
                    version);
    return 0;
}

int gguf_read_header(struct gguf_header *header, struct buffer *keys, ztfs_model *model,
                     struct file *file, ztfs_error *error)
{
    *header = (struct gguf_header){
        .file = file, .cursor = file_cursor(file), .alignment = GGUF_DEFAULT_ALIGNMENT};
    header->cursor.size = min_u64(file->size, ZTFS_MAX_HEADER);
    if (read_version(header, error) < 0)
        return -1;
    header->tensor_count = cursor_u64(&header->cursor);
    uint64_t key_count = cursor_u64(&header->cursor);
    if (gguf_check_cursor(header, error) < 0)
        return -1;
    if (max_u64(header->tensor_count, key_count) > ZTFS_MAX_OBJECTS)
        return fail(error, EINVAL, "%" PRIu64 " %s are over the limit of %d",
                    max_u64(header->tensor_count, key_count),
                    key_count > header->tensor_count ? "keys" : "tensors", ZTFS_MAX_OBJECTS);

    for (uint64_t i = 0; i < key_count; i++)
        if (put_key(keys, header, model, error) < 0)
            return -1;

    /* The specification asks for a multiple of 8, and ggml for a power of two. */
    uint64_t alignment = header->alignment;
    if (alignment == 0 || alignment > UINT32_MAX || (alignment % 8 && 8 % alignment))
        return fail(error, EINVAL, "general.alignment cannot be %" PRIu64, alignment);
    return 0;
}
