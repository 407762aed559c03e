/* How the tensors beneath a view differ from those of the source. */
#include "view.h"

#define KINDS_MAX 64 /* more than there are types of weights */

const ztfs_storage *first_stored(const ztfs_object *object)
{
    const ztfs_storage *storage = object->part_count > 0 ? object->parts->storage : NULL;
    while (storage && !storage_mapped(storage))
        storage = storage->input_count > 0 ? storage->inputs[0] : NULL;
    return storage;
}

const char *description_change(const ztfs_object *before, const ztfs_object *after)
{
    if (strcmp(before->layout, after->layout) != 0 || before->part_count != after->part_count)
        return "it has another layout than in the source";
    for (size_t i = 0; i < before->part_count; i++) {
        const ztfs_part *a = &before->parts[i], *b = &after->parts[i];
        if (strcmp(a->role, b->role) != 0 || a->dtype != b->dtype || !same_text(a->type, b->type))
            return "it has another type than in the source";
        if (a->nbytes != b->nbytes)
            return "it has another size than in the source";
    }
    if (!bytes_equal(shape_bytes(before), shape_bytes(after)))
        return "it has another shape than in the source";
    if (!bytes_equal(before->attributes, after->attributes))
        return "it has other attributes than in the source";
    return NULL;
}

static const char *kind_of(const ztfs_object *object)
{
    return is_dense(object) ? element_type(object->parts) : object->layout;
}

/* A parser's storages belong to a model with no parent, and so do an overlay's. */
static bool is_computed(const ztfs_object *object)
{
    return object->part_count == 1 && object->parts->storage->model->parent;
}

/* A tensor of the kind that has more than half of the elements, counting only those asked for. */
static const ztfs_object *prevailing(const ztfs_info *info, bool only_computed)
{
    struct {
        const ztfs_object *example;
        double elements;
    } kinds[KINDS_MAX] = {0};
    double total = 0;
    for (size_t i = 0; i < info->object_count; i++) {
        const ztfs_object *object = info->objects[i];
        total += (double)elements_of(object);
        if (only_computed && !is_computed(object))
            continue;
        size_t k = 0;
        while (k + 1 < KINDS_MAX && kinds[k].example &&
               strcmp(kind_of(kinds[k].example), kind_of(object)) != 0)
            k++;
        kinds[k].example = object;
        kinds[k].elements += (double)elements_of(object);
    }
    for (size_t k = 0; k + 1 < KINDS_MAX; k++)
        if (kinds[k].elements > total / 2)
            return kinds[k].example;
    return NULL;
}

const ztfs_object *recast_example(const ztfs_model *view)
{
    const ztfs_object *now = prevailing(&view->parent->info, true);
    const ztfs_object *before = now ? prevailing(&view->stored->info, false) : NULL;
    return before && strcmp(kind_of(before), kind_of(now)) == 0 ? NULL : now;
}
