/*
 * GPTQ and AWQ. Both store a weight of [outputs, inputs] transposed, with p codes to a word:
 *
 *            qweight                 qzeros                  scales
 *   GPTQ     [inputs / p, outputs]   [groups, outputs / p]   [groups, outputs]
 *   AWQ      [inputs, outputs / p]   the same                the same
 *
 *   weight = (code - zero point) * scale
 */
#include "reading.h"

#include "model/config.h"
#include "numeric/floats.h"
#include "signs.h"

struct parts {
    const ztfs_object *codes, *zeros, *scales;
    const ztfs_object *groups; /* or NULL */
};

static bool is_in_numbered_layer(const char *name)
{
    for (const char *dot = name; (dot = strchr(dot, '.')); dot++)
        if (dot[1] >= '0' && dot[1] <= '9')
            return true;
    return false;
}

/*
 * GPTQModel packs an embedding as a linear layer with an input for each token, so it would come out
 * the wrong way round. Only its name or its size tells it from one.
 */
static bool is_embedding(const struct reading *reading, uint64_t inputs, uint64_t outputs)
{
    const char *name = reading->packing->codes->name;
    if (strstr(name, "embed_tokens.") || strstr(name, "embeddings.qweight") ||
        strstr(name, "wte.qweight"))
        return true;
    const json_t *config = reading->quantization->config;
    const json_t *size = config_get(config, "text_config.vocab_size");
    uint64_t tokens = (uint64_t)json_integer_value(size ? size : config_get(config, "vocab_size"));
    return inputs == tokens && outputs != tokens && !is_in_numbered_layer(name);
}

static int take_parts(struct parts *out, struct reading *reading)
{
    const ztfs_object *codes = out->codes = reading->packing->codes;
    enum method method = reading->quantization->method;
    if (method != METHOD_GPTQ && method != METHOD_AWQ)
        return fail(reading->error, ENOTSUP,
                    "ztfs does not know a 'qweight' without a config.json whose quant_method is "
                    "gptq, awq or auto-round");
    if (take_needed(&out->scales, reading, ".scales") ||
        take_needed(&out->zeros, reading, ".qzeros") ||
        take_optional(&out->groups, reading, ".g_idx"))
        return -1;
    if (!out->groups && reading->quantization->reordered)
        return take_needed(&out->groups, reading, ".g_idx");
    if (codec_of(codes) || codes->parts->type)
        return fail_type(reading, codes, "integers");
    if (!has_type(out->zeros, element_type(codes->parts)))
        return fail_type(reading, out->zeros, element_type(codes->parts));
    if (!codec_of(out->scales) || out->scales->parts->type)
        return fail_type(reading, out->scales, "f16, bf16 or f32");
    if (codes->rank != 2 || out->scales->rank != 2)
        return fail_shape(reading, codes->rank != 2 ? codes : out->scales);
    if (out->zeros->rank != 2 || out->zeros->shape[0] != out->scales->shape[0])
        return fail_shape(reading, out->zeros);
    return 0;
}

/* `zeros` comes with its shape and the size of a word. */
static int plan_gptq(struct code_layout *codes, struct code_layout *zeros, struct reading *reading,
                     const struct parts *parts)
{
    const struct quantization *quantization = reading->quantization;
    if (parts->codes->shape[1] != zeros->rows)
        return fail_shape(reading, parts->scales);
    if (parts->groups
            ? choose_bits(&zeros->bits, reading, elements_of(parts->groups), parts->codes, 0)
            : choose_bits(&zeros->bits, reading, zeros->rows, parts->zeros, 1))
        return -1;
    unsigned bits = zeros->bits;
    if (quantization->in_planes >> bits & 1)
        zeros->order = CODES_IN_PLANES;
    *codes = *zeros;
    codes->down = false;
    codes->columns = parts->groups ? elements_of(parts->groups)
                                   : parts->codes->shape[0] * 8 * codes->word_bytes / bits;

    /*
     * The first format stores zero points less one. GPTQModel subtracts from whole words where it
     * can, so a zero point of 0 has borrowed from the next, and the addition must carry.
     */
    if (!quantization->true_zeros && 8 % bits == 0)
        zeros->byte_addend = 255 / ((1u << bits) - 1);
    else if (!quantization->true_zeros)
        zeros->shift = 1;
    return 0;
}

static int plan_awq(struct code_layout *codes, struct code_layout *zeros, struct reading *reading,
                    const struct parts *parts)
{
    if (!has_type(parts->codes, "i32"))
        return fail_type(reading, parts->codes, "i32");
    if (choose_bits(&zeros->bits, reading, zeros->rows, parts->codes, 1))
        return -1;
    if (zeros->bits != 4)
        return fail(reading->error, ENOTSUP, "ztfs does not know AWQ of %u bits", zeros->bits);
    zeros->order = CODES_EVEN_FIRST;
    *codes = *zeros;
    codes->columns = parts->codes->shape[0];
    return 0;
}

static ztfs_storage *turn(struct reading *reading, const ztfs_object *matrix)
{
    return transposed(reading, matrix->parts->storage, ztfs_dtype_width(matrix->parts->dtype),
                      matrix->shape[0], matrix->shape[1]);
}

/* Its input is the zero points, which it passes on if they are all `middle`. */
struct centred_zeros {
    ztfs_storage storage;
    float middle;
};

static int read_centred(ztfs_storage *storage, void *out, uint64_t offset, size_t length,
                        ztfs_error *error)
{
    const float *zeros = out, middle = ((const struct centred_zeros *)storage)->middle;
    if (storage_read(storage->inner, out, offset, length, error))
        return -1;
    for (size_t i = 0; i < length / sizeof *zeros; i++)
        if (zeros[i] != middle)
            return fail(error, EINVAL,
                        "the configuration says sym, but qzeros gives a zero point of %g instead "
                        "of %g; its checkpoint_format may be wrong",
                        zeros[i], middle);
    return 0;
}

/* Some tools store true zero points under the label of the first format, which would add one. */
static ztfs_storage *expect_centred(struct reading *reading, ztfs_storage *zeros, unsigned bits)
{
    static const struct storage_ops ops = {.read = read_centred};
    if (!zeros || !reading->quantization->symmetric)
        return zeros;
    struct centred_zeros *centred =
        storage_new(reading->model, sizeof *centred, &ops, zeros, zeros->size, reading->error);
    if (!centred)
        return NULL;
    centred->middle = (float)(1u << bits) / 2;
    return reading->weight->checked = &centred->storage;
}

/* The layers that follow an activation, in the architectures where AWQ divides one. */
static bool follows_activation(ztfs_bytes layer)
{
    static const char *const names[] = {".dense_4h_to_h", ".down_proj", ".c_proj", ".fc_out",
                                        ".fc2"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (bytes_are(layer, names[i]))
            return true;
    return false;
}

/* A plain model has no place for AWQ's divisors, so they go into the columns that they feed. */
static ztfs_storage *divide_columns(struct reading *reading, ztfs_storage *values)
{
    static const char *const endings[] = ACTIVATION_DIVISORS;
    ztfs_bytes stem = reading->packing->original_stem, module = stem;
    while (module.size > 0 && module.data[--module.size] != '.')
        continue;
    if (!follows_activation((ztfs_bytes){stem.data + module.size, stem.size - module.size}))
        return values;
    struct object_run beside = objects_with_stem(reading->packing->origin, module);
    const uint64_t *shape = reading->weight->shape;
    for (size_t i = 0; values && i < COUNT_OF(endings); i++) {
        const ztfs_object *divisors = object_with_ending(beside, module.size, endings[i]);
        if (!divisors)
            continue;
        if (take(reading, divisors) ||
            (elements_of(divisors) != shape[1] && fail_shape(reading, divisors)))
            return NULL;
        struct grouping columns = {
            .rows = shape[0], .columns = shape[1], .group_rows = shape[0], .group_columns = 1};
        values = combine(reading, values, DIVIDE, numbers_of(reading, divisors), &columns);
        reading->weight->divisors = divisors;
    }
    return values;
}

ztfs_storage *read_qweight(struct reading *reading)
{
    struct parts parts;
    if (take_parts(&parts, reading))
        return NULL;
    uint64_t groups = parts.scales->shape[0], outputs = parts.scales->shape[1];
    struct code_layout codes = {0},
                       zeros = {.matrices = 1,
                                .rows = outputs,
                                .columns = groups,
                                .down = true,
                                .word_bytes = ztfs_dtype_width(parts.codes->parts->dtype)};
    bool is_awq = reading->quantization->method == METHOD_AWQ;
    if ((is_awq ? plan_awq : plan_gptq)(&codes, &zeros, reading, &parts))
        return NULL;
    if (is_embedding(reading, codes.columns, outputs)) {
        ztfs_error_set(reading->error, ENOTSUP, "ztfs does not know an embedding in 'qweight'");
        return NULL;
    }
    struct grouping grouping = {
        .rows = outputs, .columns = codes.columns, .group_rows = 1, .group_columns = 1};
    if (parts.groups ? assign_groups(&grouping, reading, parts.groups, groups)
                     : choose_groups(&grouping, reading, outputs, groups, parts.scales))
        return NULL;
    reading->weight->rank = 2;
    reading->weight->shape[0] = outputs;
    reading->weight->shape[1] = codes.columns;

    ztfs_storage *points = expect_centred(
        reading, unpack(reading, parts.zeros, turn(reading, parts.zeros), NULL, zeros), zeros.bits);
    if (!points)
        return NULL;
    ztfs_storage *centred =
        combine(reading, unpack(reading, parts.codes, turn(reading, parts.codes), NULL, codes),
                SUBTRACT, points, &grouping);
    ztfs_storage *scales = numbers_as(reading, turn(reading, parts.scales),
                                      element_type(parts.scales->parts), groups * outputs);
    ztfs_storage *values = combine(reading, centred, MULTIPLY, scales, &grouping);
    return is_awq ? divide_columns(reading, values) : values;
}
