/*
 * A pickled NumPy array is one of
 *
 *     _reconstruct(...), with the state ([version], shape, dtype, in Fortran order, bytes)
 *     _frombuffer(bytes, dtype, shape, order, [axes])                      from protocol 5 on
 *
 * The order is "C", "F" or "K". With "K", the array is that shape transposed by `axes`. A dtype is
 * numpy.dtype("f4", ...) with the byte order second in its state. For a type that a package adds,
 * such as ml_dtypes.bfloat16, that class stands in place of the code.
 */
#include "checkpoint.h"

static int read_dtype(struct view *view, const struct py *dtype)
{
    if (py_is_call_of(dtype, "numpy", "dtype")) {
        const struct py *code = py_item(dtype->object->arguments, 0);
        view->dtype = torch_dtype_of_numpy(code);
        view->big_endian = py_is_text(py_item(dtype->object->state, 1), ">");
    }
    return view->dtype ? 0 : cannot_show(view, "a NumPy array of something other than numbers");
}

/* A size that overflows is refused when the view is gathered. Returns the number of elements. */
static uint64_t set_strides(struct view *view, bool fortran_order)
{
    uint64_t stride = 1;
    for (size_t i = 0; i < view->rank; i++) {
        size_t axis = fortran_order ? i : view->rank - 1 - i;
        view->strides[axis] = stride;
        stride *= view->shape[axis];
    }
    return stride;
}

static bool transpose(struct view *view, const struct py *axes)
{
    const struct view stored = *view;
    uint64_t seen = 0, axis;
    for (size_t i = 0; i < view->rank; i++) {
        if (!py_size(py_item(axes, i), &axis) || axis >= view->rank || seen >> axis & 1)
            return false;
        seen |= UINT64_C(1) << axis;
        view->shape[i] = stored.shape[axis];
        view->strides[i] = stored.strides[axis];
    }
    return py_length(axes) == view->rank;
}

static int read_array(struct checkpoint *checkpoint, struct view *view, const struct py *dtype,
                      const struct py *shape, bool fortran_order, const struct py *bytes)
{
    if (read_dtype(view, dtype) == SKIPPED)
        return SKIPPED;
    if (!read_sizes(view->shape, &view->rank, shape))
        return fail(checkpoint->error, EINVAL, "a NumPy array whose shape is malformed");
    uint64_t count = set_strides(view, fortran_order);
    view->bytes = payload_bytes(checkpoint, bytes);
    if (!view->bytes)
        return -1;
    if (view->bytes->size != count * view->dtype->size)
        return fail(checkpoint->error, EINVAL, "a NumPy array whose bytes do not fit its shape");
    return 0;
}

int ndarray_from_state(struct checkpoint *checkpoint, struct view *view, const struct py *state)
{
    if (!py_is(state, PY_TUPLE) || py_length(state) < 4 || py_length(state) > 5)
        return cannot_show(view, "a NumPy array of a subclass with a state of its own");
    struct py *const *at = state->list.at + py_length(state) - 4;
    bool fortran_order = (py_is(at[2], PY_BOOL) || py_is(at[2], PY_INT)) && at[2]->integer;
    return read_array(checkpoint, view, at[1], at[0], fortran_order, at[3]);
}

int ndarray_from_buffer(struct checkpoint *checkpoint, struct view *view,
                        const struct py *arguments)
{
    const struct py *order = py_item(arguments, 3);
    int result = read_array(checkpoint, view, py_item(arguments, 1), py_item(arguments, 2),
                            py_is_text(order, "F"), py_item(arguments, 0));
    if (result != 0 || py_is_text(order, "C") || py_is_text(order, "F"))
        return result;
    if (!py_is_text(order, "K") || !transpose(view, py_item(arguments, 4)))
        return fail(checkpoint->error, EINVAL, "a NumPy array whose order is malformed");
    return 0;
}
