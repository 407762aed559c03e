#include "config.h"

#define VALUE_SHOWN_MAX 40 /* bytes of a value that a note spells out */
#define EDITS_MAX 256      /* for one model, since each copies the text */

int model_config(json_t **out, ztfs_model *model, const ztfs_model *owner, ztfs_error *error)
{
    if (side_file_json(out, model, owner, CONFIG_NAME, error) == 0)
        return 0;
    return model->options.no_config && error->code == EINVAL ? 0 : -1;
}

json_t *config_get(const json_t *config, const char *key)
{
    if (!key)
        return NULL;
    json_t *value = json_object_get(config, key);
    for (const char *dot = key; !value && (dot = strchr(dot, '.')); dot++) {
        const json_t *inner = json_object_getn(config, key, dot - key);
        value = inner ? config_get(inner, dot + 1) : NULL;
    }
    return value;
}

int config_set(ztfs_model *model, const char *key, const char *value, ztfs_error *error)
{
    json_auto_t *config = NULL;
    if (++model->builder->config_edits > EDITS_MAX)
        return fail(error, EINVAL, CONFIG_NAME " needs more than the limit of %d changes",
                    EDITS_MAX);
    if (model_config(&config, model, model, error))
        return side_file_defer(model, CONFIG_NAME, error);
    const struct side_file *before = model->side_files;
    if (config && side_file_edit(model, CONFIG_NAME, key, value, error))
        return side_file_defer(model, CONFIG_NAME, error);
    if (model->side_files != before)
        buffer_printf(&model->builder->config_changes, ", %s is %s", key,
                      !value                            ? "left out"
                      : strlen(value) > VALUE_SHOWN_MAX ? "changed"
                                                        : value);
    return 0;
}

int config_set_new(ztfs_model *model, const char *key, json_t *value, ztfs_error *error)
{
    AUTO_FREE char *text = json_dumps(value, JSON_ENCODE_ANY);
    json_decref(value);
    return text ? config_set(model, key, text, error) : fail_memory(error);
}

/* `path` is that of `section`: empty, or with a dot at its end. */
static int set_dtypes(ztfs_model *model, json_t *section, const char *path, const char *spelling,
                      ztfs_error *error)
{
    const char *name;
    json_t *value;
    json_object_foreach(section, name, value)
    {
        const char *text = json_string_value(value);
        bool is_dtype = (same_text(name, "dtype") || same_text(name, "torch_dtype")) &&
                        (same_text(text, "float32") || same_text(text, "float16") ||
                         same_text(text, "bfloat16"));
        if (!is_dtype && !json_is_object(value))
            continue;
        AUTO_FREE char *key = text_format("%s%s%s", path, name, is_dtype ? "" : ".");
        if (!key)
            return fail_memory(error);
        if (is_dtype ? config_set(model, key, spelling, error)
                     : set_dtypes(model, value, key, spelling, error))
            return -1;
    }
    return 0;
}

int config_set_dtype(ztfs_model *model, const char *section, ztfs_dtype dtype, ztfs_error *error)
{
    const char *spelling = dtype == ZTFS_F32    ? "\"float32\""
                           : dtype == ZTFS_F16  ? "\"float16\""
                           : dtype == ZTFS_BF16 ? "\"bfloat16\""
                                                : NULL;
    json_auto_t *config = NULL;
    AUTO_FREE char *path = text_format("%s%s", section, *section ? "." : "");
    if (!path)
        return fail_memory(error);
    if (spelling &&
        (model_config(&config, model, model, error) ||
         set_dtypes(model, *section ? config_get(config, section) : config, path, spelling, error)))
        return side_file_defer(model, CONFIG_NAME, error);
    return 0;
}

int config_defer(ztfs_model *model, ztfs_error *error)
{
    model->config_fault = model_copy(model, error, sizeof *error);
    return model->config_fault ? 0 : fail_memory(error);
}

int config_check(const ztfs_model *model, ztfs_error *error)
{
    if (!model->config_fault || model->options.no_config)
        return 0;
    return fail(error, EINVAL, "no configuration fits: %s; -o noconfig takes the tensors alone",
                model->config_fault->message);
}
