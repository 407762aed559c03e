/*
 * What the parts of the mirror share.
 *
 * The library lists each folder (folders.c). A name that the kernel looks up becomes a place
 * (places.c), and one that is no folder has a source: a file or a model, which is opened as a
 * volume when it is used and closed when it is not (sources.c). A source stands for one state of
 * its files. Once they change, the name gets a new place, so no cache can mix two versions.
 *
 * The upper half of a node id says which place, and the lower which node of that place's tree. A
 * model always gives the same tree, so it can be closed whatever the kernel remembers of it.
 *
 * `lock` is never held while the disk is asked, so nothing waits for a model that it does not use.
 */
#pragma once

#include "../tree/volume.h"
#include "mirror.h"
#include "table.h"

#define SECOND UINT64_C(1000000000)
#define FRESH_SECONDS 1 /* how long the disk is trusted to have stayed as it was */

#define PLACE_SHIFT 32

/* What stat() shows of a place. */
struct looks {
    struct access access;
    struct timespec modified;
    uint64_t size;
};

/* The listing of a folder, as it was at one time. */
struct snapshot {
    atomic_uint users;
    ztfs_listing *listing;
    uint64_t expires;
    uint64_t changed; /* the folder's ctime; 0 if that cannot tell of the next change */
};

/* Paths, and a hash of the state that their files were in. */
struct stamp {
    uint64_t hash;
    size_t count;
    char *paths[];
};

struct source {
    /* Constant. */
    struct mirror *mirror;
    struct place *folder;
    ztfs_entry entry;
    fuse_ino_t root_id;
    struct stat found;   /* its entry, when the source was made */
    struct stamp *guess; /* of that alone */

    /* Guarded by the mirror's lock. */
    unsigned users;
    struct table_link by_name;
    bool outdated; /* its files have changed, and it is no longer in the table */
    bool opening;
    struct stamp *stamp; /* of all its files, once it has been open; constant from then on */
    struct looks looks;
    size_t tensors;
    int failure; /* why it cannot be opened, for good: a later attempt is another source's */
    uint64_t retry_at;
    struct volume *volume; /* NULL while it is closed */
    TAILQ_ENTRY(source) by_use;
    uint64_t used_at;
};

struct place {
    /* Constant. */
    fuse_ino_t id;
    uint64_t serial; /* its inode number, which depends on its path alone */
    struct place *parent;
    ztfs_entry entry;
    struct source *source; /* NULL in a folder */
    struct way way;        /* in a folder: it, and those above */

    /* Guarded by the mirror's lock. */
    uint64_t users; /* the kernel's lookups, requests under way, and what lies in it */
    struct table_link by_id, by_name;
    bool replaced; /* it is no longer in the table of names */
    bool sized;    /* in a file: `size` is known */
    uint64_t size;
    struct looks looks; /* in a folder, as are the rest */
    uint64_t looked_at;
    struct snapshot *snapshot;
};

/* An open folder or status. */
struct browser {
    LIST_ENTRY(browser) link;
    struct snapshot *snapshot;
    ztfs_buffer text;
};

/* Lines of the status, as arrays under the names that they are about. */
struct remarks {
    json_t *by_name;
    size_t count;
};

struct mirror {
    /* Constant. */
    struct mount *mount;
    ztfs_catalog *catalog;
    struct place *root;

    pthread_mutex_t lock;   /* guards the rest */
    pthread_cond_t changed; /* an opening or a request has ended */
    struct table places, names, sources;
    uint64_t ids_given;
    TAILQ_HEAD(, source) open; /* the most recently used first */
    LIST_HEAD(, browser) browsers;
    struct remarks notes, skipped;
    size_t busy; /* requests that may be at the disk */
    bool quiesced;
};

static inline void lock(struct mirror *mirror)
{
    pthread_mutex_lock(&mirror->lock);
}

static inline void unlock(struct mirror *mirror)
{
    pthread_mutex_unlock(&mirror->lock);
}

/* These need the lock. */

static inline void await_change(struct mirror *mirror)
{
    pthread_cond_wait(&mirror->changed, &mirror->lock);
}

static inline void announce_change(struct mirror *mirror)
{
    pthread_cond_broadcast(&mirror->changed);
}

static inline fuse_ino_t new_id(struct mirror *mirror)
{
    return mirror->ids_given++ << PLACE_SHIFT | FUSE_ROOT_ID;
}

static inline bool entry_is_directory(const ztfs_entry *entry)
{
    return entry->kind == ZTFS_ENTRY_FOLDER || entry->kind == ZTFS_ENTRY_MODEL;
}

/* Below, a function that can fail returns an errno value, and each takes the lock itself. */

/* ---- mirror.c ------------------------------------------------------------------------------ */

uint64_t now(void); /* monotonic, in nanoseconds */

/* When to repeat work that lasted from `start` until now, so that it takes little time. */
uint64_t expiry_of(uint64_t start);

void browser_free(struct browser *browser);

/* A zeroed struct of `size` bytes, in which the member at `offset` is a copy of the entry. */
void *with_entry(size_t size, size_t offset, const ztfs_entry *entry);

/* As stat(), but without the size or the inode of a remote model or folder. */
int entry_stat(const ztfs_entry *entry, struct stat *out);

/* ---- places.c ------------------------------------------------------------------------------ */

int place_make_root(struct mirror *mirror);
void places_destroy(struct mirror *mirror);

/* Each of these counts a user. The first takes any id of the place's tree, or gives NULL. */
struct place *place_get(struct mirror *mirror, fuse_ino_t id);
int place_look_up(struct place **out, struct mirror *mirror, struct place *folder,
                  const char *name);
void place_put(struct mirror *mirror, struct place *place, uint64_t users);

uint64_t place_serial(const struct place *folder, const char *name);

/* Asks no disk. False if the answer is a guess, which must not be kept. */
bool place_stat(struct stat *out, struct mirror *mirror, const struct place *place);

/* Does what it takes to make that more than a guess. */
int place_settle(struct mirror *mirror, struct place *place);

/* The node of the volume's tree that is the content of a file. */
int place_find_content(fuse_ino_t *out, struct mirror *mirror, struct place *place,
                       struct volume *volume);

/* ---- folders.c ----------------------------------------------------------------------------- */

/* A recent listing or, with `exact`, one that misses nothing. The caller puts it back. */
int snapshot_get(struct snapshot **out, struct mirror *mirror, struct place *folder, bool exact);
void snapshot_put(struct snapshot *snapshot);

/* ---- sources.c ----------------------------------------------------------------------------- */

/* The source of the entry as its files are now. The caller puts it back. */
int source_get(struct source **out, struct mirror *mirror, struct place *folder,
               const ztfs_entry *entry);
void source_put(struct source *source);

/*
 * Its volume, which the caller must volume_release(). ESTALE if it was closed and its files have
 * changed since. The kernel then looks the name up again, but only once in a system call.
 */
int source_open(struct volume **out, struct source *source);

/* ---- remarks.c: what the log and the status say of the entry `name` of `folder` ------------- */

void remark_on_model(struct mirror *mirror, const struct place *folder, const char *name,
                     const ztfs_info *info);
void remark_on_failure(struct mirror *mirror, const struct place *folder, const char *name,
                       const ztfs_error *error);
void remark_on_omission(struct mirror *mirror, const struct place *folder, const char *name,
                        const char *reason);
