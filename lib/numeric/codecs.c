/* Which codec an object has, and how an object in a given codec is described. */
#include "codec.h"

#include "encoding/cbor.h"
#include "model/ggml_types.h"
#include "model/types.h"

const struct codec *codec_named(const char *name)
{
    static const struct codec *const lists[] = {float_codecs, block_codecs, level_codecs,
                                                grid_codecs};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (const struct codec *codec = lists[i]; codec->name; codec++)
            if (strcmp(codec->name, name) == 0)
                return codec;
    return NULL;
}

const char *codec_name(const struct codec *codec)
{
    return codec->name;
}

/* A .zt may give a familiar layout other constants, and then holds something else. */
static bool fits(const struct codec *codec, const ztfs_object *object)
{
    uint64_t elements = 0, stated = codec->block_elements, bytes = 0;
    cbor_uint(cbor_get(object->attributes, "elems_per_block"), &stated);
    return object->part_count == 1 && stated == codec->block_elements &&
           shape_elements(&elements, object->shape, object->rank) && elements % stated == 0 &&
           checked_mul(&bytes, elements / stated, codec->block_bytes) &&
           bytes == object->parts->nbytes;
}

const struct codec *codec_of_blocks(const ztfs_object *object)
{
    const struct ggml_type *type = ggml_type_by_layout(object->layout);
    const struct codec *codec = type ? codec_named(type->name) : NULL;
    return codec && fits(codec, object) ? codec : NULL;
}

static const struct codec *codec_of_part(const ztfs_part *part)
{
    if (part->type && !logical_type_find(part->type))
        return NULL;
    return codec_named(part->type ? part->type : ztfs_dtype_name(part->dtype));
}

const struct codec *codec_of_floats(const ztfs_part *part)
{
    const struct codec *codec = codec_of_part(part);
    return codec && codec->block_bytes < sizeof(float) ? codec : NULL;
}

const struct codec *codec_of(const ztfs_object *object)
{
    return is_dense(object) ? codec_of_part(object->parts) : codec_of_blocks(object);
}

bool codec_can_encode(const struct codec *codec, const ztfs_object *object)
{
    uint64_t row = object->rank > 0 ? object->shape[object->rank - 1] : 1;
    return codec->encoder && row % codec->block_elements == 0;
}

/* The attributes, with those that describe blocks made true of the codec. */
static void put_attributes(struct buffer *out, ztfs_bytes attributes, const struct codec *codec)
{
    ztfs_bytes key, value;
    for (struct cbor_items items = cbor_items(attributes); cbor_next_entry(&items, &key, &value);) {
        if (!cbor_is_text(key, "elems_per_block") && !cbor_is_text(key, "block_bytes")) {
            cbor_put_value(out, key);
            cbor_put_value(out, value);
        }
    }
    if (codec->unpack) {
        cbor_put_string(out, "elems_per_block");
        cbor_put_uint(out, codec->block_elements);
        cbor_put_string(out, "block_bytes");
        cbor_put_uint(out, codec->block_bytes);
    }
    if (out->size > 0)
        cbor_end_map(out, 0);
}

int model_add_floats(ztfs_model *model, const ztfs_object *like, const struct codec *codec,
                     ztfs_storage *storage, ztfs_error *error)
{
    AUTO_BUFFER struct buffer attributes = {0};
    put_attributes(&attributes, like->attributes, codec);
    if (attributes.failed)
        return fail_memory(error);
    struct tensor tensor = {
        .name = bytes_of(like->name),
        .shape = like->shape,
        .rank = like->rank,
        .dtype = ZTFS_U8,
        .attributes = buffer_bytes(&attributes),
        .storage = storage,
    };
    if (codec->unpack)
        tensor.layout = ggml_type_by_name(bytes_of(codec->name))->layout;
    else if (!dtype_parse(&tensor.dtype, bytes_of(codec->name)))
        tensor.type = codec->name;
    return model_add_tensor(model, &tensor, error);
}
