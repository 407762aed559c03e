/* Tar archives: POSIX, pax and GNU. */
#pragma once

#include "io/file.h"

#define TAR_MAX_NAME 4096

struct tar_member {
    ztfs_bytes name; /* until the next member is read */
    uint64_t offset, size;
    const char *obstacle; /* why those are not its bytes, as in "a link"; or NULL */
};

/* Start with only the file set. */
struct tar_reader {
    const struct file *file;
    uint64_t position; /* of the next header; at the end, of whatever follows the archive */
    char name[TAR_MAX_NAME + 1];
};

bool tar_recognize(const struct file *file);

/* Gives the next member that is no folder. Returns 1, 0 at the end, or -1. */
int tar_next(struct tar_reader *reader, struct tar_member *member, ztfs_error *error);
