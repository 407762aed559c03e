/* Reading one packed weight: checking its tensors, and stacking the storages that decode them. */
#include "reading.h"

#include "numeric/codec.h"

#define PART_BYTES_MAX (UINT64_C(1) << 50) /* so that no count of bits or of f32 overflows */

static bool is_part(const struct real_weight *weight, const ztfs_object *object)
{
    for (size_t i = 0; i < weight->part_count; i++)
        if (weight->parts[i] == object)
            return true;
    return false;
}

int take(struct reading *reading, const ztfs_object *object)
{
    if (packed_refuse_parted(reading->packed->owner, object, reading->error))
        return -1;
    if (!is_dense(object) || object->parts->nbytes == 0 || object->parts->nbytes > PART_BYTES_MAX)
        return fail(reading->error, EINVAL, "'%.200s' is empty, too large or not dense",
                    object->name);
    if (!is_part(reading->weight, object))
        reading->weight->parts[reading->weight->part_count++] = object;
    return 0;
}

int take_optional(const ztfs_object **out, struct reading *reading, const char *ending)
{
    *out = packed_sibling(reading->packed, ending);
    return *out ? take(reading, *out) : 0;
}

int take_needed(const ztfs_object **out, struct reading *reading, const char *ending)
{
    const struct packed *packed = reading->packed;
    if (take_optional(out, reading, ending))
        return -1;
    return *out ? 0
                : fail(reading->error, EINVAL, "'%.*s%s' is missing",
                       (int)min_u64(packed->stem_length, 200), packed->codes->name, ending);
}

bool has_type(const ztfs_object *object, const char *type)
{
    return strcmp(element_type(object->parts), type) == 0;
}

int fail_type(struct reading *reading, const ztfs_object *object, const char *wanted)
{
    return fail(reading->error, EINVAL, "'%.200s' holds %s instead of %s", object->name,
                element_type(object->parts), wanted);
}

int fail_shape(struct reading *reading, const ztfs_object *object)
{
    const ztfs_object *codes = reading->packed->codes;
    if (object == codes)
        return fail(reading->error, EINVAL, "its scheme has no weight of the shape %s",
                    SHAPE_TEXT(codes));
    return fail(reading->error, EINVAL, "its shape %s does not fit '%.200s', which is %s",
                SHAPE_TEXT(codes), object->name, SHAPE_TEXT(object));
}

int shape_like_codes(struct reading *reading, unsigned per_element)
{
    const ztfs_object *codes = reading->packed->codes;
    struct real_weight *weight = reading->weight;
    if (codes->rank == 0)
        return fail_shape(reading, codes);
    weight->rank = codes->rank;
    memcpy(weight->shape, codes->shape, codes->rank * sizeof *codes->shape);
    weight->shape[weight->rank - 1] *= per_element;
    return 0;
}

/* ---- Settings ------------------------------------------------------------------------------ */

static bool allows_bits(const struct quantization *quantization, unsigned bits)
{
    for (size_t i = 0; i < quantization->setting_count; i++)
        if (quantization->settings[i].bits == bits || quantization->settings[i].bits == 0)
            return true;
    return quantization->setting_count == 0;
}

int choose_bits(unsigned *out, struct reading *reading, uint64_t count, const ztfs_object *words,
                size_t axis)
{
    unsigned found = 0;
    for (unsigned bits = 1; bits <= 8; bits++) {
        if (allows_bits(reading->quantization, bits) &&
            divide_up(count * bits, 8 * ztfs_dtype_width(words->parts->dtype)) ==
                words->shape[axis]) {
            *out = bits;
            found++;
        }
    }
    if (found == 1)
        return 0;
    return fail(reading->error, EINVAL,
                "'%.200s' is %s, which holds runs of %" PRIu64 " codes at %s number of bits%s",
                words->name, SHAPE_TEXT(words), count, found ? "more than one" : "no",
                reading->quantization->setting_count ? " that is configured" : "");
}

/* `size` as a setting has it, if that cuts `length` into `count` groups. Otherwise 0. */
static uint64_t size_if_fitting(uint64_t size, uint64_t length, uint64_t count)
{
    size = size == 0 ? length : min_u64(size, length);
    return divide_up(length, size) == count ? size : 0;
}

/* Groups divide the length, or else are a power of two. 0 if neither fits, or if the two differ. */
static uint64_t evident_size(uint64_t length, uint64_t count)
{
    uint64_t even = length % count == 0 ? length / count : 0, power = 1;
    while (power < divide_up(length, count))
        power *= 2;
    power = size_if_fitting(power, length, count);
    return even && power && even != power ? 0 : max_u64(even, power);
}

int choose_groups(struct grouping *grouping, struct reading *reading, uint64_t down,
                  uint64_t across, const ztfs_object *scales)
{
    const struct quantization *quantization = reading->quantization;
    bool stated = quantization->setting_count > 0;
    uint64_t rows = stated ? 0 : evident_size(grouping->rows, down);
    uint64_t columns = stated ? 0 : evident_size(grouping->columns, across);
    for (size_t i = 0; i < quantization->setting_count; i++) {
        const struct setting *setting = &quantization->settings[i];
        uint64_t height = size_if_fitting(setting->group_rows, grouping->rows, down);
        uint64_t width = size_if_fitting(setting->group_columns, grouping->columns, across);
        if (!height || !width)
            continue;
        if (rows && (rows != height || columns != width))
            return fail(reading->error, EINVAL, "'%.200s' fits more than one configured group size",
                        scales->name);
        rows = height;
        columns = width;
    }
    if (!rows || !columns)
        return fail(reading->error, EINVAL,
                    "'%.200s' is %s, which for a matrix of [%" PRIu64 ",%" PRIu64 "] %s",
                    scales->name, SHAPE_TEXT(scales), grouping->rows, grouping->columns,
                    stated ? "fits no configured group size"
                           : "leaves the size of a group open, and no config.json gives it");
    grouping->group_rows = rows;
    grouping->group_columns = columns;
    return 0;
}

/* Whether the scales have the weight's first dimensions, and otherwise only ones. */
static bool covers_leading_axes(const struct real_weight *weight, const ztfs_object *scales)
{
    size_t rank = scales->rank;
    while (rank > 0 && scales->shape[rank - 1] == 1)
        rank--;
    return rank <= weight->rank &&
           memcmp(weight->shape, scales->shape, rank * sizeof *weight->shape) == 0;
}

int grouping_of(struct grouping *out, struct reading *reading, const ztfs_object *scales,
                uint64_t width)
{
    const struct real_weight *weight = reading->weight;
    const uint64_t *shape = scales->shape;
    size_t rank = weight->rank;
    if (rank >= 2) {
        *out = (struct grouping){
            weight->shape[rank - 2], weight->shape[rank - 1], 1, width, NULL, 0, NULL};
        bool alike =
            scales->rank == rank && memcmp(weight->shape, shape, (rank - 2) * sizeof *shape) == 0;
        if (alike && !width)
            return choose_groups(out, reading, shape[rank - 2], shape[rank - 1], scales);
        if (alike && shape[rank - 2] == out->rows &&
            shape[rank - 1] == divide_up(out->columns, width))
            return 0;
        /* ModelOpt keeps an axis of one for the inside of a block. */
        if (!width && rank == 2 && scales->rank == 4 && shape[1] == 1 && shape[3] == 1)
            return choose_groups(out, reading, shape[0], shape[2], scales);
    }
    uint64_t count = 0;
    shape_elements(&count, weight->shape, rank);
    if (width || !covers_leading_axes(weight, scales))
        return fail_shape(reading, scales);
    *out = (struct grouping){
        .rows = 1, .columns = count, .group_rows = 1, .group_columns = count / elements_of(scales)};
    return 0;
}

int assign_groups(struct grouping *grouping, struct reading *reading, const ztfs_object *groups,
                  uint64_t count)
{
    if (!has_type(groups, "i32"))
        return fail_type(reading, groups, "i32");
    if (groups->rank != 1 || groups->shape[0] != grouping->columns)
        return fail_shape(reading, groups);
    grouping->assigned = groups->parts->storage;
    grouping->assigned_name = groups->name;
    grouping->group_count = count;
    return 0;
}

/* ---- Storages ------------------------------------------------------------------------------ */

ztfs_storage *numbers_of(struct reading *reading, const ztfs_object *object)
{
    if (!has_type(object, "i8"))
        return storage_values(reading->model, object, reading->error);
    struct packing signed_bytes = {.matrices = 1,
                                   .rows = 1,
                                   .columns = elements_of(object),
                                   .bits = 8,
                                   .word_bytes = 1,
                                   .shift = 128,
                                   .bias = 128};
    return unpack(reading, object, object->parts->storage, NULL, signed_bytes);
}

ztfs_storage *numbers_as(struct reading *reading, ztfs_storage *bytes, const char *type,
                         uint64_t count)
{
    return bytes ? storage_decoded(reading->model, bytes, codec_named(type), ZTFS_F32, count,
                                   reading->error)
                 : NULL;
}

ztfs_storage *constants(struct reading *reading, const float *values, size_t count)
{
    ztfs_bytes bytes = {(const uint8_t *)values, count * sizeof *values};
    return storage_memory(reading->model, bytes, reading->error);
}

static int read_bands(ztfs_storage *storage, void *out, uint64_t offset, size_t length,
                      ztfs_error *error)
{
    return storage_read_blocks(storage->inner, out, offset, length, error);
}

ztfs_storage *transposed(struct reading *reading, ztfs_storage *storage, size_t width,
                         uint64_t rows, uint64_t columns)
{
    if (!storage)
        return NULL;
    uint64_t shape[] = {storage->size / width / rows / columns, columns, rows};
    uint64_t strides[] = {rows * columns, 1, columns};
    bool reordered;
    storage = storage_strided(reading->model, storage, width, 0, shape, strides, 3, &reordered,
                              reading->error);
    if (!storage || !reordered || storage->block_size == 0)
        return storage;

    /* Reads here are short, and would go around its bands. But the next rows are wanted too. */
    static const struct storage_ops ops = {.read = read_bands, .same = storage_has_no_parameters};
    return storage_new(reading->model, sizeof *storage, &ops, storage, storage->size,
                       reading->error);
}

ztfs_storage *unpack(struct reading *reading, const ztfs_object *object, ztfs_storage *words,
                     ztfs_storage *levels, struct packing packing)
{
    if (!words)
        return NULL;
    ztfs_storage *codes = storage_unpacked(reading->model, words, levels, &packing, reading->error);
    if (!codes && object != reading->packed->codes)
        ztfs_error_prefix(reading->error, "'%.200s'", object->name);
    return codes;
}

ztfs_storage *combine(struct reading *reading, ztfs_storage *values, enum operation operation,
                      ztfs_storage *operands, const struct grouping *grouping)
{
    if (!values || !operands)
        return NULL;
    return storage_grouped(reading->model, values, operation, operands, grouping, reading->error);
}

ztfs_storage *combine_runs(struct reading *reading, ztfs_storage *values, enum operation operation,
                           ztfs_storage *operands, uint64_t run)
{
    if (!values || !operands)
        return NULL;
    struct grouping runs = {.rows = 1,
                            .columns = values->size / sizeof(float),
                            .group_rows = 1,
                            .group_columns = run ? run : divide_up(values->size, operands->size)};
    return combine(reading, values, operation, operands, &runs);
}

/* ---- One weight ---------------------------------------------------------------------------- */

int scheme_unpack(struct real_weight *out, ztfs_model *model, const struct packed *packed,
                  const struct quantization *quantization, ztfs_error *error)
{
    static ztfs_storage *(*const readers[])(struct reading *) = {
        [FAMILY_SCALED] = read_scaled,
        [FAMILY_QWEIGHT] = read_qweight,
        [FAMILY_COMPRESSED] = read_compressed,
        [FAMILY_BITSANDBYTES_4] = read_bitsandbytes_4,
        [FAMILY_BITSANDBYTES_8] = read_bitsandbytes_8,
        [FAMILY_MXFP4] = read_mxfp4,
    };
    if (quantization->unknown[0])
        return fail(error, ENOTSUP, "%s", quantization->unknown);
    if (packed->family == FAMILY_MLX)
        return fail(error, ENOTSUP, "MLX's quantization");
    out->part_count = 0;
    struct reading reading = {model, packed, quantization, out, error};
    if (take(&reading, packed->codes) || !(out->values = readers[packed->family](&reading)))
        return -1;
    if (quantization->transposes && out->rank == 2 && packed->family != FAMILY_SCALED &&
        packed->family != FAMILY_COMPRESSED && strstr(packed->codes->name, ".c_")) {
        uint64_t rows = out->shape[0], columns = out->shape[1];
        out->shape[0] = columns;
        out->shape[1] = rows;
        if (!(out->values = transposed(&reading, out->values, sizeof(float), rows, columns)))
            return -1;
    }
    bool has_more = packed->kin_count > out->part_count;
    for (const char *const *ending = packed_endings; has_more && *ending; ending++) {
        const ztfs_object *sibling = packed_sibling(packed, *ending);
        if (sibling && !is_part(out, sibling))
            return fail(error, ENOTSUP, "a scheme with '%s'", *ending + 1);
    }
    return 0;
}
