/* The one reader: any range of any part, with its checksum and its file watched. */
#include "bulk.h"
#include "cache.h"
#include "pool.h"

#include <sys/mman.h>

/* Far enough behind a streaming reader that no late request or checksum still needs the bytes. */
#define STREAM_TRAIL (8 * MIB)

static bool reaches_last_page(const ztfs_storage *storage, uint64_t end)
{
    uint64_t last_byte = storage->size - 1;
    return end > last_byte - last_byte % (uint64_t)getpagesize();
}

static int check_range(const ztfs_storage *storage, uint64_t offset, size_t length,
                       ztfs_error *error)
{
    if (!range_within(offset, length, storage->size))
        return fail(error, ERANGE, "%zu bytes at %" PRIu64 " reach past the end, at %" PRIu64,
                    length, offset, storage->size);
    return 0;
}

/* Lets a stream reuse a few warm blocks, instead of faulting in and flushing the whole cache. */
static void recycle_behind(ztfs_storage *storage, uint64_t offset, size_t length)
{
    for (; !storage->ops->encoding; storage = storage->inner)
        offset += storage->offset;
    if (!storage->ops->decode || storage->block_size == 0)
        return;
    bool once = storage->ops->read_once;
    uint64_t end = (offset + length) / storage->block_size;
    for (uint64_t i = divide_up(offset, storage->block_size); once && i < end; i++)
        block_mark_spent(storage, i);
    if (!continues_stream(&storage->streamed, offset, length))
        return;
    uint64_t trail = divide_up(STREAM_TRAIL, storage->block_size) + 1;
    if (once && offset + length == storage->size)
        end += trail + 1;
    for (uint64_t i = max_u64(offset / storage->block_size, trail); i < end; i++)
        block_mark_spent(storage, i - trail);
}

/* Decides whether the bytes up to `end` may be handed out. `copy`, if any, ends there. */
static int clear_for_release(ztfs_storage *storage, uint64_t end, ztfs_bytes copy,
                             ztfs_error *error)
{
    ztfs_verify_mode mode = pool_of(storage->model)->verify;
    if (storage->ops->verifies_inputs && !storage->checksum)
        return 0;
    if (mode == ZTFS_VERIFY_OFF)
        return storage_check_file(storage, error);
    if (mode != ZTFS_VERIFY_OPEN && !reaches_last_page(storage, end))
        storage_follow(storage, end, copy);
    else if (storage_verify(storage, error))
        return -1;
    return storage_health(storage, error);
}

static int read_verified(ztfs_storage *storage, void *out, uint64_t offset, size_t length,
                         bool in_bulk, ztfs_error *error)
{
    if (check_range(storage, offset, length, error))
        return -1;
    if (length == 0)
        return 0;
    if ((in_bulk ? storage_read_bulk : storage_read)(storage, out, offset, length, error) == 0) {
        recycle_behind(storage, offset, length);
        return clear_for_release(storage, offset + length, (ztfs_bytes){out, length}, error);
    }

    if (storage_check_file(storage, error) == 0 && storage->file &&
        !strstr(error->message, storage->file->path))
        ztfs_error_prefix(error, "%s", storage->file->path);
    if (error->code != ENOMEM)
        error->code = EIO;
    return -1;
}

/* The library's own large reads come from threads that already use every core. */
int storage_read_verified(ztfs_storage *storage, void *out, uint64_t offset, size_t length,
                          ztfs_error *error)
{
    return read_verified(storage, out, offset, length, false, error);
}

int storage_borrow_verified(ztfs_storage *storage, const void **out, uint64_t offset, size_t length,
                            ztfs_error *error)
{
    const void *bytes = NULL;
    if (check_range(storage, offset, length, error) ||
        (length > 0 && storage->ops->borrow &&
         storage->ops->borrow(storage, &bytes, offset, length, error)))
        return -1;
    if (bytes && clear_for_release(storage, offset + length, (ztfs_bytes){0}, error)) {
        storage_return(storage, offset, length);
        return -1;
    }
    *out = bytes;
    return 0;
}

/* Whatever was lent lies in one raw piece. */
void storage_return(ztfs_storage *storage, uint64_t offset, size_t length)
{
    const ztfs_storage *raw = storage_piece_at(storage, &offset);
    file_return(raw->file, raw->offset + offset, length);
}

int ztfs_read(const ztfs_part *part, void *out, uint64_t offset, size_t length, ztfs_error *error)
{
    return read_verified(part->storage, out, offset, length, true, error);
}

int ztfs_borrow(const ztfs_part *part, const void **out, uint64_t offset, size_t length,
                ztfs_error *error)
{
    return storage_borrow_verified(part->storage, out, offset, length, error);
}

void ztfs_release(const ztfs_part *part, uint64_t offset, size_t length)
{
    storage_return(part->storage, offset, length);
}

/* A remote file's cache may evict what is mapped. */
int ztfs_map(const ztfs_part *part, void **out, ztfs_error *error)
{
    ztfs_storage *storage = part->storage;
    if (!storage_mapped(storage) || storage->file->store || storage->size == 0) {
        *out = NULL;
        return 0;
    }
    uint64_t offset = storage->offset;
    int fd = file_descriptor(storage->file, &offset, storage->size, error);
    if (fd < 0 || clear_for_release(storage, storage->size, (ztfs_bytes){0}, error))
        return -1;
    uint64_t lead = offset % getpagesize();
    uint8_t *pages = mmap(NULL, lead + storage->size, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_NORESERVE, fd, (off_t)(offset - lead));
    *out = pages == MAP_FAILED ? NULL : pages + lead;
    return 0;
}

void ztfs_unmap(void *bytes, uint64_t nbytes)
{
    uint64_t lead = (uintptr_t)bytes % getpagesize();
    munmap((uint8_t *)bytes - lead, lead + nbytes);
}

int ztfs_check(const ztfs_part *part, ztfs_error *error)
{
    if (storage_verify(part->storage, error))
        return -1;
    return storage_check_file(part->storage, error);
}

int ztfs_health(const ztfs_part *part, ztfs_error *error)
{
    return storage_health(part->storage, error);
}

void ztfs_advise(const ztfs_part *part, uint64_t offset, uint64_t length, ztfs_advice advice)
{
    storage_advise(part->storage, offset, length, advice);
}

ztfs_location ztfs_locate(const ztfs_part *part)
{
    const ztfs_storage *storage = part->storage;
    if (storage_mapped(storage))
        return (ztfs_location){storage->ops->encoding, storage->file->path, storage->offset};
    while (!storage->ops->encoding)
        storage = storage->inner;
    return (ztfs_location){.encoding = storage->ops->encoding};
}
