/*
 * The life of a mount.
 *
 *   command ── forks, unless in the foreground ──> supervisor ── forks ──> server
 *
 * The server confines itself, parses the source and only then asks the supervisor to mount, so a
 * bad source leaves nothing behind. The supervisor parses nothing and has one thread. It does what
 * the server may not: it mounts, looks in /proc, starts the HDF5 lister, logs and cleans up.
 */
#pragma once

#include "../fs.h"
#include "../tree/log.h"
#include "util.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/stat.h>

/* What to mount and where. No path in it depends on the working directory. */
struct plan {
    struct fs_options options; /* its paths point at those below */
    char source[PATH_MAX];
    char overlay[PATH_MAX];
    char mountpoint[PATH_MAX];    /* without symlinks */
    char *inputs[ZTFS_MAX_STEPS]; /* from malloc, for each step that reads one */
    size_t input_count;
    ztfs_store *stores[1 + ZTFS_MAX_STEPS]; /* of each URL; `options.model.remote` counts them */
    int fuse_fd;                            /* N if the mount point is /dev/fd/N, or -1 */
    int source_fd;                          /* likewise for the source */
};

/*
 * Runs the supervisor until the mount has ended. `caller` is the socket of a command that waits
 * for MESSAGE_READY or MESSAGE_FAILED, or -1 in the foreground.
 */
int supervise(const struct plan *plan, int caller, ztfs_error *error);

/* Is the server process. `log` becomes its stderr once it has mounted, unless it is -1. */
_Noreturn void server_main(const struct plan *plan, int channel, int log);

/* The signals that end a mount. */
sigset_t stop_signals(void);

/* Closes every descriptor above stderr but these, among which may be -1. */
void close_all_but(const int *kept, size_t count);

/* The same, keeping also those through which the plan's sources are read. */
void close_all_but_plan(const struct plan *plan, int one, int another);

/* Starts the fetcher for a URL, and gives the name by which the daemon knows it. */
int plan_remote(struct plan *plan, char name[PATH_MAX], const char *url, ztfs_error *error);

/* Wipes tokens and the secrets of URLs from the environment and the program's arguments. */
void forget_secrets(const struct fs_options *options);

/* Points the standard descriptors from the first to `last` at `fd`. */
void redirect_standard(int fd, int last);

/* Tells the service manager that NOTIFY_SOCKET names, if any, as sd_notify(3) does. */
void service_notify(const char *format, ...) ZTFS_PRINTF(1, 2);
