/* Encoding a manifest. What the plan does not change is carried over as bytes, known or not. */
#include "delta/delta.h"
#include "encoding/cbor.h"
#include "pieces.h"
#include "plan.h"
#include "steps/identity.h"

const char *manifest_name(char out[ZT_MAX_NAME + 1], ztfs_bytes key)
{
    ztfs_bytes name = bytes_of("");
    cbor_text(key, &name);
    size_t size = min_u64(name.size, ZT_MAX_NAME);
    memcpy(out, name.data, size);
    out[size] = '\0';
    return out;
}

void manifest_footer(uint8_t out[ZT_FOOTER_SIZE], ztfs_bytes manifest, uint64_t offset)
{
    zt_footer_encode(out, &(struct zt_footer){offset, manifest.size, xxh3_of(manifest)});
}

static void put_text_entry(struct buffer *out, const char *key, const char *text)
{
    if (text) {
        cbor_put_string(out, key);
        cbor_put_string(out, text);
    }
}

void manifest_put_description(struct buffer *out, const ztfs_object *object)
{
    cbor_put_string(out, "shape");
    cbor_put_uints(out, object->shape, object->rank);
    put_text_entry(out, "layout", object->layout);
    if (cbor_items(object->attributes).count > 0) {
        cbor_put_string(out, "attributes");
        cbor_put_value(out, object->attributes);
    }
}

void manifest_put_types(struct buffer *out, const ztfs_part *part)
{
    put_text_entry(out, "type", part->type);
    put_text_entry(out, "dtype", ztfs_dtype_name(part->dtype));
}

void manifest_put_digest(struct buffer *out, const struct digest *digest)
{
    char text[DIGEST_TEXT_SIZE];
    digest_format(text, digest);
    put_text_entry(out, "digest", text);
}

void manifest_put_entries_except(struct buffer *out, ztfs_bytes map, const char *unwanted)
{
    ztfs_bytes key, value;
    for (struct cbor_items items = cbor_items(map); cbor_next_entry(&items, &key, &value);) {
        if (!cbor_is_text(key, unwanted)) {
            cbor_put_value(out, key);
            cbor_put_value(out, value);
        }
    }
}

static void put_place(struct buffer *out, const struct blob *blob)
{
    cbor_put_string(out, "blob");
    cbor_put_uints(out, (uint64_t[]){blob->offset, blob->length}, 2);
    put_text_entry(out, "shard", blob->shard);
    if (blob->owner->encoding.zstd || blob->coded) {
        put_text_entry(out, "encoding", blob->coded ? DELTA_ENCODING : SEEKABLE_ENCODING);
        cbor_put_string(out, "decoded_length");
        cbor_put_uint(out, blob->part->nbytes);
    }
}

static void put_part(struct buffer *out, const struct blob *blob)
{
    size_t start = out->size;
    if (blob->held.size > 0)
        manifest_put_entries_except(out, blob->held, "type");
    else
        put_place(out, blob->twin ? blob->twin : blob);
    manifest_put_types(out, blob->part);
    if (!blob->coded)
        manifest_put_digest(out, &blob->digest);
    cbor_end_map(out, start);
}

static void put_object(struct buffer *out, const struct planned *planned)
{
    size_t start = out->size;
    manifest_put_description(out, &planned->object);
    if (planned->sample.size > 0) {
        cbor_put_string(out, SAMPLE_KEY);
        cbor_put_value(out, planned->sample);
    }
    cbor_put_string(out, "parts");
    size_t parts = out->size;
    for (size_t i = 0; i < planned->object.part_count; i++) {
        cbor_put_string(out, planned->blobs[i].part->role);
        put_part(out, &planned->blobs[i]);
    }
    cbor_end_map(out, parts);
    cbor_end_map(out, start);
}

/* Returns how many objects there are. */
static uint64_t put_objects(struct buffer *out, ztfs_writer *writer, ztfs_bytes previous)
{
    size_t start = out->size;
    uint64_t count = 0;
    writer->dropped_room = 0;
    char name[ZT_MAX_NAME + 1];
    ztfs_bytes key, value;
    for (struct cbor_items items = cbor_items(previous); cbor_next_entry(&items, &key, &value);) {
        if (!writer_find(writer, manifest_name(name, key))) {
            cbor_put_value(out, key);
            cbor_put_value(out, value);
            count++;
        } else {
            writer->dropped_room += pieces_room_of_object(value);
        }
    }
    for (size_t i = 0; i < writer->object_count; i++) {
        if (!writer->objects[i]->removed) {
            cbor_put_string(out, writer->objects[i]->object.name);
            put_object(out, writer->objects[i]);
            count++;
        }
    }
    cbor_end_map(out, start);
    return count;
}

int manifest_encode(struct buffer *out, ztfs_writer *writer, ztfs_bytes previous, ztfs_bytes extra,
                    ztfs_error *error)
{
    out->size = 0;
    manifest_put_entries_except(out, previous, "objects");
    cbor_put_entries(out, extra);
    if (writer->attributes.size > 0) {
        cbor_put_string(out, "attributes");
        size_t start = out->size;
        cbor_put_entries(out, cbor_get(previous, "attributes"));
        cbor_put_entries(out, writer->attributes);
        cbor_end_map(out, start);
    }
    cbor_put_string(out, "objects");
    uint64_t count = put_objects(out, writer, cbor_get(previous, "objects"));
    cbor_end_map(out, 0);

    if (out->failed)
        return fail_memory(error);
    if (count > ZTFS_MAX_OBJECTS)
        return fail(error, EFBIG, "%s: %" PRIu64 " objects are over the limit of %d", writer->path,
                    count, ZTFS_MAX_OBJECTS);
    if (out->size > ZTFS_MAX_HEADER)
        return fail(error, EFBIG, "%s: a manifest of %zu bytes is over the limit of 1 GiB",
                    writer->path, out->size);
    return 0;
}

int container_begin(struct sink *sink, ztfs_error *error)
{
    return sink_write(sink, bytes_of(ZT_MAGIC), error);
}

int container_end(struct sink *sink, ztfs_bytes manifest, uint64_t alignment, ztfs_error *error)
{
    uint8_t footer[ZT_FOOTER_SIZE];
    zt_footer_encode(footer, &(struct zt_footer){0});
    if (manifest.size > 0) {
        sink_align(sink, alignment);
        manifest_footer(footer, manifest, sink->position);
        if (sink_write(sink, manifest, error) < 0)
            return -1;
    }
    return sink_write(sink, (ztfs_bytes){footer, sizeof footer}, error);
}
