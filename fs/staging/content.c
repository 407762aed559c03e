#include "content.h"

#include <inttypes.h>

enum { COPY_BLOCK = 1 << 20 };

static uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* ---- Committed bytes ----------------------------------------------------------------------- */

int content_meaning(struct meaning *out, struct staging *staging, const struct item *item,
                    ztfs_error *error)
{
    *out = (struct meaning){0};
    if (!item->parent)
        return 0;
    AUTO_FREE char *path = item_path(item);
    return path ? meaning_at(out, staging->volume, staging->model, path, error)
                : fail_memory(error);
}

bool content_is_in_model(const struct item *item)
{
    return S_ISREG(item->mode) && item->file == 0 && !item->text.data;
}

int content_note_origin(struct staging *staging, struct item *item, ztfs_error *error)
{
    struct meaning meaning;
    if (item->origin.model)
        return 0;
    if (content_meaning(&meaning, staging, item, error) != 0)
        return -1;
    if (meaning.object && meaning.is_directory == S_ISDIR(item->mode))
        item->origin = (struct origin){ztfs_retain(staging->model), meaning.object, meaning.part};
    return 0;
}

/* The part that a file without a copy shows. The caller must close the model. */
static int borrow_part(struct origin *out, struct staging *staging, const struct item *file,
                       ztfs_error *error)
{
    struct origin found = file->origin;
    if (!item_is_removed(file)) {
        struct meaning meaning;
        if (content_meaning(&meaning, staging, file, error) != 0)
            return -1;
        found = (struct origin){staging->model, meaning.object, meaning.part};
    }
    if (!found.part)
        return fail(error, ESTALE, "%s: its tensor is gone", file->name);
    ztfs_retain(found.model);
    *out = found;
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

int content_open(struct staging *staging, struct item *file, ztfs_error *error)
{
    if (file->file == 0 || file->fd >= 0)
        return 0;
    return spool_open(staging->spool, file->file, &file->fd, error);
}

static size_t length_within(uint64_t size, size_t length, uint64_t offset)
{
    return offset < size ? smaller(length, size - offset) : 0;
}

ssize_t content_read(struct staging *staging, struct item *file, void *out, size_t length,
                     uint64_t offset, ztfs_error *error)
{
    if (file->file != 0) {
        int fd = file->fd;
        unlock(staging);
        ssize_t count = read_at(fd, out, length, offset);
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

/* ---- Records ------------------------------------------------------------------------------- */

struct record content_record_of(const struct item *file)
{
    struct record record = {file->file, RECORD_OPEN, .mode = file->mode & 0777,
                            .mtime = file->mtime};
    if (file->state == FILE_COMMITTED || item_is_removed(file))
        record.state = RECORD_SPARE;
    else if (file->state == FILE_FINISHED)
        record.state = file->durable ? RECORD_SYNCED : RECORD_CLOSED;
    return record;
}

static int append_record(struct staging *staging, const struct item *file, struct record record,
                         ztfs_error *error)
{
    AUTO_FREE char *path = record.state == RECORD_SPARE ? NULL : item_path(file);
    if (!path && record.state != RECORD_SPARE)
        return fail_memory(error);
    record.path = path;
    return spool_record(staging->spool, &record, 1, error);
}

int content_record(struct staging *staging, const struct item *file, ztfs_error *error)
{
    return append_record(staging, file, content_record_of(file), error);
}

/* ---- The copy in the spool ----------------------------------------------------------------- */

static int write_copy(struct spool *spool, int fd, const void *bytes, size_t length,
                      uint64_t offset, ztfs_error *error)
{
    if (pwrite_all(fd, bytes, length, offset) != 0)
        return fail_errno(error, "%s: cannot write", spool_path(spool));
    return 0;
}

static int copy_part(struct spool *spool, int fd, const ztfs_part *part, uint64_t size,
                     ztfs_error *error)
{
    AUTO_FREE void *block = malloc(COPY_BLOCK);
    if (!block)
        return fail_memory(error);
    if (ztfs_check(part, error) != 0)
        return -1;
    for (uint64_t at = 0; at < size; at += COPY_BLOCK) {
        size_t length = smaller(COPY_BLOCK, size - at);
        if (ztfs_read(part, block, at, length, error) != 0 ||
            write_copy(spool, fd, block, length, at, error) != 0)
            return -1;
    }
    return 0;
}

/* Runs outside the lock. The bytes are those of `part`, or else `text`. */
static int make_copy(struct spool *spool, uint64_t *file, int *fd, const ztfs_part *part,
                     const void *text, uint64_t size, ztfs_error *error)
{
    if (spool_create(spool, file, fd, error) != 0)
        return -1;
    if (size == 0)
        return 0;
    struct record spare = {.file = *file, .state = RECORD_SPARE};
    if (spool_record(spool, &spare, 1, error) == 0 &&
        (part ? copy_part(spool, *fd, part, size, error)
              : write_copy(spool, *fd, text, size, 0, error)) == 0)
        return 0;
    close(*fd);
    spool_remove(spool, *file);
    return -1;
}

static void thaw(struct staging *staging, struct item *file)
{
    file->frozen = false;
    announce_change(staging);
}

int content_copy(struct staging *staging, struct item *file, uint64_t keep, ztfs_error *error)
{
    while (file->frozen)
        await_change(staging);
    if (file->file != 0)
        return 0;
    struct origin source = {0};
    if (keep > 0 && !file->text.data && borrow_part(&source, staging, file, error) != 0)
        return -1;
    uint64_t size = smaller(keep, source.part ? source.part->nbytes : file->text.size), number;
    int fd;

    file->frozen = true;
    unlock(staging);
    int result = make_copy(staging->spool, &number, &fd, source.part, file->text.data, size, error);
    ztfs_close(source.model);
    lock(staging);
    thaw(staging, file);
    if (result != 0)
        return -1;

    file->file = number;
    file->size = size;
    if (file->handles > 0)
        file->fd = fd;
    else
        close(fd);
    return 0;
}

/* Frees a copy that nothing needs, dropping the lock, since a large one takes long. */
static void discard_copy(struct staging *staging, struct item *file)
{
    uint64_t number = file->file;
    file->file = 0;
    file->vouched = false;
    unlock(staging);
    spool_remove(staging->spool, number);
    lock(staging);
}

void content_unpin(struct staging *staging, struct item *item)
{
    if (item->handles == 0 && item->fd >= 0) {
        close(item->fd);
        item->fd = -1;
    }
    while (item->pins == 1 && item->file != 0 &&
           (item->state == FILE_COMMITTED || item_is_removed(item)))
        discard_copy(staging, item);
    item->pins--;
    item_collect(&staging->items, item);
}

/* ---- Changing ------------------------------------------------------------------------------ */

/* The journal says that the file is open before any byte of it changes. */
static int reopen(struct staging *staging, struct item *file, ztfs_error *error)
{
    struct record record = content_record_of(file);
    record.state = item_is_removed(file) ? RECORD_SPARE : RECORD_OPEN;
    if (append_record(staging, file, record, error) != 0)
        return -1;
    file->state = FILE_WRITING;
    file->imported = false;
    file->recall = (struct recall){0};
    item_list(file);
    item_set_reason(file, NULL);
    file->durable = false;
    if (!file->vouched)
        return 0;

    /* Or after a power cut, the old record could vouch for half of the new bytes. */
    file->vouched = false;
    file->frozen = true;
    unlock(staging);
    int result = spool_sync_journal(staging->spool, error);
    lock(staging);
    thaw(staging, file);
    return result;
}

/* Begins a change, which the caller makes outside the lock. Returns the descriptor, or -1. */
static int begin_change(struct staging *staging, struct item *file, uint64_t keep,
                        ztfs_error *error)
{
    while (file->frozen)
        await_change(staging);
    bool had_copy = file->file != 0;
    uint64_t old_size = file->size;
    if (content_copy(staging, file, keep, error) != 0)
        return -1;
    bool at_rest = file->state == FILE_COMMITTED || file->state == FILE_FINISHED;
    if (at_rest && reopen(staging, file, error) != 0) {
        if (!had_copy) { /* the copy may be cut short, and nobody has seen it */
            close(file->fd);
            file->fd = -1;
            file->size = old_size;
            discard_copy(staging, file);
        }
        return -1;
    }
    item_forget_text(file);
    file->origin.part = NULL;
    clock_gettime(CLOCK_REALTIME, &file->mtime);
    file->writes++;
    return file->fd;
}

static void end_change(struct staging *staging, struct item *file)
{
    if (--file->writes == 0)
        announce_change(staging);
}

/* Any doubt counts as a change. */
static bool changes_nothing(struct staging *staging, struct item *file, const void *bytes,
                            size_t length, uint64_t offset)
{
    if (file->state != FILE_COMMITTED || offset + length > file->size)
        return false;
    ztfs_error ignored;
    AUTO_FREE void *present = malloc(length + 1);
    return present &&
           content_read(staging, file, present, length, offset, &ignored) == (ssize_t)length &&
           file->state == FILE_COMMITTED && memcmp(present, bytes, length) == 0;
}

int content_write(struct staging *staging, struct item *file, const void *bytes, size_t length,
                  uint64_t offset, ztfs_error *error)
{
    if (changes_nothing(staging, file, bytes, length, offset))
        return 0;
    int fd = begin_change(staging, file, UINT64_MAX, error);
    if (fd < 0)
        return -1;
    unlock(staging);
    int result = write_copy(staging->spool, fd, bytes, length, offset, error);
    struct stat status;
    uint64_t end = offset + length;
    if (result != 0) /* some of it may have been written */
        end = fstat(fd, &status) == 0 ? (uint64_t)status.st_size : 0;
    lock(staging);
    if (end > file->size)
        file->size = end;
    end_change(staging, file);
    return result;
}

int content_resize(struct staging *staging, struct item *file, uint64_t size, ztfs_error *error)
{
    if (size == file->size && size > 0)
        return 0;
    int fd = begin_change(staging, file, size, error);
    if (fd < 0)
        return -1;
    int result = 0;
    if (size != file->size || file->state == FILE_INTERRUPTED) {
        unlock(staging);
        if (ftruncate(fd, (off_t)size) != 0)
            result = fail_errno(error, "%s: cannot make a file of %" PRIu64 " bytes",
                                spool_path(staging->spool), size);
        lock(staging);
    }
    if (result == 0)
        file->size = size;
    if (result == 0 && size == 0) { /* it is being rewritten */
        file->state = FILE_WRITING;
        item_set_reason(file, NULL);
    }
    end_change(staging, file);
    return result;
}

void content_interrupt(struct item *file, const char *reason)
{
    if (file->state == FILE_COMMITTED || file->state == FILE_INTERRUPTED)
        return;
    AUTO_FREE char *advice =
        text_of("%s; touch it to commit it as it is, or write it anew", reason);
    file->state = FILE_INTERRUPTED;
    file->durable = false;
    item_set_reason(file, advice);
}

void content_distrust(struct staging *staging, struct item *file, const char *reason)
{
    bool was_finished = file->state == FILE_FINISHED;
    content_interrupt(file, reason);
    ztfs_error ignored; /* the disk is failing already, and there is nobody else to tell */
    if (was_finished)
        content_record(staging, file, &ignored);
}

/* ---- Removing ------------------------------------------------------------------------------ */

static void remove_leaf(struct staging *staging, struct item *item)
{
    ztfs_error ignored; /* at worst, its readers get ESTALE, or a crash brings it back */
    if (item->handles > 0 && content_is_in_model(item))
        content_note_origin(staging, item, &ignored);
    item_detach(&staging->items, item);
    if (item->file != 0 && item->pins > 1 && item->state != FILE_COMMITTED)
        content_record(staging, item, &ignored);
}

void content_remove(struct staging *staging, struct item *item)
{
    while (!TAILQ_EMPTY(&item->children)) {
        struct item *leaf = item;
        while (!TAILQ_EMPTY(&leaf->children))
            leaf = TAILQ_FIRST(&leaf->children);
        struct item *parent = leaf->parent;
        remove_leaf(staging, leaf);
        item_collect(&staging->items, leaf);
        item_collect(&staging->items, parent);
    }
    struct item *parent = item->parent;
    remove_leaf(staging, item);
    item_collect(&staging->items, parent);
}
