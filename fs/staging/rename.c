/*
 * A rename makes every file that it moves pending under its new path, and then commits what is
 * due there. A committed file is first copied back to the spool, since its tensor may change or go
 * while the file waits. It remembers that tensor, so that the commit can reuse the stored bytes.
 */
#include "commit.h"
#include "content.h"
#include "handlers.h"
#include "probation.h"

#include <stdio.h>

struct move {
    struct staging *staging;
    struct item *top, *victim; /* pinned; the victim may be NULL */
    struct item *new_parent;
    const char *new_name;
    struct item **pinned; /* the files that move, so that committed ones keep their copies */
    size_t pinned_count, capacity;
};

/* An implied file only shows what the model has at its path, and an import has nothing to give. */
static bool moves_bytes(const struct move *move, const struct item *item)
{
    return S_ISREG(item->mode) && item->state != STATE_IMPORTED &&
           (item == move->top || item_is_listed(item) || !TAILQ_EMPTY(&item->handles));
}

/* An import cannot be made again, so it may only become a backup, or a model that gives the same.
 */
static bool means_the_same(const char *import, const char *name)
{
    const char *extension = strrchr(import, '.');
    return bytes_start_with(bytes_of(name), import) ||
           (extension && array_stem_length(import) == 0 && text_ends_with(name, extension));
}

static int check_move(const struct move *move, ztfs_error *error)
{
    const struct item *top = move->top;
    bool becomes_hold = item_is_root(move->new_parent) && strcmp(move->new_name, HOLD_NAME) == 0;
    if (top == staging_hold(move->staging) || (becomes_hold && S_ISDIR(top->mode)))
        return fail(error, EINVAL, HOLD_NAME " is a file, and is removed rather than renamed");
    if (S_ISDIR(top->mode) && top->state == STATE_IMPLIED)
        return fail(error, EPERM, "only what has been staged can be renamed");
    if (top->state == STATE_IMPORTED && !means_the_same(top->name, move->new_name))
        return fail(error, ENODATA, "%s has been imported; rename its tensor instead", top->name);
    if (move->victim && !directory_is_empty(move->staging, move->victim))
        return fail(error, ENOTEMPTY, "the directory is not empty");
    return 0;
}

static int copy_files(struct move *move, ztfs_error *error)
{
    for (struct item *item = move->top; item; item = item_next(move->top, item)) {
        if (!moves_bytes(move, item))
            continue;
        if (!array_grow(&move->pinned, &move->capacity, move->pinned_count, sizeof(struct item *)))
            return fail_memory(error);
        item->pins++;
        move->pinned[move->pinned_count++] = item;
    }
    for (size_t i = 0; i < move->pinned_count; i++) {
        /* ESTALE is for a file whose tensor is gone, and which is therefore gone itself. */
        if (content_copy(move->staging, move->pinned[i], UINT64_MAX, error) != 0 &&
            (error->code != ESTALE || move->pinned[i] == move->top))
            return -1;
    }
    return 0;
}

/* Notes where each item comes from. The new paths and the victim's end are recorded at once. */
static int record_move(struct move *move, ztfs_error *error)
{
    AUTO_FREE char *old_top = item_path(move->top);
    AUTO_FREE char *new_top = item_child_path(move->new_parent, move->new_name);
    AUTO_BUFFER struct buffer lines = {0};
    if (!old_top || !new_top)
        return fail_memory(error);
    if (move->victim && move->victim->file != 0)
        record_put(&lines, &(struct record){.file = move->victim->file, .state = RECORD_SPARE});
    for (struct item *item = move->top; item; item = item_next(move->top, item)) {
        bool has_copy = moves_bytes(move, item) && item->file != 0;
        if ((S_ISDIR(item->mode) || (has_copy && item_is_unchanged(item))) &&
            content_note_origin(move->staging, item, error) != 0)
            return -1;
        if (!has_copy)
            continue;
        AUTO_FREE char *old = item_path(item);
        AUTO_FREE char *path = old ? text_format("%s%s", new_top, old + strlen(old_top)) : NULL;
        if (!path)
            return fail_memory(error);
        struct record record = state_record_of(item);
        record.state = record.state == RECORD_SPARE ? RECORD_CLOSED : record.state;
        record.path = path;
        record_put(&lines, &record);
    }
    return lines.size > 0 || lines.failed ? spool_record(move->staging->spool, &lines, error) : 0;
}

static int carry_out(struct move *move, ztfs_error *error)
{
    struct staging *staging = move->staging;
    if (check_move(move, error) != 0 || copy_files(move, error) != 0)
        return -1;
    char *name = strdup(move->new_name);
    if ((name ? record_move(move, error) : fail_memory(error)) != 0) {
        for (size_t i = 0; i < move->pinned_count; i++)
            if (item_is_unchanged(move->pinned[i]))
                item_forget_origin(move->pinned[i]);
        free(name);
        return -1;
    }

    if (move->victim)
        directory_remove(staging, move->victim);
    item_move(&staging->items, move->top, move->new_parent, name);
    state_note(staging, move->new_parent, EVENT_MAKE, NULL);
    attributes_touch(staging, move->new_parent);
    for (struct item *item = move->top; item; item = item_next(move->top, item))
        if (moves_bytes(move, item) && item->file != 0)
            state_note(staging, item, EVENT_RENAME, NULL);
    return 0;
}

/*
 * The rename stands even if the commit fails. For a file the caller gets the error all the same,
 * and the kernel finds the new name at its next lookup. It keeps the names of directories, so
 * there only `sync` can tell. On ESTALE it would try the rename again.
 */
static int rename_item(struct move *move, struct item *parent, const char *name, pid_t pid)
{
    struct staging *staging = move->staging;
    ztfs_error error;
    int result = 0;
    move->top->pins++;
    if (move->victim)
        move->victim->pins++;
    if (carry_out(move, &error) != 0) {
        report_refusal(staging, &error);
        result = error.code;
    } else {
        directory_note_removal(staging, parent, name, pid);
        if (commit_beneath(staging, move->top, &error) != 0 && !S_ISDIR(move->top->mode))
            result = error.code == ESTALE ? EIO : error.code;
    }
    for (size_t i = 0; i < move->pinned_count; i++)
        content_unpin(staging, move->pinned[i]);
    free(move->pinned);
    if (move->victim)
        content_unpin(staging, move->victim);
    content_unpin(staging, move->top);
    return result;
}

void directory_on_rename(fuse_req_t request, fuse_ino_t parent, const char *name,
                         fuse_ino_t new_parent, const char *new_name, unsigned flags)
{
    struct staging *staging = staging_of(request);
    /* The kernel has checked RENAME_NOREPLACE. */
    int result = flags & ~(unsigned)RENAME_NOREPLACE ? EINVAL : staging_claim(staging);
    lock(staging);
    struct item *from = item_by_ino(&staging->items, parent);
    const struct item *moving = item_child(&staging->items, from, name);
    if (moving)
        probation_confirm(staging, moving);
    commit_lock(staging);
    struct item *to = item_by_ino(&staging->items, new_parent);
    struct move move = {staging, item_child(&staging->items, from, name),
                        item_child(&staging->items, to, new_name), to, .new_name = new_name};
    if (result == 0 && !move.top)
        result = ENOENT;
    else if (result == 0 && move.top != move.victim)
        result = rename_item(&move, from, name, fuse_req_ctx(request)->pid);
    commit_unlock(staging);
    unlock(staging);
    fuse_reply_err(request, result);
}
