/* The requests that staging answers, and what their handlers share. */
#pragma once

#include "closing.h"

/* Each has the type of its member in libfuse's table. */
#define HANDLER(operation) __typeof__(*((struct fuse_lowlevel_ops *)NULL)->operation)

HANDLER(lookup) directory_on_lookup;
HANDLER(mkdir) directory_on_make;
HANDLER(unlink) directory_on_remove;
HANDLER(readdir) directory_on_read, directory_on_read_plus;
HANDLER(fsyncdir) directory_on_sync;
HANDLER(rename) directory_on_rename;
HANDLER(getattr) attributes_on_get;
HANDLER(setattr) attributes_on_set;
HANDLER(create) file_on_create;
HANDLER(open) file_on_open;
HANDLER(read) file_on_read;
HANDLER(write) file_on_write;
HANDLER(fallocate) file_on_allocate;
HANDLER(flush) file_on_flush;
HANDLER(fsync) file_on_sync;
HANDLER(release) file_on_release;

static inline struct staging *staging_of(fuse_req_t request)
{
    return mount_of(request)->staging;
}

static inline struct handle *handle_of(const struct fuse_file_info *info)
{
    return (struct handle *)(uintptr_t)info->fh; /* NOLINT(performance-no-int-to-ptr): ours */
}

/* The rest need staging's lock. */

/* Changes the size through `handle`, or without one as an open, a change and a close. */
int file_truncate(struct staging *staging, struct item *file, struct handle *handle, uint64_t size);

enum { ANY_PROCESS = -1 }; /* from whom nothing is hidden */

/*
 * The child of that name, pinned, or NULL. A tensor of the model counts as one, unless `pid` has
 * just removed it. Returns 0 or an errno value.
 */
int directory_find(struct item **out, struct staging *staging, struct item *parent,
                   const char *name, pid_t pid);

/* Takes a pinned item, and the unlisted ones beneath it, out of the tree. */
void directory_remove(struct staging *staging, struct item *item);

/* Takes away whatever the name still shows, and gives it to a new item of `uid`'s. NULL: ENOMEM. */
struct item *directory_replace(struct staging *staging, struct item *parent, const char *name,
                               mode_t mode, uid_t uid);

/* Whether nothing is listed in it. */
bool directory_is_empty(struct staging *staging, struct item *directory);

/* Notes that `pid` has taken the name out of the directory. */
void directory_note_removal(struct staging *staging, struct item *parent, const char *name,
                            pid_t pid);

/* Sets its mtime to now. */
void attributes_touch(struct staging *staging, struct item *item);

/* With allow_other, no mode may let in somebody whom the model's own permissions keep out. */
mode_t attributes_allowed(const struct staging *staging, mode_t mode);

/* The answer to a lookup of the item, which this counts. */
struct fuse_entry_param attributes_look_up(struct staging *staging, struct item *item);
