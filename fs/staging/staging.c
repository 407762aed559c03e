/* Setting staging up, becoming the target's writer, and taking it down. */
#include "../tree/tree.h"
#include "commit.h"
#include "content.h"
#include "handlers.h"
#include "recovery.h"

#include <search.h>

/* Extended attributes are left out: the answer, ENOTSUP, is one that every tool expects. */
const struct fuse_lowlevel_ops staging_ops = {
    .lookup = directory_on_lookup,
    .getattr = attributes_on_get,
    .setattr = attributes_on_set,
    .mkdir = directory_on_make,
    .unlink = directory_on_remove,
    .rmdir = directory_on_remove,
    .rename = directory_on_rename,
    .opendir = directory_on_open,
    .readdir = directory_on_read,
    .readdirplus = directory_on_read_plus,
    .releasedir = directory_on_release,
    .fsyncdir = directory_on_sync,
    .create = file_on_create,
    .open = file_on_open,
    .read = file_on_read,
    .write = file_on_write,
    .flush = file_on_flush,
    .fsync = file_on_sync,
    .release = file_on_release,
};

void staging_prepare(void)
{
    spool_note_boot();
}

/* ---- Becoming the writer ------------------------------------------------------------------- */

int staging_open_target(struct staging *staging, ztfs_error *error)
{
    if (staging->target)
        return 0;
    ztfs_target *target = NULL;
    int result = spool_check_place(staging->spool, error);
    if (result == 0)
        result = ztfs_target_open(&target, staging->model, error);

    lock(staging);
    ztfs_error spool_error; /* the writer before us may have left files since we mounted */
    if ((result == 0 || error->code == ESTALE) && recover_pending(staging, &spool_error) != 0) {
        *error = spool_error;
        result = -1;
    }
    staging->obstacle = result == 0 ? (ztfs_error){0} : *error;
    unlock(staging);

    if (result == 0)
        staging->target = target;
    else if (target)
        ztfs_target_close(target);
    staging->claimed = result == 0;
    return result;
}

int staging_claim(struct staging *staging, ztfs_error *error)
{
    if (!staging->spool)
        return fail(error, EROFS, "staging/ is read-only");
    if (staging->claimed)
        return 0;
    pthread_mutex_lock(&staging->commit_lock);
    int result = staging_open_target(staging, error);
    pthread_mutex_unlock(&staging->commit_lock);
    if (result == 0 || error->code == ESTALE)
        return 0; /* a stale target keeps no file out: its commit fails, and it stays pending */
    lock(staging);
    report_refusal(staging, error);
    unlock(staging);
    return -1;
}

/* ---- The life of a mount ------------------------------------------------------------------- */

static const char *why_read_only(const struct fs_options *options, const char *target)
{
    if (options->read_only)
        return "the mount is read-only";
    if (!target && options->model.no_overlay)
        return "commits to this source go to an overlay, and -o nooverlay rules that out";
    return target ? NULL : "this source has no place for commits; choose one with -o overlay=PATH";
}

/* What cannot be written is no reason not to read: it becomes the obstacle that the status names.
 */
static int find_spool(struct staging *staging, ztfs_error *error)
{
    const char *target = ztfs_model_info(staging->model)->target;
    const struct fs_options *options = staging->volume->mount->options;
    const char *step = ztfs_first_step(&options->model), *why = why_read_only(options, target);
    ztfs_error *obstacle = &staging->obstacle;
    if (step) {
        ztfs_error_set(obstacle, EROFS, "-o %s makes the mount read-only", step);
        return 0;
    }
    if (why) {
        ztfs_error_set(obstacle, EROFS, "%s", why);
        return 0;
    }
    lock(staging);
    ztfs_error problem;
    if (spool_new(&staging->spool, target, &problem) != 0 ||
        recover_pending(staging, &problem) != 0 || spool_check_place(staging->spool, &problem) != 0)
        *obstacle = problem;
    unlock(staging);
    if (obstacle->code != ENOMEM)
        return 0;
    *error = *obstacle;
    return -1;
}

static void free_staging(struct staging *staging)
{
    for (struct handle *handle = TAILQ_FIRST(&staging->handles), *next; handle; handle = next) {
        next = TAILQ_NEXT(handle, link);
        free(handle);
    }
    directory_free_listings(staging);
    items_destroy(&staging->items);
    spool_free(staging->spool);
    if (staging->target)
        ztfs_target_close(staging->target);
    ztfs_close(staging->model);
    tdestroy(staging->created, free);
    pthread_cond_destroy(&staging->changed);
    pthread_mutex_destroy(&staging->lock);
    pthread_mutex_destroy(&staging->commit_lock);
    free(staging);
}

static struct stat stat_root(void *staging)
{
    return staging_root_stat(staging);
}

int staging_open(struct staging **out, struct volume *volume, struct inspector inspector,
                 ztfs_error *error)
{
    struct staging *staging = calloc(1, sizeof *staging);
    if (!staging)
        return fail_memory(error);
    staging->volume = volume;
    staging->inspector = inspector;
    TAILQ_INIT(&staging->handles);
    TAILQ_INIT(&staging->listings);
    staging->model = tree_model(volume->tree);
    staging->root_mode =
        S_IFDIR | volume->access.read | volume->access.read >> 2 | volume->access.write;
    pthread_mutex_init(&staging->commit_lock, NULL);
    pthread_mutex_init(&staging->lock, NULL);
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&staging->changed, &monotonic);
    pthread_condattr_destroy(&monotonic);

    int result = items_init(&staging->items, staging->root_mode, volume->access.uid)
                     ? find_spool(staging, error)
                     : fail_memory(error);
    if (result != 0) {
        free_staging(staging);
        return -1;
    }
    directory_touch(staging, staging->items.root);
    volume->mount->stat_staging = stat_root;
    volume->mount->staging = *out = staging;
    return 0;
}

void staging_close(struct staging *staging)
{
    /* Of a file that is still open, the journal says so. One whose RELEASE was lost is spare. */
    lock(staging);
    const struct handle *handle;
    TAILQ_FOREACH (handle, &staging->handles, link) {
        struct item *file = handle->item;
        if (file->file != 0 && content_record_of(file).state == RECORD_SPARE) {
            spool_remove(staging->spool, file->file);
            file->file = 0;
        }
    }
    ztfs_error logged;
    commit_sync_pending(staging, &logged);
    unlock(staging);
    free_staging(staging);
}
