/* What a quantization_config says. Each of its keys is read, listed as harmless, or refused. */
#include "schemes.h"

#include <strings.h>

#define GROUP_MAX (INT64_C(1) << 32)

/*
 * Keys that do not affect the stored values. They say which modules are quantized, which the
 * tensors show too; how the codes were found; or how a runtime is to compute with them.
 */
#define ANY_METHOD                                                                                 \
    "quant_method modules_to_not_convert modules_to_convert ignore ignored_layers dequantize "     \
    "backend provider producer model_name_or_path model_file_base_name "
#define CALIBRATION                                                                                \
    "damp_percent damp_auto_increment true_sequential static_groups act_group_aware mse lm_head "  \
    "meta dataset tokenizer batch_size pad_token_id model_seqlen block_name_to_quantize "          \
    "module_name_preceding_first_block modules_in_block_to_quantize cache_block_outputs "          \
    "max_input_length use_cuda_fp16 use_exllama disable_exllama exllama_config pack_dtype "        \
    "pack_impl do_fuse fuse_max_seq_len modules_to_fuse "
#define AUTO_ROUND                                                                                 \
    "autoround_version amp batch_size dataset enable_minmax_tuning enable_norm_bias_tuning "       \
    "enable_quanted_input enable_alg_ext use_quant_input gradient_accumulate_steps iters lr "      \
    "minmax_lr low_gpu_mem_usage nsamples n_samples n_blocks seqlen scale_dtype train_bs "         \
    "quant_block_list to_quant_block_names block_name_to_quantize act_bits act_data_type "         \
    "act_group_size act_sym act_dynamic static_kv_dtype static_kv_granularity "                    \
    "static_attention_dtype static_attention_granularity "

/* Keys that are read, in GPTQ's and AWQ's configuration and in its entries for single modules. */
#define GROUPS "bits w_bit group_size q_group_size sym desc_act data_type "

/* ---- Keys and values ----------------------------------------------------------------------- */

static const json_t *member(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_null(value) ? NULL : value;
}

/* The place of `text` among words that spaces separate, or -1. */
static int place_among(const char *text, const char *words)
{
    for (int place = 0; *words; place++) {
        size_t length = strcspn(words, " ");
        if (strlen(text) == length && strncasecmp(text, words, length) == 0)
            return place;
        words += length + (words[length] == ' ');
    }
    return -1;
}

static bool says_nothing(const json_t *value)
{
    const char *key;
    const json_t *inner;
    json_object_foreach((json_t *)value, key, inner)
    {
        if (!says_nothing(inner))
            return false;
    }
    return !json_is_true(value) && !json_is_number(value) && json_array_size(value) == 0 &&
           json_string_length(value) == 0;
}

int check_keys(const json_t *object, const char *known, ztfs_error *error)
{
    const char *key;
    const json_t *value;
    if (!json_is_object(object) && !says_nothing(object))
        return fail(error, EINVAL, "it must be an object");
    json_object_foreach((json_t *)object, key, value)
    {
        if (place_among(key, known) < 0 && !says_nothing(value))
            return fail(error, ENOTSUP, "ztfs does not know what '%.100s' does to the weights",
                        key);
    }
    return 0;
}

/* `*place`, which is optional, stays if the key is absent. */
static int read_word(int *place, const json_t *object, const char *key, const char *known,
                     ztfs_error *error)
{
    const json_t *value = member(object, key);
    if (!value)
        return 0;
    if (!json_is_string(value))
        return fail(error, EINVAL, "%s must be text", key);
    int found = place_among(json_string_value(value), known);
    if (found < 0)
        return fail(error, ENOTSUP, "ztfs does not know the %s '%.80s'", key,
                    json_string_value(value));
    if (place)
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

/* ---- The methods --------------------------------------------------------------------------- */

static int parse_fp8(struct quantization *out, const json_t *config, ztfs_error *error)
{
    struct setting setting = {0};
    if (check_keys(config,
                   ANY_METHOD AUTO_ROUND
                   "weight_block_size fmt scale_fmt expert_dtype store_dtype activation_scheme "
                   "activation_scale_ub kv_cache_scheme kv_cache_quant_algo weight_per_tensor "
                   "act_per_tensor is_checkpoint_fp8_serialized bits group_size sym data_type",
                   error) ||
        read_word(NULL, config, "fmt", "e4m3 e5m2", error) ||
        read_word(NULL, config, "scale_fmt", "float ue8m0", error) ||
        read_word(NULL, config, "expert_dtype", "fp8 fp4", error) ||
        read_word(NULL, config, "store_dtype", "fp8", error))
        return -1;
    if (!member(config, "weight_block_size"))
        return 0;
    return read_block(&setting, config, "weight_block_size", error)
               ? -1
               : add_setting(out, setting, error);
}

static int parse_mxfp4(struct quantization *out, const json_t *config, ztfs_error *error)
{
    (void)out;
    return check_keys(config, ANY_METHOD, error);
}

/* Each weight has a state of its own, which says all that these do. */
static int parse_bitsandbytes(struct quantization *out, const json_t *config, ztfs_error *error)
{
    (void)out;
    return check_keys(config,
                      ANY_METHOD
                      "load_in_4bit load_in_8bit _load_in_4bit _load_in_8bit bnb_4bit_quant_type "
                      "bnb_4bit_compute_dtype bnb_4bit_quant_storage bnb_4bit_use_double_quant "
                      "llm_int8_threshold llm_int8_skip_modules llm_int8_has_fp16_weight "
                      "llm_int8_enable_fp32_cpu_offload",
                      error);
}

/* Changes `setting` by what `object` says, and adds that unless it leaves the weights as floats. */
static int parse_group(struct quantization *out, struct setting *setting, const json_t *object,
                       ztfs_error *error)
{
    if (read_bits(setting, object, "w_bit", error) || read_bits(setting, object, "bits", error) ||
        read_group(setting, object, "q_group_size", error) ||
        read_group(setting, object, "group_size", error))
        return -1;
    if (setting->bits >= 16)
        return 0;
    out->symmetric &= !json_is_false(member(object, "sym"));
    return read_word(NULL, object, "data_type", "int int_sym int_asym", error)
               ? -1
               : add_setting(out, *setting, error);
}

/* GPTQModel's `dynamic` and AutoRound's `extra_config` give some modules other bits and groups. */
static int parse_groups(struct quantization *out, const json_t *config, ztfs_error *error)
{
    static const char *const lists[] = {"dynamic", "extra_config"};
    struct setting usual = {.group_rows = 1, .group_columns = 128}; /* as in transformers */
    out->symmetric = json_is_true(member(config, "sym"));
    if (parse_group(out, &usual, config, error))
        return -1;
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        const char *module;
        const json_t *changes;
        json_object_foreach(json_object_get(config, lists[i]), module, changes)
        {
            struct setting setting = usual;
            if (check_keys(changes, GROUPS CALIBRATION AUTO_ROUND, error) ||
                parse_group(out, &setting, changes, error))
                return fail_within(error, "%s '%.100s'", lists[i], module);
        }
    }
    return 0;
}

static int parse_gptq(struct quantization *out, const json_t *config, ztfs_error *error)
{
    static const char formats[] = "gptq gptq_v2 gptq_p";
    int format = 0;
    if (read_word(&format, config, "format", formats, error) ||
        read_word(&format, config, "checkpoint_format", formats, error) ||
        read_word(NULL, config, "method", "gptq", error) ||
        check_keys(config,
                   ANY_METHOD GROUPS CALIBRATION AUTO_ROUND
                   "format checkpoint_format method dynamic",
                   error))
        return -1;
    out->true_zeros = format > 0;
    /* GPTQModel cuts codes of 5 to 7 bits into planes. AutoRound lets them straddle words. */
    if (!member(config, "autoround_version"))
        out->in_planes = 1u << 5 | 1u << 6 | 1u << 7 | (format == 2) << 3;
    out->reordered = json_is_true(member(config, "desc_act"));
    return parse_groups(out, config, error);
}

static int parse_awq(struct quantization *out, const json_t *config, ztfs_error *error)
{
    if (same_text(json_string_value(member(config, "backend")), "llm-awq"))
        return fail(error, ENOTSUP, "ztfs does not know the backend 'llm-awq'");
    if (read_word(NULL, config, "version", "gemm", error) ||
        read_word(NULL, config, "format", "gemm", error) ||
        read_word(NULL, config, "checkpoint_format", "gemm", error) ||
        read_word(NULL, config, "method", "awq", error) ||
        check_keys(config,
                   ANY_METHOD GROUPS CALIBRATION AUTO_ROUND
                   "version format checkpoint_format method dynamic zero_point",
                   error) ||
        parse_groups(out, config, error))
        return -1;
    out->symmetric = false; /* transformers writes GPTQ's default here, whatever the zeros are */
    return 0;
}

/* AutoRound packs as GPTQ or AWQ does. */
static int parse_auto_round(struct quantization *out, const json_t *config, ztfs_error *error)
{
    enum { LAST_LESS_ONE = 1, LAST_GPTQ = 3 };
    static const char formats[] = "auto_round:auto_gptq auto_round:gptq auto_round "
                                  "auto_round:gptqmodel auto_round:auto_awq auto_round:awq";
    int format = 0;
    bool in_backend = !member(config, "packing_format") &&
                      !same_text(json_string_value(member(config, "backend")), "auto");
    if (read_word(&format, config, in_backend ? "backend" : "packing_format", formats, error) ||
        check_keys(config, ANY_METHOD GROUPS AUTO_ROUND "packing_format extra_config", error))
        return -1;
    out->method = format > LAST_GPTQ ? METHOD_AWQ : METHOD_GPTQ;
    out->true_zeros = format > LAST_LESS_ONE;
    return parse_groups(out, config, error);
}

/* Any other key names a module, which has settings of its own. mlx.c reads them all by name. */
static int parse_mlx(struct quantization *out, const json_t *config, ztfs_error *error)
{
    static const char known[] = "bits group_size mode", modes[] = "affine mxfp4 mxfp8 nvfp4";
    struct setting setting = {0};
    const char *key;
    const json_t *value;
    if (read_bits(&setting, config, "bits", error) ||
        read_group(&setting, config, "group_size", error) ||
        read_word(NULL, config, "mode", modes, error))
        return -1;
    json_object_foreach((json_t *)config, key, value)
    {
        bool is_module = json_is_object(value) || (json_is_true(value) && strchr(key, '.')) ||
                         same_text(key, "lm_head");
        if (place_among(key, known) < 0 && !is_module && !says_nothing(value))
            return fail(error, ENOTSUP, "ztfs does not know what '%.100s' does to the weights",
                        key);
        if (json_is_object(value) &&
            (check_keys(value, known, error) || parse_mlx(out, value, error)))
            return fail_within(error, "'%.100s'", key);
    }
    return 0;
}

static int check_algorithm(const json_t *object, ztfs_error *error)
{
    return read_word(NULL, object, "quant_algo",
                     "FP8 FP8_PER_CHANNEL_PER_TOKEN FP8_PB_WO NVFP4 W4A16_NVFP4 W4A8_NVFP4_FP8 "
                     "MXFP8 MXFP4 W4A16_MXFP4 W4A8_MXFP4_FP8 W8A16 MIXED_PRECISION",
                     error);
}

/* Types and shapes tell its algorithms apart. Its own file has the settings one level down. */
static int parse_modelopt(struct quantization *out, const json_t *config, ztfs_error *error)
{
    const char *module;
    const json_t *layer;
    if (check_algorithm(config, error) ||
        check_keys(config,
                   ANY_METHOD "quantization quant_algo quantized_layers config_groups group_size "
                              "exclude_modules kv_cache_scheme kv_cache_quant_algo "
                              "kv_cache_quantized_layers kv_cache_schema_version "
                              "kv_cache_deployment_supported",
                   error))
        return -1;
    json_object_foreach(json_object_get(config, "quantized_layers"), module, layer)
    {
        if (check_algorithm(layer, error) || check_keys(layer, "quant_algo group_size", error))
            return fail_within(error, "'%.100s'", module);
    }
    const json_t *inner = member(config, "quantization");
    return inner ? parse_modelopt(out, inner, error) : 0;
}

static int parse_weights(struct quantization *out, const json_t *weights, ztfs_error *error)
{
    enum { TENSOR, BLOCK };
    int strategy = member(weights, "group_size") ? BLOCK + 1 : TENSOR;
    if (!json_is_object(weights))
        return fail(error, EINVAL, "weights must be an object");
    if (read_word(NULL, weights, "type", "int float", error) ||
        read_word(&strategy, weights, "strategy", "tensor block channel group tensor_group",
                  error) ||
        check_keys(weights,
                   "type strategy num_bits group_size block_structure symmetric dynamic actorder "
                   "scale_dtype zp_dtype observer observer_kwargs",
                   error))
        return -1;
    out->always_offset = (out->always_offset || out->setting_count == 0) &&
                         json_is_false(member(weights, "symmetric"));
    struct setting setting = {.group_rows = strategy != TENSOR};
    if (read_bits(&setting, weights, "num_bits", error) ||
        (strategy == BLOCK && read_block(&setting, weights, "block_structure", error)) ||
        (strategy > BLOCK && read_group(&setting, weights, "group_size", error)))
        return -1;
    return add_setting(out, setting, error);
}

/* Its transform_config is not among the keys: such weights need their inputs rotated too. */
static int parse_compressed(struct quantization *out, const json_t *config, ztfs_error *error)
{
    static const char formats[] =
        "dense int-quantized float-quantized naive-quantized pack-quantized mixed-precision "
        "mxfp8-quantized nvfp4-pack-quantized mxfp4-pack-quantized";
    if (read_word(NULL, config, "format", formats, error) ||
        read_word(NULL, member(config, "sparsity_config"), "format", "dense", error) ||
        check_keys(config,
                   ANY_METHOD "format config_groups sparsity_config version quantization_status "
                              "kv_cache_scheme global_compression_ratio run_compressed "
                              "use_optimized_inference",
                   error))
        return -1;
    const char *name;
    const json_t *group;
    json_object_foreach(json_object_get(config, "config_groups"), name, group)
    {
        const json_t *weights = member(group, "weights");
        if (check_keys(group, "targets weights format input_activations output_activations",
                       error) ||
            read_word(NULL, group, "format", formats, error) ||
            (weights && parse_weights(out, weights, error)))
            return fail_within(error, "'%.100s'", name);
    }
    return 0;
}

static const struct {
    const char *names;
    enum method method;
    int (*parse)(struct quantization *out, const json_t *config, ztfs_error *error);
} methods[] = {
    {"fp8 fbgemm_fp8 mxfp8", METHOD_FP8, parse_fp8},
    {"mxfp4", METHOD_MXFP4, parse_mxfp4},
    {"modelopt", METHOD_MODELOPT, parse_modelopt},
    {"compressed-tensors", METHOD_COMPRESSED, parse_compressed},
    {"gptq", METHOD_GPTQ, parse_gptq},
    {"awq", METHOD_AWQ, parse_awq},
    {"auto-round", METHOD_GPTQ, parse_auto_round},
    {"bitsandbytes", METHOD_BITSANDBYTES, parse_bitsandbytes},
    {"", METHOD_MLX, parse_mlx},
};

int quantization_parse(struct quantization *out, const json_t *config, enum method usual,
                       ztfs_error *error)
{
    const json_t *name = member(config, "quant_method");
    if (says_nothing(config))
        return 0;
    if (!json_is_object(config))
        return fail(error, EINVAL, "it must be an object");
    if (name && !json_is_string(name))
        return fail(error, EINVAL, "quant_method must be text");
    /* Older versions of these named no method. */
    if (member(config, "quant_algo"))
        usual = METHOD_MODELOPT;
    else if (member(config, "load_in_4bit") || member(config, "load_in_8bit"))
        usual = METHOD_BITSANDBYTES;
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        if (name ? place_among(json_string_value(name), methods[i].names) >= 0
                 : methods[i].method == usual) {
            out->method = methods[i].method;
            return methods[i].parse(out, config, error);
        }
    }
    if (!name)
        return fail(error, ENOTSUP, "it names no quant_method");
    return fail(error, ENOTSUP, "ztfs does not know the quant_method '%.80s'",
                json_string_value(name));
}
