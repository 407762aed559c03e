/* BERT, for embeddings. The heads that it was pretrained with are left out. */
#include "translate/architecture.h"

static const struct tensor_rule tensors[] = {
    {"embeddings.word_embeddings.weight", "token_embd.weight"},
    {"embeddings.position_embeddings.weight", "position_embd.weight"},
    {"embeddings.token_type_embeddings.weight", "token_types.weight"},
    {"embeddings.LayerNorm.*", "token_embd_norm.*"},
    {"#.attention.self.query.*", "#.attn_q.*"},
    {"#.attention.self.key.*", "#.attn_k.*"},
    {"#.attention.self.value.*", "#.attn_v.*"},
    {"#.attention.output.dense.*", "#.attn_output.*"},
    {"#.attention.output.LayerNorm.*", "#.attn_output_norm.*"},
    {"#.intermediate.dense.*", "#.ffn_up.*"},
    {"#.output.dense.*", "#.ffn_down.*"},
    {"#.output.LayerNorm.*", "#.layer_output_norm.*"},
    {"embeddings.position_ids", NULL},
    {"pooler.dense.*", NULL},
    {"cls.predictions.*", NULL},
    {"cls.predictions.decoder.*", NULL},
    {"cls.predictions.transform.dense.*", NULL},
    {"cls.predictions.transform.LayerNorm.*", NULL},
    {"cls.seq_relationship.*", NULL},
    {0},
};

/* The first checkpoints have TensorFlow's words. */
static const struct tensor_rule older_tensors[] = {
    {"embeddings.LayerNorm.gamma", "token_embd_norm.weight"},
    {"embeddings.LayerNorm.beta", "token_embd_norm.bias"},
    {"#.attention.output.LayerNorm.gamma", "#.attn_output_norm.weight"},
    {"#.attention.output.LayerNorm.beta", "#.attn_output_norm.bias"},
    {"#.output.LayerNorm.gamma", "#.layer_output_norm.weight"},
    {"#.output.LayerNorm.beta", "#.layer_output_norm.bias"},
    {"cls.predictions.transform.LayerNorm.gamma", NULL},
    {"cls.predictions.transform.LayerNorm.beta", NULL},
    {0},
};

static const struct setting_rule defaults[] = {
    {"layer_norm_eps", "1e-12"},
    {"type_vocab_size", "2"},
    {"rms_norm_eps", "null"},
    {"rope_theta", "null"},
    {0},
};

static const struct setting_rule fixed[] = {
    {"hidden_act", "gelu gelu_new gelu_fast gelu_pytorch_tanh"},
    {"position_embedding_type", "absolute"},
    {"is_decoder", "false"},
    {"is_causal", "false"},
    {0},
};

static void derive(struct translation *how)
{
    cbor_put_bool(key_start(how, "attention.causal"), false);
    cbor_put_string(&how->keys, "tokenizer.ggml.token_type_count");
    cbor_put_uint(&how->keys, setting_size(how, "type_vocab_size"));
}

DEFINE_ARCHITECTURE(bert, .name = "bert", .model_types = "bert", .prefix = "",
                    .layers = "encoder.layer.", .tensors = {tensors, older_tensors},
                    .defaults = defaults, .fixed = fixed, .derive = derive)
