#include "commit.h"

#include "batch.h"
#include "closing.h"
#include "probation.h"

/* Up to this many pending files are synced one by one; more, by syncing their filesystem. */
enum { MAX_SINGLE_SYNCS = 64 };

void commit_lock(struct staging *staging)
{
    unlock(staging);
    pthread_mutex_lock(&staging->commit_lock);
    lock(staging);
    probation_enforce(staging);
}

void commit_unlock(struct staging *staging)
{
    pthread_mutex_unlock(&staging->commit_lock);
}

static bool is_ready(const struct item *file)
{
    return item_is_finished(file) && !item_is_dotted(file);
}

bool commit_is_due(const struct staging *staging, const struct item *file)
{
    /* The commit that is removing .hold may have missed this file. */
    const struct item *hold = staging_hold(staging);
    return is_ready(file) && (!hold || hold->outcome == EVENT_REMOVE);
}

static void dismiss_members(struct batch *batch)
{
    for (struct item *member = batch->members; member; member = member->next_member) {
        member->frozen = false;
        member->outcome = EVENT_NONE;
    }
    announce_change(batch->staging);
    for (struct item *member = batch->members, *next; member; member = next) {
        next = member->next_member;
        content_unpin(batch->staging, member);
    }
}

/* ---- One generation ------------------------------------------------------------------------ */

/* Runs outside the lock, as does plan_and_write(). */
static int publish(struct staging *staging, ztfs_error *error)
{
    staging->unpublished = volume_publish(staging->volume, error) != 0;
    if (staging->unpublished)
        return -1;
    ztfs_model *newest = staging_newest(staging);
    ztfs_target_follow(staging->target, newest);
    ztfs_close(newest);
    return 0;
}

/* Takes the tree's generation as ours, and returns the one before. Needs the lock. */
static ztfs_model *adopt_generation(struct staging *staging)
{
    ztfs_model *old = staging->model;
    staging->model = staging_newest(staging);
    return old;
}

static int plan_and_write(struct batch *batch, ztfs_error *error)
{
    struct staging *staging = batch->staging;
    if (staging->unpublished) { /* the plan must rest on what is on the disk */
        if (publish(staging, error) != 0)
            return -1;
        lock(staging);
        ztfs_close(adopt_generation(staging));
        unlock(staging);
    }
    batch->model = staging->model;
    /* Those who join on the way are put in front, and so are not taken for finished just now. */
    struct item *first = batch->members;
    for (struct item *member = first; member; member = member->next_member)
        if (member->outcome == EVENT_NONE && plan_file(batch, member, error) != 0)
            return -1;
    if (batch_write(batch, error) != 0)
        return first && !first->next_member ? fail_within(error, "cannot commit %s", first->name)
                                            : -1;
    if (batch->has_written && publish(staging, error) != 0)
        return -1;
    if (batch->has_written)
        batch_warn(batch);
    return 0;
}

int commit_retract(struct staging *staging, ztfs_error *error)
{
    unlock(staging);
    int result = ztfs_retract(staging->target, error) == 0 ? publish(staging, error) : -1;
    lock(staging);
    if (result == 0)
        ztfs_close(adopt_generation(staging));
    return result;
}

/* `trigger` is the one file whose change has set it off, or NULL. */
static int commit_batch(struct batch *batch, const struct item *trigger, ztfs_error *error)
{
    struct staging *staging = batch->staging;
    unlock(staging);
    int result = plan_and_write(batch, error);
    batch_free_plan(batch);
    lock(staging);

    ztfs_model *old = result == 0 ? adopt_generation(staging) : NULL;
    for (struct item *member = batch->members; member; member = member->next_member) {
        if (result == 0)
            state_note(staging, member, member->outcome, NULL);
        else if (is_ready(member))
            state_note(staging, member, EVENT_REFUSE, error);
    }
    if (result != 0)
        report_failure(staging, error);
    if (batch->has_written)
        probation_note_commit(staging, batch->members, trigger);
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
    return batch.members ? commit_batch(&batch, top, error) : 0;
}

int commit_held(struct staging *staging, struct item *hold, ztfs_error *error)
{
    await_thaw(staging, hold);
    struct item *root = staging->items.root;
    for (const struct item *item = root; item; item = item_next(root, item)) {
        bool is_open = handle_is_writing(item) || item->state == STATE_WRITING;
        if ((is_open || item->state == STATE_INTERRUPTED) && !item_is_dotted(item)) {
            AUTO_FREE char *path = item_path(item);
            ztfs_error_set(error, EBUSY, "cannot remove staging/" HOLD_NAME ": staging/%s %s",
                           path ? path : item->name, is_open ? "is still open" : "was interrupted");
            report_failure(staging, error);
            return -1;
        }
    }

    struct batch batch = {.staging = staging, .is_held = true};
    for (struct item *item = root; item; item = item_next(root, item))
        if (is_ready(item))
            batch_join(&batch, item);
    batch_join(&batch, hold);
    hold->outcome = EVENT_REMOVE;
    return commit_batch(&batch, NULL, error);
}

/* ---- What stays pending -------------------------------------------------------------------- */

/* Runs outside the lock. */
static int sync_copies(struct spool *spool, const struct item *file, size_t count,
                       ztfs_error *error)
{
    if (count > MAX_SINGLE_SYNCS)
        return spool_sync_every_file(spool, error);
    for (; file; file = file->next_member) {
        if (file->synced)
            continue;
        AUTO_CLOSE int fd = spool_open(spool, file->file, error);
        if (fd < 0 || spool_sync_file(spool, fd, error) != 0)
            return -1;
    }
    return 0;
}

int commit_sync_pending(struct staging *staging, ztfs_error *error)
{
    struct batch batch = {.staging = staging};
    struct item *root = staging->items.root;
    size_t count = 0;
    for (struct item *item = root; item; item = item_next(root, item)) {
        if (item_is_finished(item)) {
            batch_join(&batch, item);
            count += !item->synced;
        }
    }
    if (!batch.members)
        return 0;

    bool had_failed = spool_has_failed(staging->spool);
    unlock(staging);
    int result = sync_copies(staging->spool, batch.members, count, error);
    lock(staging);
    bool may_be_lost = result != 0 && !had_failed && spool_has_failed(staging->spool);
    for (struct item *file = batch.members; file; file = file->next_member) {
        if (!file->synced && may_be_lost) {
            state_note(staging, file, EVENT_FAIL, error);
        } else if (!file->synced && result == 0) {
            file->synced = true;
            result = state_record(staging, file, error);
            file->synced = result == 0;
        }
    }
    unlock(staging);
    if (result == 0)
        result = spool_sync_journal(staging->spool, error);
    lock(staging);
    if (result != 0)
        report_failure(staging, error);
    dismiss_members(&batch);
    return result;
}
