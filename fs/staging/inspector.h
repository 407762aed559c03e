/* Telling a writer's last close from its other flushes. The server cannot, so it asks. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <time.h>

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
    WRITER_DIED, /* a signal has killed the opener, or the last close is a death or a failure */
    WRITER_NO_INSPECTOR, /* the supervisor has gone, so the mount is ending */
};

/* Nanoseconds of CLOCK_MONOTONIC. */
static inline uint64_t writers_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/*
 * Any thread may ask. `opener` is a pidfd for the process that opened the file, or -1. The asker
 * owns `*process`, which may be set to another pidfd. With WRITER_FINISHED that is for the process
 * that has closed the file. Otherwise it is the opener's, to be passed with each later query.
 */
struct inspector {
    enum writer_state (*inspect)(void *context, const struct writer_query *query, int opener,
                                 int *process);
    bool (*died_of_sigint)(void *context, pid_t thread, int process); /* once that has ended */
    void *context;
};
