/* What PEFT's adapter_config.json means for a merge. A key that is on and unknown is refused. */
#include "adapter.h"
#include "pattern.h"

#include <math.h>

#define DEFAULT_RANK 8
#define DEFAULT_ALPHA 8

/* For all the patterns of one adapter. It allows a plain key for each of 20,000 modules. */
#define PATTERN_STEPS 30000000
#define PLAIN_TRIES_PER_STEP 16

static const char *const flags[] = {"use_dora",       "use_rslora",          "lora_bias",
                                    "fan_in_fan_out", "ensure_weight_tying", NULL};

/* The keys that are read here, and then those that matter only to training or to bookkeeping. */
static const char *const known_keys[] = {
    "peft_type", "r", "lora_alpha", "rank_pattern", "alpha_pattern", "init_lora_weights",
    "modules_to_save", "task_type", "target_parameters", "trainable_token_indices",
    /* The tensors say which modules were adapted, and hold the biases that were trained. */
    "target_modules", "exclude_modules", "layers_to_transform", "layers_pattern", "bias",
    "auto_mapping", "base_model_name_or_path", "revision", "peft_version", "inference_mode",
    "lora_dropout", "megatron_core", "qalora_group_size", "runtime_config", "eva_config",
    "velora_config", "merge_weights", "lora_dtype", "lorap_lr_ratio", "lorap_emb_lr", NULL};

/* Any other way to initialize, such as PiSSA, OLoRA or LoftQ, changes the base model too. */
static const char *const plain_beginnings[] = {"gaussian", "eva",  "orthogonal",
                                               "mica",     "nora", NULL};

bool is_among(const char *word, const char *const *words)
{
    while (*words && !same_text(word, *words))
        words++;
    return *words != NULL;
}

bool is_off(const json_t *value)
{
    return !value || json_is_null(value) || json_is_false(value) ||
           (json_is_object(value) && json_object_size(value) == 0) ||
           (json_is_string(value) && json_string_length(value) == 0) ||
           (json_is_array(value) && json_array_size(value) == 0);
}

bool peft_flag(const struct adapter *adapter, const char *key)
{
    return adapter->kind == ADAPTER_PEFT && json_is_true(json_object_get(adapter->config, key));
}

bool path_ends_with(const char *path, const char *tail)
{
    size_t before = strlen(path) - strlen(tail);
    return text_ends_with(path, tail) && (before == 0 || path[before - 1] == '.');
}

/* PEFT compares mere endings, so "classifier" saves "pre_classifier" too. */
static bool is_named(ztfs_bytes component, const char *name)
{
    size_t length = strlen(name);
    return length > 0 && length <= component.size &&
           memcmp(component.data + component.size - length, name, length) == 0;
}

bool peft_saves(const struct adapter *adapter, ztfs_bytes component)
{
    /* Older versions save the head of a task without listing it. */
    static const char *const heads[][2] = {{"SEQ_CLS", "classifier"},
                                           {"SEQ_CLS", "score"},
                                           {"TOKEN_CLS", "classifier"},
                                           {"TOKEN_CLS", "score"},
                                           {"QUESTION_ANS", "qa_outputs"}};
    const char *task = json_string_value(json_object_get(adapter->config, "task_type"));
    for (size_t i = 0; i < COUNT_OF(heads); i++)
        if (same_text(task, heads[i][0]) && is_named(component, heads[i][1]))
            return true;
    const json_t *listed = json_object_get(adapter->config, "modules_to_save");
    for (size_t i = 0; i < json_array_size(listed); i++) {
        const char *path = json_string_value(json_array_get(listed, i));
        const char *dot = path ? strrchr(path, '.') : NULL;
        if (path && is_named(component, dot ? dot + 1 : path))
            return true;
    }
    return false;
}

int peft_check_features(json_t *config, ztfs_error *error)
{
    const char *type = json_string_value(json_object_get(config, "peft_type"));
    if (!same_text(type, "LORA"))
        return type ? fail(error, ENOTSUP, "peft_type is '%.50s', and ztfs merges only LORA", type)
                    : fail(error, EINVAL, "it has no peft_type");
    const json_t *beginning = json_object_get(config, "init_lora_weights");
    if (!is_off(beginning) && !json_is_true(beginning) &&
        !is_among(json_string_value(beginning), plain_beginnings))
        return fail(error, ENOTSUP,
                    "init_lora_weights is '%.50s', so the adapter may be for an altered base "
                    "model; have PEFT convert it to a plain LoRA",
                    json_is_string(beginning) ? json_string_value(beginning) : "not text");
    const char *key;
    json_t *value;
    json_object_foreach(config, key, value)
    {
        if (is_off(value) || is_among(key, known_keys))
            continue;
        if (!is_among(key, flags))
            return fail(error, ENOTSUP, "'%.200s' is a feature that ztfs cannot merge", key);
        if (!json_is_true(value))
            return fail(error, EINVAL, "%s must be true or false", key);
    }
    return 0;
}

/* ---- Trained rows -------------------------------------------------------------------------- */

/* They are one list for the embedding, or a list for each of some modules. */
static const json_t *indices_for(json_t *stated, const char *module)
{
    const char *key;
    json_t *value;
    json_object_foreach(stated, key, value)
    {
        if (path_ends_with(module, key))
            return value;
    }
    return stated;
}

int peft_find_indices(struct adapter *adapter, ztfs_error *error)
{
    json_t *stated = json_object_get(adapter->config, "trainable_token_indices");
    size_t found = 0;
    for (size_t i = 0; i < adapter->saved_count; i++) {
        struct saved_tensor *saved = &adapter->saved[i];
        if (!saved->is_rows)
            continue;
        AUTO_FREE char *module = strndup(saved->name, strlen(saved->name) - strlen(".weight"));
        if (!module)
            return fail_memory(error);
        saved->indices = indices_for(stated, module);
        if (saved->object->rank != 2 || json_array_size(saved->indices) != saved->object->shape[0])
            return fail(error, EINVAL,
                        "trainable_token_indices must have an index for each row of '%.200s'",
                        saved->object->name);
        found++;
    }
    if (found == 0 && !is_off(stated))
        return fail(error, EINVAL, "trainable_token_indices is set, but no tensor has those rows");
    return 0;
}

/* ---- A number for each module -------------------------------------------------------------- */

/* Most keys are a module's path, in which nothing is special but that a dot stands for anything. */
static bool is_plain(const char *key)
{
    return !key[strspn(key, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-")];
}

static bool ends_with_plain(ztfs_bytes path, ztfs_bytes key)
{
    if (key.size > path.size ||
        (key.size < path.size && path.data[path.size - key.size - 1] != '.'))
        return false;
    const uint8_t *tail = path.data + path.size - key.size;
    for (size_t i = 0; i < key.size; i++)
        if (key.data[i] != '.' && key.data[i] != tail[i])
            return false;
    return true;
}

/* The modules that no pattern has matched yet, and the number of each module. */
struct assignment {
    struct open_module {
        ztfs_bytes path;
        double *number;
    } * open;
    size_t open_count;
    struct pattern_budget budget;
};

/* As in PEFT, the key must match all of the path, or its tail after a dot. */
static int assign(struct assignment *all, const char *key, double number, ztfs_error *error)
{
    AUTO_PATTERN struct pattern *pattern = NULL;
    AUTO_BUFFER struct buffer expression = {0};
    ztfs_bytes plain = bytes_of(key);
    buffer_printf(&expression, "^(.*\\.)?(%s)$", key);
    if (expression.failed)
        return fail_memory(error);
    uint64_t tries = all->open_count * (1 + plain.size / 128);
    if (is_plain(key) ? pattern_spend(&all->budget, tries / PLAIN_TRIES_PER_STEP, error)
                      : pattern_compile(&pattern, (char *)expression.data, &all->budget, error))
        return -1;
    for (size_t i = all->open_count; i-- > 0;) {
        struct open_module *module = &all->open[i];
        int matched = pattern ? pattern_test(pattern, (const char *)module->path.data, error)
                              : ends_with_plain(module->path, plain);
        if (matched < 0)
            return -1;
        if (matched) {
            *module->number = number;
            *module = all->open[--all->open_count];
        }
    }
    return 0;
}

/* A module has the number of the first pattern that matches it, or else the general one. */
static int find_numbers(double *numbers, const struct adapter *adapter, const json_t *config,
                        const char *general_key, double fallback, const char *patterns_key,
                        ztfs_error *error)
{
    const json_t *general = json_object_get(config, general_key);
    json_t *patterns = json_object_get(config, patterns_key), *value;
    if (general && !json_is_number(general))
        return fail(error, EINVAL, "%s must be a number", general_key);
    if (!is_off(patterns) && !json_is_object(patterns))
        return fail(error, EINVAL, "%s must be an object", patterns_key);
    AUTO_FREE struct open_module *open = calloc(adapter->module_count + 1, sizeof *open);
    if (!open)
        return fail_memory(error);
    for (size_t i = 0; i < adapter->module_count; i++) {
        numbers[i] = general ? json_number_value(general) : fallback;
        open[i] = (struct open_module){bytes_of(adapter->modules[i].path), &numbers[i]};
    }
    struct assignment all = {open, adapter->module_count, {PATTERN_STEPS}};
    const char *key;
    json_object_foreach(patterns, key, value)
    {
        if (!json_is_number(value))
            return fail(error, EINVAL, "%s: '%.200s' must be a number", patterns_key, key);
        if (assign(&all, key, json_number_value(value), error))
            return fail_within(error, "%s: '%.200s'", patterns_key, key);
    }
    return 0;
}

/* ---- The whole ----------------------------------------------------------------------------- */

static int check_piece(const json_t *config, const struct lora_module *module, enum piece piece,
                       const char *flag, ztfs_error *error)
{
    bool set = json_is_true(json_object_get(config, flag));
    if (module->pieces[piece] && !set)
        return fail(error, EINVAL, "%s is not set, but there is '%.200s'", flag,
                    module->pieces[piece]->name);
    if (!module->pieces[piece] && set)
        return fail(error, EINVAL, "%s is set, but '%.200s' has no tensor for it", flag,
                    module->path);
    return 0;
}

/* The factors of a parameter hold those of all its experts. */
static int set_rank(struct lora_module *module, double rank, ztfs_error *error)
{
    double experts = module->is_parameter ? floor((double)module->rank / rank) : 1;
    if (rank < 1 || rank != floor(rank) || experts * rank != (double)module->rank)
        return fail(error, EINVAL, "it gives '%.200s' the rank %g, but its tensors have %" PRIu64,
                    module->path, rank, module->rank);
    module->rank = (uint64_t)rank;
    module->experts = (uint64_t)experts;
    return 0;
}

int peft_set_scales(struct adapter *adapter, const json_t *config, const struct address *address,
                    ztfs_error *error)
{
    AUTO_FREE double *ranks = calloc(2 * adapter->module_count + 1, sizeof *ranks);
    if (!ranks)
        return fail_memory(error);
    double *alphas = ranks + adapter->module_count;
    if (find_numbers(ranks, adapter, config, "r", DEFAULT_RANK, "rank_pattern", error) ||
        find_numbers(alphas, adapter, config, "lora_alpha", DEFAULT_ALPHA, "alpha_pattern", error))
        return -1;
    bool stabilized = json_is_true(json_object_get(config, "use_rslora"));
    for (size_t i = 0; i < adapter->module_count; i++) {
        struct lora_module *module = &adapter->modules[i];
        if (module->address != address)
            continue;
        if (module->pieces[PIECE_ALPHA])
            return fail(error, EINVAL, "both it and '%.200s' give an alpha",
                        module->pieces[PIECE_ALPHA]->name);
        if (set_rank(module, ranks[i], error) ||
            check_piece(config, module, PIECE_MAGNITUDE, "use_dora", error) ||
            check_piece(config, module, PIECE_UP_BIAS, "lora_bias", error))
            return -1;
        module->scale = alphas[i] / (stabilized ? sqrt(ranks[i]) : ranks[i]);
    }
    return 0;
}
