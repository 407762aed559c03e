/*
 * The calls that stand for a tensor. All releases come down to one geometry,
 *
 *     (storage, offset, shape, strides)        offset and strides count elements
 *
 * which is the arguments of _rebuild_tensor, or the state of a torch.FloatTensor in the oldest.
 * _rebuild_tensor_v2 adds (requires_grad, hooks, [flags]), and _v3 (requires_grad, hooks, dtype,
 * [flags]) over a storage of bytes. Parameters and subclasses wrap such a call in another.
 */
#include "checkpoint.h"

/* A Parameter of a subclass takes two. Wrappers can form a cycle. */
#define MAX_WRAPPERS 8

/* The flags that are known are two; devices outside PyTorch's own tree add a few of their own. */
#define MAX_FLAGS 64

enum form {
    GEOMETRY,       /* in the arguments */
    TYPED_GEOMETRY, /* the same, with a dtype */
    STATE_GEOMETRY, /* in the state */
    WRAPPED_TENSOR, /* (tensor, ...) */
    WRAPPED_CALL,   /* (function, class, arguments, state) */
    NOT_SHOWN,
};

/* The first row that matches counts. A "*" at either end of a name matches anything. */
static const struct maker {
    const char *module;
    const char *name;
    enum form form;
    const char *reason;
} makers[] = {
    {"torch._utils", "_rebuild_tensor_v2", GEOMETRY, NULL},
    {"torch._utils", "_rebuild_tensor_v3", TYPED_GEOMETRY, NULL},
    {"torch._utils", "_rebuild_tensor", GEOMETRY, NULL},
    {"torch._utils", "_rebuild_parameter", WRAPPED_TENSOR, NULL},
    {"torch._utils", "_rebuild_parameter_with_state", WRAPPED_TENSOR, NULL},
    {"torch._utils", "_rebuild_device_tensor_from_cpu_tensor", WRAPPED_TENSOR, NULL},
    {"torch.nn.parameter", "Parameter", WRAPPED_TENSOR, NULL},
    {"torch.autograd.variable", "Variable", WRAPPED_TENSOR, NULL},
    {"torch._tensor", "_rebuild_from_type*", WRAPPED_CALL, NULL},
    {"torch.tensor", "_rebuild_from_type*", WRAPPED_CALL, NULL},
    {"torch", "*Tensor", STATE_GEOMETRY, NULL},
    {"torch.cuda", "*Tensor", STATE_GEOMETRY, NULL},
    {"torch._utils", "_rebuild_sparse*", NOT_SHOWN, "a sparse tensor"},
    {"torch._utils", "_rebuild_qtensor", NOT_SHOWN, "a quantized tensor"},
    {"torch._utils", "_rebuild_meta*", NOT_SHOWN, "a meta tensor, which has no data"},
    {"torch._utils", "_rebuild_nested_tensor", NOT_SHOWN, "a nested tensor"},
    {"torch._utils", "_rebuild_wrapper_subclass", NOT_SHOWN,
     "a tensor subclass whose values only its own code can give"},
    {"torch.*", "_rebuild_*", NOT_SHOWN, "an unknown kind of tensor"},
    {"torch.nn.parameter", "Uninitialized*", NOT_SHOWN, "an uninitialized tensor"},
    {"torch.storage", "_load_from_bytes", NOT_SHOWN, "a storage without a shape"},
    {"numpy*", "*reconstruct", NOT_SHOWN, "a NumPy array"},
    {"numpy*", "_frombuffer", NOT_SHOWN, "a NumPy array"},
};

/* A tensor on its way into the model. */
struct view {
    const char *obstacle; /* why it cannot be shown; then the rest is unset */
    const struct torch_storage *storage;
    const struct torch_dtype *dtype;
    uint64_t offset;
    uint64_t shape[ZTFS_MAX_RANK];
    uint64_t strides[ZTFS_MAX_RANK];
    size_t rank;
    bool conjugated;
    bool negated;
};

static bool matches(ztfs_bytes text, const char *pattern)
{
    bool any_start = pattern[0] == '*';
    bool any_end = pattern[strlen(pattern) - 1] == '*';
    size_t fixed = strlen(pattern) - any_start - any_end;
    if (any_start || any_end ? text.size < fixed : text.size != fixed)
        return false;
    return memcmp(text.data + (any_start ? text.size - fixed : 0), pattern + any_start, fixed) == 0;
}

static const struct maker *find_maker(const struct py *callable)
{
    for (size_t i = 0; py_is(callable, PY_GLOBAL) && i < COUNT_OF(makers); i++)
        if (matches(callable->global->module, makers[i].module) &&
            matches(callable->global->name, makers[i].name))
            return &makers[i];
    return NULL;
}

bool tensor_recognize(const struct py *value)
{
    return py_is(value, PY_FOREIGN) ||
           (py_is(value, PY_OBJECT) && find_maker(value->object->callable));
}

/* The functions that read a view return 0, -1 after filling the error, or this. */
#define SKIPPED 1

static int cannot_show(struct view *view, const char *reason)
{
    view->obstacle = reason;
    return SKIPPED;
}

/* pickle.dump embeds each storage as a legacy file, which is loaded once and kept as the state. */
static struct py *load_embedded(struct checkpoint *checkpoint, struct py_object *call,
                                ztfs_bytes embedded)
{
    if (call->state)
        return call->state;
    struct cursor in = file_cursor(checkpoint->file);
    in.position = file_offset_of(checkpoint->file, embedded);
    in.size = in.position + embedded.size;
    struct py *first = pickle_load(&checkpoint->heap, &in, NULL, NULL);
    call->state = legacy_is_magic(first) ? legacy_load(checkpoint, &in) : first;
    return call->state;
}

static int read_storage(struct checkpoint *checkpoint, struct view *view, struct py *value)
{
    if (py_is_call_of(value, "torch.storage", "_load_from_bytes")) {
        const struct py *embedded = py_item(value->object->arguments, 0);
        if (!py_is(embedded, PY_BYTES) || !file_holds(checkpoint->file, embedded->text))
            return cannot_show(view, "its bytes are encoded within the pickle; use torch.save");
        value = load_embedded(checkpoint, value->object, embedded->text);
        if (!value)
            return -1;
    }
    if (!py_is(value, PY_FOREIGN))
        return cannot_show(view, "a tensor without a storage");
    view->storage = value->foreign;
    return 0;
}

/* Python 2 pickled a torch.Size as a call. */
static const struct py *as_tuple(const struct py *value)
{
    return py_is_call_of(value, "torch", "Size") ? py_item(value->object->arguments, 0) : value;
}

static int read_geometry(struct view *view, const struct py *geometry, ztfs_error *error)
{
    const struct py *shape = as_tuple(py_item(geometry, 2));
    const struct py *strides = as_tuple(py_item(geometry, 3));
    view->rank = py_length(shape);
    if (view->rank > ZTFS_MAX_RANK)
        return fail(error, EINVAL, "rank %zu is past the limit of %d", view->rank, ZTFS_MAX_RANK);
    bool valid = (py_is(shape, PY_TUPLE) || py_is(shape, PY_LIST)) &&
                 py_length(strides) == view->rank && py_size(py_item(geometry, 1), &view->offset);
    for (size_t i = 0; valid && i < view->rank; i++)
        valid = py_size(py_item(shape, i), &view->shape[i]) &&
                py_size(py_item(strides, i), &view->strides[i]);
    if (!valid)
        return fail(error, EINVAL, "its offset, shape or strides are negative or malformed");
    return 0;
}

/* PyTorch goes by a flag's presence, whatever its value. */
static int read_flags(struct view *view, const struct py *flags)
{
    struct py_list entries = py_entries(flags);
    if (entries.count > 2 * MAX_FLAGS)
        return cannot_show(view, "an unknown kind of tensor");
    for (size_t i = 0; i < entries.count; i += 2) {
        view->conjugated |= py_is_text(entries.at[i], "conj");
        view->negated |= py_is_text(entries.at[i], "neg");
    }
    bool is_float = view->dtype->dtype >= ZTFS_F16;
    if (view->negated && !is_float)
        return cannot_show(view, "a negated view of a type other than a float");
    view->conjugated &= is_float && view->dtype->size > ztfs_dtype_width(view->dtype->dtype);
    return 0;
}

static int read_plain(struct checkpoint *checkpoint, struct view *view, const struct py *arguments,
                      bool typed)
{
    int result = read_storage(checkpoint, view, py_item(arguments, 0));
    if (result != 0)
        return result;
    view->dtype = typed ? torch_dtype_named(py_item(arguments, 6)) : view->storage->dtype;
    if (!view->dtype || !view->dtype->shown)
        return cannot_show(view, "a tensor of a type that has no counterpart");
    if (read_geometry(view, arguments, checkpoint->error) < 0)
        return -1;
    /* Before PyTorch 0.4 there were no scalars, and no dimensions meant no elements. */
    if (view->rank == 0 && py_length(arguments) == 4 && view->storage->size == 0)
        view->rank = 1;
    return read_flags(view, py_item(arguments, typed ? 7 : 6));
}

/* Before PyTorch 0.4, a Variable's tensor could be the first of five values of its state. */
static const struct py *wrapped_tensor(const struct py_object *call)
{
    return py_item(py_length(call->state) == 5 ? call->state : call->arguments, 0);
}

static int read_view(struct checkpoint *checkpoint, struct view *view, const struct py *value)
{
    if (!py_is(value, PY_OBJECT))
        return cannot_show(view, "a storage without a shape");
    struct py_object call = *value->object;
    for (int wrappers = 0; wrappers <= MAX_WRAPPERS; wrappers++) {
        const struct maker *maker = find_maker(call.callable);
        if (!maker)
            break;
        if (maker->form == NOT_SHOWN)
            return cannot_show(view, maker->reason);
        /* In Python, setting items or a geometry afterwards would change the values. */
        if (call.entries.count > 0 || (maker->form != STATE_GEOMETRY && py_length(call.state) == 4))
            break;
        if (maker->form == WRAPPED_CALL)
            call = (struct py_object){.callable = py_item(call.arguments, 0),
                                      .arguments = py_item(call.arguments, 2)};
        else if (maker->form == STATE_GEOMETRY)
            return read_plain(checkpoint, view, call.state, false);
        else if (maker->form != WRAPPED_TENSOR)
            return read_plain(checkpoint, view, call.arguments, maker->form == TYPED_GEOMETRY);
        else if (py_is(wrapped_tensor(&call), PY_OBJECT))
            call = *wrapped_tensor(&call)->object;
        else
            break;
    }
    return cannot_show(view, "an unknown kind of tensor");
}

static ztfs_storage *gather(struct checkpoint *checkpoint, const struct view *view)
{
    ztfs_model *model = checkpoint->model;
    ztfs_error *error = checkpoint->error;
    size_t width = ztfs_dtype_width(view->dtype->dtype);
    bool reordered = false;
    ztfs_storage *bytes =
        storage_strided(model, view->storage->bytes, view->dtype->size, view->offset, view->shape,
                        view->strides, view->rank, &reordered, error);
    if (!bytes || bytes->size == 0)
        return bytes;
    if (reordered && model_reinterpret(model, "non-contiguous strides", error) < 0)
        return NULL;
    if (checkpoint->big_endian && width > 1) {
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

static int add_view(struct checkpoint *checkpoint, ztfs_bytes name, struct view *view)
{
    ztfs_storage *bytes = gather(checkpoint, view);
    if (!bytes)
        return fail_within(checkpoint->error, "tensor '%.*s'", BYTES_ARG(name));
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
                            .storage = bytes};
    return model_add_tensor(checkpoint->model, &tensor, checkpoint->error);
}

int tensor_add(struct checkpoint *checkpoint, ztfs_bytes name, const struct py *value)
{
    struct view view = {0};
    int result = read_view(checkpoint, &view, value);
    if (result < 0)
        return fail_within(checkpoint->error, "tensor '%.*s'", BYTES_ARG(name));
    if (result == SKIPPED)
        return model_skip(checkpoint->model, name, checkpoint->error, "%s", view.obstacle);
    return add_view(checkpoint, name, &view);
}
