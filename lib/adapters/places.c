/*
 * An adapter names a module as the training program saw it, which for transformers is its loaded
 * name. A checkpoint may also have been saved with a level more or fewer, such as
 * "model.diffusion_model.", and kohya spells every dot as a low line. So a name that is not found
 * as it is may still be the tail of exactly one of the model's, with dots and low lines alike.
 */
#include "places.h"

#define LEVELS_MAX 3 /* that the model's names may have in addition */

#define TEXT_LEVEL "language_model."

struct tail {
    const struct slot *slot, *rival; /* a whole name has no rival but another whole name */
    size_t levels;
    struct table_link link;
};

char *places_text(struct places *places, const char *first, const char *second, const char *third)
{
    char *text = arena_alloc(&places->arena, strlen(first) + strlen(second) + strlen(third) + 1);
    if (text)
        stpcpy(stpcpy(stpcpy(text, first), second), third);
    return text;
}

bool slot_is(const struct slot *slot, const char *name)
{
    const struct family *family = slot->submodel->family;
    return family && family_name_is(family, slot_name(slot), name);
}

/* ---- The index ----------------------------------------------------------------------------- */

static const struct submodel *submodel_of(const struct places *places, const char *name)
{
    static const struct submodel neither = {.prefix = ""};
    for (size_t i = 0; i < places->submodel_count; i++)
        if (bytes_start_with(bytes_of(name), places->submodels[i].prefix))
            return &places->submodels[i];
    return &neither;
}

static struct table_key loaded_key(const struct places *places, const struct submodel *submodel,
                                   const char *name)
{
    return (struct table_key){*submodel->prefix ? 1 + (submodel != places->submodels) : 0,
                              bytes_of(name)};
}

static struct slot *add_slot(struct places *places, const struct slot *like)
{
    struct slot *slot = arena_alloc(&places->arena, sizeof *slot);
    if (!slot || !like->loaded || !like->stored)
        return NULL;
    *slot = *like;
    if (!table_find(&places->by_stored, key_of_text(slot->stored)))
        table_add(&places->by_stored, &slot->by_stored, key_of_text(slot->stored), slot);
    struct table_key key = loaded_key(places, slot->submodel, slot_name(slot));
    struct slot *first = table_find(&places->by_loaded, key);
    if (first) {
        slot->next = first->next;
        first->next = slot;
    } else {
        table_add(&places->by_loaded, &slot->by_loaded, key, slot);
    }
    return slot;
}

struct slot *places_add(struct places *places, const char *stored, const char *loaded)
{
    if (!loaded)
        return NULL;
    return add_slot(places, &(struct slot){.stored = stored,
                                           .loaded = loaded,
                                           .submodel = submodel_of(places, loaded),
                                           .parts = 1});
}

static int load_name(struct loaded_name *out, const struct submodel *submodel, const char *name,
                     ztfs_error *error)
{
    *out = (struct loaded_name){.names = {name}, .parts = 1};
    return submodel->renamer
               ? renamer_load(submodel->renamer, name + strlen(submodel->prefix), out, error)
               : 0;
}

static int index_object(struct places *places, const ztfs_object *object, ztfs_error *error)
{
    const struct submodel *submodel = submodel_of(places, object->name);
    struct loaded_name name;
    if (load_name(&name, submodel, object->name, error)) {
        if (error->code != ENOTSUP)
            return -1;
        name.conversion = CONVERT_OTHER; /* which matters only if the adapter is for it */
    }
    for (size_t i = 0; i < LOADED_PARTS_MAX && name.names[i]; i++) {
        struct slot slot = {
            .stored = object->name,
            .object = object,
            .loaded = *submodel->prefix ? places_text(places, submodel->prefix, name.names[i], "")
                                        : name.names[i],
            .submodel = submodel,
            .conversion = name.conversion,
            .part = name.part + i,
            .parts = name.parts,
            .expert = name.expert,
        };
        if (!add_slot(places, &slot))
            return fail_memory(error);
    }
    return 0;
}

struct slot *places_loaded(const struct places *places, const struct submodel *submodel,
                           const char *name)
{
    struct slot *slot = table_find(&places->by_loaded, loaded_key(places, submodel, name));
    const struct family *family = submodel->family;
    if (slot || !family || !family->base_prefix || !*family->base_prefix)
        return slot;
    AUTO_FREE char *longer = text_format("%s.%s", family->base_prefix, name);
    size_t length = strlen(family->base_prefix) + 1;
    if (longer && strncmp(name, longer, length) == 0)
        slot = table_find(&places->by_loaded, loaded_key(places, submodel, name + length));
    if (longer && !slot)
        slot = table_find(&places->by_loaded, loaded_key(places, submodel, longer));
    return slot;
}

static struct slot *find_loaded(const struct places *places, const char *name)
{
    const struct submodel *submodel = submodel_of(places, name);
    return places_loaded(places, submodel, name + strlen(submodel->prefix));
}

static void clear_index(struct places *places)
{
    table_clear(&places->by_stored, NULL);
    table_clear(&places->by_loaded, NULL);
    table_clear(&places->by_tail, NULL);
    for (; places->submodel_count > 0; places->submodel_count--)
        renamer_close(&places->submodels[places->submodel_count - 1].renamer);
}

void places_free(struct places *places)
{
    clear_index(places);
    arena_free(places->arena);
}

/* ---- The family ---------------------------------------------------------------------------- */

static const char *text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static int add_submodel(struct places *places, const char *prefix, const json_t *config,
                        const struct architecture *architecture, ztfs_error *error)
{
    struct submodel *submodel = &places->submodels[places->submodel_count++];
    *submodel = (struct submodel){
        .prefix = prefix, .config = config, .family = architecture ? architecture->family : NULL};
    return renamer_open(&submodel->renamer, submodel->family, error);
}

/* transformers can join any encoder to any decoder, and each then has its own configuration. */
static int add_submodels(struct places *places, ztfs_error *error)
{
    const json_t *encoder = json_object_get(places->config, "encoder");
    const json_t *decoder = json_object_get(places->config, "decoder");
    const char *first = text_at(encoder, "model_type"), *second = text_at(decoder, "model_type");
    if (places->architecture || !first || !second)
        return add_submodel(places, "", places->config, places->architecture, error);
    if (add_submodel(places, "encoder.", encoder,
                     architecture_for_task(first, "FEATURE_EXTRACTION"), error))
        return -1;
    return add_submodel(places, "decoder.", decoder, architecture_for_task(second, "CAUSAL_LM"),
                        error);
}

/* Models that bring their own code mostly keep the names of the language model they came from. */
static void guess_family(const struct places *places, struct submodel *submodel)
{
    const struct architecture *it;
    for (size_t i = 0; !submodel->family && (it = architecture_at(i)); i++) {
        submodel->family = it->family;
        submodel->guessed = true;
        if (!same_text(it->task, "CAUSAL_LM") || !same_text(it->family->head, "lm_head.weight") ||
            !it->family->ties || it->family->ties[1].copy || !it->family->embedding ||
            !places_loaded(places, submodel, it->family->embedding))
            submodel->family = NULL;
    }
}

static int index_as(struct places *places, const struct architecture *architecture,
                    ztfs_error *error)
{
    clear_index(places);
    places->architecture = architecture;
    if (add_submodels(places, error))
        return -1;
    for (size_t i = 0; i < places->model->info.object_count; i++)
        if (index_object(places, places->model->info.objects[i], error))
            return -1;
    return 0;
}

static size_t count_unplaced(const struct places *places, const struct adapter *adapter)
{
    size_t count = 0;
    for (size_t i = 0; i < adapter->module_count; i++) {
        AUTO_FREE char *name = text_format("%s.weight", adapter->modules[i].path);
        count += !name || !find_loaded(places, name);
    }
    return count;
}

/* The model may have been trained as another class than its configuration names. Likeliest first.
 */
static void list_classes(const struct architecture *out[3], const json_t *config,
                         const struct adapter *adapter)
{
    const struct architecture *own = architecture_of(config);
    const struct architecture *stated = architecture_named(
        text_at(json_object_get(adapter->config, "auto_mapping"), "base_model_class"));
    const struct architecture *tasked =
        own ? architecture_for_task(own->model_type, text_at(adapter->config, "task_type")) : NULL;
    size_t count = 0;
    if (own && stated && same_text(stated->model_type, own->model_type))
        out[count++] = stated;
    bool own_first = !tasked || (own->family->head && tasked->family->head);
    out[count++] = own_first ? own : tasked;
    out[count] = own_first ? tasked : own;
}

int places_open(struct places *places, const struct adapter *adapter, ztfs_error *error)
{
    const struct architecture *classes[3] = {0};
    list_classes(classes, places->config, adapter);
    const struct architecture *best = classes[0];
    if (index_as(places, best, error))
        return -1;
    size_t fewest = best ? count_unplaced(places, adapter) : 0;
    for (size_t i = 1; fewest > 0 && i < COUNT_OF(classes) && classes[i]; i++) {
        if (classes[i]->family->names == best->family->names)
            continue;
        if (index_as(places, classes[i], error))
            return -1;
        size_t unplaced = count_unplaced(places, adapter);
        best = unplaced < fewest ? classes[i] : best;
        fewest = min_u64(fewest, unplaced);
    }
    if (places->architecture != best && index_as(places, best, error))
        return -1;
    if (places->submodel_count == 1 && adapter->kind != ADAPTER_KOHYA)
        guess_family(places, places->submodels);
    return 0;
}

/* ---- Other names --------------------------------------------------------------------------- */

static char *flatten(struct places *places, const char *name)
{
    char *flat = places_text(places, name, "", "");
    for (char *dot = flat; dot && (dot = strchr(dot, '.'));)
        *dot = '_';
    return flat;
}

static int index_tails(struct places *places, const struct slot *slot, ztfs_error *error)
{
    const char *flat = flatten(places, slot->stored), *rest = slot->stored;
    for (size_t levels = 0; flat && levels <= LEVELS_MAX; levels++) {
        struct table_key key = key_of_text(flat + (rest - slot->stored));
        struct tail *tail = table_find(&places->by_tail, key);
        if (!tail && !(tail = arena_alloc(&places->arena, sizeof *tail)))
            return fail_memory(error);
        if (!tail->slot)
            table_add(&places->by_tail, &tail->link, key, tail);
        if (!tail->slot || (levels == 0 && tail->levels > 0)) {
            tail->slot = slot;
            tail->levels = levels;
            tail->rival = NULL;
        } else if (levels == 0 || tail->levels > 0) {
            tail->rival = slot;
        }
        if (!(rest = strchr(rest, '.')))
            break;
        rest++;
    }
    return flat ? 0 : fail_memory(error);
}

static int find_tail(const struct slot **out, struct places *places, const char *name,
                     ztfs_error *error)
{
    const ztfs_info *info = &places->model->info;
    for (size_t i = 0, count = places->by_tail.count ? 0 : info->object_count; i < count; i++)
        if (index_tails(places, table_find(&places->by_stored, key_of_text(info->objects[i]->name)),
                        error))
            return -1;
    const char *flat = flatten(places, name), *dot = strchr(name, '.');
    if (!flat)
        return fail_memory(error);
    const struct tail *tail = table_find(&places->by_tail, key_of_text(flat));
    /* transformers now saves CLIP's text encoder without this level. */
    if (!tail && bytes_start_with(bytes_of(flat), "text_model_"))
        tail = table_find(&places->by_tail, key_of_text(flat + strlen("text_model_")));
    if (tail && tail->rival)
        return fail(error, EINVAL, "'%.200s' fits both '%.200s' and '%.200s'", name,
                    tail->slot->stored, tail->rival->stored);
    *out = tail ? tail->slot : dot ? table_find(&places->by_stored, key_of_text(dot + 1)) : NULL;
    return 0;
}

/* An adapter that has the stored name means the tensor as it is stored. */
static int as_stored(const struct slot **slot, struct places *places, ztfs_error *error)
{
    if (!*slot || ((*slot)->conversion == CONVERT_NONE && !(*slot)->next))
        return 0;
    struct slot *whole = arena_alloc(&places->arena, sizeof *whole);
    if (!whole)
        return fail_memory(error);
    *whole = **slot;
    whole->conversion = CONVERT_NONE;
    whole->next = NULL;
    *slot = whole;
    return 0;
}

/* An adapter from an older transformers has old names, even if the model was saved anew. */
static int find_renamed(const struct slot **out, struct places *places, const char *name,
                        ztfs_error *error)
{
    const struct submodel *submodel = submodel_of(places, name);
    struct loaded_name loaded;
    if (load_name(&loaded, submodel, name, error))
        return -1;
    const struct slot *found = places_loaded(places, submodel, loaded.names[0]);
    if (found && loaded.conversion == CONVERT_NONE)
        *out = found;
    if (!found || loaded.conversion != CONVERT_STACK || found->conversion != CONVERT_NONE)
        return 0;
    struct slot *part = arena_alloc(&places->arena, sizeof *part);
    if (!part)
        return fail_memory(error);
    *part = *found;
    part->within = true;
    part->part = loaded.part;
    part->parts = loaded.parts;
    part->expert = loaded.expert;
    *out = part;
    return 0;
}

/* The adapter is for a multimodal model and this is its text model, or the other way round. */
static const struct slot *find_in_text_model(const struct places *places, const char *name)
{
    const struct family *family = places->submodels->family;
    const char *level = strstr(name, TEXT_LEVEL);
    AUTO_FREE char *other = NULL;
    if (family && family->text_prefix && bytes_start_with(bytes_of(name), "model."))
        other = text_format("%s%s", family->text_prefix, name + strlen("model."));
    else if (level && (level == name || level[-1] == '.'))
        other = text_format("%.*s%s", (int)(level - name), name, level + strlen(TEXT_LEVEL));
    return other ? find_loaded(places, other) : NULL;
}

int places_find(const struct slot **out, struct places *places, const struct adapter *adapter,
                const struct address *address, const char *name, ztfs_error *error)
{
    if (adapter->kind != ADAPTER_KOHYA && (*out = find_loaded(places, name))) {
        if ((*out)->submodel->guessed && !same_text((*out)->loaded, name))
            tally_add(&places->by_other_name, (*out)->stored);
        return 0;
    }
    const char *whole = address ? places_text(places, address->prefix, name, "") : name;
    if (!whole)
        return fail_memory(error);
    if ((*out = table_find(&places->by_stored, key_of_text(whole))))
        return as_stored(out, places, error);
    if (adapter->kind != ADAPTER_KOHYA && find_renamed(out, places, name, error))
        return -1;
    /* In a tree of models, a name that merely resembles this one's is likelier another's. */
    if (*out || (places->model->component && !address) || (*out = find_in_text_model(places, name)))
        return 0;
    if (find_tail(out, places, name, error))
        return -1;
    if (*out && !address && adapter->kind != ADAPTER_KOHYA)
        tally_add(&places->by_other_name, (*out)->stored);
    return as_stored(out, places, error);
}
