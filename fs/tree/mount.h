/* What the volumes of one mount share. It is the FUSE session's user data. */
#pragma once

#include "../fs.h"
#include "shortcuts.h"

#include <fuse_lowlevel.h>
#include <stdatomic.h>

#define FS_REQUEST_SIZE (1 << 20) /* the most that the kernel sends in one read or write */

/* The tree only lists staging/. Node ids from this one up are its own; this is the directory's. */
#define STAGING_ROOT (UINT64_C(1) << 62)

struct counters {
    atomic_uint_fast64_t opens, reads, bytes_read, read_errors, evictions, passthrough_opens;
};

struct mount {
    /* Constant once the mount serves. */
    const struct fs_options *options;
    struct timespec mounted_at;
    struct notifier *notifier;

    /* What the tree shows for the layers above it, which set these. */
    bool (*render_status)(ztfs_buffer *out, struct mount *mount); /* false without memory */
    struct stat (*stat_staging)(void *staging);
    void *staging; /* NULL if there is no staging/ */

    struct mirror *mirror; /* NULL unless the mount shows many models */

    atomic_bool quiesced; /* the kernel is told of no more changes */
    struct counters counters;
    struct shortcuts shortcuts;
};

static inline struct mount *mount_of(fuse_req_t request)
{
    return fuse_req_userdata(request);
}
