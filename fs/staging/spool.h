/*
 * The spool: a private directory beside the target, with one numbered file for each staged file
 * and a journal that names them. It exists only while it holds a file, and is locked for as long.
 *
 * Any thread may call these; a lock inside comes after staging's own. Errors name the spool.
 */
#pragma once

#include "journal.h"

struct spool;

/* Notes which start of the machine this is. Needs /proc. */
void spool_note_boot(void);

/* Touches nothing but the target's directory, which it opens. */
int spool_new(struct spool **out, const char *target, ztfs_error *error);
void spool_free(struct spool *spool);

const char *spool_path(const struct spool *spool);

/* Fails with EROFS if it is plain that no spool can be made. */
int spool_check_place(const struct spool *spool, ztfs_error *error);

/* A file of an earlier mount. Its record has no path if the journal has lost it. */
struct leftover {
    struct record record;
    uint64_t size;
};

/*
 * Takes over the spool of an earlier mount, if there is one and we hold none. Gives its files,
 * newest record first, for leftovers_free(). A closed file that a power cut may have damaged is
 * given as open. Fails with EBUSY while another mount has the spool.
 */
int spool_recover(struct spool *spool, struct leftover **out, size_t *count, ztfs_error *error);
void leftovers_free(struct leftover *leftovers, size_t count);

/* Makes an empty file, and the spool if need be. Record the file before writing to it. */
int spool_create(struct spool *spool, uint64_t *file, int *fd, ztfs_error *error);
void spool_remove(struct spool *spool, uint64_t file);

/* The rest may be called only by one who keeps a file of the spool from being removed. */

int spool_open(struct spool *spool, uint64_t file, int *fd, ztfs_error *error);
int spool_directory(struct spool *spool);

/* Fills in the boot, and appends all of the records or none. */
int spool_record(struct spool *spool, struct record *records, size_t count, ztfs_error *error);

/*
 * These make durable: one file's bytes, those of every file, and the records and names. Once a
 * sync has failed, the kernel may have dropped what it could not write, so all later ones fail.
 */
bool spool_has_failed(const struct spool *spool);
int spool_sync_file(struct spool *spool, int fd, ztfs_error *error);
int spool_sync_every_file(struct spool *spool, ztfs_error *error);
int spool_sync_journal(struct spool *spool, ztfs_error *error);
