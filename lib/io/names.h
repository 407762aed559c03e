/*
 * Paths and file names. A path lies in a store, which is NULL for the local disk. Each `char *` is
 * from malloc, and NULL without memory.
 */
#pragma once

#include "util.h"

#include <sys/stat.h>

const char *path_name(const char *path);
char *path_join(const char *folder, const char *name);
char *path_beside(const char *path, const char *name);

/* Absolute, with the links of its folder resolved but not its last component. NULL sets errno. */
char *path_settle(const char *path);

/* As realpath() and lstat(); see also ztfs_stat(, ). A remote path has no links. */
char *path_real(ztfs_store *store, const char *path);
int path_lstat(ztfs_store *store, const char *path, struct stat *status);

bool path_is_folder(ztfs_store *store, const char *path);

/* True too if a service cannot tell, so that whoever opens it learns why. */
bool path_may_exist(ztfs_store *store, const char *path);

/* In any letter case. */
bool name_ends_with(const char *name, const char *ending);

/* Whether `word` is one of the words between the colons of `list`, in any letter case. */
bool list_has(const char *list, ztfs_bytes word);

/* Takes the next word from a list, and is false when there is none. */
bool list_next(const char **list, ztfs_bytes *word);

/* The parts of "llama-00002-of-00003.gguf". */
struct split_name {
    size_t number_at; /* the offset of "00002" */
    unsigned number;  /* from 1 */
    unsigned count;
};

#define SPLIT_DIGITS 5

bool split_name_parse(struct split_name *out, const char *name);

/* `name` with another number. */
char *split_name_renumber(const char *name, const struct split_name *split, unsigned number);

/* The names in a folder, in bytewise order, but for those that start with a dot. */
struct listing {
    char **names;
    size_t count;
};

/* -1 sets errno. `keep` may be NULL. */
int listing_read(struct listing *out, ztfs_store *store, const char *folder,
                 bool (*keep)(const char *name));

/* The same with those that start with a dot, "." and ".." apart. */
int listing_read_all(struct listing *out, ztfs_store *store, const char *folder);

/* Adds a copy of the name in its place, unless it is there. False without memory. */
bool listing_add(struct listing *listing, const char *name);

bool listing_has(const struct listing *listing, const char *name);
void listing_free(struct listing *listing);

#define AUTO_LISTING __attribute__((cleanup(listing_free)))
