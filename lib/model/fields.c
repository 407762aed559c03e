#include "fields.h"

#include "types.h"

ztfs_bytes fields_gather(ztfs_bytes *values, ztfs_bytes map, const char *const *keys, size_t count)
{
    ztfs_bytes unknown = {0}, key, value;
    memset(values, 0, count * sizeof *values);
    for (struct cbor_items items = cbor_items(map); cbor_next_entry(&items, &key, &value);) {
        ztfs_bytes text;
        size_t i = cbor_text(key, &text) && text.size > 0 ? 0 : count;
        while (i < count && (keys[i][0] != (char)text.data[0] || !bytes_are(text, keys[i])))
            i++;
        if (i < count)
            values[i] = value;
        else if (unknown.size == 0)
            unknown = key;
    }
    return unknown;
}

static void explain_kind(ztfs_bytes value, const char *key, const char *wanted, ztfs_error *error)
{
    static const char *const kinds[] = {
        [CBOR_UINT] = "an integer",     [CBOR_NEGATIVE] = "a negative number",
        [CBOR_BYTES] = "a byte string", [CBOR_TEXT] = "text",
        [CBOR_ARRAY] = "an array",      [CBOR_MAP] = "a map",
        [CBOR_FLOAT] = "a float",       [CBOR_BOOL] = "a boolean",
        [CBOR_NULL] = "null",
    };
    if (value.size == 0)
        ztfs_error_set(error, EINVAL, "'%s' is missing", key);
    else
        ztfs_error_set(error, EINVAL, "'%s' must be %s, not %s", key, wanted,
                       kinds[cbor_kind(value)]);
}

#define fail_kind(value, key, wanted, error) (explain_kind(value, key, wanted, error), -1)

int field_uint(uint64_t *out, ztfs_bytes value, const char *key, ztfs_error *error)
{
    return cbor_uint(value, out) ? 0 : fail_kind(value, key, "an unsigned integer", error);
}

int field_text(ztfs_bytes *out, ztfs_bytes value, const char *key, ztfs_error *error)
{
    return cbor_text(value, out) ? 0 : fail_kind(value, key, "text", error);
}

int field_map(ztfs_bytes value, const char *key, ztfs_error *error)
{
    return cbor_kind(value) == CBOR_MAP ? 0 : fail_kind(value, key, "a map", error);
}

int field_shape(uint64_t shape[ZTFS_MAX_RANK], size_t *rank, ztfs_bytes value, ztfs_error *error)
{
    if (cbor_kind(value) != CBOR_ARRAY)
        return fail_kind(value, "shape", "an array", error);
    struct cbor_items items = cbor_items(value);
    if (items.count > ZTFS_MAX_RANK)
        return fail(error, EINVAL, "rank %" PRIu64 " is over the limit of %d", items.count,
                    ZTFS_MAX_RANK);
    *rank = 0;
    for (ztfs_bytes dimension; cbor_next(&items, &dimension); ++*rank)
        if (!cbor_uint(dimension, &shape[*rank]))
            return fail_kind(dimension, "shape", "made of unsigned integers", error);
    return 0;
}

/* ---- The names of element types ------------------------------------------------------------ */

/* "float" and "int" are left out, since their widths differ between NumPy and PyTorch. */
static const struct {
    const char *name;
    const char *synonyms[4];
} spellings[] = {
    {"f16", {"float16", "fp16", "half", "<f2"}},
    {"bf16", {"bfloat16"}},
    {"f32", {"float32", "fp32", "torch.float", "<f4"}},
    {"f64", {"float64", "fp64", "double", "<f8"}},
    {"i8", {"int8", "|i1"}},
    {"i16", {"int16", "torch.short", "<i2"}},
    {"i32", {"int32", "torch.int", "<i4"}},
    {"i64", {"int64", "torch.long", "<i8"}},
    {"u8", {"uint8", "|u1"}},
    {"u16", {"uint16", "<u2"}},
    {"u32", {"uint32", "<u4"}},
    {"u64", {"uint64", "<u8"}},
    {"bool", {"bool_", "boolean", "|b1"}},
    {"complex64", {"c64", "torch.cfloat", "<c8"}},
    {"complex128", {"c128", "torch.cdouble", "<c16"}},
    {"f8_e4m3fn", {"float8_e4m3fn", "f8_e4m3"}},
    {"f8_e5m2", {"float8_e5m2"}},
    {"f8_e4m3fnuz", {"float8_e4m3fnuz"}},
    {"f8_e5m2fnuz", {"float8_e5m2fnuz"}},
    {"f8_e8m0", {"float8_e8m0fnu"}},
    {"f4_e2m1", {"float4_e2m1fn"}},
};

static const char *find_spelling(const char *word)
{
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        if (same_text(word, spellings[i].name))
            return spellings[i].name;
        for (size_t k = 0; k < COUNT_OF(spellings[i].synonyms); k++)
            if (same_text(word, spellings[i].synonyms[k]))
                return spellings[i].name;
    }
    return NULL;
}

bool element_type_parse(ztfs_dtype *dtype, const char **type, ztfs_bytes spelling)
{
    static const char *const modules[] = {"torch.", "numpy.", "np.", "jnp.", "tf.", "ml_dtypes."};
    char word[32] = "";
    if (spelling.size >= sizeof word || memchr(spelling.data, 0, spelling.size))
        return false;
    for (size_t i = 0; i < spelling.size; i++) {
        uint8_t c = spelling.data[i];
        word[i] = (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
    }

    const char *name = find_spelling(word);
    for (size_t i = 0; !name && i < COUNT_OF(modules); i++)
        if (bytes_start_with(bytes_of(word), modules[i]))
            name = find_spelling(word + strlen(modules[i]));
    if (!name)
        return false;

    const struct logical_type *logical = logical_type_find(name);
    *type = logical ? logical->name : NULL;
    if (logical)
        *dtype = logical->dtype;
    return logical || dtype_parse(dtype, bytes_of(name));
}
