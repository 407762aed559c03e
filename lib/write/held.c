/*
 * A part of any generation of the target needs no copy, since appends change no earlier byte. Its
 * entry in that generation's manifest says where it lies, in the file itself or in a shard.
 */
#include "encoding/cbor.h"
#include "plan.h"
#include "target.h"

/* By model first, so that each manifest is walked once. */
static int compare_storages(const ztfs_storage *a, const ztfs_storage *b)
{
    uintptr_t left = (uintptr_t)a->model, right = (uintptr_t)b->model;
    if (left == right)
        left = (uintptr_t)a, right = (uintptr_t)b;
    return (left > right) - (left < right);
}

static int compare_blobs(const void *a, const void *b)
{
    const struct blob *left = *(void *const *)a, *right = *(void *const *)b;
    return compare_storages(left->part->storage, right->part->storage);
}

static size_t first_reading(struct blob *const *blobs, size_t count, const ztfs_storage *storage)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_storages(blobs[middle]->part->storage, storage) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void match_object(struct blob **blobs, size_t count, const ztfs_object *object,
                         ztfs_bytes entry)
{
    char role[ZT_MAX_NAME + 1];
    ztfs_bytes key, value;
    struct cbor_items parts = cbor_items(cbor_get(entry, "parts"));
    while (cbor_next_entry(&parts, &key, &value)) {
        const ztfs_part *part = ztfs_object_part(object, manifest_name(role, key));
        for (size_t i = part ? first_reading(blobs, count, part->storage) : count;
             i < count && blobs[i]->part->storage == part->storage; i++)
            blobs[i]->held = value;
    }
}

static void match_model(struct blob **blobs, size_t count, const ztfs_target *target)
{
    const ztfs_model *model = blobs[0]->part->storage->model;
    if (!bytes_equal(cbor_get(zt_root_of(model)->manifest, "shards"),
                     cbor_get(target_manifest(target), "shards")))
        return;
    char name[ZT_MAX_NAME + 1];
    ztfs_bytes key, value;
    struct cbor_items objects = cbor_items(cbor_get(zt_root_of(model)->manifest, "objects"));
    while (cbor_next_entry(&objects, &key, &value)) {
        const ztfs_object *object = ztfs_find(model, manifest_name(name, key));
        if (object)
            match_object(blobs, count, object, value);
    }
}

static bool could_be_held(const struct blob *blob, const ztfs_target *target)
{
    const ztfs_storage *storage = blob->part->storage;
    return blob->source && storage->model->appendable &&
           target_is_file(target, storage->model->files[0].file) &&
           zt_is_seekable(storage) == blob->owner->encoding.zstd;
}

/* The old digest stays with the old bytes, so damage stays visible without our reading them. */
static int keep_digest(ztfs_writer *writer, struct blob *blob, ztfs_error *error)
{
    struct digest digest;
    writer->done += blob->part->nbytes;
    if (!states_digest(&digest, blob->source, blob->digest.algorithm))
        return blob_digest(writer, blob, error);
    blob->digest = digest;
    return ztfs_health(blob->source, error);
}

int find_held_blobs(ztfs_writer *writer, ztfs_error *error)
{
    AUTO_FREE struct blob **blobs = calloc(writer->blob_count + 1, sizeof(struct blob *));
    if (!blobs)
        return fail_memory(error);
    size_t count = 0;
    for (size_t i = 0; i < writer->blob_count; i++)
        if (could_be_held(writer->blobs[i], writer->target))
            blobs[count++] = writer->blobs[i];
    qsort(blobs, count, sizeof(struct blob *), compare_blobs);

    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count &&
               blobs[end]->part->storage->model == blobs[first]->part->storage->model)
            end++;
        match_model(blobs + first, end - first, writer->target);
    }
    for (size_t i = 0; i < count; i++)
        if (blobs[i]->held.size > 0 && keep_digest(writer, blobs[i], error) < 0)
            return -1;
    return 0;
}
