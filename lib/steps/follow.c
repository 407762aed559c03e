#include "follow.h"

#include "layer_lists.h"
#include "model/tally.h"

/* The model's tensors beside its parent's. */
struct following {
    ztfs_model *model;
    const ztfs_info *before;
    const ztfs_object **now; /* for each of the parent's objects; NULL if it is gone */
    bool *explained;         /* likewise: the configuration accounts for its change */
    size_t gone, reshaped, retyped, added;
    struct layering layering;
};

static bool same_shape(const ztfs_object *a, const ztfs_object *b)
{
    return bytes_equal(shape_bytes(a), shape_bytes(b));
}

static bool is_float_matrix(const ztfs_object *object)
{
    if (object->rank < 2 || !is_dense(object) || object->parts->type)
        return false;
    ztfs_dtype dtype = object->parts->dtype;
    return dtype == ZTFS_F16 || dtype == ZTFS_BF16 || dtype == ZTFS_F32;
}

static bool is_retyped(const ztfs_object *before, const ztfs_object *now)
{
    return is_float_matrix(now) &&
           (!is_float_matrix(before) || before->parts->dtype != now->parts->dtype);
}

static int compare_name(const void *name, const void *element)
{
    return strcmp(name, (*(const ztfs_object *const *)element)->name);
}

static void pair_tensors(struct following *all)
{
    const ztfs_info *info = &all->model->info;
    const ztfs_object *const *old = all->before->objects;
    size_t count = all->before->object_count;
    all->gone = count;
    for (size_t i = 0, next = 0; i < info->object_count; i++) {
        const ztfs_object *now = info->objects[i], *const *found = NULL;
        if (count > 0) /* most steps keep the order, which saves the search */
            found = next < count && old[next]->name == now->name
                        ? &old[next]
                        : bsearch(now->name, old, count, sizeof(const ztfs_object *), compare_name);
        if (!found) {
            all->added++;
            continue;
        }
        next = found - old + 1;
        all->now[found - old] = now;
        all->gone--;
        all->reshaped += *found != now && !same_shape(*found, now);
        all->retyped += *found != now && is_retyped(*found, now);
    }
}

/* ---- The vocabulary ------------------------------------------------------------------------ */

/* Whether only its number of rows changed, from `tokens`. */
static bool is_resized(const ztfs_object *before, const ztfs_object *now, uint64_t tokens)
{
    return now && now->rank > 0 && now->rank == before->rank && before->shape[0] == tokens &&
           now->shape[0] != tokens &&
           memcmp(before->shape + 1, now->shape + 1, (now->rank - 1) * sizeof(uint64_t)) == 0;
}

/* The new rows of the embedding, or 0. In an unknown family, any matrix with a row for each token.
 */
static int count_tokens(uint64_t *out, const struct following *all, uint64_t tokens,
                        ztfs_error *error)
{
    const struct family *family = all->layering.family;
    AUTO_RENAMER struct renamer *renamer = NULL;
    if (renamer_open(&renamer, family, error))
        return -1;
    for (size_t i = 0; i < all->before->object_count && *out == 0; i++) {
        const ztfs_object *now = all->now[i];
        struct loaded_name loaded;
        if (!is_resized(all->before->objects[i], now, tokens) || now->rank != 2)
            continue;
        if (renamer_load(renamer, now->name, &loaded, error))
            return -1;
        bool is_embedding =
            !family->embedding || family_name_is(family, loaded.names[0], family->embedding);
        for (const struct tie *tie = family->ties; tie && tie->copy; tie++)
            is_embedding |= same_text(tie->copy, family->embedding) &&
                            family_name_is(family, loaded.names[0], tie->source);
        if (is_embedding)
            *out = now->shape[0];
    }
    return 0;
}

static int follow_vocabulary(struct following *all, const char *section, ztfs_error *error)
{
    AUTO_FREE char *key = text_format("%s%svocab_size", section, *section ? "." : "");
    if (!key)
        return fail_memory(error);
    uint64_t before = json_integer_value(config_get(all->layering.config, key)), tokens = 0;
    if (before > 0 && count_tokens(&tokens, all, before, error))
        return -1;
    if (tokens == 0)
        return 0;
    const char *head = all->layering.family->head;
    for (size_t i = 0; i < all->before->object_count; i++) {
        const ztfs_object *old = all->before->objects[i], *now = all->now[i];
        if (is_resized(old, now, before))
            all->explained[i] = now->shape[0] == tokens;
        else if (now && head && text_ends_with(now->name, head) && now->rank > 0 &&
                 now->shape[0] == before &&
                 model_note(all->model, error,
                            "'%.200s' no longer fits: it has %" PRIu64 " rows, for %" PRIu64
                            " tokens",
                            now->name, before, tokens))
            return -1;
    }
    return config_set_new(all->model, key, json_integer((json_int_t)tokens), error);
}

static int follow_vocabularies(struct following *all, ztfs_error *error)
{
    const char *text = all->layering.family->text_section;
    if (all->reshaped == 0 || all->layering.architecture.size > 0)
        return 0;
    return follow_vocabulary(all, "", error) ||
                   follow_vocabulary(all, text ? text : "text_config", error)
               ? -1
               : 0;
}

/* ---- The layers ---------------------------------------------------------------------------- */

enum { HAD_LAYER = 1, HAS_LAYER = 2 };

static void mark_layers(uint8_t *marks, const struct layer_list *list, const struct layer_ref *refs,
                        size_t ref_count, uint8_t mark)
{
    for (size_t i = 0; i < ref_count; i++)
        if (refs[i].list == list)
            marks[refs[i].layer] |= mark;
}

/* Some models keep layers behind those that they count, to predict further tokens. */
static bool may_grow(const struct following *all, const struct layer_list *list)
{
    const json_t *section = config_section(all->layering.config, list->section);
    return json_integer_value(json_object_get(section, "num_nextn_predict_layers")) == 0;
}

static int keep_first_layers(struct following *all, const struct layer_list *list, uint64_t kept,
                             uint64_t count, ztfs_error *error)
{
    AUTO_FREE uint64_t *from = calloc(kept, sizeof *from);
    if (!from)
        return fail_memory(error);
    for (uint64_t i = 0; i < kept; i++)
        from[i] = i;
    all->model->config_fault = NULL;
    struct layer_order order = {.from = from, .count = kept, .old_count = count};
    if (kept == count || layer_keys_follow(all->model, &all->layering, list, &order, error) == 0)
        return 0;
    return error->code == ENOTSUP ? config_defer(all->model, error) : -1;
}

static int follow_list(struct following *all, const struct layer_list *list,
                       const struct layer_ref *before, const struct layer_ref *now,
                       ztfs_error *error)
{
    size_t old_objects = all->before->object_count;
    uint64_t count = layering_count(&all->layering, list, before, old_objects);
    AUTO_FREE uint8_t *marks = calloc(LAYERS_MAX + 1, 1);
    if (!marks)
        return fail_memory(error);
    mark_layers(marks, list, before, old_objects, HAD_LAYER);
    mark_layers(marks, list, now, all->model->info.object_count, HAS_LAYER);
    uint64_t end = count, leading = 0, kept = 0, changed = 0;
    while (marks[end] == HAS_LAYER && may_grow(all, list))
        end++;
    for (uint64_t i = 0; i < end; i++) {
        leading += leading == i && marks[i] & HAS_LAYER;
        kept += (marks[i] & HAS_LAYER) != 0;
        changed += marks[i] == HAD_LAYER || marks[i] == HAS_LAYER;
    }
    /* A few layers without the rest are a selection, which nobody takes for a model. */
    bool is_selection = false;
    for (size_t i = 0; i < old_objects; i++)
        is_selection |= !all->now[i] && !before[i].list;
    if (changed == 0 || kept == 0 || (kept != leading && is_selection))
        return 0;
    for (size_t i = 0; i < old_objects; i++)
        all->explained[i] |= before[i].list == list && !(marks[before[i].layer] & HAS_LAYER);
    if (kept == leading)
        return keep_first_layers(all, list, kept, count, error);
    ztfs_error_set(error, EINVAL,
                   "layer %" PRIu64 " of '%s' is gone, but later ones are left; layers= takes "
                   "layers out and numbers the rest anew",
                   leading, list->prefix);
    return config_defer(all->model, error);
}

static int follow_layers(struct following *all, ztfs_error *error)
{
    const struct layer_list *list = all->layering.family->layers;
    AUTO_FREE struct layer_ref *before = NULL, *now = NULL;
    if (!list || all->gone + all->added == 0)
        return 0;
    if (layering_locate(&before, &all->layering, all->before, error) ||
        layering_locate(&now, &all->layering, &all->model->info, error))
        return error->code == ENOTSUP ? 0 : -1; /* the note then names what is gone */
    for (; list->prefix; list++)
        if (follow_list(all, list, before, now, error))
            return -1;
    return 0;
}

/* ---- The float type ------------------------------------------------------------------------ */

/* "vision_config" describes the tensors that have a component such as "vision_tower". */
static bool describes(const char *section, const char *name)
{
    const char *other = same_text(section, "text_config")     ? "language_model."
                        : same_text(section, "vision_config") ? "visual."
                                                              : NULL;
    size_t stem = *section ? strlen(section) - strlen("_config") : 0;
    for (; name; name = strchr(name, '.'), name += name != NULL)
        if (strncmp(name, section, stem) == 0 || (other && bytes_start_with(bytes_of(name), other)))
            return true;
    return false;
}

/* It follows if some matrix that the section describes has a new type, and all now have that. */
static int follow_dtype(const struct following *all, const char *section, ztfs_error *error)
{
    const ztfs_object *example = NULL;
    for (size_t i = 0; !example && i < all->before->object_count; i++)
        if (all->now[i] && is_retyped(all->before->objects[i], all->now[i]) &&
            describes(section, all->now[i]->name))
            example = all->now[i];
    for (size_t i = 0; example && i < all->model->info.object_count; i++) {
        const ztfs_object *object = all->model->info.objects[i];
        if (is_float_matrix(object) && object->parts->dtype != example->parts->dtype &&
            describes(section, object->name))
            return 0;
    }
    return example ? config_set_dtype(all->model, section, example->parts->dtype, error) : 0;
}

static int follow_dtypes(const struct following *all, ztfs_error *error)
{
    if (all->retyped == 0 || all->layering.architecture.size > 0)
        return 0;
    const char *key;
    json_t *value;
    size_t sections = 0;
    json_object_foreach(all->layering.config, key, value)
    {
        if (json_is_object(value) && text_ends_with(key, "_config") && ++sections <= 32 &&
            follow_dtype(all, key, error))
            return -1;
    }
    return follow_dtype(all, "", error);
}

/* ---- All of it ----------------------------------------------------------------------------- */

static int note_misfits(const struct following *all, ztfs_error *error)
{
    struct tally gone = {0}, reshaped = {0};
    for (size_t i = 0; all->model->folder && i < all->before->object_count; i++) {
        const ztfs_object *before = all->before->objects[i], *now = all->now[i];
        if (!all->explained[i] && (!now || !same_shape(before, now)))
            tally_add(now ? &reshaped : &gone, before->name);
    }
    if (tally_note(&gone, all->model, error, "the configuration stays, and no longer fits without"))
        return -1;
    return tally_note(&reshaped, all->model, error,
                      "the configuration stays, and no longer fits the shape of");
}

static int follow_all(struct following *all, ztfs_error *error)
{
    return follow_vocabularies(all, error) || follow_layers(all, error) ||
                   follow_dtypes(all, error) || note_misfits(all, error)
               ? -1
               : 0;
}

static int follow(ztfs_model *model, int (*run)(struct following *, ztfs_error *),
                  ztfs_error *error)
{
    const ztfs_info *before = &model->parent->info;
    AUTO_FREE const ztfs_object **now =
        calloc(before->object_count + 1, sizeof(const ztfs_object *));
    AUTO_FREE bool *explained = calloc(before->object_count + 1, sizeof *explained);
    if (!now || !explained)
        return fail_memory(error);
    struct following all = {.model = model, .before = before, .now = now, .explained = explained};
    pair_tensors(&all);
    bool needed = all.gone + all.reshaped + all.retyped > 0;
    if (!needed && all.added == 0)
        return 0;
    int result;
    if (layering_read(&all.layering, model, error))
        result = needed || error->code == ENOMEM ? side_file_defer(model, CONFIG_NAME, error) : 0;
    else
        result = all.layering.config ? run(&all, error) : 0;
    layering_free(&all.layering);
    return result;
}

int config_follow(ztfs_model *model, ztfs_error *error)
{
    return follow(model, follow_all, error);
}

int config_follow_vocabulary(ztfs_model *model, ztfs_error *error)
{
    return follow(model, follow_vocabularies, error);
}
