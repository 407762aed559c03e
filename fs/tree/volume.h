/* A volume is one opened model with its tree. */
#pragma once

#include "access.h"
#include "mount.h"
#include "tree.h"

#include <sys/queue.h>

struct volume {
    /* Constant. */
    struct mount *mount;
    struct access access;
    struct tree *tree;

    atomic_uint users; /* its owner, each open file, and whoever else has retained it */
    atomic_uint_fast64_t generation; /* commits since it was opened */
    LIST_HEAD(, reader) readers;     /* open files of the tree; guarded by its lock */
};

/* Builds the tree of `model`, which it retains. NULL without memory. */
struct volume *volume_new(struct mount *mount, ztfs_model *model, struct tree_style style,
                          struct access access);

/* The last user to release it frees it. Releasing NULL does nothing. */
struct volume *volume_retain(struct volume *volume);
void volume_release(struct volume *volume);

/* The one volume of a mount. With `lists_staging`, its root has that name. */
int volume_open(struct volume **out, struct mount *mount, ztfs_model *model, bool lists_staging,
                ztfs_error *error);

/* Releases it once the loop has ended, with the files that are still open. Takes NULL. */
void volume_close(struct volume *volume);

/*
 * Shows the generation that was just committed, and counts it. Returns once the kernel has
 * forgotten the entries that changed, or after a bounded wait. One caller at a time.
 */
int volume_publish(struct volume *volume, ztfs_error *error);

/* The attributes of a file or directory of this volume that has these permission bits. */
struct stat volume_stat(const struct volume *volume, fuse_ino_t ino, mode_t mode);

static inline struct timespec later_of(struct timespec a, struct timespec b)
{
    return a.tv_sec > b.tv_sec || (a.tv_sec == b.tv_sec && a.tv_nsec > b.tv_nsec) ? a : b;
}
