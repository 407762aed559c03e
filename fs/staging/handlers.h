/* The requests that staging answers, and what their handlers share. */
#pragma once

#include "state.h"

/* directories.c */
void directory_on_lookup(fuse_req_t request, fuse_ino_t parent, const char *name);
void directory_on_make(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode);
void directory_on_remove(fuse_req_t request, fuse_ino_t parent, const char *name);
void directory_on_sync(fuse_req_t request, fuse_ino_t ino, int data_only,
                       struct fuse_file_info *info);

/* listing.c */
void directory_on_open(fuse_req_t request, fuse_ino_t ino, struct fuse_file_info *info);
void directory_on_read(fuse_req_t request, fuse_ino_t ino, size_t size, off_t offset,
                       struct fuse_file_info *info);
void directory_on_read_plus(fuse_req_t request, fuse_ino_t ino, size_t size, off_t offset,
                            struct fuse_file_info *info);
void directory_on_release(fuse_req_t request, fuse_ino_t ino, struct fuse_file_info *info);
void directory_free_listings(struct staging *staging);

/* rename.c */
void directory_on_rename(fuse_req_t request, fuse_ino_t parent, const char *name,
                         fuse_ino_t new_parent, const char *new_name, unsigned flags);

/* attributes.c */
void attributes_on_get(fuse_req_t request, fuse_ino_t ino, struct fuse_file_info *info);
void attributes_on_set(fuse_req_t request, fuse_ino_t ino, struct stat *wanted, int which,
                       struct fuse_file_info *info);

/* files.c */
void file_on_create(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode,
                    struct fuse_file_info *info);
void file_on_open(fuse_req_t request, fuse_ino_t ino, struct fuse_file_info *info);
void file_on_read(fuse_req_t request, fuse_ino_t ino, size_t size, off_t offset,
                  struct fuse_file_info *info);
void file_on_write(fuse_req_t request, fuse_ino_t ino, const char *bytes, size_t size, off_t offset,
                   struct fuse_file_info *info);
void file_on_flush(fuse_req_t request, fuse_ino_t ino, struct fuse_file_info *info);
void file_on_sync(fuse_req_t request, fuse_ino_t ino, int data_only, struct fuse_file_info *info);
void file_on_release(fuse_req_t request, fuse_ino_t ino, struct fuse_file_info *info);

/* The rest need staging's lock. */

/* Changes the size through `handle`, or without one as an open, a change and a close. */
int file_truncate(struct staging *staging, struct item *file, struct handle *handle, uint64_t size);

enum { ANY_PROCESS = -1 }; /* from whom nothing is hidden */

/*
 * The child of that name, pinned, or NULL. A tensor of the model counts as one, unless `pid` has
 * just removed it.
 */
int directory_find(struct item **out, struct staging *staging, struct item *parent,
                   const char *name, pid_t pid, ztfs_error *error);

/* Takes away whatever the name still shows, so that a new item can have it. Drops the lock. */
void directory_clear(struct staging *staging, struct item *parent, const char *name);

/* For a GETATTR: whether the item is an import that only its closer found, and must seem gone. */
bool directory_retract(struct item *item);

/* Whether the item appears in its directory's listing. */
bool directory_shows(struct staging *staging, struct item *item);

/* Whether nothing is listed in it. */
bool directory_is_empty(struct staging *staging, struct item *directory);

/* Notes that `pid` has taken the name out of the directory. */
void directory_note_removal(struct staging *staging, struct item *parent, const char *name,
                            pid_t pid);

/* Sets its mtime to now. */
void directory_touch(struct staging *staging, struct item *directory);

/* Adds a child of `uid`'s, with as much of `mode` as the mount allows. NULL without memory. */
struct item *attributes_new_item(struct staging *staging, struct item *parent, const char *name,
                                 mode_t mode, uid_t uid);

/* The answer to a lookup of the item, which this counts. */
struct fuse_entry_param attributes_look_up(struct staging *staging, struct item *item);

static inline struct handle *handle_of(const struct fuse_file_info *info)
{
    return (struct handle *)(uintptr_t)info->fh; /* NOLINT(performance-no-int-to-ptr): ours */
}
