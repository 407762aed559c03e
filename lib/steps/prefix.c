/* prefix=TEXT: the names that start so, stripped of it. */
#include "step.h"

static int strip(ztfs_model *model, const char **name, void *prefix, ztfs_error *error)
{
    (void)model, (void)error;
    *name = bytes_start_with(bytes_of(*name), prefix) ? *name + strlen(prefix) : NULL;
    return 0;
}

static bool starts_any_name(const ztfs_info *info, const char *prefix)
{
    bool found = false;
    for (size_t i = 0; !found && i < info->object_count; i++)
        found = bytes_start_with(bytes_of(info->objects[i]->name), prefix);
    for (size_t i = 0; !found && i < info->skipped_count; i++)
        found = bytes_start_with(bytes_of(info->skipped[i].name), prefix);
    return found;
}

static int apply(ztfs_model *model, const struct planned_step *given, ztfs_error *error)
{
    const ztfs_info *all = &model->parent->info;
    if (!utf8_valid(bytes_of(given->value)))
        return fail(error, EINVAL, "the prefix '%s' is not UTF-8", given->value);
    if (all->object_count > 0 && !starts_any_name(all, given->value)) {
        ztfs_error_set(error, ENOENT, "no name starts with the prefix '%s'; the first is '%.200s'",
                       given->value, all->objects[0]->name);
        return step_skip(model, error);
    }
    if (step_map_names(model, strip, (void *)given->value, error))
        return -1;
    return config_follow_prefix(model, given->value, error);
}

DEFINE_STEP(.name = "prefix", .argument = "TEXT",
            .help = "keep the names that start so, stripped of it", .apply = apply)
