#include "notifier.h"

#include "table.h"

#include <sys/queue.h>

/*
 * A rename out of staging/ locks the root and then waits for staging/, whose lock the waiting
 * committer's caller may hold. Giving up on the wait is what undoes that knot.
 */
#define STALL_SECONDS 2

struct notice {
    STAILQ_ENTRY(notice) link;
    struct table_link by_content;
    fuse_ino_t id;
    char name[]; /* empty for the node's own content */
};

struct notifier {
    struct fuse_session *session;
    pthread_t thread;
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    STAILQ_HEAD(, notice) queue;
    /* The queue again, by content. Without repeats, busy readers cannot make it grow for ever. */
    struct table waiting;
    uint64_t queued, sent;
    bool stopping;
};

/* Failures are expected: the kernel may never have seen the node, or may be unmounting. */
static void send_notice(struct fuse_session *session, const struct notice *notice)
{
    if (*notice->name)
        fuse_lowlevel_notify_inval_entry(session, notice->id, notice->name, strlen(notice->name));
    else
        fuse_lowlevel_notify_inval_inode(session, notice->id, 0, 0);
}

static void *send_notices(void *argument)
{
    struct notifier *notifier = argument;
    pthread_mutex_lock(&notifier->lock);
    while (!notifier->stopping) {
        struct notice *notice = STAILQ_FIRST(&notifier->queue);
        if (!notice) {
            pthread_cond_wait(&notifier->changed, &notifier->lock);
            continue;
        }
        STAILQ_REMOVE_HEAD(&notifier->queue, link);
        table_remove(&notifier->waiting, &notice->by_content);
        pthread_mutex_unlock(&notifier->lock);
        send_notice(notifier->session, notice);
        free(notice);
        pthread_mutex_lock(&notifier->lock);
        notifier->sent++;
        pthread_cond_broadcast(&notifier->changed);
    }
    pthread_mutex_unlock(&notifier->lock);
    return NULL;
}

struct notifier *notifier_start(struct fuse_session *session)
{
    struct notifier *notifier = calloc(1, sizeof *notifier);
    if (!notifier)
        return NULL;
    notifier->session = session;
    pthread_mutex_init(&notifier->lock, NULL);
    pthread_cond_init(&notifier->changed, NULL);
    STAILQ_INIT(&notifier->queue);
    if (thread_start(&notifier->thread, send_notices, notifier))
        return notifier;
    free(notifier);
    return NULL;
}

void notifier_stop(struct notifier *notifier)
{
    if (!notifier)
        return;
    pthread_mutex_lock(&notifier->lock);
    bool running = !notifier->stopping;
    notifier->stopping = true;
    pthread_cond_broadcast(&notifier->changed);
    pthread_mutex_unlock(&notifier->lock);
    if (running)
        pthread_join(notifier->thread, NULL);
}

void notifier_free(struct notifier *notifier)
{
    if (!notifier)
        return;
    notifier_stop(notifier);
    table_clear(&notifier->waiting, free);
    pthread_cond_destroy(&notifier->changed);
    pthread_mutex_destroy(&notifier->lock);
    free(notifier);
}

void notifier_forget_entry(struct notifier *notifier, fuse_ino_t directory, const char *name)
{
    /* A lost notice would leave old bytes on show for good, so this one waits for memory. */
    struct notice *notice;
    while (!(notice = malloc(sizeof *notice + strlen(name) + 1)))
        nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
    notice->id = directory;
    memcpy(notice->name, name, strlen(name) + 1);

    pthread_mutex_lock(&notifier->lock);
    struct table_key key = {directory, bytes_of(notice->name)};
    if (table_find(&notifier->waiting, key)) {
        free(notice);
    } else {
        STAILQ_INSERT_TAIL(&notifier->queue, notice, link);
        table_add(&notifier->waiting, &notice->by_content, key, notice);
        notifier->queued++;
        pthread_cond_broadcast(&notifier->changed);
    }
    pthread_mutex_unlock(&notifier->lock);
}

void notifier_forget_content(struct notifier *notifier, fuse_ino_t id)
{
    notifier_forget_entry(notifier, id, "");
}

void notifier_wait(struct notifier *notifier)
{
    pthread_mutex_lock(&notifier->lock);
    for (uint64_t goal = notifier->queued; notifier->sent < goal && !notifier->stopping;) {
        struct timespec deadline;
        clock_gettime(CLOCK_REALTIME, &deadline);
        deadline.tv_sec += STALL_SECONDS;
        if (pthread_cond_timedwait(&notifier->changed, &notifier->lock, &deadline) == ETIMEDOUT)
            break;
    }
    pthread_mutex_unlock(&notifier->lock);
}
