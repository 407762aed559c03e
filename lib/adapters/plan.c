/* Giving each tensor of an adapter its place in the model. */
#include "changes.h"
#include "model/llama_types.h"

#define PARAMETERS_MAX 16 /* that one module may have among target_parameters */

struct change *change_named(const struct changes *changes, const char *stored)
{
    return table_find(&changes->by_name, key_of_text(stored));
}

struct change *change_of(struct changes *changes, const struct slot *slot)
{
    struct change *change = change_named(changes, slot->stored);
    if (change || !(change = arena_alloc(&changes->places.arena, sizeof *change)))
        return change;
    *change = (struct change){.slot = slot, .base = slot->object};
    table_add(&changes->by_name, &change->link, key_of_text(slot->stored), change);
    *(changes->last ? &changes->last->next : &changes->first) = change;
    return changes->last = change;
}

void changes_free(struct changes *changes)
{
    table_clear(&changes->by_name, NULL);
    table_clear(&changes->layouts, NULL);
    places_free(&changes->places);
    adapter_free(&changes->adapter);
}

bool is_addressed_to(const ztfs_model *model, const struct address *address)
{
    return !address || !model->component || same_text(model->component, address->component) ||
           same_text(model->component, address->other_component);
}

static int leave_homeless(struct changes *changes, const char *name, const ztfs_object *tensor)
{
    if (llama_leaves_out(name) && llama_architecture(changes->places.model).size > 0) {
        tally_add(&changes->left_out, name);
    } else if (!changes->homeless) {
        changes->homeless = tensor;
        changes->missing = name;
    }
    return 0;
}

static int refuse_conversion(const ztfs_object *tensor, const struct slot *slot, ztfs_error *error)
{
    return fail(error, ENOTSUP,
                "'%.200s' is for '%.200s', which transformers rearranges as it loads, in a way "
                "that ztfs cannot follow",
                tensor->name, slot->stored);
}

static int refuse_both(const char *first, const char *second, const struct slot *slot,
                       ztfs_error *error)
{
    return fail(error, EINVAL, "'%.200s' and '%.200s' are both for '%.200s'", first, second,
                slot->stored);
}

/* ---- Saved tensors ------------------------------------------------------------------------- */

static bool is_wrapped(const ztfs_object *saved)
{
    return strstr(saved->name, ".modules_to_save.") != NULL;
}

/* The model may lack a head that was trained whole, and a classifier's pooler before that. */
static bool may_be_new(const struct changes *changes, const char *name)
{
    const struct submodel *top = changes->places.submodels;
    const struct family *family = top->guessed ? NULL : top->family;
    if (!text_ends_with(name, ".weight") && !text_ends_with(name, ".bias"))
        return false;
    if (same_text(name, family ? family->head : "lm_head.weight"))
        return true;
    size_t length = strcspn(name, ".");
    if (family && family->classifier &&
        bytes_are((ztfs_bytes){(const uint8_t *)name, length}, family->base_prefix)) {
        name += length + 1;
        length = strcspn(name, ".");
    }
    return peft_saves(&changes->adapter, (ztfs_bytes){(const uint8_t *)name, length});
}

static int place_saved(struct changes *changes, const struct saved_tensor *saved, ztfs_error *error)
{
    const struct slot *slot;
    if (ties_refuse_shared(&changes->places, saved->name, error) ||
        places_find(&slot, &changes->places, &changes->adapter, NULL, saved->name, error))
        return -1;
    if (!slot && (saved->is_rows || !may_be_new(changes, saved->name)))
        return leave_homeless(changes, saved->name, saved->object);
    changes->placed += slot != NULL;
    if (!slot && !(slot = places_add(&changes->places, saved->name, saved->name)))
        return fail_memory(error);
    if (slot->conversion != CONVERT_NONE || slot->within)
        return refuse_conversion(saved->object, slot, error);
    struct change *change = change_of(changes, slot);
    if (!change)
        return fail_memory(error);
    if (saved->is_rows) {
        if (change->rows)
            return refuse_both(change->rows->object->name, saved->object->name, slot, error);
        change->rows = saved;
        return 0;
    }
    /* With bias="all", PEFT writes a saved module's bias twice, and loads the plainer name. */
    if (change->saved && is_wrapped(change->saved) == is_wrapped(saved->object))
        return refuse_both(change->saved->name, saved->object->name, slot, error);
    if (!change->saved || !is_wrapped(saved->object))
        change->saved = saved->object;
    return 0;
}

/* ---- Modules ------------------------------------------------------------------------------- */

static int find_with(const struct slot **out, const char **name, struct changes *changes,
                     const struct lora_module *module, const char *ending, ztfs_error *error)
{
    if (!(*name = places_text(&changes->places, module->path, *ending ? "." : "", ending)))
        return fail_memory(error);
    return places_find(out, &changes->places, &changes->adapter, module->address, *name, error);
}

/* Its place among the family's experts, which is its order in its module. */
static size_t order_of(const struct slot *slot)
{
    const struct family *family = slot->submodel->family;
    for (size_t i = 0; family && family->experts && family->experts[i].name; i++)
        if (slot_is(slot, family->experts[i].name))
            return i;
    return SIZE_MAX;
}

/*
 * With target_parameters, PEFT names only the module. It wraps that once for each parameter in
 * turn, so the outermost wrapper is for the last one.
 */
static int find_parameter(struct changes *changes, struct lora_module *module, ztfs_error *error)
{
    const json_t *targets = json_object_get(changes->adapter.config, "target_parameters");
    const char *names[PARAMETERS_MAX];
    size_t orders[PARAMETERS_MAX], count = 0;
    for (size_t i = 0; i < json_array_size(targets) && count < PARAMETERS_MAX; i++) {
        const char *target = json_string_value(json_array_get(targets, i)), *name;
        if (!target)
            return fail(error, EINVAL, "target_parameters must be a list of names");
        const char *dot = strrchr(target, '.');
        AUTO_FREE char *whole = text_format("%s.%s", module->path, dot ? dot + 1 : target);
        if (!whole)
            return fail_memory(error);
        bool wanted = path_ends_with(whole, target);
        for (size_t j = 0; j < count; j++)
            wanted &= !same_text(names[j], whole);
        const struct slot *slot = NULL;
        if (wanted && find_with(&slot, &name, changes, module, dot ? dot + 1 : target, error))
            return -1;
        if (slot) {
            names[count] = name;
            orders[count++] = order_of(slot);
        }
    }
    for (size_t i = 0; i < count; i++) {
        size_t later = 0;
        for (size_t j = 0; j < count; j++)
            later += orders[j] > orders[i];
        if (count > 1 && orders[i] == SIZE_MAX)
            return fail(error, ENOTSUP,
                        "it adapts several parameters of '%.200s', and ztfs does not know their "
                        "order in this architecture",
                        module->path);
        if (later == module->depth) {
            module->path = names[i];
            module->is_parameter = true;
        }
    }
    return 0;
}

static bool overlap(const struct slot *a, const struct slot *b)
{
    if (a->within != b->within || a->conversion != b->conversion)
        return true;
    return a->part == b->part && a->expert == b->expert;
}

static int add_terms(struct changes *changes, const struct lora_module *module,
                     const struct slot *slots, bool is_bias, ztfs_error *error)
{
    bool joined = slots->conversion == CONVERT_STACK || slots->conversion == CONVERT_JOIN;
    for (const struct slot *slot = slots; slot; slot = slot->next) {
        if (slot != slots && (!joined || slot->conversion != slots->conversion))
            return fail(error, EINVAL, "'%.200s' fits both '%.200s' and '%.200s'", module->path,
                        slots->stored, slot->stored);
        if (slot->conversion == CONVERT_OTHER || (is_bias && slot->conversion != CONVERT_NONE))
            return refuse_conversion(module->pieces[PIECE_DOWN], slot, error);
        struct change *change = change_of(changes, slot);
        struct term *term = arena_alloc(&changes->places.arena, sizeof *term);
        if (!change || !term)
            return fail_memory(error);
        /* They are kept in the order of their rows. */
        struct term **at = &change->terms;
        for (; *at; at = &(*at)->next) {
            const struct slot *other = (*at)->slot;
            if (overlap(other, slot))
                return refuse_both((*at)->module->path, module->path, slot, error);
            if (other->expert != slot->expert ? other->expert > slot->expert
                                              : other->part > slot->part)
                break;
        }
        *term = (struct term){module, slot, slots, is_bias, *at};
        *at = term;
    }
    changes->placed++;
    return 0;
}

static int place_module(struct changes *changes, struct lora_module *module, ztfs_error *error)
{
    /* MultiheadAttention has one weight for its three inputs. diffusers' to_out is a list. */
    static const char *const other_endings[] = {"in_proj_weight", "0.weight"};
    const struct slot *slot;
    const char *name, *other;
    if ((changes->adapter.kind == ADAPTER_PEFT && find_parameter(changes, module, error)) ||
        find_with(&slot, &name, changes, module, module->is_parameter ? "" : "weight", error) ||
        ties_refuse_shared(&changes->places, name, error))
        return -1;
    for (size_t i = 0; !slot && i <= text_ends_with(module->path, ".to_out"); i++)
        if (find_with(&slot, &other, changes, module, other_endings[i], error))
            return -1;
    if (!slot)
        return leave_homeless(changes, name, module->pieces[PIECE_DOWN]);
    if (add_terms(changes, module, slot, false, error))
        return -1;
    if (!module->pieces[PIECE_UP_BIAS])
        return 0;
    if (find_with(&slot, &name, changes, module, "bias", error))
        return -1;
    return slot ? add_terms(changes, module, slot, true, error)
                : leave_homeless(changes, name, module->pieces[PIECE_UP_BIAS]);
}

int changes_plan(struct changes *changes, ztfs_error *error)
{
    struct adapter *adapter = &changes->adapter;
    if (places_open(&changes->places, adapter, error) || ties_add_slots(&changes->places, error))
        return -1;
    for (size_t i = 0; i < adapter->saved_count; i++)
        if (place_saved(changes, &adapter->saved[i], error))
            return -1;
    for (size_t i = 0; i < adapter->module_count; i++)
        if (is_addressed_to(changes->model, adapter->modules[i].address) &&
            place_module(changes, &adapter->modules[i], error))
            return -1;
    if (changes->left_out.count > 0 && changes->placed == 0)
        return fail(error, ENOENT,
                    "it is only for parts that a GGUF lacks, such as a vision tower");
    return 0;
}
