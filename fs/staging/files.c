/* Opening, reading, writing and closing the files under staging/. */
#include "closing.h"
#include "content.h"
#include "handlers.h"

#include <fcntl.h>

static bool may_change(int flags)
{
    return (flags & O_ACCMODE) != O_RDONLY || (flags & (O_CREAT | O_TRUNC));
}

static int resize(struct staging *staging, struct handle *handle, uint64_t size)
{
    ztfs_error error;
    handle_resume(handle, true);
    if (content_resize(staging, handle->item, size, &error) != 0) {
        handle_fail(staging, handle, &error);
        return error.code;
    }
    if (size == 0)
        handle->write_error = 0;
    return 0;
}

/* Opens a pinned file. Sets `*out` and returns 0, or returns an errno value. */
static int open_file(struct handle **out, struct staging *staging, struct item *file, int flags,
                     pid_t pid)
{
    ztfs_error error;
    bool patches = (flags & O_ACCMODE) != O_RDONLY && !(flags & O_TRUNC);
    if (patches && file->state == FILE_INTERRUPTED)
        return EBUSY;
    struct handle *handle = NULL;
    if (!patches || content_verify(staging, file, &error) == 0)
        handle = handle_open(staging, file, flags, pid, &error);
    if (!handle) {
        if (may_change(flags))
            report_refusal(staging, &error);
        return error.code;
    }
    int result = flags & O_TRUNC ? resize(staging, handle, 0) : 0;
    if (result != 0)
        handle_close(staging, handle, true);
    else
        *out = handle;
    return result;
}

int file_truncate(struct staging *staging, struct item *file, struct handle *handle, uint64_t size)
{
    if (handle)
        return resize(staging, handle, size);
    int result = open_file(&handle, staging, file, size == 0 ? O_WRONLY | O_TRUNC : O_WRONLY, 0);
    if (!handle)
        return result;
    if (size > 0)
        resize(staging, handle, size); /* a failure comes back from the close */
    return handle_close(staging, handle, false);
}

static void describe_handle(struct fuse_file_info *info, struct handle *handle)
{
    info->fh = (uintptr_t)handle;
    info->noflush = !handle->writable;
    /*
     * A lone writer that cannot map the file has no use for the page cache. Past it, each write is
     * one copy less, and the kernel does not first ask for the file's security.capability. Before
     * Linux 6.6 such writes leave cached pages stale, so those who read meanwhile cache none.
     */
    struct item *file = handle->item;
    if (file->handles == 1)
        file->uncached = (info->flags & O_ACCMODE) == O_WRONLY;
    info->direct_io = file->uncached &&
                      (file->handles == 1 || (!handle->writable && file->state == FILE_WRITING));
}

/* For an opener that was gone before it could be answered: no RELEASE will follow. */
static void abandon(struct staging *staging, struct handle *handle)
{
    lock(staging);
    handle_close(staging, handle, true);
    unlock(staging);
}

void file_on_open(fuse_req_t request, fuse_ino_t ino, struct fuse_file_info *info)
{
    struct staging *staging = staging_of(request);
    ztfs_error error;
    if (may_change(info->flags) && staging_claim(staging, &error) != 0) {
        fuse_reply_err(request, error.code);
        return;
    }
    lock(staging);
    struct item *file = item_by_ino(&staging->items, ino);
    struct handle *handle = NULL;
    file->pins++;
    /* The name was taken away since its lookup. On ESTALE, the kernel looks it up again. */
    int result = item_is_removed(file) && file->handles == 0
                     ? ESTALE
                     : open_file(&handle, staging, file, info->flags, fuse_req_ctx(request)->pid);
    if (handle)
        describe_handle(info, handle);
    content_unpin(staging, file);
    unlock(staging);
    if (!handle)
        fuse_reply_err(request, result);
    else if (fuse_reply_open(request, info) != 0)
        abandon(staging, handle);
}

/*
 * The kernel creates a name that it could not look up. The model may have it all the same, if the
 * caller has just removed it; opening that without O_TRUNC or O_EXCL still patches the tensor.
 */
static int create_file(struct handle **out, struct staging *staging, struct item *parent,
                       const char *name, mode_t mode, int flags, const struct fuse_ctx *caller)
{
    ztfs_error error;
    struct item *file;
    if (directory_find(&file, staging, parent, name, ANY_PROCESS, &error) != 0)
        return error.code;
    bool is_new = !file || (!file->listed && (S_ISDIR(file->mode) || (flags & (O_EXCL | O_TRUNC))));
    if (is_new) {
        if (file)
            content_unpin(staging, file);
        directory_clear(staging, parent, name);
        /* cp passes on the mode of a tree's file, which would bar the next copy or patch. */
        mode = S_IFREG | S_IWUSR | (mode & 0777);
        file = attributes_new_item(staging, parent, name, mode, caller->uid);
        if (!file)
            return ENOMEM;
        file->pins++;
        clock_gettime(CLOCK_REALTIME, &file->atime);
        flags |= O_TRUNC;
    }
    int result = !is_new && (flags & O_EXCL) ? EEXIST
                 : S_ISDIR(file->mode)       ? EISDIR
                                             : open_file(out, staging, file, flags, caller->pid);
    if (result == 0)
        directory_touch(staging, parent);
    content_unpin(staging, file);
    return result;
}

void file_on_create(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode,
                    struct fuse_file_info *info)
{
    struct staging *staging = staging_of(request);
    ztfs_error error;
    if (staging_claim(staging, &error) != 0) {
        fuse_reply_err(request, error.code);
        return;
    }
    lock(staging);
    struct handle *handle = NULL;
    struct fuse_entry_param answer;
    int result = create_file(&handle, staging, item_by_ino(&staging->items, parent), name, mode,
                             info->flags, fuse_req_ctx(request));
    if (handle) {
        describe_handle(info, handle);
        answer = attributes_look_up(staging, handle->item);
    }
    unlock(staging);
    if (!handle) {
        fuse_reply_err(request, result);
    } else if (fuse_reply_create(request, &answer, info) != 0) {
        abandon(staging, handle);
        staging_forget(staging, answer.ino, 1);
    }
}

void file_on_read(fuse_req_t request, fuse_ino_t ino, size_t size, off_t offset,
                  struct fuse_file_info *info)
{
    (void)ino;
    struct staging *staging = staging_of(request);
    AUTO_FREE char *bytes = malloc(size + 1);
    if (!bytes) {
        fuse_reply_err(request, ENOMEM);
        return;
    }
    ztfs_error error;
    lock(staging);
    ssize_t count = content_read(staging, handle_of(info)->item, bytes, size, offset, &error);
    unlock(staging);
    if (count < 0)
        fuse_reply_err(request, error.code);
    else
        fuse_reply_buf(request, bytes, (size_t)count);
}

void file_on_write(fuse_req_t request, fuse_ino_t ino, const char *bytes, size_t size, off_t offset,
                   struct fuse_file_info *info)
{
    (void)ino;
    struct staging *staging = staging_of(request);
    struct handle *handle = handle_of(info);
    ztfs_error error;
    lock(staging);
    handle_resume(handle, !info->writepage);
    int result = content_write(staging, handle->item, bytes, size, offset, &error);
    if (result != 0)
        handle_fail(staging, handle, &error);
    unlock(staging);
    if (result != 0)
        fuse_reply_err(request, error.code);
    else
        fuse_reply_write(request, size);
}

void file_on_flush(fuse_req_t request, fuse_ino_t ino, struct fuse_file_info *info)
{
    (void)ino;
    struct staging *staging = staging_of(request);
    lock(staging);
    int result = handle_flush(staging, handle_of(info), fuse_req_ctx(request)->pid);
    unlock(staging);
    fuse_reply_err(request, result);
}

/* Makes the spool's copy durable. It commits nothing, since the file is still open. */
void file_on_sync(fuse_req_t request, fuse_ino_t ino, int data_only, struct fuse_file_info *info)
{
    (void)ino, (void)data_only;
    struct staging *staging = staging_of(request);
    struct handle *handle = handle_of(info);
    lock(staging);
    int fd = handle->item->state == FILE_COMMITTED ? -1 : handle->item->fd;
    unlock(staging);

    ztfs_error error;
    bool synced = fd < 0 || (spool_sync_file(staging->spool, fd, &error) == 0 &&
                             spool_sync_journal(staging->spool, &error) == 0);
    lock(staging);
    if (!synced)
        handle_fail(staging, handle, &error);
    int result = handle->write_error;
    unlock(staging);
    fuse_reply_err(request, result);
}

void file_on_release(fuse_req_t request, fuse_ino_t ino, struct fuse_file_info *info)
{
    (void)ino;
    struct staging *staging = staging_of(request);
    struct handle *handle = handle_of(info);
    fuse_reply_err(request, 0); /* first: until then it takes up a slot that readahead needs */
    lock(staging);
    handle_release(staging, handle);
    unlock(staging);
}
