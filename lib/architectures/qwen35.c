/* Qwen 3.5, in which most layers have linear attention. */
#include "translate/architecture.h"

/* transformers keeps the value heads of one key head together, and llama.cpp deals them out. */
static void deal_heads(struct translation *how, struct array *array, size_t axis, uint64_t start)
{
    uint64_t keys = setting_size(how, "linear_num_key_heads");
    uint64_t values = setting_size(how, "linear_num_value_heads");
    if (values % keys != 0)
        translation_refuse(how, "linear_num_value_heads is no multiple of linear_num_key_heads");
    regroup(how, array, (struct regrouping){axis, start, 1, keys, values / keys});
}

static void deal_rows(struct translation *how, struct array *array)
{
    deal_heads(how, array, 0, 0);
}

static void deal_columns(struct translation *how, struct array *array)
{
    deal_heads(how, array, 1, 0);
}

/* The queries and the keys come first, and stay. */
static void deal_values(struct translation *how, struct array *array)
{
    uint64_t keys = setting_size(how, "linear_num_key_heads");
    deal_heads(how, array, 0, 2 * keys * setting_size(how, "linear_key_head_dim"));
}

/* [channels, 1, width] in transformers, and [channels, width] in llama.cpp. */
static void convolution(struct translation *how, struct array *array)
{
    bool squeezes = how->to == NAMING_GGUF;
    if (squeezes ? array->rank != 3 || array->shape[1] != 1 : array->rank != 2)
        translation_refuse(how, "'%.200s' is not one filter for each channel", array->name);
    deal_values(how, array);
    array->shape[2] = array->shape[squeezes ? 2 : 1];
    array->shape[1] = squeezes ? array->shape[2] : 1;
    array->rank = squeezes ? 2 : 3;
}

static void decay(struct translation *how, struct array *array)
{
    negated_exp(how, array);
    deal_rows(how, array);
}

static const struct tensor_rule tensors[] = {
    {"norm.weight", "output_norm.weight", add_one},
    {"#.input_layernorm.weight", "#.attn_norm.weight", add_one},
    {"#.post_attention_layernorm.weight", "#.post_attention_norm.weight", add_one},
    {"#.self_attn.q_norm.weight", "#.attn_q_norm.weight", add_one},
    {"#.self_attn.k_norm.weight", "#.attn_k_norm.weight", add_one},
    {"#.linear_attn.in_proj_qkv.weight", "#.attn_qkv.weight", deal_values},
    {"#.linear_attn.in_proj_z.weight", "#.attn_gate.weight", deal_rows},
    {"#.linear_attn.in_proj_a.weight", "#.ssm_alpha.weight", deal_rows},
    {"#.linear_attn.in_proj_b.weight", "#.ssm_beta.weight", deal_rows},
    {"#.linear_attn.A_log", "#.ssm_a", decay},
    {"#.linear_attn.dt_bias", "#.ssm_dt.bias", deal_rows},
    {"#.linear_attn.conv1d.weight", "#.ssm_conv1d.weight", convolution},
    {"#.linear_attn.norm.weight", "#.ssm_norm.weight"},
    {"#.linear_attn.out_proj.weight", "#.ssm_out.weight", deal_columns},
    {0},
};

static const struct key_rule keys[] = {
    {"ssm.conv_kernel", "linear_conv_kernel_dim", KEY_COUNT},
    {"ssm.state_size", "linear_key_head_dim", KEY_COUNT},
    {"ssm.group_count", "linear_num_key_heads", KEY_COUNT},
    {"ssm.time_step_rank", "linear_num_value_heads", KEY_COUNT},
    {0},
};

static const struct setting_rule defaults[] = {
    {"head_dim", "256"},
    {"partial_rotary_factor", "0.25"},
    {"mrope_section", "[11, 11, 10]"},
    {"full_attention_interval", "4"},
    {0},
};

static const struct setting_rule fixed[] = {{"partial_rotary_factor", "*"}, {0}};

/* Newer versions of llama.cpp read the list of layers, and older ones only the interval. */
static void derive(struct translation *how)
{
    uint64_t heads = setting_size(how, "linear_num_value_heads"), layers = setting_layers(how);
    key_count(how, "ssm.inner_size", heads * setting_size(how, "linear_value_head_dim"));
    key_count(how, "rope.dimension_count", setting_rotated_size(how));
    key_rope_sections(how);
    uint64_t stated = setting_size(how, "full_attention_interval");
    uint64_t interval = full_layer_period(how, stated);
    key_count(how, "full_attention_interval", interval > 0 ? interval : stated);
    if (!setting(how, "layer_types"))
        return;
    struct buffer *list = key_start(how, "attention.recurrent_layers");
    cbor_put_array(list, layers);
    for (uint64_t layer = 0; layer < layers; layer++)
        cbor_put_bool(list, !layer_is_full(how, layer));
}

DEFINE_ARCHITECTURE(qwen35, .name = "qwen35", .model_types = "qwen3_5_text qwen3_5",
                    .tensors = {tensors, decoder_tensors}, .keys = keys, .defaults = defaults,
                    .fixed = fixed, .derive = derive)

DEFINE_ARCHITECTURE(qwen35moe, .name = "qwen35moe", .model_types = "qwen3_5_moe_text qwen3_5_moe",
                    .tensors = {tensors, decoder_tensors, expert_tensors}, .keys = keys,
                    .defaults = defaults, .fixed = fixed, .derive = derive)
