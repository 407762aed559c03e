/* Some elements of one tensor, perhaps as f32, for a program that wants them as an array. */
#include "floats.h"
#include "model/types.h"

static ztfs_storage *gather(ztfs_model *model, ztfs_storage *all, size_t width,
                            const ztfs_object *object, const ztfs_range *ranges, uint64_t *shape,
                            ztfs_error *error)
{
    uint64_t strides[ZTFS_MAX_RANK], first = 0, stride = 1;
    for (size_t axis = object->rank; axis-- > 0;) {
        uint64_t size = object->shape[axis], span;
        ztfs_range range = ranges ? ranges[axis] : (ztfs_range){0, size, 1};
        if (range.count > 0 && (!checked_mul(&span, range.count - 1, range.step) ||
                                range.first >= size || span >= size - range.first)) {
            ztfs_error_set(error, ERANGE, "the range of axis %zu reaches past its end", axis);
            return NULL;
        }
        shape[axis] = range.count;
        first += range.count > 0 ? range.first * stride : 0;
        strides[axis] = range.count > 1 ? range.step * stride : stride;
        stride *= size;
    }
    bool reordered;
    return storage_strided(model, all, width, first, shape, strides, object->rank, &reordered,
                           error);
}

static int add_selected(ztfs_model *model, const ztfs_object *object, const ztfs_range *ranges,
                        bool as_f32, ztfs_error *error)
{
    const ztfs_part *part = object->parts;
    const struct logical_type *type = logical_type_find(part->type);
    if (as_f32 ? !codec_of(object) : !is_dense(object) || (part->type && (!type || type->bits < 8)))
        return fail(error, ENOTSUP,
                    as_f32 ? "it does not hold floats that ztfs can read"
                           : "its elements are not dense, or not whole bytes");
    uint64_t shape[ZTFS_MAX_RANK];
    struct tensor tensor = {.name = bytes_of(object->name),
                            .shape = shape,
                            .rank = object->rank,
                            .dtype = as_f32 ? ZTFS_F32 : part->dtype,
                            .type = as_f32 ? NULL : part->type};
    size_t width = tensor.type ? type->bits / 8 : ztfs_dtype_width(tensor.dtype);
    ztfs_storage *all = as_f32 ? storage_values(model, object, error) : part->storage;
    if (!all || !(tensor.storage = gather(model, all, width, object, ranges, shape, error)))
        return -1;
    return model_add_tensor(model, &tensor, error);
}

int ztfs_select(ztfs_model **out, ztfs_model *model, const ztfs_object *object,
                const ztfs_range *ranges, bool as_f32, ztfs_error *error)
{
    ztfs_model *selected = model_derive(model, error);
    if (!selected)
        return -1;
    selected->info.target = NULL;
    if (add_selected(selected, object, ranges, as_f32, error) || model_finish(selected, error)) {
        ztfs_close(selected);
        return fail_within(error, "%s: '%.200s'", model->info.entry, object->name);
    }
    *out = selected;
    return 0;
}
