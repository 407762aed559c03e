#include "stored_ties.h"

#include "model/config.h"

#include <ctype.h>

#define TIE_KEY "tie_word_embeddings"

/* llama.cpp takes the embedding if there is no head. */
static const struct tie in_gguf = {.copy = "output.weight",
                                   .source = "token_embd.weight",
                                   .section = "",
                                   .by_default = true,
                                   .always = true};

static bool is_in_layer(const char *name)
{
    while ((name = strchr(name, '.')) && !isdigit((unsigned char)*++name))
        continue;
    return name != NULL;
}

static int find_tensors(struct stored_ties *out, const ztfs_model *owner, ztfs_error *error)
{
    AUTO_RENAMER struct renamer *renamer = NULL;
    if (renamer_open(&renamer, out->family, error))
        return -1;
    for (size_t i = 0; i < owner->info.object_count; i++) {
        const ztfs_object *object = owner->info.objects[i];
        struct loaded_name loaded;
        if (is_in_layer(object->name))
            continue;
        if (renamer_load(renamer, object->name, &loaded, error))
            return -1;
        for (struct stored_tie *at = out->list; at < out->list + out->count; at++) {
            if (family_name_is(out->family, loaded.names[0], at->tie->copy))
                at->copy = object;
            else if (family_name_is(out->family, loaded.names[0], at->tie->source))
                at->source = object;
        }
    }
    return 0;
}

int ties_find(struct stored_ties *out, const ztfs_model *owner, const struct family *family,
              const json_t *config, ztfs_error *error)
{
    *out = (struct stored_ties){.family = family};
    if (!family) {
        const ztfs_object *head = ztfs_find(owner, in_gguf.copy);
        out->list[out->count++] =
            (struct stored_tie){&in_gguf, head, ztfs_find(owner, in_gguf.source), !head};
        return 0;
    }
    for (const struct tie *tie = family->ties; tie && tie->copy; tie++)
        if (out->count < STORED_TIES_MAX && !strchr(tie->copy, '*'))
            out->list[out->count++] =
                (struct stored_tie){.tie = tie, .tied = family_is_tied(family, tie, config)};
    return out->count > 0 ? find_tensors(out, owner, error) : 0;
}

const ztfs_object *ties_counterpart(const struct stored_ties *ties, const struct stored_ties *other,
                                    const ztfs_object *object)
{
    for (size_t i = 0; i < ties->count; i++) {
        const struct stored_tie *own = &ties->list[i];
        if (other->list[i].copy == object && (own->copy || (own->tied && own->source)))
            return own->copy ? own->copy : own->source;
        if (other->list[i].source == object && (own->source || (own->tied && own->copy)))
            return own->source ? own->source : own->copy;
    }
    return NULL;
}

static int set_untied(ztfs_model *model, const char *section, ztfs_error *error)
{
    AUTO_FREE char *key = text_format("%s%s" TIE_KEY, section, *section ? "." : "");
    return key ? config_set(model, key, "false", error) : fail_memory(error);
}

int ties_part(ztfs_model *model, const struct stored_ties *ties, struct stored_tie *tie,
              const json_t *config, ztfs_error *error)
{
    tie->tied = false;
    if (!tie->tie->always) {
        const char *text = ties->family->text_section;
        if (set_untied(model, tie->tie->section, error) ||
            (text && json_is_true(json_object_get(config_section(config, text), TIE_KEY)) &&
             set_untied(model, text, error)))
            return -1;
    }
    return model_note(model, error, "'%s' is no longer tied to '%.200s', since they now differ",
                      tie->tie->copy, tie->source->name);
}
