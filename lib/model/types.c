#include "types.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__ || __SIZEOF_SIZE_T__ < 8
#error "ztfs maps whole models and reads them in place: it needs a 64-bit little-endian machine"
#endif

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

bool shape_elements(uint64_t *out, const uint64_t *shape, size_t rank)
{
    bool fits = true;
    *out = 1;
    for (size_t i = 0; i < rank; i++) {
        fits &= checked_mul(out, *out, shape[i]);
        if (shape[i] == 0)
            return true;
    }
    return fits;
}

/* A half is 1 sign, 5 exponent and 10 fraction bits; a float is 1, 8 and 23. */
enum { FRACTION_GAP = 23 - 10, BIAS_GAP = 127 - 15 };
#define FLOAT_INFINITY UINT32_C(0x7f800000)
#define HALF_INFINITY 0x7c00

union float_bits {
    float value;
    uint32_t bits;
};

float half_to_float(uint16_t half)
{
    uint32_t magnitude = half & 0x7fff;
    union float_bits result;
    if (magnitude >= HALF_INFINITY)
        result.bits = FLOAT_INFINITY | magnitude << FRACTION_GAP;
    else if (magnitude >= 0x400)
        result.bits = (magnitude << FRACTION_GAP) + ((uint32_t)BIAS_GAP << 23);
    else
        result.value = (float)magnitude * 0x1p-24f;
    result.bits |= (uint32_t)(half & 0x8000) << 16;
    return result.value;
}

uint16_t float_to_half(float value)
{
    union float_bits magnitude = {value};
    uint16_t sign = magnitude.bits >> 16 & 0x8000;
    magnitude.bits &= 0x7fffffff;
    if (magnitude.bits > FLOAT_INFINITY)
        return sign | HALF_INFINITY | 0x200 | (magnitude.bits >> FRACTION_GAP & 0x3ff);
    if (magnitude.value >= 65520.0f)
        return sign | HALF_INFINITY;
    if (magnitude.value < 0x1p-14f) {
        /* Floats from 0.5 up are 2^-24 apart, as subnormal halves are, so the sum rounds for us. */
        magnitude.value += 0.5f;
        return sign | (magnitude.bits & 0x7ff);
    }
    uint32_t rounded = magnitude.bits + 0xfff + (magnitude.bits >> FRACTION_GAP & 1);
    return sign | (uint16_t)((rounded - ((uint32_t)BIAS_GAP << 23)) >> FRACTION_GAP);
}
