#include "family.h"

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})
#include "table.inc"

const struct architecture *architecture_named(const char *name)
{
    for (size_t i = 0; name && i < COUNT_OF(architectures); i++)
        if (same_text(architectures[i].name, name))
            return &architectures[i];
    return NULL;
}

const struct architecture *architecture_for_task(const char *model_type, const char *task)
{
    for (size_t i = 0; task && i < COUNT_OF(architectures); i++)
        if (same_text(architectures[i].model_type, model_type) &&
            same_text(architectures[i].task, task))
            return &architectures[i];
    return NULL;
}

const struct architecture *architecture_of(const json_t *config)
{
    const char *type = json_string_value(json_object_get(config, "model_type"));
    const char *name =
        json_string_value(json_array_get(json_object_get(config, "architectures"), 0));
    const struct architecture *first = NULL;
    for (size_t i = 0; i < COUNT_OF(architectures); i++) {
        if (type && !same_text(architectures[i].model_type, type))
            continue;
        if (same_text(architectures[i].name, name))
            return &architectures[i];
        if (type && !first)
            first = &architectures[i];
    }
    return first;
}

const struct architecture *architecture_at(size_t index)
{
    return index < COUNT_OF(architectures) ? &architectures[index] : NULL;
}

const struct family *family_of(const json_t *config)
{
    const struct architecture *architecture = architecture_of(config);
    return architecture ? architecture->family : NULL;
}

const json_t *config_section(const json_t *config, const char *section)
{
    while (*section) {
        size_t length = strcspn(section, ".");
        config = json_object_getn(config, section, length);
        section += length + (section[length] == '.');
    }
    return config;
}

static const char *after(const char *name, const char *prefix)
{
    for (; name && prefix && *prefix; prefix++) {
        size_t length = *prefix == '*' ? strspn(name, "0123456789") : *name == *prefix;
        name = length > 0 ? name + length : NULL;
    }
    return prefix ? name : NULL;
}

static const char *without_base_prefix(const struct family *family, const char *name)
{
    return after(after(name, family->base_prefix), ".");
}

const char *family_name_after(const struct family *family, const char *loaded, const char *prefix)
{
    const char *rest = after(loaded, prefix);
    if (!rest)
        rest = after(loaded, without_base_prefix(family, prefix));
    return rest ? rest : after(without_base_prefix(family, loaded), prefix);
}

bool family_name_is(const struct family *family, const char *loaded, const char *name)
{
    return same_text(family_name_after(family, loaded, name), "");
}

bool family_is_transposed(const struct family *family, const char *loaded)
{
    for (const char *const *name = family->transposed; name && *name; name++)
        if (family_name_is(family, loaded, *name))
            return true;
    return false;
}

/* Older multimodal models state it only for their text model. */
bool family_is_tied(const struct family *family, const struct tie *tie, const json_t *config)
{
    const char *key = "tie_word_embeddings";
    const json_t *stated = json_object_get(config_section(config, tie->section), key);
    const json_t *inner = family->text_section
                              ? json_object_get(config_section(config, family->text_section), key)
                              : NULL;
    if (!json_is_boolean(stated) || json_is_true(inner))
        stated = inner;
    return tie->always || (json_is_boolean(stated) ? json_is_true(stated) : tie->by_default);
}
