/* Passing values from step to step in f32, so that they are rounded only once. */
#include "model/ggml_types.h"
#include "model/types.h"
#include "step.h"

/* Its input is the rounded bytes, which it passes on. */
struct provisional {
    ztfs_storage storage;
    ztfs_storage *unrounded;
    bool widened; /* from a type that would have lost the change */
};

static int read_rounded(ztfs_storage *storage, void *out, uint64_t offset, size_t length,
                        ztfs_error *error)
{
    return storage_read(storage->inner, out, offset, length, error);
}

static const struct storage_ops provisional_ops = {.read = read_rounded,
                                                   .same = storage_has_no_parameters};

ztfs_storage *step_unrounded(const ztfs_object *object)
{
    const ztfs_storage *storage = object->part_count == 1 ? object->parts->storage : NULL;
    return storage && storage->ops == &provisional_ops
               ? ((const struct provisional *)storage)->unrounded
               : NULL;
}

ztfs_storage *step_values(ztfs_model *model, const ztfs_model *owner, const ztfs_object *object,
                          ztfs_error *error)
{
    if (step_refuse_packed(owner, object->name, error))
        return NULL;
    ztfs_storage *unrounded = step_unrounded(object);
    return unrounded ? unrounded : storage_values(model, object, error);
}

static bool is_widened(const ztfs_object *object)
{
    return step_unrounded(object) && ((const struct provisional *)object->parts->storage)->widened;
}

static int add_provisional(ztfs_model *model, const ztfs_object *like, ztfs_storage *values,
                           const struct codec *codec, ztfs_storage *rounded, bool widened,
                           ztfs_error *error)
{
    if (!rounded && !codec_can_encode(codec, like))
        return fail(error, EINVAL, "'%.200s' cannot be stored as %s; put cast=f16 first",
                    like->name, codec_name(codec));
    if (!rounded && !(rounded = storage_encoded(model, values, codec, like->name, error)))
        return -1;
    struct provisional *provisional =
        storage_new(model, sizeof *provisional, &provisional_ops, rounded, rounded->size, error);
    if (!provisional)
        return -1;
    provisional->unrounded = values;
    provisional->widened = widened;
    return model_add_floats(model, like, codec, &provisional->storage, error);
}

int step_add_values_as(ztfs_model *model, const ztfs_object *like, ztfs_storage *values,
                       const struct codec *codec, ztfs_storage *rounded, ztfs_error *error)
{
    return add_provisional(model, like, values, codec, rounded, false, error);
}

/* A change is usually smaller than one step of FP8, so rounding back would undo most of it. */
int step_add_values(ztfs_model *model, const ztfs_object *like, ztfs_storage *values,
                    ztfs_error *error)
{
    bool is_narrow = is_dense(like) && like->parts->type;
    const struct codec *codec = ggml_type_by_layout(like->layout) ? codec_named("q8_0")
                                : is_narrow                       ? codec_named("bf16")
                                                                  : codec_of(like);
    return add_provisional(model, like, values, codec, NULL, is_narrow || is_widened(like), error);
}

static bool find_grain(struct grain *out, const ztfs_object *object)
{
    const struct ggml_type *blocks = ggml_type_by_layout(object->layout);
    if (object->part_count != 1 || (!blocks && strcmp(object->layout, "dense") != 0))
        return false;
    const struct logical_type *type = logical_type_find(object->parts->type);
    if (blocks)
        *out = (struct grain){blocks->elems_per_block, blocks->block_bytes};
    else if (type)
        *out = (struct grain){divide_up(8, type->bits), divide_up(type->bits, 8)};
    else
        *out = (struct grain){1, ztfs_dtype_width(object->parts->dtype)};
    return blocks || type || !object->parts->type;
}

int step_add_rearranged(ztfs_model *model, const ztfs_object *like, rearranger *rearrange,
                        const void *context, ztfs_error *error)
{
    struct grain grain = {1, sizeof(float)};
    ztfs_storage *unrounded = step_unrounded(like);
    if (!unrounded && !find_grain(&grain, like))
        return fail(error, EINVAL, "'%.200s' is neither dense nor made of known blocks",
                    like->name);
    ztfs_storage *storage =
        rearrange(model, unrounded ? unrounded : like->parts->storage, grain, context, error);
    if (!storage)
        return fail_within(error, "'%.200s'", like->name);
    if (unrounded) {
        const struct ggml_type *blocks = ggml_type_by_layout(like->layout);
        const struct codec *codec = blocks ? codec_named(blocks->name) : codec_of(like);
        return add_provisional(model, like, storage, codec, NULL, is_widened(like), error);
    }
    struct tensor tensor = {
        .name = bytes_of(like->name),
        .shape = like->shape,
        .rank = like->rank,
        .dtype = like->parts->dtype,
        .type = like->parts->type,
        .layout = strcmp(like->layout, "dense") == 0 ? NULL : like->layout,
        .attributes = like->attributes,
        .storage = storage,
    };
    return model_add_tensor(model, &tensor, error);
}

int step_note_roundings(ztfs_model *model, ztfs_error *error)
{
    struct tally blocks = {0}, doubles = {0}, widened = {0};
    for (size_t i = 0; i < model->info.object_count; i++) {
        const ztfs_object *object = model->info.objects[i];
        if (step_unrounded(object) && ggml_type_by_layout(object->layout))
            tally_add(&blocks, object->name);
        else if (step_unrounded(object) && object->parts->dtype == ZTFS_F64)
            tally_add(&doubles, object->name);
        else if (is_widened(object))
            tally_add(&widened, object->name);
    }
    if (tally_note(&blocks, model, error,
                   "what is computed from GGUF blocks is shown as Q8_0, unless quant=, cast= "
                   "or dequant= follows") ||
        tally_note(&widened, model, error,
                   "what is computed from FP8 or FP4 is shown as bf16, which keeps the change"))
        return -1;
    return tally_note(&doubles, model, error, "f64 tensors are computed with the precision of f32");
}
