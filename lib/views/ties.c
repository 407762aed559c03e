/* Tied tensors: two names for the same stored bytes, which a commit to one of them parts. */
#include "view.h"

struct stored {
    const ztfs_object *object;
    const ztfs_storage *raw;
    bool changed;
};

static int compare_stored(const void *left, const void *right)
{
    const struct stored *a = left, *b = right;
    if (a->raw->file != b->raw->file)
        return (uintptr_t)a->raw->file < (uintptr_t)b->raw->file ? -1 : 1;
    if (a->raw->offset != b->raw->offset)
        return a->raw->offset < b->raw->offset ? -1 : 1;
    if (a->object->parts->nbytes != b->object->parts->nbytes)
        return a->object->parts->nbytes < b->object->parts->nbytes ? -1 : 1;
    return a->changed != b->changed ? a->changed - b->changed
                                    : strcmp(a->object->name, b->object->name);
}

/* A .zt stores equal bytes once, so there they tell of a tie only if they are not a mere bias. */
static bool may_be_tied(const ztfs_object *object)
{
    return object->part_count == 1 && object->parts->nbytes > 0 &&
           (!object->parts->digest || object->rank > 1);
}

int ztfs_broken_ties(const ztfs_model *before, const ztfs_model *after,
                     void (*tell)(void *context, const char *changed, const char *other),
                     void *context, ztfs_error *error)
{
    const ztfs_info *info = &before->info;
    AUTO_FREE struct stored *list = calloc(info->object_count + 1, sizeof *list);
    if (!list)
        return fail_memory(error);
    size_t count = 0;
    for (size_t i = 0; i < info->object_count; i++) {
        const ztfs_object *object = info->objects[i], *next = ztfs_find(after, object->name);
        const ztfs_storage *raw = may_be_tied(object) ? first_stored(object) : NULL;
        if (raw && next)
            list[count++] = (struct stored){object, raw, !ztfs_object_unchanged(object, next)};
    }
    qsort(list, count, sizeof *list, compare_stored);

    /* Tensors that start at one place are neighbours now, with the unchanged ones first. */
    for (size_t first = 0, i = 0; i < count; i++) {
        const ztfs_part *part = list[i].object->parts;
        if (list[i].raw->file != list[first].raw->file ||
            list[i].raw->offset != list[first].raw->offset ||
            part->nbytes != list[first].object->parts->nbytes)
            first = i;
        for (size_t other = first; list[i].changed && !list[other].changed; other++) {
            if (storage_same(part->storage, list[other].object->parts->storage)) {
                tell(context, list[i].object->name, list[other].object->name);
                break;
            }
        }
    }
    return 0;
}
