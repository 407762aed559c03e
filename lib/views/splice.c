/*
 * The view with the source's own files, and changed tensors spliced in.
 *
 * It knows no format. A tensor can be spliced if the file would stay true with only those bytes
 * changed: they lie in it as they are, under no checksum, and no other tensor reads them.
 */
#include "view.h"

#include "encoding/cbor.h"
#include "source/source.h"

#define WAY_OUT "; -o view=safetensors keeps the change, as does `ztfs convert` to .zt"

#define FOOTER_MAX 256 /* bytes; see add_end() */

/* The bytes of a file that one part of the source reads. */
struct spliced_range {
    const char *name;
    ztfs_storage *stored;   /* raw */
    const ztfs_part *patch; /* what replaces it, or NULL */
};

struct spliced_ranges {
    struct spliced_range *items;
    size_t count, capacity;
};

static int refuse(const char *name, const char *why, ztfs_error *error)
{
    return fail(error, EINVAL, "-o view=source cannot splice '%.200s': %s" WAY_OUT, name, why);
}

static int check_attributes(ztfs_bytes before, ztfs_bytes after, ztfs_error *error)
{
    struct cbor_items old = cbor_items(before), new = cbor_items(after);
    ztfs_bytes old_key, old_value, key, value;
    while (cbor_next_entry(&new, &key, &value)) {
        if (cbor_next_entry(&old, &old_key, &old_value) && bytes_equal(old_key, key) &&
            bytes_equal(old_value, value))
            continue;
        cbor_text(key, &key);
        return fail(error, EINVAL, "-o view=source cannot splice the attribute '%.*s'" WAY_OUT,
                    BYTES_ARG(key));
    }
    return 0;
}

/* The files keep what the parser skipped, so that must be exactly what is still skipped. */
static int check_skipped(const ztfs_info *before, const ztfs_info *after, ztfs_error *error)
{
    for (size_t i = 0; i < max_u64(before->skipped_count, after->skipped_count); i++) {
        if (i >= before->skipped_count)
            return refuse(after->skipped[i].name, after->skipped[i].reason, error);
        if (i >= after->skipped_count || after->skipped[i].reason != before->skipped[i].reason ||
            strcmp(after->skipped[i].name, before->skipped[i].name) != 0)
            return refuse(before->skipped[i].name, "it is left out or replaced", error);
    }
    return 0;
}

static bool under_checksum(const ztfs_model *base, const ztfs_storage *storage)
{
    for (size_t i = 0; i < base->file_count; i++)
        if (base->files[i].file == storage->file && base->files[i].whole)
            return true;
    return storage->checksum != NULL;
}

static int check_stored(const ztfs_model *base, const char *name, const ztfs_part *part,
                        ztfs_error *error)
{
    if (!storage_mapped(part->storage))
        return fail(
            error, EINVAL,
            "-o view=source cannot splice '%.200s': the source holds it encoded (%s)" WAY_OUT, name,
            ztfs_locate(part).encoding);
    if (under_checksum(base, part->storage))
        return refuse(name, "the source holds it under a checksum", error);
    return 0;
}

/* The raw bytes below a storage, if they are its alone, or NULL. */
static ztfs_storage *stored_bytes(ztfs_storage *storage)
{
    while (storage && !storage_mapped(storage))
        storage = storage->ops->scattered ? NULL : storage->inner;
    return storage && storage->size > 0 ? storage : NULL;
}

/* `after` is what is shown under the name of `before`. */
static int add_extents(struct spliced_ranges *extents, const ztfs_model *base,
                       const ztfs_object *before, const ztfs_object *after, ztfs_error *error)
{
    if (!after)
        return refuse(before->name, "it is left out or cannot be read", error);
    if (after != before && description_change(before, after))
        return refuse(before->name, description_change(before, after), error);

    for (size_t i = 0; i < before->part_count; i++) {
        const ztfs_part *part = &before->parts[i];
        bool patched = after->parts[i].storage != part->storage;
        if (part->nbytes == 0)
            continue;
        if (patched && check_stored(base, before->name, part, error))
            return -1;
        ztfs_storage *stored = stored_bytes(part->storage);
        if (!stored)
            continue;
        if (!array_grow(&extents->items, &extents->capacity, extents->count,
                        sizeof(struct spliced_range)))
            return fail_memory(error);
        extents->items[extents->count++] =
            (struct spliced_range){before->name, stored, patched ? &after->parts[i] : NULL};
    }
    return 0;
}

static int compare_extents(const void *left, const void *right)
{
    const struct spliced_range *x = left, *y = right;
    const ztfs_storage *a = x->stored, *b = y->stored;
    if (a->file != b->file)
        return (uintptr_t)a->file < (uintptr_t)b->file ? -1 : 1;
    if (a->offset != b->offset)
        return a->offset < b->offset ? -1 : 1;
    return strcmp(x->name, y->name);
}

static uint64_t end_of(const struct spliced_range *extent)
{
    return extent->stored->offset + extent->stored->size;
}

/* Tied tensors may be patched, if all of them get the same bytes. */
static bool patched_alike(const struct spliced_range *a, const struct spliced_range *b)
{
    return a->patch && b->patch && a->stored->offset == b->stored->offset &&
           end_of(a) == end_of(b) &&
           ((a->patch->digest && same_text(a->patch->digest, b->patch->digest)) ||
            storage_same(a->patch->storage, b->patch->storage));
}

/* In sorted extents, one that overlaps any earlier one overlaps the one that reaches furthest. */
static int check_overlaps(const struct spliced_ranges *extents, ztfs_error *error)
{
    const struct spliced_range *furthest = NULL;
    for (size_t i = 0; i < extents->count; i++) {
        const struct spliced_range *next = &extents->items[i];
        bool overlaps = furthest && furthest->stored->file == next->stored->file &&
                        next->stored->offset < end_of(furthest);
        if (overlaps && (next->patch || furthest->patch) && !patched_alike(furthest, next))
            return fail(error, EINVAL,
                        "-o view=source cannot splice '%.200s': it shares its bytes with "
                        "'%.200s'" WAY_OUT,
                        next->patch ? next->name : furthest->name,
                        next->patch ? furthest->name : next->name);
        if (!overlaps || end_of(next) > end_of(furthest))
            furthest = next;
    }
    return 0;
}

static int plan(struct spliced_ranges *extents, const ztfs_model *base, const ztfs_model *patched,
                ztfs_error *error)
{
    for (size_t i = 0; i < patched->info.object_count; i++)
        if (!ztfs_find(base, patched->info.objects[i]->name))
            return refuse(patched->info.objects[i]->name, "it is new, and not in the source",
                          error);
    if (check_skipped(&base->info, &patched->info, error) ||
        check_attributes(base->info.attributes, patched->info.attributes, error))
        return -1;
    for (size_t i = 0; i < base->info.object_count; i++) {
        const ztfs_object *object = base->info.objects[i];
        if (add_extents(extents, base, object, ztfs_find(patched, object->name), error))
            return -1;
    }
    if (extents->count > 0)
        qsort(extents->items, extents->count, sizeof(struct spliced_range), compare_extents);
    return check_overlaps(extents, error);
}

/* The index of the first extent of the file, or of the place where it would be. */
static size_t first_extent(const struct spliced_ranges *extents, const struct file *file)
{
    size_t low = 0, high = extents->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if ((uintptr_t)extents->items[middle].stored->file < (uintptr_t)file)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The footer of a file that takes appends may be cut off unnoticed, so the view keeps a copy. */
static int add_end(ztfs_storage **pieces, size_t *count, ztfs_model *view, struct file *file,
                   uint64_t start, ztfs_error *error)
{
    uint8_t footer[FOOTER_MAX];
    uint64_t end = source_end(view->stored, file);
    size_t kept = view->stored->appendable ? min_u64(end - start, sizeof footer) : 0;
    if (!(pieces[(*count)++] = storage_raw(view, file, start, end - start - kept, error)))
        return -1;
    if (kept == 0)
        return 0;
    if (file_read(file, footer, end - kept, kept, error))
        return -1;
    return (pieces[(*count)++] = storage_memory(view, (ztfs_bytes){footer, kept}, error)) ? 0 : -1;
}

/* Bytes under a checksum are read through their own storage, so that it is verified. */
static int add_spliced(ztfs_model *view, const char *path, struct file *file,
                       const struct spliced_ranges *extents, ztfs_storage **pieces,
                       ztfs_error *error)
{
    size_t count = 0;
    uint64_t done = 0;
    for (size_t i = first_extent(extents, file); i < extents->count; i++) {
        const struct spliced_range *extent = &extents->items[i];
        if (extent->stored->file != file)
            break;
        if (extent->stored->offset < done || !(extent->patch || extent->stored->checksum))
            continue;
        pieces[count] = storage_raw(view, file, done, extent->stored->offset - done, error);
        if (!pieces[count++])
            return -1;
        pieces[count++] = extent->patch ? extent->patch->storage : extent->stored;
        done = end_of(extent);
    }
    if (add_end(pieces, &count, view, file, done, error))
        return -1;
    return view_add_file(view, path, pieces, count, error);
}

static int add_files(ztfs_model *view, const ztfs_model *base, const struct spliced_ranges *extents,
                     ztfs_error *error)
{
    AUTO_FREE ztfs_storage **pieces = calloc(2 * extents->count + 2, sizeof(ztfs_storage *));
    if (!pieces)
        return fail_memory(error);
    for (size_t i = 0; i < base->file_count; i++) {
        struct file *file = base->files[i].file;
        const char *path = view_path_of(view, file);
        if (!path)
            return fail_memory(error);
        if (add_spliced(view, path, file, extents, pieces, error))
            return -1;
    }
    return 0;
}

int view_splice(ztfs_model *view, bool *refused, ztfs_error *error)
{
    const ztfs_model *base = view->stored;
    struct spliced_ranges extents = {0};
    int result = plan(&extents, base, view->parent, error);
    *refused = result != 0 && error->code == EINVAL;
    if (result == 0) {
        view->info.skipped_count = 0; /* the files hold those too */
        result = add_files(view, base, &extents, error);
    }
    free(extents.items);
    return result;
}
