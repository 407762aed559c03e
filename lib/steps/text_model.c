/* Giving the text model of a multimodal one its own configuration, once it stands alone. */
#include "encoding/json_edit.h"
#include "families/family.h"
#include "follow.h"
#include "model/attributes.h"

/* The whole model states these for its text model, and its word counts. */
static const char *const shared_keys[] = {
    "dtype",        "torch_dtype",  "tie_word_embeddings", "quantization_config",
    "bos_token_id", "eos_token_id", "pad_token_id",        "transformers_version",
};

/* Whether the prefix keeps all of the text model and nothing else but its head. */
static int keeps_text_model(bool *out, const char **lost_head, const ztfs_info *all,
                            const struct family *family, const char *prefix, ztfs_error *error)
{
    AUTO_RENAMER struct renamer *renamer = NULL;
    if (renamer_open(&renamer, family, error))
        return -1;
    *out = true;
    for (size_t i = 0; *out && i < all->object_count; i++) {
        const char *name = all->objects[i]->name;
        bool kept = bytes_start_with(bytes_of(name), prefix);
        struct loaded_name loaded;
        if (renamer_load(renamer, name, &loaded, error))
            return -1;
        if (family_name_is(family, loaded.names[0], family->head))
            *lost_head = kept ? NULL : name;
        else if (family_name_after(family, loaded.names[0], family->text_prefix))
            *out = kept;
        else /* such as the head's bias, or its scales */
            *out = !kept || strstr(name, "lm_head.");
    }
    return 0;
}

/* A quantizer's lists of modules name them with the prefix. */
static void strip_names(json_t *value, const char *prefix)
{
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        strip_names(json_object_iter_value(at), prefix);
    for (size_t i = 0; i < json_array_size(value); i++)
        strip_names(json_array_get(value, i), prefix);
    const char *text = json_string_value(value);
    if (text && bytes_start_with(bytes_of(text), prefix))
        json_string_set(value, text + strlen(prefix));
}

static int put_section(ztfs_model *model, const char *section, ztfs_error *error)
{
    AUTO_BUFFER struct buffer whole = {0};
    ztfs_bytes text;
    bool found;
    if (side_file_text(&whole, &found, model, model, CONFIG_NAME, JSON_SIZE_MAX, error) ||
        json_find(&text, buffer_bytes(&whole), section, error))
        return -1;
    ztfs_storage *content = storage_memory(model, text, error);
    buffer_printf(&model->builder->config_changes, ", only %s is left", section);
    return content ? side_file_put(model, CONFIG_NAME, content, error) : -1;
}

static int inherit_keys(ztfs_model *model, const json_t *config, const json_t *text,
                        const char *prefix, ztfs_error *error)
{
    for (size_t i = 0; i < COUNT_OF(shared_keys); i++) {
        const char *key = shared_keys[i];
        json_t *value = json_object_get(config, key), *own = json_object_get(text, key);
        if (!value || json_is_null(value) || (own && !json_is_null(own) && strstr(key, "token_id")))
            continue;
        strip_names(value, prefix);
        if (config_set_new(model, key, json_incref(value), error))
            return -1;
    }
    const char *type = json_string_value(json_object_get(text, "model_type"));
    const struct architecture *own = type ? architecture_for_task(type, "CAUSAL_LM") : NULL;
    if (config_set(model, "auto_map", NULL, error))
        return -1;
    return own ? config_set_new(model, "architectures", json_pack("[s]", own->name), error)
               : config_set(model, "architectures", NULL, error);
}

int config_follow_prefix(ztfs_model *model, const char *prefix, ztfs_error *error)
{
    json_auto_t *config = NULL;
    if (model_config(&config, model, model, error))
        return side_file_defer(model, CONFIG_NAME, error);
    const struct family *family = family_of(config);
    if (!family || !family->text_prefix)
        return config_follow(model, error);
    const json_t *text = config_get(config, family->text_section);
    const char *lost_head = NULL;
    bool alone = false;
    if (json_is_string(json_object_get(text, "model_type")) &&
        keeps_text_model(&alone, &lost_head, &model->parent->info, family, prefix, error))
        return -1;
    if (!alone)
        return config_follow(model, error);
    if (put_section(model, family->text_section, error) ||
        inherit_keys(model, config, text, prefix, error))
        return -1;
    for (const struct tie *tie = family->ties; lost_head && tie && tie->copy; tie++)
        if (same_text(tie->copy, family->head) && family_is_tied(family, tie, config))
            lost_head = NULL;
    if (!lost_head)
        return 0;
    ztfs_error_set(
        error, EINVAL,
        "the text model's head '%.200s' lacks the prefix; put rename=^lm_head=%.200slm_head "
        "first",
        lost_head, prefix);
    return config_defer(model, error);
}
