/* The rules that each known layout sets for an object's parts, attributes and sizes. */
#include "profiles.h"

#include "fields.h"
#include "rules.h"
#include "types.h"

struct subject {
    const ztfs_object *object;
    uint64_t elements;
    ztfs_part *completed; /* the object's parts, if unstated sizes are to be filled in */
};

int compare_by_role(const void *a, const void *b)
{
    return strcmp(((const ztfs_part *)a)->role, ((const ztfs_part *)b)->role);
}

/* Finds the parts, which must be exactly those of the first `count` roles. */
static int take_parts(const ztfs_part **parts, const ztfs_object *object, const char *const *roles,
                      size_t count, ztfs_error *error)
{
    for (size_t i = 0; i < count; i++) {
        parts[i] = ztfs_object_part(object, roles[i]);
        if (!parts[i])
            return fail(error, EINVAL, "layout %.200s needs a part '%s'", object->layout, roles[i]);
    }
    for (size_t i = 0; object->part_count > count && i < object->part_count; i++) {
        size_t k = 0;
        while (k < count && parts[k] != &object->parts[i])
            k++;
        if (k == count)
            return fail(error, EINVAL, "layout %.200s has no part '%.200s'", object->layout,
                        object->parts[i].role);
    }
    return 0;
}

static bool is_unstated(const struct subject *subject, const ztfs_part *part)
{
    return subject->completed && part->nbytes == ZTFS_SIZE_UNSTATED;
}

/* Demands that the part hold `count` units of `width` bytes. */
static int expect_units(const struct subject *subject, const ztfs_part *part, uint64_t count,
                        uint64_t width, ztfs_error *error)
{
    uint64_t size;
    if (!checked_mul(&size, count, width))
        return fail(error, EINVAL, "the size of part '%s' overflows", part->role);
    if (is_unstated(subject, part))
        subject->completed[part - subject->object->parts].nbytes = size;
    if (part->nbytes != size)
        return fail(error, EINVAL,
                    "part '%s' has %" PRIu64 " bytes, but its shape and type need %" PRIu64,
                    part->role, part->nbytes, size);
    return 0;
}

/* The same for elements of the part's own type. Nothing is known of an unregistered one's size. */
static int expect_elements(const struct subject *subject, const ztfs_part *part, uint64_t count,
                           ztfs_error *error)
{
    uint64_t size;
    if (part->type && !logical_type_find(part->type))
        return 0;
    if (!elements_size(&size, part->dtype, part->type, count))
        return fail(error, EINVAL, "the size of part '%s' overflows", part->role);
    return expect_units(subject, part, size, 1, error);
}

static int check_dense(const struct subject *subject, ztfs_error *error)
{
    const ztfs_part *data;
    if (take_parts(&data, subject->object, (const char *[]){"data"}, 1, error))
        return -1;
    return expect_elements(subject, data, subject->elements, error);
}

/* ---- Sparse layouts ------------------------------------------------------------------------ */

/* `indices` holds `per_value` integers for each value, and so says how many values there are. */
static int check_indexed_values(const struct subject *subject, const ztfs_part *values,
                                const ztfs_part *indices, size_t per_value, ztfs_error *error)
{
    if ((indices->dtype != ZTFS_U32 && indices->dtype != ZTFS_U64) || indices->type)
        return fail(error, EINVAL, "part '%s' must be plain u32 or u64", indices->role);
    if (is_unstated(subject, indices))
        return 0;
    size_t unit = ztfs_dtype_width(indices->dtype) * per_value;
    if (indices->nbytes % unit != 0)
        return fail(error, EINVAL, "part '%s' has %" PRIu64 " bytes, which is no multiple of %zu",
                    indices->role, indices->nbytes, unit);
    return expect_elements(subject, values, indices->nbytes / unit, error);
}

static int check_csr(const struct subject *subject, ztfs_error *error)
{
    const ztfs_object *object = subject->object;
    const ztfs_part *parts[3];
    if (object->rank != 2)
        return fail(error, EINVAL, "layout %s needs rank 2, not %zu", LAYOUT_CSR, object->rank);
    if (take_parts(parts, object, (const char *[]){"values", "indices", "indptr"}, 3, error) ||
        check_indexed_values(subject, parts[0], parts[1], 1, error))
        return -1;
    if (parts[2]->dtype != parts[1]->dtype || parts[2]->type)
        return fail(error, EINVAL, "part 'indptr' must have the plain dtype of 'indices'");
    uint64_t pointers = object->shape[0] + (object->shape[0] < UINT64_MAX);
    return expect_elements(subject, parts[2], pointers, error);
}

static int check_coo(const struct subject *subject, ztfs_error *error)
{
    const ztfs_object *object = subject->object;
    const ztfs_part *parts[2];
    if (object->rank == 0)
        return fail(error, EINVAL, "layout %s needs rank 1 or more", LAYOUT_COO);
    if (take_parts(parts, object, (const char *[]){"values", "coords"}, 2, error))
        return -1;
    return check_indexed_values(subject, parts[0], parts[1], object->rank, error);
}

/* ---- Quantized layouts --------------------------------------------------------------------- */

static int uint_attribute(uint64_t *out, ztfs_bytes map, const char *key, ztfs_error *error)
{
    return field_uint(out, cbor_get(map, key), key, error) ? fail_within(error, "attributes") : 0;
}

/* Returns which of the words in `choices`, which end with NULL, the attribute is; or -1. */
static int choice_attribute(ztfs_bytes map, const char *key, const char *const *choices,
                            ztfs_error *error)
{
    ztfs_bytes text;
    if (field_text(&text, cbor_get(map, key), key, error))
        return fail_within(error, "attributes");
    AUTO_BUFFER struct buffer list = {0};
    for (int i = 0; choices[i]; i++) {
        if (bytes_are(text, choices[i]))
            return i;
        buffer_printf(&list, "%s%s", i ? " or " : "", choices[i]);
    }
    if (list.failed)
        return fail_memory(error);
    return fail(error, EINVAL, "attributes: '%s' must be %s, not '%.*s'", key, (char *)list.data,
                BYTES_ARG(text));
}

static int map_attribute(ztfs_bytes *out, ztfs_bytes map, const char *key, ztfs_error *error)
{
    *out = cbor_get(map, key);
    return field_map(*out, key, error) ? fail_within(error, "attributes") : 0;
}

/* Demands that blocks of `size` elements, unless that is 0, tile the axis. */
static int check_axis(const ztfs_object *object, uint64_t axis, uint64_t size, const char *key,
                      ztfs_error *error)
{
    if (axis >= object->rank)
        return fail(error, EINVAL, "'axis' must be less than the rank, %zu", object->rank);
    if (size != 0 && object->shape[axis] % size != 0)
        return fail(error, EINVAL, "'%s' %" PRIu64 " does not divide the axis of %" PRIu64, key,
                    size, object->shape[axis]);
    return 0;
}

static int check_exponent_scales(const ztfs_part *scales, ztfs_error *error)
{
    if (!same_text(scales->type, "f8_e8m0"))
        return fail(error, EINVAL, "part 'scales' must be of type f8_e8m0");
    return 0;
}

static int check_gguf(const struct subject *subject, ztfs_error *error)
{
    const ztfs_object *object = subject->object;
    const ztfs_part *data;
    uint64_t per_block, block_bytes;
    if (take_parts(&data, object, (const char *[]){"data"}, 1, error) ||
        uint_attribute(&per_block, object->attributes, "elems_per_block", error) ||
        uint_attribute(&block_bytes, object->attributes, "block_bytes", error))
        return -1;
    if (data->dtype != ZTFS_U8 || data->type)
        return fail(error, EINVAL, "GGUF blocks must be plain u8");
    if (per_block == 0 || block_bytes == 0)
        return fail(error, EINVAL, "'elems_per_block' and 'block_bytes' must be at least 1");
    if (subject->elements % per_block != 0)
        return fail(error, EINVAL, "%" PRIu64 " elements do not fill blocks of %" PRIu64,
                    subject->elements, per_block);
    return expect_units(subject, data, subject->elements / per_block, block_bytes, error);
}

static bool is_mx_element(const ztfs_part *data)
{
    if (!data->type)
        return data->dtype == ZTFS_I8;
    return !logical_type_find(data->type) || same_text(data->type, "f4_e2m1") ||
           same_text(data->type, "f8_e4m3fn") || same_text(data->type, "f8_e5m2");
}

static int check_mx(const struct subject *subject, ztfs_error *error)
{
    const ztfs_object *object = subject->object;
    ztfs_bytes map = object->attributes;
    const ztfs_part *parts[2];
    uint64_t block_size, axis = object->rank - 1;
    if (take_parts(parts, object, (const char *[]){"data", "scales"}, 2, error) ||
        uint_attribute(&block_size, map, "block_size", error) ||
        (cbor_get(map, "axis").size && uint_attribute(&axis, map, "axis", error)) ||
        choice_attribute(map, "scale_form", (const char *[]){"e8m0_exponent", NULL}, error) < 0 ||
        check_axis(object, axis, block_size, "block_size", error) ||
        check_exponent_scales(parts[1], error))
        return -1;
    if (block_size < 2)
        return fail(error, EINVAL, "'block_size' must be at least 2");
    if (!is_mx_element(parts[0]))
        return fail(error, EINVAL, "part 'data' must be f4_e2m1, f8_e4m3fn, f8_e5m2 or i8");
    if (expect_elements(subject, parts[0], subject->elements, error))
        return -1;
    return expect_elements(subject, parts[1], subject->elements / block_size, error);
}

struct word_packing {
    uint64_t word_bytes, per_word;
};

static int read_packing(struct word_packing *out, ztfs_bytes attributes, const ztfs_part *data,
                        ztfs_error *error)
{
    ztfs_bytes map;
    uint64_t bits;
    if (uint_attribute(&bits, attributes, "bits", error) ||
        map_attribute(&map, attributes, "packing", error) ||
        choice_attribute(map, "order", (const char *[]){"lsb_first", "msb_first", NULL}, error) <
            0 ||
        uint_attribute(&out->per_word, map, "per_word", error))
        return -1;
    int word =
        choice_attribute(map, "word", (const char *[]){"u8", "u16", "u32", "u64", NULL}, error);
    if (word < 0)
        return -1;
    out->word_bytes = UINT64_C(1) << word;
    if (data->dtype >= ZTFS_F16 || ztfs_dtype_width(data->dtype) != out->word_bytes)
        return fail(error, EINVAL, "part 'data' must be an integer as wide as the packing's word");
    /* The profile also lists 3, 5 and 6, but demands that the bits divide the word. */
    if (bits != 2 && bits != 4 && bits != 8)
        return fail(error, EINVAL, "'bits' must be 2, 4 or 8 to fill a word, not %" PRIu64, bits);
    if (out->per_word != 8 * out->word_bytes / bits)
        return fail(error, EINVAL, "'per_word' must be %" PRIu64, 8 * out->word_bytes / bits);
    return 0;
}

static int expect_packed(const struct subject *subject, const ztfs_part *part, uint64_t codes,
                         const struct word_packing *packing, ztfs_error *error)
{
    if (codes % packing->per_word != 0)
        return fail(error, EINVAL, "the %" PRIu64 " codes of part '%s' do not fill whole words",
                    codes, part->role);
    return expect_units(subject, part, codes / packing->per_word, packing->word_bytes, error);
}

enum zeros { ZEROS_PLAIN, ZEROS_PACKED, ZEROS_ABSENT };

/* Returns one of `enum zeros`, or -1. */
static int read_zero_point(ztfs_bytes attributes, ztfs_error *error)
{
    ztfs_bytes map;
    if (map_attribute(&map, attributes, "zero_point", error) ||
        choice_attribute(map, "form", (const char *[]){"none", "implied", "tensor", NULL}, error) <
            0)
        return -1;
    ztfs_bytes form = cbor_get(map, "form"), value = cbor_get(map, "value");
    bool is_integer = cbor_kind(value) == CBOR_UINT || cbor_kind(value) == CBOR_NEGATIVE;
    if (cbor_is_text(form, "implied") && !is_integer)
        return fail(error, EINVAL, "attributes: an implied zero point needs an integer 'value'");
    if (!cbor_is_text(form, "tensor"))
        return ZEROS_ABSENT;
    return choice_attribute(map, "packing", (const char *[]){"plain", "same_as_data", NULL}, error);
}

static int check_scale_form(ztfs_bytes attributes, const ztfs_part *scales, ztfs_error *error)
{
    enum { F32_FACTORS, F16_FACTORS, EXPONENT };
    static const char *const forms[] = {"f32_factors", "f16_factors", "e8m0_exponent", NULL};
    int form = choice_attribute(attributes, "scale_form", forms, error);
    if (form == F32_FACTORS && scales->dtype < ZTFS_F16)
        return fail(error, EINVAL, "part 'scales' must have a float dtype");
    if (form == EXPONENT)
        return check_exponent_scales(scales, error);
    return form < 0 ? -1 : 0;
}

/*
 * For a group size of 0, the profile's formula gives a scale to each code, and its prose one to
 * each "row of axis", which can be read in two ways. All three counts are accepted.
 */
static uint64_t per_channel_groups(const struct subject *subject, uint64_t along,
                                   const ztfs_part *scales)
{
    uint64_t stated = scales->nbytes / ztfs_dtype_width(scales->dtype);
    if (stated == subject->elements || stated == along || along == 0)
        return along ? stated : 0;
    return subject->elements / along;
}

static int check_quant_group(const struct subject *subject, ztfs_error *error)
{
    static const char *const roles[] = {"data", "scales", "zeros"};
    const ztfs_object *object = subject->object;
    const ztfs_part *parts[3];
    struct word_packing packing;
    uint64_t group_size, axis;
    int zeros = read_zero_point(object->attributes, error);
    if (zeros < 0 || take_parts(parts, object, roles, zeros == ZEROS_ABSENT ? 2 : 3, error) ||
        read_packing(&packing, object->attributes, parts[0], error) ||
        check_scale_form(object->attributes, parts[1], error) ||
        uint_attribute(&group_size, object->attributes, "group_size", error) ||
        uint_attribute(&axis, object->attributes, "axis", error) ||
        check_axis(object, axis, group_size, "group_size", error) ||
        expect_packed(subject, parts[0], subject->elements, &packing, error))
        return -1;
    if (group_size == 0 && is_unstated(subject, parts[1]))
        return 0;

    uint64_t groups = group_size ? subject->elements / group_size
                                 : per_channel_groups(subject, object->shape[axis], parts[1]);
    if (expect_units(subject, parts[1], groups, ztfs_dtype_width(parts[1]->dtype), error))
        return -1;
    if (zeros == ZEROS_ABSENT)
        return 0;
    if (zeros == ZEROS_PACKED)
        return expect_packed(subject, parts[2], groups, &packing, error);
    return expect_units(subject, parts[2], groups, ztfs_dtype_width(parts[2]->dtype), error);
}

/* ---- Any layout ---------------------------------------------------------------------------- */

bool layout_is_gguf(const char *layout)
{
    const char *version = strchr(layout, '/');
    return bytes_start_with(bytes_of(layout), "gguf.") && same_text(version, "/1");
}

int profile_complete(const ztfs_object *object, ztfs_part *parts, ztfs_error *error)
{
    static const struct {
        const char *layout;
        int (*check)(const struct subject *subject, ztfs_error *error);
    } profiles[] = {
        {LAYOUT_DENSE, check_dense}, {LAYOUT_CSR, check_csr},
        {LAYOUT_COO, check_coo},     {LAYOUT_QUANT_GROUP, check_quant_group},
        {LAYOUT_MX, check_mx},
    };
    struct subject subject = {.object = object, .completed = parts};
    if (!shape_elements(&subject.elements, object->shape, object->rank))
        return fail(error, EINVAL, "the product of the shape overflows");
    if (object->part_count == 0)
        return fail(error, EINVAL, "it has no parts");
    for (const ztfs_part *part = object->parts; part < object->parts + object->part_count; part++) {
        const struct logical_type *type = logical_type_find(part->type);
        if (type && type->dtype != part->dtype)
            return fail(error, EINVAL, "type %s needs dtype %s, not %s", type->name,
                        ztfs_dtype_name(type->dtype), ztfs_dtype_name(part->dtype));
    }
    for (size_t i = 0; i < COUNT_OF(profiles); i++)
        if (same_text(object->layout, profiles[i].layout))
            return profiles[i].check(&subject, error);
    return layout_is_gguf(object->layout) ? check_gguf(&subject, error) : 0;
}

int profile_check(const ztfs_object *object, ztfs_error *error)
{
    return profile_complete(object, NULL, error);
}

static int check_distinct_roles(const ztfs_object *object, ztfs_error *error)
{
    if (object->part_count < 2)
        return 0;
    AUTO_FREE ztfs_part *sorted = calloc(object->part_count, sizeof *sorted);
    if (!sorted)
        return fail_memory(error);
    memcpy(sorted, object->parts, object->part_count * sizeof *sorted);
    qsort(sorted, object->part_count, sizeof *sorted, compare_by_role);
    for (size_t i = 1; i < object->part_count; i++)
        if (same_text(sorted[i - 1].role, sorted[i].role))
            return fail(error, EINVAL, "two parts have the role '%.200s'", sorted[i].role);
    return 0;
}

int ztfs_validate(const ztfs_object *description, ztfs_error *error)
{
    if (!description->layout || !utf8_valid(bytes_of(description->layout)))
        return fail(error, EINVAL, "the layout must be UTF-8 text");
    if (description->rank > ZTFS_MAX_RANK)
        return fail(error, EINVAL, "rank %zu is over the limit of %d", description->rank,
                    ZTFS_MAX_RANK);
    for (size_t i = 0; i < description->part_count; i++) {
        const ztfs_part *part = &description->parts[i];
        if (name_check(bytes_of(part->role ? part->role : ""), "a part's name", error))
            return -1;
        if ((unsigned)part->dtype > ZTFS_F64 || (part->type && !utf8_valid(bytes_of(part->type))))
            return fail(error, EINVAL, "part '%.200s' has no valid dtype and type", part->role);
    }
    if (description->attributes.size > 0 &&
        cbor_validate(description->attributes, OBJECT_ATTRIBUTES_DEPTH, error))
        return fail_within(error, "attributes");
    if (attributes_check(description->attributes, error) ||
        check_distinct_roles(description, error))
        return -1;
    return profile_check(description, error);
}
