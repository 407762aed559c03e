/*
 * Weights whose codes lie in rows, with scales in the same order: FP8, int8, NVFP4, MXFP4 and the
 * packed integers of compressed-tensors.
 *
 *   weight = (code - zero point) * (scale * or / global scale)
 */
#include "reading.h"

#include "numeric/floats.h"

/* A scale of plain bytes is a power of two. */
static bool holds_exponents(const ztfs_object *scales)
{
    return has_type(scales, "u8") || has_type(scales, "f8_e8m0");
}

static const char *second_scale_ending(const struct reading *reading)
{
    return *reading->packing->plain_ending ? ".weight_scale_2" : "_weight_scale_2";
}

static ztfs_storage *read_scales(struct reading *reading, const ztfs_object *scales)
{
    const char *endings[] = {second_scale_ending(reading), ".weight_global_scale"};
    if (!holds_exponents(scales) && !codec_of(scales) && fail_type(reading, scales, "floats"))
        return NULL;
    ztfs_storage *values = holds_exponents(scales) ? numbers_as(reading, scales->parts->storage,
                                                                "f8_e8m0", elements_of(scales))
                                                   : numbers_of(reading, scales);
    for (size_t i = 0; values && i < COUNT_OF(endings); i++) {
        const ztfs_object *global;
        if (take_optional(&global, reading, endings[i]))
            return NULL;
        if (!global)
            continue;
        bool by_matrix = scales->rank == 3 && elements_of(global) == scales->shape[0];
        if (elements_of(global) != 1 && !by_matrix && fail_shape(reading, global))
            return NULL;
        values =
            combine_runs(reading, values, i ? DIVIDE : MULTIPLY, numbers_of(reading, global), 0);
    }
    return values;
}

/* Beside packed integers, the zero points are packed too, down each column. */
static ztfs_storage *read_zeros(struct reading *reading, const ztfs_object *zeros,
                                const ztfs_object *scales, unsigned bits)
{
    size_t rank = scales->rank;
    if (!bits || !has_type(zeros, "i32"))
        return elements_of(zeros) != elements_of(scales) && fail_shape(reading, zeros)
                   ? NULL
                   : numbers_of(reading, zeros);
    if ((rank < 2 || zeros->rank != rank || zeros->shape[rank - 1] != scales->shape[rank - 1]) &&
        fail_shape(reading, zeros))
        return NULL;
    struct code_layout layout = {.rows = scales->shape[rank - 2],
                                 .columns = scales->shape[rank - 1],
                                 .bits = bits,
                                 .word_bytes = 4,
                                 .down = true,
                                 .bias = 1u << (bits - 1)};
    layout.matrices = elements_of(scales) / layout.rows / layout.columns;
    return unpack(reading, zeros, zeros->parts->storage, NULL, layout);
}

/* compressed-tensors fills the table with -1 until it has reordered the columns. */
static int read_groups(struct grouping *grouping, struct reading *reading)
{
    const ztfs_object *groups;
    double first = -1;
    if (take_optional(&groups, reading, ".weight_g_idx") ||
        (groups && ztfs_read_values(groups, &first, 0, 1, reading->error)))
        return -1;
    return first == -1 ? 0
                       : assign_groups(grouping, reading, groups,
                                       divide_up(grouping->columns, grouping->group_columns));
}

/* `width` is as in grouping_of(), and `bits` is 0 unless the codes were packed integers. */
static ztfs_storage *scale(struct reading *reading, ztfs_storage *codes, const ztfs_object *scales,
                           uint64_t width, unsigned bits)
{
    struct grouping grouping;
    const ztfs_object *zeros;
    if (!codes || grouping_of(&grouping, reading, scales, width) ||
        read_groups(&grouping, reading) ||
        (reading->quantization->always_offset ? take_needed : take_optional)(&zeros, reading,
                                                                             ".weight_zero_point"))
        return NULL;
    if (zeros)
        codes =
            combine(reading, codes, SUBTRACT, read_zeros(reading, zeros, scales, bits), &grouping);
    return codes ? combine(reading, codes, MULTIPLY, read_scales(reading, scales), &grouping)
                 : NULL;
}

/* Two FP4 to a byte. NVFP4 has FP8 scales and a global one, and MXFP4 has exponents. */
static ztfs_storage *scale_fp4(struct reading *reading, const ztfs_object *scales,
                               const char *global)
{
    const ztfs_object *codes = reading->packing->codes, *needed;
    unsigned per_element = has_type(codes, "f4_e2m1") ? 1 : 2;
    bool is_mx = holds_exponents(scales);
    if (shape_like_codes(reading, per_element) || (!is_mx && take_needed(&needed, reading, global)))
        return NULL;
    ztfs_storage *numbers =
        numbers_as(reading, codes->parts->storage, "f4_e2m1", elements_of(codes) * per_element);
    return scale(reading, numbers, scales, is_mx ? MX_GROUP : NVFP4_GROUP, 0);
}

/* ModelOpt's stacked experts are [experts, inputs, outputs], with two inputs to a byte. */
static ztfs_storage *scale_fp4_down(struct reading *reading, const ztfs_object *scales)
{
    const ztfs_object *codes = reading->packing->codes, *needed;
    if ((!has_type(scales, "f8_e4m3fn") && fail_type(reading, scales, "f8_e4m3fn")) ||
        take_needed(&needed, reading, second_scale_ending(reading)) || shape_like_codes(reading, 1))
        return NULL;
    uint64_t rows = reading->weight->shape[1] *= 2, columns = codes->shape[2];
    if ((scales->shape[0] != codes->shape[0] || scales->shape[1] * NVFP4_GROUP != rows) &&
        fail_shape(reading, scales))
        return NULL;
    struct code_layout layout = {
        .matrices = codes->shape[0], .rows = rows, .columns = columns, .down = true};
    struct grouping grouping = {
        .rows = rows, .columns = columns, .group_rows = NVFP4_GROUP, .group_columns = 1};
    ztfs_storage *numbers = unpack_fp4(reading, codes->parts->storage, layout);
    return numbers ? combine(reading, numbers, MULTIPLY, read_scales(reading, scales), &grouping)
                   : NULL;
}

ztfs_storage *read_scaled(struct reading *reading)
{
    const ztfs_object *codes = reading->packing->codes, *scales = reading->packing->scales;
    enum method method = reading->quantization->method;
    if (reading->quantization->comfy_layers || packing_member(reading->packing, ".comfy_quant"))
        return read_comfy(reading);
    if (take(reading, scales))
        return NULL;
    bool is_stack = codes->rank == 3 && text_ends_with(scales->name, "_weight_scale");
    if (is_stack && scales->rank == 2 && scales->shape[1] > 1) {
        ztfs_error_set(reading->error, ENOTSUP, "nothing says along which axis '%.200s' runs",
                       scales->name);
        return NULL;
    }

    /* Only the configuration can tell what plain bytes hold. */
    bool is_signed = has_type(codes, "i8"), is_bytes = is_signed || has_type(codes, "u8");
    bool fp4_scales = holds_exponents(scales) || has_type(scales, "f8_e4m3fn");
    if (is_stack && is_bytes && method == METHOD_MODELOPT && scales->rank == 3 &&
        scales->shape[2] == codes->shape[2])
        return scale_fp4_down(reading, scales);
    if (has_type(codes, "f4_e2m1") ||
        (is_bytes && fp4_scales && (method == METHOD_FP8 || method == METHOD_MODELOPT)))
        return scale_fp4(reading, scales, second_scale_ending(reading));
    /* Wider floats may have had their scale applied already, but not in ComfyUI's older files. */
    if ((codec_of(codes) &&
         (codes->parts->type || text_ends_with(scales->name, ".scale_weight"))) ||
        (is_signed && (method == METHOD_COMPRESSED || method == METHOD_MODELOPT)))
        return shape_like_codes(reading, 1)
                   ? NULL
                   : scale(reading, numbers_of(reading, codes), scales, 0, 0);
    ztfs_error_set(reading->error, ENOTSUP, "ztfs does not know %s weights with '%.200s'%s",
                   element_type(codes->parts), scales->name,
                   method ? "" : " without a config.json that names their quant_method");
    return NULL;
}

/* llama.cpp multiplies a layer's outputs by one number, or by one for each expert. */
ztfs_storage *read_gguf(struct reading *reading)
{
    const ztfs_object *codes = reading->packing->codes, *factors = reading->packing->scales;
    if (take(reading, factors) || shape_like_codes(reading, 1))
        return NULL;
    bool by_expert = codes->rank == 3 && elements_of(factors) == codes->shape[0];
    if (elements_of(factors) != 1 && !by_expert && fail_shape(reading, factors))
        return NULL;
    ztfs_storage *numbers = numbers_of(reading, codes);
    return numbers ? combine_runs(reading, numbers, MULTIPLY, numbers_of(reading, factors), 0)
                   : NULL;
}

/* A row is padded to whole words, so its length is stored apart. */
static int read_columns(uint64_t *out, struct reading *reading)
{
    const ztfs_object *codes = reading->packing->codes, *shape;
    double sides[ZTFS_MAX_RANK];
    if (take_needed(&shape, reading, ".weight_shape") || shape_like_codes(reading, 1))
        return -1;
    if (elements_of(shape) != codes->rank)
        return fail_shape(reading, shape);
    if (ztfs_read_values(shape, sides, 0, codes->rank, reading->error))
        return -1;
    size_t last = codes->rank - 1;
    bool fits = sides[last] >= 1 && sides[last] <= 32 * (double)codes->shape[last];
    for (size_t i = 0; i < last; i++)
        fits &= sides[i] == (double)codes->shape[i];
    if (!fits)
        return fail(reading->error, EINVAL, "its shape %s does not fit the one that '%.200s' gives",
                    SHAPE_TEXT(codes), shape->name);
    *out = reading->weight->shape[last] = (uint64_t)sides[last];
    return 0;
}

ztfs_storage *read_compressed(struct reading *reading)
{
    const ztfs_object *codes = reading->packing->codes, *scales;
    if (take_needed(&scales, reading, ".weight_scale"))
        return NULL;
    if (has_type(codes, "u8"))
        return scale_fp4(reading, scales, ".weight_global_scale");
    struct code_layout layout = {.matrices = 1, .word_bytes = 4};
    if ((!has_type(codes, "i32") && fail_type(reading, codes, "i32 or u8")) ||
        read_columns(&layout.columns, reading) ||
        choose_bits(&layout.bits, reading, layout.columns, codes, codes->rank - 1))
        return NULL;
    layout.rows = elements_of(codes) / codes->shape[codes->rank - 1];
    layout.bias = 1u << (layout.bits - 1);
    return scale(reading, unpack(reading, codes, codes->parts->storage, NULL, layout), scales, 0,
                 layout.bits);
}

/* gpt-oss: blocks of [..., rows, groups, 16] bytes, and scales of [..., rows, groups]. */
static int check_mxfp4(struct reading *reading, const ztfs_object *codes, const ztfs_object *scales)
{
    if (take(reading, scales))
        return -1;
    if (!has_type(codes, "u8") || !holds_exponents(scales))
        return fail_type(reading, has_type(codes, "u8") ? scales : codes, "u8");
    if (codes->rank < 3 || codes->shape[codes->rank - 1] != MX_GROUP / 2)
        return fail_shape(reading, codes);
    if (scales->rank != codes->rank - 1 ||
        memcmp(scales->shape, codes->shape, scales->rank * sizeof *scales->shape) != 0)
        return fail_shape(reading, scales);
    return 0;
}

ztfs_storage *read_mxfp4(struct reading *reading)
{
    const ztfs_object *codes = reading->packing->codes, *scales = reading->packing->scales;
    if (check_mxfp4(reading, codes, scales))
        return NULL;
    struct real_weight *weight = reading->weight;
    size_t rank = weight->rank = scales->rank;
    uint64_t rows = scales->shape[rank - 2], groups = scales->shape[rank - 1];
    uint64_t columns = groups * MX_GROUP, count = elements_of(scales);
    memcpy(weight->shape, scales->shape, rank * sizeof *scales->shape);
    if (text_ends_with(codes->name, ".blocks")) {
        weight->shape[rank - 1] = columns;
        return combine_runs(reading,
                            numbers_as(reading, codes->parts->storage, "f4_e2m1", count * MX_GROUP),
                            MULTIPLY, read_scales(reading, scales), MX_GROUP);
    }

    /* The dense experts of transformers have the last two axes the other way round. */
    weight->shape[rank - 2] = columns;
    weight->shape[rank - 1] = rows;
    struct code_layout layout = {
        .matrices = count / rows / groups, .rows = columns, .columns = rows, .down = true};
    struct grouping grouping = {
        .rows = columns, .columns = rows, .group_rows = MX_GROUP, .group_columns = 1};
    ztfs_storage *bytes = transposed(reading, codes->parts->storage, 1, rows, columns / 2);
    ztfs_storage *exponents = transposed(reading, scales->parts->storage, 1, rows, groups);
    return combine(reading, unpack_fp4(reading, bytes, layout), MULTIPLY,
                   numbers_as(reading, exponents, "f8_e8m0", count), &grouping);
}
