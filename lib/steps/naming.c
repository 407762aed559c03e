/* Choosing tensors by name, giving them other names, and naming them to the user. */
#include "step.h"

#include <fnmatch.h>

struct renaming {
    const ztfs_object *object;
    const char *name;
};

bool step_matches(const char *glob, const char *name)
{
    return strcmp(glob, name) == 0 || fnmatch(glob, name, 0) == 0;
}

int step_fail_unmatched(ztfs_model *model, ztfs_bytes what, ztfs_error *error)
{
    const ztfs_info *all = &model->parent->info;
    const char *key = model_text(model, what);
    if (!key)
        return fail_memory(error);
    if (all->object_count == 0)
        ztfs_error_set(error, ENOENT, "'%.200s' matches no name; there are no tensors", key);
    else
        ztfs_error_set(error, ENOENT, "'%.200s' matches no name; the first is '%.200s'", key,
                       all->objects[0]->name);
    return step_miss(model, key, error);
}

static int compare_renamings(const void *left, const void *right)
{
    const struct renaming *a = left, *b = right;
    int order = strcmp(a->name, b->name);
    return order ? order : strcmp(a->object->name, b->object->name);
}

static int add_renamed(ztfs_model *model, const struct renaming *renaming, ztfs_error *error)
{
    if (strcmp(renaming->name, renaming->object->name) == 0)
        return model_add_object(model, renaming->object, error);
    ztfs_object *copy = model_copy(model, renaming->object, sizeof *copy);
    if (!copy)
        return fail_memory(error);
    copy->name = renaming->name;
    return model_add_object(model, copy, error);
}

/* A derived model starts with its own copy of the parent's list. */
static int map_skipped(ztfs_model *model, name_mapper *map, void *context, ztfs_error *error)
{
    ztfs_skipped *skipped = (ztfs_skipped *)model->info.skipped;
    size_t kept = 0;
    for (size_t i = 0; i < model->info.skipped_count; i++) {
        if (map(model, &skipped[i].name, context, error))
            return -1;
        if (skipped[i].name)
            skipped[kept++] = skipped[i];
    }
    model->info.skipped_count = kept;
    return 0;
}

int step_map_names(ztfs_model *model, name_mapper *map, void *context, ztfs_error *error)
{
    const ztfs_info *all = &model->parent->info;
    AUTO_FREE struct renaming *kept = calloc(all->object_count + 1, sizeof *kept);
    if (!kept)
        return fail_memory(error);
    size_t count = 0;
    for (size_t i = 0; i < all->object_count; i++) {
        const char *name = all->objects[i]->name;
        if (map(model, &name, context, error))
            return -1;
        if (name)
            kept[count++] = (struct renaming){all->objects[i], name};
    }
    qsort(kept, count, sizeof *kept, compare_renamings);
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && strcmp(kept[i - 1].name, kept[i].name) == 0)
            return fail(error, EINVAL, "'%.200s' and '%.200s' would both be named '%.200s'",
                        kept[i - 1].object->name, kept[i].object->name, kept[i].name);
        if (add_renamed(model, &kept[i], error))
            return -1;
    }
    return map_skipped(model, map, context, error);
}
