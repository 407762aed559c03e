/* From the description of a dense tensor to its bytes, and into the model. */
#include "checkpoint.h"

bool read_sizes(uint64_t out[ZTFS_MAX_RANK], size_t *count, const struct py *sizes)
{
    if (py_is_call_of(sizes, "torch", "Size"))
        sizes = py_item(sizes->object->arguments, 0);
    *count = py_length(sizes);
    bool valid = (py_is(sizes, PY_TUPLE) || py_is(sizes, PY_LIST)) && *count <= ZTFS_MAX_RANK;
    for (size_t i = 0; valid && i < *count; i++)
        valid = py_size(py_item(sizes, i), &out[i]);
    return valid;
}

static ztfs_storage *gather(ztfs_model *model, const struct view *view, ztfs_error *error)
{
    size_t width = ztfs_dtype_width(view->dtype->dtype);
    bool reordered = false;
    ztfs_storage *bytes =
        storage_strided(model, view->bytes, view->dtype->size, view->offset, view->shape,
                        view->strides, view->rank, &reordered, error);
    if (!bytes || bytes->size == 0)
        return bytes;
    if (reordered && model_reinterpret(model, "non-contiguous strides", error) < 0)
        return NULL;
    if (view->big_endian && width > 1) {
        if (model_reinterpret(model, "big-endian data", error) < 0)
            return NULL;
        bytes = storage_byteswap(model, bytes, width, error);
    }
    if (bytes && (view->conjugated || view->negated)) {
        if (model_reinterpret(model, "a conjugated or negated view", error) < 0)
            return NULL;
        bytes = storage_negate(model, bytes, width, view->negated,
                               view->negated != view->conjugated, error);
    }
    return bytes;
}

int torch_view_gather(struct checkpoint *checkpoint, struct view *view)
{
    view->bytes = gather(checkpoint->model, view, checkpoint->error);
    return view->bytes ? 0 : -1;
}

int torch_view_add(struct checkpoint *checkpoint, ztfs_bytes name, struct view *view)
{
    /* PyTorch counts pairs of 4-bit floats along the last dimension. */
    if (same_text(view->dtype->type, "f4_e2m1")) {
        if (view->rank == 0)
            view->shape[view->rank++] = 1;
        view->shape[view->rank - 1] *= 2;
    }
    struct tensor tensor = {.name = name,
                            .shape = view->shape,
                            .rank = view->rank,
                            .dtype = view->dtype->dtype,
                            .type = view->dtype->type,
                            .attributes = view->attributes,
                            .storage = view->bytes};
    return model_add_tensor(checkpoint->model, &tensor, checkpoint->error);
}
