/* Qwen 2 and Qwen 3, also with experts, and in their forms with a vision tower. */
#include "translate/architecture.h"

/* The forms with a tower have a rope of several sections, and some layers take its features. */
static void derive_qwen3(struct translation *how)
{
    const json_t *tower = setting(how, "vision_config");
    const json_t *fed_layers = json_object_get(tower, "deepstack_visual_indexes");
    if (fed_layers)
        key_count(how, "n_deepstack_layers", json_array_size(fed_layers));
    if (setting(how, "mrope_section"))
        key_rope_sections(how);
    if (json_is_true(setting(how, "use_sliding_window")))
        note_lost_window(how);
}

static void derive_qwen2(struct translation *how)
{
    require_usual_heads(how);
    derive_qwen3(how);
}

static const struct setting_rule qwen3_defaults[] = {{"head_dim", "128"}, {0}};
static const struct setting_rule moe_defaults[] = {{"norm_topk_prob", "false"}, {0}};

/* llama.cpp has experts in every layer. */
static const struct setting_rule fixed[] = {
    {"rope_type", "default dynamic linear yarn mrope"},
    {"decoder_sparse_step", "1"},
    {"mlp_only_layers", "[]"},
    {0},
};

DEFINE_ARCHITECTURE(qwen2, .name = "qwen2", .model_types = "qwen2", .tensors = {decoder_tensors},
                    .derive = derive_qwen2)

DEFINE_ARCHITECTURE(qwen3, .name = "qwen3", .model_types = "qwen3", .tensors = {decoder_tensors},
                    .defaults = qwen3_defaults, .derive = derive_qwen3)

DEFINE_ARCHITECTURE(qwen3moe, .name = "qwen3moe", .model_types = "qwen3_moe",
                    .tensors = {decoder_tensors, expert_tensors}, .defaults = moe_defaults,
                    .fixed = fixed, .derive = derive_qwen3)

static const struct setting_rule qwen2vl_defaults[] = {
    {"rope_theta", "1e6"}, {"rms_norm_eps", "1e-5"}, {"mrope_section", "[16, 24, 24]"}, {0}};
static const struct setting_rule qwen3vl_defaults[] = {
    {"rope_theta", "5e5"}, {"head_dim", "128"}, {"mrope_section", "[24, 20, 20]"}, {0}};

DEFINE_ARCHITECTURE(qwen2vl, .name = "qwen2vl",
                    .model_types = "qwen2_vl_text qwen2_vl qwen2_5_vl_text qwen2_5_vl",
                    .tensors = {decoder_tensors}, .defaults = qwen2vl_defaults, .fixed = fixed,
                    .derive = derive_qwen2)

DEFINE_ARCHITECTURE(qwen3vl, .name = "qwen3vl", .model_types = "qwen3_vl_text qwen3_vl",
                    .tensors = {decoder_tensors}, .defaults = qwen3vl_defaults, .fixed = fixed,
                    .derive = derive_qwen3)

DEFINE_ARCHITECTURE(qwen3vlmoe, .name = "qwen3vlmoe",
                    .model_types = "qwen3_vl_moe_text qwen3_vl_moe",
                    .tensors = {decoder_tensors, expert_tensors}, .defaults = qwen3vl_defaults,
                    .fixed = fixed, .derive = derive_qwen3)
