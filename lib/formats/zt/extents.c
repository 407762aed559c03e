/* How a manifest's blobs lie in their files: no partial overlaps, and what is left between. */
#include "manifest.h"

static int compare_extents(const void *a, const void *b)
{
    const struct zt_blob *x = a, *y = b;
    if (x->shard != y->shard)
        return (uintptr_t)x->shard < (uintptr_t)y->shard ? -1 : 1;
    if (x->offset != y->offset)
        return x->offset < y->offset ? -1 : 1;
    return (x->length > y->length) - (x->length < y->length);
}

static int check_overlaps(const struct zt_blob *sorted, size_t count, ztfs_error *error)
{
    const struct zt_blob *previous = NULL;
    for (const struct zt_blob *blob = sorted; blob < sorted + count; blob++) {
        if (blob->length == 0)
            continue;
        if (previous && previous->shard == blob->shard && compare_extents(previous, blob) != 0 &&
            previous->offset + previous->length > blob->offset) {
            ztfs_error_set(error, EINVAL,
                           "the blobs at offsets %" PRIu64 " and %" PRIu64 " partly overlap",
                           previous->offset, blob->offset);
            return blob->shard ? fail_within(error, "shard '%.*s'", BYTES_ARG(blob->shard->name))
                               : -1;
        }
        previous = blob;
    }
    return 0;
}

static uint64_t greatest_common_divisor(uint64_t a, uint64_t b)
{
    while (b != 0) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* A file does not state its alignment. One above 64 KiB is believed if the first blob is there. */
static uint64_t guess_alignment(const struct zt_blob *sorted, size_t count)
{
    uint64_t alignment = sorted[0].offset;
    for (size_t i = 1; i < count; i++)
        alignment = greatest_common_divisor(sorted[i].offset, alignment);
    if (count > 1 && alignment == sorted[0].offset)
        return alignment;
    return greatest_common_divisor(alignment, ZT_CANONICAL_ALIGNMENT);
}

static bool is_padding(uint64_t start, uint64_t end, uint64_t alignment)
{
    return end % alignment == 0 && end - start < alignment;
}

static void measure_gaps(struct zt_manifest *manifest, struct zt_generation *generation,
                         const struct zt_blob *sorted, size_t count)
{
    uint64_t alignment = guess_alignment(sorted, count), end = ZT_MAGIC_SIZE;
    for (const struct zt_blob *blob = sorted; blob < sorted + count; blob++) {
        if (blob->offset > end && !is_padding(end, blob->offset, ZT_CANONICAL_ALIGNMENT))
            manifest->wasted += (blob->offset - end) / alignment * alignment;
        end = max_u64(end, blob->offset + blob->length);
    }
    generation->used = end;
    if (!zt_generation_is_settled(generation))
        manifest->wasted += generation->end - ZT_FOOTER_SIZE - end;
}

int zt_check_extents(struct zt_manifest *manifest, struct zt_generation *generation,
                     ztfs_error *error)
{
    size_t count = manifest->blob_count + 1, local = 1;
    AUTO_FREE struct zt_blob *sorted = calloc(count, sizeof *sorted);
    if (!sorted)
        return fail_memory(error);
    for (size_t i = 0; i < manifest->blob_count; i++) {
        sorted[i] = manifest->blobs[i];
        local += !sorted[i].shard;
    }
    sorted[count - 1].offset = generation->footer.manifest_offset;
    sorted[count - 1].length = generation->footer.manifest_length;
    qsort(sorted, count, sizeof *sorted, compare_extents);

    if (check_overlaps(sorted, count, error))
        return -1;
    measure_gaps(manifest, generation, sorted, local);
    return 0;
}
