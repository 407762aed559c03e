/* Gemma 4, whose full layers have larger heads than its sliding ones. */
#include "translate/architecture.h"

static const struct tensor_rule tensors[] = {
    {"embed_tokens_per_layer.weight", "per_layer_token_embd.weight"},
    {"per_layer_model_projection.weight", "per_layer_model_proj.weight"},
    {"per_layer_projection_norm.weight", "per_layer_proj_norm.weight"},
    {"#.layer_scalar", "#.layer_output_scale.weight"},
    {"#.per_layer_input_gate.weight", "#.inp_gate.weight"},
    {"#.per_layer_projection.weight", "#.proj.weight"},
    {"#.post_per_layer_input_norm.weight", "#.post_norm.weight"},
    {"#.post_attention_layernorm.weight", "#.post_attention_norm.weight"},
    {"#.pre_feedforward_layernorm.weight", "#.ffn_norm.weight"},
    {"#.post_feedforward_layernorm.weight", "#.post_ffw_norm.weight"},
    {"#.pre_feedforward_layernorm_2.weight", "#.pre_ffw_norm_2.weight"},
    {"#.post_feedforward_layernorm_1.weight", "#.post_ffw_norm_1.weight"},
    {"#.post_feedforward_layernorm_2.weight", "#.post_ffw_norm_2.weight"},
    {"#.router.proj.weight", "#.ffn_gate_inp.weight"},
    {"#.router.scale", "#.ffn_gate_inp.scale"},
    {"#.router.per_expert_scale", "#.ffn_down_exps.scale"},
    {"#.experts.gate_up_proj", "#.ffn_gate_up_exps.weight"},
    {"#.experts.down_proj", "#.ffn_down_exps.weight"},
    {0},
};

static const struct key_rule keys[] = {
    {"attention.sliding_window", "sliding_window", KEY_COUNT},
    {"attention.shared_kv_layers", "num_kv_shared_layers", KEY_COUNT},
    {"embedding_length_per_layer_input", "hidden_size_per_layer_input", KEY_COUNT},
    {"attention.key_length_swa", "head_dim", KEY_COUNT},
    {"attention.value_length_swa", "head_dim", KEY_COUNT},
    {"rope.dimension_count_swa", "head_dim", KEY_COUNT},
    {0},
};

static const struct setting_rule defaults[] = {{"num_kv_shared_layers", "0"}, {0}};

static const struct setting_rule fixed[] = {
    {"hidden_act", "gelu_pytorch_tanh"},
    {"rope_type", "proportional"},
    {"partial_rotary_factor", "*"},
    {"factor", "1"},
    {0},
};

/*
 * What the full layers have instead of `usual`, or 0. Older configurations have a setting for it,
 * and newer ones list it layer by layer.
 */
static uint64_t in_full_layers(struct translation *how, const char *usual, const char *older)
{
    if (setting(how, older))
        return setting_size(how, older);
    json_t *by_layer = (json_t *)setting(how, "per_layer_config"), *changes;
    const char *layer;
    double found = 0;
    json_object_foreach(by_layer, layer, changes)
    {
        double number = json_number_value(json_object_get(changes, usual));
        if (number == 0)
            continue;
        if (!layer_is_full(how, strtoull(layer, NULL, 10)) || (found > 0 && number != found) ||
            number < 1 || number > UINT32_MAX) {
            translation_refuse(how, "llama.cpp's gemma4 needs one %s for each type of layer",
                               usual);
            return 0;
        }
        found = number;
    }
    return (uint64_t)found;
}

static uint64_t full_head_size(struct translation *how)
{
    uint64_t size = in_full_layers(how, "head_dim", "global_head_dim");
    return size > 0 ? size : setting_head_size(how);
}

/* Only the first waves turn. llama.cpp stops the others by making them endlessly slow. */
static double slowing_of_wave(struct translation *how, uint64_t index)
{
    double turning = setting_real(how, "partial_rotary_factor") * (double)full_head_size(how) / 2;
    return (double)index + 1 <= turning ? 1 : 1e30;
}

static void put_lists(struct translation *how, uint64_t layers)
{
    cbor_put_array(key_start(how, "attention.sliding_window_pattern"), layers);
    for (uint64_t layer = 0; layer < layers; layer++)
        cbor_put_bool(&how->keys, !layer_is_full(how, layer));

    uint64_t heads = in_full_layers(how, "num_key_value_heads", "num_global_key_value_heads");
    if (heads > 0) {
        uint64_t usual = setting_size(how, "num_key_value_heads");
        cbor_put_array(key_start(how, "attention.head_count_kv"), layers);
        for (uint64_t layer = 0; layer < layers; layer++)
            cbor_put_uint(&how->keys, layer_is_full(how, layer) ? heads : usual);
    }
    if (json_is_true(setting(how, "use_double_wide_mlp"))) {
        uint64_t width = setting_size(how, "intermediate_size");
        uint64_t shared = setting_count(how, "num_kv_shared_layers");
        cbor_put_array(key_start(how, "feed_forward_length"), layers);
        for (uint64_t layer = 0; layer < layers; layer++)
            cbor_put_uint(&how->keys, layer + shared < layers ? width : 2 * width);
    }
}

static void derive(struct translation *how)
{
    uint64_t size = full_head_size(how);
    key_count(how, "attention.key_length", size);
    key_count(how, "attention.value_length", size);
    key_count(how, "rope.dimension_count", size);
    if (!setting(how, "hidden_size_per_layer_input"))
        key_count(how, "embedding_length_per_layer_input", 0);
    if (!setting(how, "final_logit_softcapping")) /* without the key, llama.cpp caps at 30 */
        key_real(how, "final_logit_softcapping", 0);
    put_lists(how, setting_layers(how));
    add_vector(how, "rope_freqs.weight", size / 2, slowing_of_wave);
}

DEFINE_ARCHITECTURE(gemma4, .name = "gemma4", .model_types = "gemma4_text gemma4",
                    .tensors = {tensors, decoder_tensors}, .keys = keys, .defaults = defaults,
                    .fixed = fixed, .dialect = DIALECT_GEMMA4, .derive = derive)
