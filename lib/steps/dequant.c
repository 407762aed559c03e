/* dequant=TYPE: GGUF blocks as dense floats. */
#include "model/model.h"
#include "numeric/codec.h"

#include "model/types.h"
#include "step.h"

#include <stdio.h>

/* Enough for every ggml type; a .zt may invent any number more. */
#define VERBATIM_NOTES_MAX 32

/* The tensors of one layout that stay as they are. */
struct verbatim {
    const ztfs_object *first;
    size_t count;
};

static bool parse_type(ztfs_dtype *out, const char *value)
{
    return dtype_parse(out, bytes_of(value)) &&
           (*out == ZTFS_F32 || *out == ZTFS_F16 || *out == ZTFS_BF16);
}

static int check(const char *value, ztfs_error *error)
{
    ztfs_dtype dtype;
    return parse_type(&dtype, value) ? 0 : fail(error, EINVAL, "it takes none, f32, f16 or bf16");
}

static int add_dequantized(ztfs_model *model, const ztfs_object *object, const struct codec *codec,
                           ztfs_dtype dtype, ztfs_error *error)
{
    ztfs_storage *decoded =
        storage_decoded(model, object->parts->storage, codec, dtype, elements_of(object), error);
    if (!decoded)
        return fail_within(error, "'%s'", object->name);
    return model_add_floats(model, object, codec_named(ztfs_dtype_name(dtype)), decoded, error);
}

static void count_verbatim(struct verbatim kinds[VERBATIM_NOTES_MAX], const ztfs_object *object)
{
    for (size_t i = 0; i < VERBATIM_NOTES_MAX; i++) {
        if (!kinds[i].first)
            kinds[i].first = object;
        if (strcmp(kinds[i].first->layout, object->layout) == 0) {
            kinds[i].count++;
            return;
        }
    }
}

static int note_verbatim(ztfs_model *model, const struct verbatim *kind, ztfs_error *error)
{
    char others[48] = "";
    if (kind->count > 1)
        snprintf(others, sizeof others, " and %zu more", kind->count - 1);
    return model_note(model, error, "-o dequant cannot decode %s; left verbatim: '%s'%s",
                      kind->first->layout, kind->first->name, others);
}

static int apply(ztfs_model *model, const ztfs_step *given, size_t count, ztfs_error *error)
{
    (void)count;
    ztfs_dtype dtype = ZTFS_F32;
    parse_type(&dtype, given->value);
    const ztfs_info *source = &model->parent->info;
    struct verbatim kinds[VERBATIM_NOTES_MAX] = {0};
    for (size_t i = 0; i < source->object_count; i++) {
        const ztfs_object *object = source->objects[i];
        const struct codec *codec = codec_of_blocks(object);
        if (codec ? add_dequantized(model, object, codec, dtype, error)
                  : model_add_object(model, object, error))
            return -1;
        if (!codec && holds_blocks(object))
            count_verbatim(kinds, object);
    }
    for (size_t i = 0; i < VERBATIM_NOTES_MAX && kinds[i].first; i++)
        if (note_verbatim(model, &kinds[i], error))
            return -1;
    return 0;
}

DEFINE_STEP(.name = "dequant", .argument = "TYPE", .help = "show GGUF blocks as f32, f16 or bf16",
            .repeats = STEP_LAST_WINS, .neutral = "none", .check = check, .apply = apply)
