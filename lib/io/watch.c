#include "watch.h"

#include "digest.h"

#define SEAL_SAMPLE 4096 /* bytes from each end that tell an append from a rewrite */

static uint64_t modified_at(const struct stat *status)
{
    return (uint64_t)status->st_mtim.tv_sec * 1000000000 + (uint64_t)status->st_mtim.tv_nsec;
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

/* What a change of size or time means: NULL if it leaves our bytes as they were. */
static const char *judge_change(struct watch *watch)
{
    static const char rewritten[] = "was changed in place while open";
    /* Asked before the size, so that a writer who finishes in between is seen by one of them. */
    bool appending = watch->appendable && is_write_locked(watch->fd);
    struct stat now;
    if (fstat(watch->fd, &now))
        return "can no longer be reached";
    if (as_last_seen(watch, &now))
        return NULL;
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
    if (!watch->damage && (fstat(watch->fd, &now) || !as_last_seen(watch, &now))) {
        pthread_mutex_lock(&watch->lock);
        if (!watch->damage)
            watch->damage = judge_change(watch);
        pthread_mutex_unlock(&watch->lock);
    }
    return watch->damage;
}
