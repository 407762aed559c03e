/* A remote store: the connection to the fetcher of one version of one source. */
#pragma once

#include "buffer.h"
#include "protocol.h"

struct ztfs_store {
    char *name;
    size_t root_length;
    bool has_secret, offline;
    struct timespec opened; /* stands for the time of each file, which may be any until then */
    int socket;
    pthread_mutex_t receiving; /* held from a request for descriptors until they have come */
    const struct counters_shared *counters;
    atomic_bool closing; /* see ztfs_store_hurry() */
    atomic_uint owners;
};

/* A request about a path of the store. The errors of the functions below name that path. */
struct call {
    ztfs_store *store;
    enum request_kind kind;
    const char *path;
    uint64_t offset, length;
    double since;
    uint64_t identity; /* of the file whose progress is reported meanwhile */

    /* Results. */
    struct answer answer;
    struct buffer *text; /* to be set for a request that gives some */
    int fds[2];          /* the caller's after a success; `answer` counts them */

    int pipe; /* private */
};

/* Sends the request and waits for its answer. */
int call_make(struct call *call, ztfs_error *error);

/* The same in two steps, so that calls can overlap. Each that has started must be finished. */
int call_start(struct call *call, ztfs_error *error);
int call_finish(struct call *call, ztfs_error *error);

/* For a request without an answer. If it is lost, a later one will tell. */
void call_hint(const struct call *call);

/* Tells what ztfs_remote_on_wait() set for this thread, and fails if that cancels. */
int store_report_wait(const ztfs_store *store, uint64_t identity, ztfs_error *error);

/* What stat() is to say of a file or folder. */
struct stat store_status(const ztfs_store *store, const struct file_facts *facts);

/* Asks about a name, and remembers a failure for remote_doubt(). */
int store_ask(struct call *call, ztfs_error *error);
