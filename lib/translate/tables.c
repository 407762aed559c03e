/* The architectures that this build knows, and the rows that they have in common. */
#include "translation.h"

#include <stdarg.h>
#include <stdio.h>

const struct tensor_rule decoder_tensors[] = {
    {"embed_tokens.weight", "token_embd.weight"},
    {"norm.weight", "output_norm.weight"},
    {"lm_head.weight", "output.weight"},
    {"#.input_layernorm.weight", "#.attn_norm.weight"},
    {"#.self_attn.q_proj.*", "#.attn_q.*"},
    {"#.self_attn.k_proj.*", "#.attn_k.*"},
    {"#.self_attn.v_proj.*", "#.attn_v.*"},
    {"#.self_attn.o_proj.*", "#.attn_output.*"},
    {"#.self_attn.q_norm.weight", "#.attn_q_norm.weight"},
    {"#.self_attn.k_norm.weight", "#.attn_k_norm.weight"},
    {"#.self_attn.rotary_emb.inv_freq", NULL},
    {"#.post_attention_layernorm.weight", "#.ffn_norm.weight"},
    {"#.mlp.gate_proj.*", "#.ffn_gate.*"},
    {"#.mlp.up_proj.*", "#.ffn_up.*"},
    {"#.mlp.down_proj.*", "#.ffn_down.*"},
    {0},
};

/* Qwen3-VL was published with its fused experts transposed. As in transformers, the shape tells. */
static void fit_inputs(struct translation *how, struct array *array)
{
    if (array->shape[2] != setting_size(how, "hidden_size"))
        transpose(how, array);
}

static void fit_outputs(struct translation *how, struct array *array)
{
    if (array->shape[1] != setting_size(how, "hidden_size"))
        transpose(how, array);
}

/* transformers saves each expert by itself, but holds them fused, and some files have them so. */
const struct tensor_rule expert_tensors[] = {
    {"#.mlp.gate.weight", "#.ffn_gate_inp.weight"},
    {"#.mlp.experts.%.gate_proj.weight", "#.ffn_gate_exps.weight"},
    {"#.mlp.experts.%.up_proj.weight", "#.ffn_up_exps.weight"},
    {"#.mlp.experts.%.down_proj.weight", "#.ffn_down_exps.weight"},
    {"#.mlp.experts.gate_up_proj", "#.ffn_gate_exps.weight", fit_inputs, "#.ffn_up_exps.weight"},
    {"#.mlp.experts.gate_up_proj.weight", "#.ffn_gate_exps.weight", fit_inputs,
     "#.ffn_up_exps.weight"},
    {"#.mlp.experts.down_proj", "#.ffn_down_exps.weight", fit_outputs},
    {"#.mlp.experts.down_proj.weight", "#.ffn_down_exps.weight", fit_outputs},
    {"#.mlp.shared_expert.gate_proj.weight", "#.ffn_gate_shexp.weight"},
    {"#.mlp.shared_expert.up_proj.weight", "#.ffn_up_shexp.weight"},
    {"#.mlp.shared_expert.down_proj.weight", "#.ffn_down_shexp.weight"},
    {"#.mlp.shared_expert_gate.weight", "#.ffn_gate_inp_shexp.weight"},
    {0},
};

const struct key_rule common_keys[] = {
    {"block_count", "num_hidden_layers", KEY_COUNT},
    {"context_length", "max_position_embeddings", KEY_COUNT},
    {"embedding_length", "hidden_size", KEY_COUNT},
    {"feed_forward_length", "intermediate_size", KEY_COUNT},
    {"attention.head_count", "num_attention_heads", KEY_COUNT},
    {"attention.head_count_kv", "num_key_value_heads", KEY_COUNT},
    {"attention.key_length", "head_dim", KEY_COUNT},
    {"attention.value_length", "head_dim", KEY_COUNT},
    {"attention.layer_norm_rms_epsilon", "rms_norm_eps", KEY_REAL},
    {"attention.layer_norm_epsilon", "layer_norm_eps", KEY_REAL},
    {"expert_count", "num_local_experts", KEY_COUNT},
    {"expert_used_count", "num_experts_per_tok", KEY_COUNT},
    {"expert_feed_forward_length", "moe_intermediate_size", KEY_COUNT},
    {"expert_shared_feed_forward_length", "shared_expert_intermediate_size", KEY_COUNT},
    {"rope.freq_base", "rope_theta", KEY_REAL},
    {"rope.freq_base_swa", "rope_local_base_freq", KEY_REAL},
    {"final_logit_softcapping", "final_logit_softcapping", KEY_REAL},
    {0},
};

const struct setting_rule common_defaults[] = {
    {"rope_theta", "10000"},
    {"rms_norm_eps", "1e-6"},
    {"partial_rotary_factor", "1"},
    {0},
};

/* A dynamic rope is the default one for as long as a text fits the context. */
const struct setting_rule common_fixed[] = {
    {"hidden_act", "silu swish"},
    {"rope_type", "default dynamic linear yarn"},
    {"partial_rotary_factor", "1"},
    {"beta_fast", "32"},
    {"beta_slow", "1"},
    {"mscale_all_dim", "0"},
    {"norm_topk_prob", "true"},
    {"use_bidirectional_attention", "false vision"},
    {"is_causal", "true"},
    {"attn_logit_softcapping", ""},
    {0},
};

static struct gguf_architecture *known; /* complete before main() */

void architecture_register(struct gguf_architecture *architecture)
{
    architecture->prefix = architecture->prefix ? architecture->prefix : "model.";
    architecture->layers = architecture->layers ? architecture->layers : "layers.";
    architecture->next = known;
    known = architecture;
}

bool is_one_of(const char *word, const char *words)
{
    for (size_t length; word && *words; words += length + (words[length] == ' ')) {
        length = strcspn(words, " ");
        if (bytes_are((ztfs_bytes){(const uint8_t *)words, length}, word))
            return true;
    }
    return false;
}

const struct gguf_architecture *architecture_for_type(const char *model_type)
{
    const struct gguf_architecture *each = known;
    while (each && !is_one_of(model_type, each->model_types))
        each = each->next;
    return each;
}

ztfs_bytes architecture_key(ztfs_bytes attributes, ztfs_bytes architecture, const char *key)
{
    char name[256];
    snprintf(name, sizeof name, "%.*s.%s", BYTES_ARG(architecture), key);
    return cbor_get(attributes, name);
}

const struct gguf_architecture *architecture_for_keys(ztfs_bytes attributes)
{
    ztfs_bytes name;
    uint64_t experts = 0;
    if (!cbor_text(cbor_get(attributes, "general.architecture"), &name))
        return NULL;
    cbor_uint(architecture_key(attributes, name, "expert_count"), &experts);
    const struct gguf_architecture *found = NULL;
    for (const struct gguf_architecture *each = known; each; each = each->next)
        if (bytes_are(name, each->name) && (!found || each->has_experts == (experts > 0)))
            found = each;
    return found;
}

void translation_refuse(struct translation *how, const char *format, ...)
{
    if (how->failed)
        return;
    char message[sizeof how->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    ztfs_error_set(how->error, EINVAL, "%s", message);
    how->failed = true;
}
