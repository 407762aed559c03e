/*
 * Since PyTorch 2.9, a .pt2 archive of torch.export has a file for each storage, and lists beside
 * them, such as data/weights/model_weights_config.json:
 *
 *     {"config": {NAME: {"path_name": "weight_0", "use_pickle": false, "tensor_meta":
 *         {"dtype": 7, "sizes": [{"as_int": 4}], "strides": [...], "storage_offset": {...}}}}}
 *
 * With "use_pickle", as for a subclass, the file is from torch.save instead.
 */
#include "checkpoint.h"
#include "encoding/scanner.h"

#define STRIDED_LAYOUT 7

/* The numbers are the schema's own, which differ from PyTorch's. */
static const char *const dtype_names[] = {
    [1] = "uint8",
    [2] = "int8",
    [3] = "int16",
    [4] = "int32",
    [5] = "int64",
    [6] = "float16",
    [7] = "float32",
    [8] = "float64",
    [10] = "complex64",
    [11] = "complex128",
    [12] = "bool",
    [13] = "bfloat16",
    [28] = "uint16",
    [29] = "float8_e4m3fn",
    [30] = "float8_e5m2",
    [31] = "float8_e4m3fnuz",
    [32] = "float8_e5m2fnuz",
    [33] = "float8_e8m0fnu",
    [34] = "uint32",
    [35] = "uint64",
};

struct exported_reader {
    struct scanner in;
    struct buffer name, path, scratch;
};

struct exported_payload {
    ztfs_bytes path;
    bool pickled;
    struct view view;
    bool has_shape;
    size_t stride_count;
};

static uint64_t read_size(struct exported_reader *reader, struct view *view)
{
    uint64_t size = 0;
    bool known = false;
    ztfs_bytes key;
    for (scanner_open_object(&reader->in); scanner_member(&reader->in, &key, &reader->scratch);) {
        if (bytes_are(key, "as_int"))
            size = scanner_uint(&reader->in), known = true;
        else
            scanner_skip(&reader->in, &reader->scratch);
    }
    if (!known)
        cannot_show(view, "a tensor whose shape is symbolic");
    return size;
}

static size_t read_size_list(struct exported_reader *reader, struct view *view,
                             uint64_t out[ZTFS_MAX_RANK])
{
    size_t count = 0;
    for (scanner_open_array(&reader->in); scanner_element(&reader->in); count++)
        out[min_u64(count, ZTFS_MAX_RANK - 1)] = read_size(reader, view);
    return count;
}

static void read_description(struct exported_reader *reader, struct exported_payload *payload)
{
    struct view *view = &payload->view;
    ztfs_bytes key;
    for (scanner_open_object(&reader->in); scanner_member(&reader->in, &key, &reader->scratch);) {
        if (bytes_are(key, "dtype")) {
            uint64_t code = scanner_uint(&reader->in);
            if (code < COUNT_OF(dtype_names) && dtype_names[code])
                view->dtype = torch_dtype_called(bytes_of(dtype_names[code]));
        } else if (bytes_are(key, "sizes")) {
            view->rank = read_size_list(reader, view, view->shape);
            payload->has_shape = true;
        } else if (bytes_are(key, "strides")) {
            payload->stride_count = read_size_list(reader, view, view->strides);
        } else if (bytes_are(key, "storage_offset")) {
            view->offset = read_size(reader, view);
        } else if (!bytes_are(key, "layout")) {
            scanner_skip(&reader->in, &reader->scratch);
        } else if (scanner_uint(&reader->in) != STRIDED_LAYOUT) {
            cannot_show(view, "a tensor that is not dense");
        }
    }
}

static void read_payload(struct exported_reader *reader, struct exported_payload *payload)
{
    ztfs_bytes key;
    for (scanner_open_object(&reader->in); scanner_member(&reader->in, &key, &reader->scratch);) {
        if (bytes_are(key, "path_name"))
            payload->path = scanner_string(&reader->in, &reader->path);
        else if (bytes_are(key, "use_pickle"))
            payload->pickled = bytes_are(scanner_skip(&reader->in, &reader->scratch), "true");
        else if (bytes_are(key, "tensor_meta") && scanner_peek(&reader->in) == '{')
            read_description(reader, payload);
        else
            scanner_skip(&reader->in, &reader->scratch);
    }
}

static int add_payload(struct checkpoint *checkpoint, ztfs_bytes name,
                       struct exported_payload *payload)
{
    struct view *view = &payload->view;
    struct file *file = torch_item_open(checkpoint, payload->path);
    if (!file)
        return -1;
    if (payload->pickled)
        return torch_item_add(checkpoint, name, file);
    if (!payload->has_shape || payload->stride_count != view->rank)
        return fail(checkpoint->error, EINVAL, "its shape or strides are missing or malformed");
    if (!view->dtype)
        cannot_show(view, "a tensor of a type that has no counterpart");
    bool empty = false;
    for (size_t i = 0; i < min_u64(view->rank, ZTFS_MAX_RANK); i++)
        empty |= view->shape[i] == 0;
    if (file->size == 0 && !empty)
        cannot_show(view, "a fake tensor, which has no data");
    if (view->obstacle)
        return model_skip(checkpoint->model, name, checkpoint->error, "%s", view->obstacle);
    view->bytes = storage_raw(checkpoint->model, file, 0, file->size, checkpoint->error);
    return view->bytes && torch_view_gather(checkpoint, view) == 0
               ? torch_view_add(checkpoint, name, view)
               : -1;
}

static int read_list(struct checkpoint *checkpoint, struct exported_reader *reader)
{
    ztfs_bytes name;
    for (scanner_open_object(&reader->in); scanner_member(&reader->in, &name, &reader->name);) {
        struct exported_payload payload = {.path = bytes_of("")};
        read_payload(reader, &payload);
        if (scanner_check(&reader->in, checkpoint->error) < 0 ||
            add_payload(checkpoint, name, &payload) < 0)
            return fail_within(checkpoint->error, "tensor '%.*s'", BYTES_ARG(name));
    }
    return 0;
}

int exported_parse(struct checkpoint *checkpoint)
{
    const struct file *file = checkpoint->file;
    if (file->size > ZTFS_MAX_HEADER)
        return fail(checkpoint->error, EINVAL, "the list is larger than the limit of 1 GiB");
    struct exported_reader reader = {
        .in = scanner_over(file_peek(file, 0, file->size), 0, file->size)};
    int result = 0;
    ztfs_bytes key;
    scanner_open_object(&reader.in);
    while (result == 0 && scanner_member(&reader.in, &key, &reader.scratch)) {
        if (bytes_are(key, "config"))
            result = read_list(checkpoint, &reader);
        else
            scanner_skip(&reader.in, &reader.scratch);
    }
    buffer_free(&reader.name);
    buffer_free(&reader.path);
    buffer_free(&reader.scratch);
    scanner_end(&reader.in);
    return result < 0 ? -1 : scanner_check(&reader.in, checkpoint->error);
}
