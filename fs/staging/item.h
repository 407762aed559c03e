/* The files and directories under staging/, in memory. All of it is guarded by staging's lock. */
#pragma once

#include "io.h"

#include <sys/queue.h>

#define HOLD_NAME ".hold"
#define ATTRIBUTES_NAME ".meta"

enum file_state {
    FILE_COMMITTED,   /* it shows what the model holds; so does every directory */
    FILE_WRITING,     /* changed, and a writer still has it open */
    FILE_FINISHED,    /* changed and closed: held, waiting for another file, or refused */
    FILE_INTERRUPTED, /* changed by a writer that did not finish */
};

/* A tensor, or one part of it, in a generation that this keeps open. */
struct origin {
    ztfs_model *model;
    const ztfs_object *object;
    const ztfs_part *part; /* NULL for a directory, and once the file has other bytes */
};

struct item {
    fuse_ino_t ino;
    char *name;
    struct item *parent; /* NULL in the root, and once removed */
    TAILQ_HEAD(, item) children;
    TAILQ_ENTRY(item) siblings;
    struct item *next_by_ino, *next_by_name;

    uint64_t lookups; /* the kernel's references */
    unsigned pins;    /* ours: handles, and work that has dropped the lock */
    unsigned handles;
    bool uncached; /* the first of those writes past the page cache */
    bool listed;   /* false for an existing tensor that has only been looked up */
    bool imported; /* gone, unless a descriptor that we missed writes to it again */

    /* How the closer of an imported file still finds it; see directory_on_lookup(). */
    struct recall {
        pid_t closer;     /* or 0 */
        bool given;       /* the kernel has looked it up since */
        bool doubted;     /* and has asked for its attributes once */
        unsigned denials; /* lookups to fail, so that the call that asked finds nothing */
    } recall;

    mode_t mode;
    uid_t uid;
    struct timespec atime, mtime;
    uint64_t size;

    enum file_state state;
    bool durable;         /* finished, with its bytes and its record on the disk */
    bool vouched;         /* some record on the disk may say that it is synced */
    bool describes_parts; /* a waiting sidecar, whose tensor will be a directory */
    bool describes_file;  /* or a file */
    char *reason;         /* why it is not committed, if its state does not say */

    uint64_t file;    /* its copy in the spool, or 0; every file that is not committed has one */
    int fd;           /* of that copy, while there are handles; otherwise -1 */
    ztfs_buffer text; /* a sidecar's bytes, once they have been read for a commit */
    struct origin origin; /* what it showed when it was renamed or removed */

    unsigned writes; /* under way, outside the lock */
    bool frozen;     /* in use outside the lock, so that nobody may change its bytes */
    bool consumed;   /* part of the generation that is being committed */
    bool consumed_as_model;
    struct item *next_member;
};

struct items {
    struct item *root;
    struct item **by_ino, **by_name; /* two hash tables of `buckets` chains */
    size_t buckets, count;
    fuse_ino_t last_ino;
};

bool items_init(struct items *items, mode_t mode, uid_t uid);
void items_destroy(struct items *items);

struct item *item_by_ino(const struct items *items, fuse_ino_t ino);
struct item *item_child(const struct items *items, const struct item *parent, const char *name);

/* Adds an unlisted child that nothing refers to yet. NULL without memory. */
struct item *item_add(struct items *items, struct item *parent, const char *name, mode_t mode,
                      uid_t uid);

/* Takes `name`, which is from malloc. The place must be free. */
void item_move(struct items *items, struct item *item, struct item *parent, char *name);

/* Takes an item without children out of the tree. It lives on while anything refers to it. */
void item_detach(struct items *items, struct item *item);

/* Frees the item if it is not listed and nothing refers to it, and then its parents likewise. */
void item_collect(struct items *items, struct item *item);

/* Lists the item and the directories above it. */
void item_list(struct item *item);

/* The item after `item` in a walk that starts at `top` and covers all beneath it, or NULL. */
struct item *item_next(const struct item *top, const struct item *item);

/* Paths are relative to staging/ and come from malloc. NULL without memory. */
char *item_path(const struct item *item);
char *item_child_path(const struct item *parent, const char *name);

void item_set_reason(struct item *item, const char *reason);
void item_forget_text(struct item *item);
void item_forget_origin(struct item *item);

bool item_is_root(const struct item *item);
bool item_is_removed(const struct item *item);
bool item_is_sidecar(const struct item *item);

/* Whether a component starts with a dot, which keeps every file but /.meta from being committed. */
bool item_is_dotted(const struct item *item);
