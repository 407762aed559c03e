/* The keys that describe an architecture to llama.cpp. */
#include "model/attributes.h"
#include "translation.h"

#include <math.h>
#include <stdio.h>

#define ROPE_SECTIONS 4

struct buffer *key_start(struct translation *how, const char *key)
{
    char name[128];
    snprintf(name, sizeof name, "%s.%s", how->architecture->name, key);
    cbor_put_string(&how->keys, name);
    return &how->keys;
}

void key_count(struct translation *how, const char *key, uint64_t value)
{
    if (value > UINT32_MAX)
        translation_refuse(how, "the key %s would be over 32 bits", key);
    cbor_put_uint(key_start(how, key), value);
}

void key_real(struct translation *how, const char *key, double value)
{
    if (!isfinite((float)value))
        translation_refuse(how, "the key %s would be no number", key);
    cbor_put_float(key_start(how, key), (float)value);
}

void key_sliding_window(struct translation *how, uint64_t usual)
{
    uint64_t period = setting(how, "sliding_window_pattern") && !setting(how, "layer_types")
                          ? setting_size(how, "sliding_window_pattern")
                          : full_layer_period(how, usual);
    if (period == 0)
        translation_refuse(how, "llama.cpp's %s needs the full layers of layer_types evenly spaced",
                           how->architecture->name);
    if (period != usual)
        key_count(how, "attention.sliding_window_pattern", period);
    /* With a period of 1 no layer slides, but some architectures insist on a window. */
    key_count(how, "attention.sliding_window", setting_size(how, "sliding_window"));
}

void note_lost_window(struct translation *how)
{
    if (!setting(how, "sliding_window") || json_is_false(setting(how, "use_sliding_window")))
        return;
    uint64_t window = setting_count(how, "sliding_window");
    if (window < setting_count(how, "max_position_embeddings") - 1 && !how->failed)
        translation_check(how, model_note(how->model, how->error,
                                          "llama.cpp's %s has no sliding window, so it departs "
                                          "from transformers after %" PRIu64 " tokens",
                                          how->architecture->name, window));
}

void require_usual_heads(struct translation *how)
{
    uint64_t width = setting_head_size(how) * setting_size(how, "num_attention_heads");
    if (width != setting_size(how, "hidden_size"))
        translation_refuse(how, "llama.cpp's %s needs heads that add up to hidden_size",
                           how->architecture->name);
}

void key_rope_sections(struct translation *how)
{
    const json_t *given = setting(how, "mrope_section");
    uint64_t sections[ROPE_SECTIONS] = {0};
    bool valid = json_array_size(given) > 0 && json_array_size(given) <= ROPE_SECTIONS;
    for (size_t i = 0; valid && i < json_array_size(given); i++) {
        double number = json_number_value(json_array_get(given, i));
        valid = number >= 0 && number <= INT32_MAX;
        sections[i] = valid ? (uint64_t)number : 0;
    }
    if (!valid)
        translation_refuse(how, "mrope_section must be a list of up to four counts");
    cbor_put_uints(key_start(how, "rope.dimension_sections"), sections, ROPE_SECTIONS);
}

static void put_table(struct translation *how, const struct key_rule *rule)
{
    for (; rule && rule->key; rule++) {
        if (!setting(how, rule->setting))
            continue;
        if (rule->kind == KEY_COUNT)
            key_count(how, rule->key, setting_count(how, rule->setting));
        else
            key_real(how, rule->key, setting_real(how, rule->setting));
    }
}

static void put_rope_scaling(struct translation *how)
{
    static const struct key_rule yarn_keys[] = {
        {"rope.scaling.original_context_length", "original_max_position_embeddings", KEY_COUNT},
        {"rope.scaling.yarn_ext_factor", "extrapolation_factor", KEY_REAL},
        {"rope.scaling.yarn_attn_factor", "attention_factor", KEY_REAL},
        {"rope.scaling.yarn_beta_fast", "beta_fast", KEY_REAL},
        {"rope.scaling.yarn_beta_slow", "beta_slow", KEY_REAL},
        {0},
    };
    bool is_yarn = setting_is(how, "rope_type", "yarn");
    if (!is_yarn && !setting_is(how, "rope_type", "linear"))
        return;
    double factor = setting_real(how, "factor");
    cbor_put_string(key_start(how, "rope.scaling.type"), is_yarn ? "yarn" : "linear");
    key_real(how, "rope.scaling.factor", factor);
    if (!is_yarn)
        return;
    put_table(how, yarn_keys);
    /* llama.cpp always applies YaRN's own factor, and multiplies that by this key. */
    if (setting(how, "attention_factor"))
        key_real(how, "rope.scaling.attn_factor",
                 setting_real(how, "attention_factor") / (1 + 0.1 * log(fmax(factor, 1))));
}

/* ---- sentence-transformers ----------------------------------------------------------------- */

static void put_pooling_of(struct translation *how, const char *folder)
{
    /* In the order of llama.cpp's numbers, from 1. Newer files name a mode, and older flag it. */
    static const char *const modes[][2] = {{"mean", "pooling_mode_mean_tokens"},
                                           {"cls", "pooling_mode_cls_token"},
                                           {"lasttoken", "pooling_mode_lasttoken"}};
    AUTO_FREE char *path = text_format("%s/config.json", folder ? folder : "");
    json_auto_t *pooling = NULL;
    if (!translation_check(how,
                           path ? side_file_json(&pooling, how->model, how->model, path, how->error)
                                : fail_memory(how->error)))
        return;
    const char *named = json_string_value(json_object_get(pooling, "pooling_mode")), *key;
    size_t chosen = named != NULL, type = 0;
    json_t *value;
    json_object_foreach(pooling, key, value) chosen +=
        bytes_start_with(bytes_of(key), "pooling_mode_") && json_is_true(value);
    for (size_t i = 0; i < COUNT_OF(modes); i++)
        if (same_text(named, modes[i][0]) || json_is_true(json_object_get(pooling, modes[i][1])))
            type = i + 1;
    if (chosen != 1 || type == 0)
        translation_refuse(how, "%.200s must choose one pooling of mean, cls and lasttoken", path);
    key_count(how, "pooling_type", type);
}

static void put_pooling(struct translation *how)
{
    AUTO_BUFFER struct buffer text = {0};
    json_auto_t *modules = NULL;
    bool found;
    if (how->failed ||
        !translation_check(how, side_file_text(&text, &found, how->model, how->model,
                                               "modules.json", JSON_SIZE_MAX, how->error)) ||
        !found)
        return;
    if (json_parse(&modules, buffer_bytes(&text), how->error))
        translation_check(how, fail_within(how->error, "modules.json"));
    for (size_t i = 0; i < json_array_size(modules) && !how->failed; i++) {
        const json_t *module = json_array_get(modules, i);
        const char *type = json_string_value(json_object_get(module, "type"));
        const char *class = type && strrchr(type, '.') ? strrchr(type, '.') + 1 : "?";
        if (same_text(class, "Pooling"))
            put_pooling_of(how, json_string_value(json_object_get(module, "path")));
        else if (!is_one_of(class, "Transformer Normalize"))
            translation_refuse(how, "modules.json: llama.cpp's %s has no %.60s module",
                               how->architecture->name, class);
    }
}

void put_architecture_keys(struct translation *how)
{
    put_table(how, common_keys);
    put_table(how, how->architecture->keys);
    put_rope_scaling(how);
    put_pooling(how);
    if (how->architecture->derive && !how->failed)
        how->architecture->derive(how);
}
