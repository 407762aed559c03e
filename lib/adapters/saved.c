/* Tensors that an adapter brings whole. They may have more tokens or other labels than the model.
 */
#include "changes.h"
#include "model/config.h"

#define LABELS_MAX 200000

int refuse_shape(const ztfs_object *tensor, const ztfs_object *place, ztfs_error *error)
{
    return fail(error, EINVAL, "'%.200s' has the shape %s, which does not fit '%.200s' of %s",
                tensor->name, SHAPE_TEXT(tensor), place->name, SHAPE_TEXT(place));
}

/* Whether it is the weight that the family calls so, or the bias beside that. */
static bool is_of_module(const struct slot *slot, const char *weight)
{
    if (!weight || !text_ends_with(weight, ".weight"))
        return false;
    AUTO_FREE char *bias =
        text_format("%.*sbias", (int)(strlen(weight) - strlen("weight")), weight);
    return slot_is(slot, weight) || slot_is(slot, bias);
}

static bool is_classifier(const struct slot *slot)
{
    const struct family *family = slot->submodel->family;
    if (family && family->classifier)
        return is_of_module(slot, family->classifier);
    /* The two that PEFT itself takes for a classifier. */
    ztfs_bytes top = {(const uint8_t *)slot->loaded, strcspn(slot->loaded, ".")};
    return (bytes_are(top, "score") || bytes_are(top, "classifier")) &&
           strchr(slot->loaded, '.') == strrchr(slot->loaded, '.');
}

static bool has_a_row_for_each_token(const struct slot *slot, const ztfs_object *base)
{
    const struct family *family = slot->submodel->family;
    if (family && (slot_is(slot, family->embedding) || is_of_module(slot, family->head)))
        return true;
    for (const struct tie *tie = family ? family->ties : NULL; tie && tie->copy; tie++)
        if (slot_is(slot, tie->copy) || slot_is(slot, tie->source))
            return true;
    const json_t *tokens = json_object_get(slot->submodel->config, "vocab_size");
    return base->rank > 0 && base->shape[0] == (uint64_t)json_integer_value(tokens);
}

static bool can_replace(const struct change *change)
{
    const ztfs_object *saved = change->saved, *base = change->base;
    bool same = saved->rank == base->rank;
    size_t axis = is_classifier(change->slot) || has_a_row_for_each_token(change->slot, base);
    for (; same && axis < base->rank; axis++)
        same = saved->shape[axis] == base->shape[axis];
    return same;
}

/* The labels get transformers' own default names. */
static int set_labels(ztfs_model *model, const json_t *config, uint64_t count, ztfs_error *error)
{
    json_auto_t *names = json_object(), *numbers = json_object();
    for (uint64_t i = 0; i < count; i++) {
        AUTO_FREE char *label = text_format("LABEL_%" PRIu64, i);
        if (!label || json_object_set_new(names, label + strlen("LABEL_"), json_string(label)) ||
            json_object_set_new(numbers, label, json_integer((json_int_t)i)))
            return fail_memory(error);
    }
    if (json_object_get(config, "num_labels") &&
        config_set_new(model, "num_labels", json_integer((json_int_t)count), error))
        return -1;
    return config_set_new(model, "id2label", json_incref(names), error)
               ? -1
               : config_set_new(model, "label2id", json_incref(numbers), error);
}

static int follow_classifier(struct changes *changes, const struct change *head, ztfs_error *error)
{
    const struct architecture *trained = changes->places.architecture;
    const json_t *config = changes->places.config;
    const json_t *stated = json_object_get(config, "num_labels");
    uint64_t count = head->saved->shape[0];
    uint64_t before = json_object_size(json_object_get(config, "id2label"));
    if (count > LABELS_MAX)
        return fail(error, EFBIG, "'%.200s' has more than the limit of %d labels",
                    head->saved->name, LABELS_MAX);
    if (before == 0)
        before = stated ? (uint64_t)json_integer_value(stated) : 2;
    if (count != before && set_labels(changes->model, config, count, error))
        return -1;
    if (!trained || !trained->family->classifier || trained == architecture_of(config))
        return 0;
    return config_set_new(changes->model, "architectures", json_pack("[s]", trained->name), error);
}

/* BART and its kin have a buffer of one row with an entry for each token. New tokens get zeros. */
static int lengthen_logit_bias(struct changes *changes, const struct change *embedding,
                               ztfs_error *error)
{
    ztfs_model *model = changes->model;
    const struct slot *slot =
        places_loaded(&changes->places, embedding->slot->submodel, "final_logits_bias");
    const ztfs_object *bias = slot ? slot->object : NULL;
    uint64_t before = embedding->base->shape[0], after = embedding->saved->shape[0];
    if (!bias || after <= before || !is_dense(bias) || elements_of(bias) != before ||
        change_named(changes, slot->stored))
        return 0;
    struct change *change = change_of(changes, slot);
    ztfs_object *longer = model_copy(model, bias, sizeof *longer);
    ztfs_part *part = model_copy(model, bias->parts, sizeof *part);
    size_t size = (after - before) * ztfs_dtype_width(bias->parts->dtype);
    AUTO_FREE uint8_t *zeros = calloc(size, 1);
    if (!change || !longer || !part || !zeros ||
        !(longer->shape = model_copy(model, (uint64_t[]){1, after}, 2 * sizeof after)))
        return fail_memory(error);
    ztfs_storage *pieces[] = {part->storage,
                              storage_memory(model, (ztfs_bytes){zeros, size}, error)};
    if (!pieces[1] || !(part->storage = storage_concat(model, pieces, 2, error)))
        return -1;
    part->nbytes = part->storage->size;
    part->digest = NULL;
    longer->rank = 2;
    longer->parts = part;
    change->saved = longer;
    return 0;
}

int changes_follow_saved(struct changes *changes, ztfs_error *error)
{
    const struct change *embedding = NULL;
    for (const struct change *change = changes->first; change; change = change->next) {
        if (!change->saved || change->left_tied)
            continue;
        if (change->base && !can_replace(change))
            return refuse_shape(change->saved, change->base, error);
        const struct family *family = change->slot->submodel->family;
        if (family && change->base && change->base->rank == 2 &&
            slot_is(change->slot, family->embedding))
            embedding = change;
        if (!is_classifier(change->slot) || !text_ends_with(change->slot->loaded, ".weight"))
            continue;
        if (change->saved->rank != 2)
            return fail(error, EINVAL, "'%.200s' has the shape %s, but a head is a matrix",
                        change->saved->name, SHAPE_TEXT(change->saved));
        if (follow_classifier(changes, change, error))
            return -1;
    }
    return embedding ? lengthen_logit_bias(changes, embedding, error) : 0;
}

/* Its rows in the result, and 0 if it has no tensor there. */
static uint64_t rows_after(const struct changes *changes, const struct slot *slot)
{
    const ztfs_info *info = &changes->model->info;
    for (size_t i = 0; slot && i < info->object_count; i++)
        if (same_text(info->objects[i]->name, slot->stored) && info->objects[i]->rank == 2)
            return info->objects[i]->shape[0];
    return 0;
}

int changes_check_vocabulary(const struct changes *changes, ztfs_error *error)
{
    const struct submodel *top = changes->places.submodels;
    if (!top->family || !top->family->embedding || !top->family->head)
        return 0;
    const struct slot *embedding = places_loaded(&changes->places, top, top->family->embedding);
    const struct slot *head = places_loaded(&changes->places, top, top->family->head);
    uint64_t inputs = rows_after(changes, embedding), outputs = rows_after(changes, head);
    if (inputs == 0 || outputs == 0 || inputs == outputs || !embedding->object || !head->object ||
        !bytes_equal(shape_bytes(embedding->object), shape_bytes(head->object)))
        return 0;
    return fail(error, EINVAL,
                "it leaves '%.200s' with %" PRIu64 " tokens and '%.200s' with %" PRIu64
                "; it must bring both, as save_embedding_layers=True does",
                embedding->stored, inputs, head->stored, outputs);
}
