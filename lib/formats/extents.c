#include "extents.h"

int extents_add(struct extents *extents, uint64_t start, uint64_t end, ztfs_error *error)
{
    if (start == end)
        return 0;
    if (!array_grow(&extents->list, &extents->capacity, extents->count, sizeof *extents->list))
        return fail_memory(error);
    extents->list[extents->count++] = (struct extent){start, end};
    extents->shuffled |= start < extents->end;
    extents->end = max_u64(extents->end, end);
    return 0;
}

void extents_shift(struct extents *extents, uint64_t distance)
{
    for (size_t i = 0; i < extents->count; i++) {
        extents->list[i].start += distance;
        extents->list[i].end += distance;
    }
    if (extents->count)
        extents->end += distance;
}

static int compare_starts(const void *a, const void *b)
{
    const struct extent *x = a, *y = b;
    return (x->start > y->start) - (x->start < y->start);
}

static int check_overlaps(struct extents *extents, bool may_coincide, uint64_t file_size,
                          ztfs_error *error)
{
    if (extents->end > file_size)
        return fail_truncated(error, extents->end, file_size);
    if (!extents->shuffled)
        return 0;
    qsort(extents->list, extents->count, sizeof *extents->list, compare_starts);
    for (size_t i = 1; i < extents->count; i++) {
        struct extent before = extents->list[i - 1], next = extents->list[i];
        bool same = next.start == before.start && next.end == before.end;
        if (next.start < before.end && !(same && may_coincide))
            return fail(error, EINVAL, "two tensors overlap at byte %" PRIu64, next.start);
    }
    return 0;
}

int extents_check_disjoint(struct extents *extents, uint64_t file_size, ztfs_error *error)
{
    return check_overlaps(extents, true, file_size, error);
}

int extents_check_tiling(struct extents *extents, uint64_t start, uint64_t file_size,
                         ztfs_error *error)
{
    if (check_overlaps(extents, false, file_size, error) < 0)
        return -1;
    size_t i = 0;
    while (i < extents->count && extents->list[i].start == start)
        start = extents->list[i++].end;
    uint64_t next = i < extents->count ? extents->list[i].start : file_size;
    if (next != start && i == extents->count)
        return fail(error, EINVAL,
                    "%" PRIu64
                    " trailing bytes belong to no tensor; the file should end after %" PRIu64
                    " bytes",
                    next - start, start);
    if (next != start)
        return fail(error, EINVAL, "%" PRIu64 " bytes at byte %" PRIu64 " belong to no tensor",
                    next - start, start);
    return 0;
}

void extents_free(struct extents *extents)
{
    free(extents->list);
}
