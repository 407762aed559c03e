#include "signs.h"

/* A tensor of an earlier model. It keeps its array of parts under any name, so that is the key. */
struct earlier_member {
    const ztfs_object *object;
    const struct packing *packing;
    struct table_link link;
};

/* Finding the packings of one model. */
struct survey {
    const ztfs_model *model;
    struct packings *packings;
    const ztfs_object **next_member;
    struct table earlier; /* the members of the parent's packings, and of the inputs' */
};

const ztfs_object *packing_member(const struct packing *packing, const char *ending)
{
    struct object_run members = {packing->members, packing->members + packing->member_count};
    return object_with_ending(members, packing->stem_length, ending);
}

bool packing_can_spare(const struct packing *packing, const ztfs_object *member)
{
    static const char *const endings[] = {
        "input_scale",      "input_zero_point", "input_global_scale",
        "input_scale_ub",   "output_scale",     "output_zero_point",
        "activation_scale", "scale_input",      "qscale_act",
        "q_scale",          "k_scale",          "v_scale",
        "kv_scale",         "k_zero_point",     "v_zero_point"};
    const char *ending = member->name + packing->stem_length;
    for (size_t i = 0; *ending && i < COUNT_OF(endings); i++)
        if (strcmp(ending + 1, endings[i]) == 0)
            return true;
    return false;
}

/* ---- Adding one ---------------------------------------------------------------------------- */

static const struct packing **slot_of(const struct survey *survey, const ztfs_object *const *place)
{
    return &survey->packings->of_object[place - survey->model->info.objects];
}

static ztfs_bytes stem_of(const struct packing *packing)
{
    return (ztfs_bytes){(const uint8_t *)packing->codes->name, packing->stem_length};
}

/* Its members are those of the run that are still free. Without its codes and scales it is none. */
static void add(struct survey *survey, struct packing packing, struct object_run run)
{
    for (const ztfs_object *const *at = run.first; at < run.end; at++)
        if ((*at == packing.codes || *at == packing.scales) && *slot_of(survey, at))
            return;
    struct packing *kept = &survey->packings->list[survey->packings->count++];
    packing.members = survey->next_member;
    packing.member_count = 0;
    for (const ztfs_object *const *at = run.first; at < run.end; at++) {
        if (*slot_of(survey, at) ||
            (*at != packing.codes &&
             !is_member_ending(&packing, (*at)->name + packing.stem_length)))
            continue;
        *slot_of(survey, at) = kept;
        packing.members[packing.member_count++] = *at;
    }
    survey->next_member += packing.member_count;
    *kept = packing;
}

static void add_parted(struct survey *survey, const ztfs_object *const *place,
                       const struct packing *before, const ztfs_object *lost)
{
    struct packing parted = *before;
    parted.codes = parted.scales = *place;
    parted.stem_length = 0;
    parted.lost = before->lost ? before->lost : lost;
    add(survey, parted, (struct object_run){place, place + 1});
}

/* ---- Inheriting ---------------------------------------------------------------------------- */

static const struct earlier_member *earlier_member_of(const struct survey *survey,
                                                      const ztfs_object *object)
{
    return table_find(&survey->earlier, key_of_number((uintptr_t)object->parts));
}

/* Adds `before` again if its members came along with its codes, and else says which did not. */
static const ztfs_object *inherit(struct survey *survey, const ztfs_object *codes,
                                  const struct packing *before)
{
    const char *ending = before->codes->name + before->stem_length;
    if (before->lost || !text_ends_with(codes->name, ending))
        return before->scales;
    struct packing packing = *before;
    packing.codes = codes;
    packing.stem_length = strlen(codes->name) - strlen(ending);
    struct object_run run = objects_with_stem(survey->model, stem_of(&packing));
    for (size_t i = 0; i < before->member_count; i++) {
        const ztfs_object *member = before->members[i];
        const ztfs_object *now =
            object_with_ending(run, packing.stem_length, member->name + before->stem_length);
        if ((!now || now->parts != member->parts) &&
            (member == before->scales || !packing_can_spare(before, member)))
            return member;
        if (member == before->scales)
            packing.scales = now;
    }
    add(survey, packing, run);
    return NULL;
}

static void inherit_all(struct survey *survey)
{
    const ztfs_object *const *first = survey->model->info.objects;
    const ztfs_object *const *end = first + survey->model->info.object_count;
    for (const ztfs_object *const *at = first; at < end; at++) {
        const struct earlier_member *old = earlier_member_of(survey, *at);
        const ztfs_object *lost =
            old && old->object == old->packing->codes ? inherit(survey, *at, old->packing) : NULL;
        if (lost)
            add_parted(survey, at, old->packing, lost);
    }
    for (const ztfs_object *const *at = first; at < end; at++) {
        const struct earlier_member *old =
            *slot_of(survey, at) ? NULL : earlier_member_of(survey, *at);
        if (old && !packing_can_spare(old->packing, old->object))
            add_parted(survey, at, old->packing, old->packing->codes);
    }
}

/* The models whose tensors a step may pass on: its parent, and then its inputs. */
static const ztfs_model *next_source(const ztfs_model *model, const ztfs_model *source)
{
    return source == model->parent ? model->inputs : source->next_input;
}

static int inherit_from_sources(struct survey *survey, ztfs_error *error)
{
    const ztfs_model *model = survey->model;
    size_t room = 0;
    for (const ztfs_model *from = model->parent; from; from = next_source(model, from)) {
        const struct packings *packings = model_packings(from, error);
        if (!packings)
            return -1;
        room += packings->count > 0 ? from->info.object_count : 0;
    }
    if (room == 0)
        return 0;
    AUTO_FREE struct earlier_member *members = calloc(room, sizeof *members);
    if (!members)
        return fail_memory(error);
    struct earlier_member *next = members;
    for (const ztfs_model *from = model->parent; from; from = next_source(model, from)) {
        const struct packings *packings = from->packings;
        for (size_t i = 0; packings->count > 0 && i < from->info.object_count; i++) {
            if (!packings->of_object[i])
                continue;
            next->object = from->info.objects[i];
            next->packing = packings->of_object[i];
            table_add(&survey->earlier, &next->link, key_of_number((uintptr_t)next->object->parts),
                      next);
            next++;
        }
    }
    inherit_all(survey);
    table_clear(&survey->earlier, NULL);
    return 0;
}

/* ---- Recognising --------------------------------------------------------------------------- */

static bool comes_from_input(const ztfs_model *model, const ztfs_object *object)
{
    const ztfs_model *input = model->inputs;
    while (input && ztfs_find(input, object->name) != object)
        input = input->next_input;
    return input != NULL;
}

/* Marks the names that the parent lacks. What was computed from a member is parted from the rest.
 */
static void compare_with_parent(struct survey *survey, bool *is_new)
{
    const ztfs_info *now = &survey->model->info, *before = &survey->model->parent->info;
    const struct packings *packings = survey->model->parent->packings;
    for (size_t i = 0, j = 0; i < now->object_count; i++) {
        const ztfs_object *object = now->objects[i];
        int order = 1;
        for (; j < before->object_count; j++)
            if ((order = before->objects[j] == object
                             ? 0
                             : strcmp(before->objects[j]->name, object->name)) >= 0)
                break;
        is_new[i] = order != 0;
        if (is_new[i])
            continue;
        const ztfs_object *old = before->objects[j];
        const struct packing *packing = packings->count > 0 ? packings->of_object[j] : NULL;
        j++;
        if (packing && old->parts != object->parts && !packing_can_spare(packing, old) &&
            !comes_from_input(survey->model, object))
            add_parted(survey, &now->objects[i], packing,
                       old == packing->codes ? packing->scales : packing->codes);
    }
}

/* An overlay holds its user's own edits of the source, and so is read as a source is. */
static int survey_model(struct survey *survey, ztfs_error *error)
{
    const ztfs_model *model = survey->model;
    size_t count = model->info.object_count;
    bool is_source = !model->parent || model->overlay;
    AUTO_FREE bool *is_new = calloc(count + 1, sizeof *is_new);
    if (!is_new)
        return fail_memory(error);
    if (!is_source) {
        if (inherit_from_sources(survey, error))
            return -1;
        compare_with_parent(survey, is_new);
    }
    for (int known = 1; known >= 0; known--) {
        for (size_t i = 0; i < count; i++) {
            struct packing packing;
            if ((is_source || is_new[i]) && !survey->packings->of_object[i] &&
                (known ? shows_known_scheme : shows_unknown_scheme)(&packing, model,
                                                                    model->info.objects[i]))
                add(survey, packing, objects_with_stem(model, stem_of(&packing)));
        }
    }
    return 0;
}

/* ---- Asking -------------------------------------------------------------------------------- */

/* One block, which ztfs_close() frees. Little of it is ever touched if there are few packings. */
static struct packings *survey_anew(const ztfs_model *model, ztfs_error *error)
{
    size_t count = model->info.object_count;
    struct packings *packings =
        calloc(1, sizeof *packings + count * (sizeof(struct packing) + 2 * sizeof(void *)));
    if (!packings) {
        (void)fail_memory(error);
        return NULL;
    }
    packings->of_object = (const struct packing **)(packings + 1);
    struct survey survey = {
        model, packings, (const ztfs_object **)packings->of_object + count, {0}};
    packings->list = (struct packing *)(survey.next_member + count);
    int result = count > 0 ? survey_model(&survey, error) : 0;
    if (result == 0 && packings->count > 0)
        return packings;
    free(packings);
    packings = result == 0 ? calloc(1, sizeof *packings) : NULL;
    if (result == 0 && !packings)
        (void)fail_memory(error);
    return packings;
}

const struct packings *model_packings(const ztfs_model *model, ztfs_error *error)
{
    struct packings *known = model->packings, *found = known ? NULL : survey_anew(model, error);
    if (found && atomic_compare_exchange_strong(&((ztfs_model *)model)->packings, &known, found))
        return found;
    free(found); /* another thread was quicker */
    return known;
}

int model_clear_packings(ztfs_model *model, ztfs_error *error)
{
    model->packings = calloc(1, sizeof(struct packings));
    return model->packings ? 0 : fail_memory(error);
}

/* The packing whose stem is the first `length` bytes of a name, and whose plain weight has it. */
static const struct packing *find_by_stem(const ztfs_model *model, const char *name, size_t length)
{
    const struct packings *packings = model->packings;
    struct object_run run = objects_with_stem(model, (ztfs_bytes){(const uint8_t *)name, length});
    for (; run.first < run.end; run.first++) {
        const struct packing *packing = packings->of_object[run.first - model->info.objects];
        if (packing && packing->stem_length == length &&
            same_text(packing->plain_ending, name + length))
            return packing;
    }
    return NULL;
}

int packing_of(const struct packing **out, const ztfs_model *model, const char *name,
               ztfs_error *error)
{
    const struct packings *packings = model_packings(model, error);
    *out = NULL;
    if (!packings || packings->count == 0)
        return packings ? 0 : -1;
    size_t length = strlen(name);
    struct object_run run = objects_with_stem(model, bytes_of(name));
    if (run.first < run.end && !(*run.first)->name[length])
        *out = packings->of_object[run.first - model->info.objects];
    else if (!(*out = find_by_stem(model, name, length)) && text_ends_with(name, ".weight"))
        *out = find_by_stem(model, name, length - strlen(".weight"));
    return 0;
}
