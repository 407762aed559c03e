/* dequant=TYPE: GGUF blocks, and weights that are packed over several tensors, as dense floats. */
#include "model/model.h"
#include "numeric/codec.h"

#include "model/types.h"
#include "schemes/schemes.h"
#include "step.h"

/* Enough for every ggml type; a .zt may invent any number more. */
#define VERBATIM_NOTES_MAX 32

/* The tensors of one layout that stay as they are. */
struct verbatim {
    const char *layout;
    struct tally tensors;
};

static int parse(void *parsed, const char *value, ztfs_error *error)
{
    ztfs_dtype *dtype = parsed;
    if (dtype_parse(dtype, bytes_of(value)) &&
        (*dtype == ZTFS_F32 || *dtype == ZTFS_F16 || *dtype == ZTFS_BF16))
        return 0;
    return fail(error, EINVAL, "it takes none, f32, f16 or bf16");
}

static int add_dequantized(ztfs_model *model, const ztfs_object *object, const struct codec *codec,
                           ztfs_dtype dtype, ztfs_error *error)
{
    const struct codec *target = codec_named(ztfs_dtype_name(dtype));
    ztfs_storage *values = step_unrounded(object);
    if (values)
        return step_add_values_as(model, object, values, target, NULL, error);
    if (!(values = storage_values(model, object, error)))
        return -1;
    ztfs_storage *decoded =
        storage_decoded(model, object->parts->storage, codec, dtype, elements_of(object), error);
    return decoded ? step_add_values_as(model, object, values, target, decoded, error) : -1;
}

static void count_verbatim(struct verbatim kinds[VERBATIM_NOTES_MAX], const ztfs_object *object)
{
    for (size_t i = 0; i < VERBATIM_NOTES_MAX; i++) {
        if (!kinds[i].layout)
            kinds[i].layout = object->layout;
        if (strcmp(kinds[i].layout, object->layout) == 0) {
            tally_add(&kinds[i].tensors, object->name);
            return;
        }
    }
}

/* ---- The configuration --------------------------------------------------------------------- */

/* Where a scheme is described, in the order of asking. Older quantizers had their own files. */
static const struct description {
    const char *file, *key, *inner_key;
    enum method usual;
} descriptions[] = {
    {"config.json", "quantization_config", NULL, METHOD_UNSTATED},
    {"config.json", "text_config", "quantization_config", METHOD_UNSTATED},
    {"config.json", "compression_config", NULL, METHOD_COMPRESSED},
    {"quantize_config.json", NULL, NULL, METHOD_GPTQ},
    {"quant_config.json", NULL, NULL, METHOD_AWQ},
    {"hf_quant_config.json", NULL, NULL, METHOD_MODELOPT},
};

static int forget_quantization(ztfs_model *model, ztfs_error *error)
{
    for (const struct description *at = descriptions; at < descriptions + COUNT_OF(descriptions);
         at++) {
        const char *key = at->inner_key ? "text_config.quantization_config" : at->key;
        if (key ? config_set(model, key, NULL, error) : side_file_put(model, at->file, NULL, error))
            return -1;
    }
    return 0;
}

/* Leaves `out` as it is if `owner` describes no scheme. */
static int read_quantization(struct quantization *out, ztfs_model *model, const ztfs_model *owner,
                             ztfs_error *error)
{
    json_auto_t *root = NULL;
    for (const struct description *at = descriptions; at < descriptions + COUNT_OF(descriptions);
         at++) {
        if (at == descriptions || strcmp(at->file, at[-1].file) != 0) {
            json_decref(root);
            if (side_file_json(&root, model, owner, at->file, error))
                return -1;
        }
        const json_t *config = at->key ? json_object_get(root, at->key) : root;
        if (at->inner_key)
            config = json_object_get(config, at->inner_key);
        if (!config || json_is_null(config))
            continue;
        if (quantization_parse(out, config, at->usual, error))
            return fail_within(error, "%s%s%s", at->file, at->key ? ": " : "",
                               at->key ? at->key : "");
        out->transposes = same_text(json_string_value(json_object_get(root, "model_type")), "gpt2");
        return 0;
    }
    return 0;
}

/* ---- Packed weights ------------------------------------------------------------------------ */

struct unpacking {
    ztfs_model *model;
    const struct codec *target;
    struct quantization quantization;
    const ztfs_model *donor; /* the latest model whose weights add= brought, and its scheme */
    struct quantization of_donor;
    bool *gone; /* for each of the parent's objects */
    size_t unpacked;
    struct tally unknown, unscaled;
    ztfs_error first_unknown;
};

/* The model of an earlier step that the object came from, or NULL. */
static const ztfs_model *donor_of(const ztfs_model *model, const ztfs_object *object)
{
    const ztfs_model *origin = model_base(object->parts->storage->model);
    for (; model; model = model->parent)
        for (const ztfs_model *input = model->inputs; input; input = input->next_input)
            if (model_base(input) == origin)
                return input;
    return NULL;
}

/* An added weight follows its own model's configuration, if that has one. NULL on failure. */
static const struct quantization *scheme_of(struct unpacking *unpacking, const ztfs_object *codes,
                                            ztfs_error *error)
{
    const ztfs_model *donor = donor_of(unpacking->model, codes);
    if (!donor)
        return &unpacking->quantization;
    if (donor != unpacking->donor) {
        unpacking->of_donor = unpacking->quantization;
        if (read_quantization(&unpacking->of_donor, unpacking->model, donor, error))
            return NULL;
        unpacking->donor = donor;
    }
    return &unpacking->of_donor;
}

static int add_unpacked(struct unpacking *unpacking, const struct packed *packed, ztfs_error *error)
{
    /* These serve only to compute with the codes. */
    static const char *const extras[] = {
        ".input_scale",   ".input_zero_point", ".input_global_scale", ".input_scale_ub",
        ".output_scale",  ".activation_scale", ".scale_input",        ".qscale_act",
        ".weight_format", ".comfy_quant",      "_activation_scale",   "_input_scale"};
    ztfs_model *model = unpacking->model;
    struct real_weight weight;
    const struct quantization *quantization = scheme_of(unpacking, packed->codes, error);
    if (!quantization || scheme_unpack(&weight, model, packed, quantization, error))
        return -1;
    const ztfs_object *plain = packed_sibling(packed, packed->plain_ending);
    if (plain && plain != packed->codes)
        return fail(error, EINVAL, "'%.200s' exists too", plain->name);
    AUTO_FREE char *name =
        text_format("%.*s%s", (int)packed->stem_length, packed->codes->name, packed->plain_ending);
    ztfs_object like = {.name = name,
                        .shape = weight.shape,
                        .rank = weight.rank,
                        .attributes = packed->codes->attributes};
    if (!name || !model_keep_text(model, &like.name))
        return fail_memory(error);

    for (size_t i = 0; i < weight.part_count; i++)
        unpacking->gone[packed_index_of(packed, weight.parts[i])] = true;
    for (size_t i = 0; packed->kin_count > weight.part_count && i < COUNT_OF(extras); i++) {
        const ztfs_object *extra = packed_sibling(packed, extras[i]);
        if (extra)
            unpacking->gone[packed_index_of(packed, extra)] = true;
    }
    unpacking->unpacked++;
    return step_add_values_as(model, &like, weight.values, unpacking->target, NULL, error);
}

/* A tensor that no scheme has claimed may look like codes all the same. */
static int check_unclaimed(struct unpacking *unpacking, const ztfs_object *object,
                           ztfs_error *error)
{
    if (!is_dense(object) || (codec_of(object) && !object->parts->type))
        return 0;
    bool is_named_so =
        text_ends_with(object->name, ".weight") || text_ends_with(object->name, "blocks");
    if (codec_of(object) ? !strstr(object->name, "scale")
                         : is_named_so && unpacking->quantization.method)
        tally_add(&unpacking->unscaled, object->name);
    return packed_refuse_parted(unpacking->model->parent, object, error);
}

static int unpack_weights(struct unpacking *unpacking, ztfs_error *error)
{
    const ztfs_model *parent = unpacking->model->parent;
    ztfs_error unread; /* a broken configuration is no obstacle until a weight needs it */
    bool configured =
        read_quantization(&unpacking->quantization, unpacking->model, parent, &unread) == 0;
    for (size_t i = 0; i < parent->info.object_count; i++) {
        const ztfs_object *object = parent->info.objects[i];
        struct packed packed;
        if (!packed_find(&packed, parent, object)) {
            if (check_unclaimed(unpacking, object, error))
                return -1;
        } else if (!configured) {
            *error = unread;
            return -1;
        } else if (add_unpacked(unpacking, &packed, error)) {
            if (error->code != ENOTSUP)
                return fail_within(error, "'%.200s'", object->name);
            if (unpacking->unknown.count == 0)
                unpacking->first_unknown = *error;
            tally_add(&unpacking->unknown, object->name);
        }
    }
    return 0;
}

/* What else tells a runtime to quantize: the scales of the attention's cache; ComfyUI's flag. */
static bool is_leftover(const ztfs_object *object, const struct quantization *quantization)
{
    static const char *const endings[] = {".q_scale",     ".k_scale",    ".v_scale",
                                          ".kv_scale",    ".prob_scale", ".k_zero_point",
                                          ".v_zero_point"};
    for (size_t i = 0; quantization->method && i < COUNT_OF(endings); i++)
        if (text_ends_with(object->name, endings[i]))
            return true;
    return text_ends_with(object->name, "scaled_fp8");
}

static int note_unpacking(const struct unpacking *unpacking, ztfs_error *error)
{
    ztfs_model *model = unpacking->model;
    if (unpacking->quantization.unknown[0] && unpacking->unknown.count == 0)
        return model_note(model, error, "-o dequant does not know %s; its weights stay as stored",
                          unpacking->quantization.unknown);
    if (tally_note(&unpacking->unknown, model, error, "-o dequant does not know %s; left as stored",
                   unpacking->first_unknown.message))
        return -1;
    return tally_note(&unpacking->unscaled, model, error,
                      "-o dequant finds no scales for some quantized tensors; left as stored");
}

/* ---- The step ------------------------------------------------------------------------------ */

static int apply(ztfs_model *model, const struct planned_step *given, ztfs_error *error)
{
    ztfs_dtype dtype = *(const ztfs_dtype *)given->parsed;
    const ztfs_info *source = &model->parent->info;
    AUTO_FREE bool *gone = calloc(source->object_count + 1, sizeof *gone);
    if (!gone)
        return fail_memory(error);
    struct unpacking unpacking = {
        .model = model, .target = codec_named(ztfs_dtype_name(dtype)), .gone = gone};
    /* A config.json beside a GGUF is not about it, but add= may have brought packed weights. */
    if ((strcmp(source->format, "gguf") != 0 || may_have_packed(model->parent)) &&
        (unpack_weights(&unpacking, error) || note_unpacking(&unpacking, error)))
        return -1;
    bool all_plain =
        unpacking.unpacked > 0 && unpacking.unknown.count + unpacking.unscaled.count == 0;
    if (all_plain && forget_quantization(model, error))
        return -1;
    bool decodes = unpacking.unpacked > 0;

    struct verbatim kinds[VERBATIM_NOTES_MAX] = {0};
    for (size_t i = 0; i < source->object_count; i++) {
        const ztfs_object *object = source->objects[i];
        if (gone[i] || (all_plain && is_leftover(object, &unpacking.quantization)))
            continue;
        const struct codec *codec = codec_of_blocks(object);
        if (codec ? add_dequantized(model, object, codec, dtype, error)
                  : model_add_object(model, object, error))
            return -1;
        decodes |= codec != NULL;
        if (!codec && holds_blocks(object))
            count_verbatim(kinds, object);
    }
    for (size_t i = 0; i < VERBATIM_NOTES_MAX && kinds[i].layout; i++)
        if (tally_note(&kinds[i].tensors, model, error,
                       "-o dequant cannot decode %s; left verbatim", kinds[i].layout))
            return -1;
    return decodes ? config_set_dtype(model, "", dtype, error) : 0;
}

DEFINE_STEP(.name = "dequant", .argument = "TYPE",
            .help = "show quantized weights as f32, f16 or bf16", .parse = parse,
            .parsed_size = sizeof(ztfs_dtype), .apply = apply)
