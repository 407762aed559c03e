/* The table of tensors. Their offsets count from its padded end, so it is read twice. */
#include "encoding/cbor.h"
#include "formats/extents.h"
#include "gguf.h"
#include "model/types.h"

struct tensor_row {
    ztfs_bytes name;
    uint32_t rank;
    uint64_t shape[ZTFS_MAX_RANK]; /* outermost first */
    uint32_t type_id;
    const struct ggml_type *type; /* NULL if unknown */
    uint64_t offset;
    uint64_t size; /* 0 if the type is unknown */
};

static int measure(struct tensor_row *row, ztfs_error *error)
{
    const struct ggml_type *type = row->type;
    uint64_t innermost = row->rank ? row->shape[row->rank - 1] : 1;
    uint64_t count;
    if (innermost % type->elems_per_block)
        return fail(error, EINVAL,
                    "rows of %" PRIu64 " elements are not whole %s blocks of %" PRIu32, innermost,
                    type->name, type->elems_per_block);
    if (!shape_elements(&count, row->shape, row->rank) ||
        !checked_mul(&row->size, count / type->elems_per_block, type->block_bytes))
        return fail(error, EINVAL, "its size overflows 64 bits");
    return 0;
}

static int read_description(struct tensor_row *row, struct gguf_header *header, ztfs_error *error)
{
    struct cursor *cursor = &header->cursor;
    row->rank = cursor_u32(cursor);
    if (row->rank > ZTFS_MAX_RANK)
        return fail(error, EINVAL, "rank %" PRIu32 " is over the limit of %d", row->rank,
                    ZTFS_MAX_RANK);
    for (uint32_t i = row->rank; i-- > 0;)
        row->shape[i] = cursor_u64(cursor);
    row->type_id = cursor_u32(cursor);
    row->type = ggml_type_by_id(row->type_id);
    row->offset = cursor_u64(cursor);
    row->size = 0;
    if (gguf_check_cursor(header, error) < 0 || (row->type && measure(row, error) < 0))
        return -1;
    if (row->offset % header->alignment)
        return fail(error, EINVAL,
                    "its offset %" PRIu64 " is not a multiple of the alignment, %" PRIu64,
                    row->offset, header->alignment);
    /* Leaves room to add the header. */
    if (!range_within(row->offset, row->size, INT64_MAX))
        return fail(error, EINVAL, "its offset and size overflow 63 bits");
    return 0;
}

static int read_row(struct tensor_row *row, struct gguf_header *header, ztfs_error *error)
{
    row->name = gguf_take_string(&header->cursor);
    if (gguf_check_cursor(header, error) < 0)
        return -1;
    if (read_description(row, header, error) < 0)
        return fail_within(error, "tensor '%.*s'", BYTES_ARG(row->name));
    return 0;
}

/* Checks the whole table, and leaves the cursor at its end. */
static int find_data(uint64_t *data_start, uint64_t *data_end, struct gguf_header *header,
                     ztfs_error *error)
{
    AUTO_EXTENTS struct extents extents = {0};
    bool sizes_known = true;
    for (uint64_t i = 0; i < header->tensor_count; i++) {
        struct tensor_row row;
        /* Of an unknown type, it is at least known where it starts. */
        if (read_row(&row, header, error) < 0 ||
            extents_add(&extents, row.offset, row.offset + (row.type ? row.size : 1), error) < 0)
            return -1;
        sizes_known &= row.type != NULL;
    }
    *data_start = divide_up(header->cursor.position, header->alignment) * header->alignment;
    extents_shift(&extents, *data_start);
    *data_end = sizes_known ? max_u64(extents.end, *data_start) : header->file->size;
    return extents_check_disjoint(&extents, header->file->size, error);
}

static void put_block_attributes(struct buffer *out, const struct ggml_type *type)
{
    cbor_put_string(out, "elems_per_block");
    cbor_put_uint(out, type->elems_per_block);
    cbor_put_string(out, "block_bytes");
    cbor_put_uint(out, type->block_bytes);
    cbor_end_map(out, 0);
}

static int add_tensor(const struct gguf_header *header, ztfs_model *model,
                      const struct tensor_row *row, uint64_t data_start, ztfs_error *error)
{
    bool big_endian = header->cursor.big_endian;
    if (!row->type)
        return model_skip(model, row->name, error, "ggml type %" PRIu32 " is unknown",
                          row->type_id);
    if (big_endian && !gguf_can_swap(row->type))
        return model_skip(model, row->name, error, "big-endian %s blocks are not supported",
                          row->type->name);

    /* An empty tensor may lie in padding that was never written. */
    uint64_t start = min_u64(data_start + row->offset, header->file->size);
    ztfs_storage *storage = storage_raw(model, header->file, start, row->size, error);
    if (storage && big_endian)
        storage = gguf_swap(model, storage, row->type, error);
    if (!storage)
        return -1;

    AUTO_BUFFER struct buffer attributes = {0};
    if (row->type->layout)
        put_block_attributes(&attributes, row->type);
    if (attributes.failed)
        return fail_memory(error);
    struct tensor tensor = {
        .name = row->name,
        .shape = row->shape,
        .rank = row->rank,
        .dtype = row->type->dtype,
        .layout = row->type->layout,
        .attributes = buffer_bytes(&attributes),
        .storage = storage,
    };
    return model_add_tensor(model, &tensor, error);
}

int gguf_read_tensors(struct gguf_header *header, ztfs_model *model, ztfs_error *error)
{
    if (header->cursor.big_endian && model_reinterpret(model, "big-endian data", error) < 0)
        return -1;
    uint64_t table_start = header->cursor.position;
    uint64_t data_start, data_end;
    if (find_data(&data_start, &data_end, header, error) < 0)
        return -1;
    cursor_seek(&header->cursor, table_start);
    for (uint64_t i = 0; i < header->tensor_count; i++) {
        struct tensor_row row;
        if (read_row(&row, header, error) < 0 ||
            add_tensor(header, model, &row, data_start, error) < 0)
            return -1;
    }
    uint64_t padded_end = divide_up(data_end, header->alignment) * header->alignment;
    return model_skip_rest(model, header->file, padded_end, "the last tensor", error);
}
