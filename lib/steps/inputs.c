/* The other models that a step reads besides the one before it. */
#include "layers.h"
#include "step.h"

const ztfs_model *step_open_input(ztfs_model *model, const struct planned_step *given,
                                  const struct planned_step *then, ztfs_error *error)
{
    struct open_options options = model->options;
    options.view = ZTFS_VIEW_TENSORS;
    options.overlay = NULL;
    options.steps = (struct planned_step *)then;
    options.step_count = then != NULL;
    ztfs_model *input;
    if (open_with_cache(&input, given->input, &options, model->pool.cache, error) ||
        model_add_input(model, input, error))
        return NULL;
    return input;
}
