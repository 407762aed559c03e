/* The table that libfuse calls: each request goes to the tree or to staging/. */
#include "../tree/requests.h"
#include "../tree/tree.h"
#include "filesystem.h"
#include "requests.h"
#include "util.h"

#include <libgen.h>
#include <limits.h>
#include <stdio.h>

static bool in_staging(fuse_ino_t id)
{
    return id >= STAGING_ROOT;
}

static struct volume *volume_of(fuse_req_t request)
{
    return filesystem_of(mount_of(request))->volume;
}

/* Passes the request on and is true, if it is about staging/. */
#define STAGED(operation, request, id, ...)                                                        \
    (in_staging(id) && (staging_ops.operation ? staging_ops.operation(request, id, __VA_ARGS__)    \
                                              : (void)fuse_reply_err(request, ENOTSUP),            \
                        true))

/* No answer is ever ENOSYS: the kernel would stop sending that request for the whole mount. */
#define STAGED_OR(failure, operation, request, ...)                                                \
    (STAGED(operation, request, __VA_ARGS__) ? (void)0 : (void)fuse_reply_err(request, failure))

/* Returns what stands in the way, or NULL. */
static const char *ask_for_passthrough(struct fuse_conn_info *connection)
{
#ifdef FUSE_CAP_PASSTHROUGH
    if (!(connection->capable & FUSE_CAP_PASSTHROUGH))
        return "passthrough needs Linux 6.9 or later, with CONFIG_FUSE_PASSTHROUGH";
    connection->want |= FUSE_CAP_PASSTHROUGH;
    connection->max_backing_stack_depth = FUSE_BACKING_STACKED_OVER; /* a container's overlayfs */
    return NULL;
#else
    (void)connection;
    return "passthrough needs a build with libfuse 3.17 or later";
#endif
}

static void on_init(void *data, struct fuse_conn_info *connection)
{
    struct filesystem *fs = filesystem_of(data);
    connection->max_write = FS_REQUEST_SIZE;
    /* With READDIRPLUS_AUTO, `ls -l` would look most names up one by one. */
    connection->want &= ~(FUSE_CAP_AUTO_INVAL_DATA | FUSE_CAP_READDIRPLUS_AUTO);
#ifdef FUSE_CAP_DIRECT_IO_ALLOW_MMAP /* from libfuse 3.17 on */
    connection->want |= connection->capable & FUSE_CAP_DIRECT_IO_ALLOW_MMAP;
#endif
    if (fs->mount.options->passthrough)
        fs->mount.shortcuts.obstacle = ask_for_passthrough(connection);
    /* This can only lower it. The supervisor raises it afterwards, if it may. */
    connection->max_readahead = min_u64(connection->max_readahead, fs->mount.options->read_ahead);
    fs->read_ahead = connection->max_readahead;
    channel_send(fs->supervisor->channel, &(struct message){.kind = MESSAGE_READY});
}

/* ---- Looking and reading ------------------------------------------------------------------- */

static void on_lookup(fuse_req_t request, fuse_ino_t parent, const char *name)
{
    if (!STAGED(lookup, request, parent, name))
        browse_lookup(request, volume_of(request), parent, name);
}

static void on_forget_multi(fuse_req_t request, size_t count, struct fuse_forget_data *nodes)
{
    struct filesystem *fs = filesystem_of(mount_of(request));
    for (size_t i = 0; i < count; i++) {
        if (!in_staging(nodes[i].ino))
            browse_forget(fs->volume, nodes[i].ino, nodes[i].nlookup);
        else if (nodes[i].ino != STAGING_ROOT)
            staging_forget(fs->staging, nodes[i].ino, nodes[i].nlookup);
    }
    fuse_reply_none(request);
}

static void on_forget(fuse_req_t request, fuse_ino_t id, uint64_t count)
{
    on_forget_multi(request, 1, &(struct fuse_forget_data){id, count});
}

static void on_getattr(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *info)
{
    if (!STAGED(getattr, request, id, info))
        browse_getattr(request, volume_of(request), id);
}

static void on_readlink(fuse_req_t request, fuse_ino_t id)
{
    browse_readlink(request, volume_of(request), id);
}

static void on_opendir(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *info)
{
    if (!STAGED(opendir, request, id, info))
        fuse_reply_open(request, info);
}

static void on_readdir(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset,
                       struct fuse_file_info *info)
{
    if (!STAGED(readdir, request, id, size, offset, info))
        browse_readdir(request, volume_of(request), id, size, offset, false);
}

static void on_readdirplus(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset,
                           struct fuse_file_info *info)
{
    if (!STAGED(readdirplus, request, id, size, offset, info))
        browse_readdir(request, volume_of(request), id, size, offset, true);
}

static void on_releasedir(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *info)
{
    STAGED_OR(0, releasedir, request, id, info);
}

static void on_open(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *info)
{
    if (!STAGED(open, request, id, info))
        read_open(request, volume_of(request), id, info);
}

static void on_read(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset,
                    struct fuse_file_info *info)
{
    if (!STAGED(read, request, id, size, offset, info))
        read_range(request, size, offset, info);
}

static void on_flush(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *info)
{
    STAGED_OR(0, flush, request, id, info);
}

static void on_release(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *info)
{
    if (!STAGED(release, request, id, info))
        read_release(request, info);
}

static void on_getxattr(fuse_req_t request, fuse_ino_t id, const char *name, size_t size)
{
    if (!STAGED(getxattr, request, id, name, size))
        xattr_get(request, volume_of(request), id, name, size);
}

static void on_listxattr(fuse_req_t request, fuse_ino_t id, size_t size)
{
    if (!STAGED(listxattr, request, id, size))
        xattr_list(request, volume_of(request), id, size);
}

/* What the disk of the target has free is what can be staged. */
static uint64_t room_for_staging(const struct filesystem *fs)
{
    ztfs_model *model = tree_model(fs->volume->tree);
    const char *target =
        fs->mount.options->read_only ? NULL : ztfs_model_info(ztfs_tensors(model))->target;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", target ? target : "");
    ztfs_close(model);
    struct statvfs disk;
    return *path && statvfs(dirname(path), &disk) == 0 ? disk.f_bavail * disk.f_frsize : 0;
}

static void on_statfs(fuse_req_t request, fuse_ino_t id)
{
    (void)id;
    enum { BLOCK = 4096 };
    struct filesystem *fs = filesystem_of(mount_of(request));
    struct statvfs totals = {.f_bsize = BLOCK, .f_frsize = BLOCK, .f_namemax = NAME_MAX};
    totals.f_bfree = totals.f_bavail = room_for_staging(fs) / BLOCK;
    totals.f_ffree = totals.f_favail = totals.f_bfree ? ZTFS_MAX_OBJECTS : 0;
    tree_lock(fs->volume->tree, FUSE_ROOT_ID);
    totals.f_blocks = totals.f_bfree + (fs->volume->tree->total_bytes + BLOCK - 1) / BLOCK;
    totals.f_files = totals.f_ffree + fs->volume->tree->nodes.names.count + 1;
    tree_unlock(fs->volume->tree);
    fuse_reply_statfs(request, &totals);
}

/* ---- Changing ------------------------------------------------------------------------------ */

static void on_setattr(fuse_req_t request, fuse_ino_t id, struct stat *status, int which,
                       struct fuse_file_info *info)
{
    STAGED_OR(EROFS, setattr, request, id, status, which, info);
}

static void on_mknod(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode,
                     dev_t device)
{
    STAGED_OR(EROFS, mknod, request, parent, name, mode, device);
}

static void on_mkdir(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode)
{
    STAGED_OR(EROFS, mkdir, request, parent, name, mode);
}

static void on_create(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode,
                      struct fuse_file_info *info)
{
    STAGED_OR(EROFS, create, request, parent, name, mode, info);
}

static void on_unlink(fuse_req_t request, fuse_ino_t parent, const char *name)
{
    STAGED_OR(EROFS, unlink, request, parent, name);
}

static void on_rmdir(fuse_req_t request, fuse_ino_t parent, const char *name)
{
    STAGED_OR(EROFS, rmdir, request, parent, name);
}

static void on_symlink(fuse_req_t request, const char *content, fuse_ino_t parent, const char *name)
{
    (void)content, (void)name;
    fuse_reply_err(request, in_staging(parent) ? EPERM : EROFS);
}

static void on_link(fuse_req_t request, fuse_ino_t id, fuse_ino_t parent, const char *name)
{
    (void)id, (void)name;
    fuse_reply_err(request, in_staging(parent) ? EPERM : EROFS);
}

static void on_rename(fuse_req_t request, fuse_ino_t parent, const char *name,
                      fuse_ino_t new_parent, const char *new_name, unsigned flags)
{
    if (!in_staging(new_parent) ||
        !STAGED(rename, request, parent, name, new_parent, new_name, flags))
        fuse_reply_err(request, EROFS);
}

static void on_write(fuse_req_t request, fuse_ino_t id, const char *bytes, size_t size,
                     off_t offset, struct fuse_file_info *info)
{
    STAGED_OR(EROFS, write, request, id, bytes, size, offset, info);
}

static void on_fallocate(fuse_req_t request, fuse_ino_t id, int mode, off_t offset, off_t length,
                         struct fuse_file_info *info)
{
    STAGED_OR(EROFS, fallocate, request, id, mode, offset, length, info);
}

static void on_fsync(fuse_req_t request, fuse_ino_t id, int data_only, struct fuse_file_info *info)
{
    STAGED_OR(0, fsync, request, id, data_only, info);
}

static void on_fsyncdir(fuse_req_t request, fuse_ino_t id, int data_only,
                        struct fuse_file_info *info)
{
    /* Whoever syncs the mount point means all that was written to the mount. */
    if (id == FUSE_ROOT_ID && mount_of(request)->staging)
        id = STAGING_ROOT;
    STAGED_OR(0, fsyncdir, request, id, data_only, info);
}

static void on_setxattr(fuse_req_t request, fuse_ino_t id, const char *name, const char *value,
                        size_t size, int flags)
{
    STAGED_OR(EROFS, setxattr, request, id, name, value, size, flags);
}

static void on_removexattr(fuse_req_t request, fuse_ino_t id, const char *name)
{
    STAGED_OR(EROFS, removexattr, request, id, name);
}

const struct fuse_lowlevel_ops filesystem_ops = {
    .init = on_init,
    .lookup = on_lookup,
    .forget = on_forget,
    .forget_multi = on_forget_multi,
    .getattr = on_getattr,
    .readlink = on_readlink,
    .opendir = on_opendir,
    .readdir = on_readdir,
    .readdirplus = on_readdirplus,
    .releasedir = on_releasedir,
    .open = on_open,
    .read = on_read,
    .flush = on_flush,
    .release = on_release,
    .getxattr = on_getxattr,
    .listxattr = on_listxattr,
    .statfs = on_statfs,
    .setattr = on_setattr,
    .mknod = on_mknod,
    .mkdir = on_mkdir,
    .create = on_create,
    .unlink = on_unlink,
    .rmdir = on_rmdir,
    .symlink = on_symlink,
    .link = on_link,
    .rename = on_rename,
    .write = on_write,
    .fallocate = on_fallocate,
    .fsync = on_fsync,
    .fsyncdir = on_fsyncdir,
    .setxattr = on_setxattr,
    .removexattr = on_removexattr,
};
