/* How the tensors beneath a view differ from those of the source. */
#include "view.h"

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
