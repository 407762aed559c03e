/* lora=PATH[:SCALE]: merges an adapter. lib/adapters finds what it does to each tensor. */
#include "adapters/changes.h"
#include "encoding/cbor.h"
#include "follow.h"
#include "step.h"

#include <math.h>

static int refuse_homeless(const struct changes *changes, ztfs_error *error)
{
    const ztfs_model *base = changes->model->parent;
    if (step_refuse_packed(base, changes->missing, error))
        return -1;
    enum adapter_kind kind = changes->adapter.kind;
    const char *advice = "";
    if (json_object_get(changes->places.config, "quantization_config"))
        advice = "; the model is quantized, so put dequant= first";
    else if (kind == ADAPTER_GGUF && !ztfs_find(base, "token_embd.weight"))
        advice = "; put names=gguf first";
    else if (kind == ADAPTER_KOHYA || kind == ADAPTER_DIFFUSERS)
        advice = "; an adapter for several components needs the whole pipeline, and ztfs does not "
                 "translate between the names of diffusers and those of single-file checkpoints";
    return fail(error, ENOENT, "'%.200s' has no place, since the model has no '%.200s'%s",
                changes->homeless->name, changes->missing, advice);
}

/* In a pipeline, some other model must take what is not addressed to this one. */
static int miss_other_components(const struct changes *changes, ztfs_error *error)
{
    const struct address *last = NULL;
    for (size_t i = 0; i < changes->adapter.module_count; i++) {
        const struct lora_module *module = &changes->adapter.modules[i];
        if (module->address == last || is_addressed_to(changes->model, module->address))
            continue;
        last = module->address;
        ztfs_error_set(error, ENOENT, "%s: '%.200s' has no place, since the pipeline has no %s",
                       changes->adapter.input->info.entry, module->pieces[PIECE_DOWN]->name,
                       last->component);
        if (step_miss(changes->model, last->prefix, error))
            return -1;
    }
    return 0;
}

static int add_changed(struct changes *changes, const struct change *change, ztfs_error *error)
{
    ztfs_model *model = changes->model;
    const ztfs_object *base = change->base, *start = change->saved ? change->saved : base;
    if (!start)
        return fail(error, ENOENT, "the model has no '%.200s'", change->slot->stored);
    if (base && step_refuse_packed(model->parent, base->name, error))
        return -1;

    /* The result has the model's own type, and is stored bytes where those are of that type. */
    bool as_stored =
        !change->terms && !change->rows && (!base || codec_of(base) == codec_of(start));
    ztfs_object *like = model_copy(model, base && !as_stored ? base : start, sizeof *like);
    if (!like || !(like->name = model_text(model, bytes_of(change->slot->stored))))
        return fail_memory(error);
    if (as_stored)
        return model_add_object(model, like, error);
    if (!codec_of(like))
        return fail(error, EINVAL, "'%.200s' does not hold floats", like->name);
    like->shape = start->shape;
    ztfs_storage *values =
        step_values(model, change->saved ? changes->adapter.input : model->parent, start, error);
    if (!values || change_apply(&values, like, changes, change, error))
        return -1;
    return step_add_values(model, like, values, error);
}

static int add_all(struct changes *changes, ztfs_error *error)
{
    ztfs_model *model = changes->model;
    const ztfs_info *base = &model->parent->info;
    for (size_t i = 0; i < base->object_count; i++)
        if (!change_named(changes, base->objects[i]->name) &&
            model_add_object(model, base->objects[i], error))
            return -1;
    struct tally added = {0}, resized = {0}, muted = {0};
    for (const struct change *change = changes->first; change; change = change->next) {
        if (change->left_tied)
            continue;
        if (add_changed(changes, change, error))
            return -1;
        const ztfs_object *result = model->info.objects[model->info.object_count - 1];
        if (!change->base)
            tally_add(&added, result->name);
        else if (elements_of(result) != elements_of(change->base))
            tally_add(&resized, result->name);
        if (change->terms && change->terms->module->scale == 0)
            tally_add(&muted, result->name);
    }
    if (tally_note(&changes->places.by_other_name, model, error,
                   "the adapter's names have a level more or fewer than the model's") ||
        tally_note(&changes->left_out, model, error,
                   "what is for parts that a GGUF lacks, such as a vision tower, is left out") ||
        tally_note(&muted, model, error, "an alpha of 0 makes the adapter add nothing to") ||
        tally_note(&added, model, error, "the adapter adds tensors that the model lacks"))
        return -1;
    return tally_note(&resized, model, error, "the adapter changes the number of rows of");
}

static int check_architecture(const struct changes *changes, ztfs_error *error)
{
    ztfs_bytes own = cbor_get(changes->model->info.attributes, "general.architecture");
    ztfs_bytes its = cbor_get(changes->adapter.input->info.attributes, "general.architecture");
    if (changes->adapter.kind == ADAPTER_GGUF && own.size > 0 && its.size > 0 &&
        !bytes_equal(own, its))
        return fail(error, EINVAL, "its general.architecture is not that of the model");
    return 0;
}

/* Sets `*unrelated` if it fails because the adapter has nothing to do with this model. */
static int merge(struct changes *changes, const ztfs_model *input, bool *unrelated,
                 ztfs_error *error)
{
    struct adapter *adapter = &changes->adapter;
    if (adapter_read(adapter, changes->model, input, error) || check_architecture(changes, error) ||
        changes_plan(changes, error) || miss_other_components(changes, error))
        return -1;
    if (changes->homeless) {
        *unrelated =
            changes->placed == 0 && !(changes->model->component && adapter->modules->address);
        return refuse_homeless(changes, error);
    }
    if (adapter_set_scales(adapter, error) || ties_settle(changes, error) ||
        changes_follow_saved(changes, error) || changes_learn_layouts(changes, error) ||
        add_all(changes, error) || changes_check_vocabulary(changes, error))
        return -1;
    return adapter_bring_files(adapter, changes->model, error);
}

static int apply(ztfs_model *model, const struct planned_step *given, ztfs_error *error)
{
    json_auto_t *config = NULL;
    const ztfs_model *input = step_open_input(model, given, error);
    if (!input || model_config(&config, model, model->parent, error))
        return -1;
    struct changes changes = {.model = model,
                              .strength = isnan(given->number) ? 1 : given->number,
                              .places = {.model = model->parent, .config = config}};
    bool unrelated = false;
    int result = merge(&changes, input, &unrelated, error);
    changes_free(&changes);
    if (result == 0)
        return config_follow_vocabulary(model, error);
    ztfs_error_prefix(error, "%s", input->info.entry);
    return unrelated ? step_skip(model, error) : -1;
}

DEFINE_STEP(.name = "lora", .argument = "PATH[:SCALE]",
            .help = "merge an adapter of PEFT, diffusers, kohya, llama.cpp or mlx-lm",
            .computes = true, .reads_input = true, .takes_number = true, .apply = apply)
