/*
 * An adapter names a module as the training program saw it, and a checkpoint may have been saved
 * with a level more or fewer, such as "transformer." or "model.diffusion_model.". kohya also puts
 * a prefix first, and spells every dot as a low line. So a name that is not found as it is may
 * still be the tail of exactly one of the model's, with dots and low lines taken as the same.
 */
#include "adapter.h"

#define LEVELS_MAX 3 /* that the model's names may have in addition */

static const char *const kohya_prefixes[] = {"lora_unet_", "lora_transformer_", "lora_te_",
                                             "lora_te1_",  "lora_te2_",         "lora_te3_"};

struct tail {
    const ztfs_object *object, *rival; /* a whole name has no rival but another whole name */
    size_t levels;
    struct table_link link;
};

static char *flatten(struct places *places, const char *name)
{
    char *flat = arena_alloc(&places->arena, strlen(name) + 1);
    for (size_t i = 0; flat && name[i]; i++)
        flat[i] = (char)(name[i] == '.' ? '_' : name[i]);
    return flat;
}

static int index_object(struct places *places, const ztfs_object *object, ztfs_error *error)
{
    const char *flat = flatten(places, object->name), *rest = object->name;
    for (size_t levels = 0; flat && levels <= LEVELS_MAX; levels++) {
        struct table_key key = key_of_text(flat + (rest - object->name));
        struct tail *tail = table_find(&places->by_tail, key);
        if (!tail && !(tail = arena_alloc(&places->arena, sizeof *tail)))
            return fail_memory(error);
        if (!tail->object)
            table_add(&places->by_tail, &tail->link, key, tail);
        if (!tail->object || (levels == 0 && tail->levels > 0)) {
            tail->object = object;
            tail->levels = levels;
            tail->rival = NULL;
        } else if (levels == 0 || tail->levels > 0) {
            tail->rival = object;
        }
        if (!(rest = strchr(rest, '.')))
            break;
        rest++;
    }
    return flat ? 0 : fail_memory(error);
}

static const char *without_kohya_prefix(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(kohya_prefixes); i++)
        if (bytes_start_with(bytes_of(name), kohya_prefixes[i]))
            return name + strlen(kohya_prefixes[i]);
    return name;
}

int places_find(const ztfs_object **out, struct places *places, enum adapter_kind kind,
                const char *name, ztfs_error *error)
{
    if ((*out = ztfs_find(places->model, name)))
        return 0;
    const ztfs_info *info = &places->model->info;
    for (size_t i = 0; !places->indexed && i < info->object_count; i++)
        if (index_object(places, info->objects[i], error))
            return -1;
    places->indexed = true;

    const char *flat = flatten(places, kind == ADAPTER_KOHYA ? without_kohya_prefix(name) : name);
    if (!flat)
        return fail_memory(error);
    const struct tail *tail = table_find(&places->by_tail, key_of_text(flat));
    if (tail && tail->rival)
        return fail(error, EINVAL, "'%.200s' fits both '%.200s' and '%.200s'", name,
                    tail->object->name, tail->rival->name);
    const char *dot = strchr(name, '.');
    *out = tail ? tail->object : dot ? ztfs_find(places->model, dot + 1) : NULL;
    if (*out && kind != ADAPTER_KOHYA)
        tally_add(&places->by_other_name, (*out)->name);
    return 0;
}

void places_free(struct places *places)
{
    table_clear(&places->by_tail, NULL);
    arena_free(places->arena);
}
