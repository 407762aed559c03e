/* drop=GLOB: leaves out the tensors that match. */
#include "step.h"

static int choose(ztfs_model *model, const char **name, void *glob, ztfs_error *error)
{
    (void)model, (void)error;
    if (step_matches(glob, *name))
        *name = NULL;
    return 0;
}

static size_t entry_count(const ztfs_model *model)
{
    return model->info.object_count + model->info.skipped_count;
}

static int apply(ztfs_model *model, const struct planned_step *given, ztfs_error *error)
{
    if (step_map_names(model, choose, (void *)given->value, error))
        return -1;
    if (entry_count(model) == entry_count(model->parent))
        return step_fail_unmatched(model, bytes_of(given->value), error);
    return config_follow(model, error);
}

DEFINE_STEP(.name = "drop", .argument = "GLOB", .help = "leave out the tensors that match",
            .apply = apply)
