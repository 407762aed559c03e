/* quant=MIX: each matrix in the type that llama-quantize would give it, or that it had before. */
#include "cast.h"
#include "encoding/cbor.h"
#include "imatrix.h"
#include "llama.h"
#include "model/ggml_types.h"
#include "model/llama_types.h"
#include "numeric/codec.h"
#include "quant_policy.h"

#include <strings.h>

/* The mix is NULL for "same". */
static int parse(void *parsed, const char *value, ztfs_error *error)
{
    const struct quant_mix **out = parsed;
    for (const struct quant_mix *mix = quant_mixes; mix->name; mix++)
        if (strcasecmp(mix->name, value) == 0)
            *out = mix;
    if (*out || strcmp(value, "same") == 0)
        return 0;
    return fail(error, EINVAL,
                "it takes q8_0, q6_k, q5_k_m, q5_k_s, q4_k_m, q4_k_s, q4_0, q3_k_m, iq4_xs, "
                "iq4_nl or same");
}

struct quantizing {
    ztfs_model *model;
    const ztfs_model *imatrix; /* or NULL */
    struct tally requantized, unweighted, microscaled;
    size_t weighted;
    bool large_blocks; /* most of the mix is meant to be blocks of 256 */
};

/* `original`, unless it is NULL, has the same type, and keeps the blocks that have not changed. */
static int add_encoded(struct quantizing *job, const ztfs_object *object, const struct codec *codec,
                       const ztfs_object *original, ztfs_error *error)
{
    /* Where a mix falls back on smaller blocks, those are searched as its own would have been. */
    struct encoding_hints hints = {.search = job->large_blocks && codec->block_elements == 32};
    if (original && holds_blocks(original) && elements_of(original) == elements_of(object))
        hints.replaced = original->parts->storage;
    if (job->imatrix && object->rank > 1) {
        if (imatrix_find(&hints, job->imatrix, object, error))
            return -1;
        job->weighted += hints.importance != NULL;
        /* llama-imatrix leaves out the embedding and the output, which lie outside the layers. */
        if (!hints.importance && strncmp(object->name, "blk.", 4) == 0)
            tally_add(&job->unweighted, object->name);
    }
    if (!original && holds_blocks(object) && codec_of(object) != codec && !step_unrounded(object))
        tally_add(&job->requantized, object->name);
    return step_add_cast(job->model, object, codec, hints, error);
}

/* ---- A mix --------------------------------------------------------------------------------- */

static int add_mix(struct quantizing *job, const struct quant_mix *mix, ztfs_error *error)
{
    const ztfs_model *parent = job->model->parent;
    AUTO_FREE const char **types = calloc(parent->info.object_count + 1, sizeof *types);
    if (!types)
        return fail_memory(error);
    if (quant_choose_types(types, parent, mix, job->imatrix != NULL, error))
        return -1;
    job->large_blocks = codec_named(mix->type)->block_elements > 32;
    size_t taken = 0;
    for (size_t i = 0; i < parent->info.object_count; i++) {
        const ztfs_object *object = parent->info.objects[i];
        const struct codec *codec = codec_of(object);
        if (types[i] && !codec && !is_dense(object))
            return fail(error, EINVAL, "'%.200s' has the layout %.200s, which ztfs cannot decode",
                        object->name, object->layout);
        bool take = types[i] && codec;
        if (take && codec == codec_named("mxfp4")) {
            tally_add(&job->microscaled, object->name);
            take = false;
        }
        taken += take;
        if (take ? add_encoded(job, object, codec_named(types[i]), NULL, error)
                 : model_add_object(job->model, object, error))
            return -1;
    }
    return taken > 0 ? 0 : model_note(job->model, error, "-o quant finds nothing to quantize");
}

/* ---- The source's types -------------------------------------------------------------------- */

/* The model beneath the steps. */
static const ztfs_model *source_of(const ztfs_model *model)
{
    while (model->parent && !model->overlay)
        model = model->parent;
    return model;
}

/* The tensor that this one is computed from, whatever its name is now, or else its namesake. */
static const ztfs_object *original_of(const ztfs_object *object, const ztfs_model *source,
                                      const struct table *by_storage)
{
    const ztfs_storage *storage = object->parts->storage;
    for (; storage; storage = storage->input_count > 0 ? storage->inputs[0] : NULL) {
        const ztfs_object *found = table_find(by_storage, key_of_number((uintptr_t)storage));
        if (found)
            return found;
    }
    return ztfs_find(source, object->name);
}

static int add_as_original(struct quantizing *job, const ztfs_object *object,
                           const ztfs_object *original, ztfs_error *error)
{
    const struct codec *codec = original ? codec_of(original) : NULL;
    if (!codec || !ggml_type_by_name(bytes_of(codec_name(codec))) ||
        (llama_required_type(object) && !holds_blocks(original)))
        return model_add_object(job->model, object, error);
    if (!codec_can_encode(codec, object) && (codec_of(object) != codec || step_unrounded(object)))
        return fail(error, EINVAL,
                    "'%.200s' has changed, and cannot be encoded as %s again; name a mix, as in "
                    "quant=q4_k_m",
                    object->name, codec_name(codec));
    return add_encoded(job, object, codec, original, error);
}

static int add_same(struct quantizing *job, ztfs_error *error)
{
    const ztfs_model *source = source_of(job->model);
    const ztfs_info *info = &job->model->parent->info;
    AUTO_FREE struct table_link *links = calloc(source->info.object_count + 1, sizeof *links);
    if (!links)
        return fail_memory(error);
    struct table by_storage = {0};
    for (size_t i = 0; i < source->info.object_count; i++) {
        const ztfs_object *object = source->info.objects[i];
        if (codec_of(object))
            table_add(&by_storage, &links[i], key_of_number((uintptr_t)object->parts->storage),
                      (void *)object);
    }
    int result = 0;
    for (size_t i = 0; i < info->object_count && result == 0; i++) {
        const ztfs_object *object = info->objects[i];
        result = add_as_original(
            job, object, codec_of(object) ? original_of(object, source, &by_storage) : NULL, error);
    }
    table_clear(&by_storage, NULL);
    return result;
}

/* ---- The step ------------------------------------------------------------------------------ */

static int put_keys(const struct quantizing *job, const struct quant_mix *mix, ztfs_error *error)
{
    AUTO_BUFFER struct buffer map = {0};
    if (mix) {
        cbor_put_string(&map, "general.quantization_version");
        cbor_put_uint(&map, 2);
    }
    if (job->imatrix)
        imatrix_put_keys(&map, job->imatrix);
    cbor_end_map(&map, 0);
    if (map.failed)
        return fail_memory(error);
    if (model_merge_attributes(job->model, buffer_bytes(&map), error))
        return -1;
    uint64_t file_type = mix ? mix->file_type : 0;
    ztfs_bytes before = cbor_get(source_of(job->model)->info.attributes, "general.file_type");
    return mix || cbor_uint(before, &file_type) ? llama_set_file_type(job->model, file_type, error)
                                                : 0;
}

static int apply(ztfs_model *model, const struct planned_step *given, ztfs_error *error)
{
    const struct quant_mix *mix = *(const struct quant_mix *const *)given->parsed;
    const struct planned_step *weighting = step_find(model, "imatrix");
    struct quantizing job = {.model = model};
    if (llama_architecture(model).size == 0)
        return fail(error, EINVAL,
                    "it needs a GGUF with a general.architecture, or a model with a config.json of "
                    "transformers; cast= quantizes any other");
    if (weighting && !(job.imatrix = imatrix_open(model, weighting, error)))
        return -1;
    if (mix ? add_mix(&job, mix, error) : add_same(&job, error))
        return -1;
    if (job.imatrix && job.weighted == 0)
        return fail(error, EINVAL, "%s is for another model: it names none of the matrices",
                    job.imatrix->info.entry);
    if (put_keys(&job, mix, error) ||
        tally_note(&job.unweighted, model, error, "the importance matrix has no entry for these") ||
        tally_note(&job.microscaled, model, error,
                   "-o quant leaves MXFP4 as it is, since another type could only lose"))
        return -1;
    return tally_note(&job.requantized, model, error,
                      "-o quant loses more from blocks than it would from the original floats");
}

DEFINE_STEP(.name = "quant", .argument = "MIX",
            .help = "quantize as llama-quantize does: q4_k_m, q8_0, iq4_xs, ..., or same",
            .parse = parse, .parsed_size = sizeof(const struct quant_mix *), .computes = true,
            .needs_gguf = true, .apply = apply)
