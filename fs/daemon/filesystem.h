/* One mount, as the server process holds it: a volume with its staging, or else a mirror. */
#pragma once

#include "../mirror/mirror.h"
#include "../staging/staging.h"

struct filesystem {
    struct mount mount; /* first, since its address is the session's user data */

    /* Set by the server before filesystem_open(), as is `mount.options`. */
    struct supervisor *supervisor;
    const char *confinement; /* for the status, as in "no_new_privs seccomp landlock" */

    /* Constant after filesystem_open(). */
    struct volume *volume;   /* NULL with `mount.mirror` */
    struct staging *staging; /* NULL in a view, which has no staging/ */

    uint64_t read_ahead; /* as agreed with the kernel at INIT */
};

static inline struct filesystem *filesystem_of(struct mount *mount)
{
    return (struct filesystem *)mount;
}

extern const struct fuse_lowlevel_ops filesystem_ops;

/*
 * Builds the tree of `model`, which it retains, and recovers pending files. Without a model, it
 * mirrors the source. Starts no thread.
 */
int filesystem_open(struct filesystem *fs, ztfs_model *model, ztfs_error *error);

/* Starts the threads that need the session. Call it before serving. */
int filesystem_start(struct filesystem *fs, struct fuse_session *session, ztfs_error *error);

/*
 * Ends all notifications, and returns once none is under way. Call it while the loop still serves:
 * a notification can wait on a request, and a loop that is ending drops requests.
 */
void filesystem_quiesce(struct filesystem *fs);

/* A part of that: no slow server is waited for any more. */
void filesystem_hurry(struct filesystem *fs);

/* Call it once the loop has ended, and before the session is destroyed. */
void filesystem_close(struct filesystem *fs);

/* The text of .ztfs/status. False without memory. */
bool status_render(ztfs_buffer *out, struct mount *mount);
