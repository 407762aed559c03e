/* A storage that applies a scale or a zero point to each group of its values. */
#include "codec.h"

#define CHUNK ASSIGNED_GROUPS_MAX /* values at a time, and so the most operands that they need */

/* Its inputs are the values, the operands, and perhaps the group of each column. */
struct grouped {
    ztfs_storage storage;
    enum operation operation;
    struct grouping grouping;
};

struct workspace {
    uint64_t first, count; /* of the operands that are held, which the next row may share */
    float operands[CHUNK], spread[CHUNK];
    int32_t groups[CHUNK];
};

static int hold_operands(const ztfs_storage *storage, struct workspace *space, uint64_t first,
                         size_t count, ztfs_error *error)
{
    if (space->first == first && space->count >= count)
        return 0;
    space->first = first;
    space->count = count;
    return storage_read(storage->inputs[1], space->operands, first * sizeof(float),
                        count * sizeof(float), error);
}

static int spread_assigned(const struct grouping *grouping, struct workspace *space,
                           uint64_t column, size_t count, ztfs_error *error)
{
    if (storage_read(grouping->assigned, space->groups, column * sizeof(int32_t),
                     count * sizeof(int32_t), error))
        return -1;
    uint64_t limit = grouping->group_count;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        if ((uint32_t)space->groups[i] >= limit)
            return fail(error, EINVAL,
                        "element %" PRIu64 " of '%.200s' is %" PRId32 ", but there are %" PRIu64
                        " groups",
                        column + i, grouping->assigned_name, space->groups[i], limit);
        space->spread[i] = space->operands[space->groups[i]];
    }
    return 0;
}

/* The values lie in one row. */
static int combine(const struct grouped *grouped, struct workspace *space, float *values,
                   uint64_t at, size_t count, ztfs_error *error)
{
    const struct grouping *grouping = &grouped->grouping;
    uint64_t row = at / grouping->columns, column = at % grouping->columns;
    uint64_t band = row / grouping->rows * divide_up(grouping->rows, grouping->group_rows) +
                    row % grouping->rows / grouping->group_rows;
    uint64_t first = band * grouping->group_count, width = grouping->group_columns;
    struct runs runs = {space->spread, 1, 1};
    if (grouping->assigned) {
        if (hold_operands(&grouped->storage, space, first, grouping->group_count, error) ||
            spread_assigned(grouping, space, column, count, error))
            return -1;
    } else {
        if (hold_operands(&grouped->storage, space, first + column / width,
                          divide_up(column % width + count, width), error))
            return -1;
        runs = (struct runs){space->operands, width - column % width, width};
    }
    best_kernels()->combine(values, count, grouped->operation, runs);
    return 0;
}

static int read_grouped(ztfs_storage *storage, void *bytes, uint64_t offset, size_t length,
                        ztfs_error *error)
{
    const struct grouped *grouped = (const struct grouped *)storage;
    AUTO_FREE struct workspace *space = malloc(sizeof *space);
    if (!space)
        return fail_memory(error);
    space->first = space->count = 0;
    if (storage_read(storage->inputs[0], bytes, offset, length, error))
        return -1;
    float *values = bytes;
    uint64_t columns = grouped->grouping.columns;
    for (uint64_t at = offset / sizeof *values, end = at + length / sizeof *values; at < end;) {
        size_t count = min_u64(min_u64(end - at, columns - at % columns), CHUNK);
        if (combine(grouped, space, values, at, count, error))
            return -1;
        values += count;
        at += count;
    }
    return 0;
}

static bool same_grouping(const ztfs_storage *left, const ztfs_storage *right)
{
    const struct grouped *a = (const struct grouped *)left, *b = (const struct grouped *)right;
    return a->operation == b->operation && a->grouping.rows == b->grouping.rows &&
           a->grouping.columns == b->grouping.columns &&
           a->grouping.group_rows == b->grouping.group_rows &&
           a->grouping.group_columns == b->grouping.group_columns;
}

static int check(const ztfs_storage *values, const ztfs_storage *operands,
                 const struct grouping *grouping, ztfs_error *error)
{
    if (grouping->assigned && grouping->group_count > ASSIGNED_GROUPS_MAX)
        return fail(error, EINVAL, "'%.200s' assigns more than the limit of %d groups",
                    grouping->assigned_name, ASSIGNED_GROUPS_MAX);
    uint64_t matrices = values->size / sizeof(float) / grouping->rows / grouping->columns;
    uint64_t bands = matrices * divide_up(grouping->rows, grouping->group_rows);
    uint64_t count = operands->size / sizeof(float);
    if (count % bands != 0 || count / bands != grouping->group_count)
        return fail(error, EINVAL, "it has %" PRIu64 " groups, but scales for %" PRIu64,
                    bands * grouping->group_count, count);
    return 0;
}

ztfs_storage *storage_grouped(ztfs_model *model, ztfs_storage *values, enum operation operation,
                              ztfs_storage *operands, const struct grouping *grouping,
                              ztfs_error *error)
{
    static const struct storage_ops ops = {
        .encoding = "dequantized", .read = read_grouped, .same = same_grouping};
    struct grouping whole = *grouping;
    if (!whole.assigned)
        whole.group_count = divide_up(whole.columns, whole.group_columns);
    if (check(values, operands, &whole, error))
        return NULL;
    struct grouped *grouped = storage_new_over(model, sizeof *grouped, &ops,
                                               (ztfs_storage *[]){values, operands, whole.assigned},
                                               whole.assigned ? 3 : 2, values->size, error);
    if (!grouped)
        return NULL;
    grouped->operation = operation;
    grouped->grouping = whole;
    return &grouped->storage;
}
