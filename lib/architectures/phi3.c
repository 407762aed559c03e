/* Phi-3 and Phi-4. Their fused matrices stay fused. */
#include "translate/architecture.h"

#include <math.h>

static const struct tensor_rule tensors[] = {
    {"#.self_attn.qkv_proj.weight", "#.attn_qkv.weight"},
    {"#.mlp.gate_up_proj.weight", "#.ffn_up.weight"},
    {0},
};

static const struct key_rule keys[] = {
    {"rope.scaling.original_context_length", "original_max_position_embeddings", KEY_COUNT},
    {"attention.sliding_window", "sliding_window", KEY_COUNT},
    {0},
};

static const struct setting_rule defaults[] = {
    {"rms_norm_eps", "1e-5"},
    {"original_max_position_embeddings", "4096"},
    {0},
};

static const struct setting_rule fixed[] = {
    {"rope_type", "default longrope su"},
    {"partial_rotary_factor", "*"},
    {0},
};

static double factor_of(struct translation *how, const char *name, uint64_t index)
{
    const json_t *list = setting(how, name), *factor = json_array_get(list, index);
    if (json_array_size(list) != setting_rotated_size(how) / 2 || !json_is_number(factor))
        translation_refuse(how, "%s must have one number for each pair that the rope turns", name);
    return json_number_value(factor);
}

static double long_factor(struct translation *how, uint64_t index)
{
    return factor_of(how, "long_factor", index);
}

static double short_factor(struct translation *how, uint64_t index)
{
    return factor_of(how, "short_factor", index);
}

static double attention_factor(struct translation *how)
{
    if (setting(how, "attention_factor"))
        return setting_real(how, "attention_factor");
    double original = setting_real(how, "original_max_position_embeddings");
    double stretch = setting(how, "factor")
                         ? setting_real(how, "factor")
                         : setting_real(how, "max_position_embeddings") / original;
    return stretch > 1 ? sqrt(1 + log(stretch) / log(original)) : 1;
}

static void derive(struct translation *how)
{
    uint64_t rotated = setting_rotated_size(how);
    require_usual_heads(how);
    key_count(how, "rope.dimension_count", rotated);
    if (!setting(how, "sliding_window"))
        key_count(how, "attention.sliding_window", 0);
    note_lost_window(how);
    if (!setting(how, "long_factor"))
        return;
    key_real(how, "rope.scaling.attn_factor", attention_factor(how));
    add_vector(how, "rope_factors_long.weight", rotated / 2, long_factor);
    add_vector(how, "rope_factors_short.weight", rotated / 2, short_factor);
}

DEFINE_ARCHITECTURE(phi3, .name = "phi3", .model_types = "phi3",
                    .tensors = {tensors, decoder_tensors}, .keys = keys, .defaults = defaults,
                    .fixed = fixed, .derive = derive)
