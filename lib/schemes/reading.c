/* Reading one packed weight: checking its tensors, and stacking the storages that decode them. */
#include "reading.h"

#include "families/family.h"
#include "model/attributes.h"
#include "numeric/codec.h"

#define JSON_BYTES_MAX 4096                /* real ones have under 200 */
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
    bool is_blocks = reading->packing->scheme == SCHEME_GGUF && object == reading->packing->codes;
    if ((!is_dense(object) && !is_blocks) || object->parts->nbytes == 0 ||
        object->parts->nbytes > PART_BYTES_MAX)
        return fail(reading->error, EINVAL, "'%.200s' is empty, too large or not dense",
                    object->name);
    if (!is_part(reading->weight, object))
        reading->weight->parts[reading->weight->part_count++] = object;
    return 0;
}

int take_optional(const ztfs_object **out, struct reading *reading, const char *ending)
{
    *out = packing_member(reading->packing, ending);
    return *out ? take(reading, *out) : 0;
}

int take_needed(const ztfs_object **out, struct reading *reading, const char *ending)
{
    const struct packing *packing = reading->packing;
    if (take_optional(out, reading, ending))
        return -1;
    return *out ? 0
                : fail(reading->error, EINVAL, "'%.*s%s' is missing",
                       (int)min_u64(packing->stem_length, 200), packing->codes->name, ending);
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
    const ztfs_object *codes = reading->packing->codes;
    if (object == codes)
        return fail(reading->error, EINVAL, "its scheme has no weight of the shape %s",
                    SHAPE_TEXT(codes));
    return fail(reading->error, EINVAL, "its shape %s does not fit '%.200s', which is %s",
                SHAPE_TEXT(codes), object->name, SHAPE_TEXT(object));
}

int shape_like_codes(struct reading *reading, unsigned per_element)
{
    const ztfs_object *codes = reading->packing->codes;
    struct real_weight *weight = reading->weight;
    if (codes->rank == 0)
        return fail_shape(reading, codes);
    weight->rank = codes->rank;
    memcpy(weight->shape, codes->shape, codes->rank * sizeof *codes->shape);
    weight->shape[weight->rank - 1] *= per_element;
    return 0;
}

int take_json(json_t **out, struct reading *reading, const ztfs_object *object)
{
    uint8_t text[JSON_BYTES_MAX];
    if (take(reading, object))
        return -1;
    size_t size = object->parts->nbytes;
    if (size > sizeof text)
        return fail(reading->error, EINVAL, "it is over the limit of %zu bytes", sizeof text);
    if (ztfs_read(object->parts, text, 0, size, reading->error))
        return -1;
    return json_parse(out, (ztfs_bytes){text, size}, reading->error);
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
        /* kohya's trainers keep one for the inside of a group, which divides its row. */
        if (!width && rank == 2 && scales->rank == 3 && shape[0] == out->rows && shape[2] == 1 &&
            out->columns % shape[1] == 0) {
            out->group_columns = out->columns / shape[1];
            return 0;
        }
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
    struct code_layout signed_bytes = {.matrices = 1,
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

ztfs_storage *gathered(struct reading *reading, ztfs_storage *storage, size_t width,
                       const uint64_t *shape, const uint64_t *strides, size_t rank)
{
    bool reordered;
    if (!storage)
        return NULL;
    storage = storage_strided(reading->model, storage, width, 0, shape, strides, rank, &reordered,
                              reading->error);
    if (!storage || !reordered || storage->block_size == 0)
        return storage;

    /* Reads here are short, and would go around its bands. But the next rows are wanted too. */
    static const struct storage_ops ops = {.read = read_bands, .same = storage_has_no_parameters};
    return storage_new(reading->model, sizeof *storage, &ops, storage, storage->size,
                       reading->error);
}

ztfs_storage *transposed(struct reading *reading, ztfs_storage *storage, size_t width,
                         uint64_t rows, uint64_t columns)
{
    if (!storage)
        return NULL;
    uint64_t shape[] = {storage->size / width / rows / columns, columns, rows};
    return gathered(reading, storage, width, shape, (uint64_t[]){rows * columns, 1, columns}, 3);
}

ztfs_storage *unpack(struct reading *reading, const ztfs_object *object, ztfs_storage *words,
                     ztfs_storage *levels, struct code_layout layout)
{
    if (!words)
        return NULL;
    ztfs_storage *codes = storage_unpacked(reading->model, words, levels, &layout, reading->error);
    if (!codes && object != reading->packing->codes)
        ztfs_error_prefix(reading->error, "'%.200s'", object->name);
    return codes;
}

ztfs_storage *unpack_fp4(struct reading *reading, ztfs_storage *bytes, struct code_layout layout)
{
    static const float levels[] = {0,     0.5f,  1,  1.5f,  2,  3,  4,  6,
                                   -0.0f, -0.5f, -1, -1.5f, -2, -3, -4, -6};
    ztfs_storage *table = bytes ? constants(reading, levels, COUNT_OF(levels)) : NULL;
    layout.bits = 4;
    layout.word_bytes = 1;
    return table ? unpack(reading, reading->packing->codes, bytes, table, layout) : NULL;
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

/* GPT-2 may be one part of a model, so the name may start at any dot. */
static bool is_conv1d(const struct quantization *quantization, const char *name)
{
    /* A section such as "decoder" speaks for the names under it. */
    const json_t *own = json_object_getn(quantization->config, name, strcspn(name, "."));
    const struct family *family =
        json_object_get(own, "model_type") ? family_of(own) : quantization->transposing;
    for (; family && name; name = strchr(name + 1, '.'))
        if (family_is_transposed(family, name + (*name == '.')))
            return true;
    return false;
}

/* These quantizers put a linear layer in the place of a Conv1D, which is the other way round. */
static int restore_conv1d(struct reading *reading)
{
    const struct packing *packing = reading->packing;
    struct real_weight *weight = reading->weight;
    if (!reading->quantization->transposing || weight->rank != 2 ||
        (packing->scheme != SCHEME_QWEIGHT && packing->scheme != SCHEME_BITSANDBYTES_4 &&
         packing->scheme != SCHEME_BITSANDBYTES_8))
        return 0;
    AUTO_FREE char *name = text_format("%.*s.weight", (int)packing->original_stem.size,
                                       (const char *)packing->original_stem.data);
    if (!name)
        return fail_memory(reading->error);
    if (!is_conv1d(reading->quantization, name))
        return 0;
    uint64_t rows = weight->shape[0], columns = weight->shape[1];
    weight->shape[0] = columns;
    weight->shape[1] = rows;
    weight->values = transposed(reading, weight->values, sizeof(float), rows, columns);
    return weight->values ? 0 : -1;
}

int scheme_unpack(struct real_weight *out, ztfs_model *model, const struct packing *packing,
                  const struct quantization *quantization, ztfs_error *error)
{
    static ztfs_storage *(*const readers[])(struct reading *) = {
        [SCHEME_SCALED] = read_scaled,
        [SCHEME_QWEIGHT] = read_qweight,
        [SCHEME_COMPRESSED] = read_compressed,
        [SCHEME_BITSANDBYTES_4] = read_bitsandbytes_4,
        [SCHEME_BITSANDBYTES_8] = read_bitsandbytes_8,
        [SCHEME_MXFP4] = read_mxfp4,
        [SCHEME_MLX] = read_mlx,
        [SCHEME_GGUF] = read_gguf,
    };
    if (packing->lost)
        return fail(error, EINVAL,
                    "an earlier step has parted it from '%.200s'; put dequant= before it",
                    packing->lost->name);
    if (packing->scheme == SCHEME_UNKNOWN)
        return fail(error, ENOTSUP, "ztfs does not know the scheme that has it beside '%.200s'",
                    packing->scales->name);
    *out = (struct real_weight){0};
    struct reading reading = {model, packing, quantization, out, error};
    if (take(&reading, packing->codes) || !(out->values = readers[packing->scheme](&reading)))
        return -1;
    for (size_t i = 0; i < packing->member_count; i++)
        if (!is_part(out, packing->members[i]) && !packing_can_spare(packing, packing->members[i]))
            return fail(error, ENOTSUP, "ztfs does not know what '%.200s' does to it",
                        packing->members[i]->name);
    return restore_conv1d(&reading);
}
