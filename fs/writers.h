/* Telling a writer's last close from its other flushes, by looking in /proc. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* Plain data, since it crosses a socket. */
struct writer_query {
    pid_t opener; /* thread ids as FUSE gives them; 0 across PID namespaces */
    pid_t caller;
    uint64_t inode;
};

enum writer_state {
    WRITER_UNKNOWN,
    WRITER_STILL_OPEN, /* another descriptor or a shared mapping remains */
    WRITER_FINISHED,
    WRITER_DIED, /* the last close is a death by a signal or with a failing status */
};

/* Runs in the supervisor. Never touches the mount, which is `device`: the server is waiting. */
enum writer_state writers_inspect(const struct writer_query *query, dev_t device);
