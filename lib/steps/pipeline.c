/* Applying the plan of steps, from left to right. */
#include "layers.h"
#include "llama.h"
#include "step.h"

static ztfs_model *apply(ztfs_model *parent, const struct planned_step *given, ztfs_error *error)
{
    ztfs_model *model = model_derive(parent, error);
    if (!model)
        return NULL;
    model->step = given;
    model->lone = false; /* even if the source has no siblings, the step's inputs do */
    if ((!given->step->computes || step_check_quantization(model, parent, error) == 0) &&
        given->step->apply(model, given, error) == 0 && model_finish(model, error) == 0)
        return model;
    ztfs_error_prefix(error, "%s: -o %s", model_base(parent)->files[0].file->path, given->name);
    ztfs_close(model);
    return NULL;
}

/*
 * A cast= of everything that came last is done anew after the translation. Before it, routers would
 * be quantized too, and a matrix that is to be transposed would be rounded twice.
 */
ztfs_model *llama_translate(ztfs_model *model, ztfs_error *error)
{
    const struct planned_step *last = model->step;
    bool needed = false;
    if (last && same_text(last->name, "cast") && !strchr(last->value, ':') &&
        needs_gguf_layer(&needed, model, error))
        return NULL;
    if (!needed)
        return gguf_layer(model, error);
    ztfs_model *translated = gguf_layer(model->parent, error);
    ztfs_model *cast = translated ? apply(translated, last, error) : NULL;
    ztfs_close(translated);
    return cast;
}

/* Translates the model first if the step or its input needs that, and in the latter case back. */
static ztfs_model *apply_translated(ztfs_model *parent, const struct planned_step *given,
                                    ztfs_error *error)
{
    bool to_gguf = given->step->needs_gguf && !parent->options.no_config;
    if (!to_gguf && !input_needs_hf_names(parent, given))
        return apply(parent, given, error);
    ztfs_model *translated = (to_gguf ? llama_translate : hf_layer)(parent, error);
    ztfs_model *applied = translated ? apply(translated, given, error) : NULL;
    ztfs_close(translated);
    if (to_gguf || !applied)
        return applied;
    ztfs_model *back = gguf_layer(applied, error);
    ztfs_close(applied);
    return back;
}

ztfs_model *steps_layer(ztfs_model *source, ztfs_error *error)
{
    const struct open_options *options = &source->options;
    ztfs_model *model = ztfs_retain(source);
    for (size_t i = 0, count; model && i < options->step_count; i += count) {
        count = step_run_length(source, options->steps + i);
        ztfs_model *above = apply_translated(model, options->steps + i, error);
        ztfs_close(model);
        model = above;
    }
    if (!model || model == source)
        return model;
    ztfs_model *conforming = NULL;
    if (step_settle_packings(model, error) == 0)
        conforming = has_hf_names(model) ? ztfs_retain(model) : llama_conform(model, error);
    ztfs_close(model);
    if (conforming && step_note_roundings(conforming, error)) {
        ztfs_close(conforming);
        return NULL;
    }
    return conforming;
}

int ztfs_dequantize(ztfs_model **out, ztfs_model *model, ztfs_error *error)
{
    const struct open_options *options = &model->options;
    bool needless =
        options->view != ZTFS_VIEW_TENSORS || options->as_stored || step_find(model, "dequant");
    ztfs_model *real = needless ? ztfs_retain(model) : step_dequantized(model, ZTFS_F32, error);
    if (!real)
        return -1;
    *out = real;
    return 0;
}
