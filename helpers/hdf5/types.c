/*
 * HDF5 datatypes as ztfs dtypes. HDF5 describes a number bit by bit, so a type counts only if
 * every field is where the dtype has it.
 */
#include "lister.h"

static const char odd_number[] = "a number of a precision that has no counterpart";
static const char opaque_values[] = "a dataset of opaque values";

static const struct float_format {
    size_t size, exponent_bits, bias;
    ztfs_dtype dtype;
    enum element_kind kind;
} float_formats[] = {
    {1, 4, 7, ZTFS_U8, ELEMENT_E4M3},     {1, 5, 15, ZTFS_U8, ELEMENT_E5M2},
    {2, 5, 15, ZTFS_F16, ELEMENT_PLAIN},  {2, 8, 127, ZTFS_BF16, ELEMENT_PLAIN},
    {4, 8, 127, ZTFS_F32, ELEMENT_PLAIN}, {8, 11, 1023, ZTFS_F64, ELEMENT_PLAIN},
};

/* Whether the number fills its bytes, in one of the two usual orders. */
static bool start_number(struct element *element, hid_t type)
{
    H5T_order_t order = H5Tget_order(type);
    size_t size = H5Tget_size(type);
    *element = (struct element){.size = size, .big_endian = order == H5T_ORDER_BE && size > 1};
    return (order == H5T_ORDER_LE || order == H5T_ORDER_BE) && H5Tget_offset(type) == 0 &&
           H5Tget_precision(type) == 8 * size && (size == 1 || size == 2 || size == 4 || size == 8);
}

static const char *classify_integer(struct element *element, hid_t type, bool is_signed)
{
    if (!start_number(element, type))
        return odd_number;
    element->dtype = (is_signed ? ZTFS_I8 : ZTFS_U8) + __builtin_ctzl(element->size);
    return NULL;
}

static const char *classify_float(struct element *element, hid_t type)
{
    size_t sign, exponent, exponent_bits, mantissa, mantissa_bits;
    if (!start_number(element, type) || H5Tget_norm(type) != H5T_NORM_IMPLIED ||
        H5Tget_fields(type, &sign, &exponent, &exponent_bits, &mantissa, &mantissa_bits) < 0 ||
        mantissa != 0 || exponent != mantissa_bits || sign != exponent + exponent_bits ||
        sign != 8 * element->size - 1)
        return odd_number;
    for (size_t i = 0; i < COUNT_OF(float_formats); i++) {
        const struct float_format *format = &float_formats[i];
        if (format->size == element->size && format->exponent_bits == exponent_bits &&
            format->bias == H5Tget_ebias(type)) {
            element->dtype = format->dtype;
            element->kind = format->kind;
            return NULL;
        }
    }
    return odd_number;
}

static bool has_byte_member(hid_t type, const char *name, uint8_t value)
{
    uint8_t found;
    return H5Tenum_valueof(type, name, &found) >= 0 && found == value;
}

static const char *classify_enum(struct element *element, hid_t type)
{
    AUTO_ID hid_t base = H5Tget_super(type);
    if (H5Tget_class(base) != H5T_INTEGER || H5Tget_size(base) != H5Tget_size(type) ||
        classify_integer(element, base, H5Tget_sign(base) == H5T_SGN_2))
        return odd_number;
    if (element->size == 1 && H5Tget_nmembers(type) == 2 && has_byte_member(type, "FALSE", 0) &&
        has_byte_member(type, "TRUE", 1))
        *element = (struct element){.dtype = ZTFS_U8, .kind = ELEMENT_BOOL, .size = 1};
    return NULL;
}

static const char *classify_complex(struct element *element, hid_t type, hid_t half)
{
    if (H5Tget_class(half) != H5T_FLOAT || classify_float(element, half) || element->size < 4 ||
        H5Tget_size(type) != 2 * element->size)
        return odd_number;
    element->kind = ELEMENT_COMPLEX;
    element->size *= 2;
    return NULL;
}

static const char *classify_compound(struct element *element, hid_t type)
{
    static const char records[] = "a dataset of records";
    int real = H5Tget_member_index(type, "r"), imaginary = H5Tget_member_index(type, "i");
    if (H5Tget_nmembers(type) != 2 || real < 0 || imaginary < 0)
        return records;
    AUTO_ID hid_t first = H5Tget_member_type(type, real);
    AUTO_ID hid_t second = H5Tget_member_type(type, imaginary);
    if (H5Tequal(first, second) <= 0 || H5Tget_member_offset(type, real) != 0 ||
        H5Tget_member_offset(type, imaginary) != H5Tget_size(first))
        return records;
    return classify_complex(element, type, first);
}

static const char *classify_opaque(struct element *element, hid_t type)
{
    *element = (struct element){.dtype = ZTFS_BF16, .kind = ELEMENT_OPAQUE, .size = 2};
    return H5Tget_size(type) == element->size ? NULL : opaque_values;
}

const char *classify_type(struct element *element, hid_t type)
{
    switch (H5Tget_class(type)) {
    case H5T_INTEGER:
        return classify_integer(element, type, H5Tget_sign(type) == H5T_SGN_2);
    case H5T_BITFIELD:
        return classify_integer(element, type, false);
    case H5T_FLOAT:
        return classify_float(element, type);
    case H5T_ENUM:
        return classify_enum(element, type);
    case H5T_COMPOUND:
        return classify_compound(element, type);
#if H5_VERSION_GE(2, 0, 0)
    case H5T_COMPLEX: {
        AUTO_ID hid_t half = H5Tget_super(type);
        return classify_complex(element, type, half);
    }
#endif
    case H5T_STRING:
        return "a dataset of strings";
    case H5T_VLEN:
        return "a dataset of variable-length sequences";
    case H5T_ARRAY:
        return "a dataset whose elements are arrays";
    case H5T_REFERENCE:
        return "a dataset of references";
    case H5T_OPAQUE:
        return classify_opaque(element, type);
    default:
        return opaque_values;
    }
}
