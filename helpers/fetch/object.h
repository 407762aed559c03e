/*
 * One version of one remote file. It lasts as long as the process, but holds its entry in the cache
 * only while it is used, so that a mount of many models stays within its descriptors and capacity.
 */
#pragma once

#include "digest.h"
#include "fetcher.h"
#include "remote/entry.h"
#include "remote/store.h"
#include "table.h"

struct object {
    char *path;
    struct table_link link;
    char key[KEY_DIGITS + 1]; /* the entry's name */
    uint32_t handle;
    uint64_t size;
    const char *version; /* "" if the service states none */
    bool redirects;      /* its bytes come from a signed URL at another origin */
    bool no_ranges;      /* its server sends only the whole of it */
    bool has_digest;
    struct digest digest;

    atomic_uint uses;     /* by openings, wants and parts; only object_open() adds the first */
    atomic_uint openings; /* by the library; only the thread that takes requests removes one */
    atomic_bool has_entry;

    char copy_name[COPY_NAME_SIZE];
    struct locked_file {
        int fd;
        int reader; /* the same for reading only, to be handed out */
    } entry, copy;
    struct marks marks;
    atomic_bool unsynced;
    pthread_mutex_t marking; /* held from the check of a file that becomes whole until its marks */
    uint64_t present_up_to;  /* a block; guarded by `marking` */

    pthread_mutex_t locating; /* guards `location` */
    char *location;           /* the signed URL, or NULL */

    uint8_t
        *claimed; /* for each block, whether it is being fetched; the schedule's lock guards it */
};

/* ---- objects.c ----------------------------------------------------------------------------- */

/* The parts of a record, which replies.h describes. */
const char *record_version(const json_t *record);
uint64_t record_size(const json_t *record);
bool record_says(const json_t *record, const char *flag);

/* What identifies this version of the file. False without memory. */
bool record_key(char out[KEY_DIGITS + 1], const char *path, const json_t *record);

/* Adds a use, which the caller is to take away. */
struct object *object_open(const char *path, const json_t *record, ztfs_error *error);

/* NULL unless the library has it open. */
struct object *object_of(uint32_t handle);

/* A thread that syncs the entries and trims the cache. objects_release() does so for the last time.
 */
void *objects_keep(void *unused);
void objects_release(void);

/* ---- cached.c ------------------------------------------------------------------------------ */

/* Opens or makes the entry. `name` is what `ztfs cache` will show. */
int cached_open(struct object *object, const char *name, ztfs_error *error);

/* Stores whole blocks, or the file's end, and marks them as present. */
int cached_write(struct object *object, uint64_t offset, ztfs_bytes bytes, ztfs_error *error);

/* Makes what was written durable, and says so in the marks. */
void cached_sync(struct object *object);

/* Gives the entry up, so that it can be evicted. */
void cached_release(struct object *object);

/* Frees its descriptors too, so no other thread may be using it. It can be opened again. */
void cached_close(struct object *object);

/* Brings the cache down to its capacity, as far as entries are unused. */
void cached_trim(void);

/* ---- download.c ---------------------------------------------------------------------------- */

/* Fetches the blocks from `first` to before `end`, and calls `arrived` each time some have. */
int download(struct object *object, uint64_t first, uint64_t end, void (*arrived)(void),
             ztfs_error *error);

/* ---- schedule.c ---------------------------------------------------------------------------- */

/* Takes over `outcome`, a pipe that gets the result. The range must lie within the file. */
void schedule_demand(struct object *object, uint64_t offset, uint64_t length, int outcome);

/* The same for a range that nobody waits for yet. */
void schedule_ahead(struct object *object, uint64_t offset, uint64_t length);
