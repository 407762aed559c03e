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

/* Fits ztfs_options.run_lister, with the supervisor as its context. */
int supervisor_run_lister(void *supervisor, int source, int listing, ztfs_error *error);

/* Fits struct inspector, likewise. */
enum writer_state supervisor_inspect(void *supervisor, const struct writer_query *query,
                                     int *opener);

/* Fits ztfs_options.copy_access, likewise. */
int supervisor_copy_access(void *supervisor, int to, int from, bool replaces, ztfs_error *error);
