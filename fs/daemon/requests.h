/* The server's side of the channel to its supervisor. Any thread may ask. */
#pragma once

#include "channel.h"

#include <pthread.h>

struct supervisor {
    int channel;
    pthread_mutex_t lock; /* held from a request to its answer */
    unsigned serial;      /* under `lock` */
};

/* Has the mount made, and returns the FUSE descriptor. */
int supervisor_attach(struct supervisor *supervisor, ztfs_error *error);

/* Fits struct inspector, with the supervisor as its context. */
enum writer_state supervisor_inspect(void *supervisor, const struct writer_query *query,
                                     int *opener);

/* Fits ztfs_options.copy_access, likewise. */
int supervisor_copy_access(void *supervisor, int to, int from, bool replaces, ztfs_error *error);
