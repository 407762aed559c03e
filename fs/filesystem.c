/* Setting a mount's state up, moving it to a new generation, and taking it down. */
#include "notifier.h"
#include "staging/staging.h"
#include "tree.h"

#include <malloc.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

/* With an access list, the group's bits are only a mask, and any user may be barred by name. */
static bool may_have_access_list(const char *path)
{
    return getxattr(path, "system.posix_acl_access", NULL, 0) >= 0 ||
           (errno != ENODATA && errno != ENOTSUP);
}

/* What a file grants to the entry's owner, to its group and to the rest, at the least. */
static mode_t granted_by(const char *path, const struct stat *file, const struct stat *entry)
{
    mode_t owner = file->st_mode >> 6 & 7, group = file->st_mode >> 3 & 7, rest = file->st_mode & 7;
    if (may_have_access_list(path))
        group = rest = 0;
    if (file->st_gid != entry->st_gid)
        group = rest = group & rest;
    if (file->st_uid != entry->st_uid)
        owner = group & rest;
    return owner << 6 | group << 3 | rest;
}

/* Takes the owner, the permissions and the time of last change from the model's files. */
static int survey_files(struct filesystem *fs, const ztfs_info *info, struct timespec *modified,
                        ztfs_error *error)
{
    struct stat entry, file;
    mode_t granted = 0777;
    if (stat(info->entry, &entry))
        return fail(error, errno, "%s: %s", info->entry, strerror(errno));
    *modified = entry.st_mtim;
    for (size_t i = 0; i < info->file_count; i++) {
        if (stat(info->files[i], &file))
            return fail(error, errno, "%s: %s", info->files[i], strerror(errno));
        granted &= granted_by(info->files[i], &file, &entry);
        if (file.st_mtim.tv_sec > modified->tv_sec ||
            (file.st_mtim.tv_sec == modified->tv_sec && file.st_mtim.tv_nsec > modified->tv_nsec))
            *modified = file.st_mtim;
    }

    /* Without allow_other only the mounting user gets in, whose own rights the server has. */
    const struct fs_options *options = fs->options;
    if (!options->allow_other) {
        entry.st_uid = getuid();
        entry.st_gid = getgid();
        granted |= S_IRUSR | S_IWUSR;
    }
    granted &= ~options->umask;
    fs->access = (struct access){.uid = options->uid == (uid_t)-1 ? entry.st_uid : options->uid,
                                 .gid = options->gid == (gid_t)-1 ? entry.st_gid : options->gid,
                                 .read = granted & 0444,
                                 .write = granted & 0222};
    return 0;
}

int filesystem_open(struct filesystem *fs, ztfs_model *model, ztfs_error *error)
{
    const ztfs_info *info = ztfs_model_info(model);
    bool is_view = fs->options->model.view != ZTFS_VIEW_TENSORS;
    struct timespec modified;
    clock_gettime(CLOCK_REALTIME, &fs->mounted_at);
    if (survey_files(fs, info, &modified, error))
        return -1;
    fs->tree = tree_new(model, is_view, modified);
    if (!fs->tree)
        return fail(error, ENOMEM, "%s: out of memory", info->entry);
    if (!is_view && staging_open(&fs->staging, fs, error)) {
        filesystem_close(fs);
        return -1;
    }
#ifdef __GLIBC__
    malloc_trim(0); /* what parsing needed only for a moment */
#endif
    return 0;
}

int filesystem_start(struct filesystem *fs, struct fuse_session *session, ztfs_error *error)
{
    fs->session = session;
    fs->notifier = notifier_start(session);
    return fs->notifier ? 0 : fail(error, errno, "cannot start a thread: %s", strerror(errno));
}

void filesystem_quiesce(struct filesystem *fs)
{
    notifier_stop(fs->notifier);
}

void filesystem_close(struct filesystem *fs)
{
    if (fs->staging)
        staging_close(fs->staging);
    notifier_free(fs->notifier);
    tree_free(fs->tree);
    fs->staging = NULL;
    fs->notifier = NULL;
    fs->tree = NULL;
}

int filesystem_publish(struct filesystem *fs, ztfs_error *error)
{
    ztfs_model *shown = tree_model(fs->tree), *newest = NULL;
    int result = ztfs_reopen(&newest, shown, error);
    if (result == 0 && !tree_update(fs->tree, newest, fs->notifier))
        result = fail(error, ENOMEM, "out of memory: the commit is stored, but not yet shown");
    fs->generation++;
    ztfs_close(newest);
    ztfs_close(shown);
    notifier_wait(fs->notifier);
    return result;
}

struct stat filesystem_stat(const struct filesystem *fs, fuse_ino_t ino, mode_t mode)
{
    return (struct stat){.st_ino = ino,
                         .st_mode = mode,
                         .st_nlink = S_ISDIR(mode) ? 2 : 1,
                         .st_uid = fs->access.uid,
                         .st_gid = fs->access.gid,
                         .st_blksize = FS_REQUEST_SIZE, /* cat and cp size their buffers by it */
                         .st_atim = fs->mounted_at,
                         .st_mtim = fs->mounted_at,
                         .st_ctim = fs->mounted_at};
}
