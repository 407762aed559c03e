/*
 * A large read of a computed storage. Its blocks are computed straight into the reader's memory, on
 * all cores, since the cache would only copy each once more and never be asked for it again.
 */
#include "bulk.h"

#include "workers.h"

#define BULK_MIN (2 * MIB) /* more than a mount asks for at once */

struct bulk_read {
    ztfs_storage *storage;
    uint8_t *out; /* for the block `first` */
    uint64_t first, end;
    _Atomic uint64_t next;
    atomic_bool failed;
    ztfs_error *error; /* filled by the first to fail */
};

static void *compute_blocks(void *context)
{
    struct bulk_read *read = context;
    ztfs_storage *storage = read->storage;
    for (uint64_t i; !read->failed && (i = read->next++) < read->end;) {
        ztfs_error error;
        size_t size = min_u64(storage->block_size, storage->size - i * storage->block_size);
        uint8_t *place = read->out + (i - read->first) * storage->block_size;
        if (storage->ops->decode(storage, i, place, size, &error) &&
            !atomic_exchange(&read->failed, true))
            *read->error = error;
    }
    return NULL;
}

int storage_read_bulk(ztfs_storage *storage, void *out, uint64_t offset, size_t length,
                      ztfs_error *error)
{
    ztfs_storage *computed = storage;
    uint64_t start = offset;
    for (; !computed->ops->encoding; computed = computed->inner)
        start += computed->offset;
    /* Nothing could tell a worker that waits for a server that the caller has given up. */
    if (length < BULK_MIN || !computed->ops->read_once || computed->block_size == 0 ||
        storage_sparse_file(computed))
        return storage_read(storage, out, offset, length, error);

    uint64_t unit = computed->block_size, stop = start + length;
    struct bulk_read read = {.storage = computed,
                             .first = divide_up(start, unit),
                             .end = stop == computed->size ? divide_up(stop, unit) : stop / unit,
                             .error = error};
    uint64_t head = read.first * unit - start, done = min_u64(read.end * unit, stop) - start;
    if (read.first >= read.end || ((uintptr_t)out + head) % sizeof(double) != 0)
        return storage_read(storage, out, offset, length, error);
    read.out = (uint8_t *)out + head;
    read.next = read.first;
    workers_run(workers_for(read.end - read.first), compute_blocks, &read);
    if (read.failed || (head > 0 && storage_read(storage, out, offset, head, error)))
        return -1;
    return done < length
               ? storage_read(storage, (uint8_t *)out + done, offset + done, length - done, error)
               : 0;
}
