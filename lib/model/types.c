#include "types.h"

static const struct {
    const char *name;
    size_t width;
} dtypes[] = {
    [ZTFS_U8] = {"u8", 1},     [ZTFS_U16] = {"u16", 2}, [ZTFS_U32] = {"u32", 4},
    [ZTFS_U64] = {"u64", 8},   [ZTFS_I8] = {"i8", 1},   [ZTFS_I16] = {"i16", 2},
    [ZTFS_I32] = {"i32", 4},   [ZTFS_I64] = {"i64", 8}, [ZTFS_F16] = {"f16", 2},
    [ZTFS_BF16] = {"bf16", 2}, [ZTFS_F32] = {"f32", 4}, [ZTFS_F64] = {"f64", 8},
};

static const struct logical_type logical_types[] = {
    {"bool", ZTFS_U8, 8},        {"f8_e4m3fn", ZTFS_U8, 8},   {"f8_e5m2", ZTFS_U8, 8},
    {"f8_e4m3fnuz", ZTFS_U8, 8}, {"f8_e5m2fnuz", ZTFS_U8, 8}, {"f8_e8m0", ZTFS_U8, 8},
    {"f4_e2m1", ZTFS_U8, 4},     {"complex64", ZTFS_F32, 64}, {"complex128", ZTFS_F64, 128},
};

const char *ztfs_dtype_name(ztfs_dtype dtype)
{
    return (size_t)dtype < COUNT_OF(dtypes) ? dtypes[dtype].name : NULL;
}

size_t ztfs_dtype_width(ztfs_dtype dtype)
{
    return (size_t)dtype < COUNT_OF(dtypes) ? dtypes[dtype].width : 0;
}

bool dtype_parse(ztfs_dtype *out, ztfs_bytes name)
{
    for (size_t i = 0; i < COUNT_OF(dtypes); i++) {
        if (bytes_are(name, dtypes[i].name)) {
            *out = (ztfs_dtype)i;
            return true;
        }
    }
    return false;
}

const struct logical_type *logical_type_find(const char *name)
{
    for (size_t i = 0; name && i < COUNT_OF(logical_types); i++)
        if (strcmp(name, logical_types[i].name) == 0)
            return &logical_types[i];
    return NULL;
}

bool elements_size(uint64_t *out, ztfs_dtype dtype, const char *type, uint64_t count)
{
    const struct logical_type *logical = logical_type_find(type);
    if (logical && logical->bits < 8) {
        *out = divide_up(count, 8 / logical->bits);
        return true;
    }
    return checked_mul(out, count, logical ? logical->bits / 8 : ztfs_dtype_width(dtype));
}
