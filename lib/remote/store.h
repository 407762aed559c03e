/*
 * The cache's folder. Its subfolder v1/ holds entries (see entry.h) and notes, each named by a
 * SHA-256 in hex. A note is a service's last answer to a question, for use while it is unreachable.
 */
#pragma once

#include "util.h"

#define KEY_DIGITS 64
#define NOTE_SUFFIX ".note"

/* $XDG_CACHE_HOME/NAME or its default, from malloc. NULL if the user has no home. */
char *user_cache_path(const char *name);

/*
 * Opens v1/ in `folder`, or in the default one if that is NULL, and makes it if `create` is set.
 * Returns its descriptor, or -1.
 */
int store_open(const char *folder, bool create, ztfs_error *error);

/* Evicts entries that nobody uses, the oldest first, down to `capacity`. Returns what is left. */
uint64_t store_trim(int store, uint64_t capacity);
