/*
 * A strided view, read as row-major bytes.
 *
 * Any range of the result is a few boxes: the rest of a row, some whole rows, some whole planes,
 * and down again. Each box is gathered straight from the mapping, or through a window where the
 * inner storage is encoded.
 *
 * A view that crosses its input (a transposition, say) needs a little of all of it for each row of
 * the result. So it is made in bands of many rows, which the cache keeps for the reads that follow.
 * Encoded input that is larger than the cache would be decoded again for each band, so it is first
 * copied to scratch space in one pass, as tiles, of each of which a band then needs one range.
 */
#include "cache.h"
#include "gather.h"
#include "pool.h"
#include "scratch.h"
#include "tile.h"
#include "units.h"

/* A band of mapped input takes runs this long from it, so that whole cache lines are used. */
#define BAND_RUN 256
#define MIN_BAND MIB

/*
 * The share of the cache that one band may take. Mapped input leaves room for bands made ahead and
 * for many readers. Encoded input is decoded once for every band, so those are made as large as
 * lets two readers keep theirs.
 */
#define MAPPED_BAND_SHARE 16
#define ENCODED_BAND_SHARE 3
#define BANDS_AHEAD 2

/* A read of mapped input that is smaller than this costs less than the band around it. */
#define SMALL_READ (32 * KIB)

/* Encoded input is read in windows of at most this size, of which some fair share is wanted. */
#define WINDOW (256 * KIB)
#define MAX_WINDOW_WASTE 64

#define MAX_TILE (8 * MIB)

struct spill {
    pthread_mutex_t lock; /* guards the rest */
    struct scratch tiles;
    uint64_t bands_left; /* until the tiles have paid for themselves, and are given up */
};

struct strided {
    ztfs_storage base;
    struct spill *spill; /* or NULL */
    size_t width;
    size_t rank;
    struct axis axes[];
};

/* ---- Reading ------------------------------------------------------------------------------- */

static uint64_t input_span(const struct axis *axes, size_t rank, size_t width)
{
    uint64_t span = width;
    for (size_t i = 0; i < rank; i++)
        span += (axes[i].count - 1) * axes[i].in_step;
    return span;
}

static int gather_mapped(uint8_t *out, const ztfs_storage *inner, uint64_t at,
                         const struct box *box, ztfs_error *error)
{
    const uint8_t *in =
        storage_range(inner, at, input_span(box->axes, box->rank, box->width), error);
    if (!in)
        return -1;
    gather(out, in, box);
    return 0;
}

/* Halves the box along its longest step until it fits, and so goes through the input in order. */
static int gather_encoded(uint8_t *out, ztfs_storage *inner, uint64_t at, struct box *box,
                          uint8_t *window, ztfs_error *error)
{
    uint64_t span = input_span(box->axes, box->rank, box->width);
    uint64_t wanted = box->width;
    struct axis *longest = NULL;
    for (struct axis *axis = box->axes; axis < box->axes + box->rank; axis++) {
        wanted *= axis->count;
        if (axis->count > 1 && (!longest || axis->in_step > longest->in_step))
            longest = axis;
    }
    if (!longest || (span <= WINDOW && span / MAX_WINDOW_WASTE <= wanted)) {
        if (storage_read(inner, window, at, span, error) < 0)
            return -1;
        gather(out, window, box);
        return 0;
    }
    uint64_t count = longest->count, half = count / 2;
    longest->count = half;
    int result = gather_encoded(out, inner, at, box, window, error);
    longest->count = count - half;
    if (result == 0)
        result = gather_encoded(out + half * longest->out_step, inner, at + half * longest->in_step,
                                box, window, error);
    longest->count = count;
    return result;
}

/* The largest box at `offset` of the result, of `length` bytes at most. Returns where it is. */
static uint64_t next_box(struct box *box, const struct strided *view, uint64_t offset,
                         uint64_t length)
{
    const struct axis *axes = view->axes;
    size_t top = 0;
    while (offset % axes[top].out_step || axes[top].out_step > length)
        top++;
    uint64_t at = 0, index = 0;
    for (size_t i = 0; i <= top; i++) {
        index = offset / axes[i].out_step % axes[i].count;
        at += index * axes[i].in_step;
    }
    box->width = view->width;
    box->rank = view->rank - top;
    memcpy(box->axes, axes + top, box->rank * sizeof *axes);
    box->axes[0].count = min_u64(axes[top].count - index, length / axes[top].out_step);
    return at;
}

static int read_elements(ztfs_storage *storage, void *out, uint64_t offset, size_t length,
                         ztfs_error *error)
{
    bool mapped = storage_at_hand(storage->inner);
    AUTO_FREE uint8_t *window = mapped ? NULL : malloc(min_u64(WINDOW, storage->inner->size));
    if (!mapped && !window)
        return fail_memory(error);
    struct box box;
    for (size_t done = 0; done < length; done += box.axes[0].count * box.axes[0].out_step) {
        uint64_t at = next_box(&box, (struct strided *)storage, offset + done, length - done);
        uint8_t *place = (uint8_t *)out + done;
        if (mapped ? gather_mapped(place, storage->inner, at, &box, error)
                   : gather_encoded(place, storage->inner, at, &box, window, error))
            return -1;
    }
    return 0;
}

static int read_view(ztfs_storage *storage, void *out, uint64_t offset, size_t length,
                     ztfs_error *error)
{
    if (storage->block_size && (length >= SMALL_READ || !storage_at_hand(storage->inner)))
        return storage_read_blocks(storage, out, offset, length, error);
    size_t width = ((struct strided *)storage)->width;
    return read_in_units(storage, read_elements, width, out, offset, length, error);
}

/* ---- Spilling ------------------------------------------------------------------------------ */

/* The tile that a pass over all of them has come to, and the band that the pass is for. */
struct tiling {
    struct strided *view;
    uint64_t whole[ZTFS_MAX_RANK], origin[ZTFS_MAX_RANK], shape[ZTFS_MAX_RANK];
    uint64_t position, size; /* in the scratch space */
    void *out;
    uint64_t offset, length;
    ztfs_error *error;
};

/* Halves the view along its longest step, and so goes through the input in order. */
static int visit_tiles(struct tiling *tiling, int (*visit)(struct tiling *))
{
    const struct strided *view = tiling->view;
    size_t longest = 0;
    tiling->size = view->width;
    for (size_t i = 0; i < view->rank; i++) {
        tiling->size *= tiling->shape[i];
        if (tiling->shape[longest] == 1 ||
            (tiling->shape[i] > 1 && view->axes[i].in_step > view->axes[longest].in_step))
            longest = i;
    }
    if (tiling->size <= MAX_TILE) {
        int result = visit(tiling);
        tiling->position += tiling->size;
        return result;
    }
    uint64_t count = tiling->shape[longest], half = count / 2;
    tiling->shape[longest] = half;
    int result = visit_tiles(tiling, visit);
    tiling->origin[longest] += half;
    tiling->shape[longest] = count - half;
    if (result == 0)
        result = visit_tiles(tiling, visit);
    tiling->origin[longest] -= half;
    tiling->shape[longest] = count;
    return result;
}

#define NO_ROOM 1

static int save_tile(struct tiling *tiling)
{
    const struct strided *view = tiling->view;
    struct box box = {.width = view->width, .rank = view->rank};
    uint64_t at = 0, step = view->width;
    for (size_t i = view->rank; i-- > 0; step *= tiling->shape[i]) {
        box.axes[i] = (struct axis){tiling->shape[i], view->axes[i].in_step, step};
        at += tiling->origin[i] * view->axes[i].in_step;
    }
    AUTO_FREE uint8_t *window = malloc(WINDOW + tiling->size);
    if (!window)
        return fail_memory(tiling->error);
    uint8_t *tile = window + WINDOW;
    if (gather_encoded(tile, view->base.inner, at, &box, window, tiling->error) < 0)
        return -1;
    return scratch_write(&view->spill->tiles, tile, tiling->size, tiling->position) ? 0 : NO_ROOM;
}

static int read_saved(void *context, void *out, uint64_t offset, size_t length, ztfs_error *error)
{
    const struct tiling *tiling = context;
    return scratch_read(&tiling->view->spill->tiles, out, length, tiling->position + offset, error);
}

static int load_tile(struct tiling *tiling)
{
    const struct strided *view = tiling->view;
    struct gather_tile tile = {view->width, view->rank, tiling->whole, tiling->origin,
                               tiling->shape};
    return tile_fill(&tile, read_saved, tiling, tiling->out, tiling->offset, tiling->length,
                     tiling->error);
}

/* Needs the lock. Returns 0, -1 or NO_ROOM. */
static int read_spilled(struct strided *view, void *out, uint64_t offset, size_t length,
                        ztfs_error *error)
{
    struct spill *spill = view->spill;
    struct tiling tiling = {view, .out = out, .offset = offset, .length = length, .error = error};
    for (size_t i = 0; i < view->rank; i++)
        tiling.whole[i] = tiling.shape[i] = view->axes[i].count;
    int result = 0;
    if (spill->bands_left == 0) {
        spill->bands_left = divide_up(view->base.size, view->base.block_size);
        result = scratch_open(&spill->tiles, view->base.size) ? visit_tiles(&tiling, save_tile)
                                                              : NO_ROOM;
        tiling.position = 0;
    }
    if (result == 0)
        result = visit_tiles(&tiling, load_tile);
    spill->bands_left = result == 0 ? spill->bands_left - 1 : 0;
    if (spill->bands_left == 0)
        scratch_close(&spill->tiles);
    return result;
}

static int make_band(ztfs_storage *storage, uint64_t index, void *out, size_t size,
                     ztfs_error *error)
{
    struct strided *view = (struct strided *)storage;
    uint64_t offset = index * storage->block_size;
    int result = NO_ROOM;
    if (view->spill) {
        pthread_mutex_lock(&view->spill->lock);
        result = read_spilled(view, out, offset, size, error);
        pthread_mutex_unlock(&view->spill->lock);
    }
    return result == NO_ROOM ? read_elements(storage, out, offset, size, error) : result;
}

static bool same_view(const ztfs_storage *left, const ztfs_storage *right)
{
    const struct strided *a = (const struct strided *)left, *b = (const struct strided *)right;
    return a->width == b->width && a->rank == b->rank &&
           memcmp(a->axes, b->axes, a->rank * sizeof *a->axes) == 0;
}

static void destroy_view(ztfs_storage *storage)
{
    struct spill *spill = ((struct strided *)storage)->spill;
    if (spill) {
        scratch_close(&spill->tiles);
        pthread_mutex_destroy(&spill->lock);
    }
}

/* ---- Planning ------------------------------------------------------------------------------ */

/* The inner elements from the view's first to its last. False on overflow. */
static bool measure_reach(uint64_t *reach, const uint64_t *shape, const uint64_t *strides,
                          size_t rank)
{
    *reach = 1;
    for (size_t i = 0; i < rank; i++) {
        uint64_t distance;
        if (!checked_mul(&distance, shape[i] - 1, strides[i]) ||
            !checked_add(reach, *reach, distance))
            return false;
    }
    return true;
}

/*
 * The same view with the fewest axes: sides of 1 go, axes that continue each other merge, and a
 * short contiguous last axis becomes part of the element. It has been checked against overflow.
 */
static void simplify(struct box *box, size_t width, const uint64_t *shape, const uint64_t *strides,
                     size_t rank)
{
    size_t count = 0;
    for (size_t i = 0; i < rank; i++) {
        if (shape[i] == 1)
            continue;
        struct axis axis = {.count = shape[i], .in_step = strides[i] * width};
        if (count && box->axes[count - 1].in_step == axis.in_step * axis.count)
            axis.count *= box->axes[--count].count;
        box->axes[count++] = axis;
    }
    if (count > 1 && box->axes[count - 1].in_step == width &&
        box->axes[count - 1].count * width <= MAX_ELEMENT_WIDTH)
        width *= box->axes[--count].count;
    box->width = width;
    box->rank = count;
    for (uint64_t step = width; count-- > 0; step *= box->axes[count].count)
        box->axes[count].out_step = step;
}

/* The outermost axis whose step is shorter than that of one within it, or `rank`. */
static size_t find_crossing_axis(const struct strided *view)
{
    size_t found = view->rank;
    uint64_t longest = 0;
    for (size_t i = view->rank; i-- > 0;) {
        if (view->axes[i].in_step < longest)
            found = i;
        longest = max_u64(longest, view->axes[i].in_step);
    }
    return found;
}

/* Sets the size of a band, or leaves it 0 where the view is best read directly. */
static void plan_bands(struct strided *view)
{
    ztfs_storage *storage = &view->base;
    bool mapped = storage_at_hand(storage->inner);
    size_t axis = mapped ? find_transposed_axis(view->axes, view->rank, view->width)
                         : find_crossing_axis(view);
    if (axis == view->rank)
        return;
    uint64_t row = view->axes[axis].out_step;
    uint64_t useful =
        row * min_u64(view->axes[axis].count, mapped ? BAND_RUN / view->width : UINT64_MAX);
    uint64_t share = cache_stats(pool_of(storage->model)->cache).capacity /
                     (mapped ? MAPPED_BAND_SHARE : ENCODED_BAND_SHARE);
    uint64_t band = min_u64(min_u64(share, INT32_MAX), useful * divide_up(MIN_BAND, useful));
    if (mapped && (storage->size <= MIN_BAND || useful <= SMALL_READ || band < 2 * row))
        return;
    storage->blocks_ahead = mapped ? BANDS_AHEAD : 0;
    storage->block_size = band - band % (band >= row ? row : view->width);
}

/* A view that repeats its input could fill any disk. The user is told of the others, once. */
static int plan_spill(struct strided *view, ztfs_error *error)
{
    static const char note[] =
        "a compressed or remote tensor that is stored transposed is larger than the cache, so it "
        "is read "
        "through a temporary file, or in many passes if there is no room; -o cache=SIZE avoids "
        "that";
    const ztfs_storage *storage = &view->base;
    size_t axis = find_crossing_axis(view);
    if (storage_at_hand(storage->inner) || axis == view->rank ||
        storage->size > storage->inner->size ||
        input_span(view->axes + axis, view->rank - axis, view->width) <=
            cache_stats(pool_of(storage->model)->cache).capacity)
        return 0;
    view->spill = model_alloc(storage->model, 1, sizeof *view->spill);
    if (!view->spill)
        return fail_memory(error);
    pthread_mutex_init(&view->spill->lock, NULL);
    pool_of(storage->model)->note = note;
    return 0;
}

static int check_view(uint64_t *size, uint64_t *reach, const ztfs_storage *inner, size_t width,
                      uint64_t first, const uint64_t *shape, const uint64_t *strides, size_t rank,
                      ztfs_error *error)
{
    if (width == 0 || width > MAX_ELEMENT_WIDTH)
        return fail(error, EINVAL, "elements of %zu bytes cannot be gathered", width);
    if (rank > ZTFS_MAX_RANK)
        return fail(error, EINVAL, "rank %zu is over the limit of %d", rank, ZTFS_MAX_RANK);
    if (!shape_elements(size, shape, rank) || !checked_mul(size, *size, width) || *size > INT64_MAX)
        return fail(error, EINVAL, "its size overflows 63 bits");
    if (*size && (!measure_reach(reach, shape, strides, rank) ||
                  !range_within(first, *reach, inner->size / width)))
        return fail(error, EINVAL,
                    "its offset and strides reach past the end of its storage of %" PRIu64
                    " elements",
                    inner->size / width);
    return 0;
}

ztfs_storage *storage_strided(ztfs_model *model, ztfs_storage *inner, size_t width, uint64_t first,
                              const uint64_t *shape, const uint64_t *strides, size_t rank,
                              bool *reordered, ztfs_error *error)
{
    static const struct storage_ops ops = {.encoding = "strided",
                                           .read = read_view,
                                           .decode = make_band,
                                           .same = same_view,
                                           .destroy = destroy_view};
    uint64_t size, reach = 0;
    if (check_view(&size, &reach, inner, width, first, shape, strides, rank, error) < 0)
        return NULL;
    *reordered = false;
    ztfs_storage *input =
        storage_slice(model, inner, size ? first * width : 0, reach * width, error);
    if (!input || size == 0)
        return input;

    struct box box;
    simplify(&box, width, shape, strides, rank);
    if (box.rank == 0 || (box.rank == 1 && box.axes[0].in_step == box.width))
        return input;

    size_t axes_size = box.rank * sizeof *box.axes;
    struct strided *view = storage_new(model, sizeof *view + axes_size, &ops, input, size, error);
    if (!view)
        return NULL;
    view->width = box.width;
    view->rank = box.rank;
    memcpy(view->axes, box.axes, axes_size);
    plan_bands(view);
    *reordered = true;
    return plan_spill(view, error) < 0 ? NULL : &view->base;
}
