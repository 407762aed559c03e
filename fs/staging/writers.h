/* Telling a writer's last close from its other flushes, by looking in /proc. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Plain data, since it crosses a socket. */
struct writer_query {
    pid_t opener; /* thread ids as FUSE gives them; 0 across PID namespaces */
    pid_t caller;
    uint64_t inode;
    uint64_t opened_at; /* by writers_clock() */
    uint64_t mappable;  /* nonzero if it was opened for reading too, as a mapping needs */
};

enum writer_state {
    WRITER_UNKNOWN,
    WRITER_STILL_OPEN, /* another descriptor or a shared mapping remains */
    WRITER_FINISHED,
    WRITER_DIED, /* the last close is a death by a signal or with a failing status */
};

/* Nanoseconds of CLOCK_MONOTONIC. */
uint64_t writers_clock(void);

/*
 * Runs in the supervisor. Never touches the mount, which is `device` (0 if that is not known):
 * the server is waiting. It can block on a process that enters exec at that very moment, which
 * may in turn be waiting for the server, so whoever asks must give up after a while.
 */
enum writer_state writers_inspect(const struct writer_query *query, dev_t device);

/* Runs writers_inspect() in the supervisor, for any thread. WRITER_UNKNOWN if it has gone. */
struct inspector {
    enum writer_state (*inspect)(void *context, const struct writer_query *query);
    void *context;
};
