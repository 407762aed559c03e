/* The server's side of the channel to its supervisor. Any thread may ask. */
#pragma once

#include "../tree/shortcuts.h"
#include "channel.h"

#include <pthread.h>

struct supervisor {
    int channel;
    int device;           /* the FUSE descriptor, once attached */
    pthread_mutex_t lock; /* held from a request to its answer */
    unsigned serial;      /* under `lock` */
};

/* Has the mount made, and returns the FUSE descriptor. */
int supervisor_attach(struct supervisor *supervisor, ztfs_error *error);

struct backer supervisor_backer(struct supervisor *supervisor);

/* The mount's read-ahead in KiB, or -1 if /sys does not show it. */
int supervisor_read_ahead(struct supervisor *supervisor);

/* These fit struct inspector, with the supervisor as its context. */
enum writer_state supervisor_inspect(void *supervisor, const struct writer_query *query, int opener,
                                     int *process);
bool supervisor_died_of_sigint(void *supervisor, pid_t thread, int process);

/* Fits open_options.copy_access, likewise. */
int supervisor_copy_access(void *supervisor, int to, int from, bool replaces, ztfs_error *error);
