#include "watch.h"

#include "digest.h"

#define SEAL_SAMPLE 4096 /* bytes from each end that tell an append from a rewrite */
#define APPEND_PATIENCE_MS 1000

static uint64_t modified_at(const struct stat *status)
{
    return (uint64_t)status->st_mtim.tv_sec * 1000000000 + (uint64_t)status->st_mtim.tv_nsec;
}

static uint64_t changed_at(const struct stat *status)
{
    return (uint64_t)status->st_ctim.tv_sec * 1000000000 + (uint64_t)status->st_ctim.tv_nsec;
}

static uint64_t seal_of(const struct watch *watch)
{
    uint8_t ends[2 * SEAL_SAMPLE];
    size_t length = min_u64(watch->used, SEAL_SAMPLE);
    if (pread_all(watch->fd, ends, length, 0) ||
        pread_all(watch->fd, ends + length, length, watch->used - length))
        return 0;
    return xxh3_of((ztfs_bytes){ends, 2 * length});
}

void watch_start(struct watch *watch, int fd, const struct stat *status)
{
    watch->fd = fd;
    watch->seen_size = watch->used = watch->first_size = (uint64_t)status->st_size;
    watch->seen_time = watch->first_time = modified_at(status);
    watch->seen_change = changed_at(status);
    watch->seal = seal_of(watch);
    pthread_mutex_init(&watch->lock, NULL);
}

void watch_end(struct watch *watch)
{
    pthread_mutex_destroy(&watch->lock);
}

void watch_allow_appends(struct watch *watch, uint64_t used, bool settled)
{
    watch->appendable = true;
    watch->settled = settled;
    watch->used = used;
    watch->seal = seal_of(watch);
}

bool watch_touched(const struct watch *watch)
{
    struct stat now;
    return fstat(watch->fd, &now) || modified_at(&now) != watch->first_time;
}

static bool as_last_seen(const struct watch *watch, const struct stat *now)
{
    return (uint64_t)now->st_size == watch->seen_size && modified_at(now) == watch->seen_time;
}

/*
 * A write sets the file's time before its size, so an append that is under way looks like a
 * rewrite. This gives a change that is less than a second old the rest of that second to show its
 * size.
 */
static void await_growth(const struct watch *watch, struct stat *now)
{
    for (int i = 0; i < APPEND_PATIENCE_MS && (uint64_t)now->st_size == watch->seen_size; i++) {
        struct stat clock = {0};
        clock_gettime(CLOCK_REALTIME, &clock.st_mtim);
        if (modified_at(&clock) - modified_at(now) > APPEND_PATIENCE_MS * UINT64_C(1000000))
            return;
        usleep(1000);
        if (fstat(watch->fd, now))
            return;
    }
}

/* What a change of size or time means: NULL if it leaves our bytes as they were. */
static const char *judge_change(struct watch *watch)
{
    static const char rewritten[] = "was changed in place while open";
    /* Asked before the size, so that a writer who finishes in between is seen by one of them. */
    bool appending = watch->appendable && is_write_locked(watch->fd);
    struct stat now;
    if (fstat(watch->fd, &now))
        return "can no longer be reached";
    /* A new link or mode changes the ctime alone, but so does a rewrite that sets the time back. */
    if (as_last_seen(watch, &now) && seal_of(watch) != watch->seal)
        return rewritten;
    if (as_last_seen(watch, &now)) {
        watch->seen_change = changed_at(&now);
        return NULL;
    }
    if (!watch->appendable && seal_of(watch) == watch->seal)
        await_growth(watch, &now);
    uint64_t size = (uint64_t)now.st_size;
    if (size < watch->used)
        return "was cut short while open";
    if (seal_of(watch) != watch->seal)
        return rewritten;

    bool grown =
        watch->appendable ? size != watch->first_size || !watch->settled : size > watch->seen_size;
    if (grown) {
        watch->seen_size = size;
        watch->seen_time = modified_at(&now);
    }
    /* Reserving space for an append changes the time before the size. */
    return grown || appending || (watch->appendable && is_write_locked(watch->fd)) ? NULL
                                                                                   : rewritten;
}

const char *watch_damage(struct watch *watch)
{
    struct stat now;
    if (!watch->damage && (fstat(watch->fd, &now) || !as_last_seen(watch, &now) ||
                           changed_at(&now) != watch->seen_change)) {
        pthread_mutex_lock(&watch->lock);
        if (!watch->damage)
            watch->damage = judge_change(watch);
        pthread_mutex_unlock(&watch->lock);
    }
    return watch->damage;
}
