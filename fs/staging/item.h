/* The files and directories under staging/, in memory. All of it is guarded by staging's lock. */
#pragma once

#include "../tree/volume.h"
#include "table.h"

#include <limits.h>
#include <sys/queue.h>

#define HOLD_NAME ".hold"
#define ATTRIBUTES_NAME ".meta"

/* Only state_change() moves an item between these. docs/architecture.md has the diagram. */
enum state {
    STATE_IMPLIED,     /* shows what the model holds; it can be looked up, but is not listed */
    STATE_COMMITTED,   /* the same, listed. A directory is one of these two until it is removed. */
    STATE_IMPORTED,    /* a model file that has given its tensors, and has kept only its name */
    STATE_WRITING,     /* changed, and a writer still has it open */
    STATE_CLOSED,      /* changed and closed: held, waiting for another file, or being committed */
    STATE_REFUSED,     /* closed, and its commit failed */
    STATE_INTERRUPTED, /* its writer did not finish */
    STATE_REMOVED,     /* out of the tree, though its handles live on */
};

enum event {
    EVENT_NONE,
    EVENT_MAKE,   /* mkdir */
    EVENT_CHANGE, /* its bytes are about to change */
    EVENT_CLOSE,  /* its last writer has closed it */
    EVENT_FAIL,   /* a write failed, or its writer died */
    EVENT_VOUCH,  /* it was touched or emptied, so the user stands for what it holds */
    EVENT_RENAME,
    EVENT_REMOVE,
    /* What an attempt to commit it came to. */
    EVENT_COMMIT,
    EVENT_IMPORT,
    EVENT_WAIT,
    EVENT_REFUSE,
};

/* A tensor, or one part of it, in a generation that this keeps open. */
struct origin {
    ztfs_model *model;
    const ztfs_object *object;
    const ztfs_part *part; /* NULL for a directory, and once the file has other bytes */
    uint64_t generation;
};

struct item {
    fuse_ino_t ino;
    char *name;
    struct item *parent; /* NULL in the root, and once removed */
    TAILQ_HEAD(, item) children;
    TAILQ_ENTRY(item) siblings;
    struct table_link by_ino, by_name;

    uint64_t lookups;             /* the kernel's references */
    unsigned pins;                /* ours: handles, and work that has dropped the lock */
    TAILQ_HEAD(, handle) handles; /* oldest first */

    mode_t mode;
    uid_t uid;
    struct timespec atime, mtime;
    uint64_t size;

    enum state state;
    int error;     /* why it is refused or interrupted; 0 in every other state */
    char *reason;  /* the same in words, or what it waits for; or NULL */
    mode_t awaits; /* S_IFREG or S_IFDIR, in a sidecar that waits for a file or for parts */

    uint64_t file;        /* its copy in the spool, or 0 */
    int fd;               /* of that copy, while there are handles; otherwise -1 */
    bool synced;          /* the copy is on the disk, and the journal may say so */
    bool fsynced;         /* by a writer, which has changed nothing since */
    ztfs_buffer text;     /* a sidecar's bytes, once they have been read for a commit */
    struct origin origin; /* what it showed when it was renamed or removed */

    unsigned writes; /* under way, outside the lock */
    bool frozen;     /* in use outside the lock, so that nobody may change its bytes */

    /* These belong to the batch that it is a member of. */
    enum event outcome; /* what happens to it if the generation is written */
    struct item *next_member;
};

struct items {
    struct item *root;
    struct table by_ino, by_name;
    fuse_ino_t last_ino;
};

struct item *item_by_ino(const struct items *items, fuse_ino_t ino);
struct item *item_child(const struct items *items, const struct item *parent, const char *name);

/* Adds an implied child that nothing refers to yet, or without a parent the root. NULL: ENOMEM. */
struct item *item_add(struct items *items, struct item *parent, const char *name, mode_t mode,
                      uid_t uid);

/* Takes `name`, which is from malloc. The place must be free. */
void item_move(struct items *items, struct item *item, struct item *parent, char *name);
void item_detach(struct items *items, struct item *item);

/* Frees the item if it is not listed and nothing refers to it, and then its parents likewise. */
void item_collect(struct items *items, struct item *item);
void item_free(struct item *item);

/* The item after `item` in a walk that starts at `top` and covers all beneath it, or NULL. */
struct item *item_next(const struct item *top, const struct item *item);

/* Paths are relative to staging/ and come from malloc. NULL without memory. */
char *item_path(const struct item *item);
char *item_child_path(const struct item *parent, const char *name);

void item_forget_text(struct item *item);
void item_forget_origin(struct item *item);

bool item_is_sidecar(const struct item *item);

/* Whether a component starts with a dot, which keeps every file but /.meta from being committed. */
bool item_is_dotted(const struct item *item);

static inline bool item_is_root(const struct item *item)
{
    return item->ino == STAGING_ROOT;
}

static inline bool item_is_listed(const struct item *item)
{
    return item->state != STATE_IMPLIED && item->state != STATE_REMOVED;
}

static inline bool item_is_unchanged(const struct item *item)
{
    return item->state == STATE_IMPLIED || item->state == STATE_COMMITTED;
}

/* Whether it is whole, and has yet to be committed. Such a file always has a copy. */
static inline bool item_is_finished(const struct item *item)
{
    return item->state == STATE_CLOSED || item->state == STATE_REFUSED;
}

static inline bool item_is_pending(const struct item *item)
{
    return item_is_finished(item) || item->state == STATE_WRITING ||
           item->state == STATE_INTERRUPTED;
}
