/* What stat shows under staging/, and chmod, touch and truncate. */
#include "closing.h"
#include "content.h"
#include "handlers.h"

#define NANOSECONDS 1000000000

/*
 * A file's name is never cached, since an import takes it away and a commit may change what it
 * shows. A listed directory changes only through the kernel.
 */
#define ATTRIBUTE_SECONDS 1.0
#define DIRECTORY_SECONDS 60.0

/* With allow_other, no mode may let in somebody whom the model's own permissions keep out. */
static mode_t allowed(const struct staging *staging, mode_t mode)
{
    const struct volume *volume = staging->volume;
    mode_t others = volume->mount->options->allow_other
                        ? volume->access.read | volume->access.write | 0111
                        : 0777;
    return mode & (S_IFMT | S_IRWXU | others);
}

struct item *attributes_new_item(struct staging *staging, struct item *parent, const char *name,
                                 mode_t mode, uid_t uid)
{
    return item_add(&staging->items, parent, name, allowed(staging, mode), uid);
}

struct stat staging_root_stat(struct staging *staging)
{
    struct stat status = volume_stat(staging->volume, STAGING_ROOT, staging->root_mode);
    int64_t time = staging->root_time;
    status.st_mtim = status.st_ctim = (struct timespec){time / NANOSECONDS, time % NANOSECONDS};
    return status;
}

void directory_touch(struct staging *staging, struct item *directory)
{
    clock_gettime(CLOCK_REALTIME, &directory->mtime);
    if (item_is_root(directory))
        staging->root_time = directory->mtime.tv_sec * NANOSECONDS + directory->mtime.tv_nsec;
}

static struct stat stat_of(struct staging *staging, const struct item *item)
{
    if (item_is_root(item))
        return staging_root_stat(staging);
    struct stat status = volume_stat(staging->volume, item->ino, item->mode);
    status.st_nlink = item->parent ? 1 : 0; /* 1 tells find that subdirectories are not counted */
    status.st_uid = item->uid;
    status.st_size = (off_t)item->size;
    status.st_blocks = (blkcnt_t)((item->size + 511) / 512);
    status.st_atim = item->atime;
    status.st_mtim = status.st_ctim = item->mtime;
    return status;
}

static double attribute_seconds(const struct item *item)
{
    return item->imported ? 0 : ATTRIBUTE_SECONDS;
}

struct fuse_entry_param attributes_look_up(struct staging *staging, struct item *item)
{
    item->lookups++;
    return (struct fuse_entry_param){
        .ino = item->ino,
        .attr = stat_of(staging, item),
        .attr_timeout = attribute_seconds(item),
        .entry_timeout = S_ISDIR(item->mode) && item->listed ? DIRECTORY_SECONDS : 0,
    };
}

void attributes_on_get(fuse_req_t request, fuse_ino_t ino, struct fuse_file_info *info)
{
    struct staging *staging = staging_of(request);
    lock(staging);
    struct item *item = item_by_ino(&staging->items, ino);
    struct stat status = stat_of(staging, item);
    double seconds = attribute_seconds(item);
    bool is_gone = !info && directory_retract(item);
    unlock(staging);
    if (is_gone)
        fuse_reply_err(request, ESTALE);
    else
        fuse_reply_attr(request, &status, seconds);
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
        item->mode = allowed(staging, (item->mode & S_IFMT) | (wanted->st_mode & 0777));
    if (which & FUSE_SET_ATTR_ATIME)
        item->atime = which & FUSE_SET_ATTR_ATIME_NOW ? now : wanted->st_atim;
    if (which & FUSE_SET_ATTR_MTIME)
        item->mtime = which & FUSE_SET_ATTR_MTIME_NOW ? now : wanted->st_mtim;
    ztfs_error ignored; /* the next mount would show the old mode */
    if (item->state == FILE_FINISHED)
        content_record(staging, item, &ignored);
}

/* Touching a pending file says that it is whole, and asks for its commit. */
static int touch(struct staging *staging, struct item *file)
{
    if (file->state == FILE_INTERRUPTED) {
        file->state = FILE_WRITING;
        item_set_reason(file, NULL);
    }
    return file->state == FILE_COMMITTED ? 0 : closing_finish(staging, file);
}

void attributes_on_set(fuse_req_t request, fuse_ino_t ino, struct stat *wanted, int which,
                       struct fuse_file_info *info)
{
    struct staging *staging = staging_of(request);
    bool resizes = which & FUSE_SET_ATTR_SIZE;
    ztfs_error error;
    if (!staging->spool || (resizes && staging_claim(staging, &error) != 0)) {
        fuse_reply_err(request, staging->spool ? error.code : EROFS);
        return;
    }
    lock(staging);
    struct item *item = item_by_ino(&staging->items, ino);
    item->pins++;
    while (item->frozen)
        await_change(staging);
    set_mode_and_times(staging, item, wanted, which);
    int result = 0;
    if (resizes)
        result = file_truncate(staging, item, info ? handle_of(info) : NULL, wanted->st_size);
    else if (which & FUSE_SET_ATTR_MTIME)
        result = touch(staging, item);
    struct stat status = stat_of(staging, item);
    double seconds = attribute_seconds(item);
    content_unpin(staging, item);
    unlock(staging);
    if (result != 0)
        fuse_reply_err(request, result);
    else
        fuse_reply_attr(request, &status, seconds);
}
