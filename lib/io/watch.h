/* Noticing that an open file was cut short or rewritten, and telling that from an append. */
#pragma once

#include "util.h"

#include <stdatomic.h>
#include <sys/stat.h>

struct watch {
    int fd;
    uint64_t first_size, first_time;
    uint64_t used; /* the bytes that matter */
    uint64_t seal; /* a hash of both ends of those */
    bool appendable, settled;

    pthread_mutex_t lock; /* for changes to the rest; readers take it only after a change */
    _Atomic uint64_t seen_size, seen_time;
    _Atomic uint64_t seen_change; /* the ctime, which no program can set back */
    const char *_Atomic damage;
};

/* `status` is that of `fd`, which stays the caller's. */
void watch_start(struct watch *watch, int fd, const struct stat *status);
void watch_end(struct watch *watch);

/* As file_allow_appends() and file_touched(). */
void watch_allow_appends(struct watch *watch, uint64_t used, bool settled);
bool watch_touched(const struct watch *watch);

/* What became of the file, as in "was cut short while open", or NULL. One fstat. */
const char *watch_damage(struct watch *watch);
