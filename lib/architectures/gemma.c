/* Gemma 2 and Gemma 3. */
#include "translate/architecture.h"

static const struct tensor_rule tensors[] = {
    {"norm.weight", "output_norm.weight", add_one},
    {"#.input_layernorm.weight", "#.attn_norm.weight", add_one},
    {"#.post_attention_layernorm.weight", "#.post_attention_norm.weight", add_one},
    {"#.pre_feedforward_layernorm.weight", "#.ffn_norm.weight", add_one},
    {"#.post_feedforward_layernorm.weight", "#.post_ffw_norm.weight", add_one},
    {"#.self_attn.q_norm.weight", "#.attn_q_norm.weight", add_one},
    {"#.self_attn.k_norm.weight", "#.attn_k_norm.weight", add_one},
    {0},
};

/* No key holds the scale of the queries. llama.cpp knows the 27B model's by its number of layers.
 */
static void check_query_scale(struct translation *how, uint64_t layers_of_27b)
{
    uint64_t assumed = setting_head_size(how), width = setting_size(how, "hidden_size");
    if (setting_layers(how) == layers_of_27b)
        assumed = width / setting_size(how, "num_attention_heads");
    if (setting_real(how, "query_pre_attn_scalar") != (double)assumed)
        translation_refuse(how, "llama.cpp's %s would take query_pre_attn_scalar to be %" PRIu64,
                           how->architecture->name, assumed);
}

static void leave_tied_head(struct translation *how, struct array *array)
{
    if (json_is_false(setting(how, "tie_word_embeddings")))
        translation_refuse(how, "llama.cpp's gemma2 cannot have a head apart from its embedding");
    array->storage = NULL;
}

static const struct tensor_rule gemma2_tensors[] = {
    {"lm_head.weight", "output.weight", leave_tied_head},
    {0},
};

static const struct setting_rule gemma2_defaults[] = {
    {"hidden_size", "2304"},           {"intermediate_size", "9216"},
    {"num_hidden_layers", "26"},       {"num_attention_heads", "8"},
    {"num_key_value_heads", "4"},      {"head_dim", "256"},
    {"query_pre_attn_scalar", "256"},  {"max_position_embeddings", "8192"},
    {"sliding_window", "4096"},        {"attn_logit_softcapping", "50"},
    {"final_logit_softcapping", "30"}, {0},
};

static const struct setting_rule gemma2_fixed[] = {
    {"hidden_act", "gelu_pytorch_tanh"},
    {"attn_logit_softcapping", "*"},
    {0},
};

/* llama.cpp caps both, whether or not a key says where. */
static void derive_gemma2(struct translation *how)
{
    key_real(how, "attn_logit_softcapping", setting_real(how, "attn_logit_softcapping"));
    key_real(how, "final_logit_softcapping", setting_real(how, "final_logit_softcapping"));
    key_sliding_window(how, 2);
    check_query_scale(how, 46);
}

DEFINE_ARCHITECTURE(gemma2, .name = "gemma2", .model_types = "gemma2",
                    .tensors = {gemma2_tensors, tensors, decoder_tensors},
                    .defaults = gemma2_defaults, .fixed = gemma2_fixed, .dialect = DIALECT_GEMMA,
                    .derive = derive_gemma2)

static const struct setting_rule gemma3_defaults[] = {
    {"hidden_size", "2304"},
    {"intermediate_size", "9216"},
    {"num_hidden_layers", "26"},
    {"num_attention_heads", "8"},
    {"num_key_value_heads", "4"},
    {"head_dim", "256"},
    {"query_pre_attn_scalar", "256"},
    {"max_position_embeddings", "131072"},
    {"sliding_window", "4096"},
    {"sliding_window_pattern", "6"},
    {"rope_theta", "1e6"},
    {"rope_local_base_freq", "10000"},
    {0},
};

static const struct setting_rule gemma3_fixed[] = {{"hidden_act", "gelu_pytorch_tanh"}, {0}};

static void derive_gemma3(struct translation *how)
{
    if (full_layer_period(how, setting_size(how, "sliding_window_pattern")) != 1)
        key_sliding_window(how, 6);
    check_query_scale(how, 62);
}

DEFINE_ARCHITECTURE(gemma3, .name = "gemma3", .model_types = "gemma3_text gemma3",
                    .tensors = {tensors, decoder_tensors}, .defaults = gemma3_defaults,
                    .fixed = gemma3_fixed, .dialect = DIALECT_GEMMA, .derive = derive_gemma3)
