/* What the adapter_config.json of mlx-lm means for a merge. It holds all of the run's arguments. */
#include "adapter.h"

static const char *const known_keys[] = {
    "fine_tune_type", "use_dora", "lora_parameters",
    /* The tensors say which layers were adapted. The rest matters only to training. */
    "num_layers", "lora_layers", "model", "train", "test", "data", "hf_dataset", "seed", "config",
    "optimizer", "optimizer_config", "learning_rate", "lr_schedule", "batch_size", "iters",
    "val_batches", "test_batches", "steps_per_report", "steps_per_eval", "save_every",
    "resume_adapter_file", "adapter_path", "max_seq_length", "mask_prompt", "grad_checkpoint",
    "grad_accumulation_steps", "clear_cache_threshold", "report_to", "project_name", "wandb",
    "trust_remote_code", NULL};

static const char *const known_parameters[] = {"rank", "scale", "alpha", "dropout", "keys", NULL};

static int check_keys(json_t *object, const char *const *known, ztfs_error *error)
{
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value)
    {
        if (!is_off(value) && !is_among(key, known))
            return fail(error, ENOTSUP, "'%.200s' is a feature that ztfs cannot merge", key);
    }
    return 0;
}

int mlx_set_scales(struct adapter *adapter, ztfs_error *error)
{
    json_t *parameters = json_object_get(adapter->config, "lora_parameters");
    if (check_keys(adapter->config, known_keys, error) ||
        check_keys(parameters, known_parameters, error))
        return -1;
    const char *type = json_string_value(json_object_get(adapter->config, "fine_tune_type"));
    bool dora = same_text(type, "dora") || !is_off(json_object_get(adapter->config, "use_dora"));
    if (type && !dora && !same_text(type, "lora"))
        return fail(error, ENOTSUP, "fine_tune_type is '%.50s', and not lora or dora", type);
    const json_t *scale = json_object_get(parameters, "scale");
    const json_t *alpha = json_object_get(parameters, "alpha");
    double rank = json_number_value(json_object_get(parameters, "rank"));
    if (!json_is_number(scale))
        return fail(error, EINVAL, "lora_parameters.scale must be a number");
    /* Every version that writes fine_tune_type ignores alpha. */
    if (!type && !is_off(alpha) && json_number_value(alpha) != rank)
        return fail(error, ENOTSUP,
                    "lora_parameters has an alpha, which only some old versions of mlx-lm apply; "
                    "remove it, and give the whole factor as scale");
    for (size_t i = 0; i < adapter->module_count; i++) {
        struct lora_module *module = &adapter->modules[i];
        if (rank != (double)module->rank)
            return fail(error, EINVAL, "it gives the rank %g, but '%.200s' has %" PRIu64, rank,
                        module->path, module->rank);
        if (dora != (module->pieces[PIECE_MAGNITUDE] != NULL))
            return fail(error, EINVAL, "it %s for DoRA, but '%.200s' has %s magnitudes",
                        dora ? "asks" : "does not ask", module->path, dora ? "no" : "its");
        module->scale = json_number_value(scale);
    }
    return 0;
}
