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
#include "model/imports.h"

/* The flags that are known are two; devices outside PyTorch's own tree add a few of their own. */
#define MAX_FLAGS 64

/* The pickles that precede an embedded storage's elements take some 300 bytes. */
#define EMBEDDED_HEAD KIB

enum form {
    GEOMETRY,       /* in the arguments */
    TYPED_GEOMETRY, /* the same, with a dtype */
    STATE_GEOMETRY, /* in the state */
    WRAPPED_TENSOR, /* (tensor, requires_grad, hooks, [state]) */
    WRAPPED_CALL,   /* (function, class, arguments, state) */
    NOT_SHOWN,

    /* Release 0.1.0 skipped these, so a fault in one is no reason to refuse the file. */
    OWN_GEOMETRY,  /* ([class], storage, offset, ...) */
    NAMED_ARRAY,   /* ((name, array),), as PaddlePaddle writes its tensors */
    WRAPPED_ARRAY, /* (function, arguments, state, ...) */
    ARRAY_STATE,
    ARRAY_BUFFER,
    QUANTIZED,
    SPARSE,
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
    {"torch._utils", "_rebuild_sparse_tensor", SPARSE, NULL},
    {"torch._utils", "_rebuild_sparse_csr_tensor", SPARSE, NULL},
    {"torch._utils", "_rebuild_qtensor", QUANTIZED, NULL},
    {"torch._utils", "_rebuild_meta*", NOT_SHOWN, "a meta tensor, which has no data"},
    {"torch._utils", "_rebuild_nested_tensor", NOT_SHOWN, "a nested tensor"},
    {"torch._utils", "_rebuild_wrapper_subclass", NOT_SHOWN,
     "a tensor subclass whose values only its own code can give"},
    {"torch.*", "_rebuild_*", NOT_SHOWN, "an unknown kind of tensor"},
    {"torch.nn.parameter", "Uninitialized*", NOT_SHOWN, "an uninitialized tensor"},
    {"torch.storage", "_load_from_bytes", NOT_SHOWN, "a storage without a shape"},
    {"numpy*", "*reconstruct", ARRAY_STATE, NULL},
    {"numpy*", "_frombuffer", ARRAY_BUFFER, NULL},
    {"jax.*", "_reconstruct_array", WRAPPED_ARRAY, NULL},
};

/* ---- Recognizing --------------------------------------------------------------------------- */

static bool matches(ztfs_bytes text, const char *pattern)
{
    bool any_start = pattern[0] == '*';
    bool any_end = pattern[strlen(pattern) - 1] == '*';
    size_t fixed = strlen(pattern) - any_start - any_end;
    if (any_start || any_end ? text.size < fixed : text.size != fixed)
        return false;
    return memcmp(text.data + (any_start ? text.size - fixed : 0), pattern + any_start, fixed) == 0;
}

static const struct maker *maker_named(const struct py *callable)
{
    for (size_t i = 0; py_is(callable, PY_GLOBAL) && i < COUNT_OF(makers); i++)
        if (matches(callable->global->module, makers[i].module) &&
            matches(callable->global->name, makers[i].name))
            return &makers[i];
    return NULL;
}

static bool has_geometry_at(const struct py *arguments, size_t first)
{
    const struct py *storage = py_item(arguments, first);
    return (py_is(storage, PY_FOREIGN) ||
            py_is_call_of(storage, "torch.storage", "_load_from_bytes")) &&
           py_is(py_item(arguments, first + 1), PY_INT) &&
           py_is(py_item(arguments, first + 2), PY_TUPLE) &&
           py_is(py_item(arguments, first + 3), PY_TUPLE);
}

static const struct py *named_array(const struct py_object *call)
{
    const struct py *pair = py_item(call->arguments, 0), *array = py_item(pair, 1);
    bool is_pair = py_is_builtin(call->callable, "tuple") && py_length(pair) == 2 &&
                   py_is(py_item(pair, 0), PY_TEXT) && py_is(array, PY_OBJECT);
    const struct maker *maker = is_pair ? maker_named(array->object->callable) : NULL;
    return maker && maker->form == ARRAY_STATE ? array : NULL;
}

/* A subclass may have a function of its own, which is known by taking what PyTorch's would. */
static const struct maker *find_maker(const struct checkpoint *checkpoint,
                                      const struct py_object *call)
{
    static const struct maker wrapper = {.form = WRAPPED_CALL}, own = {.form = OWN_GEOMETRY},
                              pair = {.form = NAMED_ARRAY};
    const struct maker *maker = maker_named(call->callable);
    if (maker || checkpoint->model->as_first_release)
        return maker;
    const struct py *arguments = call->arguments;
    if (py_is(py_item(arguments, 1), PY_GLOBAL) && py_is(py_item(arguments, 2), PY_TUPLE) &&
        maker_named(py_item(arguments, 0)))
        return &wrapper;
    if (has_geometry_at(arguments, py_is(py_item(arguments, 0), PY_GLOBAL)))
        return &own;
    return named_array(call) ? &pair : NULL;
}

bool tensor_recognize(const struct checkpoint *checkpoint, const struct py *value)
{
    return py_is(value, PY_FOREIGN) ||
           (py_is(value, PY_OBJECT) && find_maker(checkpoint, value->object));
}

bool is_claimed_storage(const struct py *value)
{
    if (py_is_call_of(value, "torch.storage", "_load_from_bytes"))
        value = value->object->state;
    return py_is(value, PY_FOREIGN) && ((const struct torch_storage *)value->foreign)->claimed;
}

/* ---- Unwrapping ---------------------------------------------------------------------------- */

/* The innermost call. */
struct core {
    enum form form;
    const char *reason; /* if it is NOT_SHOWN */
    struct py_object call;
    struct attached attached;
};

static void attach(struct attached *attached, struct py *state)
{
    if (py_is(state, PY_OBJECT) || py_entries(state).count > 0 || py_length(state) > 0)
        attached->states[attached->count++] = state;
}

/* Before PyTorch 0.4, a Variable's tensor could be the first of five values of its state. */
static const struct py *wrapped_tensor(const struct py_object *call)
{
    return py_item(py_length(call->state) == 5 ? call->state : call->arguments, 0);
}

/* In Python, setting items or a geometry afterwards would change the values. */
static bool is_altered(const struct py_object *call, enum form form)
{
    return call->entries.count > 0 ||
           (form != STATE_GEOMETRY && form != ARRAY_STATE && py_length(call->state) == 4);
}

static void unwrap(const struct checkpoint *checkpoint, struct core *core, const struct py *value)
{
    *core = (struct core){.form = NOT_SHOWN, .reason = "a storage without a shape"};
    if (!py_is(value, PY_OBJECT))
        return;
    core->reason = "an unknown kind of tensor";
    struct py_object call = *value->object;
    for (int wrappers = 0; wrappers <= MAX_WRAPPERS; wrappers++) {
        const struct maker *maker = find_maker(checkpoint, &call);
        if (!maker || (maker->form != NOT_SHOWN && is_altered(&call, maker->form)))
            return;
        const struct py *arguments = call.arguments;
        if (py_is(call.state, PY_DICT))
            attach(&core->attached, call.state);
        /* What else a function of its own takes is named by position, as in any unknown call. */
        if (!maker->module && maker->form != NAMED_ARRAY)
            attach(&core->attached, call.arguments);
        else if (maker->form == WRAPPED_CALL || maker->form == WRAPPED_TENSOR)
            attach(&core->attached, py_item(arguments, 3));
        if (maker->form == NAMED_ARRAY) {
            call = *named_array(&call)->object;
        } else if (maker->form == WRAPPED_CALL) {
            call = (struct py_object){.callable = py_item(arguments, 0),
                                      .arguments = py_item(arguments, 2)};
        } else if (maker->form == WRAPPED_ARRAY) {
            call = (struct py_object){.callable = py_item(arguments, 0),
                                      .arguments = py_item(arguments, 1),
                                      .state = py_item(arguments, 2)};
        } else if (maker->form != WRAPPED_TENSOR) {
            *core = (struct core){maker->form, maker->reason, call, core->attached};
            return;
        } else if (py_is(wrapped_tensor(&call), PY_OBJECT)) {
            call = *wrapped_tensor(&call)->object;
        } else {
            return;
        }
    }
}

/* ---- Reading ------------------------------------------------------------------------------- */

/* pickle.dump embeds each storage as a legacy file, which is loaded once and kept as the state. */
static struct py *load_embedded(struct checkpoint *checkpoint, struct py_object *call)
{
    if (call->state)
        return call->state;
    ztfs_storage *bytes = payload_bytes(checkpoint, py_item(call->arguments, 0));
    size_t size = bytes ? min_u64(bytes->size, EMBEDDED_HEAD) : 0;
    uint8_t *head = bytes ? py_alloc(&checkpoint->heap, size) : NULL;
    if (!head || storage_read(bytes, head, 0, size, checkpoint->error) < 0)
        return NULL;
    struct cursor in = cursor_over((ztfs_bytes){head, size});
    struct py *first = pickle_load(&checkpoint->heap, &in, NULL, NULL);
    call->state = legacy_is_magic(first) ? legacy_load(checkpoint, &in, bytes) : first;
    imports_of(checkpoint->model)->unread_pickles -= call->state != NULL;
    return call->state;
}

/* Release 0.1.0 read an embedded storage only from plain bytes of a file that is one pickle. */
static bool is_new_embedding(const struct checkpoint *checkpoint, const struct py *call)
{
    return !py_is(py_item(call->object->arguments, 0), PY_BYTES) || checkpoint->zipped;
}

static int read_storage(struct checkpoint *checkpoint, struct view *view,
                        struct torch_storage **out, struct py *value)
{
    view->big_endian = checkpoint->big_endian;
    if (py_is_call_of(value, "torch.storage", "_load_from_bytes")) {
        if (checkpoint->model->as_first_release && is_new_embedding(checkpoint, value))
            return cannot_show(view, "its bytes are encoded within the pickle");
        if (!(value = load_embedded(checkpoint, value->object)))
            return -1;
        view->big_endian = false;
    }
    if (!py_is(value, PY_FOREIGN))
        return cannot_show(view, "a tensor without a storage");
    *out = value->foreign;
    (*out)->claimed = true;
    view->bytes = (*out)->bytes;
    return 0;
}

static int read_geometry(struct view *view, struct py *const geometry[4], ztfs_error *error)
{
    size_t stride_count;
    bool valid = read_sizes(view->shape, &view->rank, geometry[2]);
    if (view->rank > ZTFS_MAX_RANK)
        return fail(error, EINVAL, "rank %zu is past the limit of %d", view->rank, ZTFS_MAX_RANK);
    if (!valid || !read_sizes(view->strides, &stride_count, geometry[3]) ||
        stride_count != view->rank || !py_size(geometry[1], &view->offset))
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

static int read_plain(struct checkpoint *checkpoint, struct view *view, const struct core *core)
{
    enum form form = core->form;
    const struct py *values = form == STATE_GEOMETRY ? core->call.state : core->call.arguments;
    struct py *at[8];
    for (size_t i = 0; i < COUNT_OF(at); i++)
        at[i] = py_item(values, i + (form == OWN_GEOMETRY && !has_geometry_at(values, 0)));
    struct torch_storage *storage;
    int result = read_storage(checkpoint, view, &storage, at[0]);
    if (result != 0)
        return result;
    view->dtype = form == TYPED_GEOMETRY ? torch_dtype_named(at[6]) : storage->dtype;
    if (!view->dtype || view->dtype->use != (form == QUANTIZED ? DTYPE_QUANTIZED : DTYPE_PLAIN) ||
        (form == OWN_GEOMETRY && strstr(view->dtype->storage_class, "Untyped")))
        return cannot_show(view, "a tensor of a type that has no counterpart");
    if (read_geometry(view, at, checkpoint->error) < 0)
        return -1;
    /* Before PyTorch 0.4 there were no scalars, and no dimensions meant no elements. */
    if (view->rank == 0 && py_length(values) == 4 && storage->size == 0)
        view->rank = 1;
    return form == QUANTIZED ? 0 : read_flags(view, at[form == TYPED_GEOMETRY ? 7 : 6]);
}

static int read_core(struct checkpoint *checkpoint, struct view *view, const struct core *core)
{
    if (core->form == NOT_SHOWN)
        return cannot_show(view, core->reason);
    int result = core->form == ARRAY_STATE ? ndarray_from_state(checkpoint, view, core->call.state)
                 : core->form == ARRAY_BUFFER
                     ? ndarray_from_buffer(checkpoint, view, core->call.arguments)
                     : read_plain(checkpoint, view, core);
    return result == 0 ? torch_view_gather(checkpoint, view) : result;
}

int tensor_read(struct checkpoint *checkpoint, struct view *view, const struct py *value)
{
    struct core core;
    unwrap(checkpoint, &core, value);
    if (core.form == SPARSE || core.form == QUANTIZED)
        return cannot_show(view, "a sparse or quantized tensor");
    return read_core(checkpoint, view, &core);
}

static int add_core(struct checkpoint *checkpoint, ztfs_bytes name, const struct core *core)
{
    if (core->form == SPARSE)
        return sparse_add(checkpoint, name, core->call.arguments);
    struct view view = {0};
    int result = read_core(checkpoint, &view, core);
    if (result == SKIPPED)
        return model_skip(checkpoint->model, name, checkpoint->error, "%s", view.obstacle);
    if (result < 0)
        return -1;
    if (core->form == QUANTIZED)
        return quantized_add(checkpoint, name, &view, py_item(core->call.arguments, 4));
    return torch_view_add(checkpoint, name, &view);
}

int tensor_add(struct checkpoint *checkpoint, ztfs_bytes name, const struct py *value, bool lenient,
               struct attached *attached)
{
    struct core core;
    unwrap(checkpoint, &core, value);
    *attached = core.attached;
    if (core.form > NOT_SHOWN && checkpoint->model->as_first_release)
        core = (struct core){.form = NOT_SHOWN, .reason = "a kind that was not yet known"};
    if (add_core(checkpoint, name, &core) == 0)
        return 0;
    const ztfs_error cause = *checkpoint->error;
    if ((lenient || core.form > NOT_SHOWN) && cause.code == EINVAL)
        return model_skip(checkpoint->model, name, checkpoint->error, "%s", cause.message);
    return fail_within(checkpoint->error, "tensor '%.*s'", BYTES_ARG(name));
}
