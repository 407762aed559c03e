/* The filesystem, as the ztfs command sees it. This header needs no libfuse. */
#pragma once

#include "plumbing.h"

/* Whether the source's pages go once the mount's page cache has a copy of them. */
static inline bool fs_drops_behind(const struct fs_options *options)
{
    return options->evict != EVICT_NONE && !options->direct_io;
}

/* Returns once the mount answers or, in the foreground, once it has ended. */
int fs_mount(const struct fs_options *options, ztfs_error *error);

/* Returns once the daemon has finished. With `lazy`, a busy mount is only detached. */
int fs_unmount(const char *mountpoint, bool lazy, ztfs_error *error);

/* As in "3.14.0". */
const char *fs_fuse_version(void);
