/*
 * Remote files, as the process that parses them sees them. It has no network code: each
 * remote store has a fetcher, which fills files of the cache that are mapped here.
 *
 * A path is the name of the store, or lies beneath its folder. Errors name the path.
 */
#pragma once

#include "buffer.h"

#include <sys/stat.h>

/* The size, the type and, in place of an inode, a number for this version of the file. */
int remote_stat(struct stat *out, ztfs_store *store, const char *path, ztfs_error *error);

/* False on failure too. A listing may tell this without a request. */
bool remote_is_folder(ztfs_store *store, const char *path);

/* Adds the names in a folder, each ended by a NUL. */
int remote_list(struct buffer *out, ztfs_store *store, const char *path, ztfs_error *error);

/* Has the file looked up and its start fetched, while the caller goes on. */
void remote_prepare(ztfs_store *store, const char *path);

struct remote_file;

/* Returns a descriptor that is the caller's, or -1. */
int remote_file_open(struct remote_file **out, struct stat *status, ztfs_store *store,
                     const char *path, ztfs_error *error);
void remote_file_close(struct remote_file *file);

/* False for another program's whole copy, which needs nothing below. */
bool remote_file_is_sparse(const struct remote_file *file);

bool remote_file_is_whole(const struct remote_file *file, uint64_t size);

/* Returns once the range is present. `context` is a remote_file. */
int remote_file_fetch(void *context, uint64_t offset, uint64_t length, ztfs_error *error);

/* Has the range fetched while the caller goes on. */
void remote_file_ahead(const struct remote_file *file, uint64_t offset, uint64_t length);

/* Fails if what was fetched has turned out to be wrong. */
int remote_file_check(const struct remote_file *file, ztfs_error *error);

/* Tells what ztfs_remote_on_wait() set for this thread, and fails if that cancels. */
int remote_report_wait(ztfs_error *error);

/* Whether any remote source is open, without which nothing needs to be fetched ahead. */
bool remote_in_use(void);

/*
 * Gives the store of a source that a user named: one that the options hold, or else a new one.
 * `*path` becomes its name. `*out`, to be closed, is NULL for a local path.
 */
int store_reach(ztfs_store **out, const char **path, const ztfs_remote_options *options,
                ztfs_error *error);

/* Counts one more owner, who must close it. Takes NULL. */
ztfs_store *store_retain(ztfs_store *store);

/* Whether the service could not be reached, so that the cache spoke for it. Takes NULL. */
bool store_is_offline(const ztfs_store *store);
