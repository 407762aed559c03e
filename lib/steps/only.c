/* only=GLOB: keeps the tensors that any of the adjacent globs matches. */
#include "step.h"

struct choice {
    const struct planned_step *globs;
    size_t count;
    bool matched[ZTFS_MAX_STEPS];
};

static int choose(ztfs_model *model, const char **name, void *context, ztfs_error *error)
{
    (void)model, (void)error;
    struct choice *choice = context;
    bool wanted = false;
    for (size_t i = 0; i < choice->count; i++)
        if (step_matches(choice->globs[i].value, *name))
            wanted = choice->matched[i] = true;
    if (!wanted)
        *name = NULL;
    return 0;
}

static int apply(ztfs_model *model, const struct planned_step *given, ztfs_error *error)
{
    size_t count = step_run_length(model, given);
    struct choice choice = {.globs = given, .count = count};
    if (step_map_names(model, choose, &choice, error))
        return -1;
    for (size_t i = 0; i < count; i++)
        if (!choice.matched[i] && step_fail_unmatched(model, bytes_of(given[i].value), error))
            return -1;
    return config_follow(model, error);
}

DEFINE_STEP(.name = "only", .argument = "GLOB", .help = "keep only the tensors that match",
            .together = true, .apply = apply)
