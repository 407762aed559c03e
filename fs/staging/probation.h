/*
 * On Ctrl-C, dd and Python close their files before they die, so half a patch looks finished. The
 * close cannot wait to find out. Instead the file is on probation for two seconds afterwards: it
 * keeps its copy, and if its writer dies of SIGINT, it is interrupted and its commit is taken back.
 *
 * All of these need staging's lock.
 */
#pragma once

#include "shared.h"

/* At a last close, before its commit. It duplicates `process`, the pidfd for that thread. */
void probation_begin(struct staging *staging, struct item *file, pid_t thread, int process);

/* After that commit, from when the two seconds count. */
void probation_start_clock(struct staging *staging, const struct item *file);

/*
 * Tells of a new generation. `closed` is the file that set it off, or NULL. Only the newest can be
 * taken back, so it confirms the one before, and any other file that it has taken in.
 */
void probation_note_commit(struct staging *staging, struct item *members,
                           const struct item *closed);

/* Deals with the writers that have died by now. Needs the commit lock too, and drops `lock`. */
void probation_enforce(struct staging *staging);

/* The same without the commit lock. Then it confirms the files at `top` and beneath it. */
void probation_confirm(struct staging *staging, const struct item *top);

/* Confirms all that is left, and ends the thread that watches. */
void probation_end(struct staging *staging);
