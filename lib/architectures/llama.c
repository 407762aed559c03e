/* Llama, and Mistral, Mixtral and Ministral, which llama.cpp computes in the same way. */
#include "translate/architecture.h"

#include <math.h>

/* The rope turns pairs of rows, which lie half a head apart in transformers and here side by side.
 */
static void pair_rows(struct translation *how, struct array *array, const char *count)
{
    uint64_t heads = setting_size(how, count), size = setting_head_size(how);
    if (array->shape[0] != heads * size || size % 2 != 0)
        translation_refuse(
            how, "the rows of '%.200s' are not %" PRIu64 " heads of %" PRIu64 ", in pairs",
            array->name, heads, size);
    regroup(how, array, (struct regrouping){.groups = heads, .major = 2, .minor = size / 2});
}

static void pair_queries(struct translation *how, struct array *array)
{
    pair_rows(how, array, "num_attention_heads");
}

static void pair_keys(struct translation *how, struct array *array)
{
    pair_rows(how, array, "num_key_value_heads");
}

static const struct tensor_rule tensors[] = {
    {"#.self_attn.q_proj.*", "#.attn_q.*", pair_queries},
    {"#.self_attn.k_proj.*", "#.attn_k.*", pair_keys},
    {"#.block_sparse_moe.gate.weight", "#.ffn_gate_inp.weight"},
    {"#.block_sparse_moe.experts.%.w1.weight", "#.ffn_gate_exps.weight"},
    {"#.block_sparse_moe.experts.%.w2.weight", "#.ffn_down_exps.weight"},
    {"#.block_sparse_moe.experts.%.w3.weight", "#.ffn_up_exps.weight"},
    {0},
};

/* Llama 3 slows the long waves by `factor`, leaves the short ones, and blends those between. */
static double slowing_of_wave(struct translation *how, uint64_t index)
{
    double factor = setting_real(how, "factor");
    double low = setting_real(how, "low_freq_factor"), high = setting_real(how, "high_freq_factor");
    double exponent = 2.0 * (double)index / (double)setting_head_size(how);
    double wavelength = 2 * M_PI * pow(setting_real(how, "rope_theta"), exponent);
    double turns = setting_real(how, "original_max_position_embeddings") / wavelength;
    double blend = fmin(fmax((turns - low) / (high - low), 0), 1);
    return 1 / ((1 - blend) / factor + blend);
}

static void derive(struct translation *how)
{
    key_count(how, "rope.dimension_count", setting_head_size(how));
    if (setting_is(how, "rope_type", "llama3"))
        add_vector(how, "rope_freqs.weight", setting_head_size(how) / 2, slowing_of_wave);
    note_lost_window(how);
}

static const struct setting_rule fixed[] = {
    {"rope_type", "default dynamic linear yarn llama3"},
    {0},
};

static const struct setting_rule llama_defaults[] = {
    {"hidden_size", "4096"},       {"intermediate_size", "11008"},      {"num_hidden_layers", "32"},
    {"num_attention_heads", "32"}, {"max_position_embeddings", "2048"}, {0},
};

DEFINE_ARCHITECTURE(llama, .name = "llama", .model_types = "llama",
                    .tensors = {tensors, decoder_tensors}, .defaults = llama_defaults,
                    .fixed = fixed, .derive = derive)

static const struct setting_rule mistral_defaults[] = {
    {"hidden_size", "4096"},
    {"intermediate_size", "14336"},
    {"num_hidden_layers", "32"},
    {"num_attention_heads", "32"},
    {"num_key_value_heads", "8"},
    {"max_position_embeddings", "131072"},
    {0},
};

DEFINE_ARCHITECTURE(mistral, .name = "llama", .model_types = "mistral",
                    .tensors = {tensors, decoder_tensors}, .defaults = mistral_defaults,
                    .fixed = fixed, .derive = derive)

static const struct setting_rule mixtral_defaults[] = {
    {"rope_theta", "1e6"},
    {"rms_norm_eps", "1e-5"},
    {0},
};

DEFINE_ARCHITECTURE(mixtral, .name = "llama", .model_types = "mixtral", .has_experts = true,
                    .tensors = {tensors, decoder_tensors, expert_tensors},
                    .defaults = mixtral_defaults, .fixed = fixed, .derive = derive)

static const struct key_rule mistral3_keys[] = {
    {"rope.scaling.yarn_log_multiplier", "mscale_all_dim", KEY_REAL},
    {"attention.temperature_scale", "llama_4_scaling_beta", KEY_REAL},
    {0},
};

static const struct setting_rule mistral3_fixed[] = {
    {"model_type", "mistral ministral3"},
    {"mscale", "1"},
    {"mscale_all_dim", "*"},
    {"beta_fast", "*"},
    {"beta_slow", "*"},
    {0},
};

DEFINE_ARCHITECTURE(mistral3, .name = "mistral3", .model_types = "ministral3 mistral3",
                    .tensors = {tensors, decoder_tensors}, .keys = mistral3_keys,
                    .defaults = mistral_defaults, .fixed = mistral3_fixed, .derive = derive)
