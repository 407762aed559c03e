/* What all storages share, and the three plain kinds: raw, slice and memory. */
#include "cache.h"
#include "pool.h"

#define SCAN_PIECE MIB
#define SCAN_RESIDENT (32 * MIB) /* how much a scan maps before it lets go */

void *storage_new(ztfs_model *model, size_t struct_size, const struct storage_ops *ops,
                  ztfs_storage *inner, uint64_t size, ztfs_error *error)
{
    if (size > INT64_MAX) {
        ztfs_error_set(error, EINVAL, "a size of %" PRIu64 " bytes overflows", size);
        return NULL;
    }
    ztfs_storage *storage = model_alloc(model, 1, struct_size);
    if (!storage) {
        (void)fail_memory(error);
        return NULL;
    }
    storage->ops = ops;
    storage->model = model;
    storage->size = size;
    storage->struct_size = struct_size;
    storage->inner = inner;
    storage->inputs = &storage->inner;
    if (inner) {
        storage->input_count = 1;
        storage->origins = inner->origins;
        storage->file = inner->file;
        storage->checksum = inner->checksum;
    }
    if (ops->destroy) {
        storage->next_to_destroy = pool_of(model)->to_destroy;
        pool_of(model)->to_destroy = storage;
    }
    return storage;
}

static int raw_read(ztfs_storage *storage, void *out, uint64_t offset, size_t length,
                    ztfs_error *error)
{
    if (file_is_sparse(storage->file)) {
        storage_fetch_ahead(storage, offset, length);
        return file_read(storage->file, out, storage->offset + offset, length, error);
    }
    const uint8_t *bytes = storage_range(storage, offset, length, error);
    if (!bytes)
        return -1;
    memcpy(out, bytes, length);
    return 0;
}

static int raw_borrow(ztfs_storage *storage, const void **out, uint64_t offset, size_t length,
                      ztfs_error *error)
{
    storage_fetch_ahead(storage, offset, length);
    return file_lend(storage->file, out, storage->offset + offset, length, error);
}

static void raw_advise(ztfs_storage *storage, uint64_t offset, uint64_t length, ztfs_advice advice)
{
    file_advise(storage->file, storage->offset + offset, length, advice);
}

static bool raw_same(const ztfs_storage *a, const ztfs_storage *b)
{
    return file_same(a->file, b->file);
}

static const struct storage_ops raw_ops = {.encoding = "raw",
                                           .copies_empty = true,
                                           .read = raw_read,
                                           .borrow = raw_borrow,
                                           .advise = raw_advise,
                                           .same = raw_same};

ztfs_storage *storage_raw(ztfs_model *model, struct file *file, uint64_t offset, uint64_t length,
                          ztfs_error *error)
{
    uint64_t end;
    if (!checked_add(&end, offset, length)) {
        ztfs_error_set(error, EINVAL, "an offset of %" PRIu64 " plus %" PRIu64 " bytes overflows",
                       offset, length);
        return NULL;
    }
    if (end > file->size) {
        (void)fail_truncated(error, end, file->size);
        return NULL;
    }
    if (file->window)
        return storage_slice(model, file->window, offset, length, error);
    ztfs_storage *storage = storage_new(model, sizeof *storage, &raw_ops, NULL, length, error);
    if (storage) {
        storage->file = file;
        storage->offset = offset;
    }
    return storage;
}

bool storage_mapped(const ztfs_storage *storage)
{
    return storage->ops == &raw_ops;
}

bool storage_at_hand(const ztfs_storage *storage)
{
    return storage_mapped(storage) && !file_is_sparse(storage->file);
}

const uint8_t *storage_view(const ztfs_storage *storage, void **spare, uint64_t offset,
                            uint64_t length, ztfs_error *error)
{
    storage_fetch_ahead((ztfs_storage *)storage, offset, length); /* only a counter changes */
    return file_view(storage->file, spare, storage->offset + offset, length, error);
}

const uint8_t *storage_range(const ztfs_storage *storage, uint64_t offset, uint64_t length,
                             ztfs_error *error)
{
    storage_fetch_ahead((ztfs_storage *)storage, offset, length); /* only a counter changes */
    return file_range(storage->file, storage->offset + offset, length, error);
}

static int slice_read(ztfs_storage *storage, void *out, uint64_t offset, size_t length,
                      ztfs_error *error)
{
    return storage_read(storage->inner, out, storage->offset + offset, length, error);
}

static void slice_advise(ztfs_storage *storage, uint64_t offset, uint64_t length,
                         ztfs_advice advice)
{
    storage_advise(storage->inner, storage->offset + offset, length, advice);
}

static const struct storage_ops slice_ops = {.read = slice_read, .advise = slice_advise};

ztfs_storage *storage_slice(ztfs_model *model, ztfs_storage *inner, uint64_t offset,
                            uint64_t length, ztfs_error *error)
{
    if (!range_within(offset, length, inner->size)) {
        ztfs_error_set(error, EINVAL,
                       "%" PRIu64 " bytes at %" PRIu64 " reach past a storage of %" PRIu64, length,
                       offset, inner->size);
        return NULL;
    }
    if (length == inner->size)
        return inner;
    bool raw = inner->ops == &raw_ops;
    ztfs_storage *slice =
        raw ? storage_raw(model, inner->file, inner->offset + offset, length, error)
            : storage_new(model, sizeof *slice, &slice_ops, inner, length, error);
    if (slice && raw)
        slice->checksum = inner->checksum;
    else if (slice)
        slice->offset = offset;
    return slice;
}

static int memory_read(ztfs_storage *storage, void *out, uint64_t offset, size_t length,
                       ztfs_error *error)
{
    (void)error;
    memcpy(out, (const uint8_t *)(storage + 1) + offset, length);
    return 0;
}

ztfs_storage *storage_memory(ztfs_model *model, ztfs_bytes bytes, ztfs_error *error)
{
    static const struct storage_ops ops = {.encoding = "inline", .read = memory_read};
    ztfs_storage *storage =
        storage_new(model, sizeof *storage + bytes.size, &ops, NULL, bytes.size, error);
    if (storage && bytes.size > 0)
        memcpy(storage + 1, bytes.data, bytes.size);
    return storage;
}

int storage_read(ztfs_storage *storage, void *out, uint64_t offset, size_t length,
                 ztfs_error *error)
{
    if (!range_within(offset, length, storage->size))
        return fail(error, EINVAL, "%zu bytes at %" PRIu64 " reach past a storage of %" PRIu64,
                    length, offset, storage->size);
    return length > 0 ? storage->ops->read(storage, out, offset, length, error) : 0;
}

/* The place in an input that lies as far along as `offset` does in this storage. */
static uint64_t scale_to(const ztfs_storage *input, const ztfs_storage *storage, uint64_t offset)
{
    return (uint64_t)((__uint128_t)offset * input->size / storage->size);
}

void storage_advise(ztfs_storage *storage, uint64_t offset, uint64_t length, ztfs_advice advice)
{
    if (offset >= storage->size || length == 0)
        return;
    length = min_u64(length, storage->size - offset);
    if (advice == ZTFS_EVICT_ALL && storage->ops->decode)
        cache_drop_storage(pool_of(storage->model)->cache, storage);
    if (storage->ops->advise) {
        storage->ops->advise(storage, offset, length, advice);
        return;
    }
    for (size_t i = 0; i < storage->input_count; i++) {
        ztfs_storage *input = storage->inputs[i];
        uint64_t start = scale_to(input, storage, offset);
        uint64_t span = scale_to(input, storage, offset + length) - start;
        storage_advise(input, start, advice == ZTFS_PREFETCH ? min_u64(span, length) : span,
                       advice);
    }
}

void storage_fetch_ahead(ztfs_storage *storage, uint64_t offset, uint64_t length)
{
    enum { STEP = 512 * KIB, GROWTH = 16 };
    const struct file *sparse = storage_sparse_file(storage);
    if (!sparse)
        return;
    uint64_t before = atomic_fetch_add(&storage->served, length), after = before + length;
    if (before / STEP != after / STEP)
        storage_advise(storage, offset, length + min_u64(after * GROWTH, file_window(sparse)),
                       ZTFS_PREFETCH);
}

int storage_scan_range(ztfs_storage *storage, uint64_t offset, uint64_t length,
                       storage_visitor *visit, void *context, ztfs_error *error)
{
    bool mapped = storage_at_hand(storage);
    AUTO_FREE uint8_t *copy = mapped ? NULL : malloc(min_u64(length, SCAN_PIECE) + 1);
    if (!mapped && !copy)
        return fail_memory(error);
    int result = 0;
    for (uint64_t done = 0; done < length && result == 0;) {
        size_t size = min_u64(length - done, SCAN_PIECE);
        ztfs_bytes piece = {mapped ? storage_range(storage, offset + done, size, error) : copy,
                            size};
        if (!piece.data || (!mapped && storage_read(storage, copy, offset + done, size, error)) ||
            visit(context, piece, error))
            result = -1;
        done += piece.size;
        if (done % SCAN_RESIDENT != 0)
            continue;
        storage_advise(storage, offset + done - SCAN_RESIDENT, SCAN_RESIDENT, ZTFS_EVICT_MAP);
        if (storage_check_file(storage, error))
            return -1;
    }
    /* A changed file is the better explanation of whatever else went wrong. */
    return storage_check_file(storage, error) ? -1 : result;
}

int storage_scan(ztfs_storage *storage, storage_visitor *visit, void *context, ztfs_error *error)
{
    int result = storage_scan_range(storage, 0, storage->size, visit, context, error);
    uint64_t resident = storage->size % SCAN_RESIDENT;
    storage_advise(storage, storage->size - resident, resident, ZTFS_EVICT_MAP);
    return result;
}

/* The kernel's read-ahead reaches us on several threads, so large reads arrive a little mixed. */
bool continues_stream(_Atomic uint64_t *stream_end, uint64_t offset, size_t length)
{
    uint64_t last_end = atomic_exchange(stream_end, offset + length);
    uint64_t distance = max_u64(offset, last_end) - min_u64(offset, last_end);
    return distance == 0 || (length >= 64 * KIB && distance <= 4 * MIB);
}

static size_t size_of_block(const ztfs_storage *storage, uint64_t index)
{
    return min_u64(storage->block_size, storage->size - index * storage->block_size);
}

int storage_read_blocks(ztfs_storage *storage, void *out, uint64_t offset, size_t length,
                        ztfs_error *error)
{
    uint64_t first = offset / storage->block_size;
    uint64_t last = (offset + length - 1) / storage->block_size;
    bool enters_block = first != last || offset % storage->block_size == 0;
    if (continues_stream(&storage->last_end, offset, length) && enters_block &&
        storage->blocks_ahead > 0) {
        uint64_t count = divide_up(storage->size, storage->block_size);
        for (uint64_t i = first + 1; i < min_u64(last + 1 + storage->blocks_ahead, count); i++)
            block_decode_ahead(storage, i, size_of_block(storage, i));
    }
    for (uint64_t i = first, done = 0; i <= last; i++) {
        size_t size = size_of_block(storage, i);
        struct block *block = block_acquire(storage, i, size, error);
        if (!block)
            return -1;
        size_t within = offset + done - i * storage->block_size;
        size_t piece = min_u64(size - within, length - done);
        memcpy((uint8_t *)out + done, block_bytes(block) + within, piece);
        block_release(block);
        done += piece;
    }
    return 0;
}
