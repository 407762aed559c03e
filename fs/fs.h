/* The filesystem, as the ztfs command sees it. This header needs no libfuse. */
#pragma once

#include "ztfs.h"

#include <sys/types.h>

enum evict_mode { EVICT_MAP, EVICT_ALL, EVICT_NONE };

/* The kernel's 128 KiB would cap each request at that. This keeps two full ones in flight. */
#define FS_DEFAULT_READ_AHEAD (UINT64_C(2) << 20)
#define FS_DEFAULT_PREFETCH (UINT64_C(2) << 20)
#define FS_DEFAULT_IDLE 60

struct fs_options {
    const char *source;
    ztfs_store *store; /* where that lies; a mount sets it */
    const char *mountpoint;
    ztfs_options model;
    /* Room for `model.steps`. A copy of the struct uses the original's, until it adds a step. */
    ztfs_step steps[ZTFS_MAX_STEPS];
    char **arguments; /* the program's, or NULL; a mount wipes the secrets of URLs from them */
    enum evict_mode evict;
    uint64_t read_ahead; /* by the kernel, in the mount's files */
    uint64_t prefetch;   /* bytes read ahead at open; 0 for none */
    unsigned idle;       /* seconds after which an unused one of many models is closed */
    bool foreground;
    bool read_only;
    bool edit; /* a view has a staging/ too, and what the source could not hold is refused */
    bool all;  /* the source is a folder of many models; it is also found out without this */
    bool create;
    bool direct_io;
    bool links;       /* a view's unchanged files are symbolic links */
    bool passthrough; /* the kernel reads a view's files by itself, where it can */
    bool allow_other;
    bool auto_unmount; /* have fusermount3 unmount even if the supervisor is killed */
    bool no_exec;
    uid_t uid;      /* the owner shown, or -1 for the default */
    gid_t gid;      /* likewise */
    unsigned umask; /* permission bits to withhold */
    /* Optional. Runs in the server once the mount is made, while stderr is still the caller's. */
    void (*announce)(const ztfs_model *model);
};

/* Whether the source's pages go once the mount's page cache has a copy of them. */
static inline bool fs_drops_behind(const struct fs_options *options)
{
    return options->evict != EVICT_NONE && !options->direct_io;
}

/* Returns once the mount answers or, in the foreground, once it has ended. */
int fs_mount(const struct fs_options *options, ztfs_error *error);

/* Returns once the daemon has finished. */
int fs_unmount(const char *mountpoint, ztfs_error *error);

/* As in "3.14.0". */
const char *fs_fuse_version(void);
