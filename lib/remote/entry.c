#include "entry.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/stat.h>

bool entry_read_trailer(struct trailer *out, int fd)
{
    struct stat status;
    if (fstat(fd, &status) || (uint64_t)status.st_size < sizeof *out)
        return false;
    uint64_t at = status.st_size - sizeof *out;
    if (pread_all(fd, out, sizeof *out, at))
        return false;
    out->name[sizeof out->name - 1] = '\0';
    return memcmp(out->magic, ENTRY_MAGIC, sizeof ENTRY_MAGIC) == 0 &&
           out->size <= ENTRY_SIZE_MAX && entry_trailer_at(out->size) == at;
}

int marks_map(struct marks *out, int fd, uint64_t size)
{
    uint64_t before_trailer = entry_trailer_at(size) - entry_marks_at(size);
    size_t length = before_trailer + sizeof(struct trailer);
    uint8_t *bytes = mmap(NULL, length, PROT_READ, MAP_SHARED, fd, entry_marks_at(size));
    if (bytes == MAP_FAILED)
        return -1;
    /* Or a fault would fill the page cache with megabytes of the holes before them. */
    madvise(bytes, length, MADV_RANDOM);
    *out = (struct marks){bytes, (const struct trailer *)(bytes + before_trailer), length};
    return 0;
}

void marks_unmap(struct marks *marks)
{
    if (marks->of_block)
        munmap((void *)marks->of_block, marks->mapped);
    marks->of_block = NULL;
}

uint64_t marks_first_absent(const struct marks *marks, uint64_t first, uint64_t end)
{
    const _Atomic uint8_t *of_block = (const _Atomic uint8_t *)marks->of_block;
    while (first < end && atomic_load_explicit(&of_block[first], memory_order_acquire))
        first++;
    return first;
}

int marks_check(const struct marks *marks, ztfs_error *error)
{
    switch (marks->trailer->verdict) {
    case VERDICT_WRONG_DIGEST:
        return fail(error, EIO,
                    "what was fetched does not have the SHA-256 that the service states, and was "
                    "dropped from the cache");
    case VERDICT_DISK_FAILED:
        return fail(error, EIO, "the cache's disk failed to keep what was fetched");
    default:
        return 0;
    }
}

bool entry_lock(int fd, short type, bool wait)
{
    struct flock lock = {.l_type = type, .l_whence = SEEK_SET};
    return TEMP_FAILURE_RETRY(fcntl(fd, wait ? F_OFD_SETLKW : F_OFD_SETLK, &lock)) == 0;
}
