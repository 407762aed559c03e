/* Handles, and how their ends lead to commits. All of these need staging's lock, and may drop it.
 */
#pragma once

#include "state.h"

/* Opens the file for `pid`, with the access mode in `flags`. NULL on failure. Keeps the lock. */
struct handle *handle_open(struct staging *staging, struct item *file, int flags, pid_t pid,
                           ztfs_error *error);

/* Call it before each change through the handle. `by_descriptor` is false for a mapping's pages. */
void handle_resume(struct handle *handle, bool by_descriptor);

/* Notes a change that failed: the file is interrupted, and the handle's close will fail too. */
void handle_fail(struct staging *staging, struct handle *handle, const ztfs_error *error);

/* A FLUSH. If it is the last close, commits. Returns 0 or an errno value, as do the rest. */
int handle_flush(struct staging *staging, struct handle *handle, pid_t caller);

/* A RELEASE. Commits if no FLUSH was known to be the last, and frees the handle. */
void handle_release(struct staging *staging, struct handle *handle);

/* Frees a handle of our own at once. Unless `abandoned`, that counts as a last close. */
int handle_close(struct staging *staging, struct handle *handle, bool abandoned);

/* Finishes and commits a pinned file, unless a writer has it open. */
int closing_finish(struct staging *staging, struct item *file);

/* Waits for the closes that are under way, even those whose RELEASE has not arrived. */
void closing_await(struct staging *staging);

/* `sync staging`. Fails if anything has failed since the last. */
int closing_sync(struct staging *staging);
