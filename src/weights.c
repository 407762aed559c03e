#include "weights.h"

#include "util.h"

/* A model whose scheme is malformed can still be inspected, and is then most in need of it. */
static ztfs_model *dequantize_or_warn(ztfs_model *model)
{
    ztfs_model *dequantized;
    ztfs_error error;
    if (ztfs_dequantize(&dequantized, model, &error)) {
        cli_warn("%s; reading the stored numbers instead", error.message);
        return ztfs_retain(model);
    }
    cli_print_notes(dequantized, ztfs_model_info(model)->note_count);
    return dequantized;
}

bool weights_open(struct weights *out, const char *path, const struct fs_options *options,
                  bool dequantize)
{
    *out = (struct weights){.model = cli_open(path, options)};
    if (!out->model)
        return false;
    out->dequantized = dequantize ? dequantize_or_warn(out->model) : ztfs_retain(out->model);
    const ztfs_info *stored = ztfs_model_info(out->model),
                    *real = ztfs_model_info(out->dequantized);
    out->list = calloc(stored->object_count + real->object_count + 1, sizeof *out->list);
    if (!out->list) {
        cli_warn("out of memory");
        return false;
    }
    for (size_t i = 0, j = 0; i < stored->object_count || j < real->object_count;) {
        int order = i == stored->object_count ? 1
                    : j == real->object_count
                        ? -1
                        : strcmp(stored->objects[i]->name, real->objects[j]->name);
        struct weight *weight = &out->list[out->count++];
        weight->stored = order <= 0 ? stored->objects[i++] : NULL;
        weight->real = order >= 0 ? real->objects[j++] : NULL;
        /* Blocks hold their own scales, and are quicker to compare as they are. */
        if (order == 0 && strcmp(weight->stored->layout, "dense") != 0 &&
            ztfs_has_values(weight->stored))
            weight->real = weight->stored;
    }
    return true;
}

void weights_close(struct weights *weights)
{
    free(weights->list);
    ztfs_close(weights->dequantized);
    ztfs_close(weights->model);
}

const ztfs_object *weight_shown(const struct weight *weight)
{
    return weight->stored ? weight->stored : weight->real;
}

const ztfs_object *weight_values(const struct weight *weight)
{
    return weight->real ? weight->real : weight->stored;
}

const char *weight_type(char out[TYPE_TEXT_SIZE], const struct weight *weight)
{
    return weight->stored ? type_text(out, weight->stored) : "packed";
}

void weight_evict(const struct weight *weight)
{
    const ztfs_object *object = weight_values(weight);
    for (size_t i = 0; i < object->part_count; i++)
        ztfs_advise(&object->parts[i], 0, object->parts[i].nbytes, ZTFS_EVICT_MAP);
}
