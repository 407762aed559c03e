#include "sink.h"

#include <fcntl.h>

/* The disk starts on each stretch while the next is filled, which leaves little for the sync. */
#define WRITEBACK_STRETCH (8 * MIB)
#define COPY_PIECE (256 * KIB)
#define CLONE_BLOCK 4096

void sink_clone(struct sink *sink, int fd, uint64_t offset, uint64_t length)
{
    length -= length % CLONE_BLOCK;
    if (length >= MIN_CLONE && offset % CLONE_BLOCK == 0 && sink->position % CLONE_BLOCK == 0 &&
        clone_blocks(fd, offset, sink->fd, sink->position, length) == 0)
        sink->cloned = sink->position + length;
}

/*
 * How many of the first bytes a clone has put in place. It shares what the disk has, and after a
 * lost write that is not what was read from the page cache and hashed.
 */
static size_t count_in_place(const struct sink *sink, ztfs_bytes bytes)
{
    uint8_t present[32 * KIB];
    size_t count = 0;
    while (count < bytes.size && sink->position + count < sink->cloned) {
        uint64_t at = sink->position + count;
        size_t size = min_u64(sizeof present, min_u64(bytes.size - count, sink->cloned - at));
        if (pread_all(sink->fd, present, size, at) < 0 ||
            memcmp(present, bytes.data + count, size) != 0)
            break;
        count += size;
    }
    return count;
}

int sink_write(struct sink *sink, ztfs_bytes bytes, ztfs_error *error)
{
    size_t kept = count_in_place(sink, bytes);
    if (kept < bytes.size &&
        pwrite_all(sink->fd, bytes.data + kept, bytes.size - kept, sink->position + kept) < 0)
        return fail_errno(error, "%s: cannot write", sink->path);
    if (sink->hasher)
        hasher_update(sink->hasher, bytes.data, bytes.size);
    sink->position += bytes.size;

    uint64_t filled = sink->position - sink->position % WRITEBACK_STRETCH;
    if (!sink->scratch && filled > sink->written_back) {
        start_writeback(sink->fd, sink->written_back, filled - sink->written_back);
        sink->written_back = filled;
    }
    return 0;
}

void sink_align(struct sink *sink, uint64_t alignment)
{
    static const uint8_t zeros[4096];
    uint64_t end = align_up(sink->position, alignment);
    for (uint64_t at = sink->position; sink->hasher && at < end; at += sizeof zeros)
        hasher_update(sink->hasher, zeros, min_u64(sizeof zeros, end - at));
    sink->position = end;
}

int sink_copy(struct sink *sink, int fd, uint64_t offset, uint64_t length, ztfs_error *error)
{
    AUTO_FREE uint8_t *piece = malloc(COPY_PIECE);
    if (!piece)
        return fail_memory(error);
    sink_clone(sink, fd, offset, length);
    for (uint64_t done = 0; done < length; done += COPY_PIECE) {
        size_t size = min_u64(COPY_PIECE, length - done);
        if (pread_all(fd, piece, size, offset + done) < 0)
            return fail_errno(error, "%s: cannot read what is to be copied", sink->path);
        if (sink_write(sink, (ztfs_bytes){piece, size}, error) < 0)
            return -1;
    }
    return 0;
}
