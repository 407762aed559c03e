/* The other models that a step reads besides the one before it. */
#include "layers.h"
#include "remote/remote.h"
#include "schemes/packings.h"
#include "step.h"

static struct open_options input_options(const ztfs_model *model)
{
    struct open_options options = model->options;
    options.view = ZTFS_VIEW_TENSORS;
    options.overlay = NULL;
    options.at.is_given = false;
    options.steps = NULL;
    options.step_count = 0;
    return options;
}

/* No step can name an input, so one that came before must reach it. This takes `input` over. */
static const ztfs_model *adopt(ztfs_model *model, const struct planned_step *given,
                               ztfs_model *input, ztfs_error *error)
{
    const struct planned_step *dequant = step_before(model, given, "dequant");
    const struct packings *packings = dequant ? model_packings(input, error) : NULL;
    if (dequant && (!packings || packings->count > 0)) {
        ztfs_model *stored = input;
        input =
            packings ? step_dequantized(stored, *(const ztfs_dtype *)dequant->parsed, error) : NULL;
        ztfs_close(stored);
    }
    return !input || model_add_input(model, input, error) ? NULL : input;
}

const ztfs_model *step_open_input(ztfs_model *model, const struct planned_step *given,
                                  ztfs_error *error)
{
    struct open_options options = input_options(model);
    ztfs_model *input;
    if (open_with_cache(&input, given->input, &options, model->pool.cache, error))
        return NULL;
    return adopt(model, given, input, error);
}

/* Gives a model without tensors in place of the component that the step's input lacks. */
static int miss_component(ztfs_model **out, ztfs_model *model, const char *input, ztfs_error *error)
{
    ztfs_error_set(error, ENOENT, "%s has no component such as %s/", input, model->component);
    if (step_miss(model, input, error) || !(*out = model_new(NULL, model->pool.cache, error)))
        return -1;
    (*out)->info.format = "";
    (*out)->info.entry = input;
    if (model_finish(*out, error) == 0)
        return 0;
    ztfs_close(*out);
    return -1;
}

static int open_component(ztfs_model **out, ztfs_model *model, ztfs_store *store, const char *top,
                          const struct planned_step *given, const struct open_options *options,
                          ztfs_error *error)
{
    AUTO_FREE char *home = NULL;
    struct stat status;
    if (ztfs_stat(store, top, &status))
        return fail_errno(error, "%s", top);
    if (!S_ISDIR(status.st_mode))
        return miss_component(out, model, given->input, error);
    if (folder_home(&home, store, top, error))
        return fail_within(error, "%s", top);
    AUTO_FREE char *path = path_join(home, model->component);
    if (!path)
        return fail_memory(error);
    if (ztfs_stat(store, path, &status) && errno == ENOENT)
        return miss_component(out, model, given->input, error);
    return open_listed(out, store, path, options, model->pool.cache, error);
}

const ztfs_model *step_open_counterpart(ztfs_model *model, const struct planned_step *given,
                                        ztfs_error *error)
{
    if (!model->component)
        return step_open_input(model, given, error);
    struct open_options options = input_options(model);
    const char *top = given->input;
    ztfs_store *store = NULL;
    ztfs_model *input = NULL;
    bool failed = store_reach(&store, &top, &options.remote, error) ||
                  open_component(&input, model, store, top, given, &options, error);
    ztfs_store_close(store);
    return failed ? NULL : adopt(model, given, input, error);
}
