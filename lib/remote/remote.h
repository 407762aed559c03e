/*
 * Remote stores and their files, as the process that parses them sees them. It has no network
 * code: each store has a fetcher, which fills files of the cache that are read here.
 *
 * A path is the name of the store, or lies beneath its folder. Errors name the path.
 */
#pragma once

#include "buffer.h"
#include "protocol.h"

#include <sys/stat.h>

/* ---- Stores -------------------------------------------------------------------------------- */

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

/* The bound of its cache, and how far ahead of one reader that leaves room to fetch. */
uint64_t store_capacity(const ztfs_store *store);
uint64_t store_window(const ztfs_store *store);

/* ---- Names --------------------------------------------------------------------------------- */

/* The size, the type and, in place of an inode, a number for this version of the file. */
int remote_stat(struct stat *out, ztfs_store *store, const char *path, ztfs_error *error);

/* Whether the name is there, and is a folder. A listing may tell this without a request. */
int remote_glance(bool *is_folder, ztfs_store *store, const char *path, ztfs_error *error);

/* Adds the names in a folder, each ended by a NUL. */
int remote_list(struct buffer *out, ztfs_store *store, const char *path, ztfs_error *error);

/* Has the file looked up and its start fetched, while the caller goes on. */
void remote_prepare(ztfs_store *store, const char *path);

/*
 * Whoever chooses among files passes over those that cannot be read. remote_doubt() fails if a
 * service has left this thread without an answer since remote_forget_doubt(), for then the choice
 * may be wrong.
 */
void remote_forget_doubt(void);
int remote_doubt(ztfs_error *error);

/* ---- Files. Any number of threads may use one. Ranges lie within it, and are not empty. ---- */

struct remote_file;

/* Returns a descriptor, which the caller is to close after the file; or -1. */
int remote_file_open(struct remote_file **out, struct stat *status, ztfs_store *store,
                     const char *path, ztfs_error *error);
void remote_file_close(struct remote_file *file);

const struct file_facts *remote_file_facts(const struct remote_file *file);

/* Fails unless there was a moment at which these files of one store were all as they are here. */
int remote_files_confirm(struct remote_file *const *files, size_t count, ztfs_error *error);

/* False for another program's whole copy, which needs nothing below. */
bool remote_file_is_sparse(const struct remote_file *file);

/* Whether all of it is in the cache just now. */
bool remote_file_is_whole(const struct remote_file *file);

/* Copies the range, after fetching what the cache lacks of it. */
int remote_file_read(struct remote_file *file, void *out, uint64_t offset, uint64_t length,
                     ztfs_error *error);

/* Has the range fetched while the caller goes on. */
void remote_file_ahead(const struct remote_file *file, uint64_t offset, uint64_t length);

/* Fetches the range, and keeps it in the cache until it is released or the file is closed. */
int remote_file_hold(struct remote_file *file, uint64_t offset, uint64_t length, ztfs_error *error);
void remote_file_release(struct remote_file *file, uint64_t offset, uint64_t length);

/* The bytes of it that are held. */
uint64_t remote_file_held(const struct remote_file *file);

/* A mapping of its copy, good for what is held by now. It lasts as long as the file; or NULL. */
const uint8_t *remote_file_map(struct remote_file *file);

/* Puts the range at its offset in `image`, anonymous read-only memory of the file's size. */
int remote_file_supply(struct remote_file *file, const uint8_t *image, uint64_t offset,
                       uint64_t length, ztfs_error *error);

/* Fails if what was fetched has turned out to be wrong. */
int remote_file_check(const struct remote_file *file, ztfs_error *error);

/* Tells what ztfs_remote_on_wait() set for this thread, and fails if that cancels. */
int remote_file_report_wait(const struct remote_file *file, ztfs_error *error);
