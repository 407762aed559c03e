/*
 * What the parts of staging share.
 *
 * A request comes in at one of handlers.h, and concerns an item. state.c says what becomes of the
 * item, and content.c keeps its bytes, in the spool once they have changed. closing.c sees the last
 * close and calls commit.c, which has plan.c say what the files mean, and writes their batch.
 * probation.c takes that back if the close turns out to have been a Ctrl-C.
 *
 * Locks, in order: `commit_lock`, `lock`, then those inside the tree and the spool. `lock` is never
 * held across a commit, a copy or a sync, so lookups, reads and the status do not wait for one.
 * Whoever drops it in mid-work pins the items that must stay, and freezes those that must not
 * change.
 */
#pragma once

#include "../tree/log.h"
#include "item.h"
#include "spool.h"
#include "staging.h"

/* A name that a process has just removed, and so expects to be free. */
struct removal {
    fuse_ino_t parent;
    char name[NAME_MAX + 1];
    pid_t pid;
    uint64_t time;
};

/* These are probation.c's. */
struct probations {
    LIST_HEAD(, probation) list;
    unsigned releasing; /* those that have left the list, but still pin their files */
    pthread_cond_t begun;
    pthread_t watcher;
    bool has_watcher, is_ending;
};

struct staging {
    /* Constant. */
    struct volume *volume;
    struct inspector inspector;
    struct spool *spool; /* NULL if nothing can ever be staged */
    mode_t root_mode;

    /* One commit or rename at a time. While it is held, no item changes its path. */
    pthread_mutex_t commit_lock;
    ztfs_target *_Atomic target; /* held from the first write until unmount */
    struct table created;        /* the names that this mount has added; see batch.c */
    unsigned compactions;        /* single commits that have compacted the target, or tried to */
    bool unpublished; /* the last commit is on the disk, but the tree does not show it yet */

    atomic_int_fast64_t root_time; /* the root's mtime, in nanoseconds */

    pthread_mutex_t lock;   /* guards the rest, and all items and handles */
    pthread_cond_t changed; /* an item has thawed, a write has ended, or a close has */
    ztfs_model *model;      /* the tensors, beneath any view; changed under both locks */
    struct items items;
    LIST_HEAD(, handle) writers;
    struct probations probations;
    struct removal removals[64]; /* the latest, in a ring */
    size_t removal_count;
    ztfs_error obstacle;     /* why this mount cannot write at present; code 0 if it can */
    ztfs_error last_error;   /* code 0 if there has been none */
    ztfs_error last_warning; /* likewise */
    uint64_t failures, commits_at_release;
};

static inline void lock(struct staging *staging)
{
    pthread_mutex_lock(&staging->lock);
}

static inline void unlock(struct staging *staging)
{
    pthread_mutex_unlock(&staging->lock);
}

static inline void await_change(struct staging *staging)
{
    pthread_cond_wait(&staging->changed, &staging->lock);
}

static inline void announce_change(struct staging *staging)
{
    pthread_cond_broadcast(&staging->changed);
}

static inline void await_thaw(struct staging *staging, const struct item *item)
{
    while (item->frozen)
        await_change(staging);
}

/* The file /.hold, or NULL. Needs `lock`. */
static inline struct item *staging_hold(const struct staging *staging)
{
    return item_child(&staging->items, staging->items.root, HOLD_NAME);
}

/* Becomes the target's one writer, before a change. Takes both locks. Gives 0 or an errno value. */
int staging_claim(struct staging *staging);

/* The same for a commit, which holds `commit_lock` and cannot go on with a stale target. */
int staging_open_target(struct staging *staging, ztfs_error *error);

/* Shows the files that an earlier mount left pending, unless we have them already. Needs `lock`. */
int recover_pending(struct staging *staging, ztfs_error *error);

/* Logs an error and keeps it for the status. The second counts it too. They need `lock`. */
void report_refusal(struct staging *staging, const ztfs_error *error);
void report_failure(struct staging *staging, const ztfs_error *error);

/* The same for what is stored, but may not be what was meant. Takes `lock` itself. */
void report_warning(struct staging *staging, const ztfs_error *warning);

/* The tensors of the generation that the tree shows, for ztfs_close(). */
ztfs_model *staging_newest(const struct staging *staging);
