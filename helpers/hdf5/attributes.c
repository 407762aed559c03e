/* Attributes as CBOR: numbers, booleans and text, alone or in nested arrays. Others are left out.
 */
#include "lister.h"

#include "encoding/cbor.h"

/* Attributes describe; these leave room for a large Keras configuration, but not for data. */
#define MAX_ATTRIBUTE_ELEMENTS 65536
#define MAX_ATTRIBUTE_BYTES (16 * MIB)
#define MAX_ATTRIBUTE_RANK 8
#define MAX_KEY_BYTES 1024 /* what .zt allows */

enum value_kind { VALUE_INT, VALUE_UINT, VALUE_FLOAT, VALUE_BOOL, VALUE_FIXED_TEXT, VALUE_TEXT };

struct values {
    enum value_kind kind;
    size_t size; /* of each, in memory */
    bool space_padded;
    int rank;
    hsize_t shape[MAX_ATTRIBUTE_RANK];
    const uint8_t *next;
};

/* The type to read the values as, or -1. */
static hid_t choose_memory_type(struct values *values, hid_t type)
{
    struct element element;
    if (H5Tget_class(type) == H5T_STRING) {
        values->kind = H5Tis_variable_str(type) > 0 ? VALUE_TEXT : VALUE_FIXED_TEXT;
        values->space_padded = H5Tget_strpad(type) == H5T_STR_SPACEPAD;
        return H5Tcopy(type);
    }
    if (classify_type(&element, type) || element.kind > ELEMENT_BOOL)
        return H5I_INVALID_HID;
    if (element.kind == ELEMENT_BOOL) {
        values->kind = VALUE_BOOL;
        return H5Tcopy(type);
    }
    if (element.dtype >= ZTFS_F16) {
        values->kind = VALUE_FLOAT;
        return H5Tcopy(H5T_NATIVE_DOUBLE);
    }
    values->kind = element.dtype >= ZTFS_I8 ? VALUE_INT : VALUE_UINT;
    return H5Tcopy(values->kind == VALUE_INT ? H5T_NATIVE_INT64 : H5T_NATIVE_UINT64);
}

static void put_fixed_text(struct buffer *out, const struct values *values, const char *text)
{
    size_t size = strnlen(text, values->size);
    while (values->space_padded && size > 0 && text[size - 1] == ' ')
        size--;
    cbor_put_text(out, (ztfs_bytes){(const uint8_t *)text, size});
}

static void put_next_value(struct buffer *out, struct values *values)
{
    const void *value = values->next;
    values->next += values->size;
    switch (values->kind) {
    case VALUE_INT:
        cbor_put_int(out, *(const int64_t *)value);
        break;
    case VALUE_UINT:
        cbor_put_uint(out, *(const uint64_t *)value);
        break;
    case VALUE_FLOAT:
        cbor_put_float(out, *(const double *)value);
        break;
    case VALUE_BOOL:
        cbor_put_bool(out, *(const uint8_t *)value);
        break;
    case VALUE_FIXED_TEXT:
        put_fixed_text(out, values, value);
        break;
    case VALUE_TEXT: {
        char *text = *(char *const *)value;
        cbor_put_text(out, bytes_of(text ? text : ""));
        H5free_memory(text);
    }
    }
}

static void put_values(struct buffer *out, struct values *values, int axis)
{
    if (axis == values->rank) {
        put_next_value(out, values);
        return;
    }
    cbor_put_array(out, values->shape[axis]);
    for (hsize_t i = 0; i < values->shape[axis]; i++)
        put_values(out, values, axis + 1);
}

/* Counts an empty axis as one, since the arrays outside it are written all the same. */
static bool read_shape(struct values *values, uint64_t *count, hid_t space)
{
    values->rank = H5Sget_simple_extent_ndims(space);
    if (H5Sget_simple_extent_type(space) == H5S_NULL || values->rank < 0 ||
        values->rank > MAX_ATTRIBUTE_RANK ||
        H5Sget_simple_extent_dims(space, values->shape, NULL) < 0)
        return false;
    *count = 1;
    for (int i = 0; i < values->rank; i++)
        if (!checked_mul(count, *count, max_u64(values->shape[i], 1)))
            return false;
    return *count <= MAX_ATTRIBUTE_ELEMENTS;
}

static bool put_attribute_value(struct buffer *out, hid_t attribute)
{
    struct values values = {0};
    uint64_t count;
    AUTO_ID hid_t space = H5Aget_space(attribute);
    AUTO_ID hid_t type = H5Aget_type(attribute);
    AUTO_ID hid_t memory_type = choose_memory_type(&values, type);
    if (memory_type < 0 || !read_shape(&values, &count, space))
        return false;
    values.size = H5Tget_size(memory_type);
    if (values.size == 0 || values.size > MAX_ATTRIBUTE_BYTES / count)
        return false;
    AUTO_FREE uint8_t *data = calloc(count, values.size);
    if (!data || H5Aread(attribute, memory_type, data) < 0)
        return false;
    values.next = data;
    put_values(out, &values, 0);
    return true;
}

static herr_t put_attribute(hid_t object, const char *name, const H5A_info_t *info, void *context)
{
    (void)info;
    struct buffer *map = context;
    ztfs_bytes key = bytes_of(name);
    if (key.size == 0 || key.size > MAX_KEY_BYTES || !utf8_valid(key))
        return H5_ITER_CONT;
    report_progress();
    AUTO_ID hid_t attribute = H5Aopen(object, name, H5P_DEFAULT);
    AUTO_BUFFER struct buffer value = {0};
    if (attribute >= 0 && put_attribute_value(&value, attribute) && !value.failed &&
        map->size + value.size <= MAX_ATTRIBUTE_BYTES) {
        cbor_put_text(map, key);
        cbor_put_value(map, buffer_bytes(&value));
    }
    return H5_ITER_CONT;
}

void put_attributes(struct buffer *record, hid_t object)
{
    AUTO_BUFFER struct buffer map = {0};
    H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, put_attribute, &map);
    if (map.size > 0)
        cbor_end_map(&map, 0);
    record->failed |= map.failed;
    put_blob(record, buffer_bytes(&map));
}
