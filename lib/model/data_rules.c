/* The rules for a tensor's bytes: the values of some types, and the indices of sparse layouts. */
#include "profiles.h"
#include "scratch.h"
#include "types.h"

#include <time.h>

/* Indices are read this many at a time. */
#define BATCH 8192

/* The table that finds repeats among unsorted coordinates takes 32 MiB at most. */
#define MAX_CELL_SLOTS (UINT64_C(1) << 22)

static uint64_t index_count(const ztfs_part *part)
{
    return part->nbytes / ztfs_dtype_width(part->dtype);
}

/* ---- Elements ------------------------------------------------------------------------------ */

/* How many elements the layout gives the part, or 0 if it does not say. */
static uint64_t element_count(const ztfs_object *object, const ztfs_part *part)
{
    uint64_t count = 0;
    if (same_text(object->layout, LAYOUT_CSR))
        return index_count(ztfs_object_part(object, "indices"));
    if (same_text(object->layout, LAYOUT_COO))
        return index_count(ztfs_object_part(object, "coords")) / object->rank;
    if (same_text(object->layout, LAYOUT_DENSE) ||
        (same_text(object->layout, LAYOUT_MX) && same_text(part->role, "data")))
        shape_elements(&count, object->shape, object->rank);
    return count;
}

struct element_rules element_rules_of(const ztfs_object *object, const ztfs_part *part)
{
    return (struct element_rules){
        .only_zero_or_one = same_text(part->type, "bool"),
        .padded_last_byte = same_text(part->type, "f4_e2m1") && element_count(object, part) % 2,
        .nbytes = part->nbytes,
    };
}

/* The position of the first byte above 1, or the size. */
static size_t find_non_bool(ztfs_bytes piece)
{
    size_t at = 0;
    for (uint64_t word; piece.size - at >= sizeof word; at += sizeof word) {
        memcpy(&word, piece.data + at, sizeof word);
        if (word & UINT64_C(0xfefefefefefefefe))
            break;
    }
    while (at < piece.size && piece.data[at] <= 1)
        at++;
    return at;
}

int element_rules_check(const struct element_rules *rules, uint64_t offset, ztfs_bytes piece,
                        ztfs_error *error)
{
    size_t at = rules->only_zero_or_one ? find_non_bool(piece) : piece.size;
    if (at < piece.size)
        return fail(error, EINVAL, "a bool must be 0 or 1, but element %" PRIu64 " is %u",
                    offset + at, piece.data[at]);
    if (rules->padded_last_byte && piece.size > 0 && offset + piece.size == rules->nbytes &&
        piece.data[piece.size - 1] >> 4 != 0)
        return fail(error, EINVAL, "the nibble after the last f4_e2m1 element must be zero");
    return 0;
}

struct element_scan {
    struct element_rules rules;
    uint64_t offset;
};

static int check_piece(void *context, ztfs_bytes piece, ztfs_error *error)
{
    struct element_scan *scan = context;
    scan->offset += piece.size;
    return element_rules_check(&scan->rules, scan->offset - piece.size, piece, error);
}

/* ---- Reading indices ----------------------------------------------------------------------- */

struct index_batch {
    uint64_t values[BATCH];
    uint32_t narrow[BATCH];
};

static int read_batch(struct index_batch *batch, const ztfs_part *part, uint64_t first,
                      size_t count, ztfs_error *error)
{
    size_t width = ztfs_dtype_width(part->dtype);
    void *out = width == 8 ? (void *)batch->values : batch->narrow;
    if (storage_read(part->storage, out, first * width, count * width, error))
        return -1;
    for (size_t i = 0; i < count; i++)
        batch->values[i] = width == 8 ? le64toh(batch->values[i]) : le32toh(batch->narrow[i]);
    return 0;
}

struct index_stream {
    const ztfs_part *part;
    uint64_t position;
    struct index_batch batch;
};

/* The caller asks for no more indices than the part has. */
static int next_index(uint64_t *out, struct index_stream *stream, ztfs_error *error)
{
    uint64_t at = stream->position++;
    if (at % BATCH == 0 && read_batch(&stream->batch, stream->part, at,
                                      min_u64(BATCH, index_count(stream->part) - at), error))
        return -1;
    *out = stream->batch.values[at % BATCH];
    return 0;
}

/* ---- CSR ----------------------------------------------------------------------------------- */

static int check_row(struct index_stream *indices, uint64_t row, uint64_t end, uint64_t columns,
                     ztfs_error *error)
{
    for (uint64_t least = 0, column; indices->position < end; least = column + 1) {
        if (next_index(&column, indices, error))
            return -1;
        if (column >= columns)
            return fail(error, EINVAL,
                        "row %" PRIu64 " has column %" PRIu64 ", but there are only %" PRIu64, row,
                        column, columns);
        if (column < least)
            return fail(error, EINVAL, "the columns of row %" PRIu64 " are not strictly increasing",
                        row);
    }
    return 0;
}

static int check_csr(const ztfs_object *object, ztfs_error *error)
{
    AUTO_FREE struct index_stream *streams = malloc(2 * sizeof *streams);
    if (!streams)
        return fail_memory(error);
    struct index_stream *pointers = &streams[0], *indices = &streams[1];
    pointers->part = ztfs_object_part(object, "indptr");
    indices->part = ztfs_object_part(object, "indices");
    pointers->position = indices->position = 0;

    uint64_t end, count = index_count(indices->part);
    if (next_index(&end, pointers, error))
        return -1;
    if (end != 0)
        return fail(error, EINVAL, "'indptr' must start at 0, not %" PRIu64, end);
    for (uint64_t row = 0; row < object->shape[0] && end <= count; row++) {
        if (next_index(&end, pointers, error))
            return -1;
        if (end < indices->position)
            return fail(error, EINVAL, "'indptr' decreases at row %" PRIu64, row);
        if (end <= count && check_row(indices, row, end, object->shape[1], error))
            return -1;
    }
    if (end != count)
        return fail(error, EINVAL, "'indptr' reaches %" PRIu64 ", but there are %" PRIu64 " values",
                    end, count);
    return 0;
}

/* ---- COO ----------------------------------------------------------------------------------- */

/* A cell is an element's row-major position, which fits since the shape's product does. */
struct cells {
    const ztfs_object *object;
    const ztfs_part *coords;
    uint64_t total;
    size_t count; /* in `values` */
    uint64_t values[BATCH];
    struct index_batch axis;
};

static int read_cells(struct cells *cells, uint64_t first, ztfs_error *error)
{
    cells->count = min_u64(BATCH, cells->total - first);
    memset(cells->values, 0, cells->count * sizeof *cells->values);
    for (size_t axis = 0; axis < cells->object->rank; axis++) {
        uint64_t extent = cells->object->shape[axis];
        if (read_batch(&cells->axis, cells->coords, axis * cells->total + first, cells->count,
                       error))
            return -1;
        for (size_t i = 0; i < cells->count; i++) {
            if (cells->axis.values[i] >= extent)
                return fail(error, EINVAL, "value %" PRIu64 " lies outside the shape on axis %zu",
                            first + i, axis);
            cells->values[i] = cells->values[i] * extent + cells->axis.values[i];
        }
    }
    return 0;
}

/* Returns 1 if the cells strictly increase, 0 if they do not, or -1. */
static int cells_are_sorted(struct cells *cells, ztfs_error *error)
{
    uint64_t least = 0;
    for (uint64_t first = 0; first < cells->total; first += BATCH) {
        if (read_cells(cells, first, error))
            return -1;
        for (size_t i = 0; i < cells->count; i++) {
            if (cells->values[i] < least)
                return 0;
            least = cells->values[i] + 1;
        }
    }
    return 1;
}

/* A hash set of one share of the cells. It stores cell + 1, so that 0 is a free slot. */
struct cell_set {
    uint64_t *slots;
    uint64_t slot_count, used;
    uint64_t share_count;
    uint64_t seed; /* unpredictable, so that no file can crowd one share or slot */
};

static uint64_t scramble(uint64_t value)
{
    for (int round = 0; round < 2; round++)
        value = (value ^ value >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return value ^ value >> 32;
}

/* Maps 32 bits evenly onto 0 .. count - 1. */
static uint64_t spread(uint32_t hash, uint64_t count)
{
    return hash * count >> 32;
}

static uint64_t share_of(const struct cell_set *set, uint64_t cell)
{
    return spread(scramble(cell ^ set->seed) >> 32, set->share_count);
}

static void clear_set(struct cell_set *set)
{
    memset(set->slots, 0, set->slot_count * sizeof *set->slots);
    set->used = 0;
}

/* False if the cell was there already. The set must not be full. */
static bool add_cell(struct cell_set *set, uint64_t cell)
{
    uint64_t slot = spread((uint32_t)scramble(cell ^ set->seed), set->slot_count);
    while (set->slots[slot] != 0 && set->slots[slot] != cell + 1)
        slot = slot + 1 < set->slot_count ? slot + 1 : 0;
    bool fresh = set->slots[slot] == 0;
    set->slots[slot] = cell + 1;
    set->used += fresh;
    return fresh;
}

/* Takes a pass over all cells. */
static int check_share(struct cells *cells, struct cell_set *set, uint64_t share, ztfs_error *error)
{
    clear_set(set);
    for (uint64_t first = 0; first < cells->total; first += BATCH) {
        if (read_cells(cells, first, error))
            return -1;
        for (size_t i = 0; i < cells->count; i++) {
            if (share_of(set, cells->values[i]) != share)
                continue;
            if (!add_cell(set, cells->values[i]))
                return fail(error, EINVAL, "value %" PRIu64 " repeats an earlier one's coordinates",
                            first + i);
            if (set->used == set->slot_count)
                return fail(error, ENOMEM, "too many unsorted coordinates to check");
        }
    }
    return 0;
}

/* The cells dealt out to one pile for each share, in scratch space, to spare those passes. */
struct piles {
    struct scratch room;
    uint64_t capacity; /* of each; a pile of this size is not to be trusted */
    uint64_t *sizes;
};

/* Writes the last `count` cells of a pile. */
static void save_cells(struct piles *piles, uint64_t share, const uint64_t *cells, uint64_t count)
{
    uint64_t *size = &piles->sizes[share];
    if (*size < piles->capacity &&
        !scratch_write(&piles->room, cells, count * sizeof *cells,
                       (share * piles->capacity + *size - count) * sizeof *cells))
        *size = piles->capacity;
}

/* Meanwhile the set's slots hold the top of each pile. */
static int deal_cells(struct piles *piles, struct cells *cells, const struct cell_set *set,
                      ztfs_error *error)
{
    uint64_t top = set->slot_count / set->share_count;
    for (uint64_t first = 0; first < cells->total; first += BATCH) {
        if (read_cells(cells, first, error))
            return -1;
        for (size_t i = 0; i < cells->count; i++) {
            uint64_t share = share_of(set, cells->values[i]), at = piles->sizes[share]++ % top;
            set->slots[share * top + at] = cells->values[i];
            if (at + 1 == top)
                save_cells(piles, share, set->slots + share * top, top);
        }
    }
    for (uint64_t share = 0; share < set->share_count; share++)
        save_cells(piles, share, set->slots + share * top, piles->sizes[share] % top);
    return 0;
}

static bool pile_is_distinct(const struct piles *piles, uint64_t share, struct cell_set *set,
                             uint64_t batch[BATCH])
{
    uint64_t size = piles->sizes[share];
    bool distinct = size < piles->capacity;
    ztfs_error ignored;
    clear_set(set);
    for (uint64_t first = 0; distinct && first < size; first += BATCH) {
        size_t count = min_u64(BATCH, size - first);
        distinct = scratch_read(&piles->room, batch, count * sizeof *batch,
                                (share * piles->capacity + first) * sizeof *batch, &ignored) == 0;
        for (size_t i = 0; distinct && i < count; i++)
            distinct = add_cell(set, batch[i]);
    }
    return distinct;
}

/* A share fills two thirds of the table. One whose pile does not clear it gets its own pass. */
static int check_distinct_cells(struct cells *cells, ztfs_error *error)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    struct cell_set set = {
        .slot_count = min_u64(2 * cells->total, MAX_CELL_SLOTS),
        .share_count = divide_up(cells->total, MAX_CELL_SLOTS / 3 * 2),
        .seed = scramble((uint64_t)now.tv_nsec ^ (uintptr_t)cells),
    };
    AUTO_FREE uint64_t *slots = set.slots = malloc(set.slot_count * sizeof *slots);
    AUTO_FREE uint64_t *sizes = calloc(set.share_count, sizeof *sizes);
    if (!slots || !sizes)
        return fail_memory(error);
    struct piles piles = {.capacity = MAX_CELL_SLOTS / 4 * 3, .sizes = sizes};
    bool dealt = set.share_count > 1 && set.share_count <= set.slot_count &&
                 scratch_open(&piles.room, set.share_count * piles.capacity * sizeof *slots);
    int result = dealt ? deal_cells(&piles, cells, &set, error) : 0;
    for (uint64_t share = 0; result == 0 && share < set.share_count; share++)
        if (!dealt || !pile_is_distinct(&piles, share, &set, cells->values))
            result = check_share(cells, &set, share, error);
    scratch_close(&piles.room);
    return result;
}

static int check_coo(const ztfs_object *object, ztfs_error *error)
{
    AUTO_FREE struct cells *cells = malloc(sizeof *cells);
    if (!cells)
        return fail_memory(error);
    cells->object = object;
    cells->coords = ztfs_object_part(object, "coords");
    cells->total = index_count(cells->coords) / object->rank;
    int sorted = cells_are_sorted(cells, error);
    if (sorted < 0)
        return -1;
    return sorted ? 0 : check_distinct_cells(cells, error);
}

int profile_check_indices(const ztfs_object *object, ztfs_error *error)
{
    if (same_text(object->layout, LAYOUT_CSR))
        return check_csr(object, error);
    return same_text(object->layout, LAYOUT_COO) ? check_coo(object, error) : 0;
}

int profile_check_data(const ztfs_object *object, ztfs_error *error)
{
    for (const ztfs_part *part = object->parts; part < object->parts + object->part_count; part++) {
        struct element_scan scan = {.rules = element_rules_of(object, part)};
        if (element_rules_apply(&scan.rules) &&
            storage_scan(part->storage, check_piece, &scan, error))
            return fail_within(error, "part '%.200s'", part->role);
    }
    return profile_check_indices(object, error);
}
