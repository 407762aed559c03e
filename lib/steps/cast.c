/* cast=TYPE[:GLOB]: floats in another type. Unlike other steps, it rounds for good. */
#include "cast.h"

#include "model/ggml_types.h"
#include "model/llama_types.h"

#include <strings.h>

struct cast {
    const struct codec *codec;
    const char *glob; /* NULL for every tensor */
    bool to_blocks;
};

static int parse(void *parsed, const char *value, ztfs_error *error)
{
    struct cast *out = parsed;
    static const char *const types[] = {"f32",  "f16",  "bf16", "q8_0", "q4_0", "q4_1",   "q5_0",
                                        "q5_1", "q3_k", "q4_k", "q5_k", "q6_k", "iq4_nl", "iq4_xs"};
    size_t length = strcspn(value, ":");
    *out = (struct cast){.glob = value[length] ? value + length + 1 : NULL};
    if (out->glob && !*out->glob)
        return fail(error, EINVAL, "no pattern follows the colon");
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (strlen(types[i]) == length && strncasecmp(types[i], value, length) == 0) {
            out->codec = codec_named(types[i]);
            out->to_blocks = ggml_type_by_name(bytes_of(types[i]))->layout != NULL;
            return 0;
        }
    }
    return fail(error, EINVAL,
                "it takes f32, f16, bf16, q8_0, q4_0, q4_1, q5_0, q5_1, q3_k, q4_k, q5_k, q6_k, "
                "iq4_nl or iq4_xs");
}

/* Vectors are small, and the programs that read GGUF want theirs in f32. */
static bool is_chosen(const ztfs_model *model, const struct cast *cast, const ztfs_object *object)
{
    if (cast->glob)
        return step_matches(cast->glob, object->name);
    return object->rank > 1 || (!cast->to_blocks && strcmp(model->info.format, "gguf") != 0);
}

/* Whether a model for llama.cpp would be the worse for it. */
static bool is_spared(ztfs_bytes architecture, const struct cast *cast, const ztfs_object *object)
{
    if (architecture.size == 0)
        return false;
    if (cast->to_blocks)
        return !llama_allows_blocks(architecture, object);
    const char *required = llama_required_type(object);
    return required && codec_named(required) != cast->codec;
}

int step_add_cast(ztfs_model *model, const ztfs_object *object, const struct codec *codec,
                  struct encoding_hints hints, ztfs_error *error)
{
    if (codec_of(object) == codec && !step_unrounded(object))
        return model_add_object(model, object, error);
    ztfs_storage *values = step_values(model, model->parent, object, error);
    ztfs_storage *encoded =
        values ? storage_encoded_with(model, values, codec, hints, object->name, error) : NULL;
    return encoded ? model_add_floats(model, object, codec, encoded, error) : -1;
}

ztfs_storage *step_before_cast(const ztfs_storage *bytes)
{
    const struct planned_step *maker = bytes->model->step;
    return maker && same_text(maker->name, "cast") ? bytes->inputs[0] : NULL;
}

static int apply(ztfs_model *model, const struct planned_step *given, ztfs_error *error)
{
    const struct cast cast = *(const struct cast *)given->parsed;
    const ztfs_info *source = &model->parent->info;
    ztfs_bytes architecture = llama_architecture(model);
    struct tally matched = {0}, taken = {0}, unfit = {0}, opaque = {0}, spared = {0};
    for (size_t i = 0; i < source->object_count; i++) {
        const ztfs_object *object = source->objects[i];
        struct tally *fate = NULL;
        if (is_chosen(model, &cast, object)) {
            if (step_refuse_packed(model->parent, object->name, error))
                return -1;
            tally_add(&matched, object->name);
            bool fits =
                codec_can_encode(cast.codec, object) && (object->rank > 1 || !cast.to_blocks);
            if (codec_of(object) && is_spared(architecture, &cast, object))
                fate = &spared;
            else if (codec_of(object))
                fate = fits ? &taken : &unfit;
            else if (strcmp(object->layout, "dense") != 0)
                fate = &opaque;
        }
        if (fate)
            tally_add(fate, object->name);
        if (fate == &taken
                ? step_add_cast(model, object, cast.codec, (struct encoding_hints){0}, error)
                : model_add_object(model, object, error))
            return -1;
    }

    const char *type = codec_name(cast.codec);
    if (cast.glob && matched.count == 0)
        return step_fail_unmatched(model, bytes_of(cast.glob), error);
    if (cast.glob && taken.count == 0 && spared.count > 0)
        return fail(error, EINVAL, "'%.200s' matches '%.200s', which llama.cpp needs as it is",
                    cast.glob, spared.first);
    if (cast.glob && taken.count == 0)
        return fail(error, EINVAL, "'%.200s' matches '%.200s', but no %s", cast.glob, matched.first,
                    cast.to_blocks ? "matrix of floats whose rows are whole blocks" : "floats");
    if (config_follow(model, error))
        return -1;
    if (taken.count == 0 && model_note(model, error, "-o cast=%s finds nothing to cast", type))
        return -1;
    if (tally_note(&unfit, model, error,
                   "-o cast=%s takes matrices whose rows are whole blocks, and leaves the others",
                   type))
        return -1;
    if (cast.glob &&
        tally_note(&spared, model, error, "-o cast=%s leaves what llama.cpp needs as it is", type))
        return -1;
    return tally_note(&opaque, model, error, "-o cast=%s leaves layouts that it cannot read", type);
}

DEFINE_STEP(.name = "cast", .argument = "TYPE[:GLOB]",
            .help = "round or quantize floats: bf16, f16, f32, q8_0, q4_k, ...", .parse = parse,
            .parsed_size = sizeof(struct cast), .computes = true, .apply = apply)
