#include "closing.h"

#include "commit.h"
#include "content.h"

#include <fcntl.h>

/*
 * The kernel queues a RELEASE before close() or munmap() returns, but another thread may be slow
 * to take it up. A handle that is still there after this long is really open.
 */
enum { RELEASE_WAIT_SECONDS = 1 };

struct handle *handle_open(struct staging *staging, struct item *file, int flags, pid_t pid,
                           ztfs_error *error)
{
    struct handle *handle = malloc(sizeof *handle);
    if (!handle)
        ztfs_error_set(error, ENOMEM, "out of memory");
    if (!handle || content_open(staging, file, error) != 0) {
        free(handle);
        return NULL;
    }
    *handle = (struct handle){.item = file,
                              .opened_at = writers_clock(),
                              .opener = pid,
                              .writable = (flags & O_ACCMODE) != O_RDONLY || (flags & O_TRUNC),
                              .mappable = (flags & O_ACCMODE) == O_RDWR};
    TAILQ_INSERT_HEAD(&staging->handles, handle, link);
    file->pins++;
    file->handles++;
    return handle;
}

static void handle_free(struct staging *staging, struct handle *handle)
{
    struct item *file = handle->item;
    handle->item = staging->items.root; /* it stays listed, for `sync`, while its copy is freed */
    handle->done = true;
    file->handles--;
    content_unpin(staging, file);
    TAILQ_REMOVE(&staging->handles, handle, link);
    free(handle);
    announce_change(staging);
}

void handle_resume(struct handle *handle, bool by_descriptor)
{
    handle->done = false;
    if (by_descriptor)
        handle->flushed = false;
}

static void interrupt(struct staging *staging, struct item *file, const char *reason)
{
    while (file->frozen)
        await_change(staging);
    content_distrust(staging, file, reason);
}

void handle_fail(struct staging *staging, struct handle *handle, const ztfs_error *error)
{
    if (handle->write_error == 0) {
        ztfs_error named = *error;
        AUTO_FREE char *path = item_path(handle->item);
        ztfs_error_prefix(&named, "staging/%s", path ? path : handle->item->name);
        report_failure(staging, &named);
    }
    handle->write_error = error->code;
    interrupt(staging, handle->item, error->message);
}

/* ---- The last close ------------------------------------------------------------------------ */

static bool has_writer(const struct staging *staging, const struct item *file)
{
    const struct handle *handle;
    TAILQ_FOREACH (handle, &staging->handles, link)
        if (handle->item == file && handle->writable && !handle->done)
            return true;
    return false;
}

int closing_finish(struct staging *staging, struct item *file)
{
    while (file->frozen || file->writes > 0)
        await_change(staging);
    if (has_writer(staging, file))
        return 0;
    ztfs_error error;
    if (file->state == FILE_WRITING) {
        file->state = FILE_FINISHED;
        content_record(staging, file, &error); /* without it, a crash calls the file interrupted */
    }
    if (!commit_is_due(staging, file))
        return 0;
    commit_lock(staging);
    int result = commit_beneath(staging, file, &error);
    commit_unlock(staging);
    return result == 0 ? 0 : error.code;
}

static int end_writing(struct staging *staging, struct handle *handle, bool died)
{
    struct item *file = handle->item;
    handle->done = true;
    if (handle->write_error != 0) {
        interrupt(staging, file, "a write to it failed");
        return handle->write_error;
    }
    if (died && file->state == FILE_WRITING) {
        interrupt(staging, file, "its writer was killed, or exited with a failure");
        AUTO_FREE char *path = item_path(file);
        log_line("staging/%s: %s", path ? path : file->name, report_reason(staging, file));
    }
    if (died)
        return 0;
    return file->state == FILE_INTERRUPTED && file->parent ? EBUSY : closing_finish(staging, file);
}

/* A process that opens a file twice has flushed the first handle while it had the second. */
static bool is_earlier_twin(const struct handle *other, const struct handle *handle)
{
    return other != handle && other->item == handle->item && other->opener == handle->opener &&
           other->writable && other->flushed && other->write_error == 0;
}

static enum writer_state inspect(struct staging *staging, struct handle *handle)
{
    struct writer_query query = {handle->opener, handle->last_caller, handle->item->ino,
                                 handle->opened_at, handle->mappable};
    const struct handle *other;
    TAILQ_FOREACH (other, &staging->handles, link) {
        if (is_earlier_twin(other, handle)) {
            query.mappable |= other->mappable;
            if (other->opened_at < query.opened_at)
                query.opened_at = other->opened_at;
        }
    }
    unlock(staging);
    enum writer_state verdict = staging->inspector.inspect(staging->inspector.context, &query);
    lock(staging);
    return verdict;
}

int handle_flush(struct staging *staging, struct handle *handle, pid_t caller)
{
    if (!handle->writable)
        return 0;
    while (handle->done && handle->closing > 0)
        await_change(staging);
    if (handle->done)
        return handle->close_error;

    handle->closing++;
    handle->last_caller = handle->item->recall.closer = caller;
    enum writer_state verdict = inspect(staging, handle);
    handle->flushed = true;
    handle->held_open = verdict == WRITER_STILL_OPEN;
    int result = handle->write_error;
    if (verdict == WRITER_FINISHED || verdict == WRITER_DIED) {
        struct handle *other;
        TAILQ_FOREACH (other, &staging->handles, link)
            if (is_earlier_twin(other, handle))
                other->done = true;
        result = handle->close_error = end_writing(staging, handle, verdict == WRITER_DIED);
    }
    handle->closing--;
    announce_change(staging);
    return result;
}

void handle_release(struct staging *staging, struct handle *handle)
{
    handle->closing++;
    if (handle->writable && !handle->done) {
        /* A process that dies with only a mapping left sends no FLUSH, but may still be seen. */
        bool died =
            handle->held_open && handle->mappable && inspect(staging, handle) == WRITER_DIED;
        bool was_changed = handle->item->state == FILE_WRITING;
        end_writing(staging, handle, died);
        staging->commits_at_release += was_changed && handle->item->state == FILE_COMMITTED;
    }
    handle_free(staging, handle);
}

int handle_close(struct staging *staging, struct handle *handle, bool abandoned)
{
    handle->closing++;
    int result = handle->writable ? end_writing(staging, handle, abandoned) : 0;
    handle_free(staging, handle);
    return result;
}

/* ---- Waiting ------------------------------------------------------------------------------- */

void closing_await(struct staging *staging)
{
    uint64_t start = writers_clock();
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += RELEASE_WAIT_SECONDS;

    for (bool patient = true;;) {
        bool closing = false, expected = false;
        const struct handle *handle;
        TAILQ_FOREACH (handle, &staging->handles, link) {
            if (handle->writable && handle->opened_at <= start) {
                closing |= handle->closing > 0;
                expected |= handle->flushed;
            }
        }
        if (closing)
            await_change(staging);
        else if (expected && patient)
            patient = pthread_cond_timedwait(&staging->changed, &staging->lock, &deadline) == 0;
        else
            return;
    }
}

int closing_sync(struct staging *staging)
{
    closing_await(staging);
    ztfs_error error;
    commit_lock(staging);
    commit_sync_pending(staging, &error);
    commit_unlock(staging);
    int result = staging->unsynced_error;
    staging->unsynced_error = 0;
    return result;
}
