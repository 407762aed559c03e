/*
 * An open, mapped source file, and the watch for its being cut short or rewritten.
 *
 * With ztfs_catch_sigbus(), a page of `bytes` that has vanished reads as zeros and marks the file
 * as cut short. So whoever reads `bytes` calls file_check() before trusting the result; the reader
 * and ztfs_open() do so on behalf of storages and parsers.
 */
#pragma once

#include "util.h"

#include <sys/stat.h>

struct file {
    char *path; /* as the user would write it, for messages */
    int fd;
    ztfs_bytes bytes;   /* all of it, as long as it was at open */
    struct stat status; /* at open */
    struct file_watch *watch;
};

/* Takes regular files only. Errors name the path. */
int file_open(struct file **out, const char *path, ztfs_error *error);
int file_open_fd(struct file **out, int fd, const char *name, ztfs_error *error);
void file_close(struct file *file);

/*
 * Declares a file that writers append to, of which only the first `used` bytes matter. `settled`
 * is false if an append may be under way. A writer holds an F_OFD_SETLK write lock on all of it.
 */
void file_allow_appends(struct file *file, uint64_t used, bool settled);

/* Fails with EIO, from then on, once the file has been cut short or rewritten. One fstat. */
int file_check(struct file *file, ztfs_error *error);

/* From now on a fault reads megabytes, which would slow a parser that hops between headers. */
void file_expect_streaming(struct file *file);

/* A second mapping to hand out, in which a vanished page never turns to zeros. May be NULL. */
const uint8_t *file_lend(struct file *file);

void file_advise(struct file *file, uint64_t offset, uint64_t length, ztfs_advice advice);

static inline bool file_same(const struct file *a, const struct file *b)
{
    return a->status.st_dev == b->status.st_dev && a->status.st_ino == b->status.st_ino;
}
