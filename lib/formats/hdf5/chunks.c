/*
 * A chunked dataset is cut into boxes of one shape, which lie anywhere in the file. Each is stored
 * whole and row-major, even where it overhangs the dataset's edge. An absent one is all fill value.
 *
 *     +-------+-------+----..+     A run of the dataset's bytes crosses a whole row of chunks: a
 *     |cell 0 |cell 1 | 2 |  :     band. So the cache holds bands in row-major order, not chunks,
 *     +-------+-------+----..+     and reading one from end to end decodes each chunk once. A band
 *     |cell 3 |cell 4 | 5 |  :     that is too large is cut into slices, each of which decodes the
 *     +-------+-------+---+  :     chunks again. Chunks without filters are copied straight from
 *     :.......:.......:......:     the mapping.
 *
 * Here an element's bytes count as the last axis, so that all arithmetic is in bytes.
 */
#include "chunks.h"

#include "large_chunk.h"
#include "model/types.h"
#include "storage/cache.h"

#define MAX_AXES (HDF5_MAX_RANK + 1)

/* Narrow bands share a block, so that handing one to a worker is worth its cost. */
#define MIN_BLOCK (512 * KIB)

/* The block being read, the one before it and another reader's must fit the cache together. */
#define BLOCKS_PER_CACHE 4
#define MAX_BLOCKS_AHEAD 8

/* What the threads that decode one dataset's chunks may hold outside the cache. */
#define MAX_SCRATCH (40 * MIB)

/* Short runs of a large chunk are copied from a window, since a read of it has a fixed cost. */
#define WINDOW_SIZE (64 * KIB)

struct chunked_axis {
    uint64_t size, stride;
    uint64_t chunk, chunk_stride;
    uint64_t cell_stride;
};

struct chunks {
    ztfs_storage base; /* `inner` spans the stored chunks */
    struct file *file; /* in which their offsets count */
    const struct chunked_axis *axes;
    size_t rank;
    struct pipeline pipeline;
    const struct chunk *table;
    ztfs_storage **large; /* one for each of the table, if they are too large to decode whole */
    size_t count;
    bool complete; /* no chunk is absent */
    uint8_t fill_size;
    uint8_t fill[HDF5_MAX_ELEMENT];
    uint64_t cuts[3]; /* the bytes are cut into runs of the first size, those by the next, ... */
};

/* ---- Gathering a range from the chunks ----------------------------------------------------- */

struct chunk_box {
    uint64_t first[MAX_AXES], end[MAX_AXES];
};

/* The decoded bytes of the current chunk that are at hand: all, unless it is large. */
struct window {
    ztfs_bytes bytes;
    uint64_t start;
    ztfs_storage *large;
};

struct gather {
    const struct chunks *chunks;
    struct decoder decoder;
    struct window window;
    uint8_t *window_memory;
    void *spare; /* see file_view() */
    struct chunk_box wanted;
    uint64_t extent[MAX_AXES]; /* of what the current chunk has of it */
    ztfs_error *error;
};

static const struct chunk *find_chunk(const struct chunks *chunks, uint64_t cell)
{
    if (chunks->complete)
        return &chunks->table[cell];
    size_t low = 0, high = chunks->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (chunks->table[middle].cell < cell)
            low = middle + 1;
        else
            high = middle;
    }
    return low < chunks->count && chunks->table[low].cell == cell ? &chunks->table[low] : NULL;
}

static int copy_run(struct gather *gather, uint8_t *out, uint64_t within, size_t length)
{
    struct window *window = &gather->window;
    if (!range_within(within - window->start, length, window->bytes.size)) {
        if (length >= WINDOW_SIZE)
            return storage_read(window->large, out, within, length, gather->error);
        if (!gather->window_memory && !(gather->window_memory = malloc(WINDOW_SIZE)))
            return fail_memory(gather->error);
        size_t size = min_u64(WINDOW_SIZE, window->large->size - within);
        if (storage_read(window->large, gather->window_memory, within, size, gather->error) != 0)
            return -1;
        window->bytes = (ztfs_bytes){gather->window_memory, size};
        window->start = within;
    }
    memcpy(out, window->bytes.data + (within - window->start), length);
    return 0;
}

static int copy_box(struct gather *gather, size_t depth, uint8_t *out, uint64_t within)
{
    const struct chunked_axis *axis = &gather->chunks->axes[depth];
    if (depth == gather->chunks->rank - 1)
        return copy_run(gather, out, within, gather->extent[depth]);
    for (uint64_t i = 0; i < gather->extent[depth]; i++)
        if (copy_box(gather, depth + 1, out + i * axis->stride, within + i * axis->chunk_stride))
            return -1;
    return 0;
}

static int open_window(struct gather *gather, const struct chunk *chunk)
{
    const struct chunks *chunks = gather->chunks;
    if (chunks->large) {
        gather->window = (struct window){.large = chunks->large[chunk - chunks->table]};
        return 0;
    }
    ztfs_bytes stored = {
        file_view(chunks->file, &gather->spare, chunk->offset, chunk->size, gather->error),
        chunk->size};
    if (!stored.data)
        return -1;
    const uint8_t *bytes = decode_chunk(&gather->decoder, &chunks->pipeline, stored,
                                        chunk->filter_mask, gather->error);
    gather->window = (struct window){.bytes = {bytes, chunks->pipeline.chunk_size}};
    return bytes ? 0 : -1;
}

static int copy_from_chunk(struct gather *gather, uint8_t *out, uint64_t cell, uint64_t within)
{
    const struct chunk *chunk = find_chunk(gather->chunks, cell);
    if (chunk && (open_window(gather, chunk) != 0 || copy_box(gather, 0, out, within) != 0))
        return fail_within(gather->error, "the chunk at byte %" PRIu64, chunk->offset);
    return 0;
}

/* Visits the chunks that the wanted box crosses. The arguments sum up the axes before `depth`. */
static int cross_axis(struct gather *gather, size_t depth, uint8_t *out, uint64_t cell,
                      uint64_t within)
{
    if (depth == gather->chunks->rank)
        return copy_from_chunk(gather, out, cell, within);
    const struct chunked_axis *axis = &gather->chunks->axes[depth];
    uint64_t first = gather->wanted.first[depth], end = gather->wanted.end[depth];
    for (uint64_t at = first; at < end; at += gather->extent[depth]) {
        gather->extent[depth] = min_u64(axis->chunk - at % axis->chunk, end - at);
        if (cross_axis(gather, depth + 1, out + (at - first) * axis->stride,
                       cell + at / axis->chunk * axis->cell_stride,
                       within + at % axis->chunk * axis->chunk_stride) != 0)
            return -1;
    }
    return 0;
}

/* The largest box that the range starts with. Returns its size. */
static uint64_t leading_box(struct chunk_box *box, const struct chunks *chunks, uint64_t offset,
                            uint64_t length)
{
    uint64_t size = 0;
    for (size_t i = 0; i < chunks->rank; i++) {
        const struct chunked_axis *axis = &chunks->axes[i];
        box->first[i] = offset / axis->stride % axis->size;
        uint64_t count = size > 0 ? axis->size : 1;
        if (size == 0 && offset % axis->stride == 0 && length >= axis->stride) {
            count = min_u64(length / axis->stride, axis->size - box->first[i]);
            size = count * axis->stride;
        }
        box->end[i] = box->first[i] + count;
    }
    return size;
}

static void write_fill(const struct chunks *chunks, uint8_t *out, uint64_t offset, size_t length)
{
    size_t done = 0;
    for (; done < min_u64(chunks->fill_size, length); done++)
        out[done] = chunks->fill[(offset + done) % chunks->fill_size];
    for (; done < length; done *= 2)
        memcpy(out + done, out, min_u64(done, length - done));
}

static int gather_range(ztfs_storage *storage, uint64_t offset, void *out, size_t length,
                        ztfs_error *error)
{
    const struct chunks *chunks = (const struct chunks *)storage;
    struct gather gather = {.chunks = chunks, .error = error};
    if (!chunks->complete)
        write_fill(chunks, out, offset, length);
    int result = 0;
    for (size_t done = 0; chunks->count > 0 && result == 0 && done < length;) {
        uint64_t size = leading_box(&gather.wanted, chunks, offset + done, length - done);
        result = cross_axis(&gather, 0, (uint8_t *)out + done, 0, 0);
        done += size;
    }
    decoder_free(&gather.decoder);
    free(gather.window_memory);
    free(gather.spare);
    return result;
}

/* ---- Reading through the cache. Blocks differ in size, so a block's index is its offset. --- */

struct chunk_range {
    uint64_t start, end;
};

static struct chunk_range block_at(const struct chunks *chunks, uint64_t offset)
{
    struct chunk_range block = {0, chunks->base.size};
    for (size_t i = 0; i < COUNT_OF(chunks->cuts); i++) {
        block.start = offset - (offset - block.start) % chunks->cuts[i];
        block.end = block.start + min_u64(chunks->cuts[i], block.end - block.start);
    }
    return block;
}

static void decode_ahead(struct chunks *chunks, uint64_t offset)
{
    for (unsigned i = 0; i < chunks->base.blocks_ahead && offset < chunks->base.size; i++) {
        struct chunk_range block = block_at(chunks, offset);
        block_decode_ahead(&chunks->base, block.start, block.end - block.start);
        offset = block.end;
    }
}

static int read_chunks(ztfs_storage *storage, void *out, uint64_t offset, size_t length,
                       ztfs_error *error)
{
    struct chunks *chunks = (struct chunks *)storage;
    if (chunks->pipeline.count == 0 || chunks->count == 0)
        return gather_range(storage, offset, out, length, error);

    bool sequential = continues_stream(&storage->last_end, offset, length);
    for (uint64_t at = offset, end = offset + length; at < end;) {
        struct chunk_range range = block_at(chunks, at);
        if (sequential || range.end < end)
            decode_ahead(chunks, range.end);
        struct block *block = block_acquire(storage, range.start, range.end - range.start, error);
        if (!block)
            return -1;
        size_t size = min_u64(range.end, end) - at;
        memcpy((uint8_t *)out + (at - offset), block_bytes(block) + (at - range.start), size);
        block_release(block);
        at += size;
    }
    return 0;
}

static bool same_chunks(const ztfs_storage *left, const ztfs_storage *right)
{
    const struct chunks *a = (const struct chunks *)left, *b = (const struct chunks *)right;
    bool same =
        a->rank == b->rank && a->count == b->count && a->pipeline.count == b->pipeline.count &&
        memcmp(a->axes, b->axes, a->rank * sizeof *a->axes) == 0 &&
        bytes_equal((ztfs_bytes){a->fill, a->fill_size}, (ztfs_bytes){b->fill, b->fill_size});
    for (size_t i = 0; same && i < a->pipeline.count; i++)
        same = a->pipeline.filters[i].kind == b->pipeline.filters[i].kind &&
               a->pipeline.filters[i].parameter == b->pipeline.filters[i].parameter;
    for (size_t i = 0; same && i < a->count; i++) {
        const struct chunk *x = &a->table[i], *y = &b->table[i];
        same = x->cell == y->cell && x->offset == y->offset && x->size == y->size &&
               x->filter_mask == y->filter_mask;
    }
    return same;
}

static const struct storage_ops chunk_ops = {
    .encoding = "chunks",
    .scattered = true,
    .read = read_chunks,
    .decode = gather_range,
    .same = same_chunks,
};

/* ---- Making the storage -------------------------------------------------------------------- */

static bool chunk_size_of(uint64_t *out, const struct chunked_dataset *dataset)
{
    return shape_elements(out, dataset->chunk_shape, dataset->rank) &&
           checked_mul(out, *out, dataset->fill.size);
}

static bool has_large_chunks(const struct chunked_dataset *dataset)
{
    uint64_t chunk_size;
    return dataset->filter_count > 0 && dataset->chunk_count > 0 &&
           chunk_size_of(&chunk_size, dataset) && chunk_size > MAX_WHOLE_CHUNK;
}

const char *chunks_too_costly(const struct chunked_dataset *dataset)
{
    size_t compressions = 0;
    for (size_t i = 0; i < dataset->filter_count; i++)
        compressions += filter_compresses(dataset->filters[i].kind);
    if (compressions > 1)
        return "its chunks are compressed more than once";
    if (has_large_chunks(dataset) && !can_decode_ranges(dataset->filters, dataset->filter_count))
        return "its chunks are over the limit of 16 MiB for its filters; h5repack can split them";
    return NULL;
}

static int stack_large_chunks(struct chunks *chunks, ztfs_error *error)
{
    ztfs_model *model = chunks->base.model;
    chunks->large = model_alloc(model, chunks->count, sizeof(ztfs_storage *));
    if (!chunks->large)
        return fail_memory(error);
    for (size_t i = 0; i < chunks->count; i++) {
        const struct chunk *chunk = &chunks->table[i];
        ztfs_storage *raw = storage_raw(model, chunks->file, chunk->offset, chunk->size, error);
        chunks->large[i] =
            raw ? storage_large_chunk(raw, &chunks->pipeline, chunk->filter_mask, error) : NULL;
        if (!chunks->large[i])
            return -1;
    }
    return 0;
}

/* Trailing axes that one chunk spans exactly are folded into the one before, for longer copies. */
static int lay_out_axes(struct chunks *chunks, const struct chunked_dataset *dataset,
                        ztfs_error *error)
{
    size_t rank = dataset->rank + 1;
    struct chunked_axis last = {.size = dataset->fill.size, .chunk = dataset->fill.size};
    for (; rank > 1 && last.size == last.chunk; rank--) {
        last.size *= dataset->shape[rank - 2];
        last.chunk *= dataset->chunk_shape[rank - 2];
    }
    struct chunked_axis *axes = model_alloc(chunks->base.model, rank, sizeof *axes);
    if (!axes)
        return fail_memory(error);
    uint64_t stride = 1, chunk_stride = 1, cells = 1;
    for (size_t i = rank; i-- > 0;) {
        uint64_t size = i == rank - 1 ? last.size : dataset->shape[i];
        uint64_t chunk = i == rank - 1 ? last.chunk : dataset->chunk_shape[i];
        axes[i] = (struct chunked_axis){size, stride, chunk, chunk_stride, cells};
        stride *= size;
        chunk_stride *= chunk;
        cells *= divide_up(size, chunk);
    }
    if (chunks->count > 0 && chunks->table[chunks->count - 1].cell >= cells)
        return fail(error, EINVAL, "a chunk lies outside the grid");
    chunks->axes = axes;
    chunks->rank = rank;
    chunks->complete = chunks->count == cells;
    return 0;
}

/* Makes each block one box: some indexes of one axis, with all that follows it. */
static void plan_blocks(struct chunks *chunks, uint64_t cache_size)
{
    uint64_t most = max_u64(cache_size / BLOCKS_PER_CACHE, 4 * KIB);
    uint64_t least = min_u64(MIN_BLOCK, most);
    const struct chunked_axis *axis = chunks->axes, *last = axis + chunks->rank - 1;
    while (axis < last &&
           (axis->stride > most || (axis->stride > least && min_u64(axis->chunk, axis->size) == 1)))
        axis++;
    uint64_t band = min_u64(axis->chunk, axis->size) * axis->stride;
    chunks->cuts[0] = axis->size * axis->stride;
    chunks->cuts[1] = band * max_u64(least / band, 1);
    chunks->cuts[2] = min_u64(chunks->cuts[1], most - most % axis->stride);

    uint64_t decoders = MAX_SCRATCH / 2 / chunks->pipeline.chunk_size; /* the reader is one */
    chunks->base.blocks_ahead = min_u64(max_u64(decoders, 1) - 1, MAX_BLOCKS_AHEAD);
}

/*
 * The stored bytes from the first chunk to the last. Chunks that shared their bytes could make
 * one read decode without end, so together they must fit in that span.
 */
static ztfs_storage *span_of(ztfs_model *model, struct file *file,
                             const struct chunked_dataset *dataset, ztfs_error *error)
{
    uint64_t start = dataset->chunk_count > 0 ? UINT64_MAX : 0, end = 0, total = 0;
    for (size_t i = 0; i < dataset->chunk_count; i++) {
        const struct chunk *chunk = &dataset->chunks[i];
        uint64_t chunk_end;
        if (!checked_add(&chunk_end, chunk->offset, chunk->size) ||
            !checked_add(&total, total, chunk->size)) {
            ztfs_error_set(error, EINVAL, "a chunk's size overflows");
            return NULL;
        }
        if (i > 0 && chunk->cell <= chunk[-1].cell) {
            ztfs_error_set(error, EINVAL, "its chunks are out of order");
            return NULL;
        }
        start = min_u64(start, chunk->offset);
        end = max_u64(end, chunk_end);
    }
    if (total > end - start) {
        ztfs_error_set(error, EINVAL, "its chunks overlap");
        return NULL;
    }
    return storage_raw(model, file, start, end - start, error);
}

ztfs_storage *storage_chunks(ztfs_model *model, struct file *file,
                             const struct chunked_dataset *dataset, ztfs_error *error)
{
    uint64_t chunk_size;
    if (!chunk_size_of(&chunk_size, dataset) || chunk_size > INT64_MAX) {
        ztfs_error_set(error, EINVAL, "its chunk grid overflows");
        return NULL;
    }
    ztfs_storage *span = span_of(model, file, dataset, error);
    struct chunks *chunks =
        span ? storage_new(model, sizeof *chunks, &chunk_ops, span, dataset->nbytes, error) : NULL;
    if (!chunks)
        return NULL;
    chunks->pipeline = (struct pipeline){dataset->filters, dataset->filter_count, chunk_size,
                                         .verify = model->options.verify != ZTFS_VERIFY_OFF};
    chunks->file = file;
    chunks->table = dataset->chunks;
    chunks->count = dataset->chunk_count;
    chunks->fill_size = dataset->fill.size;
    memcpy(chunks->fill, dataset->fill.data, dataset->fill.size);
    if (lay_out_axes(chunks, dataset, error) != 0 ||
        (has_large_chunks(dataset) && stack_large_chunks(chunks, error) != 0))
        return NULL;
    plan_blocks(chunks, cache_stats(model->pool.cache).capacity);
    return &chunks->base;
}
