/*
 * What the library and ztfs-fetch say to each other, over a socket pair that keeps the bounds of
 * messages. One fetcher serves one source, and every name in a request lies beneath that source.
 */
#pragma once

#include "util.h"

#include <stdatomic.h>

#define FETCHER_PROGRAM "ztfs-fetch"
#define URL_SIZE 8192 /* signed URLs take up to 2 KiB, and servers refuse more than this */

enum request_kind {
    /* Answered on the socket, so only one may be under way. */
    REQUEST_CONNECT, /* the first, and only once: `text` is the URL; gives the counters' file */
    REQUEST_LOOK,    /* at the name in `text` */
    REQUEST_GLANCE,  /* the same, if only `is_folder` matters */
    REQUEST_LIST,    /* gives a file of names, each ended by a NUL */
    REQUEST_OPEN,    /* gives the file, for reading only */
    /* Brings a pipe, to which an error is written: one with the code 0 once the range is there. */
    REQUEST_FETCH,
    /* Not answered. */
    REQUEST_PREPARE, /* the name will soon be opened */
    REQUEST_AHEAD,   /* the range will soon be read */
    REQUEST_CLOSE,   /* once for each opening that gave an entry */
};

/* Sent up to the end of its text. */
struct request {
    enum request_kind kind;
    uint32_t handle;
    uint64_t offset, length;
    char text[URL_SIZE];
};

struct answer {
    ztfs_error error; /* with the code 0 on success */
    int file;         /* a descriptor, sent beside the message; or -1 */
    int entry;        /* another if the file is a copy in the cache; without one, it is whole */
    bool is_folder;
    bool offline; /* the service cannot be reached, and the cache answers for it */
    uint32_t handle;
    uint64_t size;
    uint64_t identity;   /* the same for the same version of a file */
    size_t root_length;  /* of the folder in `name` beneath which everything lies */
    char name[PATH_MAX]; /* of the source, without its secrets */
};

#define NO_ANSWER ((struct answer){.file = -1, .entry = -1})

static inline void cleanup_answer(struct answer *answer)
{
    cleanup_close(&answer->file);
    cleanup_close(&answer->entry);
}

#define AUTO_ANSWER __attribute__((cleanup(cleanup_answer)))

static inline int answer_fd_count(const struct answer *answer)
{
    return (answer->file >= 0) + (answer->entry >= 0);
}

/* In memory that both share. */
struct counters_shared {
    _Atomic uint64_t bytes_fetched, bytes_awaited, requests, retries;
    _Atomic uint64_t cache_used, cache_capacity, pid;
};
