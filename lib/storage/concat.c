/* A storage made of others, end to end. */
#include "pool.h"
#include "storage.h"

#define PIECES_PER_MARK 64

struct concat {
    ztfs_storage storage;

    /* A file of 90,000 tensors is advised whole at each open and close, which must not visit all.
     */
    atomic_bool will_copy; /* its pieces have been told */
    atomic_bool *touched;  /* for each run of pieces: whether any may have pages mapped */

    uint64_t starts[]; /* of each input */
};

/* The share of a range that lies in its first piece. */
struct share {
    ztfs_storage *storage;
    uint64_t offset, length;
};

static struct share first_share(const ztfs_storage *storage, uint64_t offset, uint64_t length)
{
    const struct concat *concat = (const struct concat *)storage;
    size_t low = 0, high = storage->input_count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (concat->starts[middle] <= offset)
            low = middle;
        else
            high = middle;
    }
    atomic_store_explicit(&concat->touched[low / PIECES_PER_MARK], true, memory_order_relaxed);
    ztfs_storage *piece = storage->inputs[low]; /* the last to start there, so not an empty one */
    uint64_t within = offset - concat->starts[low];
    return (struct share){piece, within, min_u64(length, piece->size - within)};
}

static int read_concat(ztfs_storage *storage, void *out, uint64_t offset, size_t length,
                       ztfs_error *error)
{
    storage_fetch_ahead(storage, offset, length);
    for (size_t done = 0; done < length;) {
        struct share share = first_share(storage, offset + done, length - done);
        if (storage_read_verified(share.storage, (uint8_t *)out + done, share.offset, share.length,
                                  error))
            return -1;
        done += share.length;
    }
    return 0;
}

static int borrow_concat(ztfs_storage *storage, const void **out, uint64_t offset, size_t length,
                         ztfs_error *error)
{
    *out = NULL;
    if (offset >= storage->size)
        return 0;
    struct share share = first_share(storage, offset, length);
    if (share.length < length)
        return 0;
    storage_fetch_ahead(storage, offset, length);
    return storage_borrow_verified(share.storage, out, share.offset, length, error);
}

static void unmap_touched(struct concat *concat)
{
    size_t count = concat->storage.input_count;
    for (size_t first = 0; first < count; first += PIECES_PER_MARK) {
        atomic_bool *touched = &concat->touched[first / PIECES_PER_MARK];
        if (!*touched || !atomic_exchange(touched, false))
            continue;
        for (size_t i = first; i < min_u64(first + PIECES_PER_MARK, count); i++)
            storage_advise(concat->storage.inputs[i], 0, UINT64_MAX, ZTFS_EVICT_MAP);
    }
}

static void advise_concat(ztfs_storage *storage, uint64_t offset, uint64_t length,
                          ztfs_advice advice)
{
    struct concat *concat = (struct concat *)storage;
    bool whole = length == storage->size;
    if (whole && advice == ZTFS_EVICT_MAP) {
        unmap_touched(concat);
        return;
    }
    if (whole && advice == ZTFS_WILL_COPY) {
        for (size_t i = 0; !concat->will_copy && i < storage->input_count; i++)
            storage_advise(storage->inputs[i], 0, UINT64_MAX, advice);
        concat->will_copy = true;
        return;
    }
    while (length > 0 && offset < storage->size) {
        struct share share = first_share(storage, offset, length);
        storage_advise(share.storage, share.offset, share.length, advice);
        offset += share.length;
        length -= share.length;
    }
}

static const struct storage_ops concat_ops = {
    .encoding = "view",
    .verifies_inputs = true,
    .read = read_concat,
    .borrow = borrow_concat,
    .advise = advise_concat,
    .same = storage_has_no_parameters,
};

ztfs_storage *storage_concat(ztfs_model *model, ztfs_storage *const *pieces, size_t count,
                             ztfs_error *error)
{
    uint64_t size = 0;
    for (size_t i = 0; i < count; i++) {
        if (!checked_add(&size, size, pieces[i]->size) || size > INT64_MAX) {
            ztfs_error_set(error, EFBIG, "it would be larger than a file can be");
            return NULL;
        }
    }
    struct concat *concat = storage_new_over(model, sizeof *concat + count * sizeof(uint64_t),
                                             &concat_ops, pieces, count, size, error);
    if (!concat)
        return NULL;
    if (!(concat->touched = model_alloc(model, count / PIECES_PER_MARK + 1, sizeof(atomic_bool)))) {
        (void)fail_memory(error);
        return NULL;
    }
    for (size_t i = 1; i < count; i++)
        concat->starts[i] = concat->starts[i - 1] + pieces[i - 1]->size;
    return &concat->storage;
}

ztfs_storage *storage_piece_at(ztfs_storage *storage, uint64_t *offset)
{
    while (storage->ops == &concat_ops) {
        struct share share = first_share(storage, *offset, 1);
        storage = share.storage;
        *offset = share.offset;
    }
    return storage;
}
