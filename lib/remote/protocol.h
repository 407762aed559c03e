/*
 * What the library and ztfs-fetch say to each other. One fetcher serves one store, and every name
 * in a request lies beneath that store's folder.
 *
 * Requests go over a socket pair that keeps the bounds of messages. One that is answered brings a
 * pipe for the answer, so any number can be under way. Any request can be repeated, which the
 * library does when a fetcher dies and its successor takes over the socket.
 */
#pragma once

#include "digest.h"

#include <stdatomic.h>

#define FETCHER_PROGRAM "ztfs-fetch"
#define URL_SIZE 8192 /* signed URLs take up to 2 KiB, and servers refuse more than this */

enum request_kind {
    REQUEST_CONNECT, /* the first: `text` is the URL; gives the store's name and the counters */
    REQUEST_LOOK,    /* at the name in `text` */
    REQUEST_GLANCE,  /* the same, if only `is_folder` matters */
    REQUEST_LIST,    /* gives names, each ended by a NUL */
    REQUEST_FIND,    /* looks at a file, which the requests below can then name */
    REQUEST_CONFIRM, /* that the file was still the same version at some time after `since` */
    REQUEST_OPEN,    /* gives its copy and its index, to be read; or a whole file alone */
    REQUEST_FETCH,   /* answered once the range is in the cache */
    REQUEST_CHECK,   /* answered once the file's verdict is no longer due */
    /* These are not answered. */
    REQUEST_PREPARE, /* the name will soon be opened */
    REQUEST_AHEAD,   /* the range will soon be read */
    REQUEST_USED,    /* it is being read */
};

#define REQUEST_RANGE_MAX (8 * MIB) /* to be fetched or used */

/* The code of an answer which says that the fetcher is a successor, and has yet to find the file.
 */
#define NOT_FOUND_YET ESRCH

/* Sent up to the end of its text. */
struct request {
    enum request_kind kind;
    uint64_t offset, length;
    double since;
    char text[URL_SIZE];
};

/* What a service says of one version of a file. */
struct file_facts {
    uint64_t size;
    uint64_t identity; /* the same for the same version */
    double seen;       /* when the service said so, by the fetcher's clock */
    bool is_folder;
    bool comes_whole; /* in one reply, since the service gives no ranges that can be trusted */
    bool has_version, has_digest;
    struct digest digest;
};

/* Any text follows it on the pipe. Descriptors go before it, on the socket. */
struct answer {
    ztfs_error error; /* with the code 0 on success */
    int fd_count;
    size_t text_size;
    struct file_facts facts;
    bool offline;       /* the service cannot be reached, and the cache answers for it */
    size_t root_length; /* of the folder in the store's name beneath which everything lies */
};

#define PROGRESS_SLOTS 64

/* In memory that both share. */
struct counters_shared {
    _Atomic uint64_t bytes_fetched, bytes_awaited, requests, retries;
    _Atomic uint64_t cache_used, cache_capacity, pid;
    _Atomic uint64_t window;                   /* how far one reader may have fetched ahead */
    _Atomic uint64_t progress[PROGRESS_SLOTS]; /* bytes fetched or checked, by a file's identity */
};
