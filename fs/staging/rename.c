/*
 * A rename makes every file that it moves pending under its new path, and then commits what is
 * due there. A committed file is first copied back to the spool, since its tensor may change or go
 * while the file waits. It remembers that tensor, so that the commit can reuse the stored bytes.
 */
#include "commit.h"
#include "content.h"
#include "handlers.h"

#include <stdio.h>

struct move {
    struct staging *staging;
    struct item *top, *victim; /* pinned; the victim may be NULL */
    struct item *new_parent;
    const char *new_name;
    struct item **copied; /* committed files, pinned so that they keep their copies */
    size_t copied_count;
};

/* An unlisted file only shows what the model has at its path, which a rename does not move. */
static bool moves_with(const struct move *move, const struct item *item)
{
    return S_ISREG(item->mode) && !item->imported &&
           (item == move->top || item->listed || item->handles > 0);
}

static size_t count_files(const struct move *move)
{
    size_t count = 0;
    for (struct item *item = move->top; item; item = item_next(move->top, item))
        count += moves_with(move, item);
    return count;
}

static int copy_committed_files(struct move *move, ztfs_error *error)
{
    move->copied = calloc(count_files(move) + 1, sizeof(struct item *));
    if (!move->copied)
        return fail_memory(error);
    for (struct item *item = move->top; item; item = item_next(move->top, item)) {
        if (moves_with(move, item) && item->state == FILE_COMMITTED) {
            item->pins++;
            move->copied[move->copied_count++] = item;
        }
    }
    for (size_t i = 0; i < move->copied_count; i++) {
        /* ESTALE is for a file whose tensor is gone, and which is therefore gone itself. */
        if (content_copy(move->staging, move->copied[i], UINT64_MAX, error) != 0 &&
            (error->code != ESTALE || move->copied[i] == move->top))
            return -1;
    }
    return 0;
}

static int note_origins(struct move *move, ztfs_error *error)
{
    for (struct item *item = move->top; item; item = item_next(move->top, item)) {
        bool is_committed = item->state == FILE_COMMITTED && item->file != 0 && !item->imported;
        if ((is_committed || S_ISDIR(item->mode)) &&
            content_note_origin(move->staging, item, error) != 0)
            return -1;
    }
    return 0;
}

static bool has_copy_to_move(const struct move *move, const struct item *item)
{
    return moves_with(move, item) && item->file != 0;
}

/* The new paths and the victim's end go to the journal in one write. */
static int record_move(struct move *move, ztfs_error *error)
{
    AUTO_FREE char *old_top = item_path(move->top);
    AUTO_FREE char *new_top = item_child_path(move->new_parent, move->new_name);
    struct record *records = calloc(count_files(move) + 1, sizeof *records);
    size_t count = 0;
    bool complete = old_top && new_top && records;
    if (complete && move->victim && move->victim->file != 0)
        records[count++] = (struct record){.file = move->victim->file, .state = RECORD_SPARE};
    for (struct item *item = move->top; complete && item; item = item_next(move->top, item)) {
        if (!has_copy_to_move(move, item))
            continue;
        AUTO_FREE char *old = item_path(item);
        struct record *record = &records[count++];
        *record = content_record_of(item);
        if (item->state == FILE_COMMITTED)
            record->state = RECORD_CLOSED;
        record->path = old ? text_of("%s%s", new_top, old + strlen(old_top)) : NULL;
        complete = record->path != NULL;
    }
    int result = !complete   ? fail_memory(error)
                 : count > 0 ? spool_record(move->staging->spool, records, count, error)
                             : 0;
    records_free(records, count);
    return result;
}

static void forget_origins(struct move *move)
{
    for (struct item *item = move->top; item; item = item_next(move->top, item))
        if (S_ISREG(item->mode) && item->state == FILE_COMMITTED)
            item_forget_origin(item);
}

static int check_move(const struct move *move, ztfs_error *error)
{
    struct item *hold = staging_hold(move->staging);
    bool becomes_hold = item_is_root(move->new_parent) && strcmp(move->new_name, HOLD_NAME) == 0;
    if (move->top == hold || (becomes_hold && S_ISDIR(move->top->mode)))
        return fail(error, EINVAL, HOLD_NAME " is a file, and is removed rather than renamed");
    if (S_ISDIR(move->top->mode) && !move->top->listed)
        return fail(error, EPERM, "only what has been staged can be renamed");
    if (move->victim && !directory_is_empty(move->staging, move->victim))
        return fail(error, ENOTEMPTY, "the directory is not empty");
    return 0;
}

static int carry_out(struct move *move, ztfs_error *error)
{
    struct staging *staging = move->staging;
    if (check_move(move, error) != 0 || copy_committed_files(move, error) != 0)
        return -1;
    AUTO_FREE char *name = strdup(move->new_name);
    if (!name)
        return fail_memory(error);
    if (note_origins(move, error) != 0 || record_move(move, error) != 0) {
        forget_origins(move);
        return -1;
    }

    if (move->victim && move->victim->parent)
        content_remove(staging, move->victim);
    for (struct item *item = move->top; item; item = item_next(move->top, item)) {
        if (!has_copy_to_move(move, item))
            continue;
        item_list(item);
        if (item->state == FILE_COMMITTED)
            item->state = FILE_FINISHED;
        if (item->state == FILE_FINISHED)
            item_set_reason(item, NULL);
        item->durable = false; /* its new record is not */
        item->describes_file = item->describes_parts = false;
    }
    item_move(&staging->items, move->top, move->new_parent, name);
    name = NULL;
    directory_touch(staging, move->new_parent);
    return 0;
}

/* One who renames a file into place and then syncs must learn that it was not committed. */
static void report_if_interrupted(struct staging *staging, const struct item *top)
{
    for (const struct item *item = top; item; item = item_next(top, item)) {
        if (item->state == FILE_INTERRUPTED && !item_is_dotted(item)) {
            ztfs_error error;
            ztfs_error_set(&error, EBUSY, "cannot commit %s: %s", item->name,
                           report_reason(staging, item));
            report_failure(staging, &error);
            return;
        }
    }
}

/*
 * The rename stands even if the commit fails. For a file the caller gets the error all the same,
 * and the kernel finds the new name at its next lookup. It keeps the names of directories, so
 * there only `sync` can tell. On ESTALE it would try the rename again.
 */
static int commit_moved(struct staging *staging, struct item *top)
{
    ztfs_error error;
    report_if_interrupted(staging, top);
    if (commit_beneath(staging, top, &error) == 0 || S_ISDIR(top->mode))
        return 0;
    return error.code == ESTALE ? EIO : error.code;
}

static int rename_item(struct move *move, struct item *parent, const char *name, pid_t pid)
{
    struct staging *staging = move->staging;
    ztfs_error error;
    move->top->pins++;
    if (move->victim)
        move->victim->pins++;
    int result = carry_out(move, &error) == 0 ? 0 : error.code;
    if (result == 0) {
        directory_note_removal(staging, parent, name, pid);
        result = commit_moved(staging, move->top);
    } else {
        report_refusal(staging, &error);
    }
    for (size_t i = 0; i < move->copied_count; i++)
        content_unpin(staging, move->copied[i]);
    free(move->copied);
    if (move->victim)
        content_unpin(staging, move->victim);
    content_unpin(staging, move->top);
    return result;
}

void directory_on_rename(fuse_req_t request, fuse_ino_t parent, const char *name,
                         fuse_ino_t new_parent, const char *new_name, unsigned flags)
{
    struct staging *staging = staging_of(request);
    ztfs_error error;
    bool supported = (flags & ~(unsigned)RENAME_NOREPLACE) == 0; /* which the kernel has checked */
    if (!supported || staging_claim(staging, &error) != 0) {
        fuse_reply_err(request, supported ? error.code : EINVAL);
        return;
    }
    lock(staging);
    commit_lock(staging);
    struct item *from = item_by_ino(&staging->items, parent);
    struct item *to = item_by_ino(&staging->items, new_parent);
    struct move move = {staging, item_child(&staging->items, from, name),
                        item_child(&staging->items, to, new_name), to, .new_name = new_name};
    int result = !move.top || move.top->imported ? ENOENT
                 : move.top == move.victim
                     ? 0
                     : rename_item(&move, from, name, fuse_req_ctx(request)->pid);
    commit_unlock(staging);
    unlock(staging);
    fuse_reply_err(request, result);
}
