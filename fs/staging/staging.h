/* staging/: the one writable directory, whose files become .zt appends. */
#pragma once

#include "../tree/volume.h"
#include "inspector.h"

#include <jansson.h>

struct staging;

/*
 * Every request about a node of staging is passed on to these, as are rename and link when both
 * sides are under staging/. A NULL member answers ENOTSUP, so open, release, flush, fsync, their
 * directory kin and readdirplus must be there. `forget` and `forget_multi` are unused.
 */
extern const struct fuse_lowlevel_ops staging_ops;

/* The kernel has dropped `count` lookups of the node. */
void staging_forget(struct staging *staging, fuse_ino_t ino, uint64_t count);

/* Reads what staging needs from /proc. Call it before the server is confined. */
void staging_prepare(void);

/*
 * Becomes the staging/ of the volume's mount, and finds the pending files of an earlier mount.
 * Creates nothing and starts no thread.
 */
int staging_open(struct staging **out, struct volume *volume, struct inspector inspector,
                 ztfs_error *error);
void staging_close(struct staging *staging);

/* The attributes of the directory itself, given the staging. Never waits for a commit. */
struct stat staging_root_stat(void *context);

/* Adds "pending" and the other keys of staging to the status. Never waits for a commit. */
int staging_report(struct staging *staging, json_t *status);
