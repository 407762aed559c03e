/* New values for a tensor, in the type that it has. */
#include "numeric/codec.h"
#include "schemes/packings.h"

struct output {
    int fd;
    uint64_t offset;
};

bool ztfs_holds_floats(const ztfs_object *object)
{
    return codec_of(object) != NULL;
}

static int check_replaceable(const ztfs_model *model, const ztfs_object *like,
                             const ztfs_object *values, ztfs_error *error)
{
    const struct codec *codec = codec_of(like);
    if (!codec || !codec_of(values))
        return fail(error, EINVAL, "only floats can be encoded, and only as floats");
    if (!bytes_equal(shape_bytes(like), shape_bytes(values)))
        return fail(error, EINVAL, "the new values have another shape");
    if (codec == codec_of(values))
        return 0;
    if (!codec->encoder)
        return fail(error, ENOTSUP,
                    "floats cannot be encoded as %s; to store it in another type, stage its bytes "
                    "together with a .meta sidecar that states the layout and dtype",
                    codec->name);
    const struct packing *packing = NULL;
    if (codec->block_bytes == 1 && packing_of(&packing, model, like->name, error))
        return -1;
    if (packing && packing->codes == like)
        return fail(error, ENOTSUP,
                    "it is scaled by '%.200s', so floats could be meant with or without that; "
                    "stage it as %s, or convert the model with -o dequant first",
                    packing_partner(packing)->name, codec->name);
    return 0;
}

static ztfs_storage *encode_like(ztfs_model *scratch, const ztfs_object *like,
                                 const ztfs_object *values, ztfs_error *error)
{
    const struct codec *codec = codec_of(like);
    ztfs_storage *given = values->parts->storage;
    if (codec == codec_of(values))
        return given;
    ztfs_storage *floats =
        codec_of(values) == codec_named("f64")
            ? storage_narrowed(scratch, given, codec->block_bytes < sizeof(float), like->name,
                               error)
            : storage_values(scratch, values, error);
    struct encoding_hints hints = {.replaced = like->parts->storage};
    return floats ? storage_encoded_with(scratch, floats, codec, hints, like->name, error) : NULL;
}

static int write_piece(void *context, ztfs_bytes piece, ztfs_error *error)
{
    struct output *output = context;
    if (pwrite_all(output->fd, piece.data, piece.size, output->offset))
        return fail_errno(error, "cannot write the encoded tensor");
    output->offset += piece.size;
    return 0;
}

int ztfs_encode(int fd, const ztfs_model *model, const ztfs_object *like, const ztfs_object *values,
                ztfs_error *error)
{
    if (check_replaceable(model, like, values, error))
        return fail_within(error, "'%.200s'", like->name);
    ztfs_model *scratch = model_new(&(struct open_options){.cache_size = 64 * MIB}, NULL, error);
    if (!scratch)
        return -1;
    ztfs_storage *encoded = encode_like(scratch, like, values, error);
    int result = encoded ? storage_scan(encoded, write_piece, &(struct output){fd, 0}, error) : -1;
    /* Kept blocks get a new digest, which must not vouch for damage. */
    if (result == 0)
        result = storage_verify(encoded, error);
    ztfs_close(scratch);
    return result;
}
