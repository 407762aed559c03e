/*
 * safetensors:
 *
 *     u64    the length of the header, little-endian
 *     JSON   {"__metadata__": {"format": "pt"},
 *             "norm.weight": {"dtype": "F32", "shape": [64], "data_offsets": [0, 256]}, ...}
 *     data   row-major and little-endian; the offsets count from here
 *
 * The tensors must tile the data exactly, so no byte is hidden and none has two meanings.
 */
#include "encoding/cbor.h"
#include "encoding/scanner.h"
#include "formats/extents.h"
#include "formats/format.h"
#include "model/types.h"
#include "types.h"

struct safetensors_parser {
    ztfs_model *model;
    struct file *file;
    uint64_t data_start;
    struct scanner scanner;
    struct buffer name_text, key_text, value_text; /* for strings with escapes */
    struct extents extents;
};

/* One tensor's object in the header. */
struct header_entry {
    ztfs_bytes dtype;
    uint64_t shape[ZTFS_MAX_RANK], offsets[2];
    size_t rank, offset_count;
    unsigned dtypes_seen, shapes_seen, offsets_seen;
};

/* Returns how many there were, of which the first `room` are kept. */
static size_t read_numbers(struct scanner *scanner, uint64_t *out, size_t room)
{
    size_t count = 0;
    for (scanner_open_array(scanner); scanner_element(scanner); count++) {
        uint64_t number = scanner_uint(scanner);
        if (count < room)
            out[count] = number;
    }
    return count;
}

static int read_entry(struct header_entry *entry, struct safetensors_parser *parser,
                      ztfs_error *error)
{
    struct scanner *scanner = &parser->scanner;
    ztfs_bytes key;
    for (scanner_open_object(scanner); scanner_member(scanner, &key, &parser->key_text);) {
        if (bytes_are(key, "dtype")) {
            entry->dtype = scanner_string(scanner, &parser->value_text);
            entry->dtypes_seen++;
        } else if (bytes_are(key, "shape")) {
            entry->rank = read_numbers(scanner, entry->shape, ZTFS_MAX_RANK);
            entry->shapes_seen++;
        } else if (bytes_are(key, "data_offsets")) {
            entry->offset_count = read_numbers(scanner, entry->offsets, 2);
            entry->offsets_seen++;
        } else {
            scanner_skip(scanner, &parser->key_text);
        }
    }
    if (scanner_check(scanner, error) < 0)
        return -1;
    if (entry->dtypes_seen != 1 || entry->shapes_seen != 1 || entry->offsets_seen != 1)
        return fail(error, EINVAL, "needs one each of dtype, shape and data_offsets");
    if (entry->rank > ZTFS_MAX_RANK)
        return fail(error, EINVAL, "rank %zu is over the limit of %d", entry->rank, ZTFS_MAX_RANK);
    if (entry->offset_count != 2 || entry->offsets[0] > entry->offsets[1])
        return fail(error, EINVAL, "data_offsets are not a start and an end");
    if (entry->offsets[1] > UINT64_MAX - parser->data_start)
        return fail(error, EINVAL, "data_offsets overflow 64 bits");
    return 0;
}

static int check_size(const struct header_entry *entry, const struct safetensors_type *type,
                      ztfs_error *error)
{
    uint64_t count, size, length = entry->offsets[1] - entry->offsets[0];
    if (!shape_elements(&count, entry->shape, entry->rank) ||
        !elements_size(&size, type->dtype, type->logical, count))
        return fail(error, EINVAL, "its size overflows 64 bits");
    if (size != length)
        return fail(error, EINVAL,
                    "its shape needs %" PRIu64 " bytes, but its data_offsets span %" PRIu64, size,
                    length);
    return 0;
}

static int read_tensor(struct safetensors_parser *parser, ztfs_bytes name, ztfs_error *error)
{
    struct header_entry entry = {0};
    if (read_entry(&entry, parser, error) < 0)
        return fail_within(error, "tensor '%.*s'", BYTES_ARG(name));
    const struct safetensors_type *type = safetensors_type_by_name(entry.dtype);
    if (type && check_size(&entry, type, error) < 0)
        return fail_within(error, "tensor '%.*s'", BYTES_ARG(name));

    uint64_t start = parser->data_start + entry.offsets[0];
    uint64_t end = parser->data_start + entry.offsets[1];
    if (extents_add(&parser->extents, start, end, error) < 0)
        return -1;
    if (!type)
        return model_skip(parser->model, name, error, "dtype %.*s is not supported",
                          BYTES_ARG(entry.dtype));
    /* Reported later, when it is known how long the whole file should be. */
    if (end > parser->file->size) {
        parser->extents.end = max_u64(parser->extents.end, end);
        return 0;
    }

    struct tensor tensor = {
        .name = name,
        .shape = entry.shape,
        .rank = entry.rank,
        .dtype = type->dtype,
        .type = type->logical,
        .storage = storage_raw(parser->model, parser->file, start, end - start, error),
    };
    return tensor.storage ? model_add_tensor(parser->model, &tensor, error) : -1;
}

/* Values should be strings. Some writers put others, which are kept as their JSON text. */
static int read_metadata(struct safetensors_parser *parser, ztfs_error *error)
{
    struct scanner *scanner = &parser->scanner;
    if (scanner_peek(scanner) == 'n') {
        scanner_skip(scanner, &parser->value_text);
        return 0;
    }
    AUTO_BUFFER struct buffer map = {0};
    ztfs_bytes key;
    for (scanner_open_object(scanner); scanner_member(scanner, &key, &parser->key_text);) {
        cbor_put_text(&map, key);
        cbor_put_text(&map, scanner_peek(scanner) == '"'
                                ? scanner_string(scanner, &parser->value_text)
                                : scanner_skip(scanner, &parser->value_text));
    }
    if (scanner_check(scanner, error) < 0)
        return fail_within(error, "__metadata__");
    cbor_end_map(&map, 0);
    if (map.failed)
        return fail_memory(error);
    return model_merge_attributes(parser->model, buffer_bytes(&map), error);
}

/* Counting takes no memory, whereas so many tensors would take gigabytes before the refusal. */
static bool has_too_many_tensors(struct safetensors_parser *parser, uint64_t header_size)
{
    if (header_size / strlen("\"\":0,") <= ZTFS_MAX_OBJECTS)
        return false;
    struct scanner scanner = parser->scanner;
    size_t count = 0;
    ztfs_bytes name;
    for (scanner_open_object(&scanner);
         count <= ZTFS_MAX_OBJECTS && scanner_member(&scanner, &name, &parser->name_text);) {
        count += !bytes_are(name, METADATA_KEY);
        scanner_skip(&scanner, &parser->value_text);
    }
    return count > ZTFS_MAX_OBJECTS;
}

static int read_header(struct safetensors_parser *parser, ztfs_error *error)
{
    struct scanner *scanner = &parser->scanner;
    ztfs_bytes name;
    for (scanner_open_object(scanner); scanner_member(scanner, &name, &parser->name_text);) {
        int result = bytes_are(name, METADATA_KEY) ? read_metadata(parser, error)
                                                   : read_tensor(parser, name, error);
        if (result < 0)
            return -1;
    }
    scanner_end(scanner);
    if (scanner_check(scanner, error) < 0)
        return -1;
    return extents_check_tiling(&parser->extents, parser->data_start, parser->file->size, error);
}

int safetensors_parse(ztfs_model *model, struct file *file, ztfs_error *error)
{
    struct cursor cursor = file_cursor(file);
    uint64_t length = cursor_u64(&cursor);
    if (length > ZTFS_MAX_HEADER)
        return fail(error, EINVAL,
                    "not safetensors, or its header of %" PRIu64
                    " bytes is over the limit of 1 GiB",
                    length);
    if (!cursor_need(&cursor, length))
        return cursor_check(&cursor, error);

    struct safetensors_parser parser = {
        .model = model,
        .file = file,
        .data_start = cursor.position + length,
        .scanner =
            scanner_over(file_peek(file, 0, cursor.position + length), cursor.position, length),
    };
    int result = has_too_many_tensors(&parser, length)
                     ? fail(error, EINVAL, "more than the limit of %d tensors", ZTFS_MAX_OBJECTS)
                     : read_header(&parser, error);
    buffer_free(&parser.name_text);
    buffer_free(&parser.key_text);
    buffer_free(&parser.value_text);
    extents_free(&parser.extents);
    return result;
}
