/* What stat shows under staging/, and chmod, touch and truncate. */
#include "content.h"
#include "handlers.h"
#include "probation.h"

#define NANOSECONDS 1000000000

/* For attributes, and the names of listed directories. A commit may change what any other shows. */
#define CACHE_SECONDS 1.0

mode_t attributes_allowed(const struct staging *staging, mode_t mode)
{
    const struct volume *volume = staging->volume;
    mode_t others = volume->access.read | volume->access.write | 0111;
    return volume->mount->options->allow_other ? mode & (S_IFMT | S_IRWXU | others) : mode;
}

struct stat staging_root_stat(void *context)
{
    struct staging *staging = context;
    struct stat status = volume_stat(staging->volume, STAGING_ROOT, staging->root_mode);
    int64_t time = staging->root_time;
    status.st_mtim = status.st_ctim = (struct timespec){time / NANOSECONDS, time % NANOSECONDS};
    return status;
}

void attributes_touch(struct staging *staging, struct item *item)
{
    clock_gettime(CLOCK_REALTIME, &item->mtime);
    if (item_is_root(item))
        staging->root_time = item->mtime.tv_sec * NANOSECONDS + item->mtime.tv_nsec;
}

static struct stat stat_of(struct staging *staging, const struct item *item)
{
    if (item_is_root(item))
        return staging_root_stat(staging);
    struct stat status = volume_stat(staging->volume, item->ino, item->mode);
    status.st_nlink = item->parent ? 1 : 0; /* 1 tells find that subdirectories are not counted */
    status.st_uid = item->uid;
    status.st_size = (off_t)item->size;
    status.st_blocks = (blkcnt_t)divide_up(item->size, 512);
    status.st_atim = item->atime;
    status.st_mtim = status.st_ctim = item->mtime;
    return status;
}

struct fuse_entry_param attributes_look_up(struct staging *staging, struct item *item)
{
    item->lookups++;
    return (struct fuse_entry_param){
        .ino = item->ino,
        .attr = stat_of(staging, item),
        .attr_timeout = CACHE_SECONDS,
        .entry_timeout = S_ISDIR(item->mode) && item_is_listed(item) ? CACHE_SECONDS : 0,
    };
}

void attributes_on_get(fuse_req_t request, fuse_ino_t ino, struct fuse_file_info *info)
{
    (void)info;
    struct staging *staging = staging_of(request);
    lock(staging);
    struct stat status = stat_of(staging, item_by_ino(&staging->items, ino));
    unlock(staging);
    fuse_reply_attr(request, &status, CACHE_SECONDS);
}

/*
 * Owners and the root's mode are the mount's to say, so changes to them are accepted and ignored:
 * tar, rsync and cp -a ask for them.
 */
static void set_mode_and_times(struct staging *staging, struct item *item,
                               const struct stat *wanted, int which)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    if (which & FUSE_SET_ATTR_MODE)
        item->mode = attributes_allowed(staging, (item->mode & S_IFMT) | (wanted->st_mode & 0777));
    if (which & FUSE_SET_ATTR_ATIME)
        item->atime = which & FUSE_SET_ATTR_ATIME_NOW ? now : wanted->st_atim;
    if (which & FUSE_SET_ATTR_MTIME)
        item->mtime = which & FUSE_SET_ATTR_MTIME_NOW ? now : wanted->st_mtim;
    ztfs_error ignored; /* the next mount would show the old mode */
    if (item_is_finished(item))
        state_record(staging, item, &ignored);
}

void attributes_on_set(fuse_req_t request, fuse_ino_t ino, struct stat *wanted, int which,
                       struct fuse_file_info *info)
{
    struct staging *staging = staging_of(request);
    bool resizes = which & FUSE_SET_ATTR_SIZE;
    int result = resizes || !staging->spool ? staging_claim(staging) : 0;
    if (result != 0) {
        fuse_reply_err(request, result);
        return;
    }
    lock(staging);
    struct item *item = item_by_ino(&staging->items, ino);
    if (resizes || ((which & FUSE_SET_ATTR_MTIME) && item_is_pending(item)))
        probation_confirm(staging, item);
    item->pins++;
    await_thaw(staging, item);
    set_mode_and_times(staging, item, wanted, which);
    if (resizes) {
        result = file_truncate(staging, item, info ? handle_of(info) : NULL, wanted->st_size);
    } else if ((which & FUSE_SET_ATTR_MTIME) && item_is_pending(item)) {
        /* Touching a pending file says that it is whole, and asks for its commit. */
        state_note(staging, item, EVENT_VOUCH, NULL);
        result = closing_finish(staging, item);
    }
    struct stat status = stat_of(staging, item);
    content_unpin(staging, item);
    unlock(staging);
    if (result != 0)
        fuse_reply_err(request, result);
    else
        fuse_reply_attr(request, &status, CACHE_SECONDS);
}
