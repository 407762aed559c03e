/*
 * Room on disk, for the few jobs that would take quadratic time in bounded memory alone. It lies
 * in a nameless file in $TMPDIR or /var/tmp. There may be none, so every user has a slower way.
 */
#pragma once

#include "util.h"

/* Zeroed, it is closed. */
struct scratch {
    int fd;
    uint64_t start, size;
};

/* False unless `size`, which is not 0, leaves at least half of the free space. */
bool scratch_open(struct scratch *scratch, uint64_t size);
void scratch_close(struct scratch *scratch);

bool scratch_write(const struct scratch *scratch, const void *bytes, size_t length,
                   uint64_t offset);
int scratch_read(const struct scratch *scratch, void *out, size_t length, uint64_t offset,
                 ztfs_error *error);

/* For a process that will soon be unable to make files: makes one now, for all later room. */
void scratch_prepare(void);
