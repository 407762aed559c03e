/* gpt-oss. Its experts are MXFP4 as published, or floats that are stored transposed. */
#include "translate/architecture.h"

static const struct tensor_rule tensors[] = {
    {"#.post_attention_layernorm.weight", "#.post_attention_norm.weight"},
    {"#.self_attn.sinks", "#.attn_sinks.weight"},
    {"#.mlp.router.*", "#.ffn_gate_inp.*"},
    {"#.mlp.experts.down_proj", "#.ffn_down_exps.weight", transpose},
    {"#.mlp.experts.down_proj_blocks", "#.ffn_down_exps.weight", repack_mxfp4},
    {"#.mlp.experts.down_proj_scales", NULL},
    {"#.mlp.experts.down_proj_bias", "#.ffn_down_exps.bias"},
    {"#.mlp.experts.gate_up_proj", "#.ffn_gate_exps.weight", transpose, "#.ffn_up_exps.weight",
     true},
    {"#.mlp.experts.gate_up_proj_blocks", "#.ffn_gate_exps.weight", repack_mxfp4,
     "#.ffn_up_exps.weight", true},
    {"#.mlp.experts.gate_up_proj_scales", NULL},
    {"#.mlp.experts.gate_up_proj_bias", "#.ffn_gate_exps.bias", NULL, "#.ffn_up_exps.bias", true},
    {0},
};

static const struct key_rule keys[] = {
    {"expert_feed_forward_length", "intermediate_size", KEY_COUNT},
    {0},
};

static const struct setting_rule defaults[] = {
    {"head_dim", "64"},
    {"rope_theta", "150000"},
    {"rms_norm_eps", "1e-5"},
    {"sliding_window", "128"},
    {0},
};

static const struct setting_rule fixed[] = {{"swiglu_limit", "7"}, {"swiglu_alpha", "1.702"}, {0}};

static void derive(struct translation *how)
{
    key_sliding_window(how, 2);
}

DEFINE_ARCHITECTURE(gpt_oss, .name = "gpt-oss", .model_types = "gpt_oss",
                    .tensors = {tensors, decoder_tensors}, .keys = keys, .defaults = defaults,
                    .fixed = fixed, .derive = derive)
