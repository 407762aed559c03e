/* Qwen 2 and Qwen 3, with experts or a vision tower or neither. */
#include "translate/architecture.h"

static void derive(struct translation *how)
{
    if (json_is_true(setting(how, "use_sliding_window")))
        note_lost_window(how);
}

static const struct setting_rule qwen3_defaults[] = {{"head_dim", "128"}, {0}};
static const struct setting_rule moe_defaults[] = {{"norm_topk_prob", "false"}, {0}};

/* llama.cpp has experts in every layer. */
static void derive_moe(struct translation *how)
{
    if (json_array_size(setting(how, "mlp_only_layers")) > 0 ||
        (setting(how, "decoder_sparse_step") && setting_count(how, "decoder_sparse_step") != 1))
        translation_refuse(how, "llama.cpp's qwen3moe cannot have layers without experts");
    derive(how);
}

DEFINE_ARCHITECTURE(qwen2, .name = "qwen2", .model_types = "qwen2", .tensors = {decoder_tensors},
                    .derive = derive)

DEFINE_ARCHITECTURE(qwen3, .name = "qwen3", .model_types = "qwen3", .tensors = {decoder_tensors},
                    .defaults = qwen3_defaults, .derive = derive)

DEFINE_ARCHITECTURE(qwen3moe, .name = "qwen3moe", .model_types = "qwen3_moe",
                    .tensors = {decoder_tensors, expert_tensors}, .defaults = moe_defaults,
                    .derive = derive_moe)

/* Some layers take features from the tower, and llama.cpp leaves room for those in its input. */
static void derive_with_vision(struct translation *how)
{
    const json_t *stacked =
        json_object_get(setting(how, "vision_config"), "deepstack_visual_indexes");
    if (stacked)
        key_count(how, "n_deepstack_layers", json_array_size(stacked));
    key_rope_sections(how);
    derive(how);
}

static const struct setting_rule vision_fixed[] = {{"rope_type", "default mrope yarn"}, {0}};
static const struct setting_rule qwen2vl_defaults[] = {
    {"rope_theta", "1e6"}, {"rms_norm_eps", "1e-5"}, {"mrope_section", "[16, 24, 24]"}, {0}};
static const struct setting_rule qwen3vl_defaults[] = {
    {"rope_theta", "5e5"}, {"head_dim", "128"}, {"mrope_section", "[24, 20, 20]"}, {0}};

DEFINE_ARCHITECTURE(qwen2vl, .name = "qwen2vl",
                    .model_types = "qwen2_vl qwen2_vl_text qwen2_5_vl qwen2_5_vl_text",
                    .tensors = {decoder_tensors}, .defaults = qwen2vl_defaults,
                    .fixed = vision_fixed, .derive = derive_with_vision)

DEFINE_ARCHITECTURE(qwen3vl, .name = "qwen3vl", .model_types = "qwen3_vl qwen3_vl_text",
                    .tensors = {decoder_tensors}, .defaults = qwen3vl_defaults,
                    .fixed = vision_fixed, .derive = derive_with_vision)

DEFINE_ARCHITECTURE(qwen3vlmoe, .name = "qwen3vlmoe",
                    .model_types = "qwen3_vl_moe qwen3_vl_moe_text",
                    .tensors = {decoder_tensors, expert_tensors}, .defaults = qwen3vl_defaults,
                    .fixed = vision_fixed, .derive = derive_with_vision)
