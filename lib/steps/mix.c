/* mix=PATH[:WEIGHT]: base + WEIGHT * (other - base). Adjacent ones measure from the same base. */
#include "numeric/merge.h"
#include "step.h"

#include <math.h>

struct ingredient {
    const ztfs_model *model;
    const char *input; /* as the user named it */
    double weight;
    size_t mixed;
    struct tally lacks;
};

static bool holds_integers(const ztfs_object *object)
{
    return is_dense(object) && !codec_of(object) &&
           (!object->parts->type || same_text(object->parts->type, "bool"));
}

/* Leaves `*out` NULL for a tensor that is absent or of integers, unless it is part of a packing. */
static int values_of(ztfs_storage **out, ztfs_model *model, const ztfs_model *owner,
                     const char *name, const ztfs_object *object, ztfs_error *error)
{
    *out = NULL;
    if (!object || holds_integers(object))
        return step_refuse_packed(owner, name, error);
    return (*out = step_values(model, owner, object, error)) ? 0 : -1;
}

/* Leaves `*out` NULL if the ingredient has nothing to add to the tensor. */
static int find_values(ztfs_storage **out, ztfs_model *model, const ztfs_object *base,
                       struct ingredient *ingredient, ztfs_error *error)
{
    const ztfs_object *other = ztfs_find(ingredient->model, base->name);
    if (values_of(out, model, ingredient->model, base->name, other, error))
        return -1;
    if (!other) {
        tally_add(&ingredient->lacks, base->name);
        return 0;
    }
    if (!bytes_equal(shape_bytes(base), shape_bytes(other)))
        return fail(error, EINVAL, "'%.200s' has the shape %s there, and %s here", base->name,
                    SHAPE_TEXT(other), SHAPE_TEXT(base));
    if (holds_integers(base) != holds_integers(other))
        return fail(error, EINVAL, "'%.200s' does not hold floats in both models", base->name);
    ingredient->mixed += *out != NULL;
    return 0;
}

static int add_mixed(ztfs_model *model, const ztfs_object *base, struct ingredient *ingredients,
                     size_t count, ztfs_error *error)
{
    ztfs_storage *values, *others[ZTFS_MAX_STEPS];
    if (values_of(&values, model, model->parent, base->name, base, error))
        return -1;
    float weights[ZTFS_MAX_STEPS];
    size_t used = 0;
    for (struct ingredient *each = ingredients; each < ingredients + count; each++) {
        if (find_values(&others[used], model, base, each, error))
            return fail_within(error, "%s", each->model->info.entry);
        if (others[used] && each->weight != 0)
            weights[used++] = (float)each->weight;
    }
    if (used == 0)
        return model_add_object(model, base, error);
    if (!(values = storage_mixed(model, values, others, weights, used, error)))
        return -1;
    return step_add_values(model, base, values, error);
}

static int report(ztfs_model *model, const struct ingredient *ingredient, ztfs_error *error)
{
    const ztfs_info *other = &ingredient->model->info;
    if (ingredient->mixed == 0) {
        ztfs_error_set(error, EINVAL, "%s has no tensor of floats in common with it", other->entry);
        if (step_miss(model, ingredient->input, error))
            return -1;
    }
    struct tally extra = {0};
    for (size_t i = 0; i < other->object_count; i++)
        if (!ztfs_find(model->parent, other->objects[i]->name))
            tally_add(&extra, other->objects[i]->name);
    for (size_t i = 0; i < other->skipped_count; i++)
        if (ztfs_find(model->parent, other->skipped[i].name))
            return fail(error, EINVAL, "%s: '%.200s' cannot be read: %s", other->entry,
                        other->skipped[i].name, other->skipped[i].reason);
    if (tally_note(&ingredient->lacks, model, error, "not mixed with %s, which lacks them",
                   other->entry))
        return -1;
    return tally_note(&extra, model, error, "not mixed in, since only %s has them", other->entry);
}

static int apply(ztfs_model *model, const struct planned_step *given, ztfs_error *error)
{
    size_t count = step_run_length(model, given);
    /* No step can name the other models, so a dequant= that comes first unpacks them too. */
    const struct planned_step *dequant = step_before(model, given, "dequant");
    AUTO_FREE struct ingredient *ingredients = calloc(count, sizeof *ingredients);
    if (!ingredients)
        return fail_memory(error);
    for (size_t i = 0; i < count; i++) {
        ingredients[i].input = given[i].input;
        ingredients[i].weight =
            isnan(given[i].number) ? 1.0 / (double)(count + 1) : given[i].number;
        if (!(ingredients[i].model = step_open_counterpart(model, &given[i], dequant, error)))
            return -1;
    }
    const ztfs_info *base = &model->parent->info;
    struct tally integers = {0};
    for (size_t i = 0; i < base->object_count; i++) {
        if (add_mixed(model, base->objects[i], ingredients, count, error))
            return -1;
        if (holds_integers(base->objects[i]))
            tally_add(&integers, base->objects[i]->name);
    }
    for (size_t i = 0; i < count; i++)
        if (report(model, &ingredients[i], error))
            return -1;
    return tally_note(&integers, model, error, "integers are never mixed");
}

DEFINE_STEP(.name = "mix", .argument = "PATH[:WEIGHT]",
            .help = "move toward another model; by default all count equally", .together = true,
            .reads_input = true, .takes_number = true, .apply = apply)
