/* Opening, reading, writing and closing the files under staging/. */
#include "content.h"
#include "handlers.h"
#include "probation.h"

#include <fcntl.h>

/* Returns 0 or an errno value, as do the rest. */
static int change_through(struct staging *staging, struct handle *handle,
                          struct staged_change change, bool by_descriptor)
{
    ztfs_error error;
    handle_resume(handle, by_descriptor);
    if (content_change(staging, handle->item, change, &error) == 0) {
        if (change.kind == CHANGE_RESIZE && change.length == 0)
            handle->error = 0;
        return 0;
    }
    if (error.code != ENODATA)
        handle_fail(staging, handle, &error);
    return error.code;
}

/* Opens a pinned item. */
static int open_item(struct handle **out, struct staging *staging, struct item *item, int flags,
                     pid_t pid)
{
    bool patches = flags_write(flags) && !(flags & O_TRUNC);
    if (patches && item->state == STATE_INTERRUPTED)
        return EBUSY;
    if (!flags_write(flags) && item->state == STATE_IMPORTED)
        return ENODATA;
    ztfs_error error;
    struct handle *handle = NULL;
    if (!patches || content_verify(staging, item, &error) == 0)
        handle = handle_open(staging, item, flags, pid, &error);
    if (handle && (!(flags & O_TRUNC) ||
                   content_change(staging, item, (struct staged_change){.kind = CHANGE_RESIZE},
                                  &error) == 0)) {
        *out = handle;
        return 0;
    }
    if (flags_write(flags))
        report_refusal(staging, &error);
    if (handle)
        handle_close(staging, handle, true);
    return error.code;
}

int file_truncate(struct staging *staging, struct item *file, struct handle *handle, uint64_t size)
{
    struct staged_change change = {CHANGE_RESIZE, .length = size};
    if (handle)
        return change_through(staging, handle, change, true);
    int result = open_item(&handle, staging, file, size == 0 ? O_WRONLY | O_TRUNC : O_WRONLY, 0);
    if (!handle)
        return result;
    result = size > 0 ? change_through(staging, handle, change, true) : 0;
    int closed = handle_close(staging, handle, false);
    return result != 0 ? result : closed;
}

/*
 * The kernel creates a name that it could not look up. The model may have it all the same, if the
 * caller has just removed it; opening that without O_TRUNC or O_EXCL still patches the tensor.
 */
static int create_file(struct handle **out, struct staging *staging, struct item *parent,
                       const char *name, mode_t mode, int flags, const struct fuse_ctx *caller)
{
    struct item *file;
    int result = directory_find(&file, staging, parent, name, ANY_PROCESS);
    if (result != 0)
        return result;
    bool is_new = !file || (file->state == STATE_IMPLIED &&
                            (S_ISDIR(file->mode) || (flags & (O_EXCL | O_TRUNC))));
    if (is_new) {
        if (file)
            content_unpin(staging, file);
        /* cp passes on the mode of a tree's file, which would bar the next copy or patch. */
        mode = S_IFREG | S_IWUSR | (mode & 0777);
        if (!(file = directory_replace(staging, parent, name, mode, caller->uid)))
            return ENOMEM;
        file->pins++;
        flags |= O_TRUNC;
    }
    result = !is_new && (flags & O_EXCL) ? EEXIST
             : S_ISDIR(file->mode)       ? EISDIR
                                         : open_item(out, staging, file, flags, caller->pid);
    content_unpin(staging, file);
    return result;
}

/*
 * A lone writer that cannot map the file has no use for the page cache. Past it, each write is one
 * copy less, and the kernel does not first ask for the file's security.capability. Before Linux 6.6
 * such writes leave cached pages stale, so those who read meanwhile cache none.
 */
static bool bypasses_cache(const struct handle *handle)
{
    const struct handle *first = TAILQ_FIRST(&handle->item->handles);
    return (first->flags & O_ACCMODE) == O_WRONLY &&
           (first == handle ||
            (!flags_write(handle->flags) && handle->item->state == STATE_WRITING));
}

/* Unlocks, and answers an open or a create with its handle or, without one, with the error. */
static void reply_with_handle(fuse_req_t request, struct handle *handle, int error,
                              struct fuse_file_info *info, bool creates)
{
    struct staging *staging = staging_of(request);
    struct fuse_entry_param entry = {0};
    if (handle) {
        info->fh = (uintptr_t)handle;
        info->noflush = !flags_write(handle->flags);
        info->direct_io = bypasses_cache(handle);
        if (creates)
            entry = attributes_look_up(staging, handle->item);
    }
    unlock(staging);
    if (!handle) {
        fuse_reply_err(request, error);
    } else if (creates ? fuse_reply_create(request, &entry, info)
                       : fuse_reply_open(request, info)) {
        lock(staging); /* the opener has gone, and no RELEASE will follow */
        handle->item->lookups -= creates;
        handle_close(staging, handle, true);
        unlock(staging);
    }
}

/* Directories are opened and released by the same handlers. */
void file_on_open(fuse_req_t request, fuse_ino_t ino, struct fuse_file_info *info)
{
    struct staging *staging = staging_of(request);
    struct handle *handle = NULL;
    int result = flags_write(info->flags) ? staging_claim(staging) : 0;
    lock(staging);
    struct item *item = item_by_ino(&staging->items, ino);
    if (flags_write(info->flags))
        probation_confirm(staging, item);
    item->pins++;
    /* The name was taken away since its lookup. On ESTALE, the kernel looks it up again. */
    if (item->state == STATE_REMOVED && S_ISREG(item->mode) && TAILQ_EMPTY(&item->handles))
        result = ESTALE;
    if (result == 0)
        result = open_item(&handle, staging, item, info->flags, fuse_req_ctx(request)->pid);
    content_unpin(staging, item);
    reply_with_handle(request, handle, result, info, false);
}

void file_on_create(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode,
                    struct fuse_file_info *info)
{
    struct staging *staging = staging_of(request);
    struct handle *handle = NULL;
    int result = staging_claim(staging);
    lock(staging);
    if (result == 0)
        result = create_file(&handle, staging, item_by_ino(&staging->items, parent), name, mode,
                             info->flags, fuse_req_ctx(request));
    reply_with_handle(request, handle, result, info, true);
}

void file_on_read(fuse_req_t request, fuse_ino_t ino, size_t size, off_t offset,
                  struct fuse_file_info *info)
{
    (void)ino;
    struct staging *staging = staging_of(request);
    AUTO_FREE char *bytes = malloc(size + 1);
    ztfs_error error;
    lock(staging);
    ssize_t count = bytes
                        ? content_read(staging, handle_of(info)->item, bytes, size, offset, &error)
                        : fail_memory(&error);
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
    struct staged_change change = {CHANGE_WRITE, (uint64_t)offset, size, bytes};
    lock(staging);
    int result = change_through(staging, handle_of(info), change, !info->writepage);
    unlock(staging);
    if (result != 0)
        fuse_reply_err(request, result);
    else
        fuse_reply_write(request, size);
}

void file_on_allocate(fuse_req_t request, fuse_ino_t ino, int mode, off_t offset, off_t length,
                      struct fuse_file_info *info)
{
    (void)ino;
    struct staging *staging = staging_of(request);
    struct staged_change change = {CHANGE_ALLOCATE, (uint64_t)offset, (uint64_t)length, NULL};
    lock(staging);
    int result = mode == 0 ? change_through(staging, handle_of(info), change, true) : EOPNOTSUPP;
    unlock(staging);
    fuse_reply_err(request, result);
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
    probation_confirm(staging, handle->item);
    handle->item->fsynced = true;
    int fd = item_is_pending(handle->item) ? handle->item->fd : -1;
    unlock(staging);

    ztfs_error error;
    bool synced = fd < 0 || (spool_sync_file(staging->spool, fd, &error) == 0 &&
                             spool_sync_journal(staging->spool, &error) == 0);
    lock(staging);
    if (!synced)
        handle_fail(staging, handle, &error);
    int result = handle->error != 0 ? handle->error : handle->item->error;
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
