/* One flat view of a configuration, whether transformers 4 or 5 wrote it or a GGUF's keys tell it.
 */
#include "translation.h"

#include <math.h>

#define LAYERS_MAX 4096 /* llama.cpp takes 512 */

/* A name that some families use, and the usual one. */
static const char *const aliases[][2] = {
    {"n_layer", "num_hidden_layers"},
    {"n_embd", "hidden_size"},
    {"n_head", "num_attention_heads"},
    {"n_inner", "intermediate_size"},
    {"n_positions", "max_position_embeddings"},
    {"layer_norm_epsilon", "layer_norm_eps"},
    {"activation_function", "hidden_act"},
    {"hidden_activation", "hidden_act"},
    {"num_experts", "num_local_experts"},
    {"top_k_experts", "num_experts_per_tok"},
    {"expert_intermediate_size", "moe_intermediate_size"},
};

const json_t *setting(const struct translation *how, const char *name)
{
    const json_t *value = json_object_get(how->settings, name);
    return json_is_null(value) ? NULL : value;
}

bool setting_is(const struct translation *how, const char *name, const char *text)
{
    return same_text(json_string_value(setting(how, name)), text);
}

double setting_real(struct translation *how, const char *name)
{
    const json_t *value = setting(how, name);
    if (json_is_number(value) && isfinite((float)json_number_value(value)))
        return json_number_value(value);
    translation_refuse(how, value ? "%s must be a number" : "the configuration does not say its %s",
                       name);
    return 1;
}

static uint64_t whole_number(struct translation *how, const char *name, uint64_t least,
                             uint64_t most)
{
    double number = setting_real(how, name);
    if (number >= (double)least && number <= (double)most && number == trunc(number))
        return (uint64_t)number;
    translation_refuse(how, "%s must be a whole number from %" PRIu64 " to %" PRIu64, name, least,
                       most);
    return 1;
}

uint64_t setting_count(struct translation *how, const char *name)
{
    return whole_number(how, name, 0, UINT32_MAX);
}

uint64_t setting_size(struct translation *how, const char *name)
{
    return whole_number(how, name, 1, UINT32_MAX);
}

uint64_t setting_layers(struct translation *how)
{
    return whole_number(how, "num_hidden_layers", 0, LAYERS_MAX);
}

uint64_t setting_head_size(struct translation *how)
{
    if (setting(how, "head_dim"))
        return setting_size(how, "head_dim");
    uint64_t width = setting_size(how, "hidden_size");
    return max_u64(width / setting_size(how, "num_attention_heads"), 1);
}

uint64_t setting_rotated_size(struct translation *how)
{
    double share = setting_real(how, "partial_rotary_factor");
    if (share > 0 && share <= 1)
        return (uint64_t)(share * (double)setting_head_size(how));
    translation_refuse(how, "partial_rotary_factor must be over 0, and at most 1");
    return 0;
}

bool layer_is_full(struct translation *how, uint64_t layer)
{
    const char *type = json_string_value(json_array_get(setting(how, "layer_types"), layer));
    if (!type)
        translation_refuse(how, "layer_types has no entry for layer %" PRIu64, layer);
    return same_text(type, "full_attention");
}

static bool has_period(struct translation *how, uint64_t layers, uint64_t period)
{
    for (uint64_t layer = 0; layer < layers; layer++)
        if (layer_is_full(how, layer) != ((layer + 1) % period == 0))
            return false;
    return true;
}

uint64_t full_layer_period(struct translation *how, uint64_t usual)
{
    uint64_t layers = setting_layers(how), period = 1;
    if (!setting(how, "layer_types") || has_period(how, layers, usual))
        return usual;
    while (period <= layers && !layer_is_full(how, period - 1))
        period++;
    return has_period(how, layers, period) ? period : 0;
}

/* ---- From config.json ---------------------------------------------------------------------- */

static void set(struct translation *how, const char *name, json_t *value)
{
    if (json_object_set_new(how->settings, name, value))
        translation_check(how, fail_memory(how->error));
}

static void lay_over(struct translation *how, json_t *section)
{
    const char *name;
    json_t *value;
    json_object_foreach(section, name, value) if (!json_is_null(value) || !setting(how, name))
        set(how, name, json_incref(value));
}

/* transformers 5 may have a rope for each type of layer. */
static void lay_rope_over(struct translation *how, const char *name)
{
    json_auto_t *rope = json_incref(json_object_get(how->settings, name));
    json_t *full = json_object_get(rope, "full_attention");
    json_t *local = json_object_get(json_object_get(rope, "sliding_attention"), "rope_theta");
    json_t *main = full ? full : rope;
    if (json_object_get(main, "type"))
        set(how, "rope_type", json_incref(json_object_get(main, "type")));
    lay_over(how, main);
    if (local)
        set(how, "rope_local_base_freq", json_incref(local));
}

static void apply_defaults(struct translation *how, const struct setting_rule *rule)
{
    for (; rule && rule->setting; rule++)
        if (!json_object_get(how->settings, rule->setting))
            set(how, rule->setting, json_loads(rule->values, JSON_DECODE_ANY, NULL));
}

static void complete_heads(struct translation *how)
{
    json_t *heads = json_object_get(how->settings, "num_attention_heads");
    if (heads && !setting(how, "num_key_value_heads"))
        set(how, "num_key_value_heads", json_incref(heads));
}

void settings_from_config(struct translation *how, json_t *config)
{
    lay_over(how, config);
    lay_over(how, json_object_get(config, "text_config"));
    /* Of a multimodal model, the outer one has the head. */
    if (json_is_true(json_object_get(config, "tie_word_embeddings")))
        set(how, "tie_word_embeddings", json_true());
    lay_rope_over(how, "rope_parameters");
    lay_rope_over(how, "rope_scaling");
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        if (setting(how, aliases[i][0]))
            set(how, aliases[i][1], json_incref(json_object_get(how->settings, aliases[i][0])));
    apply_defaults(how, how->architecture->defaults);
    apply_defaults(how, common_defaults);
    complete_heads(how);
    set(how, "head_dim", json_integer((json_int_t)setting_head_size(how)));
}

static bool is_allowed(const json_t *value, const char *words)
{
    if (!value || same_text(words, "*"))
        return true;
    if (json_is_boolean(value))
        return is_one_of(json_is_true(value) ? "true" : "false", words);
    if (json_is_array(value))
        return json_array_size(value) == 0 && same_text(words, "[]");
    if (!json_is_number(value))
        return is_one_of(json_string_value(value), words);
    json_auto_t *allowed = json_loads(words, JSON_DECODE_ANY, NULL);
    return json_is_number(allowed) && json_number_value(allowed) == json_number_value(value);
}

static bool has_rule(const struct setting_rule *rule, const char *name)
{
    while (rule && rule->setting && !same_text(rule->setting, name))
        rule++;
    return rule && rule->setting;
}

static void check_fixed(struct translation *how, const struct setting_rule *rule,
                        const struct setting_rule *overruling)
{
    for (; rule && rule->setting; rule++) {
        const json_t *value = setting(how, rule->setting);
        if (has_rule(overruling, rule->setting) || is_allowed(value, rule->values))
            continue;
        AUTO_FREE char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(9));
        translation_refuse(how, "llama.cpp's %s cannot compute a model whose %s is %.60s",
                           how->architecture->name, rule->setting, text ? text : "so");
    }
}

void settings_check(struct translation *how)
{
    check_fixed(how, how->architecture->fixed, NULL);
    check_fixed(how, common_fixed, how->architecture->fixed);
}

/* ---- From the keys of a GGUF --------------------------------------------------------------- */

static void read_keys(struct translation *how, const struct key_rule *rule)
{
    ztfs_bytes attributes = how->model->parent->info.attributes;
    for (; rule && rule->key; rule++) {
        if (setting(how, rule->setting))
            continue;
        ztfs_bytes value =
            architecture_key(attributes, bytes_of(how->architecture->name), rule->key);
        uint64_t count;
        double real;
        if (cbor_uint(value, &count) && count <= UINT32_MAX)
            set(how, rule->setting, json_integer((json_int_t)count));
        else if (cbor_float(value, &real) && isfinite(real))
            set(how, rule->setting, json_real(real));
    }
}

void settings_from_keys(struct translation *how)
{
    const ztfs_model *parent = how->model->parent;
    const char *types = how->architecture->model_types;
    const ztfs_object *embedding = ztfs_find(parent, EMBEDDING_NAME);
    read_keys(how, how->architecture->keys);
    read_keys(how, common_keys);
    complete_heads(how);
    set(how, "model_type", json_stringn(types, strcspn(types, " ")));
    set(how, "tie_word_embeddings",
        json_boolean(!ztfs_find(parent, "output.weight") && !ztfs_find(parent, "lm_head.weight")));
    if (embedding && embedding->rank == 2)
        set(how, "vocab_size", json_integer((json_int_t)embedding->shape[0]));
}
