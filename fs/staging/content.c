#include "content.h"

#include <fcntl.h>

/* ---- Committed bytes ----------------------------------------------------------------------- */

int content_meaning(struct meaning *out, struct staging *staging, const struct item *item,
                    ztfs_error *error)
{
    *out = (struct meaning){0};
    if (!item->parent || item->state == STATE_IMPORTED)
        return 0;
    AUTO_FREE char *path = item_path(item);
    return path ? meaning_at(out, staging->volume, staging->model, path, error)
                : fail_memory(error);
}

bool content_is_in_model(const struct item *item)
{
    return S_ISREG(item->mode) && item->file == 0 && !item->text.data &&
           item->state != STATE_IMPORTED;
}

int content_note_origin(struct staging *staging, struct item *item, ztfs_error *error)
{
    struct meaning meaning;
    if (item->origin.model)
        return 0;
    if (content_meaning(&meaning, staging, item, error) != 0)
        return -1;
    if (meaning.object && meaning.is_directory == S_ISDIR(item->mode))
        item->origin = (struct origin){ztfs_retain(staging->model), meaning.object, meaning.part,
                                       staging->volume->generation};
    return 0;
}

/* The part that a file without a copy shows. The caller must close the model. */
static int borrow_part(struct origin *out, struct staging *staging, const struct item *file,
                       ztfs_error *error)
{
    struct meaning meaning;
    if (content_meaning(&meaning, staging, file, error) != 0)
        return -1;
    *out = file->parent ? (struct origin){staging->model, meaning.object, .part = meaning.part}
                        : file->origin;
    if (file->state == STATE_IMPORTED)
        return fail(error, ENODATA, "it has been imported, and its own bytes were not kept");
    if (!out->part)
        return fail(error, ESTALE, "%s: its tensor is gone", file->name);
    ztfs_retain(out->model);
    return 0;
}

int content_verify(struct staging *staging, struct item *file, ztfs_error *error)
{
    struct origin source;
    if (!content_is_in_model(file))
        return 0;
    if (borrow_part(&source, staging, file, error) != 0)
        return -1;
    unlock(staging);
    int result = ztfs_check(source.part, error);
    ztfs_close(source.model);
    lock(staging);
    return result;
}

/* ---- Reading ------------------------------------------------------------------------------- */

static size_t length_within(uint64_t size, size_t length, uint64_t offset)
{
    return offset < size ? min_u64(length, size - offset) : 0;
}

ssize_t content_read(struct staging *staging, struct item *file, void *out, size_t length,
                     uint64_t offset, ztfs_error *error)
{
    if (file->file != 0) {
        int fd = file->fd;
        unlock(staging);
        ssize_t count = TEMP_FAILURE_RETRY(pread(fd, out, length, (off_t)offset));
        if (count < 0)
            error_from_errno(error, "%s: cannot read", spool_path(staging->spool));
        lock(staging);
        return count;
    }
    if (file->text.data) {
        length = length_within(file->text.size, length, offset);
        if (length > 0)
            memcpy(out, file->text.data + offset, length);
        return (ssize_t)length;
    }

    struct origin source;
    if (borrow_part(&source, staging, file, error) != 0)
        return -1;
    unlock(staging);
    length = length_within(source.part->nbytes, length, offset);
    int result = length > 0 ? ztfs_read(source.part, out, offset, length, error) : 0;
    ztfs_close(source.model);
    lock(staging);
    return result == 0 ? (ssize_t)length : -1;
}

/* ---- The copy in the spool ----------------------------------------------------------------- */

static int fill(int fd, const char *name, const ztfs_part *part, const uint8_t *text, uint64_t size,
                ztfs_error *error)
{
    if (part)
        return ztfs_save_part(part, size, fd, name, error);
    return pwrite_all(fd, text, size, 0) == 0 ? 0 : fail_errno(error, "%s: cannot write", name);
}

static void freeze_and_unlock(struct staging *staging, struct item *file)
{
    file->frozen = true;
    unlock(staging);
}

static void lock_and_thaw(struct staging *staging, struct item *file)
{
    lock(staging);
    file->frozen = false;
    announce_change(staging);
}

int content_copy(struct staging *staging, struct item *file, uint64_t keep, ztfs_error *error)
{
    await_thaw(staging, file);
    if (file->file != 0)
        return 0;
    struct origin source = {0};
    if (keep > 0 && !file->text.data && borrow_part(&source, staging, file, error) != 0)
        return -1;
    uint64_t size = min_u64(keep, source.part ? source.part->nbytes : file->text.size), number;

    freeze_and_unlock(staging, file);
    int fd = spool_create(staging->spool, &number, size > 0, error);
    if (fd >= 0 &&
        fill(fd, spool_path(staging->spool), source.part, file->text.data, size, error) != 0) {
        close(fd);
        fd = -1;
        spool_remove(staging->spool, number);
    }
    ztfs_close(source.model);
    lock_and_thaw(staging, file);
    if (fd < 0)
        return -1;

    file->file = number;
    file->size = size;
    if (TAILQ_EMPTY(&file->handles))
        close(fd);
    else
        file->fd = fd;
    return 0;
}

static void close_copy(struct item *file)
{
    cleanup_close(&file->fd);
    file->fd = -1;
}

/* Drops the lock, since freeing a large file takes long. */
static void discard_copy(struct staging *staging, struct item *file)
{
    uint64_t number = file->file;
    close_copy(file);
    file->file = 0;
    file->synced = false;
    unlock(staging);
    spool_remove(staging->spool, number);
    lock(staging);
}

void content_unpin(struct staging *staging, struct item *item)
{
    if (TAILQ_EMPTY(&item->handles))
        close_copy(item);
    while (item->pins == 1 && item->file != 0 && !item_is_pending(item))
        discard_copy(staging, item);
    item->pins--;
    item_collect(&staging->items, item);
}

/* ---- Changing ------------------------------------------------------------------------------ */

/*
 * A copy that has lain in the spool is not ours alone. After a power cut, its old record could
 * vouch for half of the new bytes; and a backup may have made a hard link to it.
 */
static int reclaim_copy(struct staging *staging, struct item *file, ztfs_error *error)
{
    bool was_synced = file->synced;
    file->synced = false;
    freeze_and_unlock(staging, file);
    int result = was_synced ? spool_sync_journal(staging->spool, error) : 0;
    if (result == 0)
        result = spool_unshare(staging->spool, file->file, file->fd, error);
    lock_and_thaw(staging, file);
    return result;
}

static int begin_change(struct staging *staging, struct item *file, uint64_t keep,
                        ztfs_error *error)
{
    await_thaw(staging, file);
    bool had_copy = file->file != 0;
    bool was_at_rest = had_copy && file->state != STATE_WRITING && file->writes == 0;
    uint64_t old_size = file->size;
    if (content_copy(staging, file, keep, error) != 0)
        return -1;
    /* An interrupted file has no transition to tell the journal of its first copy. */
    if ((file->state == STATE_INTERRUPTED && !had_copy
             ? state_record(staging, file, error)
             : state_change(staging, file, EVENT_CHANGE, NULL, error)) != 0) {
        if (!had_copy) { /* the copy may be cut short, and nobody has seen it */
            file->size = old_size;
            discard_copy(staging, file);
        }
        return -1;
    }
    if ((was_at_rest || file->synced) && reclaim_copy(staging, file, error) != 0)
        return -1;
    item_forget_text(file);
    file->fsynced = false;
    file->origin.part = NULL;
    clock_gettime(CLOCK_REALTIME, &file->mtime);
    return 0;
}

/* Any doubt counts as a change. */
static bool changes_nothing(struct staging *staging, struct item *file, struct staged_change change)
{
    if (change.kind == CHANGE_RESIZE)
        return change.length == file->size && change.length > 0;
    if (!item_is_unchanged(file) || !range_within(change.offset, change.length, file->size))
        return false;
    if (change.kind == CHANGE_ALLOCATE)
        return true;
    ztfs_error ignored;
    AUTO_FREE void *present = malloc(change.length + 1);
    return present &&
           content_read(staging, file, present, change.length, change.offset, &ignored) ==
               (ssize_t)change.length &&
           item_is_unchanged(file) && memcmp(present, change.bytes, change.length) == 0;
}

static int apply(int fd, struct staged_change change)
{
    if (change.kind == CHANGE_WRITE)
        return pwrite_all(fd, change.bytes, change.length, change.offset);
    if (change.kind == CHANGE_RESIZE)
        return ftruncate(fd, (off_t)change.length);
    errno = posix_fallocate(fd, (off_t)change.offset, (off_t)change.length);
    return errno == 0 ? 0 : -1;
}

int content_change(struct staging *staging, struct item *file, struct staged_change change,
                   ztfs_error *error)
{
    if (changes_nothing(staging, file, change))
        return 0;
    bool resizes = change.kind == CHANGE_RESIZE;
    /* `rsync --inplace` writes over an import from its start, without truncating it. */
    bool restarts =
        file->state == STATE_IMPORTED && change.kind == CHANGE_WRITE && change.offset == 0;
    uint64_t end = change.offset + change.length;
    if (begin_change(staging, file, resizes ? end : restarts ? 0 : UINT64_MAX, error) != 0)
        return -1;

    int result = 0;
    if (!resizes || end != file->size || file->state == STATE_INTERRUPTED) {
        int fd = file->fd;
        struct stat status;
        file->writes++;
        unlock(staging);
        if (apply(fd, change) != 0) { /* some of it may have been done */
            result = fail_errno(error, "%s: cannot write", spool_path(staging->spool));
            end = fstat(fd, &status) == 0 ? (uint64_t)status.st_size : 0;
        }
        lock(staging);
        if (--file->writes == 0)
            announce_change(staging);
    }
    file->size = resizes && result == 0 ? end : max_u64(file->size, end);
    if (resizes && result == 0 && end == 0)
        state_note(staging, file, EVENT_VOUCH, NULL);
    return result;
}
