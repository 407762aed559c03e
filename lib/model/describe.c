/* Writing an object's sidecar. Keys are put in CBOR's order, which spares the encoder a sort. */
#include "encoding/cbor.h"

static void put_text_entry(struct buffer *out, const char *key, const char *text)
{
    if (text) {
        cbor_put_string(out, key);
        cbor_put_string(out, text);
    }
}

static void put_types(struct buffer *out, const ztfs_part *part)
{
    put_text_entry(out, "type", part->type);
    put_text_entry(out, "dtype", ztfs_dtype_name(part->dtype));
}

static void put_size(struct buffer *out, const ztfs_part *part)
{
    cbor_put_string(out, "nbytes");
    cbor_put_uint(out, part->nbytes);
}

static void put_parts(struct buffer *out, const ztfs_object *object)
{
    cbor_put_string(out, "parts");
    size_t parts = out->size;
    for (size_t i = 0; i < object->part_count; i++) {
        cbor_put_string(out, object->parts[i].role);
        size_t part = out->size;
        put_types(out, &object->parts[i]);
        put_size(out, &object->parts[i]);
        cbor_end_map(out, part);
    }
    cbor_end_map(out, parts);
}

int ztfs_describe(ztfs_buffer *out, const ztfs_object *object, ztfs_error *error)
{
    const ztfs_part *sole = object->part_count == 1 ? ztfs_object_part(object, "data") : NULL;
    struct buffer map = {0};
    put_text_entry(&map, "name", object->name);
    if (sole)
        put_types(&map, sole);
    else
        put_parts(&map, object);
    cbor_put_string(&map, "shape");
    cbor_put_uints(&map, object->shape, object->rank);
    put_text_entry(&map, "layout", object->layout);
    if (sole)
        put_size(&map, sole);
    if (cbor_items(object->attributes).count > 0) {
        cbor_put_string(&map, "attributes");
        cbor_put_value(&map, object->attributes);
    }
    cbor_end_map(&map, 0);
    return buffer_finish(&map, out, error);
}
