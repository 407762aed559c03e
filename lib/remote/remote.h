/*
 * Remote files, as the process that parses them sees them. It has no network code: each open
 * ztfs_remote has a fetcher, which fills files of the cache that are mapped here.
 *
 * A path is the name of an open ztfs_remote, or lies beneath its folder. Errors name the path.
 */
#pragma once

#include "buffer.h"

#include <sys/stat.h>

/* The size, the type and, in place of an inode, a number for this version of the file. */
int remote_stat(struct stat *out, const char *path, ztfs_error *error);

/* False on failure too. A listing may tell this without a request. */
bool remote_is_folder(const char *path);

/* Adds the names in a folder, each ended by a NUL. */
int remote_list(struct buffer *out, const char *path, ztfs_error *error);

/* Has the file looked up and its start fetched, while the caller goes on. */
void remote_prepare(const char *path);

struct remote_file;

/* Returns a descriptor that is the caller's, or -1. */
int remote_file_open(struct remote_file **out, struct stat *status, const char *path,
                     ztfs_error *error);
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
 * Readies a source that a user named. A URL is connected to unless it is the name of an open one,
 * and `*path` becomes that name. `*out`, to be closed, is NULL for a local path.
 */
int remote_reach(ztfs_remote **out, const char **path, ztfs_error *error);

/* Whether the service could not be reached, so that the cache spoke for it. Takes NULL. */
bool remote_is_offline(const ztfs_remote *remote);

static inline void cleanup_remote(ztfs_remote **remote)
{
    ztfs_remote_close(*remote);
}

#define AUTO_REMOTE __attribute__((cleanup(cleanup_remote)))
