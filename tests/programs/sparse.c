/*
 * Linked into a copy of the program, in which every file starts empty, as a remote one does, and
 * gets exactly the bytes that are asked for. Each fetch appends "OFFSET LENGTH" to $FETCH_LOG, and
 * fetch number $FETCH_FAULT fails.
 */
#include "io/file.h"

#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>

static struct copy {
    struct file *whole;
    int fd;
    struct copy *next; /* keeps them reachable */
} * copies;

static FILE *fetch_log;

static int fetch(void *context, uint64_t offset, uint64_t length, ztfs_error *error)
{
    static atomic_long fetches;
    const struct copy *copy = context;
    const char *fault = getenv("FETCH_FAULT");
    if (fault && strtol(fault, NULL, 10) == fetches++)
        return fail(error, EIO, "%s: the fetch failed", copy->whole->path);
    if (fetch_log)
        fprintf(fetch_log, "%" PRIu64 " %" PRIu64 "\n", offset, length);
    const uint8_t *bytes = file_range(copy->whole, offset, length, error);
    if (!bytes || pwrite_all(copy->fd, bytes, length, offset))
        abort();
    return 0;
}

int __real_file_open(struct file **out, ztfs_store *store, const char *path, ztfs_error *error);
int __wrap_file_open(struct file **out, ztfs_store *store, const char *path, ztfs_error *error);

int __wrap_file_open(struct file **out, ztfs_store *store, const char *path, ztfs_error *error)
{
    struct file *whole;
    if (__real_file_open(&whole, store, path, error))
        return -1;
    if (!fetch_log && getenv("FETCH_LOG"))
        fetch_log = fopen(getenv("FETCH_LOG"), "we");
    struct copy *copy = malloc(sizeof *copy);
    int fd = memfd_create("sparse", MFD_CLOEXEC);
    if (!copy || ftruncate(fd, (off_t)whole->size) || file_open_fd(out, fd, path, error))
        abort();
    *copy = (struct copy){whole, fd, copies};
    copies = copy;
    (*out)->status = whole->status;
    file_set_fetcher(*out, fetch, copy);
    return 0;
}
