/*
 * Tied tensors are one parameter in training, but PEFT adapts each module that holds it on its own.
 * So a LoRA on an embedding leaves the head as it was, and the merged model needs both.
 */
#include "changes.h"
#include "model/config.h"
#include "numeric/floats.h"
#include "numeric/merge.h"

#define TIE_KEY "tie_word_embeddings"
#define MEMBERS_MAX 64
#define SAMPLE 1024

/* Tensors that are tied to each other. The first is stored. */
struct group {
    const struct slot *members[MEMBERS_MAX];
    size_t count;
};

static bool is_tied(const struct places *places, const struct submodel *submodel,
                    const struct tie *tie)
{
    if (!submodel->guessed)
        return family_is_tied(submodel->family, tie, submodel->config);
    const json_t *stated = json_object_get(submodel->config, TIE_KEY);
    const struct slot *head = places_loaded(places, submodel, tie->copy);
    return stated ? json_is_true(stated) : submodel->config || !head || !head->object;
}

static const struct tie *next_tie(const struct places *places, const struct submodel *submodel,
                                  const struct tie *tie)
{
    tie = tie ? tie + 1 : submodel->family ? submodel->family->ties : NULL;
    while (tie && tie->copy && !is_tied(places, submodel, tie))
        tie++;
    return tie && tie->copy ? tie : NULL;
}

static int add_slot(struct places *places, const struct submodel *submodel, const char *stored,
                    const char *name, ztfs_error *error)
{
    if (places_loaded(places, submodel, name))
        return 0;
    const char *loaded = places_text(places, submodel->prefix, name, "");
    stored =
        stored && !submodel->guessed ? places_text(places, submodel->prefix, stored, "") : loaded;
    return places_add(places, stored, loaded) ? 0 : fail_memory(error);
}

int ties_add_slots(struct places *places, ztfs_error *error)
{
    for (size_t i = 0; i < places->submodel_count; i++) {
        const struct submodel *submodel = &places->submodels[i];
        for (const struct tie *tie = NULL; (tie = next_tie(places, submodel, tie));) {
            if (!places_loaded(places, submodel, tie->source) &&
                !places_loaded(places, submodel, tie->copy))
                continue;
            if (add_slot(places, submodel, tie->stored, tie->copy, error) ||
                add_slot(places, submodel, NULL, tie->source, error))
                return -1;
        }
    }
    return 0;
}

int ties_refuse_shared(const struct places *places, const char *name, ztfs_error *error)
{
    const struct submodel *top = places->submodels;
    for (const struct tie *tie = NULL; (tie = next_tie(places, top, tie));)
        if (strchr(tie->copy, '*') && (family_name_is(top->family, name, tie->copy) ||
                                       family_name_is(top->family, name, tie->source)))
            return fail(
                error, ENOTSUP,
                "'%.200s' is shared by several layers, and PEFT adapts each use of it apart", name);
    return 0;
}

/* ---- Groups -------------------------------------------------------------------------------- */

static bool contains(const struct group *group, const struct slot *slot)
{
    for (size_t i = 0; i < group->count; i++)
        if (group->members[i] == slot)
            return true;
    return false;
}

/* All that is tied to `slot`, directly or not. It is empty if none of that is stored. */
static void find_group(struct group *group, const struct places *places, const struct slot *slot)
{
    const struct submodel *submodel = slot->submodel;
    *group = (struct group){{slot}, 1};
    for (size_t i = 0; i < group->count; i++) {
        for (const struct tie *tie = NULL; (tie = next_tie(places, submodel, tie));) {
            const struct slot *source = places_loaded(places, submodel, tie->source);
            const struct slot *copy = places_loaded(places, submodel, tie->copy);
            const struct slot *other = group->members[i] == source ? copy
                                       : group->members[i] == copy ? source
                                                                   : NULL;
            if (other && !contains(group, other) && group->count < MEMBERS_MAX)
                group->members[group->count++] = other;
        }
    }
    for (size_t i = 0; i < group->count; i++) {
        if (group->members[i]->object) {
            group->members[0] = group->members[i];
            group->members[i] = slot;
            return;
        }
    }
    group->count = 0;
}

/* Copies agree everywhere, and tensors that were trained apart nearly nowhere. */
static int are_copies(bool *out, ztfs_model *model, const ztfs_object *a, const ztfs_object *b,
                      ztfs_error *error)
{
    *out = a == b;
    if (*out || !bytes_equal(shape_bytes(a), shape_bytes(b)) || !codec_of(a) || !codec_of(b) ||
        elements_of(a) == 0)
        return 0;
    float samples[2][SAMPLE];
    size_t count = min_u64(SAMPLE, elements_of(a));
    for (size_t i = 0; i < 2; i++) {
        ztfs_storage *values = storage_values(model, i ? b : a, error);
        if (!values || read_floats(values, samples[i], (elements_of(a) - count) / 2, count, error))
            return -1;
    }
    *out = memcmp(samples[0], samples[1], count * sizeof(float)) == 0;
    return 0;
}

/* transformers does not tie what is stored with other values. */
static int drop_distinct(struct group *group, ztfs_model *model, ztfs_error *error)
{
    for (size_t i = group->count; i-- > 1;) {
        bool same = true;
        if (group->members[i]->object &&
            are_copies(&same, model, group->members[0]->object, group->members[i]->object, error))
            return -1;
        if (!same)
            group->members[i] = group->members[--group->count];
    }
    return 0;
}

/* ---- One group's changes ------------------------------------------------------------------- */

/* modules_to_save trains a copy. Any other saved tensor is loaded into the shared parameter. */
static bool is_saved_in_place(const struct changes *changes, const struct change *change)
{
    const char *level = change->slot->loaded;
    for (const char *dot; (dot = strchr(level, '.')); level = dot + 1)
        if (peft_saves(&changes->adapter,
                       (ztfs_bytes){(const uint8_t *)level, (size_t)(dot - level)}))
            return false;
    return change->saved != NULL;
}

/* PEFT honours ensure_weight_tying only if an embed_tokens or a head is among the modules. */
static bool trains_as_one(const struct changes *changes, struct change *const *members,
                          size_t count, const struct change *embedding)
{
    if (!embedding || (!embedding->terms && !embedding->saved))
        return false;
    bool honoured = path_ends_with(embedding->slot->loaded, "embed_tokens.weight"), alike = true;
    for (size_t i = 0; i < count; i++) {
        honoured |= members[i] != embedding && (members[i]->terms || members[i]->saved);
        alike &= !members[i]->terms || embedding->terms;
    }
    return alike && (changes->adapter.kind == ADAPTER_MLX ||
                     (honoured && peft_flag(&changes->adapter, "ensure_weight_tying")));
}

static int share(struct changes *changes, struct change *const *members, size_t count,
                 ztfs_error *error)
{
    const struct family *family = members[0]->slot->submodel->family;
    const struct change *embedding = NULL;
    const ztfs_object *shared = NULL;
    for (size_t i = 0; i < count; i++) {
        if (slot_is(members[i]->slot, family->embedding))
            embedding = members[i];
        if (!shared && is_saved_in_place(changes, members[i]))
            shared = members[i]->saved;
    }
    bool as_one = trains_as_one(changes, members, count, embedding);
    for (size_t i = 0; i < count; i++) {
        struct change *member = members[i];
        bool same = !member->saved;
        if (shared && is_saved_in_place(changes, member) &&
            are_copies(&same, changes->model, shared, member->saved, error))
            return -1;
        if (same)
            member->saved = shared;
        if (!member->base)
            member->base = members[0]->base;
        if (embedding && !member->rows)
            member->rows = embedding->rows;
    }
    for (size_t i = 0; as_one && i < count; i++) {
        members[i]->saved = embedding->saved;
        members[i]->terms = embedding->terms;
    }
    return 0;
}

/* Sets `*parted` if the members no longer come out the same. */
static int settle_group(struct changes *changes, struct group *group, bool *parted,
                        ztfs_error *error)
{
    struct change *members[MEMBERS_MAX];
    if (drop_distinct(group, changes->model, error))
        return -1;
    if (group->count < 2)
        return 0;
    for (size_t i = 0; i < group->count; i++)
        if (!(members[i] = change_of(changes, group->members[i])))
            return fail_memory(error);
    if (share(changes, members, group->count, error))
        return -1;
    const struct change *first = members[0], *other = NULL;
    for (size_t i = 1; i < group->count; i++) {
        members[i]->left_tied = !members[i]->slot->object;
        if (members[i]->saved != first->saved || members[i]->rows != first->rows ||
            members[i]->terms != first->terms)
            other = members[i];
    }
    *parted |= other != NULL;
    return other ? model_note(changes->model, error,
                              "'%.200s' is no longer tied to '%.200s', since the adapter changes "
                              "them apart",
                              other->slot->stored, first->slot->stored)
                 : 0;
}

/* ---- The whole ----------------------------------------------------------------------------- */

static int clear_flag(struct changes *changes, const struct submodel *submodel, const char *section,
                      ztfs_error *error)
{
    AUTO_FREE char *key =
        text_format("%s%s%s" TIE_KEY, submodel->prefix, section, *section ? "." : "");
    if (!key)
        return fail_memory(error);
    return json_is_object(config_section(submodel->config, section))
               ? config_set(changes->model, key, "false", error)
               : 0;
}

/* One key holds all of a model's ties, so every tied tensor must now be stored. */
static int untie(struct changes *changes, const struct submodel *submodel, ztfs_error *error)
{
    const char *text_section = submodel->family->text_section, *cleared = NULL;
    for (const struct tie *tie = NULL; (tie = next_tie(&changes->places, submodel, tie));) {
        struct group group = {0};
        const struct slot *source = places_loaded(&changes->places, submodel, tie->source);
        if (source)
            find_group(&group, &changes->places, source);
        for (size_t i = 1; i < group.count; i++) {
            struct change *change = change_of(changes, group.members[i]);
            if (!change)
                return fail_memory(error);
            change->base = change->base ? change->base : group.members[0]->object;
            change->left_tied = false;
        }
        if (tie->always || (cleared && strcmp(cleared, tie->section) == 0))
            continue;
        cleared = tie->section;
        if (clear_flag(changes, submodel, cleared, error))
            return -1;
    }
    return cleared && text_section ? clear_flag(changes, submodel, text_section, error) : 0;
}

static int settle_submodel(struct changes *changes, const struct submodel *submodel,
                           ztfs_error *error)
{
    struct group seen = {0}, group;
    bool parted = false;
    for (const struct tie *tie = NULL; (tie = next_tie(&changes->places, submodel, tie));) {
        const struct slot *source = places_loaded(&changes->places, submodel, tie->source);
        if (!source || contains(&seen, source))
            continue;
        find_group(&group, &changes->places, source);
        bool changed = false;
        for (size_t i = 0; i < group.count; i++) {
            changed |= change_named(changes, group.members[i]->stored) != NULL;
            if (seen.count < MEMBERS_MAX)
                seen.members[seen.count++] = group.members[i];
        }
        if (changed && settle_group(changes, &group, &parted, error))
            return -1;
    }
    return parted ? untie(changes, submodel, error) : 0;
}

/* Without a family, a change to the embedding might reach a head that cannot be named. */
static int check_unknown(const struct changes *changes, const struct submodel *submodel,
                         ztfs_error *error)
{
    const json_t *stated = json_object_get(submodel->config, TIE_KEY);
    const char *task = json_string_value(json_object_get(changes->adapter.config, "task_type"));
    if (!json_is_true(stated) && (stated || !submodel->config || !task || !strstr(task, "_LM")))
        return 0;
    uint64_t tokens = (uint64_t)json_integer_value(json_object_get(submodel->config, "vocab_size"));
    for (const struct change *change = changes->first; change; change = change->next) {
        bool whole = change->saved && !is_saved_in_place(changes, change) && change->base &&
                     change->base->rank == 2 && change->base->shape[0] == tokens;
        bool new_head = !change->base && same_text(change->slot->stored, "lm_head.weight");
        if (whole || new_head || (change->terms && change->terms->module->embedding))
            return fail(
                error, ENOTSUP,
                "it changes '%.200s', which may be tied to another tensor, and ztfs does not know "
                "this architecture; if it is not, set " TIE_KEY " to false",
                change->slot->stored);
    }
    return 0;
}

int ties_settle(struct changes *changes, ztfs_error *error)
{
    /* llama.cpp has no key for it, and its adapters name the one tensor that is stored. */
    if (changes->adapter.kind == ADAPTER_GGUF)
        return 0;
    for (size_t i = 0; i < changes->places.submodel_count; i++) {
        const struct submodel *submodel = &changes->places.submodels[i];
        if (submodel->family ? settle_submodel(changes, submodel, error)
                             : check_unknown(changes, submodel, error))
            return -1;
    }
    return 0;
}
