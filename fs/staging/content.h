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

/* Gives the count of bytes read, which is short only at the end, or -1. Drops the lock. */
ssize_t content_read(struct staging *staging, struct item *file, void *out, size_t length,
                     uint64_t offset, ztfs_error *error);

/* Verifies the bytes that a patch would start from. Drops the lock. */
int content_verify(struct staging *staging, struct item *file, ztfs_error *error);

/* Gives the file a copy in the spool, with its first `keep` bytes. Drops the lock. */
int content_copy(struct staging *staging, struct item *file, uint64_t keep, ztfs_error *error);

struct staged_change {
    enum { CHANGE_WRITE, CHANGE_RESIZE, CHANGE_ALLOCATE } kind;
    uint64_t offset, length; /* for CHANGE_RESIZE, 0 and the new size */
    const void *bytes;
};

/*
 * Changes an open file. Drops the lock. Fails with ENODATA, and does no harm, where the change
 * would keep bytes that an import no longer has.
 */
int content_change(struct staging *staging, struct item *file, struct staged_change change,
                   ztfs_error *error);

/* Ends a pin. The last frees a copy that is no longer needed, dropping the lock, and the item. */
void content_unpin(struct staging *staging, struct item *item);
