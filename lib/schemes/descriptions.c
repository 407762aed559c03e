/* Where a model describes its quantization: in config.json, in older files, and in attributes. */
#include "families/family.h"
#include "model/attributes.h"
#include "model/config.h"
#include "numeric/floats.h"
#include "schemes.h"
#include "signs.h"

#define COMFY_ATTRIBUTE "_quantization_metadata"
#define SECTION_DEPTH_MAX 3 /* as in thinker_config.text_config */

struct description {
    const char *name;
    enum method usual;
};

/* In the order of asking. MLX writes its key, and a copy under the next. */
static const struct description keys[] = {
    {"quantization", METHOD_MLX},
    {"quantization_config", METHOD_UNSTATED},
    {"compression_config", METHOD_COMPRESSED},
};

static const struct description files[] = {
    {"quantize_config.json", METHOD_GPTQ},
    {"quant_config.json", METHOD_AWQ},
    {"hf_quant_config.json", METHOD_MODELOPT},
    {"quantization_config.json", METHOD_UNSTATED},
};

typedef int key_visitor(void *context, const char *path, json_t *value, enum method usual,
                        ztfs_error *error);

/* Visits each description in a section, whose `prefix` is empty or ends in a dot, and below it. */
static int visit_keys(json_t *section, const char *prefix, unsigned depth, key_visitor *visit,
                      void *context, ztfs_error *error)
{
    for (const struct description *key = keys; key < keys + COUNT_OF(keys); key++) {
        json_t *value = json_object_get(section, key->name);
        if (!value || json_is_null(value) ||
            (key->usual == METHOD_MLX && !json_object_get(value, "bits")))
            continue;
        AUTO_FREE char *path = text_format("%s%s", prefix, key->name);
        if (path ? visit(context, path, value, key->usual, error) : fail_memory(error))
            return -1;
    }
    const char *name;
    json_t *inner;
    json_object_foreach(section, name, inner)
    {
        if (depth == SECTION_DEPTH_MAX || !json_is_object(inner) || strstr(name, "quantization") ||
            strstr(name, "compression"))
            continue;
        AUTO_FREE char *path = text_format("%s%s.", prefix, name);
        if (path ? visit_keys(inner, path, depth + 1, visit, context, error) : fail_memory(error))
            return -1;
    }
    return 0;
}

/* ---- Reading ------------------------------------------------------------------------------- */

/* The first description counts, but any of them may have a key that is not known. */
static int read_description(void *context, const char *where, json_t *value, enum method usual,
                            ztfs_error *error)
{
    struct quantization *out = context, later = {0};
    if (quantization_parse(out->stated ? &later : out, value, usual ? usual : out->method, error))
        return fail_within(error, "%.200s", where);
    if (!out->stated && out->method)
        out->stated = json_incref(value);
    return 0;
}

static int read_comfy_layers(struct quantization *out, const ztfs_model *owner, ztfs_error *error)
{
    ztfs_bytes text;
    json_auto_t *root = NULL;
    if (!cbor_text(cbor_get(owner->info.attributes, COMFY_ATTRIBUTE), &text))
        return 0;
    if (json_parse(&root, text, error) || check_keys(root, "format_version layers", error))
        return -1;
    out->comfy_layers = json_incref(json_object_get(root, "layers"));
    return json_is_object(out->comfy_layers) ? 0 : fail(error, EINVAL, "layers must be an object");
}

static const struct family *find_transposing(json_t *config)
{
    const struct family *family = family_of(config);
    const char *key;
    json_t *section;
    json_object_foreach(config, key, section)
    {
        if ((!family || !family->transposed) && json_object_get(section, "model_type"))
            family = family_of(section);
    }
    return family && family->transposed ? family : NULL;
}

int quantization_read(struct quantization *out, ztfs_model *model, const ztfs_model *owner,
                      ztfs_error *error)
{
    const struct packings *packings = model_packings(owner, error);
    if (!packings)
        return -1;
    if (read_comfy_layers(out, owner, error))
        return fail_within(error, COMFY_ATTRIBUTE);
    if (same_text(owner->info.format, "gguf"))
        return 0;
    /* A configuration that cannot be parsed is no obstacle to a model that shows no packing. */
    if (model_config(&out->config, model, owner, error))
        return error->code == EINVAL && packings->count == 0 ? 0 : -1;
    if (visit_keys(out->config, "", 0, read_description, out, error))
        return fail_within(error, CONFIG_NAME);
    out->transposing = find_transposing(out->config);
    for (size_t i = 0; (out->method || packings->count > 0) && i < COUNT_OF(files); i++) {
        json_auto_t *root = NULL;
        if (side_file_json(&root, model, owner, files[i].name, error) ||
            (root && read_description(out, files[i].name, root, files[i].usual, error)))
            return -1;
    }
    return 0;
}

void quantization_free(struct quantization *quantization)
{
    json_decref(quantization->config);
    json_decref(quantization->stated);
    json_decref(quantization->comfy_layers);
    *quantization = (struct quantization){0};
}

/* ---- Accounting for the other tensors ------------------------------------------------------ */

bool quantization_owns(const struct quantization *quantization, const ztfs_object *object)
{
    /* The attention's cache may be quantized too. */
    static const char *const endings[] = {".q_scale",     ".k_scale",    ".v_scale",
                                          ".kv_scale",    ".prob_scale", ".k_zero_point",
                                          ".v_zero_point"};
    for (size_t i = 0; quantization->method && i < COUNT_OF(endings); i++)
        if (text_ends_with(object->name, endings[i]))
            return true;
    return text_ends_with(object->name, "scaled_fp8") || /* ComfyUI's flag */
           (quantization->method == METHOD_AWQ && is_activation_divisor(object->name));
}

int quantization_check(struct quantization *out, ztfs_model *model, const ztfs_model *owner,
                       ztfs_error *error)
{
    if (quantization_read(out, model, owner, error))
        return -1;
    const struct packings *packings = owner->packings;
    for (size_t i = 0; (out->method || out->comfy_layers) && i < owner->info.object_count; i++) {
        const ztfs_object *object = owner->info.objects[i];
        if ((packings->count > 0 && packings->of_object[i]) || !looks_quantized(object) ||
            quantization_owns(out, object))
            continue;
        /* ComfyUI takes FP8 without a scale as it is. */
        if (out->method || !codec_of(object))
            return fail(error, ENOTSUP,
                        "the model is quantized, but '%.200s' is no part of a weight that ztfs "
                        "knows; its scales or its codes may be missing",
                        object->name);
    }
    return 0;
}

/* ---- Removing ------------------------------------------------------------------------------ */

static int remove_key(void *model, const char *path, json_t *value, enum method usual,
                      ztfs_error *error)
{
    (void)value, (void)usual;
    return config_set(model, path, NULL, error);
}

int quantization_remove(ztfs_model *model, const struct quantization *quantization,
                        ztfs_error *error)
{
    if (quantization->comfy_layers && model_drop_attributes(model, COMFY_ATTRIBUTE, error))
        return -1;
    if (!quantization->method)
        return 0;
    for (const struct description *file = files; file < files + COUNT_OF(files); file++) {
        ztfs_storage *content;
        if (side_file_open(&content, model, model, file->name, error) ||
            (content && side_file_put(model, file->name, NULL, error)))
            return -1;
    }
    return visit_keys(quantization->config, "", 0, remove_key, model, error);
}
