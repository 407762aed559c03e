/* Setting staging up, becoming the target's writer, and taking it down. */
#include "../tree/tree.h"
#include "batch.h"
#include "commit.h"
#include "handlers.h"
#include "probation.h"

/* Extended attributes are left out: the answer, ENOTSUP, is one that every tool expects. */
const struct fuse_lowlevel_ops staging_ops = {
    .lookup = directory_on_lookup,
    .getattr = attributes_on_get,
    .setattr = attributes_on_set,
    .mkdir = directory_on_make,
    .unlink = directory_on_remove,
    .rmdir = directory_on_remove,
    .rename = directory_on_rename,
    .opendir = file_on_open,
    .readdir = directory_on_read,
    .readdirplus = directory_on_read_plus,
    .releasedir = file_on_release,
    .fsyncdir = directory_on_sync,
    .create = file_on_create,
    .open = file_on_open,
    .read = file_on_read,
    .write = file_on_write,
    .fallocate = file_on_allocate,
    .flush = file_on_flush,
    .fsync = file_on_sync,
    .release = file_on_release,
};

void staging_prepare(void)
{
    journal_note_boot();
}

ztfs_model *staging_newest(const struct staging *staging)
{
    ztfs_model *shown = tree_model(staging->volume->tree);
    ztfs_model *tensors = ztfs_retain(ztfs_tensors(shown));
    ztfs_close(shown);
    return tensors;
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
    return result;
}

int staging_claim(struct staging *staging)
{
    if (!staging->spool || staging->target)
        return staging->spool ? 0 : EROFS;
    ztfs_error error;
    pthread_mutex_lock(&staging->commit_lock);
    int result = staging_open_target(staging, &error);
    pthread_mutex_unlock(&staging->commit_lock);
    if (result == 0 || error.code == ESTALE)
        return 0; /* a stale target keeps no file out: its commit fails, and it stays pending */
    lock(staging);
    report_refusal(staging, &error);
    unlock(staging);
    return error.code;
}

/* ---- The life of a mount ------------------------------------------------------------------- */

static const char *why_read_only(const struct fs_options *options, const char *target)
{
    if (options->read_only)
        return "the mount is read-only";
    if (options->model.at.is_given)
        return "-o at makes the mount read-only";
    if (!target && options->model.no_overlay)
        return "commits to this source go to an overlay, and -o nooverlay rules that out";
    return target ? NULL : "this source has no place for commits; choose one with -o overlay=PATH";
}

/* Hard links decide whether a .zt takes its own commits or its overlay does, and they come and go.
 */
static int new_spool(struct staging *staging, const struct open_options *options, ztfs_error *error)
{
    const ztfs_info *info = ztfs_model_info(staging->model);
    if (options->overlay || options->no_overlay)
        return spool_new(&staging->spool, info->target, NULL, error);
    bool in_place = strcmp(info->target, info->entry) == 0;
    AUTO_FREE char *other = text_format("%s%s", info->entry, in_place ? ".overlay.zt" : "");
    return other ? spool_new(&staging->spool, info->target, other, error) : fail_memory(error);
}

/* What cannot be written is no reason not to read: the status names it as the obstacle. */
static int find_spool(struct staging *staging, ztfs_error *error)
{
    const struct fs_options *options = staging->volume->mount->options;
    const char *step = options->model.step_count > 0 ? options->model.steps[0].name : NULL;
    const char *why = why_read_only(options, ztfs_model_info(staging->model)->target);
    lock(staging);
    if (step)
        ztfs_error_set(&staging->obstacle, EROFS, "-o %s makes the mount read-only", step);
    else if (why)
        ztfs_error_set(&staging->obstacle, EROFS, "%s", why);
    else if (new_spool(staging, &options->model, error) != 0 ||
             recover_pending(staging, error) != 0 || spool_check_place(staging->spool, error) != 0)
        staging->obstacle = *error;
    unlock(staging);
    return staging->obstacle.code == ENOMEM ? -1 : 0;
}

static void free_with_handles(void *entry)
{
    struct item *item = entry;
    for (struct handle *handle = TAILQ_FIRST(&item->handles), *next; handle; handle = next) {
        next = TAILQ_NEXT(handle, of_item);
        handle_free(handle);
    }
    item_free(item);
}

static void free_staging(struct staging *staging)
{
    table_clear(&staging->items.by_name, NULL);
    table_clear(&staging->items.by_ino, free_with_handles);
    spool_free(staging->spool);
    if (staging->target)
        ztfs_target_close(staging->target);
    ztfs_close(staging->model);
    batch_forget_names(staging);
    free(staging);
}

int staging_open(struct staging **out, struct volume *volume, struct inspector inspector,
                 ztfs_error *error)
{
    struct staging *staging = malloc(sizeof *staging);
    if (!staging)
        return fail_memory(error);
    const struct access *access = &volume->access;
    *staging =
        (struct staging){.volume = volume,
                         .inspector = inspector,
                         .root_mode = S_IFDIR | access->read | access->read >> 2 | access->write,
                         .commit_lock = PTHREAD_MUTEX_INITIALIZER,
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .changed = PTHREAD_COND_INITIALIZER,
                         .probations.begun = PTHREAD_COND_INITIALIZER};
    staging->model = staging_newest(staging);
    struct item *root = staging->items.root =
        item_add(&staging->items, NULL, "", staging->root_mode, access->uid);
    if (root) {
        state_note(staging, root, EVENT_MAKE, NULL);
        attributes_touch(staging, root);
    }
    if ((root ? find_spool(staging, error) : fail_memory(error)) != 0) {
        free_staging(staging);
        return -1;
    }
    volume->mount->stat_staging = staging_root_stat;
    volume->mount->staging = *out = staging;
    return 0;
}

void staging_close(struct staging *staging)
{
    lock(staging);
    probation_end(staging);
    /* Of a file that is still open, the journal says so. One whose RELEASE was lost is spare. */
    for (const struct handle *handle = LIST_FIRST(&staging->writers); handle;
         handle = LIST_NEXT(handle, of_writers)) {
        struct item *file = handle->item;
        if (file->file != 0 && !item_is_pending(file)) {
            spool_remove(staging->spool, file->file);
            file->file = 0;
        }
    }
    ztfs_error logged;
    commit_sync_pending(staging, &logged);
    unlock(staging);
    free_staging(staging);
}
