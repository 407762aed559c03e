/* PyTorch's element types, and what all containers do with storages. */
#include "checkpoint.h"

#include <stdio.h>

/* torch.save has no storage class for the newer types, but TorchScript makes up these names. */
static const struct torch_dtype dtypes[] = {
    {"float32", "FloatStorage", 4, DTYPE_PLAIN, ZTFS_F32, NULL, "f4"},
    {"bfloat16", "BFloat16Storage", 2, DTYPE_PLAIN, ZTFS_BF16, NULL, NULL},
    {"float16", "HalfStorage", 2, DTYPE_PLAIN, ZTFS_F16, NULL, "f2"},
    {"float64", "DoubleStorage", 8, DTYPE_PLAIN, ZTFS_F64, NULL, "f8"},
    {"int64", "LongStorage", 8, DTYPE_PLAIN, ZTFS_I64, NULL, "i8"},
    {"int32", "IntStorage", 4, DTYPE_PLAIN, ZTFS_I32, NULL, "i4"},
    {"int16", "ShortStorage", 2, DTYPE_PLAIN, ZTFS_I16, NULL, "i2"},
    {"int8", "CharStorage", 1, DTYPE_PLAIN, ZTFS_I8, NULL, "i1"},
    {"uint8", "ByteStorage", 1, DTYPE_PLAIN, ZTFS_U8, NULL, "u1"},
    {"uint8", "UntypedStorage", 1, DTYPE_PLAIN, ZTFS_U8, NULL, NULL},
    {"uint8", "_UntypedStorage", 1, DTYPE_PLAIN, ZTFS_U8, NULL, NULL},
    {"uint16", "UInt16Storage", 2, DTYPE_PLAIN, ZTFS_U16, NULL, "u2"},
    {"uint32", "UInt32Storage", 4, DTYPE_PLAIN, ZTFS_U32, NULL, "u4"},
    {"uint64", "UInt64Storage", 8, DTYPE_PLAIN, ZTFS_U64, NULL, "u8"},
    {"bool", "BoolStorage", 1, DTYPE_PLAIN, ZTFS_U8, "bool", "b1"},
    {"complex64", "ComplexFloatStorage", 8, DTYPE_PLAIN, ZTFS_F32, "complex64", "c8"},
    {"complex128", "ComplexDoubleStorage", 16, DTYPE_PLAIN, ZTFS_F64, "complex128", "c16"},
    {"float8_e4m3fn", "Float8_e4m3fnStorage", 1, DTYPE_PLAIN, ZTFS_U8, "f8_e4m3fn", NULL},
    {"float8_e4m3fnuz", "Float8_e4m3fnuzStorage", 1, DTYPE_PLAIN, ZTFS_U8, "f8_e4m3fnuz", NULL},
    {"float8_e5m2", "Float8_e5m2Storage", 1, DTYPE_PLAIN, ZTFS_U8, "f8_e5m2", NULL},
    {"float8_e5m2fnuz", "Float8_e5m2fnuzStorage", 1, DTYPE_PLAIN, ZTFS_U8, "f8_e5m2fnuz", NULL},
    {"float8_e8m0fnu", "Float8_e8m0fnuStorage", 1, DTYPE_PLAIN, ZTFS_U8, "f8_e8m0", NULL},
    {"float4_e2m1fn_x2", "Float4_e2m1fn_x2Storage", 1, DTYPE_PLAIN, ZTFS_U8, "f4_e2m1", NULL},
    {"qint8", "QInt8Storage", 1, DTYPE_QUANTIZED, ZTFS_I8, NULL, NULL},
    {"qint32", "QInt32Storage", 4, DTYPE_QUANTIZED, ZTFS_I32, NULL, NULL},
    {"quint8", "QUInt8Storage", 1, DTYPE_QUANTIZED, ZTFS_U8, NULL, NULL},
    {.name = "complex32", .storage_class = "ComplexHalfStorage", .size = 4},
    {.name = "quint4x2", .storage_class = "QUInt4x2Storage", .size = 1},
    {.name = "quint2x4", .storage_class = "QUInt2x4Storage", .size = 1},
};

const struct torch_dtype *torch_dtype_called(ztfs_bytes name)
{
    for (size_t i = 0; i < COUNT_OF(dtypes); i++)
        if (bytes_are(name, dtypes[i].name))
            return &dtypes[i];
    return NULL;
}

const struct torch_dtype *torch_dtype_named(const struct py *global)
{
    return py_is(global, PY_GLOBAL) && bytes_are(global->global->module, "torch")
               ? torch_dtype_called(global->global->name)
               : NULL;
}

/* The types of ml_dtypes have PyTorch's names. */
const struct torch_dtype *torch_dtype_of_numpy(const struct py *code)
{
    for (const struct torch_dtype *dtype = dtypes; dtype < dtypes + COUNT_OF(dtypes); dtype++)
        if (dtype->numpy_code
                ? py_is_text(code, dtype->numpy_code)
                : dtype->use == DTYPE_PLAIN && py_is_global(code, "ml_dtypes", dtype->name))
            return dtype;
    return NULL;
}

/* Like torch.load, this ignores the module, which may be torch, torch.cuda or torch.storage. */
const struct torch_dtype *torch_dtype_of_storage(const struct py *global)
{
    for (size_t i = 0; py_is(global, PY_GLOBAL) && i < COUNT_OF(dtypes); i++)
        if (bytes_are(global->global->name, dtypes[i].storage_class))
            return &dtypes[i];
    return NULL;
}

int key_compare(ztfs_bytes a, ztfs_bytes b)
{
    if (a.size != b.size)
        return a.size < b.size ? -1 : 1;
    return memcmp(a.data, b.data, a.size);
}

struct py *storage_value(struct checkpoint *checkpoint, struct torch_storage storage)
{
    struct py *value = py_new(&checkpoint->heap, PY_FOREIGN);
    if (value)
        value->foreign = py_alloc(&checkpoint->heap, sizeof storage);
    if (!value || !value->foreign)
        return NULL;
    memcpy(value->foreign, &storage, sizeof storage);
    return value;
}

static int read_id(struct torch_storage *storage, const struct py *id, ztfs_error *error)
{
    const struct py *key = py_item(id, 2);
    uint64_t count;
    if (!py_is_text(py_item(id, 0), "storage") || !py_is(key, PY_TEXT) ||
        !py_size(py_item(id, 4), &count))
        return fail(error, EINVAL, "the pickle has a persistent id that is not a storage");
    if (key->text.size > MAX_KEY_BYTES)
        return fail(error, EINVAL, "a storage's key is past the limit of %d bytes", MAX_KEY_BYTES);
    storage->key = key->text;
    storage->dtype = torch_dtype_of_storage(py_item(id, 1));
    if (storage->dtype && !checked_mul(&storage->size, count, storage->dtype->size))
        return fail(error, EINVAL, "the size of storage '%.*s' overflows", BYTES_ARG(key->text));
    return 0;
}

struct py *storage_from_id(struct checkpoint *checkpoint, const struct py *id)
{
    struct torch_storage storage = {0};
    struct py *value =
        read_id(&storage, id, checkpoint->error) < 0 ? NULL : storage_value(checkpoint, storage);
    return value && py_append(&checkpoint->heap, &checkpoint->storages, &value, 1) == 0 ? value
                                                                                        : NULL;
}

static int compare_claimed_first(const void *left, const void *right)
{
    const struct torch_storage *a = (*(struct py *const *)left)->foreign;
    const struct torch_storage *b = (*(struct py *const *)right)->foreign;
    int order = key_compare(a->key, b->key);
    return order ? order : b->claimed - a->claimed;
}

int storages_skip_unclaimed(struct checkpoint *checkpoint)
{
    struct py_list all = checkpoint->storages;
    if (all.count > 1)
        qsort(all.at, all.count, sizeof(struct py *), compare_claimed_first);
    const struct torch_storage *before = NULL;
    for (size_t i = 0; i < all.count; before = all.at[i++]->foreign) {
        const struct torch_storage *storage = all.at[i]->foreign;
        if (storage->claimed || storage->size == 0 ||
            (before && bytes_equal(before->key, storage->key)))
            continue;
        char name[sizeof "(storage )" + MAX_KEY_BYTES];
        snprintf(name, sizeof name, "(storage %.*s)", (int)storage->key.size, storage->key.data);
        if (model_skip(checkpoint->model, bytes_of(name), checkpoint->error,
                       "the bytes of a tensor that no name leads to, such as a dict's key") < 0)
            return -1;
    }
    return 0;
}

int storage_narrow(struct checkpoint *checkpoint, struct torch_storage *storage,
                   const struct py *first, const struct py *count)
{
    uint64_t offset, length, width = storage->dtype->size;
    if (!py_size(first, &offset) || !py_size(count, &length) ||
        !range_within(offset, length, storage->size / width))
        return fail(checkpoint->error, EINVAL, "a view reaches past the end of its storage");
    if (py_charge(&checkpoint->heap, sizeof(ztfs_storage)) < 0)
        return -1;
    storage->size = length * width;
    storage->bytes = storage_slice(checkpoint->model, storage->bytes, offset * width, storage->size,
                                   checkpoint->error);
    return storage->bytes ? 0 : -1;
}

int storage_take(struct checkpoint *checkpoint, struct torch_storage *storage, struct cursor *in,
                 ztfs_storage *embedded)
{
    if (!storage->dtype)
        return fail(checkpoint->error, EINVAL,
                    "a storage is of an unknown class, so those after it cannot be found");
    if (!checked_mul(&storage->size, cursor_u64(in), storage->dtype->size))
        return fail(checkpoint->error, EINVAL, "the size of a storage overflows");
    uint64_t offset = in->position;
    cursor_skip(in, embedded ? min_u64(storage->size, cursor_left(in)) : storage->size);
    ztfs_model *model = checkpoint->model;
    ztfs_error *error = checkpoint->error;
    if (cursor_check(in, error) < 0 || py_charge(&checkpoint->heap, sizeof(ztfs_storage)) < 0)
        return -1;
    if (embedded && !range_within(offset, storage->size, embedded->size))
        return fail(error, EINVAL, "truncated: its storage needs %" PRIu64 " bytes", storage->size);
    storage->bytes = embedded ? storage_slice(model, embedded, offset, storage->size, error)
                              : storage_raw(model, checkpoint->file, offset, storage->size, error);
    return storage->bytes ? 0 : -1;
}
