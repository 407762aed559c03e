/*
 * A quantized tensor is _rebuild_qtensor(storage, offset, shape, strides, scheme, ...), where the
 * scheme is one of
 *
 *     (torch.per_tensor_affine, scale, zero point)                  two numbers
 *     (torch.per_channel_affine, scales, zero points, axis)         two tensors, or once two lists
 *
 * It is shown as its integers, with NAME.q_scale and NAME.q_zero_point beside them.
 */
#include "checkpoint.h"
#include "encoding/cbor.h"

static int read_numbers(struct checkpoint *checkpoint, struct view *view, struct py *value,
                        enum py_kind kind)
{
    struct py_list numbers = py_is(value, PY_LIST) ? value->list : (struct py_list){&value, 1, 1};
    if (py_charge(&checkpoint->heap, numbers.count * sizeof(int64_t)) < 0)
        return -1;
    AUTO_BUFFER struct buffer bytes = {0};
    for (size_t i = 0; i < numbers.count; i++) {
        if (!py_is(numbers.at[i], kind))
            return fail(checkpoint->error, EINVAL, "a quantized tensor with malformed scales");
        buffer_put(&bytes, &numbers.at[i]->integer, sizeof(int64_t)); /* or the real */
    }
    if (bytes.failed)
        return fail_memory(checkpoint->error);
    view->dtype = torch_dtype_called(bytes_of(kind == PY_FLOAT ? "float64" : "int64"));
    view->rank = py_is(value, PY_LIST);
    view->shape[0] = numbers.count;
    view->bytes = storage_memory(checkpoint->model, buffer_bytes(&bytes), checkpoint->error);
    return view->bytes ? 0 : -1;
}

static int read_factors(struct checkpoint *checkpoint, struct view *view, struct py *value,
                        enum py_kind kind)
{
    int result = py_is(value, PY_OBJECT) ? tensor_read(checkpoint, view, value)
                                         : read_numbers(checkpoint, view, value, kind);
    return result == SKIPPED ? fail(checkpoint->error, EINVAL, "scaled by %s", view->obstacle)
                             : result;
}

static int add_beside(struct checkpoint *checkpoint, ztfs_bytes name, const char *suffix,
                      struct view *view)
{
    AUTO_BUFFER struct buffer longer = {0};
    buffer_put(&longer, name.data, name.size);
    buffer_printf(&longer, ".%s", suffix);
    return longer.failed ? fail_memory(checkpoint->error)
                         : torch_view_add(checkpoint, buffer_bytes(&longer), view);
}

int quantized_add(struct checkpoint *checkpoint, ztfs_bytes name, struct view *integers,
                  const struct py *scheme)
{
    const struct py *kind = py_item(scheme, 0);
    AUTO_BUFFER struct buffer attributes = {0};
    uint64_t axis;
    if (py_is_global(kind, "torch", "per_channel_affine") ||
        py_is_global(kind, "torch", "per_channel_affine_float_qparams")) {
        if (!py_size(py_item(scheme, 3), &axis) || axis >= integers->rank)
            return fail(checkpoint->error, EINVAL, "a quantized tensor with a malformed axis");
        cbor_put_string(&attributes, "q_axis");
        cbor_put_uint(&attributes, axis);
        cbor_end_map(&attributes, 0);
    } else if (!py_is_global(kind, "torch", "per_tensor_affine")) {
        return fail(checkpoint->error, EINVAL, "a quantized tensor of an unknown scheme");
    }
    if (attributes.failed)
        return fail_memory(checkpoint->error);
    integers->attributes = buffer_bytes(&attributes);

    struct view scales = {0}, zero_points = {0};
    if (read_factors(checkpoint, &scales, py_item(scheme, 1), PY_FLOAT) < 0 ||
        read_factors(checkpoint, &zero_points, py_item(scheme, 2), PY_INT) < 0 ||
        torch_view_add(checkpoint, name, integers) < 0 ||
        add_beside(checkpoint, name, "q_scale", &scales) < 0)
        return -1;
    return add_beside(checkpoint, name, "q_zero_point", &zero_points);
}
