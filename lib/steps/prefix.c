/* `-o prefix=`: the names that start so, stripped of it. */
#include "layers.h"

static const char *stripped(const char *name, const char *prefix)
{
    return strncmp(name, prefix, strlen(prefix)) == 0 ? name + strlen(prefix) : NULL;
}

/* The derived model starts with its own copy of the parent's list. */
static void strip_skipped(ztfs_model *model, const char *prefix)
{
    ztfs_skipped *skipped = (ztfs_skipped *)model->info.skipped;
    size_t kept = 0;
    for (size_t i = 0; i < model->info.skipped_count; i++) {
        const char *name = stripped(skipped[i].name, prefix);
        if (name)
            skipped[kept++] = (ztfs_skipped){name, skipped[i].reason};
    }
    model->info.skipped_count = kept;
}

static int strip_objects(ztfs_model *model, const char *prefix, ztfs_error *error)
{
    const ztfs_info *all = &model->parent->info;
    if (!utf8_valid(bytes_of(prefix)))
        return fail(error, EINVAL, "the prefix '%s' is not UTF-8", prefix);
    for (size_t i = 0; i < all->object_count; i++) {
        const char *name = stripped(all->objects[i]->name, prefix);
        if (!name)
            continue;
        ztfs_object *object = model_copy(model, all->objects[i], sizeof *object);
        if (!object)
            return fail_memory(error);
        object->name = name;
        if (model_add_object(model, object, error))
            return -1;
    }
    strip_skipped(model, prefix);
    if (model->info.object_count + model->info.skipped_count == 0 && all->object_count > 0)
        return fail(error, ENOENT, "%s: no name starts with the prefix '%s'; the first is '%.200s'",
                    all->entry, prefix, all->objects[0]->name);
    return model_finish(model, error);
}

ztfs_model *prefix_layer(ztfs_model *model, ztfs_error *error)
{
    const char *prefix = model->options.prefix;
    if (!prefix || !*prefix)
        return ztfs_retain(model);
    ztfs_model *derived = model_derive(model, error);
    if (derived && strip_objects(derived, prefix, error)) {
        ztfs_close(derived);
        return NULL;
    }
    return derived;
}
