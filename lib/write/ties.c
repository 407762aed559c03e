/*
 * Tied tensors are one tensor under two names, so a commit to one of them goes to both. A commit
 * that gives them different values parts them, and the configuration is told.
 */
#include "model/config.h"
#include "plan.h"
#include "steps/stored_ties.h"
#include "target.h"
#include "views/view.h"

/* The object that the plan adds under this name, or NULL. */
static const struct planned *addition(const ztfs_writer *writer, const char *name)
{
    const struct planned *planned = name ? writer_find(writer, name) : NULL;
    return planned && !planned->removed ? planned : NULL;
}

static int follow(ztfs_writer *writer, const struct planned *leader, const char *name,
                  ztfs_error *error)
{
    if (ztfs_writer_copy(writer, &leader->object, name, &leader->encoding, error) < 0)
        return -1;
    struct planned *follower = writer_find(writer, name);
    follower->only_if_changed = leader->only_if_changed;
    follower->leader = leader->object.name;
    return 0;
}

/* ---- Ties that the configuration declares -------------------------------------------------- */

/* `now` has what the model holds of the two, and `next` what the plan does. */
static int keep_declared(ztfs_writer *writer, const struct stored_tie *now,
                         const struct stored_tie *next, ztfs_error *error)
{
    const ztfs_object *leader = next->source ? next->source : next->copy;
    const ztfs_object *before = next->source ? now->source : now->copy;
    const ztfs_object *other = next->source ? now->copy : now->source;
    if (!leader || !other || writer_find(writer, other->name))
        return 0;
    /* Most files store only one of the two. Where they store both, a loader unties unequal ones. */
    bool holds = bytes_equal(shape_bytes(other), shape_bytes(leader));
    if (before && objects_equal(&holds, before, other, error) < 0)
        return -1;
    return holds ? follow(writer, addition(writer, leader->name), other->name, error) : 0;
}

static int part_if_unequal(ztfs_writer *writer, ztfs_model *files, struct stored_ties *next,
                           size_t index, const json_t *config, ztfs_error *error)
{
    struct stored_tie *tie = &next->list[index];
    bool equal;
    if (objects_equal(&equal, tie->source, tie->copy, error) < 0)
        return -1;
    if (equal || tie->tie->always)
        return 0;
    return ties_part(files, next, tie, config, error) < 0
               ? -1
               : writer_store_file(writer, files, CONFIG_NAME, error);
}

/* Sets `*is_untied` if the configuration says outright that the embedding has no tie. */
static int keep_declared_ties(bool *is_untied, ztfs_writer *writer, const ztfs_model *current,
                              ztfs_error *error)
{
    json_auto_t *config = NULL;
    ztfs_model *files = writer_files(writer, error);
    if (!files)
        return -1;
    if (model_config(&config, files, files, error) < 0)
        return error->code == EINVAL || error->code == EACCES ? 0 : -1;
    *is_untied = json_is_false(json_object_get(config, "tie_word_embeddings"));
    const struct family *family = family_of(config);
    if (!family)
        return 0;
    /* That model has no tensors of its own, so it can stand for the plan's. */
    for (size_t i = 0; i < writer->object_count; i++)
        if (!writer->objects[i]->removed &&
            model_add_object(files, &writer->objects[i]->object, error) < 0)
            return -1;
    struct stored_ties now, next;
    if (ties_find(&now, current, family, config, error) < 0 ||
        ties_find(&next, files, family, config, error) < 0)
        return -1;
    for (size_t i = 0; i < now.count; i++) {
        bool has_both = next.list[i].source && next.list[i].copy;
        if (now.list[i].tied &&
            (has_both ? part_if_unequal(writer, files, &next, i, config, error)
                      : keep_declared(writer, &now.list[i], &next.list[i], error)) < 0)
            return -1;
    }
    return 0;
}

/* ---- Ties in the file: two names for the same stored bytes --------------------------------- */

struct stored {
    const ztfs_object *object;
    const ztfs_storage *raw;
    const struct planned *planned;
};

static int compare_places(const struct stored *a, const struct stored *b)
{
    if (a->raw->file != b->raw->file)
        return (uintptr_t)a->raw->file < (uintptr_t)b->raw->file ? -1 : 1;
    if (a->raw->offset != b->raw->offset)
        return a->raw->offset < b->raw->offset ? -1 : 1;
    uint64_t left = a->object->parts->nbytes, right = b->object->parts->nbytes;
    return (left > right) - (left < right);
}

/* Within one place, those that the plan changes come first. */
static int compare_stored(const void *left, const void *right)
{
    const struct stored *a = left, *b = right;
    int order = compare_places(a, b);
    if (order == 0)
        order = !a->planned - !b->planned;
    return order ? order : strcmp(a->object->name, b->object->name);
}

static bool share_bytes(const ztfs_object *a, const ztfs_object *b)
{
    return a && b && !description_change(a, b) &&
           storage_same(a->parts->storage, b->parts->storage);
}

/* A .zt stores equal bytes once, so there they may be a mere coincidence, as two biases of zero. */
static int keep_stored(ztfs_writer *writer, const ztfs_model *source, const struct stored *leader,
                       const ztfs_object *other, ztfs_error *error)
{
    const char *name = leader->object->name;
    if (writer_find(writer, other->name) || !share_bytes(leader->object, other))
        return 0;
    const ztfs_object *first = ztfs_find(source, name);
    if (share_bytes(first, ztfs_find(source, other->name)) && !first->parts->digest)
        return follow(writer, leader->planned, other->name, error);
    if (other->rank > 1)
        writer_find(writer, name)->former_twin = other->name;
    return 0;
}

static int keep_stored_ties(ztfs_writer *writer, const ztfs_model *current, ztfs_error *error)
{
    const ztfs_info *info = &current->info;
    AUTO_FREE struct stored *list = calloc(info->object_count + 1, sizeof *list);
    if (!list)
        return fail_memory(error);
    size_t count = 0;
    for (size_t i = 0; i < info->object_count; i++) {
        const ztfs_object *object = info->objects[i];
        const ztfs_storage *raw = object->part_count == 1 ? first_stored(object) : NULL;
        if (raw && object->parts->nbytes > 0)
            list[count++] = (struct stored){object, raw, addition(writer, object->name)};
    }
    qsort(list, count, sizeof *list, compare_stored);
    for (size_t first = 0, i = 1; i < count; i++) {
        if (compare_places(&list[first], &list[i]) != 0)
            first = i;
        else if (list[first].planned &&
                 keep_stored(writer, model_base(current), &list[first], list[i].object, error) < 0)
            return -1;
    }
    return 0;
}

int writer_keep_ties(ztfs_writer *writer, const ztfs_model *current, ztfs_error *error)
{
    bool has_matrix = false, replaces = false, is_untied = false;
    for (size_t i = 0; i < writer->object_count; i++) {
        const ztfs_object *object = &writer->objects[i]->object;
        has_matrix |= object->rank > 1;
        replaces |= !writer->objects[i]->removed && ztfs_find(current, object->name);
    }
    if ((has_matrix || replaces) && keep_declared_ties(&is_untied, writer, current, error) < 0)
        return -1;
    return replaces && !is_untied ? keep_stored_ties(writer, current, error) : 0;
}
