/*
 * llama.cpp multiplies by matrices of any type, and looks rows up in them. Whatever it adds, scales
 * by or convolves with must have one type, or it aborts. The lists follow the operations in its
 * src/llama-arch.cpp, the exceptions in src/llama-quant.cpp, and those of its converter.
 */
#include "llama_types.h"

#include "encoding/cbor.h"

#include <fnmatch.h>

/* Each list is of globs, and ends with NULL. */
static const char *const in_f32[] = {
    /* Norms and tables of positions */
    "*_norm.weight", "*_norm_exps.weight", "posnet.*.norm*.weight", "position_embd.weight",
    "token_types.weight", "*.position_embd*", "*sam.pos_embd*",
    /* Routers, whose rounding would choose other experts */
    "*.ffn_gate_inp.weight", "*.ffn_gate_inp_shexp.weight", "*.ffn_router_*",
    /* Short convolutions */
    "*ssm_conv1d*", "*.shortconv.conv.weight", "*ple_conv1d.weight", "blk.*_conv.weight",
    "*.cca_conv_grp*", "*conv2d_spatial.weight",
    /* RWKV */
    "*_mix_lerp_*", "*.time_mix_first.weight", "*.time_mix_decay.weight",
    "*.time_mix_[wav]0.weight", "*.time_mix_w[12].weight", "*.time_mix_decay_w[12].weight",
    "*.time_mix_[kr]_[ak].weight",
    /* Other coefficients */
    "*.altup_*_coef.weight", "*.engram_gate.weight", "blk.*_clip.weight", "blk.*_res_query.weight",
    "blk.*.attn_rel_bias.weight", "stream_embd.weight", "lilicorr.*_embedding.weight", NULL};

/* The kernels of WavTokenizer's convolutions. */
static const char *const in_f16[] = {"conv1d.weight",
                                     "posnet.*.conv[12].weight",
                                     "posnet.*.attn_[qkv].weight",
                                     "posnet.*.attn_output.weight",
                                     "convnext.*.dw.weight",
                                     NULL};

static const char *const in_floats[] = {
    "*altup*", "*laurel*", "*per_layer_model_proj*", "*.time_mix_[avg][12].weight",
    "*attn_rel_b.weight", "*.indexer.[kq]_proj.weight",
    /* Vision and audio */
    "*sam.neck.*", "*sam.net_*", "*.rel_pos*", "*.patch_embd*", "*.patch_merger*", "a.conv1d.*",
    "*conv_dw*", "a.gen.wav.quant.*", "*a.rvq.codebook*", "*mm.a.code_embd*", NULL};

/* Other architectures have tensors of these names too, and quantize them. */
static const struct {
    const char *architecture, *const *names;
} in_floats_of[] = {
    {"glm5-next",
     (const char *const[]){"*hc_*", "*.indexer.attn_[qk]*", "*.indexer.proj*",
                           "*.indexer_compressor_*", "*.ssm_[fg]_[ab].weight", "*.ssm_beta.weight",
                           "*.attn_kv_a_mqa.weight", "*.attn_[kv]_b.weight", NULL}},
    {"inkling2", (const char *const[]){"*.loop_*", NULL}},
    {"kimi-k31", (const char *const[]){"*.indexer.attn_[qk]*", "*.indexer.proj*", NULL}},
    {"limite",
     (const char *const[]){"*.attn_gate.weight", "*.attn_ve_gate.weight", "*mudd_*", NULL}},
    {"metis16", (const char *const[]){"depth_mem_*", "cont_*", "*attn_pass_lora*", "*ffn_exp_embd*",
                                      "*hc_*", NULL}},
    {"vllm-decision2", (const char *const[]){"decision.*", NULL}},
    {"xing4_0", (const char *const[]){"*hc_*", NULL}},
};

static bool is_among(const char *const *globs, const char *name)
{
    while (*globs && fnmatch(*globs, name, 0) != 0)
        globs++;
    return *globs != NULL;
}

ztfs_bytes llama_architecture(const ztfs_model *model)
{
    ztfs_bytes architecture = {0};
    cbor_text(cbor_get(model->info.attributes, "general.architecture"), &architecture);
    return architecture;
}

/* To ggml, a single row is a vector. */
static bool is_vector(const ztfs_object *object)
{
    for (size_t i = 0; i + 1 < object->rank; i++)
        if (object->shape[i] != 1)
            return false;
    return true;
}

const char *llama_required_type(const ztfs_object *object)
{
    static const char *const weights[] = {"*weight", "*.weight_v", "*.lora_[ab]", NULL};
    /* Biases, scales and the like, as in "blk.0.ssm_a". Any other name is none of llama.cpp's. */
    static const char *const others[] = {"*.bias", "*.scale", "*blk.*", "[av].*_*", "mm.*", NULL};
    if (!is_among(weights, object->name))
        return is_among(others, object->name) ? "f32" : NULL;
    if (is_vector(object) || is_among(in_f32, object->name))
        return "f32";
    return is_among(in_f16, object->name) ? "f16" : NULL;
}

bool llama_allows_blocks(ztfs_bytes architecture, const ztfs_object *object)
{
    for (size_t i = 0; i < COUNT_OF(in_floats_of); i++)
        if (bytes_start_with(architecture, in_floats_of[i].architecture) &&
            is_among(in_floats_of[i].names, object->name))
            return false;
    return !llama_required_type(object) && !is_among(in_floats, object->name);
}

bool llama_leaves_out(const char *name)
{
    static const char *const parts[] = {"*vision*",    "*visual*",     "*audio*",
                                        "*projector*", "*connector.*", "*image_newline*",
                                        "mtp.*",       "*pooler.*",    NULL};
    return is_among(parts, name);
}
