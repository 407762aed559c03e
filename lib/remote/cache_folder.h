/*
 * The cache's folder. Its subfolder v2/ holds entries (see entry.h) and notes, named by a SHA-256
 * in hex, and an estimate of their size. A note is what a service said, for when it is unreachable.
 */
#pragma once

#include "entry.h"

#define NOTE_SUFFIX ".note"
#define USAGE_NAME "usage"

/* $XDG_CACHE_HOME/NAME or its default, from malloc. NULL if the user has no home. */
char *user_cache_path(const char *name);

/*
 * Opens v2/ in `folder`, or in the default one if that is NULL, and makes it if `create` is set.
 * Returns its descriptor, or -1.
 */
int cache_folder_open(const char *folder, bool create, ztfs_error *error);

/* Removes the files that earlier releases kept in v1/. */
void cache_folder_remove_older(int cache);

/* Visits each of the cache's own files but the estimate. -1 sets errno. */
typedef void cache_file_visitor(void *context, int cache, const char *name);
int cache_folder_visit(int cache, cache_file_visitor *visit, void *context);

/* Opens both files of an entry, if they are whole. `key` need not end after its digits. */
bool entry_open(struct entry *out, struct entry_header *header, int cache, const char *key,
                int mode);

/* Unlinks both files of an entry. -1 sets errno. */
int entry_remove(int cache, const char *key);
