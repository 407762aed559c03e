/*
 * What the parts of staging share.
 *
 * A request comes in at one of handlers.h, and concerns an item. A file's bytes are content.c's
 * business, and lie in the spool once it has changed. closing.c sees the last close and calls
 * commit.c, which has tensor.c, plan.c and import.c say what the files mean, and writes their
 * batch.
 *
 * Locks, in order: `commit_lock`, `lock`, then those inside the tree and the spool. `lock` is never
 * held across a commit, a copy or a sync, so lookups, reads and the status do not wait for one.
 * Whoever drops it in mid-work pins the items that must stay, and freezes those that must not
 * change.
 */
#pragma once

#include "item.h"
#include "spool.h"
#include "staging.h"

#include <pthread.h>

/* One open of a file. It pins its item until the RELEASE. */
struct handle {
    TAILQ_ENTRY(handle) link;
    struct item *item;
    uint64_t opened_at; /* by writers_clock() */
    pid_t opener, last_caller;
    bool writable, mappable;
    bool flushed;     /* and not written through a descriptor since: a RELEASE may be on its way */
    bool held_open;   /* at the last flush, another descriptor or a mapping was seen */
    bool done;        /* its last close has been seen */
    unsigned closing; /* requests that are judging or committing its close */
    int write_error;  /* of a write that failed */
    int close_error;  /* what its last close returned */
};

/* A name that a process has just removed, and so expects to be free. */
struct removal {
    fuse_ino_t parent;
    char name[NAME_MAX + 1];
    pid_t pid;
    uint64_t time;
};

enum { REMOVALS_KEPT = 64 };

struct staging {
    /* Constant. */
    struct volume *volume;
    struct inspector inspector;
    struct spool *spool; /* NULL if nothing can ever be staged */
    mode_t root_mode;

    /* One commit or rename at a time. While it is held, no item changes its path. */
    pthread_mutex_t commit_lock;
    ztfs_target *target; /* held from the first write until unmount */
    void *created;       /* the names that this mount has added, for tsearch() */
    bool unpublished;    /* the last commit is on the disk, but the tree does not show it yet */

    atomic_bool claimed;           /* `target` is set */
    atomic_int_fast64_t root_time; /* the root's mtime, in nanoseconds */

    pthread_mutex_t lock;   /* guards the rest, and all items and handles */
    pthread_cond_t changed; /* an item has thawed, a write has ended, or a close has */
    ztfs_model *model;      /* what committed files show; changed under both locks */
    struct items items;
    TAILQ_HEAD(, handle) handles;
    TAILQ_HEAD(, listing) listings;
    struct removal removals[REMOVALS_KEPT];
    size_t removal_count;
    ztfs_error obstacle;   /* why this mount cannot write at present; code 0 if it can */
    ztfs_error last_error; /* code 0 if there has been none */
    int unsynced_error;    /* of the first failure that `sync` has not reported yet */
    uint64_t failures, commits_at_release;
};

static inline struct staging *staging_of(fuse_req_t request)
{
    return mount_of(request)->staging;
}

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

/* The file /.hold, or NULL. Needs `lock`. */
static inline struct item *staging_hold(const struct staging *staging)
{
    return item_child(&staging->items, staging->items.root, HOLD_NAME);
}

/* Makes this mount the target's one writer, before its first change. Takes both locks itself. */
int staging_claim(struct staging *staging, ztfs_error *error);

/* The same for a commit, which holds `commit_lock` and cannot go on with a stale target. */
int staging_open_target(struct staging *staging, ztfs_error *error);

/* Logs an error and keeps it for the status; the second, for the next `sync` too. Need `lock`. */
void report_refusal(struct staging *staging, const ztfs_error *error);
void report_failure(struct staging *staging, const ztfs_error *error);

/* Why the file is not committed, in words. Needs `lock`. */
const char *report_reason(const struct staging *staging, const struct item *file);
