/* Finding the key that a mistyped one was meant to be. */
#include "config.h"
#include "encoding/cbor.h"
#include "hint.h"

#define NESTING_MAX 8

struct key_search {
    ztfs_model *scratch; /* keeps the best so far */
    struct hint hint;
    bool exists;
};

static void consider(struct key_search *search, const char *key)
{
    search->exists |= same_text(key, search->hint.typed);
    hint_consider(&search->hint, key);
    if (search->hint.best == key && !model_keep_text(search->scratch, &search->hint.best))
        search->hint.best = NULL;
}

static void consider_config(struct key_search *search, json_t *object, const char *start,
                            unsigned depth)
{
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        AUTO_FREE char *key =
            text_format("%s%s%s", start, *start ? "." : "", json_object_iter_key(at));
        if (key)
            consider(search, key);
        if (key && depth < NESTING_MAX && strlen(key) < HINT_WORD_MAX)
            consider_config(search, json_object_iter_value(at), key, depth + 1);
    }
}

char *ztfs_similar_key(ztfs_model *model, const char *key)
{
    ztfs_error ignored; /* it is only a hint */
    struct key_search search = {.scratch = model_derive(model, &ignored), .hint.typed = key};
    if (!search.scratch)
        return NULL;
    struct cbor_items items = cbor_items(model->info.attributes);
    for (ztfs_bytes name, value; cbor_next_entry(&items, &name, &value);) {
        AUTO_FREE char *text =
            cbor_text(name, &name) ? strndup((const char *)name.data, name.size) : NULL;
        if (text)
            consider(&search, text);
    }
    json_auto_t *config = NULL;
    if (!same_text(model->info.format, "gguf") && !model->options.no_config &&
        model_config(&config, search.scratch, model, &ignored) == 0)
        consider_config(&search, config, "", 0);
    char *similar = search.hint.best && !search.exists ? strdup(search.hint.best) : NULL;
    ztfs_close(search.scratch);
    return similar;
}
