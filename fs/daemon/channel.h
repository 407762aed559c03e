/* Messages between the server and its supervisor, over a socket pair that keeps their bounds. */
#pragma once

#include "../staging/inspector.h"
#include "descriptors.h"
#include "ztfs.h"

enum message_kind {
    MESSAGE_ATTACH,  /* answered with the FUSE descriptor, and that of fusermount3 if it waits */
    MESSAGE_INSPECT, /* carries `query`, and is answered with `state`; each may have a pidfd */
    MESSAGE_SIGINT,  /* carries a pidfd and its thread as `number`, and is answered with 1 or 0 */
    MESSAGE_LIST,    /* carries the descriptors of lister.c; not answered here */
    MESSAGE_ACCESS,  /* carries `replaces` and the two descriptors of ztfs_copy_access() */
    MESSAGE_BACK,    /* carries the descriptors of backing_open(), and is answered with `number` */
    MESSAGE_UNBACK,  /* carries the descriptor and the `number` of backing_close() */
    MESSAGE_AHEAD,   /* answered with the mount's read-ahead in KiB as `number`, or -1 */
    MESSAGE_READY,   /* the kernel's INIT has arrived; not answered */
    MESSAGE_FAILED,  /* carries `error`; not answered, and itself the answer of what failed */
};

struct message {
    enum message_kind kind;
    unsigned serial; /* an answer repeats that of its request */
    int fd_count;
    int fds[MESSAGE_FDS];
    enum writer_state state;
    struct writer_query query;
    int replaces;
    int number;
    ztfs_error error;
};

/* Both are false once the other side has gone. The sender keeps its descriptors. */
bool channel_send(int channel, const struct message *message);

/* Trusts nothing that it is sent. `fds` holds only descriptors that really arrived. */
bool channel_receive(int channel, struct message *message);

void message_close_fds(struct message *message);
