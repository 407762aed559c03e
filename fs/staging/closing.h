/* Handles, and how their ends lead to commits. These need staging's lock, and may drop it. */
#pragma once

#include "shared.h"

enum handle_state {
    HANDLE_OPEN,
    HANDLE_FLUSHED, /* and not written through a descriptor since: a RELEASE may be on its way */
    HANDLE_DONE,    /* its last close has been seen, or it cannot write */
};

/* One open of a file or directory. It pins its item until the RELEASE. */
struct handle {
    struct item *item;
    TAILQ_ENTRY(handle) of_item;
    LIST_ENTRY(handle) of_writers;
    int flags; /* of the open */
    enum handle_state state;
    struct writer_query query; /* what the inspector needs to know */
    int opener;                /* the inspector's pidfd for the process that opened it, or -1 */
    unsigned closing;          /* requests that are judging or committing its close */
    int error;                 /* of a write that failed, or for a writer that died */
    struct buffer listing;     /* a directory's entries, as they were when its reader began */
};

/* Opens the item for `pid`. NULL on failure. Keeps the lock. */
struct handle *handle_open(struct staging *staging, struct item *item, int flags, pid_t pid,
                           ztfs_error *error);

/* Whether an open with these flags can change the file. */
bool flags_write(int flags);

/* Whether any handle of the file can still write. */
bool handle_is_writing(const struct item *file);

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

/* Frees only the handle's own memory. */
void handle_free(struct handle *handle);

/* Finishes and commits a pinned file, unless a writer has it open. */
int closing_finish(struct staging *staging, struct item *file);

/* Waits for the closes that are under way, even those whose RELEASE has not arrived. */
void closing_await(struct staging *staging);
