#include "probation.h"

#include "commit.h"
#include "content.h"

#include <fcntl.h>
#include <poll.h>

#define PROBATION_NANOSECONDS UINT64_C(2000000000)
#define LOOK_NANOSECONDS 10000000 /* between two looks at the writers */
#define NOT_STARTED UINT64_MAX

struct probation {
    LIST_ENTRY(probation) link;
    enum { WATCHED, CONFIRMED, INTERRUPTED } verdict;
    bool is_asking; /* the inspector, outside the lock */
    pid_t thread;
    int process;
    uint64_t deadline;

    struct item *file;      /* pinned, as are the partners */
    bool made_newest;       /* the newest generation comes from this close */
    struct item **partners; /* the other files in that generation, such as the sidecar */
    size_t partner_count, partner_capacity;
};

/* ---- Ending one ---------------------------------------------------------------------------- */

/* The last pin of a committed file frees its copy, which drops the lock. */
static void release(struct staging *staging, struct probation *probation)
{
    LIST_REMOVE(probation, link);
    cleanup_close(&probation->process);
    staging->probations.releasing++;
    content_unpin(staging, probation->file);
    for (size_t i = 0; i < probation->partner_count; i++)
        content_unpin(staging, probation->partners[i]);
    staging->probations.releasing--;
    announce_change(staging);
    free(probation->partners);
    free(probation);
}

static bool lies_in(const struct item *item, const struct item *top)
{
    while (item && item != top)
        item = item->parent;
    return item || item_is_root(top);
}

static bool concerns(const struct probation *probation, const struct item *top)
{
    bool found = lies_in(probation->file, top);
    for (size_t i = 0; !found && i < probation->partner_count; i++)
        found = lies_in(probation->partners[i], top);
    return found;
}

static struct probation *find_settled(struct staging *staging, unsigned verdict,
                                      const struct item *top)
{
    struct probation *probation;
    LIST_FOREACH(probation, &staging->probations.list, link)
    if (probation->verdict == verdict && !probation->is_asking && concerns(probation, top))
        break;
    return probation;
}

static void release_confirmed(struct staging *staging, const struct item *top)
{
    for (struct probation *probation; (probation = find_settled(staging, CONFIRMED, top));)
        release(staging, probation);
}

static void take_back(struct staging *staging, struct probation *probation)
{
    static const ztfs_error cause = {EBUSY, "its writer was interrupted just after closing it"};
    ztfs_error error;
    if (probation->made_newest && commit_retract(staging, &error) != 0) {
        ztfs_error_prefix(&error, "cannot take back the commit of %s", probation->file->name);
        report_failure(staging, &error);
    }
    for (size_t i = 0; i < probation->partner_count; i++) {
        struct item *partner = probation->partners[i];
        if (partner->state == STATE_COMMITTED) {
            state_note(staging, partner, EVENT_CHANGE, NULL);
            state_note(staging, partner, EVENT_CLOSE, NULL);
        }
    }
    struct item *file = probation->file;
    await_thaw(staging, file);
    state_note(staging, file, EVENT_FAIL, &cause);
    AUTO_FREE char *path = item_path(file);
    error = cause;
    ztfs_error_prefix(&error, "staging/%s", path ? path : file->name);
    report_failure(staging, &error);
}

/* ---- Judging ------------------------------------------------------------------------------- */

static void ask_inspector(struct staging *staging, struct probation *probation)
{
    const struct inspector *inspector = &staging->inspector;
    probation->is_asking = true;
    unlock(staging);
    bool interrupted =
        inspector->died_of_sigint(inspector->context, probation->thread, probation->process);
    lock(staging);
    probation->is_asking = false;
    if (probation->verdict == WATCHED)
        probation->verdict = interrupted ? INTERRUPTED : CONFIRMED;
    announce_change(staging);
}

/* Gives a verdict where the writer has ended or the time is up. Tells whether one is bad. */
static bool judge(struct staging *staging)
{
    struct probation *probation = LIST_FIRST(&staging->probations.list);
    while (probation) {
        struct pollfd end = {.fd = probation->process, .events = POLLIN};
        bool is_watched = probation->verdict == WATCHED;
        if (probation->is_asking) {
            await_change(staging);
        } else if (is_watched && poll(&end, 1, 0) > 0) {
            ask_inspector(staging, probation);
        } else {
            if (is_watched && writers_clock() > probation->deadline)
                probation->verdict = CONFIRMED;
            probation = LIST_NEXT(probation, link);
            continue;
        }
        probation = LIST_FIRST(&staging->probations.list); /* the lock was dropped */
    }
    return find_settled(staging, INTERRUPTED, staging->items.root);
}

void probation_enforce(struct staging *staging)
{
    while (judge(staging)) {
        struct probation *probation = find_settled(staging, INTERRUPTED, staging->items.root);
        take_back(staging, probation);
        release(staging, probation);
    }
}

/* Taking the commit lock enforces. Most of the time nobody need wait for it. */
static void review(struct staging *staging)
{
    if (judge(staging)) {
        commit_lock(staging);
        commit_unlock(staging);
    }
}

void probation_confirm(struct staging *staging, const struct item *top)
{
    review(staging);
    struct probation *probation;
    LIST_FOREACH(probation, &staging->probations.list, link)
    if (probation->verdict == WATCHED && concerns(probation, top))
        probation->verdict = CONFIRMED;
    release_confirmed(staging, top);
    while (item_is_root(top) && staging->probations.releasing > 0)
        await_change(staging);
}

/* ---- The thread that watches --------------------------------------------------------------- */

static void *watch_writers(void *context)
{
    struct staging *staging = context;
    struct probations *all = &staging->probations;
    lock(staging);
    while (!all->is_ending) {
        if (LIST_EMPTY(&all->list)) {
            pthread_cond_wait(&all->begun, &staging->lock);
            continue;
        }
        unlock(staging);
        nanosleep(&(struct timespec){.tv_nsec = LOOK_NANOSECONDS}, NULL);
        lock(staging);
        review(staging);
        release_confirmed(staging, staging->items.root);
    }
    unlock(staging);
    return NULL;
}

void probation_end(struct staging *staging)
{
    struct probations *all = &staging->probations;
    all->is_ending = true;
    pthread_cond_signal(&all->begun);
    unlock(staging);
    if (all->has_watcher)
        pthread_join(all->watcher, NULL);
    lock(staging);
    probation_confirm(staging, staging->items.root);
}

/* ---- Beginning ----------------------------------------------------------------------------- */

void probation_begin(struct staging *staging, struct item *file, pid_t thread, int process)
{
    struct probations *all = &staging->probations;
    all->has_watcher = all->has_watcher || thread_start(&all->watcher, watch_writers, staging);
    struct probation *probation = all->has_watcher ? malloc(sizeof *probation) : NULL, *earlier;
    if (!probation || (process = fcntl(process, F_DUPFD_CLOEXEC, 0)) < 0) {
        free(probation);
        return;
    }
    /* A writer that goes on to another file has finished those that it left pending. */
    LIST_FOREACH(earlier, &all->list, link)
    if (earlier->verdict == WATCHED && earlier->thread == thread && !earlier->made_newest)
        earlier->verdict = CONFIRMED;
    *probation = (struct probation){
        .thread = thread, .process = process, .deadline = NOT_STARTED, .file = file};
    file->pins++;
    LIST_INSERT_HEAD(&all->list, probation, link);
    pthread_cond_signal(&all->begun);
}

void probation_start_clock(struct staging *staging, const struct item *file)
{
    struct probation *probation;
    LIST_FOREACH(probation, &staging->probations.list, link)
    if (probation->file == file && probation->deadline == NOT_STARTED)
        probation->deadline = writers_clock() + PROBATION_NANOSECONDS;
}

/* False without memory. */
static bool keep_partners(struct probation *probation, struct item *members)
{
    for (struct item *member = members; member; member = member->next_member) {
        if (member == probation->file || member->file == 0 || member->outcome == EVENT_NONE)
            continue;
        if (!array_grow(&probation->partners, &probation->partner_capacity,
                        probation->partner_count, sizeof(struct item *)))
            return false;
        member->pins++;
        probation->partners[probation->partner_count++] = member;
    }
    return true;
}

void probation_note_commit(struct staging *staging, struct item *members, const struct item *closed)
{
    bool is_claimed = false;
    struct probation *probation;
    LIST_FOREACH(probation, &staging->probations.list, link)
    {
        bool is_own = !is_claimed && probation->verdict != CONFIRMED && probation->file == closed &&
                      probation->deadline == NOT_STARTED;
        is_claimed |= is_own;
        if (is_own && keep_partners(probation, members))
            probation->made_newest = true;
        else if (probation->made_newest || probation->file->outcome != EVENT_NONE)
            probation->verdict = CONFIRMED;
    }
}
