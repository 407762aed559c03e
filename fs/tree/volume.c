#include "volume.h"

#include "notifier.h"
#include "requests.h"
#include "tree.h"
#include "util.h"

#include <malloc.h>

/* When the model last changed, so that rsync can skip the tensors of an unchanged one. */
static struct timespec latest_change(const ztfs_model *model)
{
    struct timespec latest = {0};
    for (size_t i = 0; i < ztfs_model_info(model)->file_count; i++) {
        struct stat file;
        ztfs_file_status(&file, model, i);
        latest = later_of(latest, file.st_mtim);
    }
    return latest;
}

struct volume *volume_new(struct mount *mount, ztfs_model *model, struct tree_style style,
                          struct access access)
{
    struct tree *tree = tree_new(model, style);
    struct volume *volume = tree ? malloc(sizeof *volume) : NULL;
    if (volume)
        *volume = (struct volume){.mount = mount, .access = access, .tree = tree, .users = 1};
    else
        tree_free(tree);
    return volume;
}

struct volume *volume_retain(struct volume *volume)
{
    volume->users++;
    return volume;
}

void volume_release(struct volume *volume)
{
    if (!volume || --volume->users > 0)
        return;
    tree_free(volume->tree);
    free(volume);
}

int volume_open(struct volume **out, struct mount *mount, ztfs_model *model, bool lists_staging,
                ztfs_error *error)
{
    const ztfs_info *info = ztfs_model_info(model);
    struct access access;
    if (access_survey(&access, model, mount->options, error))
        return -1;
    struct tree_style style = {.is_view = mount->options->model.view != ZTFS_VIEW_TENSORS,
                               .lists_status = true,
                               .lists_staging = lists_staging,
                               .root_id = FUSE_ROOT_ID,
                               .root_serial = FUSE_ROOT_ID,
                               .modified = latest_change(model)};
    *out = volume_new(mount, model, style, access);
    return *out ? 0 : fail(error, ENOMEM, "%s: out of memory", info->entry);
}

void volume_close(struct volume *volume)
{
    if (!volume)
        return;
    read_abandon_all(volume);
    volume_release(volume);
}

int volume_publish(struct volume *volume, ztfs_error *error)
{
    ztfs_model *shown = tree_model(volume->tree), *newest = NULL;
    int result = ztfs_reopen(&newest, shown, error);
    if (result == 0 && !tree_update(volume->tree, newest, volume->mount->notifier))
        result = fail(error, ENOMEM, "out of memory: the commit is stored, but not yet shown");
    volume->generation += result == 0;
    ztfs_close(newest);
    notifier_wait(volume->mount->notifier);
    tree_release_generations(volume->tree, shown);
    read_follow_nodes(volume);
    ztfs_close(shown);
    malloc_trim(0); /* or each thread that has run a commit would keep what parsing took */
    return result;
}

struct stat volume_stat(const struct volume *volume, fuse_ino_t ino, mode_t mode)
{
    return (struct stat){.st_ino = ino,
                         .st_mode = mode,
                         .st_nlink = S_ISDIR(mode) ? 2 : 1,
                         .st_uid = volume->access.uid,
                         .st_gid = volume->access.gid,
                         .st_blksize = FS_REQUEST_SIZE, /* cat and cp size their buffers by it */
                         .st_atim = volume->mount->mounted_at,
                         .st_mtim = volume->mount->mounted_at,
                         .st_ctim = volume->mount->mounted_at};
}
