/* One mount, as the server process holds it: the tree, staging, and what they share. */
#pragma once

#include "fs.h"
#include "util.h"

#include <errno.h>
#include <fuse_lowlevel.h>
#include <limits.h>
#include <stdatomic.h>
#include <sys/queue.h>

#define FS_REQUEST_SIZE (1 << 20) /* the most that the kernel sends in one read or write */

/* Who may do what. The kernel enforces it. */
struct access {
    uid_t uid;
    gid_t gid;
    mode_t read;  /* within 0444: who may read tensors */
    mode_t write; /* within 0222: who may stage */
};

/* Decides that from the model's files and the options. docs/safety.md gives the rules. */
int access_survey(struct access *out, const ztfs_info *info, const struct fs_options *options,
                  ztfs_error *error);

struct counters {
    atomic_uint_fast64_t opens, reads, bytes_read, read_errors, evictions;
};

struct filesystem {
    /* Set by the server before filesystem_open(); the rest starts as zero. */
    const struct fs_options *options;
    struct supervisor *supervisor;
    const char *confinement; /* for the status, as in "no_new_privs seccomp landlock" */
    void (*on_init)(struct filesystem *fs); /* optional: the kernel's INIT has arrived */

    /* Constant after filesystem_open() and filesystem_start(). */
    struct access access;
    struct timespec mounted_at;
    struct fuse_session *session;
    struct tree *tree;
    struct notifier *notifier;
    struct staging *staging; /* NULL in a view, which has no staging/ */

    atomic_uint_fast64_t generation; /* commits since the mount */
    LIST_HEAD(, reader) readers;     /* open files of the tree; guarded by its lock */
    atomic_bool quiesced;
    struct counters counters;
};

/* The session's user data is the `struct filesystem`. */
extern const struct fuse_lowlevel_ops filesystem_ops;

/* Builds the tree of `model`, which it retains, and recovers pending files. Starts no thread. */
int filesystem_open(struct filesystem *fs, ztfs_model *model, ztfs_error *error);

/* Starts the threads that need the session. Call it before serving. */
int filesystem_start(struct filesystem *fs, struct fuse_session *session, ztfs_error *error);

/*
 * Ends all notifications, and returns once none is under way. Call it while the loop still serves:
 * a notification can wait on a request, and a loop that is ending drops requests.
 */
void filesystem_quiesce(struct filesystem *fs);

/* Call it once the loop has ended, and before the session is destroyed. */
void filesystem_close(struct filesystem *fs);

/*
 * Shows the generation that was just committed, and counts it. Returns once the kernel has
 * forgotten the entries that changed, or after a bounded wait. One caller at a time.
 */
int filesystem_publish(struct filesystem *fs, ztfs_error *error);

/* The attributes of a file or directory of this mount that has these permission bits. */
struct stat filesystem_stat(const struct filesystem *fs, fuse_ino_t ino, mode_t mode);

/* Prints one line, made safe for a terminal, to stderr or to the system log. */
void log_line(const char *format, ...) ZTFS_PRINTF(1, 2);
