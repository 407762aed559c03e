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

/* ---- Packed weights ------------------------------------------------------------------------ */

struct unpacking {
    ztfs_model *model;
    const struct codec *target;
    const struct quantization *own; /* the parent's */

    /* Of the latest weight: the model that it comes from, and what that says. */
    const ztfs_model *origin;
    struct quantization *of_origin;
    bool probed;

    struct table folded; /* AWQ's divisors that are in a weight now, by their parts */
};

/* A weight that add= brought follows its own model's configuration, if that has one. */
static const struct quantization *quantization_of(struct unpacking *unpacking,
                                                  const struct packing *packing, ztfs_error *error)
{
    struct quantization *found = unpacking->of_origin;
    if (packing->origin != unpacking->origin) {
        quantization_free(found);
        if (quantization_read(found, unpacking->model, packing->origin, error))
            return NULL;
        unpacking->origin = packing->origin;
        unpacking->probed = false;
    }
    return found->method || found->comfy_layers || !unpacking->own->method ? found : unpacking->own;
}

/* Every read is checked, but a fault that the whole model has should fail the mount. */
static int probe(struct unpacking *unpacking, ztfs_storage *checked, ztfs_error *error)
{
    float first;
    if (!checked || unpacking->probed)
        return 0;
    unpacking->probed = true;
    return storage_read(checked, &first, 0, sizeof first, error);
}

static int add_unpacked(struct unpacking *unpacking, const struct packing *packing,
                        ztfs_error *error)
{
    ztfs_model *model = unpacking->model;
    const struct quantization *quantization = quantization_of(unpacking, packing, error);
    struct real_weight weight;
    if (!quantization || scheme_unpack(&weight, model, packing, quantization, error) ||
        probe(unpacking, weight.checked, error))
        return -1;
    if (weight.divisors) {
        struct table_link *link = model_alloc(model, 1, sizeof *link);
        if (!link)
            return fail_memory(error);
        table_add(&unpacking->folded, link, key_of_number((uintptr_t)weight.divisors->parts), link);
    }
    AUTO_FREE char *name = text_format("%.*s%s", (int)packing->stem_length, packing->codes->name,
                                       packing->plain_ending);
    ztfs_object like = {.name = name,
                        .shape = weight.shape,
                        .rank = weight.rank,
                        .attributes = packing->codes->attributes};
    if (!name || !model_keep_text(model, &like.name))
        return fail_memory(error);
    return step_add_values_as(model, &like, weight.values, unpacking->target, NULL, error);
}

static int add_all_unpacked(struct unpacking *unpacking, const struct packings *packings,
                            ztfs_error *error)
{
    for (size_t i = 0; i < packings->count; i++)
        if (add_unpacked(unpacking, &packings->list[i], error))
            return fail_within(error, "'%.200s'", packings->list[i].codes->name);
    return 0;
}

/* ---- The step ------------------------------------------------------------------------------ */

/* Adds what is in no packing, and counts the tensors of blocks that it decodes. */
static int add_others(size_t *decoded, const struct unpacking *unpacking, ztfs_dtype dtype,
                      ztfs_error *error)
{
    ztfs_model *model = unpacking->model;
    const ztfs_info *source = &model->parent->info;
    const struct packings *packings = model->parent->packings;
    struct verbatim kinds[VERBATIM_NOTES_MAX] = {0};
    for (size_t i = 0; i < source->object_count; i++) {
        const ztfs_object *object = source->objects[i];
        if ((packings->count > 0 && packings->of_object[i]) ||
            table_find(&unpacking->folded, key_of_number((uintptr_t)object->parts)))
            continue;
        if (is_activation_divisor(object->name) && unpacking->own->method)
            return fail(error, ENOTSUP, "'%.200s' divides the inputs of no weight that ztfs knows",
                        object->name);
        if (quantization_owns(unpacking->own, object))
            continue;
        const struct codec *codec = codec_of_blocks(object);
        if (codec ? add_dequantized(model, object, codec, dtype, error)
                  : model_add_object(model, object, error))
            return -1;
        *decoded += codec != NULL;
        if (!codec && holds_blocks(object))
            count_verbatim(kinds, object);
    }
    for (size_t i = 0; i < VERBATIM_NOTES_MAX && kinds[i].layout; i++)
        if (tally_note(&kinds[i].tensors, model, error,
                       "-o dequant cannot decode %s; left verbatim", kinds[i].layout))
            return -1;
    return 0;
}

/* All is decoded or it fails, so nothing is left for a quantization_config to describe. */
static int dequantize(ztfs_model *model, ztfs_dtype dtype, bool edits_config, ztfs_error *error)
{
    AUTO_QUANTIZATION struct quantization own = {0}, of_origin = {0};
    if (quantization_check(&own, model, model->parent, error))
        return -1;
    const struct packings *packings = model->parent->packings;
    struct unpacking unpacking = {.model = model,
                                  .target = codec_named(ztfs_dtype_name(dtype)),
                                  .own = &own,
                                  .of_origin = &of_origin};
    size_t decoded = packings->count;
    bool failed = add_all_unpacked(&unpacking, packings, error) ||
                  add_others(&decoded, &unpacking, dtype, error);
    table_clear(&unpacking.folded, NULL);
    if (failed || model_clear_packings(model, error) ||
        (own.method && step_restore_experts(model, own.config, unpacking.target, error)))
        return -1;
    if (!edits_config)
        return 0;
    if (quantization_remove(model, &own, error))
        return -1;
    return decoded > 0 ? config_set_dtype(model, "", dtype, error) : 0;
}

ztfs_model *step_dequantized(ztfs_model *parent, ztfs_dtype dtype, ztfs_error *error)
{
    ztfs_model *model = model_derive(parent, error);
    if (model && dequantize(model, dtype, false, error) == 0 && model_finish(model, error) == 0)
        return model;
    ztfs_error_prefix(error, "%s: -o dequant", parent->info.entry);
    ztfs_close(model);
    return NULL;
}

static int apply(ztfs_model *model, const struct planned_step *given, ztfs_error *error)
{
    return dequantize(model, *(const ztfs_dtype *)given->parsed, true, error);
}

DEFINE_STEP(.name = "dequant", .argument = "TYPE",
            .help = "show quantized weights as f32, f16 or bf16", .parse = parse,
            .parsed_size = sizeof(ztfs_dtype), .apply = apply)
