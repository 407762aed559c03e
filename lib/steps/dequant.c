/* dequant=TYPE: GGUF blocks as dense floats. */
#include "model/model.h"
#include "numeric/codec.h"

#include "model/types.h"
#include "step.h"

/* Enough for every ggml type; a .zt may invent any number more. */
#define VERBATIM_NOTES_MAX 32

/* The tensors of one layout that stay as they are. */
struct verbatim {
    const char *layout;
    struct tally tensors;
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
    for (size_t i = 0; i < VERBATIM_NOTES_MAX && kinds[i].layout; i++)
        if (tally_note(&kinds[i].tensors, model, error,
                       "-o dequant cannot decode %s; left verbatim", kinds[i].layout))
            return -1;
    return 0;
}

DEFINE_STEP(.name = "dequant", .argument = "TYPE", .help = "show GGUF blocks as f32, f16 or bf16",
            .repeats = STEP_LAST_WINS, .neutral = "none", .check = check, .apply = apply)
