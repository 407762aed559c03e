#include "commit.h"

#include "../tree/tree.h"
#include "plan.h"

/* Up to this many pending files are synced one by one; more, by syncing their filesystem. */
enum { MAX_SINGLE_SYNCS = 64 };

void commit_lock(struct staging *staging)
{
    unlock(staging);
    pthread_mutex_lock(&staging->commit_lock);
    lock(staging);
}

void commit_unlock(struct staging *staging)
{
    pthread_mutex_unlock(&staging->commit_lock);
}

static bool is_ready(const struct item *file)
{
    return file->state == FILE_FINISHED && file->parent && !item_is_dotted(file);
}

bool commit_is_due(const struct staging *staging, const struct item *file)
{
    /* A frozen .hold is being removed, by a commit that may have missed this file. */
    const struct item *hold = staging_hold(staging);
    return is_ready(file) && (!hold || hold->frozen);
}

/* ---- Members ------------------------------------------------------------------------------- */

/* Appends the present record of each file that has been marked consumed. */
static int record_consumed(struct batch *batch, ztfs_error *error)
{
    size_t count = 0;
    for (const struct item *member = batch->members; member; member = member->next_member)
        count += member->consumed && member->file != 0;
    if (count == 0)
        return 0;
    struct record *records = calloc(count, sizeof *records), *next = records;
    bool complete = records != NULL;
    for (struct item *member = batch->members; complete && member; member = member->next_member) {
        if (!member->consumed || member->file == 0)
            continue;
        *next = content_record_of(member);
        complete = next->state == RECORD_SPARE || (next->path = item_path(member));
        next++;
    }
    int result =
        complete ? spool_record(batch->staging->spool, records, count, error) : fail_memory(error);
    records_free(records, count);
    return result;
}

static void dismiss_members(struct batch *batch)
{
    for (struct item *member = batch->members; member; member = member->next_member)
        member->frozen = member->consumed = member->consumed_as_model = false;
    announce_change(batch->staging);
    for (struct item *member = batch->members, *next; member; member = next) {
        next = member->next_member;
        content_unpin(batch->staging, member);
    }
}

/* ---- One generation ------------------------------------------------------------------------ */

/* Runs outside the lock, as do catch_up() and plan_and_write(). */
static int publish(struct staging *staging, ztfs_error *error)
{
    staging->unpublished = volume_publish(staging->volume, error) != 0;
    return staging->unpublished ? -1 : 0;
}

/* Takes the tree's generation as ours, and returns the one before. Needs the lock. */
static ztfs_model *adopt_generation(struct staging *staging)
{
    ztfs_model *old = staging->model;
    staging->model = tree_model(staging->volume->tree);
    return old;
}

/* The plan must rest on what is on the disk, even if the last commit could not show it. */
static int catch_up(struct staging *staging, ztfs_error *error)
{
    if (!staging->unpublished)
        return 0;
    if (publish(staging, error) != 0)
        return -1;
    lock(staging);
    ztfs_close(adopt_generation(staging));
    unlock(staging);
    return 0;
}

static int plan_and_write(struct batch *batch, ztfs_error *error)
{
    if (catch_up(batch->staging, error) != 0)
        return -1;
    batch->model = batch->staging->model;
    /* Those who join on the way are put in front, and so are not taken for finished just now. */
    struct item *first = batch->members;
    for (struct item *member = first; member; member = member->next_member)
        if (!member->consumed && plan_file(batch, member, error) != 0)
            return -1;
    if (batch_write(batch, error) != 0) {
        if (!batch->is_held && first && !first->next_member)
            ztfs_error_prefix(error, "cannot commit %s", first->name);
        return -1;
    }
    return batch->writer ? publish(batch->staging, error) : 0;
}

static void mark_committed(struct batch *batch)
{
    for (struct item *member = batch->members; member; member = member->next_member) {
        if (!member->consumed)
            continue;
        member->state = FILE_COMMITTED;
        member->imported = member->consumed_as_model;
        member->durable = member->describes_file = member->describes_parts = false;
        item_set_reason(member, NULL);
        item_forget_origin(member);
    }
    ztfs_error
        ignored; /* their copies are about to go; a crash before then only shows them again */
    record_consumed(batch, &ignored);
}

static void mark_refused(struct batch *batch, const ztfs_error *error)
{
    for (struct item *member = batch->members; member; member = member->next_member)
        if (is_ready(member))
            item_set_reason(member, error->message);
    report_failure(batch->staging, error);
}

/* Commits the members. `hold`, unless NULL, is a member too, and goes with them. */
static int commit_batch(struct batch *batch, struct item *hold, ztfs_error *error)
{
    struct staging *staging = batch->staging;
    unlock(staging);
    int result = plan_and_write(batch, error);
    batch_free_plan(batch);
    lock(staging);

    ztfs_model *old = NULL;
    if (result == 0) {
        old = adopt_generation(staging);
        mark_committed(batch);
        if (hold)
            content_remove(staging, hold);
    } else {
        mark_refused(batch, error);
    }
    dismiss_members(batch);
    unlock(staging);
    ztfs_close(old);
    lock(staging);
    return result;
}

int commit_beneath(struct staging *staging, struct item *top, ztfs_error *error)
{
    struct batch batch = {.staging = staging};
    for (struct item *item = top; item; item = item_next(top, item))
        if (commit_is_due(staging, item))
            batch_join(&batch, item);
    return batch.members ? commit_batch(&batch, NULL, error) : 0;
}

/* ---- .hold --------------------------------------------------------------------------------- */

static const struct item *find_unfinished(const struct staging *staging)
{
    const struct handle *handle;
    TAILQ_FOREACH (handle, &staging->handles, link)
        if (handle->writable && !handle->done && handle->item->parent &&
            !item_is_dotted(handle->item))
            return handle->item;
    const struct item *root = staging->items.root;
    for (const struct item *item = root; item; item = item_next(root, item))
        if ((item->state == FILE_WRITING || item->state == FILE_INTERRUPTED) &&
            !item_is_dotted(item))
            return item;
    return NULL;
}

int commit_held(struct staging *staging, struct item *hold, ztfs_error *error)
{
    while (hold->frozen)
        await_change(staging);
    const struct item *unfinished = find_unfinished(staging);
    if (unfinished) {
        AUTO_FREE char *path = item_path(unfinished);
        ztfs_error_set(error, EBUSY, "cannot remove staging/" HOLD_NAME ": staging/%s %s",
                       path ? path : unfinished->name,
                       unfinished->state == FILE_INTERRUPTED ? "was interrupted" : "is still open");
        report_failure(staging, error);
        return -1;
    }

    struct batch batch = {.staging = staging, .is_held = true};
    struct item *root = staging->items.root;
    for (struct item *item = root; item; item = item_next(root, item))
        if (is_ready(item))
            batch_join(&batch, item);
    batch_join(&batch, hold);
    hold->consumed = true;
    return commit_batch(&batch, hold, error);
}

/* ---- What stays pending -------------------------------------------------------------------- */

static int sync_one(struct spool *spool, const struct item *file, ztfs_error *error)
{
    int fd;
    if (spool_open(spool, file->file, &fd, error) != 0)
        return -1;
    int result = spool_sync_file(spool, fd, error);
    close(fd);
    return result;
}

static int sync_members(struct batch *batch, size_t count, ztfs_error *error)
{
    struct spool *spool = batch->staging->spool;
    int result = 0;
    unlock(batch->staging);
    if (count > MAX_SINGLE_SYNCS)
        result = spool_sync_every_file(spool, error);
    else
        for (struct item *file = batch->members; file && result == 0; file = file->next_member)
            result = sync_one(spool, file, error);
    lock(batch->staging);
    return result;
}

static int record_synced(struct batch *batch, ztfs_error *error)
{
    for (struct item *file = batch->members; file; file = file->next_member)
        file->durable = file->vouched = file->consumed = true;
    int result = record_consumed(batch, error);
    if (result == 0) {
        unlock(batch->staging);
        result = spool_sync_journal(batch->staging->spool, error);
        lock(batch->staging);
    }
    for (struct item *file = batch->members; file; file = file->next_member)
        file->durable = result == 0;
    return result;
}

int commit_sync_pending(struct staging *staging, ztfs_error *error)
{
    struct batch batch = {.staging = staging};
    struct item *root = staging->items.root;
    size_t count = 0;
    for (struct item *item = root; item; item = item_next(root, item)) {
        if (item->state == FILE_FINISHED && !item->durable) {
            batch_join(&batch, item);
            count++;
        }
    }
    if (count == 0)
        return 0;

    bool had_failed = spool_has_failed(staging->spool);
    int result = sync_members(&batch, count, error);
    if (result == 0)
        result = record_synced(&batch, error);
    else if (!had_failed && spool_has_failed(staging->spool)) /* their bytes may be lost */
        for (struct item *file = batch.members; file; file = file->next_member)
            content_distrust(staging, file, error->message);
    if (result != 0)
        report_failure(staging, error);
    dismiss_members(&batch);
    return result;
}
