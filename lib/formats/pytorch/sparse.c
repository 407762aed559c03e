/*
 * A sparse tensor is _rebuild_sparse_tensor(layout, data), where the data is
 *
 *     (indices, values, shape, [coalesced])       in COO, with one row of indices for each axis
 *     (row starts, columns, values, shape)        in CSR
 *
 * Those tensors are byte for byte the parts of .zt's layouts, whose indices are unsigned.
 */
#include "checkpoint.h"
#include "model/profiles.h"

#define MAX_PARTS 3

/* Repeats are sought in so many times the file's size, since tensors can share their indices. */
#define SEARCH_PER_FILE_BYTE 8

static const struct sparse_layout {
    const char *name, *shown_as;
    size_t part_count;
    struct {
        const char *role;
        size_t item, rank;
    } parts[MAX_PARTS];
} layouts[] = {
    {"torch.sparse_coo", LAYOUT_COO, 2, {{"coords", 0, 2}, {"values", 1, 1}}},
    {"torch.sparse_csr", LAYOUT_CSR, 3, {{"indices", 1, 1}, {"indptr", 0, 1}, {"values", 2, 1}}},
};

static const struct sparse_layout *find_layout(const struct py *value)
{
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        if (py_is_call_of(value, "torch.serialization", "_get_layout") &&
            py_is_text(py_item(value->object->arguments, 0), layouts[i].name))
            return &layouts[i];
    return NULL;
}

static int read_part(struct checkpoint *checkpoint, ztfs_part *part, const struct py *value,
                     size_t rank, bool of_indices)
{
    struct view view = {0};
    int result = tensor_read(checkpoint, &view, value);
    if (result != 0)
        return result < 0 ? -1 : fail(checkpoint->error, EINVAL, "made of %s", view.obstacle);
    if (view.rank != rank)
        return fail(checkpoint->error, EINVAL, "a sparse tensor with dense or batch dimensions");
    part->dtype = view.dtype->dtype;
    part->type = view.dtype->type;
    part->nbytes = view.bytes->size;
    part->storage = view.bytes;
    if (of_indices && (part->dtype == ZTFS_I32 || part->dtype == ZTFS_I64))
        part->dtype = part->dtype == ZTFS_I32 ? ZTFS_U32 : ZTFS_U64;
    return 0;
}

/* PyTorch adds up the values of a coordinate that is repeated, which .zt forbids. */
static int check_distinct(struct checkpoint *checkpoint, const ztfs_object *object)
{
    uint64_t size = object->parts[0].nbytes;
    if (!range_within(checkpoint->searched, size, SEARCH_PER_FILE_BYTE * checkpoint->file->size))
        return fail(checkpoint->error, EINVAL, "a sparse tensor that is not coalesced");
    checkpoint->searched += size;
    if (profile_check_indices(object, checkpoint->error) < 0)
        return fail_within(checkpoint->error, "a sparse tensor that is not coalesced");
    return 0;
}

int sparse_add(struct checkpoint *checkpoint, ztfs_bytes name, const struct py *arguments)
{
    ztfs_model *model = checkpoint->model;
    ztfs_error *error = checkpoint->error;
    const struct sparse_layout *layout = find_layout(py_item(arguments, 0));
    const struct py *data = py_item(arguments, 1);
    if (!layout)
        return fail(error, EINVAL, "a sparse tensor that is neither COO nor CSR");
    uint64_t shape[ZTFS_MAX_RANK];
    ztfs_part parts[MAX_PARTS] = {0};
    ztfs_object object = {.name = model_text(model, name),
                          .layout = layout->shown_as,
                          .shape = shape,
                          .parts = parts,
                          .part_count = layout->part_count};
    if (!read_sizes(shape, &object.rank, py_item(data, layout->part_count)))
        return fail(error, EINVAL, "a sparse tensor whose shape is malformed");
    for (size_t i = 0; i < layout->part_count; i++) {
        parts[i].role = layout->parts[i].role;
        if (read_part(checkpoint, &parts[i], py_item(data, layout->parts[i].item),
                      layout->parts[i].rank, i + 1 < layout->part_count) < 0)
            return -1;
    }
    if (profile_check(&object, error) < 0)
        return fail_within(error, "a sparse tensor that .zt cannot express");
    const struct py *coalesced = py_item(data, 3);
    if (same_text(object.layout, LAYOUT_COO) &&
        !(py_is(coalesced, PY_BOOL) && coalesced->integer) &&
        check_distinct(checkpoint, &object) < 0)
        return -1;

    object.shape = model_copy(model, shape, object.rank * sizeof *shape);
    object.parts = model_copy(model, parts, object.part_count * sizeof *parts);
    const ztfs_object *kept = model_copy(model, &object, sizeof object);
    if (!kept || !object.name || !object.shape || !object.parts)
        return fail_memory(error);
    return model_add_object(model, kept, error);
}
