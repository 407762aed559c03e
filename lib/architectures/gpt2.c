/* GPT-2, which stores its matrices as [inputs, outputs]. */
#include "translate/architecture.h"

static const struct tensor_rule tensors[] = {
    {"wte.weight", "token_embd.weight"},
    {"wpe.weight", "position_embd.weight"},
    {"ln_f.*", "output_norm.*"},
    {"lm_head.weight", "output.weight"},
    {"#.ln_1.*", "#.attn_norm.*"},
    {"#.attn.c_attn.weight", "#.attn_qkv.weight", transpose},
    {"#.attn.c_attn.bias", "#.attn_qkv.bias"},
    {"#.attn.c_proj.weight", "#.attn_output.weight", transpose},
    {"#.attn.c_proj.bias", "#.attn_output.bias"},
    {"#.attn.bias", NULL}, /* the causal mask */
    {"#.attn.masked_bias", NULL},
    {"#.ln_2.*", "#.ffn_norm.*"},
    {"#.mlp.c_fc.weight", "#.ffn_up.weight", transpose},
    {"#.mlp.c_fc.bias", "#.ffn_up.bias"},
    {"#.mlp.c_proj.weight", "#.ffn_down.weight", transpose},
    {"#.mlp.c_proj.bias", "#.ffn_down.bias"},
    {0},
};

static const struct setting_rule defaults[] = {
    {"max_position_embeddings", "1024"},
    {"layer_norm_eps", "1e-5"},
    {"rms_norm_eps", "null"},
    {"rope_theta", "null"},
    {0},
};

static const struct setting_rule fixed[] = {
    {"hidden_act", "gelu_new gelu_fast gelu_pytorch_tanh gelu"},
    {"scale_attn_weights", "true"},
    {"scale_attn_by_inverse_layer_idx", "false"},
    {0},
};

static void derive(struct translation *how)
{
    if (!setting(how, "intermediate_size"))
        key_count(how, "feed_forward_length", 4 * setting_size(how, "hidden_size"));
}

DEFINE_ARCHITECTURE(gpt2, .name = "gpt2", .model_types = "gpt2", .prefix = "transformer.",
                    .layers = "h.", .tensors = {tensors}, .defaults = defaults, .fixed = fixed,
                    .derive = derive)
