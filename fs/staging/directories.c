/* Looking names up under staging/, listing them, and making and removing them. */
#include "../tree/path.h"
#include "commit.h"
#include "content.h"
#include "handlers.h"
#include "probation.h"

#include <stdio.h>

/*
 * tar, install and mv remove a name and then create it with O_EXCL, which the kernel refuses if
 * the name can be looked up. So a tensor is hidden from the process that removed it; but only for
 * a while, or that process could never patch it again.
 */
#define REMOVAL_NANOSECONDS UINT64_C(5000000000)

/* ---- Looking up ---------------------------------------------------------------------------- */

void directory_note_removal(struct staging *staging, struct item *parent, const char *name,
                            pid_t pid)
{
    struct removal *removal =
        &staging->removals[staging->removal_count++ % COUNT_OF(staging->removals)];
    *removal = (struct removal){.parent = parent->ino, .pid = pid, .time = writers_clock()};
    snprintf(removal->name, sizeof removal->name, "%s", name);
    attributes_touch(staging, parent);
}

/* Whether an implied item is in the way of one that `pid` is about to make. */
static bool is_in_the_way(const struct staging *staging, const struct item *item, pid_t pid)
{
    for (size_t i = 0; i < COUNT_OF(staging->removals); i++) {
        const struct removal *removal = &staging->removals[i];
        if (removal->parent == item->parent->ino && removal->pid == pid &&
            strcmp(removal->name, item->name) == 0 &&
            writers_clock() - removal->time < REMOVAL_NANOSECONDS)
            return true;
    }
    /* A sidecar that waits for a directory needs a file out of the way, and the reverse. */
    char name[NAME_MAX + sizeof SIDECAR_SUFFIX];
    snprintf(name, sizeof name, "%s" SIDECAR_SUFFIX, item->name);
    const struct item *sidecar = item_child(&staging->items, item->parent, name);
    return sidecar && sidecar->awaits != 0 && sidecar->awaits != (item->mode & S_IFMT);
}

/* Whether the item is still there: one that only shows the model goes when its tensor does. */
static bool refresh(struct staging *staging, struct item *item)
{
    bool shows_model = S_ISDIR(item->mode)
                           ? item->state == STATE_IMPLIED && TAILQ_EMPTY(&item->children)
                           : item_is_unchanged(item) && content_is_in_model(item) && !item->frozen;
    struct meaning meaning;
    ztfs_error ignored;
    if (!shows_model || content_meaning(&meaning, staging, item, &ignored) != 0)
        return true;
    if (meaning.part)
        item->size = meaning.part->nbytes;
    return S_ISDIR(item->mode) ? meaning.is_directory : meaning.part != NULL;
}

/* Gives a tensor of the model an item. Its times are 0, so no tool takes it for fresh. */
static int imply(struct item **out, struct staging *staging, struct item *parent, const char *name)
{
    struct meaning meaning;
    ztfs_error error;
    AUTO_FREE char *path = item_child_path(parent, name);
    if (!path || meaning_at(&meaning, staging->volume, staging->model, path, &error) != 0)
        return ENOMEM;
    if (!meaning.part && !meaning.is_directory)
        return 0;
    mode_t mode = meaning.part ? S_IFREG | (staging->root_mode & 0666) : staging->root_mode;
    if (!(*out = item_add(&staging->items, parent, name, mode, staging->volume->access.uid)))
        return ENOMEM;
    (*out)->size = meaning.part ? meaning.part->nbytes : 0;
    return 0;
}

int directory_find(struct item **out, struct staging *staging, struct item *parent,
                   const char *name, pid_t pid)
{
    *out = NULL;
    if (strlen(name) > NAME_MAX)
        return ENAMETOOLONG;
    if (parent->state == STATE_REMOVED)
        return ENOENT;
    struct item *item = item_child(&staging->items, parent, name);
    if (item && !refresh(staging, item)) {
        state_note(staging, item, EVENT_REMOVE, NULL);
        item_collect(&staging->items, item);
        item = NULL;
    }
    int result = item ? 0 : imply(&item, staging, parent, name);
    if (item && item->state == STATE_IMPLIED && pid != ANY_PROCESS &&
        is_in_the_way(staging, item, pid))
        item_collect(&staging->items, item);
    else if ((*out = item))
        item->pins++;
    return result;
}

/* Unlocks, and answers with a pinned item or, without one, with the error. */
static void reply_with_item(fuse_req_t request, struct staging *staging, struct item *item,
                            int error)
{
    struct fuse_entry_param answer = {0};
    if (item) {
        answer = attributes_look_up(staging, item);
        content_unpin(staging, item);
    }
    unlock(staging);
    if (answer.ino == 0)
        fuse_reply_err(request, error);
    else if (fuse_reply_entry(request, &answer) != 0)
        staging_forget(staging, answer.ino, 1);
}

void directory_on_lookup(fuse_req_t request, fuse_ino_t parent, const char *name)
{
    struct staging *staging = staging_of(request);
    struct item *item;
    lock(staging);
    int result = directory_find(&item, staging, item_by_ino(&staging->items, parent), name,
                                fuse_req_ctx(request)->pid);
    reply_with_item(request, staging, item, result != 0 ? result : ENOENT);
}

void staging_forget(struct staging *staging, fuse_ino_t ino, uint64_t count)
{
    lock(staging);
    struct item *item = item_by_ino(&staging->items, ino);
    item->lookups -= count;
    item_collect(&staging->items, item);
    unlock(staging);
}

/* ---- Listing ------------------------------------------------------------------------------- */

static bool is_shown(struct staging *staging, struct item *item)
{
    return item_is_listed(item) && refresh(staging, item);
}

bool directory_is_empty(struct staging *staging, struct item *directory)
{
    struct item *child;
    TAILQ_FOREACH (child, &directory->children, siblings)
        if (is_shown(staging, child) || child->frozen)
            return false;
    return true;
}

/* With `plus`, each name goes without its attributes, which a node id of 0 tells the kernel. */
static void list(fuse_req_t request, struct buffer *listing, bool plus, const char *name,
                 const struct item *item)
{
    struct fuse_entry_param entry = {.attr = {.st_ino = item ? item->ino : FUSE_ROOT_ID,
                                              .st_mode = item ? item->mode : S_IFDIR}};
    size_t size = plus ? fuse_add_direntry_plus(request, NULL, 0, name, &entry, 0)
                       : fuse_add_direntry(request, NULL, 0, name, &entry.attr, 0);
    char *place = (char *)buffer_extend(listing, size);
    if (place && plus)
        fuse_add_direntry_plus(request, place, size, name, &entry, (off_t)listing->size);
    else if (place)
        fuse_add_direntry(request, place, size, name, &entry.attr, (off_t)listing->size);
}

/* An offset is one into the listing. The kernel asks again for an entry that a reply cuts short. */
static void read_directory(fuse_req_t request, struct handle *handle, size_t size, size_t offset,
                           bool plus)
{
    struct staging *staging = staging_of(request);
    struct buffer *listing = &handle->listing;
    lock(
        staging); /* until the reply is out, since the RELEASE that it leads to frees the listing */
    if (offset == 0 || listing->size == 0) {
        buffer_free(listing);
        struct item *directory = handle->item, *child;
        list(request, listing, plus, ".", directory);
        list(request, listing, plus, "..", directory->parent);
        /* .hold comes last, or a recursive removal would commit what it had yet to reach. */
        const struct item *hold = item_is_root(directory) ? staging_hold(staging) : NULL;
        TAILQ_FOREACH (child, &directory->children, siblings)
            if (child != hold && is_shown(staging, child))
                list(request, listing, plus, child->name, child);
        if (hold)
            list(request, listing, plus, hold->name, hold);
    }
    offset = min_u64(offset, listing->size);
    if (listing->failed)
        fuse_reply_err(request, ENOMEM);
    else
        fuse_reply_buf(request, (char *)listing->data + offset,
                       min_u64(size, listing->size - offset));
    unlock(staging);
}

void directory_on_read(fuse_req_t request, fuse_ino_t ino, size_t size, off_t offset,
                       struct fuse_file_info *info)
{
    (void)ino;
    read_directory(request, handle_of(info), size, (size_t)offset, false);
}

void directory_on_read_plus(fuse_req_t request, fuse_ino_t ino, size_t size, off_t offset,
                            struct fuse_file_info *info)
{
    (void)ino;
    read_directory(request, handle_of(info), size, (size_t)offset, true);
}

/* ---- Making and removing ------------------------------------------------------------------- */

void directory_remove(struct staging *staging, struct item *item)
{
    while (item->state != STATE_REMOVED) {
        struct item *leaf = item;
        while (!TAILQ_EMPTY(&leaf->children))
            leaf = TAILQ_FIRST(&leaf->children);
        struct item *parent = leaf->parent;
        ztfs_error ignored; /* at worst, its readers get ESTALE */
        if (!TAILQ_EMPTY(&leaf->handles) && content_is_in_model(leaf))
            content_note_origin(staging, leaf, &ignored);
        state_note(staging, leaf, EVENT_REMOVE, NULL);
        if (leaf != item)
            item_collect(&staging->items, leaf);
        item_collect(&staging->items, parent);
    }
}

struct item *directory_replace(struct staging *staging, struct item *parent, const char *name,
                               mode_t mode, uid_t uid)
{
    for (struct item *old; (old = item_child(&staging->items, parent, name));) {
        old->pins++;
        directory_remove(staging, old);
        content_unpin(staging, old);
    }
    struct item *item =
        item_add(&staging->items, parent, name, attributes_allowed(staging, mode), uid);
    if (item) {
        attributes_touch(staging, parent);
        item->atime = item->mtime = parent->mtime;
    }
    return item;
}

void directory_on_make(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode)
{
    struct staging *staging = staging_of(request);
    int result = staging_claim(staging);
    lock(staging);
    struct item *above = item_by_ino(&staging->items, parent), *made = NULL;
    const struct item *old = item_child(&staging->items, above, name);
    if (result == 0 && item_is_root(above) && strcmp(name, HOLD_NAME) == 0)
        result = EINVAL;
    else if (result == 0 && old && item_is_listed(old))
        result = EEXIST;
    else if (result == 0)
        made = directory_replace(staging, above, name, S_IFDIR | (mode & 0777),
                                 fuse_req_ctx(request)->uid);
    if (made) {
        made->pins++;
        state_note(staging, made, EVENT_MAKE, NULL);
    }
    reply_with_item(request, staging, made, result != 0 ? result : ENOMEM);
}

static int remove_item(struct staging *staging, struct item *item)
{
    if (item == staging_hold(staging)) {
        ztfs_error error;
        closing_await(staging);
        commit_lock(staging);
        int result = commit_held(staging, item, &error);
        commit_unlock(staging);
        return result == 0 ? 0 : error.code;
    }
    await_thaw(staging, item);
    if (!directory_is_empty(staging, item))
        return ENOTEMPTY;
    directory_remove(staging, item);
    return 0;
}

/* For unlink and rmdir alike: the kernel has checked which of the two it is. */
void directory_on_remove(fuse_req_t request, fuse_ino_t parent, const char *name)
{
    struct staging *staging = staging_of(request);
    int result = staging->spool ? ENOENT : EROFS;
    lock(staging);
    struct item *directory = item_by_ino(&staging->items, parent);
    struct item *item = staging->spool ? item_child(&staging->items, directory, name) : NULL;
    if (item) {
        item->pins++;
        result = remove_item(staging, item);
        if (result == 0)
            directory_note_removal(staging, directory, name, fuse_req_ctx(request)->pid);
        content_unpin(staging, item);
    }
    unlock(staging);
    fuse_reply_err(request, result);
}

/* `sync staging` fails for everyone, for as long as any file is refused or interrupted. */
void directory_on_sync(fuse_req_t request, fuse_ino_t ino, int data_only,
                       struct fuse_file_info *info)
{
    (void)ino, (void)data_only, (void)info;
    struct staging *staging = staging_of(request);
    ztfs_error error;
    lock(staging);
    closing_await(staging);
    probation_confirm(staging, staging->items.root);
    commit_lock(staging);
    int result = commit_sync_pending(staging, &error) == 0 ? 0 : error.code;
    commit_unlock(staging);
    const struct item *root = staging->items.root;
    for (const struct item *item = root; item && result == 0; item = item_next(root, item))
        result = item->error;
    unlock(staging);
    fuse_reply_err(request, result);
}
