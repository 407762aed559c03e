/*
 * A TensorProto keeps its values in one of three ways: as little-endian bytes in `raw_data`, as the
 * same bytes in a file that `external_data` names, or as numbers in the repeated field for its
 * type. There, every type narrower than 32 bits is widened into `int32_data`, floats as their bits.
 * Types of 4 bits are packed in all three, two to a byte, with the first in the low bits.
 */
#include "tensor.h"

#include "model/types.h"
#include "onnx.pb-c.h"
#include "repeated.h"

enum { FLOAT_DATA = 4, INT32_DATA = 5, INT64_DATA = 7, RAW_DATA = 9 };
enum { DOUBLE_DATA = 10, UINT64_DATA = 11 };
enum { LOCATION_EXTERNAL = 1 };
enum { SPARSE_VALUES = 1 };
enum { ATTRIBUTE_NAME = 1, ATTRIBUTE_TENSOR = 5, ATTRIBUTE_REFERENCE = 21 };

/* ONNX's own threshold for moving a tensor to external data. Below it are shapes and the like. */
#define SMALL_CONSTANT KIB

static const struct data_type {
    uint32_t field;
    ztfs_dtype dtype;
    const char *type;
    const char *layout; /* of 4-bit integers, for which .zt has no type */
    const char *unsupported;
} data_types[] = {
    [1] = {FLOAT_DATA, .dtype = ZTFS_F32},
    [2] = {INT32_DATA, .dtype = ZTFS_U8},
    [3] = {INT32_DATA, .dtype = ZTFS_I8},
    [4] = {INT32_DATA, .dtype = ZTFS_U16},
    [5] = {INT32_DATA, .dtype = ZTFS_I16},
    [6] = {INT32_DATA, .dtype = ZTFS_I32},
    [7] = {INT64_DATA, .dtype = ZTFS_I64},
    [8] = {.unsupported = "strings"},
    [9] = {INT32_DATA, ZTFS_U8, .type = "bool"},
    [10] = {INT32_DATA, .dtype = ZTFS_F16},
    [11] = {DOUBLE_DATA, .dtype = ZTFS_F64},
    [12] = {UINT64_DATA, .dtype = ZTFS_U32},
    [13] = {UINT64_DATA, .dtype = ZTFS_U64},
    [14] = {FLOAT_DATA, ZTFS_F32, .type = "complex64"},
    [15] = {DOUBLE_DATA, ZTFS_F64, .type = "complex128"},
    [16] = {INT32_DATA, .dtype = ZTFS_BF16},
    [17] = {INT32_DATA, ZTFS_U8, .type = "f8_e4m3fn"},
    [18] = {INT32_DATA, ZTFS_U8, .type = "f8_e4m3fnuz"},
    [19] = {INT32_DATA, ZTFS_U8, .type = "f8_e5m2"},
    [20] = {INT32_DATA, ZTFS_U8, .type = "f8_e5m2fnuz"},
    [21] = {INT32_DATA, ZTFS_U8, .layout = "onnx.uint4/1"},
    [22] = {INT32_DATA, ZTFS_U8, .layout = "onnx.int4/1"},
    [23] = {INT32_DATA, ZTFS_U8, .type = "f4_e2m1"},
    [24] = {INT32_DATA, ZTFS_U8, .type = "f8_e8m0"},
    [25] = {.unsupported = "2-bit integers"},
    [26] = {.unsupported = "2-bit integers"},
};

static int parse_size(uint64_t *out, const ZtfsOnnx__Entry *entry, ztfs_error *error)
{
    ztfs_bytes text = bytes_from(entry->value);
    bool valid = text.size > 0;
    *out = 0;
    for (size_t i = 0; valid && i < text.size; i++)
        valid = text.data[i] >= '0' && text.data[i] <= '9' && checked_mul(out, *out, 10) &&
                checked_add(out, *out, text.data[i] - '0');
    if (valid)
        return 0;
    return fail(error, EINVAL, "the %.*s of its external data, '%.*s', is no size or overflows",
                BYTES_ARG(bytes_from(entry->key)), BYTES_ARG(text));
}

static int locate_external(struct tensor *tensor, ztfs_model *model, struct file *file,
                           const ZtfsOnnx__Tensor *description, uint64_t nbytes, ztfs_error *error)
{
    ztfs_bytes location = {0};
    uint64_t offset = 0, length = 0;
    for (size_t i = 0; i < description->n_external_data; i++) {
        const ZtfsOnnx__Entry *entry = description->external_data[i];
        ztfs_bytes key = bytes_from(entry->key);
        if (bytes_are(key, "location"))
            location = bytes_from(entry->value);
        if ((bytes_are(key, "offset") && parse_size(&offset, entry, error) != 0) ||
            (bytes_are(key, "length") && parse_size(&length, entry, error) != 0))
            return -1;
    }
    if (location.size == 0)
        return fail(error, EINVAL, "its external data has no location");
    if (model_reinterpret(model, "external data", error) != 0)
        return -1;
    struct file *data = model_open_sibling(model, file, location, error);
    if (!data)
        return -1;
    tensor->storage = storage_raw(model, data, offset, length > 0 ? length : nbytes, error);
    return tensor->storage ? 0 : fail_within(error, "%s", data->path);
}

static int locate_inline(struct tensor *tensor, ztfs_model *model, struct file *file,
                         ztfs_bytes message, uint32_t number, ztfs_error *error)
{
    struct cursor fields = file_cursor_over(file, message);
    ztfs_bytes raw = {0};
    while (next_bytes(&fields, RAW_DATA, &raw))
        continue; /* the last one counts */
    if (check_message(&fields, "its raw data", error) != 0)
        return -1;
    struct repeated_field field = {
        .number = number,
        .type = number == FLOAT_DATA    ? WIRE_FIXED32
                : number == DOUBLE_DATA ? WIRE_FIXED64
                                        : WIRE_VARINT,
        .width = ztfs_dtype_width(tensor->dtype),
        .as_bool = same_text(tensor->type, "bool"),
    };
    tensor->storage = raw.size > 0
                          ? storage_raw(model, file, file_offset_of(file, raw), raw.size, error)
                          : storage_repeated(model, file, message, field, error);
    return tensor->storage ? 0 : -1;
}

static int read_shape(uint64_t *shape, uint64_t *nbytes, const struct data_type *type,
                      const ZtfsOnnx__Tensor *description, ztfs_error *error)
{
    uint64_t elements;
    if (description->n_dims > ZTFS_MAX_RANK)
        return fail(error, EINVAL, "rank %zu is over the limit of %d", description->n_dims,
                    ZTFS_MAX_RANK);
    for (size_t i = 0; i < description->n_dims; i++) {
        if (description->dims[i] < 0)
            return fail(error, EINVAL, "its shape has a negative dimension");
        shape[i] = description->dims[i];
    }
    if (!shape_elements(&elements, shape, description->n_dims) ||
        !elements_size(nbytes, type->dtype, type->type, elements))
        return fail(error, EINVAL, "its shape overflows");
    if (type->layout)
        *nbytes = divide_up(elements, 2);
    return 0;
}

/* Counts a skipped tensor's external data among the model's files, so that it can be compared. */
static void open_skipped_data(ztfs_model *model, const struct file *file,
                              const ZtfsOnnx__Tensor *description)
{
    if (description->data_location != LOCATION_EXTERNAL || model->as_first_release)
        return;
    ztfs_error ignored;
    for (size_t i = 0; i < description->n_external_data; i++)
        if (bytes_are(bytes_from(description->external_data[i]->key), "location"))
            model_open_sibling(model, file, bytes_from(description->external_data[i]->value),
                               &ignored);
}

static int add_described(ztfs_model *model, struct file *file, ztfs_bytes message, ztfs_bytes name,
                         const ZtfsOnnx__Tensor *description, ztfs_error *error)
{
    uint32_t code = description->data_type;
    const struct data_type *type = &data_types[code < COUNT_OF(data_types) ? code : 0];
    if (type->layout && model->as_first_release)
        return model_skip(model, name, error, "a tensor of 4-bit integers");
    if (type->field == 0 || description->has_segment)
        open_skipped_data(model, file, description);
    if (type->unsupported)
        return model_skip(model, name, error, "a tensor of %s", type->unsupported);
    if (type->field == 0)
        return model_skip(model, name, error, "unknown data type %d", description->data_type);
    if (description->has_segment)
        return model_skip(model, name, error, "only a segment of a tensor");

    uint64_t shape[ZTFS_MAX_RANK], nbytes;
    struct tensor tensor = {
        name, shape, description->n_dims, type->dtype, .type = type->type, .layout = type->layout};
    if (read_shape(shape, &nbytes, type, description, error) != 0 ||
        (description->data_location == LOCATION_EXTERNAL
             ? locate_external(&tensor, model, file, description, nbytes, error)
             : locate_inline(&tensor, model, file, message, type->field, error)) != 0)
        return fail_within(error, "tensor '%.*s'", BYTES_ARG(name));
    if (tensor.storage->size == 0 && nbytes > 0)
        return model_skip(model, name, error, "the file has its shape but not its values");
    if (tensor.storage->size != nbytes)
        return fail(error, EINVAL,
                    "tensor '%.*s': its shape needs %" PRIu64 " bytes, but it has %" PRIu64,
                    BYTES_ARG(name), nbytes, tensor.storage->size);
    return model_add_tensor(model, &tensor, error);
}

int onnx_add_tensor(ztfs_model *model, struct file *file, ztfs_bytes message,
                    const ztfs_bytes *name, ztfs_error *error)
{
    AUTO_DESCRIPTION ZtfsOnnx__Tensor *description =
        decode_description(&ztfs_onnx__tensor__descriptor, file, message, "a tensor", error);
    if (!description)
        return -1;
    return add_described(model, file, message, name ? *name : bytes_from(description->name),
                         description, error);
}

int onnx_skip_sparse(ztfs_model *model, const struct file *file, ztfs_bytes message,
                     ztfs_error *error)
{
    struct cursor fields = file_cursor_over(file, message);
    ztfs_bytes values = bytes_of("");
    next_bytes(&fields, SPARSE_VALUES, &values);
    if (check_message(&fields, "a sparse tensor", error) != 0)
        return -1;
    AUTO_DESCRIPTION ZtfsOnnx__Tensor *description =
        decode_description(&ztfs_onnx__tensor__descriptor, file, values, "a sparse tensor", error);
    if (!description)
        return -1;
    open_skipped_data(model, file, description);
    return model_skip(model, bytes_from(description->name), error, "a sparse tensor");
}

bool onnx_may_be_weight(ztfs_model *model, const struct file *file, ztfs_bytes attribute)
{
    struct cursor fields = file_cursor_over(file, attribute);
    ztfs_bytes value = bytes_of("");
    next_bytes(&fields, ATTRIBUTE_TENSOR, &value);
    ztfs_error ignored; /* a part of the graph is no reason to refuse the weights */
    AUTO_DESCRIPTION ZtfsOnnx__Tensor *description =
        decode_description(&ztfs_onnx__tensor__descriptor, file, value, "a constant", &ignored);
    if (!description || description->data_location != LOCATION_EXTERNAL)
        return attribute.size >= SMALL_CONSTANT;
    open_skipped_data(model, file, description);
    return true;
}

/* The attributes of a Constant that hold bare numbers, and the fields that those are in. */
static const struct bare_constant {
    const char *attribute;
    struct repeated_field field;
    ztfs_dtype dtype;
    size_t rank;
} bare_constants[] = {
    {"value_float", {2, WIRE_FIXED32, 4, false}, ZTFS_F32, 0},
    {"value_int", {3, WIRE_VARINT, 8, false}, ZTFS_I64, 0},
    {"value_floats", {7, WIRE_FIXED32, 4, false}, ZTFS_F32, 1},
    {"value_ints", {8, WIRE_VARINT, 8, false}, ZTFS_I64, 1},
};

static int add_bare_constant(ztfs_model *model, struct file *file, ztfs_bytes attribute,
                             ztfs_bytes name, const struct bare_constant *kind, ztfs_error *error)
{
    static const uint8_t zero[8];
    ztfs_storage *storage = storage_repeated(model, file, attribute, kind->field, error);
    if (storage && storage->size == 0 && kind->rank == 0) /* proto3 writers leave a zero out */
        storage = storage_memory(model, (ztfs_bytes){zero, kind->field.width}, error);
    if (!storage)
        return fail_within(error, "constant '%.*s'", BYTES_ARG(name));
    uint64_t count = storage->size / kind->field.width;
    struct tensor tensor = {name, &count, kind->rank, kind->dtype, .storage = storage};
    return model_add_tensor(model, &tensor, error);
}

int onnx_add_constant(ztfs_model *model, struct file *file, ztfs_bytes attribute, ztfs_bytes name,
                      ztfs_error *error)
{
    ztfs_bytes kind = bytes_of(""), value;
    struct cursor fields = file_cursor_over(file, attribute);
    next_bytes(&fields, ATTRIBUTE_NAME, &kind);
    if (check_message(&fields, "a constant", error) != 0)
        return -1;
    kind = file_present(file, kind);
    fields = file_cursor_over(file, attribute);
    if (next_bytes(&fields, ATTRIBUTE_REFERENCE, &value) && value.size > 0)
        return model_skip(model, name, error,
                          "a function's constant, whose value each call gives as '%.*s'",
                          BYTES_ARG(file_present(file, value)));
    fields = file_cursor_over(file, attribute);
    if (bytes_are(kind, "value") && next_bytes(&fields, ATTRIBUTE_TENSOR, &value))
        return onnx_add_tensor(model, file, value, &name, error);
    for (size_t i = 0; i < COUNT_OF(bare_constants); i++)
        if (bytes_are(kind, bare_constants[i].attribute))
            return add_bare_constant(model, file, attribute, name, &bare_constants[i], error);
    return model_skip(model, name, error, "a constant given as '%.*s'", BYTES_ARG(kind));
}
