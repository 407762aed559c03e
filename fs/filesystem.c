/* Setting a mount's state up, moving it to a new generation, and taking it down. */
#include "staging/staging.h"
#include "tree/notifier.h"
#include "tree/requests.h"
#include "tree/tree.h"

#include <malloc.h>
#include <string.h>

/* When the model last changed, so that rsync can skip the tensors of an unchanged one. */
static struct timespec latest_change(const ztfs_info *info)
{
    struct timespec latest = {0};
    struct stat file;
    for (size_t i = 0; i < info->file_count; i++)
        if (stat(info->files[i], &file) == 0 &&
            (file.st_mtim.tv_sec > latest.tv_sec ||
             (file.st_mtim.tv_sec == latest.tv_sec && file.st_mtim.tv_nsec > latest.tv_nsec)))
            latest = file.st_mtim;
    return latest;
}

int filesystem_open(struct filesystem *fs, ztfs_model *model, ztfs_error *error)
{
    const ztfs_info *info = ztfs_model_info(model);
    bool is_view = fs->options->model.view != ZTFS_VIEW_TENSORS;
    clock_gettime(CLOCK_REALTIME, &fs->mounted_at);
    if (access_survey(&fs->access, info, fs->options, error))
        return -1;
    fs->tree = tree_new(model, is_view, latest_change(info));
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
    fs->quiesced = true;
    notifier_stop(fs->notifier);
}

void filesystem_close(struct filesystem *fs)
{
    if (fs->staging)
        staging_close(fs->staging);
    notifier_free(fs->notifier);
    read_abandon_all(fs);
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
    fs->generation += result == 0;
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
