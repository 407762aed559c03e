/*
 * MLX. Each row of `weight` is a stream of bits in u32 words, and `scales` has one entry for each
 * group of a row. The affine mode has `biases` too, and the others hold FP4 or FP8.
 *
 *   weight = code * scale + bias
 */
#include "reading.h"

struct mlx_mode {
    const char *name;
    uint64_t bits, group;
    const char *codes, *scales; /* the float types of those, unless it is affine */
};

static const struct mlx_mode modes[] = {
    {"affine", 4, 64, NULL, NULL},
    {"mxfp4", 4, MX_GROUP, "f4_e2m1", "f8_e8m0"},
    {"mxfp8", 8, MX_GROUP, "f8_e4m3fn", "f8_e8m0"},
    {"nvfp4", 4, NVFP4_GROUP, "f4_e2m1", "f8_e4m3fn"},
};

/* Shapes cannot tell 4 bits in groups of 64 from 8 in groups of 32, so the module's name must. */
static int choose_mode(struct mlx_mode *out, struct reading *reading)
{
    ztfs_bytes module = reading->packing->original_stem;
    const json_t *stated = reading->quantization->stated;
    if (reading->quantization->method != METHOD_MLX)
        return fail(reading->error, ENOTSUP,
                    "ztfs does not know a weight with '%.200s' without a config.json that has "
                    "MLX's key 'quantization'",
                    reading->packing->scales->name);
    const json_t *own = json_object_getn(stated, (const char *)module.data, module.size);
    if (json_is_object(own))
        stated = own;
    *out = modes[0];
    for (size_t i = 0; i < COUNT_OF(modes); i++)
        if (same_text(json_string_value(json_object_get(stated, "mode")), modes[i].name))
            *out = modes[i];
    double bits = json_number_value(json_object_get(stated, "bits"));
    double group = json_number_value(json_object_get(stated, "group_size"));
    if (!out->codes && bits > 0)
        out->bits = (uint64_t)bits;
    if (!out->codes && group > 0)
        out->group = (uint64_t)group;
    return out->bits <= 8
               ? 0
               : fail(reading->error, ENOTSUP, "ztfs does not know codes of %g bits", bits);
}

ztfs_storage *read_mlx(struct reading *reading)
{
    const ztfs_object *codes = reading->packing->codes, *scales = reading->packing->scales, *biases;
    struct mlx_mode mode;
    struct grouping grouping;
    if (choose_mode(&mode, reading) || take(reading, scales) ||
        (!has_type(codes, "u32") && fail_type(reading, codes, "u32")) ||
        shape_like_codes(reading, 32))
        return NULL;
    uint64_t *columns = &reading->weight->shape[codes->rank - 1];
    *columns /= mode.bits;
    if (grouping_of(&grouping, reading, scales, mode.group) ||
        (*columns % mode.group != 0 && fail_shape(reading, scales)) ||
        (has_type(scales, "u8") != (mode.codes != NULL) &&
         fail_type(reading, scales, mode.codes ? "u8" : "floats")))
        return NULL;
    uint64_t count = elements_of(scales) * mode.group;
    if (mode.codes)
        return combine(reading, numbers_as(reading, codes->parts->storage, mode.codes, count),
                       MULTIPLY,
                       numbers_as(reading, scales->parts->storage, mode.scales, count / mode.group),
                       &grouping);

    if (take_needed(&biases, reading, ".biases") ||
        (!bytes_equal(shape_bytes(biases), shape_bytes(scales)) && fail_shape(reading, biases)))
        return NULL;
    struct code_layout layout = {.matrices = 1,
                                 .rows = count / *columns,
                                 .columns = *columns,
                                 .bits = mode.bits,
                                 .word_bytes = 4};
    ztfs_storage *scaled =
        combine(reading, unpack(reading, codes, codes->parts->storage, NULL, layout), MULTIPLY,
                numbers_of(reading, scales), &grouping);
    return scaled ? combine(reading, scaled, ADD, numbers_of(reading, biases), &grouping) : NULL;
}
