/* Setting a mount's state up, and taking it down. */
#include "filesystem.h"

#include "../tree/notifier.h"
#include "requests.h"
#include "util.h"

#include <malloc.h>

int filesystem_open(struct filesystem *fs, ztfs_model *model, ztfs_error *error)
{
    bool has_staging =
        fs->mount.options->model.view == ZTFS_VIEW_TENSORS || fs->mount.options->edit;
    struct inspector inspector = {supervisor_inspect, supervisor_died_of_sigint, fs->supervisor};
    clock_gettime(CLOCK_REALTIME, &fs->mount.mounted_at);
    fs->mount.render_status = status_render;
    fs->mount.shortcuts = (struct shortcuts){.backer = supervisor_backer(fs->supervisor),
                                             .lock = PTHREAD_MUTEX_INITIALIZER};
    if (!model)
        return mirror_open(&fs->mount, error);
    if (volume_open(&fs->volume, &fs->mount, model, has_staging, error) ||
        (has_staging && staging_open(&fs->staging, fs->volume, inspector, error))) {
        filesystem_close(fs);
        return -1;
    }
    malloc_trim(0); /* what parsing needed only for a moment */
    return 0;
}

int filesystem_start(struct filesystem *fs, struct fuse_session *session, ztfs_error *error)
{
    fs->mount.notifier = notifier_start(session);
    return fs->mount.notifier ? 0 : fail(error, EAGAIN, "cannot start a thread");
}

void filesystem_hurry(struct filesystem *fs)
{
    const ztfs_remote_options *remote = &fs->mount.options->model.remote;
    for (size_t i = 0; i < remote->store_count; i++)
        ztfs_store_hurry(remote->stores[i]);
}

void filesystem_quiesce(struct filesystem *fs)
{
    filesystem_hurry(fs);
    if (fs->mount.mirror)
        mirror_quiesce(fs->mount.mirror);
    fs->mount.quiesced = true;
    notifier_stop(fs->mount.notifier);
}

void filesystem_close(struct filesystem *fs)
{
    if (fs->staging)
        staging_close(fs->staging);
    notifier_free(fs->mount.notifier);
    volume_close(fs->volume);
    if (fs->mount.mirror)
        mirror_close(fs->mount.mirror);
    fs->mount.mirror = NULL;
    fs->staging = NULL;
    fs->mount.notifier = NULL;
    fs->volume = NULL;
}
