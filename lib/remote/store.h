/*
 * The cache's folder. Its subfolder v1/ holds entries, their copies (see entry.h) and notes, named
 * by a SHA-256 in hex. A note is a service's last answer to a question, for when it is unreachable.
 */
#pragma once

#include "entry.h"

#define NOTE_SUFFIX ".note"

/* $XDG_CACHE_HOME/NAME or its default, from malloc. NULL if the user has no home. */
char *user_cache_path(const char *name);

/*
 * Opens v1/ in `folder`, or in the default one if that is NULL, and makes it if `create` is set.
 * Returns its descriptor, or -1.
 */
int store_open(const char *folder, bool create, ztfs_error *error);

/* Unlinks a file of the store, and with a copy, its entry. -1 sets errno. */
int store_remove(int store, const char *name);

/* Evicts entries that nobody uses, the oldest first, down to `capacity`. Returns what is left. */
uint64_t store_trim(int store, uint64_t capacity);
