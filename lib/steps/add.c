/* add=PATH: takes another model's tensors, which replace those of the same name; or a delta. */
#include "add_delta.h"
#include "source/delta_file.h"
#include "step.h"

static int give_way(ztfs_model *model, const char **name, void *other, ztfs_error *error)
{
    (void)model, (void)error;
    if (ztfs_find(other, *name))
        *name = NULL;
    return 0;
}

static int apply(ztfs_model *model, const struct planned_step *given, ztfs_error *error)
{
    const ztfs_model *other = step_open_counterpart(model, given, error);
    if (other && other->stored && source_delta_record(other->stored).size > 0)
        return add_delta(model, other, error);
    if (!other || step_map_names(model, give_way, (void *)other, error))
        return -1;
    for (size_t i = 0; i < other->info.object_count; i++)
        if (model_add_object(model, other->info.objects[i], error))
            return -1;
    for (size_t i = 0; i < other->info.skipped_count; i++) {
        const ztfs_skipped *entry = &other->info.skipped[i];
        if (ztfs_find(model->parent, entry->name))
            return fail(error, EINVAL, "%s cannot replace '%.200s': %s", given->value, entry->name,
                        entry->reason);
        if (model_skip(model, bytes_of(entry->name), error, "%s", entry->reason))
            return -1;
    }
    return config_follow(model, error);
}

DEFINE_STEP(.name = "add", .argument = "PATH",
            .help = "take another model's tensors, replacing any of the same name; or a delta",
            .reads_input = true, .apply = apply)
