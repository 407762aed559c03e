#include "attach.h"
#include "mountpoint.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    FINISH_SECONDS = 300, /* a commit of many gigabytes may be under way */
    SHARED_SECONDS = 2,   /* a daemon whose mount lives on elsewhere is not going to finish */
};

/* The kernel drops a RELEASE that is still queued at unmount, and with it a file's commit. */
static void finish_commits(const char *mountpoint)
{
    char path[PATH_MAX + 16];
    snprintf(path, sizeof path, "%s/staging", mountpoint);
    int staging = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (staging < 0)
        return;
    if (fsync(staging) < 0)
        log_line("%s: a write or commit has failed (%s); whatever is pending is kept "
                 "for the next mount",
                 path, strerror(errno));
    close(staging);
}

static int unmount(const char *path, ztfs_error *error)
{
    if (detach(path, false, error) == 0)
        return 0;
    struct mounted mounted;
    if (error->code != EBUSY) /* A daemon that is ending may have been quicker. */
        return mountpoint_find(&mounted, path, error) == 0 ? 0 : -1;
    if (mountpoint_is_stale(path)) /* Whoever still holds it gets only errors. */
        return detach(path, true, error);
    return fail(error, EBUSY,
                "%s: busy: a process has a file open or its working directory there; "
                "`fuser -vm %s` names it, and `fusermount3 -uz %s` unmounts once it lets go",
                path, path, path);
}

int fs_unmount(const char *mountpoint, bool lazy, ztfs_error *error)
{
    char absolute[PATH_MAX], path[PATH_MAX];
    if (path_absolute(absolute, mountpoint, error) < 0 || path_resolve(path, absolute, error) < 0)
        return -1;
    struct mounted mounted;
    int found = mountpoint_find(&mounted, path, error);
    if (found <= 0)
        return found < 0 ? -1 : fail(error, EINVAL, "%s: not a ztfs mount", mountpoint);

    char folder[64];
    device_folder(folder, mounted.device);
    bool listed = access(folder, F_OK) == 0;
    finish_commits(path);

    if (unmount(path, error) < 0)
        return lazy && error->code == EBUSY ? detach(path, true, error) : -1;

    if (mountpoint_await(path, mounted.device, SHARED_SECONDS))
        return 0;
    if (!listed || access(folder, F_OK) == 0) {
        log_line("%s: unmounted; the daemon goes on while a container or a bind mount uses it",
                 mountpoint);
        return 0;
    }
    if (mountpoint_await(path, mounted.device, FINISH_SECONDS))
        return 0;
    return fail(error, ETIMEDOUT, "%s: unmounted, but the daemon has not finished after %d seconds",
                mountpoint, FINISH_SECONDS);
}
