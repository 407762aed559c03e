/* What a model's configuration says about its quantization. */
#include "schemes.h"

#include <stdio.h>
#include <strings.h>

#define GROUP_MAX (INT64_C(1) << 32)

static const json_t *member(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_null(value) ? NULL : value;
}

/* The place of `text` among `words`, which end with NULL, or -1. */
static int place_among(const char *text, const char *const *words)
{
    for (int i = 0; text && words[i]; i++)
        if (strcasecmp(text, words[i]) == 0)
            return i;
    return -1;
}

/* `*place` stays if the key is absent. A word that is not among `known` is recorded. */
static int read_word(struct quantization *out, int *place, const json_t *object, const char *key,
                     const char *const *known, ztfs_error *error)
{
    const json_t *value = member(object, key);
    if (value && !json_is_string(value))
        return fail(error, EINVAL, "%s must be text", key);
    int found = place_among(json_string_value(value), known);
    if (value && found < 0 && !out->unknown[0])
        snprintf(out->unknown, sizeof out->unknown, "%s '%.80s'", key, json_string_value(value));
    if (found >= 0 && place)
        *place = found;
    return 0;
}

/* JSON has one kind of number, so 128.0 is 128. */
static bool read_whole(int64_t *out, const json_t *value, int64_t least, int64_t most)
{
    double number = json_number_value(value);
    if (!json_is_number(value) || number < (double)least || number > (double)most)
        return false;
    *out = (int64_t)number;
    return (double)*out == number;
}

static int read_bits(struct setting *out, const json_t *object, const char *key, ztfs_error *error)
{
    int64_t bits = out->bits;
    if (member(object, key) && !read_whole(&bits, member(object, key), 1, 32))
        return fail(error, EINVAL, "%s must be a whole number from 1 to 32", key);
    out->bits = bits;
    return 0;
}

static int read_group(struct setting *out, const json_t *object, const char *key, ztfs_error *error)
{
    int64_t size = (int64_t)out->group_columns;
    if (member(object, key) && (!read_whole(&size, member(object, key), -1, GROUP_MAX) || !size))
        return fail(error, EINVAL, "%s must be a positive whole number, or -1", key);
    out->group_columns = size < 0 ? 0 : size;
    return 0;
}

static int read_block(struct setting *out, const json_t *object, const char *key, ztfs_error *error)
{
    const json_t *block = member(object, key);
    int64_t rows, columns;
    if (json_array_size(block) != 2 || !read_whole(&rows, json_array_get(block, 0), 1, GROUP_MAX) ||
        !read_whole(&columns, json_array_get(block, 1), 1, GROUP_MAX))
        return fail(error, EINVAL, "%s must be two positive whole numbers", key);
    out->group_rows = rows;
    out->group_columns = columns;
    return 0;
}

static int add_setting(struct quantization *out, struct setting setting, ztfs_error *error)
{
    for (const struct setting *at = out->settings; at < out->settings + out->setting_count; at++)
        if (at->bits == setting.bits && at->group_rows == setting.group_rows &&
            at->group_columns == setting.group_columns)
            return 0;
    if (out->setting_count == SETTINGS_MAX)
        return fail(error, EINVAL, "it has more than the limit of %d different settings",
                    SETTINGS_MAX);
    out->settings[out->setting_count++] = setting;
    return 0;
}

static int parse_fp8(struct quantization *out, const json_t *config, ztfs_error *error)
{
    struct setting setting = {0};
    if (!member(config, "weight_block_size"))
        return 0;
    return read_block(&setting, config, "weight_block_size", error)
               ? -1
               : add_setting(out, setting, error);
}

/* GPTQModel's `dynamic` gives some modules other bits and groups. */
static int parse_groups(struct quantization *out, const json_t *config, ztfs_error *error)
{
    struct setting usual = {.group_rows = 1};
    if (read_bits(&usual, config, "w_bit", error) || read_bits(&usual, config, "bits", error) ||
        read_group(&usual, config, "q_group_size", error) ||
        read_group(&usual, config, "group_size", error))
        return -1;
    if (!member(config, "group_size") && !member(config, "q_group_size"))
        usual.group_columns = 128; /* as in transformers */
    if (add_setting(out, usual, error))
        return -1;
    const char *pattern;
    const json_t *changes;
    json_object_foreach(json_object_get(config, "dynamic"), pattern, changes)
    {
        struct setting setting = usual;
        if (read_bits(&setting, changes, "bits", error) ||
            read_group(&setting, changes, "group_size", error) || add_setting(out, setting, error))
            return fail_within(error, "dynamic '%.100s'", pattern);
    }
    return 0;
}

static int parse_gptq(struct quantization *out, const json_t *config, ztfs_error *error)
{
    static const char *const formats[] = {"gptq", "gptq_v2", "gptq_p", NULL};
    int format = 0;
    if (read_word(out, &format, config, "format", formats, error) ||
        read_word(out, &format, config, "checkpoint_format", formats, error))
        return -1;
    out->true_zeros = format > 0;
    out->in_planes = format == 2;
    out->reordered = json_is_true(member(config, "desc_act"));
    return parse_groups(out, config, error);
}

static int parse_awq(struct quantization *out, const json_t *config, ztfs_error *error)
{
    static const char *const layouts[] = {"gemm", NULL};
    if (read_word(out, NULL, config, "version", layouts, error) ||
        read_word(out, NULL, config, "format", layouts, error))
        return -1;
    return parse_groups(out, config, error);
}

static int parse_weights(struct quantization *out, const json_t *weights, ztfs_error *error)
{
    static const char *const types[] = {"int", "float", NULL};
    static const char *const strategies[] = {"tensor", "block",        "channel",
                                             "group",  "tensor_group", NULL};
    enum { TENSOR, BLOCK };
    int strategy = member(weights, "group_size") ? BLOCK + 1 : TENSOR;
    if (!json_is_object(weights))
        return fail(error, EINVAL, "weights must be an object");
    if (read_word(out, NULL, weights, "type", types, error) ||
        read_word(out, &strategy, weights, "strategy", strategies, error))
        return -1;
    struct setting setting = {.group_rows = strategy != TENSOR};
    if (read_bits(&setting, weights, "num_bits", error) ||
        (strategy == BLOCK && read_block(&setting, weights, "block_structure", error)) ||
        (strategy > BLOCK && read_group(&setting, weights, "group_size", error)))
        return -1;
    return add_setting(out, setting, error);
}

static int parse_compressed(struct quantization *out, const json_t *config, ztfs_error *error)
{
    static const char *const formats[] = {"dense",
                                          "int-quantized",
                                          "float-quantized",
                                          "naive-quantized",
                                          "pack-quantized",
                                          "mixed-precision",
                                          "mxfp8-quantized",
                                          "nvfp4-pack-quantized",
                                          "mxfp4-pack-quantized",
                                          NULL};
    static const char *const whole[] = {"dense", NULL};
    if (read_word(out, NULL, config, "format", formats, error) ||
        read_word(out, NULL, member(config, "sparsity_config"), "format", whole, error))
        return -1;
    /* Such weights are rotated, and only work if the runtime rotates their inputs too. */
    if (json_object_size(member(member(config, "transform_config"), "config_groups")) > 0)
        snprintf(out->unknown, sizeof out->unknown, "a transform_config");
    const char *name;
    const json_t *group;
    json_object_foreach(json_object_get(config, "config_groups"), name, group)
    {
        const json_t *weights = member(group, "weights");
        if (read_word(out, NULL, group, "format", formats, error) ||
            (weights && parse_weights(out, weights, error)))
            return fail_within(error, "'%.100s'", name);
    }
    return 0;
}

int quantization_parse(struct quantization *out, const json_t *config, enum method usual,
                       ztfs_error *error)
{
    static const char *const names[] = {
        "fp8",  "fbgemm_fp8", "mxfp8",        "mxfp4", "modelopt", "compressed-tensors",
        "gptq", "awq",        "bitsandbytes", NULL};
    static const enum method methods[] = {METHOD_FP8,   METHOD_FP8,      METHOD_FP8,
                                          METHOD_MXFP4, METHOD_MODELOPT, METHOD_COMPRESSED,
                                          METHOD_GPTQ,  METHOD_AWQ,      METHOD_BITSANDBYTES};
    *out = (struct quantization){0};
    int place = -1;
    if (!json_is_object(config))
        return fail(error, EINVAL, "it must be an object");
    if (read_word(out, &place, config, "quant_method", names, error))
        return -1;
    if (out->unknown[0])
        return 0;
    out->method = place >= 0                     ? methods[place]
                  : member(config, "quant_algo") ? METHOD_MODELOPT
                                                 : usual;
    switch (out->method) {
    case METHOD_FP8:
        return parse_fp8(out, config, error);
    case METHOD_GPTQ:
        return parse_gptq(out, config, error);
    case METHOD_AWQ:
        return parse_awq(out, config, error);
    case METHOD_COMPRESSED:
        return parse_compressed(out, config, error);
    default:
        return 0;
    }
}
