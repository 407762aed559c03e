/*
 * Turning finished files into generations. Each of these is called with both locks held and its
 * item pinned, drops `lock` while it works, and reports its own failure. All is committed or none.
 */
#pragma once

#include "shared.h"

/* Whether the file is finished, and neither a dot in its path nor .hold keeps it back. */
bool commit_is_due(const struct staging *staging, const struct item *file);

/* Commits what is due at `top` and beneath it, apart from what has to wait for another file. */
int commit_beneath(struct staging *staging, struct item *top, ztfs_error *error);

/* Commits all that the file .hold keeps back, and then removes that. */
int commit_held(struct staging *staging, struct item *hold, ztfs_error *error);

/* Takes the newest generation back, so that no undo can reach it. It leaves reporting to the
 * caller. */
int commit_retract(struct staging *staging, ztfs_error *error);

/* Makes the finished files that remain in the spool durable. */
int commit_sync_pending(struct staging *staging, ztfs_error *error);

/* Takes the commit lock for one who holds `lock`, which it drops meanwhile. Enforces probation. */
void commit_lock(struct staging *staging);
void commit_unlock(struct staging *staging);
