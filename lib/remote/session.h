/* The connection to one source's fetcher. */
#pragma once

#include "protocol.h"

struct ztfs_store {
    char *name;
    size_t root_length;
    bool has_secret, offline;
    struct timespec opened; /* stands for the time of each file, which may be any until then */
    int socket;
    pthread_mutex_t asking; /* held from a request until its answer on the socket */
    const struct counters_shared *counters;
    atomic_uint owners;
    struct ztfs_store *next;
};

/* Sends a request, with a descriptor unless that is -1. */
int session_tell(ztfs_store *remote, const struct request *request, int fd, ztfs_error *error);

/* Asks about a name. The answer starts as NO_ANSWER, and is to be cleaned up on failure too. */
int session_ask(ztfs_store *remote, enum request_kind kind, const char *text, struct answer *answer,
                ztfs_error *error);

#define fail_fetcher_gone(error) fail(error, EIO, "the process " FETCHER_PROGRAM " has ended")
