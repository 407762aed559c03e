/*
 * The types that llama.cpp expects of keys. It refuses a model in which one has any other, such as
 * an integer where a user meant 500000.0.
 */
#include "values.h"

#include <fnmatch.h>

enum shape { ONE, LIST, PER_LAYER /* one value, or a list with one for each layer */ };

struct expectation {
    const char *patterns; /* between spaces */
    enum value_type element;
    enum shape shape;
};

/* In both tables the first match counts. */
static const struct expectation whole_keys[] = {
    {"general.alignment general.file_type general.quantization_version general.base_model.count "
     "general.dataset.count tokenizer.ggml.*_token_id tokenizer.ggml.token_type_count "
     "quantize.imatrix.*_count",
     U32, ONE},
    {"split.no split.count", U16, ONE},
    {"split.tensors.count general.sampling.top_k general.sampling.penalty_last_n "
     "general.sampling.mirostat",
     I32, ONE},
    {"general.sampling.top_p general.sampling.min_p general.sampling.xtc_* general.sampling.temp "
     "general.sampling.penalty_repeat general.sampling.mirostat_* adapter.lora.alpha",
     F32, ONE},
    {"tokenizer.ggml.add_*_token tokenizer.ggml.add_space_prefix "
     "tokenizer.ggml.remove_extra_whitespaces",
     BOOL, ONE},
    {"general.architecture general.type general.name general.author general.version "
     "general.organization general.finetune general.basename general.description "
     "general.quantized_by general.size_label general.license general.license.* general.*url "
     "general.*doi general.*uuid general.base_model.*.* general.dataset.*.* "
     "general.sampling.sequence tokenizer.ggml.model tokenizer.ggml.pre tokenizer.chat_template "
     "tokenizer.chat_template.* tokenizer.huggingface.json adapter.type",
     STRING, ONE},
    {"general.tags general.languages tokenizer.ggml.tokens tokenizer.ggml.merges "
     "tokenizer.chat_templates",
     STRING, LIST},
    {"tokenizer.ggml.scores", F32, LIST},
    {"tokenizer.ggml.token_type", I32, LIST},
    {"tokenizer.ggml.precompiled_charsmap", U8, LIST},
    {"adapter.alora.invocation_tokens", U32, LIST},
    {"xielu.*", F32, PER_LAYER},
    {0},
};

/* What follows the name of the architecture and a dot. */
static const struct expectation architecture_keys[] = {
    {"rope.scaling.type tensor_data_layout *projector_type", STRING, ONE},
    {"use_* has_*_encoder expert_weights_norm swin_norm attention.causal rope.scaling.finetuned "
     "ssm.dt_b_c_rms",
     BOOL, ONE},
    {"rope.dimension_sections", I32, LIST},
    {"vision.image_mean vision.image_std", F32, LIST},
    {"activation_sparsity_scale swiglu_clamp_*", F32, PER_LAYER},
    {"feed_forward_length attention.head_count attention.head_count_kv", U32, PER_LAYER},
    {"*_length *_length_* *_count *_rank *_size *_token_id *_n_layers attention.sliding_window "
     "rope.dimension_count_swa pooling_type expert_gating_func ssm.conv_kernel",
     U32, ONE},
    {"*_epsilon *_scale *_softcapping attention.scale attention.max_alibi_bias "
     "attention.clamp_kqv rope.freq_base* rope.scale_linear rope.scaling.factor "
     "rope.scaling.alpha rope.scaling.attn_factor rope.scaling.yarn_*",
     F32, ONE},
    {0},
};

#define KEY_MAX 128 /* bytes of any key or pattern here, with room to spare */

static bool matches_any(const char *patterns, const char *key)
{
    for (size_t length; *patterns; patterns += length + (patterns[length] == ' ')) {
        char pattern[KEY_MAX] = "";
        length = strcspn(patterns, " ");
        if (fnmatch(memcpy(pattern, patterns, length), key, 0) == 0)
            return true;
    }
    return false;
}

static bool look_up(struct key_type *type, const struct expectation *table, const char *key)
{
    while (table->patterns && !matches_any(table->patterns, key))
        table++;
    if (!table->patterns)
        return false;
    type->element = table->element;
    type->depth = table->shape == PER_LAYER ? type->depth > 0 : table->shape == LIST;
    /* llama.cpp takes a list of counts with or without a sign, and its converter writes one. */
    if (table->shape == PER_LAYER && type->depth > 0 && type->element == U32)
        type->element = I32;
    return true;
}

bool gguf_expected_type(struct key_type *type, ztfs_bytes key, ztfs_bytes architecture)
{
    char name[KEY_MAX] = "";
    if (key.size >= sizeof name)
        return false;
    memcpy(name, key.data, key.size);
    size_t length = strcspn(name, ".");
    if (name[length] && bytes_equal((ztfs_bytes){key.data, length}, architecture) &&
        look_up(type, architecture_keys, name + length + 1))
        return true;
    return look_up(type, whole_keys, name);
}
