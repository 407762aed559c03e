#include "llama.h"

#include "cast.h"
#include "encoding/cbor.h"
#include "model/llama_types.h"

/* ---- general.file_type --------------------------------------------------------------------- */

/* Its values, by the type that most weights have. */
static const struct file_type {
    const char *type;
    unsigned number;
} file_types[] = {
    {"f32", 0},   {"f16", 1},     {"q4_0", 2},    {"q4_1", 3},  {"q8_0", 7},
    {"q5_0", 8},  {"q5_1", 9},    {"q3_k", 11},   {"q4_k", 14}, {"q5_k", 16},
    {"q6_k", 18}, {"iq4_nl", 25}, {"iq4_xs", 30}, {"bf16", 32}, {"mxfp4", 38},
};

int llama_set_file_type(ztfs_model *model, uint64_t file_type, ztfs_error *error)
{
    AUTO_BUFFER struct buffer map = {0};
    cbor_put_string(&map, "general.file_type");
    cbor_put_uint(&map, file_type);
    cbor_end_map(&map, 0);
    if (map.failed)
        return fail_memory(error);
    if (model_merge_attributes(model, buffer_bytes(&map), error))
        return -1;
    return model_keep_state(model, file_types, model, error);
}

/* That of the type with the most elements, if it has more than this share of them. Or NULL. */
static const struct file_type *prevailing(const ztfs_info *info, double share)
{
    double elements[COUNT_OF(file_types)] = {0}, total = 0;
    for (size_t i = 0; i < info->object_count; i++) {
        const struct codec *codec = codec_of(info->objects[i]);
        double count = (double)elements_of(info->objects[i]);
        total += count;
        for (size_t k = 0; codec && k < COUNT_OF(file_types); k++)
            elements[k] += same_text(codec_name(codec), file_types[k].type) ? count : 0;
    }
    size_t most = 0;
    for (size_t k = 1; k < COUNT_OF(file_types); k++)
        most = elements[k] > elements[most] ? k : most;
    return elements[most] > total * share ? &file_types[most] : NULL;
}

unsigned llama_file_type_of(const ztfs_model *model)
{
    const struct file_type *type = prevailing(&model->info, 0);
    return type ? type->number : 0;
}

/* Whether a step after `earlier` has computed a tensor of this type. Choosing some does not. */
static bool has_computed(const ztfs_model *model, const ztfs_model *earlier, const char *type)
{
    const struct codec *codec = codec_named(type);
    for (size_t i = 0; i < model->info.object_count; i++) {
        const ztfs_object *object = model->info.objects[i];
        if (codec_of(object) == codec)
            for (const ztfs_model *layer = model; layer != earlier; layer = layer->parent)
                if (object->parts->storage->model == layer)
                    return true;
    }
    return false;
}

/* What the key should say instead, or NULL. */
static const struct file_type *truer_file_type(const ztfs_model *model)
{
    uint64_t stated;
    if (!cbor_uint(cbor_get(model->info.attributes, "general.file_type"), &stated))
        return NULL;
    const ztfs_model *stating = model;
    while (stating->parent && !model_state(stating, file_types))
        stating = stating->parent;
    const struct file_type *now = prevailing(&model->info, 0.5);
    bool changed = now && now->number != stated && now != prevailing(&stating->info, 0.5) &&
                   has_computed(model, stating, now->type);
    return changed ? now : NULL;
}

/* ---- The tensors --------------------------------------------------------------------------- */

/* The type that the tensor should have instead, or NULL. */
static const struct codec *missed_type(const ztfs_model *model, const ztfs_object *object)
{
    const char *required = codec_of(object) ? llama_required_type(object) : NULL;
    if (!required || codec_named(required) == codec_of(object))
        return NULL;
    /* A row that was sliced out of a matrix is no norm. */
    const ztfs_object *whole = ztfs_find(model->stored, object->name);
    return whole && !llama_required_type(whole) ? NULL : codec_named(required);
}

static int conform(ztfs_model *model, bool retype, const struct file_type *file_type,
                   ztfs_error *error)
{
    const ztfs_info *before = &model->parent->info;
    for (size_t i = 0; i < before->object_count; i++) {
        const ztfs_object *object = before->objects[i];
        const struct codec *codec = retype ? missed_type(model, object) : NULL;
        if (codec ? step_add_cast(model, object, codec, (struct encoding_hints){0}, error)
                  : model_add_object(model, object, error))
            return -1;
    }
    if (file_type && (llama_set_file_type(model, file_type->number, error) ||
                      model_note(model, error, "general.file_type now says %s", file_type->type)))
        return -1;
    return model_finish(model, error);
}

ztfs_model *llama_conform(ztfs_model *model, ztfs_error *error)
{
    bool retype = false;
    if (llama_architecture(model).size > 0)
        for (size_t i = 0; i < model->info.object_count && !retype; i++)
            retype = missed_type(model, model->info.objects[i]) != NULL;
    const struct file_type *file_type = truer_file_type(model);
    if (!retype && !file_type)
        return ztfs_retain(model);

    ztfs_model *conforming = model_derive(model, error);
    if (conforming && conform(conforming, retype, file_type, error)) {
        ztfs_error_prefix(error, "%s", model->stored->files[0].file->path);
        ztfs_close(conforming);
        return NULL;
    }
    return conforming;
}
