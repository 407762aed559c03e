#include "closing.h"

#include "commit.h"
#include "content.h"
#include "probation.h"

#include <fcntl.h>

/*
 * The kernel queues a RELEASE before close() or munmap() returns, but another thread may be slow
 * to take it up. A handle that is still there after this long is really open.
 */
enum { RELEASE_WAIT_SECONDS = 1 };

bool flags_write(int flags)
{
    return (flags & O_ACCMODE) != O_RDONLY || (flags & O_TRUNC);
}

struct handle *handle_open(struct staging *staging, struct item *item, int flags, pid_t pid,
                           ztfs_error *error)
{
    if (item->file != 0 && item->fd < 0 &&
        (item->fd = spool_open(staging->spool, item->file, error)) < 0)
        return NULL;
    struct handle *handle = malloc(sizeof *handle);
    if (!handle) {
        (void)fail_memory(error);
        return NULL;
    }
    *handle = (struct handle){.item = item,
                              .flags = flags,
                              .state = flags_write(flags) ? HANDLE_OPEN : HANDLE_DONE,
                              .query = {.opener = pid,
                                        .inode = item->ino,
                                        .opened_at = writers_clock(),
                                        .mappable = (flags & O_ACCMODE) == O_RDWR},
                              .opener = -1};
    TAILQ_INSERT_TAIL(&item->handles, handle, of_item);
    if (flags_write(flags))
        LIST_INSERT_HEAD(&staging->writers, handle, of_writers);
    item->pins++;
    return handle;
}

void handle_free(struct handle *handle)
{
    cleanup_close(&handle->opener);
    buffer_free(&handle->listing);
    free(handle);
}

/* It stays among the writers while its file's copy is freed, so that `sync` waits for that. */
static void retire(struct staging *staging, struct handle *handle)
{
    TAILQ_REMOVE(&handle->item->handles, handle, of_item);
    content_unpin(staging, handle->item);
    if (flags_write(handle->flags))
        LIST_REMOVE(handle, of_writers);
    handle_free(handle);
    announce_change(staging);
}

void handle_resume(struct handle *handle, bool by_descriptor)
{
    if (by_descriptor)
        handle->state = HANDLE_OPEN;
    else if (handle->state == HANDLE_DONE)
        handle->state = HANDLE_FLUSHED;
}

/* Makes the handle's close fail, and reports the first cause of that. */
static void blame(struct staging *staging, struct handle *handle, ztfs_error cause)
{
    AUTO_FREE char *path = item_path(handle->item);
    ztfs_error_prefix(&cause, "staging/%s", path ? path : handle->item->name);
    if (handle->error == 0)
        report_failure(staging, &cause);
    handle->error = cause.code;
}

void handle_fail(struct staging *staging, struct handle *handle, const ztfs_error *error)
{
    blame(staging, handle, *error);
    await_thaw(staging, handle->item);
    state_note(staging, handle->item, EVENT_FAIL, error);
}

/* ---- The last close ------------------------------------------------------------------------ */

bool handle_is_writing(const struct item *file)
{
    const struct handle *handle;
    TAILQ_FOREACH (handle, &file->handles, of_item)
        if (handle->state != HANDLE_DONE)
            return true;
    return false;
}

int closing_finish(struct staging *staging, struct item *file)
{
    while (file->frozen || file->writes > 0)
        await_change(staging);
    if (handle_is_writing(file))
        return 0;
    state_note(staging, file, EVENT_CLOSE, NULL);
    if (!commit_is_due(staging, file))
        return 0;
    ztfs_error error;
    commit_lock(staging);
    int result = commit_beneath(staging, file, &error);
    commit_unlock(staging);
    return result == 0 ? 0 : error.code;
}

/* `closer` is a pidfd for the process that made the last close, or -1 if that is the opener. */
static int finish_on_probation(struct staging *staging, struct handle *handle, int closer)
{
    struct item *file = handle->item;
    int writer = closer >= 0 ? closer : handle->opener;
    if (writer >= 0 && file->state == STATE_WRITING && !file->fsynced)
        probation_begin(staging, file, handle->query.caller, writer);
    int result = closing_finish(staging, file);
    probation_start_clock(staging, file);
    return result;
}

static int end_writing(struct staging *staging, struct handle *handle, enum writer_state verdict,
                       int closer)
{
    static const ztfs_error died = {EBUSY, "its writer was killed, or exited with a failure"};
    static const ztfs_error unseen = {EIO, "the mount ended before its last close was seen"};
    struct item *file = handle->item;
    handle->state = HANDLE_DONE;
    if (handle->error != 0) { /* even if the file has been touched since */
        handle_fail(staging, handle, &(ztfs_error){handle->error, "a write to it was lost"});
    } else if (verdict == WRITER_DIED || verdict == WRITER_NO_INSPECTOR) {
        const ztfs_error *cause = verdict == WRITER_DIED ? &died : &unseen;
        if (file->state == STATE_WRITING)
            handle_fail(staging, handle, cause);
        handle->error = cause->code; /* for an heir of the descriptor that writes on */
    } else {
        return file->state == STATE_INTERRUPTED ? EBUSY
                                                : finish_on_probation(staging, handle, closer);
    }
    return handle->error;
}

/* A process that opens a file twice has flushed the first handle while it had the second. */
static bool is_earlier_twin(const struct handle *other, const struct handle *handle)
{
    return other != handle && other->query.opener == handle->query.opener &&
           flags_write(other->flags) && other->state != HANDLE_OPEN && other->error == 0;
}

/* Leaves a pidfd that is not for the opener in `*closer`. */
static enum writer_state inspect(struct staging *staging, struct handle *handle, int *closer)
{
    struct writer_query query = handle->query;
    const struct handle *other;
    TAILQ_FOREACH (other, &handle->item->handles, of_item) {
        if (is_earlier_twin(other, handle)) {
            query.mappable |= other->query.mappable;
            query.opened_at = min_u64(query.opened_at, other->query.opened_at);
        }
    }
    int opener = handle->opener;
    unlock(staging);
    enum writer_state verdict =
        staging->inspector.inspect(staging->inspector.context, &query, opener, closer);
    lock(staging);
    if (handle->opener < 0 && verdict == WRITER_STILL_OPEN) { /* unless another flush was quicker */
        handle->opener = *closer;
        *closer = -1;
    }
    return verdict;
}

int handle_flush(struct staging *staging, struct handle *handle, pid_t caller)
{
    if (!flags_write(handle->flags))
        return 0;
    while (handle->state == HANDLE_DONE && handle->closing > 0)
        await_change(staging);
    if (handle->state == HANDLE_DONE)
        return handle->error != 0 ? handle->error : handle->item->error;

    handle->closing++;
    handle->query.caller = caller;
    AUTO_CLOSE int closer = -1;
    enum writer_state verdict = inspect(staging, handle, &closer);
    if (handle->state == HANDLE_OPEN)
        handle->state = HANDLE_FLUSHED;
    int result = handle->error;
    if (verdict != WRITER_UNKNOWN && verdict != WRITER_STILL_OPEN) {
        struct handle *other;
        TAILQ_FOREACH (other, &handle->item->handles, of_item)
            if (is_earlier_twin(other, handle))
                other->state = HANDLE_DONE;
        result = end_writing(staging, handle, verdict, closer);
    }
    handle->closing--;
    announce_change(staging);
    return result;
}

void handle_release(struct staging *staging, struct handle *handle)
{
    handle->closing++;
    if (handle->state != HANDLE_DONE) {
        /* A process that dies with only a mapping left sends no FLUSH. */
        bool ask = handle->query.mappable || handle->opener >= 0;
        AUTO_CLOSE int closer = -1;
        enum writer_state verdict = ask ? inspect(staging, handle, &closer) : WRITER_UNKNOWN;
        bool was_changed = handle->item->state == STATE_WRITING;
        end_writing(staging, handle, verdict, closer);
        staging->commits_at_release += was_changed && !item_is_pending(handle->item);
    }
    retire(staging, handle);
}

int handle_close(struct staging *staging, struct handle *handle, bool abandoned)
{
    handle->closing++;
    int result = flags_write(handle->flags)
                     ? end_writing(staging, handle, abandoned ? WRITER_DIED : WRITER_FINISHED, -1)
                     : 0;
    retire(staging, handle);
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
        for (const struct handle *handle = LIST_FIRST(&staging->writers); handle && !closing;
             handle = LIST_NEXT(handle, of_writers)) {
            if (handle->query.opened_at <= start) {
                closing |= handle->closing > 0;
                expected |= handle->state != HANDLE_OPEN;
            }
        }
        if (closing)
            await_change(staging);
        else if (expected && patient)
            patient = pthread_cond_clockwait(&staging->changed, &staging->lock, CLOCK_MONOTONIC,
                                             &deadline) == 0;
        else
            return;
    }
}
