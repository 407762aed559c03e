/*
 * Judging one .zt file by itself: its structure, and canonical form. In that form the same tensors
 * always make the same file: raw blobs with xxh3 digests, in order of name and role, each at the
 * next multiple of 64 KiB and stored once; then the manifest, and the footer right after it.
 */
#include "encoding/cbor.h"
#include "manifest.h"
#include "remote/remote.h"

#include <utf8proc.h>

struct inspection {
    ztfs_model *model; /* owns the file, and what is decoded from it */
    struct file *file;
    struct zt_generation generation;
    struct zt_manifest manifest;
};

static void inspection_end(struct inspection *inspection)
{
    zt_manifest_free(&inspection->manifest);
    ztfs_close(inspection->model);
}

#define AUTO_INSPECTION __attribute__((cleanup(inspection_end)))

static int inspect(struct inspection *out, const char *path, const ztfs_remote_options *remote,
                   ztfs_error *error)
{
    out->model = model_new(NULL, NULL, error);
    if (!out->model || store_reach(&out->model->store, &path, remote, error) ||
        file_open(&out->file, out->model->store, path, error) ||
        model_add_file(out->model, out->file, error))
        return -1;
    int result = zt_is_v1(out->file)
                     ? zt_parse_v1(out->model, out->file, error)
                     : zt_load(&out->manifest, &out->generation, out->model, out->file, error);
    if (file_check(out->file, error))
        return -1;
    return result ? fail_within(error, "%s", path) : 0;
}

int ztfs_verify_manifest(const char *path, const ztfs_remote_options *remote, ztfs_error *error)
{
    AUTO_INSPECTION struct inspection inspection = {0};
    return inspect(&inspection, path, remote, error);
}

/* ---- Canonical names ----------------------------------------------------------------------- */

static int check_normalized(ztfs_bytes name, ztfs_error *error)
{
    uint8_t bits = 0;
    for (size_t i = 0; i < name.size; i++)
        bits |= name.data[i];
    if (bits < 0x80)
        return 0;
    AUTO_FREE uint8_t *composed = NULL;
    utf8proc_ssize_t size = utf8proc_map(name.data, (utf8proc_ssize_t)name.size, &composed,
                                         UTF8PROC_STABLE | UTF8PROC_COMPOSE);
    if (size < 0)
        return fail_memory(error);
    if (!bytes_equal(name, (ztfs_bytes){composed, (size_t)size}))
        return fail(error, EINVAL, "the name '%.*s' is not in Unicode NFC", BYTES_ARG(name));
    return 0;
}

static int check_normalized_keys(ztfs_bytes map, ztfs_error *error)
{
    ztfs_bytes key, value, name;
    for (struct cbor_items items = cbor_items(map); cbor_next_entry(&items, &key, &value);)
        if (cbor_text(key, &name) && check_normalized(name, error))
            return -1;
    return 0;
}

/* ---- Canonical placement ------------------------------------------------------------------- */

struct placed {
    const char *name;
    const char *digest;
    uint64_t offset, length;
};

struct blob_placement {
    ztfs_bytes file;
    uint64_t end;         /* of the latest blob */
    uint64_t empty_at;    /* the offset of the empty blob, or 0 */
    struct placed *blobs; /* those that are not empty, by offset */
    size_t count;
};

static bool all_zero(const uint8_t *bytes, size_t size)
{
    return size == 0 || (bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0);
}

static int place_next(struct blob_placement *placement, uint64_t offset, uint64_t length,
                      ztfs_error *error)
{
    uint64_t wanted = divide_up(placement->end, ZT_CANONICAL_ALIGNMENT) * ZT_CANONICAL_ALIGNMENT;
    if (offset != wanted)
        return fail(error, EINVAL, "its blob is at offset %" PRIu64 " instead of %" PRIu64, offset,
                    wanted);
    if (!all_zero(placement->file.data + placement->end, offset - placement->end))
        return fail(error, EINVAL, "the padding before its blob is not zero");
    placement->end = offset + length;
    return 0;
}

static int compare_offsets(const void *a, const void *b)
{
    uint64_t x = ((const struct placed *)a)->offset, y = ((const struct placed *)b)->offset;
    return (x > y) - (x < y);
}

static int place_part(struct blob_placement *placement, const char *name, const ztfs_part *part,
                      const struct zt_blob *blob, ztfs_error *error)
{
    if (blob->encoding)
        return fail(error, EINVAL, "it is encoded");
    if (!part->digest || !bytes_start_with(bytes_of(part->digest), "xxh3:"))
        return fail(error, EINVAL, "it has no xxh3 digest");
    if (blob->length == 0 && placement->empty_at == blob->offset)
        return 0;
    if (blob->length == 0 && placement->empty_at != 0)
        return fail(error, EINVAL, "it does not share the offset of the first empty blob");

    struct placed placed = {name, part->digest, blob->offset, blob->length};
    if (blob->length == 0)
        placement->empty_at = blob->offset;
    else if (bsearch(&placed, placement->blobs, placement->count, sizeof placed, compare_offsets))
        return 0;
    else
        placement->blobs[placement->count++] = placed;
    return place_next(placement, blob->offset, blob->length, error);
}

static int place_entry(struct blob_placement *placement, const struct zt_entry *entry,
                       const struct zt_blob *blobs, ztfs_error *error)
{
    const ztfs_object *object = entry->object;
    if (check_normalized(bytes_of(object->name), error) ||
        check_normalized_keys(object->attributes, error))
        return -1;
    for (size_t i = 0; i < object->part_count; i++)
        if (check_normalized(bytes_of(object->parts[i].role), error) ||
            place_part(placement, object->name, &object->parts[i], &blobs[i], error))
            return -1;
    return 0;
}

static ztfs_bytes content_of(const struct placed *blob, const struct blob_placement *placement)
{
    return (ztfs_bytes){placement->file.data + blob->offset, blob->length};
}

/* Equal digests are only a hint, so bytes decide. */
static int compare_contents(const void *a, const void *b, void *placement)
{
    const struct placed *x = a, *y = b;
    int order = strcmp(x->digest, y->digest);
    if (order != 0 || x->length != y->length)
        return order != 0 ? order : x->length < y->length ? -1 : 1;
    return memcmp(content_of(x, placement).data, content_of(y, placement).data, x->length);
}

static int check_sharing(struct blob_placement *placement, ztfs_error *error)
{
    struct placed *blobs = placement->blobs;
    sort_with(blobs, placement->count, sizeof *blobs, compare_contents, placement);
    for (size_t i = 1; i < placement->count; i++)
        if (compare_contents(&blobs[i - 1], &blobs[i], placement) == 0)
            return fail(error, EINVAL, "tensors '%.200s' and '%.200s' store equal bytes twice",
                        blobs[i - 1].name, blobs[i].name);
    return 0;
}

static int compare_entries(const void *a, const void *b)
{
    return strcmp(((const struct zt_entry *)a)->object->name,
                  ((const struct zt_entry *)b)->object->name);
}

static int check_form(struct inspection *inspection, ztfs_error *error)
{
    struct zt_manifest *manifest = &inspection->manifest;
    const struct zt_footer *footer = &inspection->generation.footer;
    if (footer->manifest_length == 0)
        return fail(error, EINVAL, "it is %s", zt_is_v1(inspection->file) ? "v1" : "a data shard");
    if (manifest->has_shard_table)
        return fail(error, EINVAL, "it has a shard table");
    if (check_normalized_keys(manifest->attributes, error))
        return -1;

    AUTO_FREE struct placed *blobs = calloc(manifest->blob_count + 1, sizeof *blobs);
    if (!blobs)
        return fail_memory(error);
    struct blob_placement placement = {file_peek(inspection->file, 0, inspection->file->size),
                                       ZT_MAGIC_SIZE, .blobs = blobs};
    if (manifest->entry_count > 1)
        qsort(manifest->entries, manifest->entry_count, sizeof *manifest->entries, compare_entries);
    for (size_t i = 0; i < manifest->entry_count; i++) {
        const struct zt_entry *entry = &manifest->entries[i];
        if (place_entry(&placement, entry, &manifest->blobs[entry->first_blob], error))
            return fail_within(error, "tensor '%.200s'", entry->object->name);
    }
    if (place_next(&placement, footer->manifest_offset, footer->manifest_length, error))
        return fail_within(error, "the manifest");
    if (placement.end + ZT_FOOTER_SIZE != inspection->generation.end)
        return fail(error, EINVAL, "the footer does not follow the manifest at once");
    uint8_t plain[ZT_FOOTER_SIZE];
    zt_footer_encode(plain, footer);
    if (memcmp(plain, inspection->generation.footer_bytes, sizeof plain) != 0)
        return fail(error, EINVAL, "the footer's reserved field is not zero");
    return check_sharing(&placement, error);
}

int ztfs_verify_canonical(const char *path, const ztfs_remote_options *remote,
                          const ztfs_progress *progress, ztfs_error *error)
{
    AUTO_INSPECTION struct inspection inspection = {0};
    if (inspect(&inspection, path, remote, error))
        return -1;
    if (check_form(&inspection, error))
        return fail_within(error, "%s: not canonical", path);

    ztfs_model *model;
    ztfs_verify_report report;
    int fd = file_descriptor(inspection.file, &(uint64_t){0}, 0, error);
    ztfs_store *store = inspection.model->store;
    struct open_options options = {.no_overlay = true,
                                   .remote = {.stores = &store, .store_count = 1}};
    if (fd < 0 || (store ? ztfs_open_with(&model, inspection.file->path, &options, error)
                         : ztfs_open_fd(&model, fd, path, NULL, error)))
        return -1;
    int result = ztfs_verify(&report, model, false, progress, error);
    ztfs_close(model);
    return result;
}
