#include "signs.h"

/* What a tensor of a derived model was before the step. */
struct past {
    const ztfs_object *object;     /* in the parent or an input; NULL if it was in no packing */
    const struct packing *packing; /* of that */
    bool passed_on;                /* the parent has it under this name */
    bool old_name;                 /* the parent has some tensor under this name */
};

/* Finding the packings of one model. */
struct packing_survey {
    const ztfs_model *model;
    struct packings *packings;
    const ztfs_object **next_member;
    struct past *pasts; /* by place in the model's list */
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

static const struct packing **slot_of(const struct packing_survey *survey,
                                      const ztfs_object *const *place)
{
    return &survey->packings->of_object[place - survey->model->info.objects];
}

/* Its members are those of the run that are still free. Without its codes and scales it is none. */
static void add(struct packing_survey *survey, struct packing packing, struct object_run run)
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

static void add_parted(struct packing_survey *survey, size_t place, const ztfs_object *lost)
{
    const ztfs_object *const *at = survey->model->info.objects + place;
    struct packing parted = *survey->pasts[place].packing;
    parted.codes = parted.scales = *at;
    parted.stem_length = 0;
    if (!parted.lost)
        parted.lost = lost;
    add(survey, parted, (struct object_run){at, at + 1});
}

/* ---- Tracing tensors back through a step --------------------------------------------------- */

/* Returns whether any tensor is not one that the parent has under the same name. */
static bool trace_by_name(struct packing_survey *survey)
{
    const ztfs_info *now = &survey->model->info, *before = &survey->model->parent->info;
    const struct packings *packings = survey->model->parent->packings;
    bool any_other = false;
    for (size_t i = 0, j = 0; i < now->object_count; i++) {
        const ztfs_object *object = now->objects[i];
        struct past *past = &survey->pasts[i];
        int order = -1;
        while (order < 0 && j < before->object_count) {
            order =
                before->objects[j] == object ? 0 : strcmp(before->objects[j]->name, object->name);
            j += order < 0;
        }
        if (order == 0) {
            past->old_name = true;
            past->passed_on = before->objects[j]->parts == object->parts;
            past->packing = packings->count > 0 ? packings->of_object[j] : NULL;
            past->object = past->packing ? before->objects[j] : NULL;
            j++;
        }
        any_other |= !past->passed_on;
    }
    return any_other;
}

/* A tensor keeps its array of parts under any name, so that shows what it was in `source`. */
static int trace_by_parts(struct packing_survey *survey, const ztfs_model *source,
                          ztfs_error *error)
{
    const struct packings *packings = model_packings(source, error);
    const ztfs_info *now = &survey->model->info, *before = &source->info;
    if (!packings)
        return -1;
    AUTO_FREE struct table_link *links = calloc(before->object_count + 1, sizeof *links);
    if (!links)
        return fail_memory(error);
    struct table by_parts = {0};
    for (size_t j = 0; j < before->object_count; j++)
        table_add(&by_parts, &links[j], key_of_number((uintptr_t)before->objects[j]->parts),
                  &links[j]);
    for (size_t i = 0; i < now->object_count; i++) {
        struct past *past = &survey->pasts[i];
        const struct table_link *link =
            past->passed_on
                ? NULL
                : table_find(&by_parts, key_of_number((uintptr_t)now->objects[i]->parts));
        if (link) {
            past->packing = packings->count > 0 ? packings->of_object[link - links] : NULL;
            past->object = past->packing ? before->objects[link - links] : NULL;
        }
    }
    table_clear(&by_parts, NULL);
    return 0;
}

/* What is found in no source was computed, and keeps the past of the tensor that had its name. */
static int trace(struct packing_survey *survey, ztfs_error *error)
{
    const ztfs_model *model = survey->model;
    const struct packings *packings = model_packings(model->parent, error);
    if (!packings)
        return -1;
    if (!trace_by_name(survey))
        return 0;
    if (packings->count > 0 && trace_by_parts(survey, model->parent, error))
        return -1;
    for (const ztfs_model *input = model->inputs; input; input = input->next_input) {
        const struct packings *its = model_packings(input, error);
        if (!its || (packings->count + its->count > 0 && trace_by_parts(survey, input, error)))
            return -1;
    }
    return 0;
}

/* ---- Inheriting and recognising ------------------------------------------------------------ */

/* Adds a packing again if its members came along with its codes, and else says which did not. */
static const ztfs_object *inherit(struct packing_survey *survey, size_t place)
{
    const struct packing *before = survey->pasts[place].packing;
    const ztfs_object *codes = survey->model->info.objects[place];
    const char *ending = before->codes->name + before->stem_length;
    if (before->lost || codes->parts != before->codes->parts ||
        !text_ends_with(codes->name, ending))
        return before->scales;
    struct packing packing = *before;
    packing.codes = codes;
    packing.stem_length = strlen(codes->name) - strlen(ending);
    struct object_run run = objects_around(survey->model, place, packing.stem_length);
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

static void inherit_all(struct packing_survey *survey)
{
    size_t count = survey->model->info.object_count;
    for (size_t i = 0; i < count; i++) {
        const struct past *past = &survey->pasts[i];
        const ztfs_object *lost =
            past->packing && past->object == past->packing->codes ? inherit(survey, i) : NULL;
        if (lost)
            add_parted(survey, i, lost);
    }
    for (size_t i = 0; i < count; i++) {
        const struct past *past = &survey->pasts[i];
        if (past->packing && !survey->packings->of_object[i] &&
            !packing_can_spare(past->packing, past->object))
            add_parted(survey, i, past->packing->codes);
    }
}

static void recognise_all(struct packing_survey *survey,
                          bool (*shows)(struct packing *, const ztfs_model *, size_t))
{
    const ztfs_model *model = survey->model;
    for (size_t i = 0; i < model->info.object_count; i++) {
        struct packing packing;
        if (!survey->pasts[i].old_name && !survey->packings->of_object[i] &&
            shows(&packing, model, i))
            add(survey, packing, objects_around(model, i, packing.stem_length));
    }
}

static int survey_model(struct packing_survey *survey, ztfs_error *error)
{
    const ztfs_model *model = survey->model;
    AUTO_FREE struct past *pasts = calloc(model->info.object_count, sizeof *pasts);
    if (!pasts)
        return fail_memory(error);
    survey->pasts = pasts;
    /* An overlay holds its user's own edits of the source, and so is read as a source is. */
    bool is_source = !model->parent || model->overlay || model->is_whole;
    if (!is_source) {
        if (trace(survey, error))
            return -1;
        inherit_all(survey);
    }
    recognise_all(survey, shows_known_scheme);
    recognise_all(survey, shows_unknown_scheme);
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
    struct packing_survey survey = {model, packings,
                                    (const ztfs_object **)packings->of_object + count, NULL};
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
