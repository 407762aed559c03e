/* PyTorch's element types, and what all containers do with storages. */
#include "checkpoint.h"

/* torch.save has no storage class for the newer types, but TorchScript makes up these names. */
static const struct torch_dtype dtypes[] = {
    {"float32", "FloatStorage", 4, true, ZTFS_F32, NULL},
    {"bfloat16", "BFloat16Storage", 2, true, ZTFS_BF16, NULL},
    {"float16", "HalfStorage", 2, true, ZTFS_F16, NULL},
    {"float64", "DoubleStorage", 8, true, ZTFS_F64, NULL},
    {"int64", "LongStorage", 8, true, ZTFS_I64, NULL},
    {"int32", "IntStorage", 4, true, ZTFS_I32, NULL},
    {"int16", "ShortStorage", 2, true, ZTFS_I16, NULL},
    {"int8", "CharStorage", 1, true, ZTFS_I8, NULL},
    {"uint8", "ByteStorage", 1, true, ZTFS_U8, NULL},
    {"uint8", "UntypedStorage", 1, true, ZTFS_U8, NULL},
    {"uint8", "_UntypedStorage", 1, true, ZTFS_U8, NULL},
    {"uint16", "UInt16Storage", 2, true, ZTFS_U16, NULL},
    {"uint32", "UInt32Storage", 4, true, ZTFS_U32, NULL},
    {"uint64", "UInt64Storage", 8, true, ZTFS_U64, NULL},
    {"bool", "BoolStorage", 1, true, ZTFS_U8, "bool"},
    {"complex64", "ComplexFloatStorage", 8, true, ZTFS_F32, "complex64"},
    {"complex128", "ComplexDoubleStorage", 16, true, ZTFS_F64, "complex128"},
    {"float8_e4m3fn", "Float8_e4m3fnStorage", 1, true, ZTFS_U8, "f8_e4m3fn"},
    {"float8_e4m3fnuz", "Float8_e4m3fnuzStorage", 1, true, ZTFS_U8, "f8_e4m3fnuz"},
    {"float8_e5m2", "Float8_e5m2Storage", 1, true, ZTFS_U8, "f8_e5m2"},
    {"float8_e5m2fnuz", "Float8_e5m2fnuzStorage", 1, true, ZTFS_U8, "f8_e5m2fnuz"},
    {"float8_e8m0fnu", "Float8_e8m0fnuStorage", 1, true, ZTFS_U8, "f8_e8m0"},
    {"float4_e2m1fn_x2", "Float4_e2m1fn_x2Storage", 1, true, ZTFS_U8, "f4_e2m1"},
    {.name = "complex32", .storage_class = "ComplexHalfStorage", .size = 4},
    {.name = "qint8", .storage_class = "QInt8Storage", .size = 1},
    {.name = "qint32", .storage_class = "QInt32Storage", .size = 4},
    {.name = "quint8", .storage_class = "QUInt8Storage", .size = 1},
    {.name = "quint4x2", .storage_class = "QUInt4x2Storage", .size = 1},
    {.name = "quint2x4", .storage_class = "QUInt2x4Storage", .size = 1},
};

const struct torch_dtype *torch_dtype_named(const struct py *global)
{
    for (size_t i = 0; i < COUNT_OF(dtypes); i++)
        if (py_is_global(global, "torch", dtypes[i].name))
            return &dtypes[i];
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
    return read_id(&storage, id, checkpoint->error) < 0 ? NULL : storage_value(checkpoint, storage);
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

int storage_take(struct checkpoint *checkpoint, struct torch_storage *storage, struct cursor *in)
{
    if (!storage->dtype)
        return fail(checkpoint->error, EINVAL,
                    "a storage is of an unknown class, so those after it cannot be found");
    if (!checked_mul(&storage->size, cursor_u64(in), storage->dtype->size))
        return fail(checkpoint->error, EINVAL, "the size of a storage overflows");
    uint64_t offset = in->position;
    cursor_skip(in, storage->size);
    if (cursor_check(in, checkpoint->error) < 0 ||
        py_charge(&checkpoint->heap, sizeof(ztfs_storage)) < 0)
        return -1;
    storage->bytes =
        storage_raw(checkpoint->model, checkpoint->file, offset, storage->size, checkpoint->error);
    return storage->bytes ? 0 : -1;
}
