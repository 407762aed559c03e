/*
 * ComfyUI. A layer names its format in JSON: in its tensor `comfy_quant`, or in one attribute for
 * the whole file. Its tensors look like ModelOpt's, but the first of two FP4 is the high one, and
 * the scales of groups lie in the tiles that cuBLAS wants.
 */
#include "reading.h"

#include "numeric/floats.h"

#define TILE_ROWS 128
#define TILE_COLUMNS 4

struct comfy_format {
    const char *name;
    const char *codes;  /* their type, though the tensor may be declared as bytes */
    const char *scales; /* likewise, if each group has one */
    uint64_t group;
};

static const struct comfy_format formats[] = {
    {"float8_e4m3fn", "f8_e4m3fn", NULL, 0},
    {"float8_e5m2", "f8_e5m2", NULL, 0},
    {"int8_tensorwise", "i8", NULL, 0},
    {"mxfp8", "f8_e4m3fn", "f8_e8m0", MX_GROUP},
    {"nvfp4", "f4_e2m1", "f8_e4m3fn", NVFP4_GROUP},
};

/* A checkpoint's list may lack a prefix that its tensors have, such as "model.diffusion_model.". */
static json_t *listed_settings(const struct reading *reading)
{
    ztfs_bytes module = reading->packing->original_stem;
    json_t *settings = NULL;
    for (size_t at = 0; !settings && at < module.size; at++)
        if (at == 0 || module.data[at - 1] == '.')
            settings = json_object_getn(reading->quantization->comfy_layers,
                                        (const char *)module.data + at, module.size - at);
    return settings;
}

static int choose_format(const struct comfy_format **out, struct reading *reading)
{
    const ztfs_object *marker = packing_member(reading->packing, ".comfy_quant");
    json_auto_t *settings = marker ? NULL : json_incref(listed_settings(reading));
    if (marker && take_json(&settings, reading, marker))
        return fail_within(reading->error, "'%.200s'", marker->name);
    const char *name = json_string_value(json_object_get(settings, "format"));
    if (!name)
        return fail(reading->error, EINVAL, "%.200s gives it no format",
                    marker ? marker->name : "_quantization_metadata");
    for (*out = formats; *out < formats + COUNT_OF(formats); ++*out)
        if (same_text((*out)->name, name))
            return check_keys(settings, "format full_precision_matrix_mult orig_dtype",
                              reading->error);
    return fail(reading->error, ENOTSUP, "ztfs does not know ComfyUI's format '%.80s'", name);
}

static int check_type(struct reading *reading, const ztfs_object *object, const char *type)
{
    bool as_bytes = has_type(object, "u8") && !same_text(type, "i8");
    return as_bytes || has_type(object, type) ? 0 : fail_type(reading, object, type);
}

/* The matrix is padded to whole tiles. A tile has rows r, r + 32, r + 64 and r + 96 side by side.
 */
static ztfs_storage *untile(struct reading *reading, const ztfs_object *scales, uint64_t rows,
                            uint64_t columns)
{
    uint64_t down = divide_up(rows, TILE_ROWS), across = divide_up(columns, TILE_COLUMNS);
    uint64_t tile = (uint64_t)TILE_ROWS * TILE_COLUMNS;
    if (scales->parts->nbytes != down * across * tile && fail_shape(reading, scales))
        return NULL;
    ztfs_storage *padded = gathered(
        reading, scales->parts->storage, 1, (uint64_t[]){down, 4, 32, across, TILE_COLUMNS},
        (uint64_t[]){across * tile, TILE_COLUMNS, tile / 32, tile, 1}, 5);
    return gathered(reading, padded, 1, (uint64_t[]){rows, columns},
                    (uint64_t[]){across * TILE_COLUMNS, 1}, 2);
}

static ztfs_storage *read_groups(struct reading *reading, const struct comfy_format *format)
{
    const ztfs_object *codes = reading->packing->codes, *scales, *second;
    bool is_fp4 = same_text(format->codes, "f4_e2m1");
    if (take_needed(&scales, reading, ".weight_scale") ||
        check_type(reading, scales, format->scales) ||
        shape_like_codes(reading, is_fp4 && has_type(codes, "u8") ? 2 : 1))
        return NULL;
    uint64_t rows = reading->weight->shape[0], columns = reading->weight->shape[1];
    if ((codes->rank != 2 || columns % format->group != 0) && fail_shape(reading, codes))
        return NULL;
    uint64_t groups = columns / format->group;
    ztfs_storage *factors =
        numbers_as(reading, untile(reading, scales, rows, groups), format->scales, rows * groups);
    if (!is_fp4)
        return combine_runs(
            reading, numbers_as(reading, codes->parts->storage, format->codes, rows * columns),
            MULTIPLY, factors, format->group);

    if (!factors || take_needed(&second, reading, ".weight_scale_2") ||
        (elements_of(second) != 1 && fail_shape(reading, second)))
        return NULL;
    struct code_layout layout = {
        .matrices = 1, .rows = rows, .columns = columns, .order = CODES_HIGH_FIRST};
    factors = combine_runs(reading, factors, MULTIPLY, numbers_of(reading, second), 0);
    return combine_runs(reading, unpack_fp4(reading, codes->parts->storage, layout), MULTIPLY,
                        factors, format->group);
}

ztfs_storage *read_comfy(struct reading *reading)
{
    const ztfs_object *codes = reading->packing->codes, *scales;
    const struct comfy_format *format;
    if (choose_format(&format, reading) || check_type(reading, codes, format->codes))
        return NULL;
    if (format->scales)
        return read_groups(reading, format);

    /* FP8 may do without a scale. */
    bool is_int8 = has_type(codes, "i8");
    struct grouping grouping;
    if ((is_int8 ? take_needed : take_optional)(&scales, reading, ".weight_scale") ||
        shape_like_codes(reading, 1) || (scales && grouping_of(&grouping, reading, scales, 0)))
        return NULL;
    ztfs_storage *numbers =
        is_int8 ? numbers_of(reading, codes)
                : numbers_as(reading, codes->parts->storage, format->codes, elements_of(codes));
    return scales ? combine(reading, numbers, MULTIPLY, numbers_of(reading, scales), &grouping)
                  : numbers;
}
