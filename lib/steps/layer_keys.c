/*
 * The keys of a configuration that speak of layers by their numbers. Those that are understood
 * follow the layers to their new places. Any other that may be of this kind refuses the move.
 */
#include "layer_lists.h"
#include "model/attributes.h"

#include <ctype.h>

enum key_kind {
    KEY_UNKNOWN,
    KEY_IGNORED,
    KEY_NUMBERS, /* it lists the layers of one kind */
    KEY_LEADING, /* so many layers at the start are of one kind */
    KEY_PERIOD,  /* the kinds repeat after so many layers */
    KEY_PINNED,  /* unless it is zero, what a layer computes depends on its number */
    KEY_FIXED,   /* unless it is zero, the model needs all its layers where they are */
};

/* Those of transformers, and then those of llama.cpp. */
static const struct layer_key_rule {
    const char *name;
    enum key_kind kind;
    const char *unless; /* a list by layer that overrules it */
} key_rules[] = {
    {"mlp_only_layers", KEY_NUMBERS, NULL},
    {"moe_layers", KEY_NUMBERS, NULL},
    {"cross_attention_layers", KEY_NUMBERS, NULL},
    {"attn_layer_indices", KEY_NUMBERS, NULL},
    {"full_attn_idxs", KEY_NUMBERS, NULL},
    {"first_k_dense_replace", KEY_LEADING, NULL},
    {"num_dense_layers", KEY_LEADING, NULL},
    {"max_window_layers", KEY_LEADING, "layer_types"},
    {"sliding_window_pattern", KEY_PERIOD, "layer_types"},
    {"_sliding_window_pattern", KEY_PERIOD, "layer_types"},
    {"full_attention_interval", KEY_PERIOD, "layer_types"},
    {"global_attn_every_n_layers", KEY_PERIOD, "layer_types"},
    {"no_rope_layer_interval", KEY_PERIOD, "no_rope_layers"},
    {"interleave_moe_layer_step", KEY_PERIOD, "moe_layers"},
    {"decoder_sparse_step", KEY_PERIOD, NULL},
    {"moe_layer_freq", KEY_PERIOD, NULL},
    {"attn_layer_period", KEY_PERIOD, NULL},
    {"expert_layer_period", KEY_PERIOD, NULL},
    {"attn_layer_offset", KEY_IGNORED, NULL},
    {"expert_layer_offset", KEY_IGNORED, NULL},
    {"num_hidden_layers", KEY_IGNORED, NULL},
    {"num_nextn_predict_layers", KEY_IGNORED, NULL},
    {"mtp_num_hidden_layers", KEY_IGNORED, NULL},
    {"vocab_size_per_layer_input", KEY_IGNORED, NULL},
    {"scale_attn_by_inverse_layer_idx", KEY_PINNED, NULL},
    {"lambda_std_dev", KEY_PINNED, NULL},
    {"scale_depth", KEY_FIXED, NULL},
    {"num_kv_shared_layers", KEY_FIXED, NULL},
    {"hidden_size_per_layer_input", KEY_FIXED, NULL},

    {"leading_dense_block_count", KEY_LEADING, NULL},
    {"attention.sliding_window_pattern", KEY_PERIOD, NULL},
    {"moe_every_n_layers", KEY_PERIOD, NULL},
    {"rope.dimension_sections", KEY_IGNORED, NULL},
    {"attention.shared_kv_layers", KEY_FIXED, NULL},
    {"embedding_length_per_layer_input", KEY_FIXED, NULL},
    {"nextn_predict_layers", KEY_FIXED, NULL},
};

/* llama.cpp alternates kinds of attention in these, also where no key says so. */
static const struct {
    const char *architecture;
    unsigned period;
} implied_periods[] = {
    {"afmoe", 4},  {"cohere2", 4}, {"exaone-moe", 4},   {"exaone4", 4}, {"gemma-embedding", 6},
    {"gemma2", 2}, {"gemma3", 6},  {"gemma3n", 5},      {"gpt-oss", 2}, {"llama4", 4},
    {"olmo2", 4},  {"plamo3", 8},  {"smallthinker", 4}, {"smollm3", 4}, {"modern-bert", 3},
};

struct reordering {
    const struct layering *layering;
    const struct layer_list *list;
    const struct layer_order *order;
    json_t *section, *changes;
    bool in_place;     /* it only cuts layers off the end, or adds some there */
    bool states_kinds; /* some key tells each layer's kind */
};

static const struct layer_key_rule *rule_for(const char *key)
{
    static const struct layer_key_rule unknown = {.kind = KEY_UNKNOWN};
    for (size_t i = 0; i < COUNT_OF(key_rules); i++)
        if (strcmp(key_rules[i].name, key) == 0)
            return &key_rules[i];
    return &unknown;
}

static bool keeps_period(const struct layer_order *order, uint64_t period)
{
    for (size_t i = 0; period > 0 && i < order->count; i++)
        if (order->from[i] % period != i % period)
            return false;
    return true;
}

static int fail_period(const char *what, uint64_t period, ztfs_error *error)
{
    return fail(error, ENOTSUP,
                "the kinds of layer repeat after %" PRIu64 " (%.200s), so a layer can move only by "
                "a multiple of that",
                period, what);
}

/* Takes `value` over. */
static int change(struct reordering *all, const char *key, json_t *value, ztfs_error *error)
{
    return json_object_set_new(all->changes, key, value) ? fail_memory(error) : 0;
}

static bool adds_layers(const struct layer_order *order)
{
    return order->from[order->count - 1] >= order->old_count;
}

static int fail_added(const char *key, ztfs_error *error)
{
    return fail(error, ENOTSUP, "'%.200s' does not say of which kind the added layers are", key);
}

/* A list that is shorter than the model repeats. */
static int reorder_list(struct reordering *all, const char *key, const json_t *list,
                        ztfs_error *error)
{
    for (size_t i = 1; adds_layers(all->order) && i < json_array_size(list); i++)
        if (!json_equal(json_array_get(list, i), json_array_get(list, 0)))
            return fail_added(key, error);
    json_t *reordered = json_array();
    all->states_kinds = true;
    for (size_t i = 0; i < all->order->count; i++) {
        json_t *entry = json_array_get(list, all->order->from[i] % json_array_size(list));
        if (json_array_append(reordered, entry)) {
            json_decref(reordered);
            return fail_memory(error);
        }
    }
    return change(all, key, reordered, error);
}

static int reorder_letters(struct reordering *all, const char *key, const char *letters,
                           ztfs_error *error)
{
    if (adds_layers(all->order))
        return fail_added(key, error);
    AUTO_FREE char *reordered = calloc(all->order->count + 1, 1);
    all->states_kinds = true;
    for (size_t i = 0; reordered && i < all->order->count; i++)
        reordered[i] = letters[all->order->from[i]];
    return change(all, key, json_string(reordered), error);
}

static int renumber(struct reordering *all, const char *key, const json_t *numbers,
                    ztfs_error *error)
{
    AUTO_FREE bool *listed = calloc(all->order->old_count + all->order->count, sizeof *listed);
    json_auto_t *renumbered = json_array();
    if (!listed)
        return fail_memory(error);
    all->states_kinds |= json_array_size(numbers) > 0;
    for (size_t i = 0; i < json_array_size(numbers); i++) {
        uint64_t layer = json_integer_value(json_array_get(numbers, i));
        if (layer < all->order->old_count)
            listed[layer] = true;
    }
    for (size_t i = 0; i < all->order->count; i++)
        if (listed[all->order->from[i]] &&
            json_array_append_new(renumbered, json_integer((json_int_t)i)))
            return fail_memory(error);
    return change(all, key, json_incref(renumbered), error);
}

static int recount_leading(struct reordering *all, const char *key, uint64_t leading,
                           ztfs_error *error)
{
    size_t count = 0;
    all->states_kinds = true;
    for (size_t i = 0; i < all->order->count; i++)
        if (all->order->from[i] < leading && count++ != i)
            return fail(error, ENOTSUP,
                        "the first %" PRIu64 " layers are of another kind (%.200s), and must stay "
                        "before the rest",
                        leading, key);
    return change(all, key, json_integer((json_int_t)count), error);
}

static bool speaks_of_layers(const char *key)
{
    return strstr(key, "layer") && !strstr(key, "norm") && !strstr(key, "drop") &&
           !strstr(key, "layer_scale");
}

/* As "model.layers.3.mlp" does, or a regular expression for several such. */
static bool names_a_layer(const char *text, const char *prefix)
{
    size_t end = strlen(prefix) - 1, start = end;
    while (start > 0 && prefix[start - 1] != '.')
        start--;
    for (; *text; text++) {
        if (strncmp(text, prefix + start, end - start) != 0)
            continue;
        const char *dot = text + (end - start) + (text[end - start] == '\\');
        if (*dot == '.' && (isdigit((unsigned char)dot[1]) || dot[1] == '(' || dot[1] == '['))
            return true;
    }
    return false;
}

/* Whether something within a value, such as a quantizer's exceptions, singles layers out. */
static bool singles_out(json_t *value, const char *prefix)
{
    const char *key;
    json_t *inner;
    json_object_foreach(value, key, inner)
    {
        if (names_a_layer(key, prefix) || (speaks_of_layers(key) && json_array_size(inner) > 0) ||
            singles_out(inner, prefix))
            return true;
    }
    for (size_t i = 0; i < json_array_size(value); i++)
        if (singles_out(json_array_get(value, i), prefix))
            return true;
    return json_is_string(value) && names_a_layer(json_string_value(value), prefix);
}

static bool is_count(const struct reordering *all, const char *key)
{
    for (const struct layer_list *list = all->layering->family->layers; list->prefix; list++)
        if (same_text(list->count, key))
            return true;
    return text_ends_with(key, "coder_layers");
}

static bool is_by_layer(const struct reordering *all, const char *key, const json_t *value)
{
    for (const struct layer_key *known = all->list->by_layer; known && known->name; known++)
        if (same_text(known->name, key))
            return json_array_size(value) > 0;
    return json_array_size(value) == all->order->old_count &&
           (all->layering->architecture.size > 0 || speaks_of_layers(key));
}

static int check_unknown(const struct reordering *all, const char *key, json_t *value,
                         ztfs_error *error)
{
    bool is_set =
        json_integer_value(value) != 0 || json_array_size(value) > 0 || json_object_size(value) > 0;
    bool is_other_model = json_object_get(value, "model_type") != NULL;
    bool may_be_by_layer = all->layering->family == &all->layering->inferred &&
                           json_array_size(value) == all->order->old_count &&
                           !strstr(key, "token") && !same_text(key, "architectures");
    bool may_matter = (is_set && speaks_of_layers(key) && !is_count(all, key)) ||
                      (!is_other_model && singles_out(value, all->list->prefix));
    if (!may_be_by_layer && (all->in_place || !may_matter))
        return 0;
    return fail(error, ENOTSUP,
                "'%.200s' may depend on the layers' numbers, and cannot follow them%s", key,
                strstr(key, "quant") ? "; put dequant= first" : "");
}

static int follow_key(struct reordering *all, const char *key, json_t *value, ztfs_error *error)
{
    const struct layer_key_rule *rule = rule_for(key);
    uint64_t number = json_integer_value(value);
    if (rule->kind == KEY_IGNORED || json_is_null(value))
        return 0;
    if (rule->kind == KEY_NUMBERS && json_is_array(value))
        return renumber(all, key, value, error);
    if (is_by_layer(all, key, value))
        return reorder_list(all, key, value, error);
    if (text_ends_with(key, "_pattern") && json_string_length(value) == all->order->old_count)
        return reorder_letters(all, key, json_string_value(value), error);
    if ((rule->kind == KEY_FIXED || (rule->kind == KEY_PINNED && !all->in_place)) &&
        (json_number_value(value) > 0 || json_is_true(value)))
        return fail(error, ENOTSUP, "its layers would compute something else (%.200s)", key);
    if (rule->kind == KEY_UNKNOWN)
        return check_unknown(all, key, value, error);

    /* Qwen's count of layers without a window means nothing unless it has windows. */
    bool idle = same_text(key, "max_window_layers") &&
                !json_is_true(json_object_get(all->section, "use_sliding_window"));
    if (idle || all->in_place || json_array_size(config_get(all->section, rule->unless)) > 0)
        return 0;
    if (json_is_string(value))
        number = json_string_length(value);
    if (rule->kind == KEY_LEADING && number > 0)
        return recount_leading(all, key, number, error);
    return rule->kind != KEY_PERIOD || keeps_period(all->order, number)
               ? 0
               : fail_period(key, number, error);
}

/* An older configuration leaves its lists to a default, which must now be written out. */
static int spell_out_defaults(struct reordering *all, ztfs_error *error)
{
    for (const struct layer_key *key = all->list->by_layer; key && key->name; key++) {
        bool is_default = json_array_size(json_object_get(all->section, key->name)) == 0;
        for (size_t i = 0; i < COUNT_OF(key_rules); i++) {
            const json_t *own = json_object_get(all->section, key_rules[i].name);
            is_default &= !own || !same_text(key_rules[i].unless, key->name) ||
                          (uint64_t)json_integer_value(own) == key->period;
        }
        if (is_default && !keeps_period(all->order, key->period) &&
            json_object_set_new(all->section, key->name, json_loads(key->pattern, 0, NULL)))
            return fail_memory(error);
    }
    if (json_object_get(all->section, "attention.sliding_window_pattern"))
        return 0;
    for (size_t i = 0; i < COUNT_OF(implied_periods); i++)
        if (bytes_are(all->layering->architecture, implied_periods[i].architecture) &&
            !keeps_period(all->order, implied_periods[i].period))
            return fail_period(implied_periods[i].architecture, implied_periods[i].period, error);
    return 0;
}

static int plan_changes(struct reordering *all, ztfs_error *error)
{
    const char *key;
    json_t *value;
    if (spell_out_defaults(all, error) ||
        change(all, all->list->count, json_integer((json_int_t)all->order->count), error))
        return -1;
    json_object_foreach(all->section, key, value)
    {
        if (follow_key(all, key, value, error))
            return -1;
    }
    /* A quantizer describes the whole model, from outside its text model's section. */
    key = "quantization_config";
    if (check_unknown(all, key, json_object_get(all->layering->config, key), error))
        return -1;
    if (all->order->moves_kinds && !all->states_kinds)
        return fail(error, ENOTSUP,
                    "its layers have different tensors, and no key tells a loader which has which");
    return 0;
}

static int set_attribute(ztfs_model *model, const char *key, const json_t *value, ztfs_error *error)
{
    AUTO_FREE char *text = json_dumps(value, JSON_ENCODE_ANY);
    AUTO_BUFFER struct buffer map = {0};
    cbor_put_string(&map, key);
    if (text && json_to_cbor(&map, bytes_of(text), error))
        return -1;
    cbor_end_map(&map, 0);
    return text && !map.failed ? model_merge_attributes(model, buffer_bytes(&map), error)
                               : fail_memory(error);
}

int layer_keys_follow(ztfs_model *model, const struct layering *layering,
                      const struct layer_list *list, const struct layer_order *order,
                      ztfs_error *error)
{
    json_t *stated = (json_t *)config_section(layering->config, list->section);
    json_auto_t *section = stated ? json_copy(stated) : json_object();
    json_auto_t *changes = json_object();
    if (!section || !changes)
        return fail_memory(error);
    struct reordering all = {layering, list, order, section, changes, .in_place = true};
    for (size_t i = 0; i < order->count; i++)
        all.in_place &= order->from[i] == i;
    if (plan_changes(&all, error))
        return -1;

    bool is_gguf = layering->architecture.size > 0;
    ztfs_bytes stem = is_gguf ? layering->architecture : bytes_of(list->section);
    const char *name;
    json_t *value;
    json_object_foreach(changes, name, value)
    {
        if (json_equal(value, json_object_get(stated, name)))
            continue;
        AUTO_FREE char *key = text_format("%.*s%s%s", BYTES_ARG(stem), stem.size ? "." : "", name);
        if (!key)
            return fail_memory(error);
        if (is_gguf ? set_attribute(model, key, value, error)
                    : config_set_new(model, key, json_incref(value), error))
            return -1;
    }
    return 0;
}
