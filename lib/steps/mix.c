/* mix=PATH[:WEIGHT]: base + WEIGHT * (other - base). Adjacent ones measure from the same base. */
#include "model/config.h"
#include "numeric/merge.h"
#include "step.h"
#include "stored_ties.h"

#include <math.h>

struct ingredient {
    const ztfs_model *model;
    const char *input; /* as the user named it */
    double weight;
    size_t mixed;
    struct tally lacks;
    struct stored_ties ties;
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
                       const struct stored_ties *ties, struct ingredient *ingredient,
                       ztfs_error *error)
{
    const ztfs_object *other = ztfs_find(ingredient->model, base->name);
    if (!other)
        other = ties_counterpart(&ingredient->ties, ties, base);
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

static int add_mixed(ztfs_model *model, const ztfs_object *base, const struct stored_ties *ties,
                     struct ingredient *ingredients, size_t count, ztfs_error *error)
{
    ztfs_storage *values, *others[ZTFS_MAX_STEPS];
    if (values_of(&values, model, model->parent, base->name, base, error))
        return -1;
    float weights[ZTFS_MAX_STEPS];
    size_t used = 0;
    for (struct ingredient *each = ingredients; each < ingredients + count; each++) {
        if (find_values(&others[used], model, base, ties, each, error))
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

/* Adds the copy of each tie that another model has trained apart, if the base does not store it. */
static int untie(ztfs_model *model, struct stored_ties *ties, const json_t *config,
                 struct ingredient *ingredients, size_t count, ztfs_error *error)
{
    for (size_t i = 0; i < ties->count; i++) {
        struct stored_tie *own = &ties->list[i];
        for (size_t k = 0; k < count && own->tied && own->source; k++) {
            const struct stored_tie *its = &ingredients[k].ties.list[i];
            if (its->tied || !its->copy || ingredients[k].weight == 0)
                continue;
            if (ties_part(model, ties, own, config, error))
                return -1;
            if (own->copy)
                continue;
            ztfs_object *copy = model_copy(model, own->source, sizeof *copy);
            if (!copy)
                return fail_memory(error);
            copy->name = its->copy->name;
            own->copy = copy;
            if (add_mixed(model, copy, ties, ingredients, count, error))
                return -1;
        }
    }
    return 0;
}

/* The mean of two products is not the product of their factors' means. */
static int refuse_adapter(const ztfs_model *owner, ztfs_error *error)
{
    static const char *const marks[] = {".lora_A",    ".lora_a",    ".lora_down",
                                        ".lora.down", "_lora.down", ".lora_embedding_A",
                                        ".hada_w1",   ".lokr_w1"};
    for (size_t i = 0; i < owner->info.object_count; i++) {
        const char *name = owner->info.objects[i]->name;
        bool may_be = strstr(name, "lora") || strstr(name, "_w1");
        for (size_t k = 0; may_be && k < COUNT_OF(marks); k++) {
            const char *mark = strstr(name, marks[k]);
            if (!mark)
                continue;
            /* A whole model may have adapters built in, beside the weights that they change. */
            AUTO_FREE char *plain = text_format("%.*s.weight", (int)(mark - name), name);
            AUTO_FREE char *wrapped =
                text_format("%.*s.base_layer.weight", (int)(mark - name), name);
            if (!plain || !wrapped)
                return fail_memory(error);
            if (!ztfs_find(owner, plain) && !ztfs_find(owner, wrapped))
                return fail(
                    error, EINVAL,
                    "'%.200s' is a factor of an adapter, and factors cannot be mixed; merge "
                    "both into their base, as in lora=A:0.5,lora=B:0.5",
                    name);
        }
    }
    return 0;
}

static int open_ingredient(struct ingredient *out, ztfs_model *model,
                           const struct planned_step *given, const json_t *config,
                           ztfs_error *error)
{
    json_auto_t *own = NULL;
    if (!(out->model = step_open_counterpart(model, given, error)))
        return -1;
    if (step_check_quantization(model, out->model, error) || refuse_adapter(out->model, error) ||
        (family_of(config) && model_config(&own, model, out->model, error)) ||
        ties_find(&out->ties, out->model, family_of(config), own ? own : config, error))
        return fail_within(error, "%s", out->model->info.entry);
    return 0;
}

static int report(ztfs_model *model, const struct stored_ties *ties,
                  const struct ingredient *ingredient, ztfs_error *error)
{
    const ztfs_info *other = &ingredient->model->info;
    if (ingredient->mixed == 0) {
        ztfs_error_set(error, EINVAL, "%s has no tensor of floats in common with it", other->entry);
        if (step_miss(model, ingredient->input, error))
            return -1;
    }
    struct tally extra = {0};
    for (size_t i = 0; i < other->object_count; i++)
        if (!ztfs_find(model->parent, other->objects[i]->name) &&
            !ties_counterpart(ties, &ingredient->ties, other->objects[i]))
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
    json_auto_t *config = NULL;
    struct stored_ties ties;
    /* Without a configuration that can be parsed, tensors are paired by name alone. */
    if ((model_config(&config, model, model->parent, error) && error->code != EINVAL) ||
        refuse_adapter(model->parent, error) ||
        ties_find(&ties, model->parent, family_of(config), config, error))
        return -1;
    AUTO_FREE struct ingredient *ingredients = calloc(count, sizeof *ingredients);
    if (!ingredients)
        return fail_memory(error);
    for (size_t i = 0; i < count; i++) {
        ingredients[i].input = given[i].input;
        ingredients[i].weight =
            isnan(given[i].number) ? 1.0 / (double)(count + 1) : given[i].number;
        if (open_ingredient(&ingredients[i], model, &given[i], config, error))
            return -1;
    }
    const ztfs_info *base = &model->parent->info;
    struct tally integers = {0};
    for (size_t i = 0; i < base->object_count; i++) {
        if (add_mixed(model, base->objects[i], &ties, ingredients, count, error))
            return -1;
        if (holds_integers(base->objects[i]))
            tally_add(&integers, base->objects[i]->name);
    }
    if (untie(model, &ties, config, ingredients, count, error))
        return -1;
    for (size_t i = 0; i < count; i++)
        if (report(model, &ties, &ingredients[i], error))
            return -1;
    return tally_note(&integers, model, error, "integers are never mixed");
}

DEFINE_STEP(.name = "mix", .argument = "PATH[:WEIGHT]",
            .help = "move toward another model; by default all count equally", .together = true,
            .computes = true, .reads_input = true, .takes_number = true, .apply = apply)
