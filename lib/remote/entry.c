#include "entry.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

static uint64_t entry_length(uint64_t size)
{
    return sizeof(struct entry_header) + entry_blocks(size);
}

bool entry_read_header(struct entry_header *out, int fd)
{
    struct stat status;
    if (fstat(fd, &status) || pread_all(fd, out, sizeof *out, 0))
        return false;
    out->name[sizeof out->name - 1] = '\0';
    return memcmp(out->magic, ENTRY_MAGIC, sizeof ENTRY_MAGIC) == 0 &&
           out->size <= ENTRY_SIZE_MAX && entry_length(out->size) == (uint64_t)status.st_size;
}

void entry_name_copy(char out[COPY_NAME_SIZE], const char *key, uint64_t tag)
{
    snprintf(out, COPY_NAME_SIZE, "%.*s-%016" PRIx64, KEY_DIGITS, key, tag);
}

int marks_map(struct marks *out, int fd, uint64_t size)
{
    const struct entry_header *header =
        mmap(NULL, entry_length(size), PROT_READ, MAP_SHARED, fd, 0);
    if (header == MAP_FAILED)
        return -1;
    *out = (struct marks){(const uint8_t *)(header + 1), header, entry_length(size)};
    return 0;
}

void marks_unmap(struct marks *marks)
{
    if (marks->of_block)
        munmap((void *)marks->header, marks->mapped);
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
    switch (marks->header->verdict) {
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
