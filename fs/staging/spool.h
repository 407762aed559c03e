/*
 * The spool: a private directory beside the target, with one numbered file for each staged file
 * and a journal that names them. It exists only while it holds a file, and is locked for as long.
 *
 * Any thread may call these; a lock inside comes after staging's own. Errors name the spool.
 */
#pragma once

#include "journal.h"

struct spool;

/*
 * Touches nothing but the target's directory, which it opens. `former`, unless NULL, is a file
 * beside the target that may have been the target before, and whose spool is taken over.
 */
int spool_new(struct spool **out, const char *target, const char *former, ztfs_error *error);
void spool_free(struct spool *spool);

const char *spool_path(const struct spool *spool);

/* Fails with EROFS if it is plain that no spool can be made. */
int spool_check_place(const struct spool *spool, ztfs_error *error);

/*
 * Takes over the spool of an earlier mount, if there is one and we hold none. Each record that it
 * adds to an empty history is spare, or is one of its files. EBUSY while another mount has it.
 */
int spool_recover(struct spool *spool, struct history *history, ztfs_error *error);

/*
 * Makes an empty file, and the spool if need be, and gives its descriptor or -1. The journal must
 * know a file before it has bytes: with `is_spare`, it is recorded as one that a crash may drop.
 */
int spool_create(struct spool *spool, uint64_t *file, bool is_spare, ztfs_error *error);
void spool_remove(struct spool *spool, uint64_t file);

/* The rest may be called only by one who keeps a file of the spool from being removed. */

int spool_open(struct spool *spool, uint64_t file, ztfs_error *error); /* a descriptor, or -1 */
int spool_directory(struct spool *spool);

/* If the file has other hard links, leaves them its inode, and points `fd` at a copy. */
int spool_unshare(struct spool *spool, uint64_t file, int fd, ztfs_error *error);

/* Appends all of the lines from record_put(), or none. */
int spool_record(struct spool *spool, const struct buffer *lines, ztfs_error *error);

/*
 * These make durable: one file's bytes, those of every file, and the records and names. Once a
 * sync has failed, the kernel may have dropped what it could not write, so all later ones fail.
 */
bool spool_has_failed(const struct spool *spool);
int spool_sync_file(struct spool *spool, int fd, ztfs_error *error);
int spool_sync_every_file(struct spool *spool, ztfs_error *error);
int spool_sync_journal(struct spool *spool, ztfs_error *error);
