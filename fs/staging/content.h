/*
 * A staged file's bytes. A committed file shows the model's; the first change copies them to the
 * spool. All of these need staging's lock. Those that say so drop it for a while, and the caller
 * must then have pinned the item.
 */
#pragma once

#include "names.h"
#include "state.h"

/* What the model holds where the item is. */
int content_meaning(struct meaning *out, struct staging *staging, const struct item *item,
                    ztfs_error *error);

/* Whether the item's bytes are those that the model holds where it is. */
bool content_is_in_model(const struct item *item);

/* Makes what the model holds where the item is its origin, unless it has one. */
int content_note_origin(struct staging *staging, struct item *item, ztfs_error *error);

/* Opens the item's copy, if it has one, for a new handle. */
int content_open(struct staging *staging, struct item *file, ztfs_error *error);

/* Gives the count of bytes read, which is short only at the end, or -1. Drops the lock. */
ssize_t content_read(struct staging *staging, struct item *file, void *out, size_t length,
                     uint64_t offset, ztfs_error *error);

/* Verifies the bytes that a patch would start from. Drops the lock. */
int content_verify(struct staging *staging, struct item *file, ztfs_error *error);

/* Gives the file a copy in the spool, with its first `keep` bytes. Drops the lock. */
int content_copy(struct staging *staging, struct item *file, uint64_t keep, ztfs_error *error);

/* These change an open file. Each drops the lock. */
int content_write(struct staging *staging, struct item *file, const void *bytes, size_t length,
                  uint64_t offset, ztfs_error *error);
int content_resize(struct staging *staging, struct item *file, uint64_t size, ztfs_error *error);

/* The record of the file as it is now, but without a path. */
struct record content_record_of(const struct item *file);

/* Appends that record, with the path, to the journal. */
int content_record(struct staging *staging, const struct item *file, ztfs_error *error);

/* Keeps the file from being committed until it is touched or rewritten. */
void content_interrupt(struct item *file, const char *reason);

/* The same, and tells the journal if that calls the file finished. */
void content_distrust(struct staging *staging, struct item *file, const char *reason);

/* Takes a pinned item, and the unlisted ones beneath it, out of the tree. Its handles live on. */
void content_remove(struct staging *staging, struct item *item);

/* Ends a pin. The last frees a copy that is no longer needed, dropping the lock, and the item. */
void content_unpin(struct staging *staging, struct item *item);
